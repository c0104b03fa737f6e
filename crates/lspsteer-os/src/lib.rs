//! Child processes that never outlive lspsteer, and what they use.
//!
//! Everything here is POSIX, or goes through `sysinfo`, so Linux and macOS share one code path.

mod child;
mod command;
mod guard;
mod measure;
mod output;

pub use child::{Child, Pipes};
pub use command::Command;
pub use measure::{machine_memory_bytes, own_resident_bytes, tree_cpu_time, tree_resident_bytes};
pub use output::{Output, output};
