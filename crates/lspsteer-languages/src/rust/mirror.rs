//! A private view of a workspace in which cargo may write the lock file.
//!
//! The folders from `/` down to the workspace are real, and every other entry in them is a link to
//! the original. So nothing is copied or falls behind, times are the originals', and a dependency
//! at `../other` is still found. Where a file has no link, its copy is made again each time.

use std::collections::HashSet;
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_tree::{stand_in, stand_in_for_neighbour};

/// Brings the links up to date, and gives the workspace's folder in `mirror`.
pub(crate) fn update(mirror: &Utf8Path, workspace: &Utf8Path) -> io::Result<Utf8PathBuf> {
    let top = lspsteer_os::top_of(workspace);
    let (mut original, mut copy) = (top.to_owned(), mirror.to_owned());
    for name in workspace.strip_prefix(top).into_iter().flatten() {
        link_entries(&original, &copy, name, stand_in_for_neighbour)?;
        original.push(name);
        copy.push(name);
    }
    link_entries(&original, &copy, "Cargo.lock", stand_in)?;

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
fn link_entries(
    original: &Utf8Path,
    copy: &Utf8Path,
    own: &str,
    link: fn(&Utf8Path, &Utf8Path) -> io::Result<()>,
) -> io::Result<()> {
    fs::create_dir_all(copy)?;
    // A folder above the project may be closed to listing.
    let entries = original.read_dir_utf8().into_iter().flatten().flatten();
    let mut unlinked: HashSet<String> =
        entries.map(|entry| entry.file_name().to_owned()).filter(|name| name != own).collect();
    for entry in copy.read_dir_utf8()?.flatten() {
        let (name, kind) = (entry.file_name(), entry.file_type()?);
        let is_right = if kind.is_symlink() { unlinked.remove(name) } else { name == own };
        if !is_right {
            lspsteer_os::remove(entry.path())?;
        }
    }
    unlinked.iter().try_for_each(|name| link(&original.join(name), &copy.join(name)))
}
