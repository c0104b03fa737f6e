//! The pure decisions of lspsteer: snapshots, matching, verdicts and wording.
//!
//! Nothing here reads a disk, a clock or the environment, and nothing knows LSP, MCP or git.

mod advice;
mod assessment;
mod blocks;
mod cause;
mod diagnostic;
mod difference;
mod evidence;
mod finding;
mod gate;
mod hash;
mod history;
mod links;
pub mod lookup;
mod mapping;
mod matching;
mod merge;
mod moves;
pub mod note;
mod outline;
mod patch;
mod path;
mod privacy;
mod problem;
mod relocation;
mod shorten;
mod snapshot;
mod suspects;
mod text;
mod upgrades;

pub use assessment::{Assessment, CheckerShare, Coverage, Verdict};
pub use cause::{Cause, CauseKind, Declarations, find_causes, link_causes};
pub use diagnostic::{Diagnostic, Gap, GapKind, Observation, Observations, Severity, TypeFact};
pub use difference::Difference;
pub use evidence::Evidence;
pub use finding::{Doubt, Finding, Origin};
pub use gate::Gate;
pub use hash::ContentHash;
pub use history::{History, Owner, Step, Window, owner_of};
pub use outline::{Declaration, Reach};
pub use patch::{Patch, has_conflict_marks};
pub use path::RelPath;
pub use privacy::IgnoredValues;
pub use problem::Problem;
pub use snapshot::{Change, ChangeKind, Content, Entry, Snapshot, Stamps, View};
pub use suspects::{Suspects, find_suspects};
pub use text::{Lines, Position, Range, Width, counted, is_word_character, quote, without_bom};
pub use upgrades::find_upgrades;
