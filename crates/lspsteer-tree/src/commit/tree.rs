//! The snapshot of one commit: a repository's files, those of its submodules, and what their links lead to.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::ensure;
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Content, Entry, RelPath, Snapshot};

use super::checkout::{Checkout, Updates};
use super::converted::Filters;
use super::shared;
use crate::git::Git;
use crate::reading::{Interest, link_entry};
use crate::root::is_worktree;

/// More links than this in a row are a loop.
const MOST_LINKS: usize = 16;

pub(super) struct CommitTree {
    root: Utf8PathBuf,
    checkouts: Vec<Checkout>,
    submodules: Vec<(RelPath, Submodule)>,
    /// The links that have the name of a source, with their targets. A scan reads through those.
    source_links: BTreeMap<RelPath, Arc<str>>,
    /// Each file under its own path alone.
    own: Arc<Snapshot>,
    snapshot: Arc<Snapshot>,
}

enum Submodule {
    Absent,
    AtItsCommit,
    /// It was never updated, and lacks the commit that it should be at. Holds the token of its `HEAD`.
    AtHead(Option<String>),
}

impl CommitTree {
    /// Lists the commit of the repository at `folder`, and reads no file yet.
    pub(super) fn list(root: &Utf8Path, folder: &RelPath, commit: &str) -> anyhow::Result<Self> {
        let filters = if folder.is_root() { Filters::Run } else { Filters::Skip };
        let (mut checkouts, mut submodules) = (Vec::new(), Vec::new());
        let mut waiting = vec![(folder.clone(), commit.to_owned())];
        while let Some((inner, mut commit)) = waiting.pop() {
            let Some(git) = Git::at(&inner.to_absolute(root)) else {
                ensure!(inner != *folder, "{inner} is no longer a git worktree");
                submodules.push((inner, Submodule::Absent));
                continue;
            };
            let tree = match git.tree(&commit, &inner) {
                tree if inner == *folder => tree?,
                Ok(tree) => {
                    submodules.push((inner.clone(), Submodule::AtItsCommit));
                    tree
                }
                Err(_) => {
                    submodules.push((inner.clone(), Submodule::AtHead(git.head_token())));
                    let Ok(Some(head)) = git.resolve("HEAD") else { continue };
                    commit = head;
                    git.tree(&commit, &inner)?
                }
            };
            waiting.extend(tree.submodules);
            checkouts.push(Checkout::new(root, inner, git, commit, filters, tree.blobs));
        }
        let (own, snapshot) = Default::default();
        Ok(Self {
            root: root.to_owned(),
            checkouts,
            submodules,
            source_links: BTreeMap::new(),
            own,
            snapshot,
        })
    }

    /// Whether its submodules are checked out as they were when it was listed.
    pub(super) fn is_current(&self) -> bool {
        self.submodules.iter().all(|(folder, submodule)| {
            let folder = folder.to_absolute(&self.root);
            match submodule {
                Submodule::Absent => !is_worktree(&folder),
                Submodule::AtItsCommit => is_worktree(&folder),
                Submodule::AtHead(token) => Git::at(&folder).is_some_and(|git| git.head_token() == *token),
            }
        })
    }

    /// Whether the commit says what `folder` holds.
    pub(super) fn covers(&self, folder: &RelPath) -> bool {
        self.submodules.iter().any(|(submodule, _)| submodule == folder)
            || self.checkouts.iter().any(|checkout| checkout.has_files_in(folder))
    }

    pub(super) fn bytes(&mut self, interest: &Interest, path: &RelPath) -> Option<Vec<u8>> {
        self.checkouts.iter_mut().find_map(|checkout| checkout.bytes(interest, path))
    }

    /// Gives the very same `Arc` while the result is the same. After an error, this value is of no further use.
    pub(super) fn snapshot(&mut self, interest: &Interest, live: &Snapshot) -> anyhow::Result<Arc<Snapshot>> {
        let mut updates = Updates::new();
        for checkout in &mut self.checkouts {
            checkout.follow(interest, live, &mut updates)?;
        }
        for (path, entry) in &updates {
            match entry.as_ref().map(|entry| &entry.content) {
                Some(Content::Link(target)) if (interest.reads)(path) => {
                    self.source_links.insert(path.clone(), target.clone())
                }
                _ => self.source_links.remove(path),
            };
        }
        let followed: Vec<_> = self
            .source_links
            .iter()
            .map(|(path, target)| {
                (
                    path.clone(),
                    Some(self.follow(path, target, &updates, live).unwrap_or_else(|| link_entry(target))),
                )
            })
            .collect();
        updates.extend(followed);
        updates.retain(|path, entry| entry.as_ref().map(|entry| entry.hash) != self.own.hash(path));
        if !updates.is_empty() {
            self.own = Arc::new(self.own.with(updates));
            self.snapshot = interest.with_linked_files(&self.own);
        }
        Ok(self.snapshot.clone())
    }

    /// The entry of a link to a source: the committed file's, or else what the same link leads to today.
    fn follow(&self, link: &RelPath, target: &str, updates: &Updates, live: &Snapshot) -> Option<Entry> {
        let next = |path: &RelPath| path.parent()?.join(self.source_links.get(path)?);
        let end = std::iter::successors(Some(link.clone()), next).take(MOST_LINKS).last()?;
        let committed = updates.get(&end).map_or_else(|| self.own.files().get(&end), Option::as_ref);
        let is_file = |entry: &&Entry| !matches!(entry.content, Content::Unread | Content::Link(_));
        let is_same_link =
            || link.to_absolute(&self.root).read_link_utf8().is_ok_and(|on_disk| on_disk == target);
        committed
            .filter(|entry| is_file(entry) && !self.source_links.contains_key(&end))
            .or_else(|| live.files().get(link).filter(|_| is_same_link()))
            .map(shared)
    }
}
