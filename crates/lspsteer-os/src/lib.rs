//! Child processes that never outlive lspsteer, and what they use.
//!
//! Everything here is POSIX, or goes through `sysinfo`, so Linux and macOS share one code path.

mod child;
mod command;
mod files;
mod guard;
mod measure;
mod output;
mod process;
mod stamp;

pub use child::{Child, Pipes};
pub use command::Command;
pub use files::{FolderIdentity, append_private, folder_identity, is_same_file, link, open_lock};
pub use measure::{machine_memory_bytes, own_resident_bytes, tree_cpu_time, tree_resident_bytes};
pub use output::{Output, output};
pub use process::{interruption, lower_priority};
pub use stamp::{FileStamp, file_stamp};
