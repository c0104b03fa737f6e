//! Tells a project's state that is in use from state that may be removed, across processes and builds.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::Folders;
use lspsteer_os::{is_same_file, open_lock, remove};

use super::files::StateFolder;

const LOCK: &str = "in-use.lock";

/// While any lease lasts, the folder is not removed.
pub(crate) struct Lease {
    _lock: File,
}

impl Lease {
    /// Waits only for a rename, never for a removal.
    pub(crate) fn take(state: &StateFolder) -> io::Result<Self> {
        let path = state.0.join(LOCK);
        loop {
            Folders::create_private(&state.0)?;
            let lock = open_lock(&path)?;
            lock.lock_shared()?;
            if is_same_file(&lock, &path) {
                return Ok(Self { _lock: lock });
            }
        }
    }
}

/// Moves a project's state to the trash, whole. Gives `false` if it is in use.
pub(super) fn discard(project: &Utf8Path, folders: &Folders) -> io::Result<bool> {
    let path = project.join(LOCK);
    // Anything but a folder is not ours to look into, and nothing uses it.
    let lock = project.symlink_metadata()?.is_dir().then(|| open_lock(&path)).transpose()?;
    match lock.as_ref().map(|lock| lock.try_lock().map(|()| is_same_file(lock, &path))) {
        Some(Err(TryLockError::WouldBlock) | Ok(false)) => return Ok(false),
        Some(Err(TryLockError::Error(error))) => return Err(error),
        Some(Ok(true)) | None => {}
    }
    let name = project.file_name().ok_or(ErrorKind::InvalidInput)?;
    let discarded = trash(folders).join(format!("{name}-{}", std::process::id()));
    // A full disk has no room for the trash folder, and that is when this is needed most.
    Folders::create_private(&trash(folders))
        .and_then(|()| fs::rename(project, discarded))
        .or_else(|_| remove(project))?;
    Ok(true)
}

pub(super) fn trash(folders: &Folders) -> Utf8PathBuf {
    folders.state.join("trash")
}
