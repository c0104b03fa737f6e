//! Private files, locks and links.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::time::SystemTime;

use camino::Utf8Path;
use tempfile::NamedTempFile;

use super::permissions::PRIVATE_FILE;

/// Opens or creates a private file to lock, and leaves its content alone. On Windows, a lock also keeps everyone
/// else from reading.
pub fn open_lock(path: &Utf8Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).mode(PRIVATE_FILE).open(path)
}

pub fn append_private(path: &Utf8Path) -> io::Result<File> {
    File::options().append(true).create(true).mode(PRIVATE_FILE).open(path)
}

/// Has the content written to the disk. On macOS the standard library asks for more, which network shares refuse.
pub fn flush(file: &File) -> io::Result<()> {
    Ok(rustix::fs::fsync(file)?)
}

/// Marks a file or a folder as written now.
pub fn touch(path: &Utf8Path) -> io::Result<()> {
    File::open(path)?.set_modified(SystemTime::now())
}

/// Unless it is private, it has the permissions that any new file would.
pub fn temporary_file(folder: &Utf8Path, is_private: bool) -> io::Result<NamedTempFile> {
    let mode = if is_private { PRIVATE_FILE } else { 0o666 };
    tempfile::Builder::new().permissions(PermissionsExt::from_mode(mode)).tempfile_in(folder)
}

/// Replaces `to` in one step, if it exists. Fails with `ResourceBusy` if another program holds either file, which
/// only Windows lets it.
pub fn rename(from: &Utf8Path, to: &Utf8Path) -> io::Result<()> {
    std::fs::rename(from, to)
}

/// Fails as [`rename`] would for a file that another program holds, but before anything is written.
pub fn check_not_held(_path: &Utf8Path) -> io::Result<()> {
    Ok(())
}

/// Makes a link `at` that leads to `target`. Fails with `Unsupported` where none can be made, as on Windows for most
/// users' files.
pub fn link(target: &Utf8Path, at: &Utf8Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

pub(crate) fn inode_at(path: &Utf8Path) -> Option<(u64, u64)> {
    path.symlink_metadata().ok().map(inode)
}

pub(crate) fn inode_of(file: &File) -> Option<(u64, u64)> {
    file.metadata().ok().map(inode)
}

fn inode(about: Metadata) -> (u64, u64) {
    (about.dev(), about.ino())
}
