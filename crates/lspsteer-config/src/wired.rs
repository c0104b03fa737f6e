//! The projects in which `lspsteer init` was run, which are all that `lspsteer hook --user` acts in.
//!
//! The list is kept outside the projects, so that a cloned repository cannot put itself on it.

use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::ContentHash;
use lspsteer_tree::are_worktrees_of_one_repository;

use crate::{Folders, write_private};

pub fn add(root: &Utf8Path, folders: &Folders) -> io::Result<()> {
    write_private(&entry(root, folders), root.as_str().as_bytes())
}

pub fn remove(root: &Utf8Path, folders: &Folders) -> io::Result<()> {
    match fs::remove_file(entry(root, folders)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

pub fn roots(folders: &Folders) -> Vec<Utf8PathBuf> {
    let entries = fs::read_dir(folders.data.join("wired")).into_iter().flatten().flatten();
    entries.filter_map(|entry| fs::read_to_string(entry.path()).ok()).map(Utf8PathBuf::from).collect()
}

/// A worktree of a listed project counts.
pub fn contains(root: &Utf8Path, folders: &Folders) -> bool {
    entry(root, folders).exists()
        || roots(folders).iter().any(|listed| are_worktrees_of_one_repository(listed, root))
}

fn entry(root: &Utf8Path, folders: &Folders) -> Utf8PathBuf {
    folders.data.join("wired").join(ContentHash::of(root.as_str().as_bytes()).to_string())
}
