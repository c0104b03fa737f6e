//! Locks, links and renames. A file is private by the folder that it is in.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::windows::fs::{OpenOptionsExt, symlink_dir, symlink_file};
use std::time::{Duration, SystemTime};

use camino::Utf8Path;
use tempfile::NamedTempFile;

use crate::native;

const ACCESS_DENIED: i32 = 5;
const SHARING_VIOLATION: i32 = 32;
const READ_DATA: u32 = 1;
const WRITE_ATTRIBUTES: u32 = 0x100;
const DELETE: u32 = 0x1_0000;
const SHARE_ALL: u32 = 7;
/// Lets a folder be opened.
const BACKUP_SEMANTICS: u32 = 0x0200_0000;
const OPEN_REPARSE_POINT: u32 = 0x0020_0000;
/// About half a second in all.
const PAUSES_MS: [u64; 8] = [2, 4, 8, 16, 32, 64, 128, 256];

/// A lock that its last holder has removed may refuse to open, until everyone has closed it.
pub fn open_lock(path: &Utf8Path) -> io::Result<File> {
    patiently(|| File::options().read(true).write(true).create(true).truncate(false).open(path))
}

pub fn append_private(path: &Utf8Path) -> io::Result<File> {
    File::options().append(true).create(true).open(path)
}

pub fn flush(file: &File) -> io::Result<()> {
    file.sync_all()
}

pub fn touch(path: &Utf8Path) -> io::Result<()> {
    let file = File::options().access_mode(WRITE_ATTRIBUTES).custom_flags(BACKUP_SEMANTICS).open(path)?;
    file.set_modified(SystemTime::now())
}

pub fn temporary_file(folder: &Utf8Path, _is_private: bool) -> io::Result<NamedTempFile> {
    NamedTempFile::new_in(folder)
}

pub fn rename(from: &Utf8Path, to: &Utf8Path) -> io::Result<()> {
    // Replacing a file that is held gives no more than "access is denied".
    patiently(|| fs::rename(from, to))
        .map_err(|error| if is_held(from, 0) || is_held(to, 0) { held() } else { error })
}

pub fn check_not_held(path: &Utf8Path) -> io::Result<()> {
    let attempt = || {
        if is_held(path, SHARE_ALL) { Err(io::Error::from_raw_os_error(SHARING_VIOLATION)) } else { Ok(()) }
    };
    patiently(attempt).map_err(|_| held())
}

/// Anyone may make a junction, which leads to a folder on a local disk. A symbolic link takes Developer Mode.
pub fn link(target: &Utf8Path, at: &Utf8Path) -> io::Result<()> {
    if at.symlink_metadata().is_ok() {
        return Err(ErrorKind::AlreadyExists.into());
    }
    let target = native(camino::absolute_utf8(at.with_file_name("").join(target))?);
    let is_local = !target.as_str().starts_with(r"\\");
    let made = if target.is_file() {
        symlink_file(&target, at)
    } else if is_local && junction::create(&target, at).is_ok() {
        return Ok(());
    } else {
        // A junction starts as an empty folder.
        let _ = fs::remove_dir(at);
        symlink_dir(&target, at)
    };
    // Wine reports success, and makes nothing.
    if made.is_ok() && at.is_symlink() {
        return Ok(());
    }
    Err(io::Error::new(ErrorKind::Unsupported, format!("no link to {target} can be made at {at}")))
}

pub(crate) fn inode_at(path: &Utf8Path) -> Option<(u64, u64)> {
    inode_of(&open_to_ask(path, false).ok()?)
}

pub(crate) fn inode_of(file: &File) -> Option<(u64, u64)> {
    winapi_util::file::information(file).ok().map(|about| (about.volume_serial_number(), about.file_index()))
}

/// With no access to the content, which no other program can refuse and which hinders none.
pub(super) fn open_to_ask(path: &Utf8Path, follows_link: bool) -> io::Result<File> {
    let flags = BACKUP_SEMANTICS | if follows_link { 0 } else { OPEN_REPARSE_POINT };
    File::options().access_mode(0).custom_flags(flags).open(path)
}

/// Whether it is open elsewhere in a way that `shared` does not allow, or that does not let it be read and replaced.
fn is_held(path: &Utf8Path, shared: u32) -> bool {
    let opened = File::options().access_mode(READ_DATA | DELETE).share_mode(shared).open(path);
    opened.is_err_and(|error| error.raw_os_error() == Some(SHARING_VIOLATION))
}

fn held() -> io::Error {
    io::Error::new(ErrorKind::ResourceBusy, "another program has it open")
}

/// Virus scanners and indexers hold each new file for a moment, and nothing signals that they are done.
fn patiently<T>(attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
    for pause in PAUSES_MS {
        match attempt() {
            Err(error) if matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION)) => {
                std::thread::sleep(Duration::from_millis(pause));
            }
            result => return result,
        }
    }
    attempt()
}
