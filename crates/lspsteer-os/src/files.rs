//! Private files, locks and links, and the identity of what a path leads to.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::time::SystemTime;

use camino::Utf8Path;

use crate::permissions::PRIVATE_FILE;

/// Tells a folder from one that was deleted and made again, which often gets the same inode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FolderIdentity {
    inode: (u64, u64),
    created: Option<SystemTime>,
}

pub fn folder_identity(path: &Utf8Path) -> Option<FolderIdentity> {
    let about = path.metadata().ok()?;
    Some(FolderIdentity { inode: inode(&about), created: about.created().ok() })
}

/// Opens or creates a private file to lock, and leaves its content alone.
pub fn open_lock(path: &Utf8Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).mode(PRIVATE_FILE).open(path)
}

pub fn append_private(path: &Utf8Path) -> io::Result<File> {
    File::options().append(true).create(true).mode(PRIVATE_FILE).open(path)
}

/// Whether `path` still leads to the open `file`.
pub fn is_same_file(file: &File, path: &Utf8Path) -> bool {
    matches!((file.metadata(), path.metadata()), (Ok(open), Ok(named)) if inode(&open) == inode(&named))
}

/// Whether two paths name the same thing, without following a link at their end.
pub fn are_one_file(first: &Utf8Path, second: &Utf8Path) -> bool {
    inode_at(first).is_some_and(|inode| Some(inode) == inode_at(second))
}

/// Makes a symbolic link `at` that leads to `target`.
pub fn link(target: &Utf8Path, at: &Utf8Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

pub(crate) fn inode_at(path: &Utf8Path) -> Option<(u64, u64)> {
    path.symlink_metadata().ok().as_ref().map(inode)
}

fn inode(about: &Metadata) -> (u64, u64) {
    (about.dev(), about.ino())
}
