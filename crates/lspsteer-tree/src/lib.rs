//! The disk and git for lspsteer: roots, scans, stored text and shadow copies.

mod root;

pub use root::{are_worktrees_of_one_repository, find_root, locate};
