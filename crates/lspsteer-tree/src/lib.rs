//! The disk and git for lspsteer: roots, scans, stored text and shadow copies.
//!
//! Nothing here writes to a project or to `.git`, except `apply`, for an edit that a caller asked for.

mod apply;
mod commit;
mod encoding;
mod git;
mod journal;
mod listing;
mod packages;
mod parallel;
mod reading;
mod repositories;
mod root;
mod rules;
mod scan;
mod shadow;
mod stamp;
mod stand_in;
mod store;
mod tool_folders;

pub use apply::apply;
pub use commit::Commits;
pub use git::{Git, HeadStep, StepKind};
pub use journal::recover;
pub use reading::Interest;
pub use root::{
    are_worktrees_of_one_repository, find_root, has_other_worktrees, is_project, is_worktree, locate,
    superproject,
};
pub use rules::PathPatterns;
pub use scan::Scanner;
pub use shadow::write_shadow;
pub use stand_in::{stand_in, stand_in_for_neighbour};
pub use store::{StoredSnapshot, TextStore};
pub use tool_folders::{AllToolFolders, PackageLayout, Redirection, ToolFolders};
