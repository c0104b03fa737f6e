//! What the engine keeps on disk. Every file has a format version and is replaced atomically.

pub(crate) mod baseline;
mod clean;
mod expiry;
mod lease;
pub(crate) mod log;
pub(crate) mod observations;
mod slot;

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

use anyhow::{Context, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Folders, short_hash, write_private};
use lspsteer_lsp::Unit;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::clean::{Cleaned, clean, clean_all};
pub(crate) use self::expiry::{expire, trim_reports};
pub(crate) use self::lease::Lease;
pub use self::log::{log_file, read_log};
pub(crate) use self::slot::Slot;

/// One project's part of the private state folder. All of it may expire.
#[derive(Clone)]
pub(crate) struct StateFolder(Utf8PathBuf);

impl StateFolder {
    pub(crate) fn new(folders: &Folders, root: &Utf8Path) -> Self {
        Self(folders.project_state(root))
    }

    pub(crate) fn log(&self) -> Utf8PathBuf {
        self.0.join("daemon.log")
    }

    pub(crate) fn observations(&self) -> Utf8PathBuf {
        self.0.join("observations")
    }

    pub(crate) fn sessions(&self) -> Utf8PathBuf {
        self.0.join("sessions")
    }

    /// The old text that sessions' baselines need.
    pub(crate) fn texts(&self) -> Utf8PathBuf {
        self.0.join("texts")
    }

    /// Servers' caches, build folders and shadows.
    pub(crate) fn servers(&self) -> Utf8PathBuf {
        self.0.join("servers")
    }

    pub(crate) fn reports(&self) -> Utf8PathBuf {
        self.0.join("reports")
    }
}

/// Names a unit in maps and in file names.
pub(crate) fn unit_name(unit: &Unit) -> String {
    format!("{}-{}", file_name(&unit.language), &short_hash(unit.folder.as_str())[..8])
}

/// A user's name for a language or server, made safe as a file name.
pub(crate) fn file_name(name: &str) -> String {
    name.replace(|character: char| !character.is_ascii_alphanumeric(), "-")
}

pub(crate) fn seconds_since_epoch() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs())
}

#[derive(Serialize, serde::Deserialize)]
struct Versioned<T> {
    format: u32,
    content: T,
}

pub(crate) fn save<T: Serialize>(file: &Utf8Path, format: u32, content: &T) -> anyhow::Result<()> {
    write_private(file, &serde_json::to_vec(&Versioned { format, content })?)
        .with_context(|| format!("cannot write {file}"))
}

/// `None` if there is no such file.
pub(crate) fn load<T: DeserializeOwned>(file: &Utf8Path, format: u32) -> anyhow::Result<Option<T>> {
    let bytes = match fs::read(file) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        read => read?,
    };
    let stored: Versioned<Box<serde_json::value::RawValue>> = serde_json::from_slice(&bytes)?;
    ensure!(
        stored.format == format,
        "it has format {}, and this lspsteer reads format {format}",
        stored.format
    );
    Ok(Some(serde_json::from_str(stored.content.get())?))
}

/// What is in a folder. One that cannot be read counts as empty.
pub(crate) fn entries(folder: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    folder.read_dir_utf8().into_iter().flatten().flatten().map(|entry| entry.into_path())
}

/// The time since the last write.
pub(crate) fn age(path: &Utf8Path) -> Option<Duration> {
    Some(path.symlink_metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

/// Links lead into users' projects, and are never followed.
fn size_of(path: &Utf8Path) -> u64 {
    match path.symlink_metadata() {
        Ok(about) if about.is_dir() => entries(path).map(|entry| size_of(&entry)).sum(),
        about => about.map_or(0, |about| about.len()),
    }
}

/// Removes a link itself, at any depth, and never what it leads to.
fn remove(path: &Utf8Path) -> io::Result<()> {
    match fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(()),
        removed => removed,
    }
}

fn open_lock(path: &Utf8Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)
}
