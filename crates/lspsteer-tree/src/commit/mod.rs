//! Makes snapshots of commits. A file that is the same on disk shares that entry, so only the blobs
//! that differ are read.

mod checkout;
mod converted;
mod fetched;
mod tree;
mod unmerged;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lru::LruCache;
use lspsteer_core::{ChangeKind, ContentHash, Entry, RelPath, Snapshot};

use self::tree::CommitTree;
use crate::git::Git;
use crate::reading::{Interest, kept_entry};
use crate::root::is_worktree;

const COMMITS_KEPT: NonZeroUsize = NonZeroUsize::new(4).expect("it is not zero");

/// A project's commits. Without git there are none.
pub struct Commits {
    root: Utf8PathBuf,
    interest: Interest,
    head: Head,
    /// With the token for which they hold.
    tips: Option<(String, Vec<String>)>,
    recent: LruCache<String, CommitTree>,
    /// The repositories that lie in the project and are no submodules, each at its own `HEAD`.
    nested: BTreeMap<RelPath, (Head, Option<(String, CommitTree)>)>,
    /// The last result of `baseline`, with the fingerprint of its parts.
    baseline: Option<(ContentHash, Arc<Snapshot>)>,
}

/// The commit that `HEAD` names, with the token for which that holds.
#[derive(Default)]
struct Head(Option<(String, Option<String>)>);

impl Commits {
    pub fn new(root: &Utf8Path, interest: Interest) -> Self {
        Self {
            root: root.to_owned(),
            interest,
            head: Head::default(),
            tips: None,
            recent: LruCache::new(COMMITS_KEPT),
            nested: BTreeMap::new(),
            baseline: None,
        }
    }

    /// `None` without git, and before the first commit.
    pub fn head(&mut self) -> anyhow::Result<Option<String>> {
        self.head.commit(&self.root)
    }

    /// The commits of the local branches, and of each worktree that is on none.
    pub fn tips(&mut self) -> Vec<String> {
        let Some((git, token)) =
            Git::at(&self.root).and_then(|git| git.tips_token().map(|token| (git, token)))
        else {
            return Vec::new();
        };
        let known = self.tips.take().filter(|(known, _)| *known == token);
        self.tips.insert(known.unwrap_or_else(|| (token, git.tips()))).1.clone()
    }

    /// The commit's own files, as a checkout would write them beside `live`: filtered, and as sparse.
    pub fn snapshot(&mut self, commit: &str, live: &Snapshot) -> anyhow::Result<Arc<Snapshot>> {
        let mut tree = self.take_tree(commit)?;
        let snapshot = tree.snapshot(&self.interest, live)?;
        self.recent.put(commit.to_owned(), tree);
        Ok(snapshot)
    }

    /// The commit as it would be if checked out here: with today's generated files and installed packages,
    /// and with each nested repository at its own `HEAD`.
    pub fn baseline(&mut self, commit: &str, live: &Snapshot) -> anyhow::Result<Arc<Snapshot>> {
        let own = self.snapshot(commit, live)?;
        let nested = self.nested_snapshots(commit, &own, live);
        // A file that cannot be read, or even named, cannot be told from the committed one.
        let is_borrowed = |(path, entry): &(&RelPath, &Entry)| {
            (entry.is_generated || entry.hash == ContentHash::default())
                && !nested.iter().chain([&own]).any(|snapshot| snapshot.contains(path))
        };
        let borrowed: Vec<_> = live.files().iter().filter(is_borrowed).collect();
        let mut fingerprint = live.fingerprint(|_| false, |_| true);
        nested.iter().chain([&own]).for_each(|snapshot| fingerprint.toggle("", snapshot.id()));
        borrowed.iter().for_each(|(path, entry)| fingerprint.toggle(path.as_str(), entry.hash));
        live.stamps().inputs.iter().for_each(|(unit, version)| fingerprint.toggle(unit, *version));
        let baseline = match self.baseline.take() {
            Some((cached, baseline)) if cached == fingerprint => baseline,
            _ => {
                let added = nested.iter().flat_map(|snapshot| snapshot.files()).chain(borrowed);
                let entries = added.map(|(path, entry)| (path.clone(), Some(entry.clone())));
                Arc::new(own.with(entries).with_stamps(live.stamps().clone()))
            }
        };
        self.baseline = Some((fingerprint, baseline.clone()));
        Ok(baseline.as_unreadable_as(live))
    }

    /// `entry` with its bytes, if `HEAD` or a commit in recent use has them at `path`.
    pub fn recover(&mut self, path: &RelPath, entry: &Entry) -> Option<Entry> {
        if entry.content.is_kept() {
            return Some(entry.clone());
        }
        if let Ok(Some(head)) = self.head()
            && let Ok(tree) = self.take_tree(&head)
        {
            self.recent.put(head, tree);
        }
        let interest = &self.interest;
        let is_same = |bytes: &Vec<u8>| {
            ContentHash::of(bytes) == entry.hash
                || interest.entry_of_size(path, bytes.len() as u64).hash == entry.hash
        };
        let nested = self.nested.values_mut().filter_map(|(_, tree)| tree.as_mut()).map(|(_, tree)| tree);
        let trees = self.recent.iter_mut().map(|(_, tree)| tree).chain(nested);
        let bytes = trees.filter_map(|tree| tree.bytes(interest, path)).find(is_same)?;
        Some(Entry { is_generated: entry.is_generated, ..kept_entry(entry.hash, bytes) })
    }

    fn take_tree(&mut self, commit: &str) -> anyhow::Result<CommitTree> {
        let cached = self.recent.pop(commit).filter(CommitTree::is_current);
        cached.map_or_else(|| CommitTree::list(&self.root, &RelPath::root(), commit), Ok)
    }

    /// One that git cannot read has none, so that all its files are new.
    fn nested_snapshots(&mut self, commit: &str, own: &Snapshot, live: &Snapshot) -> Vec<Arc<Snapshot>> {
        let created = live.changes_since(own).into_iter().filter(|change| change.kind == ChangeKind::Created);
        let created = created
            .filter(|change| !live.is_generated(&change.path) && live.original(&change.path).is_none());
        let folders: BTreeSet<_> = created.flat_map(|change| change.path.ancestors().skip(1)).collect();
        let (mut known, mut snapshots) = (std::mem::take(&mut self.nested), Vec::new());
        for folder in folders.into_iter().filter(|folder| !folder.is_root()) {
            let worktree = folder.to_absolute(&self.root);
            let outer = self.nested.values().filter_map(|(_, tree)| tree.as_ref()).map(|(_, tree)| tree);
            if !is_worktree(&worktree)
                || outer.chain(self.recent.peek(commit)).any(|tree| tree.covers(&folder))
            {
                continue;
            }
            let (mut head, cached) = known.remove(&folder).unwrap_or_default();
            let tree = head.commit(&worktree).ok().flatten().and_then(|commit| {
                let cached = cached.filter(|(known, tree)| *known == commit && tree.is_current());
                let mut tree = cached
                    .map(|(_, tree)| tree)
                    .or_else(|| CommitTree::list(&self.root, &folder, &commit).ok())?;
                snapshots.push(tree.snapshot(&self.interest, live).ok()?);
                Some((commit, tree))
            });
            self.nested.insert(folder, (head, tree));
        }
        snapshots
    }
}

impl Head {
    fn commit(&mut self, worktree: &Utf8Path) -> anyhow::Result<Option<String>> {
        let Some(git) = Git::at(worktree) else { return Ok(None) };
        let token = git.head_token();
        if let Some((_, commit)) = self.0.as_ref().filter(|(known, _)| Some(known) == token.as_ref()) {
            return Ok(commit.clone());
        }
        let commit = git.resolve("HEAD")?;
        self.0 = token.map(|token| (token, commit.clone()));
        Ok(commit)
    }
}

/// A scanned entry as part of a commit, without what only holds for the disk.
fn shared(on_disk: &Entry) -> Entry {
    Entry { is_generated: false, stamp: 0, ..on_disk.clone() }
}
