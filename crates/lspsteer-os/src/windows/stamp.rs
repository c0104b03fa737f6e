//! Stamps from an open handle: a folder's own record of a file's size and time lags behind.
//!
//! Neither the standard library nor a crate gives NTFS's time of the last change without `unsafe`. The time of
//! creation stands in for it, as it does in Git for Windows.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::time::{Duration, UNIX_EPOCH};

use camino::{Utf8Path, Utf8PathBuf};

use super::files::open_to_ask;
use crate::FileStamp;

const FOLDER: u64 = 0x10;
const REPARSE_POINT: u64 = 0x400;
/// Times count tenths of a microsecond from 1601.
const TICKS_BEFORE_1970: u64 = 116_444_736_000_000_000;

/// It holds no handle, which would keep the folders above from being renamed.
pub struct OpenFolder(Utf8PathBuf);

impl OpenFolder {
    pub fn open(path: &Utf8Path) -> io::Result<Self> {
        open_to_ask(path, true).map(|_| Self(path.to_owned()))
    }

    pub fn stamp(&self, relative: &str) -> Option<FileStamp> {
        file_stamp(&self.0.join(relative))
    }
}

pub fn file_stamp(path: &Utf8Path) -> Option<FileStamp> {
    stamp(path, true)
}

pub fn link_stamp(path: &Utf8Path) -> Option<FileStamp> {
    stamp(path, false)
}

fn stamp(path: &Utf8Path, follows_link: bool) -> Option<FileStamp> {
    let about = winapi_util::file::information(open_to_ask(path, follows_link).ok()?).ok()?;
    let mut hasher = DefaultHasher::new();
    (about.file_size(), about.last_write_time()).hash(&mut hasher);
    let content_digest = hasher.finish();
    (about.file_index(), about.creation_time()).hash(&mut hasher);
    // OneDrive's files and folders have this attribute too.
    let is_link = !follows_link && about.file_attributes() & REPARSE_POINT != 0 && path.is_symlink();
    let is_folder = about.file_attributes() & FOLDER != 0;
    let ticks = about.last_write_time().max(about.creation_time())?.saturating_sub(TICKS_BEFORE_1970);
    Some(FileStamp {
        digest: hasher.finish(),
        content_digest,
        inode: about.file_index(),
        size: about.file_size(),
        is_folder: is_folder && !is_link,
        is_file: !is_folder && !is_link,
        changed: UNIX_EPOCH + Duration::from_micros(ticks / 10),
    })
}
