//! Tells from a file's metadata that it has not been written, without reading it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use camino::Utf8Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileStamp {
    /// Of the size, the inode, and the times of the last write and the last change. One build always gives the same.
    pub digest: u64,
    pub is_folder: bool,
    /// The last change to the file or its metadata, which no program can set back.
    pub changed: SystemTime,
}

/// Follows links.
pub fn file_stamp(path: &Utf8Path) -> Option<FileStamp> {
    let about = path.metadata().ok()?;
    let mut hasher = DefaultHasher::new();
    (about.size(), about.mtime(), about.mtime_nsec()).hash(&mut hasher);
    (about.ino(), about.ctime(), about.ctime_nsec()).hash(&mut hasher);
    let changed = UNIX_EPOCH + Duration::new(about.ctime().max(0) as u64, about.ctime_nsec() as u32);
    Some(FileStamp { digest: hasher.finish(), is_folder: about.is_dir(), changed })
}
