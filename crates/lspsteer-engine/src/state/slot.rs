//! A private folder that one checker at a time uses, even across processes. Its name is the same from
//! run to run where it can be, so that caches in it stay useful.

use std::fs::{File, TryLockError};
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::Folders;

/// Where a shadow lies in its slot.
pub(crate) const SHADOW_FOLDER: &str = "shadow";

pub(crate) struct Slot {
    pub(crate) folder: Utf8PathBuf,
    _lock: File,
}

impl Slot {
    /// The first free one of `parent/name-0`, `parent/name-1` and so on.
    pub(crate) fn take(parent: &Utf8Path, name: &str) -> io::Result<Self> {
        Folders::create_private(parent)?;
        let mut number = 0;
        loop {
            if let Some(slot) = Self::try_take(parent.join(format!("{name}-{number}")))? {
                Folders::create_private(&slot.folder)?;
                lspsteer_os::touch(&slot.folder)?;
                return Ok(slot);
            }
            number += 1;
        }
    }

    /// `None` if it is in use. The lock lies beside the folder, so that it outlasts the folder's removal.
    pub(super) fn try_take(folder: Utf8PathBuf) -> io::Result<Option<Self>> {
        let lock = lspsteer_os::open_lock(format!("{folder}.lock").as_str().into())?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(Self { folder, _lock: lock })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}
