//! Who may read, write and run a file.

use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};

use camino::Utf8Path;

pub(crate) const PRIVATE_FILE: u32 = 0o600;

/// Creates `folder` and its missing parents, for this user alone.
pub fn create_private_folder(folder: &Utf8Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Whether `path` is a folder, and no link to one, that only this user can enter.
pub fn is_private_folder(path: &Utf8Path) -> io::Result<bool> {
    let about = path.symlink_metadata()?;
    Ok(about.is_dir() && about.uid() == user_id() && about.mode() & 0o077 == 0)
}

/// Whether any user may write there, as to `/tmp`. True where that cannot be told.
pub fn is_open_to_everyone(path: &Utf8Path) -> bool {
    !path.metadata().is_ok_and(|about| about.mode() & 0o002 == 0)
}

/// Whether `path` exists, and belongs to the owner of `other` or to the system's administrator.
pub fn is_owned_like(path: &Utf8Path, other: &Utf8Path) -> bool {
    let owner = |path: &Utf8Path| path.metadata().map(|about| about.uid()).ok();
    owner(path).is_some_and(|found| found == 0 || Some(found) == owner(other))
}

pub fn make_executable(path: &Utf8Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

/// Prepares the file `new` to replace the one at `old`.
pub fn copy_owner_and_permissions(old: &Utf8Path, new: &Utf8Path) -> io::Result<()> {
    let old = old.metadata()?;
    // Only root can give a file away, and for anyone else it is enough that the mode is kept.
    let _ = std::os::unix::fs::chown(new, Some(old.uid()), Some(old.gid()));
    fs::set_permissions(new, old.permissions())
}

pub(crate) fn user_id() -> u32 {
    rustix::process::geteuid().as_raw()
}
