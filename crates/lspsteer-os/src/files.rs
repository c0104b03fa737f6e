//! The identity of what a path leads to, and removal and replacement.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::time::SystemTime;

use camino::Utf8Path;
use tempfile::NamedTempFile;

use crate::system::files::{inode_at, inode_of};
use crate::{RealPath, rename};

/// Tells a folder from one that was deleted and made again, which often gets the same inode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FolderIdentity {
    inode: (u64, u64),
    created: Option<SystemTime>,
}

pub fn folder_identity(path: &Utf8Path) -> Option<FolderIdentity> {
    Some(FolderIdentity {
        inode: inode_at(&path.real().ok()?)?,
        created: path.metadata().ok()?.created().ok(),
    })
}

/// Whether `path` still leads to the open `file`.
pub fn is_same_file(file: &File, path: &Utf8Path) -> bool {
    inode_of(file).is_some_and(|inode| Some(inode) == path.real().ok().and_then(|real| inode_at(&real)))
}

/// Whether two paths name the same thing, without following a link at their end.
pub fn are_one_file(first: &Utf8Path, second: &Utf8Path) -> bool {
    inode_at(first).is_some_and(|inode| Some(inode) == inode_at(second))
}

/// Removes a file, a link or a folder, if there is one. What a link leads to stays.
pub fn remove(path: &Utf8Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(about) if about.is_dir() => fs::remove_dir_all(path),
        // To Windows, a link to a folder is a folder.
        Ok(about) if about.is_symlink() => fs::remove_file(path).or_else(|_| fs::remove_dir(path)),
        Ok(_) => fs::remove_file(path),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(()),
        Err(error) => Err(error),
    }
}

/// Makes `file` the one at `path`, as [`rename`] does.
pub fn persist(file: NamedTempFile, path: &Utf8Path) -> io::Result<()> {
    let kept = file.into_temp_path().keep()?;
    rename(kept.as_path().try_into().map_err(io::Error::other)?, path)
        .inspect_err(|_| drop(fs::remove_file(&kept)))
}
