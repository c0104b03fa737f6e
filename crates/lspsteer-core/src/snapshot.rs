//! The project's files at one moment. A snapshot is immutable and holds the text that checkers read.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{ContentHash, RelPath};

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    id: ContentHash,
    files: BTreeMap<RelPath, Entry>,
    stamps: Stamps,
}

/// What checkers read besides a snapshot's files. It is known to have changed, but not how.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stamps {
    /// Each folder of installed packages (`node_modules`, a virtual environment), with a fingerprint of what is in it.
    pub packages: BTreeMap<RelPath, ContentHash>,
    /// By a unit's name, the version of the files that its checker read and that no scan lists. A unit has
    /// none until one of those changes.
    pub inputs: BTreeMap<String, ContentHash>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub hash: ContentHash,
    pub content: Content,
    /// The file's real bytes, where its text was decoded from something other than UTF-8.
    pub encoded: Option<Arc<[u8]>>,
    /// Git ignores the file, yet a checker reads it.
    pub is_generated: bool,
    /// Differs after any write, even one that restored the content. Zero if not from the disk.
    pub stamp: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// With its BOM and line ends. UTF-16 is decoded, and any other byte that is not UTF-8 is U+FFFD.
    Text(Arc<str>),
    /// No profile names the file, so only its hash is kept.
    Unread,
    /// Binary data under the name of a source.
    NotUtf8,
    TooLarge,
    Unreadable,
    /// A symbolic link to a folder or to nothing, with its target.
    Link(Arc<str>),
}

/// One path that differs between two snapshots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: RelPath,
    pub kind: ChangeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Created,
    Modified,
    Deleted,
}

/// What a checker is asked to see: the disk, with some files' text replaced.
#[derive(Clone, Debug)]
pub struct View {
    pub disk: Arc<Snapshot>,
    pub overlays: BTreeMap<RelPath, Arc<str>>,
}

impl Snapshot {
    pub fn new(files: BTreeMap<RelPath, Entry>, packages: BTreeMap<RelPath, ContentHash>) -> Self {
        let mut snapshot =
            Self { id: ContentHash::default(), files, stamps: Stamps { packages, ..Stamps::default() } };
        snapshot.id = snapshot.fingerprint(|_| true, |_| true);
        snapshot
    }

    /// A snapshot of just these texts.
    pub fn of_texts<'a>(texts: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let entries = texts
            .into_iter()
            .filter_map(|(path, text)| Some((RelPath::new(path)?, Entry::of_text(text.into()))));
        Self::new(entries.collect(), BTreeMap::new())
    }

    /// This snapshot with some entries replaced, added or (for `None`) removed.
    #[must_use]
    pub fn with(&self, entries: impl IntoIterator<Item = (RelPath, Option<Entry>)>) -> Self {
        let mut snapshot = self.clone();
        for (path, entry) in entries {
            let added = entry.as_ref().map(|entry| entry.hash);
            let removed = match entry {
                Some(entry) => snapshot.files.insert(path.clone(), entry),
                None => snapshot.files.remove(&path),
            };
            for hash in added.into_iter().chain(removed.map(|entry| entry.hash)) {
                snapshot.id.toggle(path.as_str(), hash);
            }
        }
        snapshot
    }

    /// This earlier snapshot without the content of the files that cannot be read in `live`. They still differ
    /// from it, but a checker misses them in both, so their absence causes no new errors.
    #[must_use]
    pub fn as_unreadable_as(self: Arc<Self>, live: &Self) -> Arc<Self> {
        let unreadable = live.files.iter().filter(|(_, entry)| entry.content == Content::Unreadable);
        let hidden: Vec<_> = unreadable
            .filter_map(|(path, now)| {
                let mut hash = self.hash(path).filter(|hash| *hash != now.hash)?;
                hash.toggle("unreadable", now.hash);
                Some((path.clone(), Some(Entry { hash, stamp: 0, ..now.clone() })))
            })
            .collect();
        if hidden.is_empty() { self } else { Arc::new(self.with(hidden)) }
    }

    /// This snapshot with other installed packages.
    #[must_use]
    pub fn with_packages(self, packages: BTreeMap<RelPath, ContentHash>) -> Self {
        let inputs = self.stamps.inputs.clone();
        self.with_stamps(Stamps { packages, inputs })
    }

    #[must_use]
    pub fn with_stamps(mut self, stamps: Stamps) -> Self {
        for Stamps { packages, inputs } in [&self.stamps, &stamps] {
            packages.iter().for_each(|(path, hash)| self.id.toggle(path.as_str(), *hash));
            inputs.iter().for_each(|(unit, version)| self.id.toggle(unit, *version));
        }
        self.stamps = stamps;
        self
    }

    /// Equal for equal content, whenever and wherever it was read.
    pub fn id(&self) -> ContentHash {
        self.id
    }

    pub fn files(&self) -> &BTreeMap<RelPath, Entry> {
        &self.files
    }

    pub fn stamps(&self) -> &Stamps {
        &self.stamps
    }

    /// The folders of installed packages. Their files are not in the snapshot.
    pub fn packages(&self) -> &BTreeMap<RelPath, ContentHash> {
        &self.stamps.packages
    }

    pub fn contains(&self, path: &RelPath) -> bool {
        self.files.contains_key(path)
    }

    pub fn is_generated(&self, path: &RelPath) -> bool {
        self.files.get(path).is_some_and(|entry| entry.is_generated)
    }

    pub fn hash(&self, path: &RelPath) -> Option<ContentHash> {
        self.files.get(path).map(|entry| entry.hash)
    }

    pub fn text(&self, path: &RelPath) -> Option<&Arc<str>> {
        match &self.files.get(path)?.content {
            Content::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Like `id`, for a part of the files and package folders.
    pub fn fingerprint(
        &self,
        has_file: impl Fn(&RelPath) -> bool,
        has_packages: impl Fn(&RelPath) -> bool,
    ) -> ContentHash {
        let files =
            self.files.iter().filter(|(path, _)| has_file(path)).map(|(path, entry)| (path, &entry.hash));
        let mut fingerprint = ContentHash::default();
        for (path, hash) in files.chain(self.packages().iter().filter(|(path, _)| has_packages(path))) {
            fingerprint.toggle(path.as_str(), *hash);
        }
        fingerprint
    }

    /// The files whose content differs from `old`, in path order.
    pub fn changes_since(&self, old: &Self) -> Vec<Change> {
        if self.id == old.id {
            return Vec::new();
        }
        self.differences(old, |old, new| old.hash != new.hash)
    }

    /// As `changes_since`, plus files that were written and ended up the same. A checker that reads
    /// the disk may have seen them in between.
    pub fn writes_since(&self, old: &Self) -> Vec<Change> {
        if std::ptr::eq(self, old) {
            return Vec::new();
        }
        self.differences(old, |old, new| old.hash != new.hash || old.stamp != new.stamp)
    }

    /// The package folders that were added, removed or changed since `old`.
    pub fn package_changes_since<'a>(&'a self, old: &'a Self) -> impl Iterator<Item = &'a RelPath> {
        let changed = self.packages().iter().filter(|(path, hash)| old.packages().get(*path) != Some(hash));
        changed
            .map(|(path, _)| path)
            .chain(old.packages().keys().filter(|path| !self.packages().contains_key(*path)))
    }

    fn differences(&self, old: &Self, differ: impl Fn(&Entry, &Entry) -> bool) -> Vec<Change> {
        let (mut olds, mut news) = (old.files.iter().peekable(), self.files.iter().peekable());
        let mut changes = Vec::new();
        loop {
            let order = match (olds.peek(), news.peek()) {
                (None, None) => return changes,
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
                (Some(old), Some(new)) => old.0.cmp(new.0),
            };
            let (path, kind) = match (olds.next_if(|_| order.is_le()), news.next_if(|_| order.is_ge())) {
                (Some((path, _)), None) => (path, ChangeKind::Deleted),
                (None, Some((path, _))) => (path, ChangeKind::Created),
                (Some((_, old)), Some((path, new))) if differ(old, new) => (path, ChangeKind::Modified),
                _ => continue,
            };
            changes.push(Change { path: path.clone(), kind });
        }
    }
}

impl Entry {
    pub fn of_text(text: Arc<str>) -> Self {
        Self {
            hash: ContentHash::of(text.as_bytes()),
            content: Content::Text(text),
            encoded: None,
            is_generated: false,
            stamp: 0,
        }
    }

    /// The file as it is on disk, if that was kept.
    pub fn bytes(&self) -> Option<&[u8]> {
        match &self.content {
            Content::Text(text) => Some(self.encoded.as_deref().unwrap_or(text.as_bytes())),
            _ => None,
        }
    }
}

impl Content {
    /// Whether a shadow can be written from it.
    pub fn is_kept(&self) -> bool {
        matches!(self, Self::Text(_) | Self::Link(_))
    }
}

impl View {
    /// The disk as it is.
    pub fn of(disk: Arc<Snapshot>) -> Self {
        Self { disk, overlays: BTreeMap::new() }
    }

    pub fn text(&self, path: &RelPath) -> Option<&Arc<str>> {
        self.overlays.get(path).or_else(|| self.disk.text(path))
    }

    /// The tree as it would be if the overlays were saved.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        if self.overlays.is_empty() {
            return self.disk.clone();
        }
        let saved =
            self.overlays.iter().map(|(path, text)| (path.clone(), Some(Entry::of_text(text.clone()))));
        Arc::new(self.disk.with(saved))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edited_snapshot_equals_one_built_whole() {
        let old = Snapshot::of_texts([("a", "1"), ("b", "2"), ("c", "3")]);
        let edit = |path, text: Option<&str>| {
            (RelPath::new(path).unwrap(), text.map(|text| Entry::of_text(text.into())))
        };
        let new = old.with([edit("a", None), edit("b", Some("4")), edit("d", Some("5"))]);
        assert_eq!(new.id(), Snapshot::of_texts([("b", "4"), ("c", "3"), ("d", "5")]).id());
        let kinds: Vec<_> = new.changes_since(&old).into_iter().map(|change| change.kind).collect();
        assert_eq!(kinds, [ChangeKind::Deleted, ChangeKind::Modified, ChangeKind::Created]);
    }
}
