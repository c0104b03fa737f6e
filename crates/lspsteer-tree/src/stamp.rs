//! Tells from a file's metadata that it has not been written, without reading it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::fd::AsFd;
use rustix::fs::{AtFlags, FileType, statat};

/// Two writes can share a timestamp, on some file systems for this long.
const UNSETTLED_SECONDS: i64 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub(crate) kind: FileType,
    pub(crate) size: u64,
    /// Of the size, the inode, and the times of the last write and the last change.
    pub(crate) digest: u64,
    /// Of the size and the time of the last write, which a hard link or a `chmod` leaves alone.
    pub(crate) content_digest: u64,
    changed_seconds: i64,
}

/// A stamp, and whether it was old enough when taken for a later write to alter it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seen {
    pub(crate) stamp: Option<Stamp>,
    is_settled: bool,
}

impl Stamp {
    /// Follows links. `path` is absolute, or relative to `folder`.
    pub(crate) fn of(folder: impl AsFd, path: &str) -> Option<Self> {
        Self::with_flags(folder, path, AtFlags::empty())
    }

    pub(crate) fn of_link(folder: impl AsFd, path: &str) -> Option<Self> {
        Self::with_flags(folder, path, AtFlags::SYMLINK_NOFOLLOW)
    }

    fn with_flags(folder: impl AsFd, path: &str, flags: AtFlags) -> Option<Self> {
        let stat = statat(folder, if path.is_empty() { "." } else { path }, flags).ok()?;
        let mut hasher = DefaultHasher::new();
        (stat.st_size, stat.st_mtime, stat.st_mtime_nsec).hash(&mut hasher);
        let content_digest = hasher.finish();
        (stat.st_ino, stat.st_ctime, stat.st_ctime_nsec).hash(&mut hasher);
        Some(Self {
            kind: FileType::from_raw_mode(stat.st_mode),
            size: stat.st_size as u64,
            digest: hasher.finish(),
            content_digest,
            changed_seconds: stat.st_ctime,
        })
    }
}

impl Seen {
    /// Take it before reading the file, so that a write in between shows next time.
    pub(crate) fn new(stamp: Option<Stamp>) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_secs() as i64);
        Self { stamp, is_settled: stamp.is_none_or(|stamp| stamp.changed_seconds + UNSETTLED_SECONDS < now) }
    }

    pub(crate) fn still_holds(&self, stamp: Option<Stamp>) -> bool {
        self.is_settled && self.stamp == stamp
    }
}
