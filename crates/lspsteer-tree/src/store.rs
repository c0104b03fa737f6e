//! Keeps snapshots on disk: as a commit plus the files that differ from it, with their text stored by hash.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Context, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Content, ContentHash, Entry, RelPath, Snapshot, Stamps};
use serde::{Deserialize, Serialize};

use crate::reading::{entry, kept_entry, link_entry};

/// A private folder of texts, each named by its hash.
pub struct TextStore {
    folder: Utf8PathBuf,
    write: Write,
    /// The texts that this value has stored already.
    fresh: HashSet<ContentHash>,
}

/// Replaces a file atomically, creating its folders.
type Write = fn(&Utf8Path, &[u8]) -> std::io::Result<()>;

/// A snapshot's difference from another, which the caller names.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct StoredSnapshot {
    /// `None` for a file that the other snapshot has and this one lacks.
    files: BTreeMap<String, Option<StoredEntry>>,
    packages: Option<BTreeMap<String, String>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    inputs: BTreeMap<String, String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct StoredEntry {
    hash: String,
    content: StoredContent,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    generated: bool,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredContent {
    Text,
    Unread,
    NotUtf8,
    TooLarge,
    Unreadable,
    Link(String),
}

/// Files to replace or remove, and the stamps if they differ.
type Patch = (BTreeMap<RelPath, Option<Entry>>, Option<Stamps>);

impl TextStore {
    pub fn new(folder: Utf8PathBuf, write: Write) -> Self {
        Self { folder, write, fresh: HashSet::new() }
    }

    pub fn save(&mut self, snapshot: &Snapshot, base: &Snapshot) -> anyhow::Result<StoredSnapshot> {
        let changes = snapshot.changes_since(base);
        self.save_patch(
            changes.iter().map(|change| (&change.path, snapshot.files().get(&change.path))),
            Some(snapshot.stamps()),
        )
    }

    pub fn load(
        &self,
        stored: &StoredSnapshot,
        base: &Snapshot,
        live: &Snapshot,
    ) -> anyhow::Result<Snapshot> {
        let (files, stamps) = self.load_patch(stored, live)?;
        Ok(base.with(files).with_stamps(stamps.unwrap_or_default()))
    }

    pub fn save_patch<'a>(
        &mut self,
        files: impl Iterator<Item = (&'a RelPath, Option<&'a Entry>)>,
        stamps: Option<&Stamps>,
    ) -> anyhow::Result<StoredSnapshot> {
        let save = |(path, entry): (&RelPath, Option<&Entry>)| {
            Ok((path.as_str().to_owned(), entry.map(|entry| self.save_entry(entry)).transpose()?))
        };
        let packages = stamps.map(|stamps| {
            stamps.packages.iter().map(|(path, hash)| (path.as_str().to_owned(), hash.to_string())).collect()
        });
        let inputs = stamps.iter().flat_map(|stamps| &stamps.inputs);
        let inputs = inputs.map(|(unit, version)| (unit.clone(), version.to_string())).collect();
        Ok(StoredSnapshot { files: files.map(save).collect::<anyhow::Result<_>>()?, packages, inputs })
    }

    /// Text that `live` has too is shared with it, and not read.
    pub fn load_patch(&self, stored: &StoredSnapshot, live: &Snapshot) -> anyhow::Result<Patch> {
        let path =
            |text: &str| RelPath::new(text).with_context(|| format!("`{text}` is not a path in the project"));
        let mut files = BTreeMap::new();
        for (name, entry) in &stored.files {
            let path = path(name)?;
            let entry =
                entry.as_ref().map(|entry| self.load_entry(entry, live.files().get(&path))).transpose();
            files.insert(path, entry.with_context(|| format!("the stored text of {name} is damaged"))?);
        }
        let Some(packages) = &stored.packages else { return Ok((files, None)) };
        let fingerprint = |hash: &str| ContentHash::parse(hash).context("a fingerprint is damaged");
        let mut stamps = Stamps::default();
        for (name, hash) in packages {
            stamps.packages.insert(path(name)?, fingerprint(hash)?);
        }
        for (unit, version) in &stored.inputs {
            stamps.inputs.insert(unit.clone(), fingerprint(version)?);
        }
        Ok((files, Some(stamps)))
    }

    /// Removes every text that none of `kept` names.
    pub fn keep_only(&self, kept: &StoredSnapshot) {
        let hashes: HashSet<&str> = kept.files.values().flatten().map(|entry| entry.hash.as_str()).collect();
        for file in self
            .folder
            .read_dir_utf8()
            .into_iter()
            .flatten()
            .flatten()
            .filter(|file| !hashes.contains(file.file_name()))
        {
            let _ = std::fs::remove_file(file.path());
        }
    }

    fn save_entry(&mut self, entry: &Entry) -> anyhow::Result<StoredEntry> {
        let hash = entry.hash.to_string();
        let content = match &entry.content {
            Content::Text(_) if self.fresh.contains(&entry.hash) => StoredContent::Text,
            Content::Text(_) => {
                let bytes = entry.bytes().unwrap_or_default();
                let file = self.folder.join(&hash);
                // Stored texts expire by their time, so one that is still needed gets a new one.
                let is_stored = std::fs::read(&file).is_ok_and(|stored| stored == bytes)
                    && lspsteer_os::touch(&file).is_ok();
                if !is_stored {
                    (self.write)(&file, bytes).with_context(|| format!("cannot write to {}", self.folder))?;
                }
                self.fresh.insert(entry.hash);
                StoredContent::Text
            }
            Content::Unread => StoredContent::Unread,
            Content::NotUtf8 => StoredContent::NotUtf8,
            Content::TooLarge => StoredContent::TooLarge,
            Content::Unreadable => StoredContent::Unreadable,
            Content::Link(target) => StoredContent::Link(target.to_string()),
        };
        Ok(StoredEntry { hash, content, generated: entry.is_generated })
    }

    fn load_entry(&self, stored: &StoredEntry, on_disk: Option<&Entry>) -> anyhow::Result<Entry> {
        let hash = ContentHash::parse(&stored.hash).context("its hash is not one")?;
        let loaded = match &stored.content {
            _ if let Some(same) = on_disk.filter(|entry| entry.hash == hash) => same.clone(),
            StoredContent::Text => {
                let bytes = std::fs::read(self.folder.join(&stored.hash))?;
                kept_entry(ContentHash::of(&bytes), bytes)
            }
            StoredContent::Unread => entry(hash, Content::Unread),
            StoredContent::NotUtf8 => entry(hash, Content::NotUtf8),
            StoredContent::TooLarge => entry(hash, Content::TooLarge),
            StoredContent::Unreadable => entry(hash, Content::Unreadable),
            StoredContent::Link(target) => link_entry(target),
        };
        ensure!(loaded.hash == hash, "it does not match its hash");
        Ok(Entry { is_generated: stored.generated, ..loaded })
    }
}
