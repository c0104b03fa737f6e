//! The layout of the state folder, and the reading and writing of its files.

use std::fs;
use std::io::ErrorKind;
use std::time::Duration;

use anyhow::{Context, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::Unit;
use lspsteer_config::{Folders, short_hash, write_private};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// One project's part of the private state folder. All of it may expire.
#[derive(Clone)]
pub(crate) struct StateFolder(pub(super) Utf8PathBuf);

impl StateFolder {
    pub(crate) fn new(folders: &Folders, root: &Utf8Path) -> Self {
        Self(folders.project_state(root))
    }

    /// What each unit's checker said that it read.
    pub(crate) fn inputs(&self) -> Utf8PathBuf {
        self.0.join("inputs")
    }

    pub(crate) fn observations(&self) -> Utf8PathBuf {
        self.0.join("observations")
    }

    pub(crate) fn sessions(&self) -> Utf8PathBuf {
        self.0.join("sessions")
    }

    pub(crate) fn journal(&self) -> Utf8PathBuf {
        self.0.join("unfinished-edit.jsonl")
    }

    pub(crate) fn marks(&self) -> Utf8PathBuf {
        self.0.join("marks")
    }

    /// The old text that marks and sessions' baselines need.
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

/// Where a program that runs the engine keeps its log. It expires with the rest of the project's state.
pub fn log_file(root: &Utf8Path, folders: &Folders) -> Utf8PathBuf {
    folders.project_state(root).join("daemon.log")
}

/// Names a unit in maps and in file names.
pub(crate) fn unit_name(unit: &Unit) -> String {
    let place = short_hash(&format!("{}/{}", unit.checker, unit.folder));
    format!("{}-{}", file_name(&unit.checker), &place[..8])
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
pub(super) fn size_of(path: &Utf8Path) -> u64 {
    match path.symlink_metadata() {
        Ok(about) if about.is_dir() => entries(path).map(|entry| size_of(&entry)).sum(),
        about => about.map_or(0, |about| about.len()),
    }
}
