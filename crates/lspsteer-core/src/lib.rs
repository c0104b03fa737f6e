//! The pure decisions of lspsteer: snapshots, matching, verdicts and wording.
//!
//! Nothing here reads a disk, a clock or the environment, and nothing knows LSP, MCP or git.

mod diagnostic;
pub mod lookup;
mod outline;
mod path;
mod problem;
mod snapshot;
mod text;

pub use diagnostic::{Diagnostic, Gap, GapKind, Observation, Severity, TypeFact};
pub use outline::{Declaration, Dialect, Reach};
pub use path::RelPath;
pub use problem::Problem;
pub use snapshot::{Change, ChangeKind, Content, ContentHash, Entry, Snapshot, View};
pub use text::{Lines, Position, Range, quote, without_bom};
