//! Stamps from `stat`.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::time::{Duration, UNIX_EPOCH};

use camino::Utf8Path;
use rustix::fd::AsFd;
use rustix::fs::{AtFlags, CWD, FileType, statat};

use crate::FileStamp;

/// Stamps many paths below one folder, without resolving that folder's own path each time.
pub struct OpenFolder(File);

impl OpenFolder {
    pub fn open(path: &Utf8Path) -> io::Result<Self> {
        File::open(path).map(Self)
    }

    /// Follows links. The empty path is the folder itself.
    pub fn stamp(&self, relative: &str) -> Option<FileStamp> {
        stamp(&self.0, if relative.is_empty() { "." } else { relative }, AtFlags::empty())
    }
}

/// Follows links.
pub fn file_stamp(path: &Utf8Path) -> Option<FileStamp> {
    stamp(CWD, path.as_str(), AtFlags::empty())
}

/// Of a link itself, if `path` is one.
pub fn link_stamp(path: &Utf8Path) -> Option<FileStamp> {
    stamp(CWD, path.as_str(), AtFlags::SYMLINK_NOFOLLOW)
}

fn stamp(folder: impl AsFd, path: &str, flags: AtFlags) -> Option<FileStamp> {
    let stat = statat(folder, path, flags).ok()?;
    let mut hasher = DefaultHasher::new();
    (stat.st_size, stat.st_mtime, stat.st_mtime_nsec).hash(&mut hasher);
    let content_digest = hasher.finish();
    (stat.st_ino, stat.st_ctime, stat.st_ctime_nsec).hash(&mut hasher);
    let kind = FileType::from_raw_mode(stat.st_mode);
    Some(FileStamp {
        digest: hasher.finish(),
        content_digest,
        inode: stat.st_ino,
        size: stat.st_size as u64,
        is_folder: kind == FileType::Directory,
        is_file: kind == FileType::RegularFile,
        changed: UNIX_EPOCH + Duration::new(stat.st_ctime.max(0) as u64, stat.st_ctime_nsec as u32),
    })
}
