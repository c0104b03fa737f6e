//! The disk and git for lspsteer: roots, scans, stored text and shadow copies.

mod apply;
mod root;

pub use apply::apply;
pub use root::{are_worktrees_of_one_repository, find_root, locate};
