//! A private view of a workspace in which cargo may write the lock file.
//!
//! The folders from `/` down to the workspace are real, and every other entry in them is a link to
//! the original. So nothing is copied or falls behind, times are the originals', and a dependency
//! at `../other` is still found.

use std::collections::HashSet;
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};

/// Brings the links up to date, and gives the workspace's folder in `mirror`.
pub(crate) fn update(mirror: &Utf8Path, workspace: &Utf8Path) -> io::Result<Utf8PathBuf> {
    let (mut original, mut copy) = (Utf8PathBuf::from("/"), mirror.to_owned());
    for name in workspace.iter().skip(1) {
        link_entries(&original, &copy, name)?;
        original.push(name);
        copy.push(name);
    }
    link_entries(&original, &copy, "Cargo.lock")?;

    // Starting from the project's own lock file keeps the versions that it pins.
    let lock = copy.join("Cargo.lock");
    match fs::read(workspace.join("Cargo.lock")) {
        Ok(pinned) => fs::write(lock, pinned)?,
        Err(_) if lock.exists() => fs::remove_file(lock)?,
        Err(_) => {}
    }
    Ok(copy)
}

/// Afterwards `own` is no link, so writing there cannot reach the original.
fn link_entries(original: &Utf8Path, copy: &Utf8Path, own: &str) -> io::Result<()> {
    fs::create_dir_all(copy)?;
    // A folder above the project may be closed to listing.
    let entries = original.read_dir_utf8().into_iter().flatten().flatten();
    let mut unlinked: HashSet<String> =
        entries.map(|entry| entry.file_name().to_owned()).filter(|name| name != own).collect();
    for entry in copy.read_dir_utf8()?.flatten() {
        let (name, kind) = (entry.file_name(), entry.file_type()?);
        let is_right = if kind.is_symlink() { unlinked.remove(name) } else { name == own };
        if !is_right {
            if kind.is_dir() { fs::remove_dir_all(entry.path()) } else { fs::remove_file(entry.path()) }?;
        }
    }
    unlinked.iter().try_for_each(|name| lspsteer_os::link(&original.join(name), &copy.join(name)))
}
