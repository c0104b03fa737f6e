//! Makes snapshots of commits. A file that is the same on disk shares that entry, so only the blobs
//! that differ are read.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Content, ContentHash, Entry, RelPath, Snapshot};

use crate::git::{Blob, Git};
use crate::listing::is_cache;
use crate::reading::{Interest, entry, kept_entry, link_entry};
use crate::root::is_submodule;

const COMMITS_KEPT: usize = 3;

/// A project's commits. Without git there are none.
pub struct Commits {
    root: Utf8PathBuf,
    interest: Interest,
    head: Option<(String, Option<String>)>,
    recent: VecDeque<Known>,
}

struct Known {
    commit: String,
    snapshot: Arc<Snapshot>,
    /// Each with whether it was checked out, and so is in `snapshot`.
    submodules: Vec<(RelPath, bool)>,
    /// The last result of `baseline`, with the fingerprint of what it took from the disk.
    baseline: Option<(ContentHash, Arc<Snapshot>)>,
}

impl Commits {
    pub fn new(root: &Utf8Path, interest: Interest) -> Self {
        Self { root: root.to_owned(), interest, head: None, recent: VecDeque::new() }
    }

    /// `None` without git, and before the first commit.
    pub fn head(&mut self) -> anyhow::Result<Option<String>> {
        let Some(git) = Git::at(&self.root) else { return Ok(None) };
        let token = git.head_token();
        if let Some((_, commit)) = self.head.as_ref().filter(|(known, _)| Some(known) == token.as_ref()) {
            return Ok(commit.clone());
        }
        let commit = git.resolve("HEAD")?;
        self.head = token.map(|token| (token, commit.clone()));
        Ok(commit)
    }

    /// The commit's own files. `live` only saves reading.
    pub fn snapshot(&mut self, commit: &str, live: &Snapshot) -> anyhow::Result<Arc<Snapshot>> {
        Ok(self.known(commit, live)?.snapshot.clone())
    }

    /// The commit as it would be if checked out here: with today's generated files and installed packages.
    pub fn baseline(&mut self, commit: &str, live: &Snapshot) -> anyhow::Result<Arc<Snapshot>> {
        let known = self.known(commit, live)?;
        // A file that cannot be read, or even named, cannot be told from the committed one.
        let is_borrowed = |(path, entry): &(&RelPath, &Entry)| {
            (entry.is_generated || entry.hash == ContentHash::default()) && !known.snapshot.contains(path)
        };
        let borrowed: Vec<_> = live.files().iter().filter(is_borrowed).collect();
        let mut fingerprint = live.fingerprint(|_| false, |_| true);
        for (path, entry) in &borrowed {
            fingerprint.toggle(path.as_str(), entry.hash);
        }
        live.stamps().inputs.iter().for_each(|(unit, version)| fingerprint.toggle(unit, *version));
        let baseline = match known.baseline.take() {
            Some((cached, baseline)) if cached == fingerprint => baseline,
            _ => {
                let entries = borrowed.into_iter().map(|(path, entry)| (path.clone(), Some(entry.clone())));
                Arc::new(known.snapshot.with(entries).with_stamps(live.stamps().clone()))
            }
        };
        known.baseline = Some((fingerprint, baseline.clone()));
        Ok(baseline)
    }

    /// `entry` with its bytes, if `HEAD` or a commit in recent use has them at `path`.
    pub fn recover(&mut self, path: &RelPath, entry: &Entry) -> Option<Entry> {
        if entry.content.is_kept() {
            return Some(entry.clone());
        }
        let (git, head) = (Git::at(&self.root)?, self.head().ok().flatten());
        let recent = self.recent.iter().filter(|known| known.snapshot.hash(path) == Some(entry.hash));
        let is_same = |bytes: &Vec<u8>| {
            ContentHash::of(bytes) == entry.hash
                || self.interest.entry_of_size(path, bytes.len() as u64).hash == entry.hash
        };
        let commits = recent.map(|known| &known.commit).chain(&head);
        let bytes = commits.filter_map(|commit| git.file_at(commit, path.as_str())).find(is_same)?;
        Some(Entry { is_generated: entry.is_generated, ..kept_entry(entry.hash, bytes) })
    }

    fn known(&mut self, commit: &str, live: &Snapshot) -> anyhow::Result<&mut Known> {
        let cached = self
            .recent
            .iter()
            .position(|known| known.commit == commit)
            .and_then(|index| self.recent.remove(index));
        let is_current = |known: &Known| {
            known.submodules.iter().all(|(folder, was_checked_out)| {
                is_submodule(&folder.to_absolute(&self.root)) == *was_checked_out
            })
        };
        let known = match cached.filter(is_current) {
            Some(known) => known,
            None => self.read(commit, live)?,
        };
        self.recent.truncate(COMMITS_KEPT - 1);
        self.recent.push_front(known);
        Ok(&mut self.recent[0])
    }

    fn read(&self, commit: &str, live: &Snapshot) -> anyhow::Result<Known> {
        let (mut files, mut submodules) = (BTreeMap::new(), Vec::new());
        let mut waiting = vec![(RelPath::root(), commit.to_owned())];
        while let Some((folder, commit)) = waiting.pop() {
            let git = Git::at(&folder.to_absolute(&self.root))
                .with_context(|| format!("{folder} is no longer a git worktree"))?;
            // A submodule that was never updated lacks the commit that it should be at.
            let tree = git
                .tree(&commit, &folder)
                .or_else(|error| if folder.is_root() { Err(error) } else { git.tree("HEAD", &folder) })?;
            for (folder, commit) in tree.submodules {
                let is_checked_out = is_submodule(&folder.to_absolute(&self.root));
                submodules.push((folder.clone(), is_checked_out));
                waiting.extend(is_checked_out.then_some((folder, commit)));
            }
            self.read_blobs(&git, &folder, tree.blobs, live, &mut files)?;
        }
        Ok(Known {
            commit: commit.to_owned(),
            snapshot: self.interest.with_linked_files(&Arc::new(Snapshot::new(files, BTreeMap::new()))),
            submodules,
            baseline: None,
        })
    }

    fn read_blobs(
        &self,
        git: &Git,
        folder: &RelPath,
        mut blobs: Vec<Blob>,
        live: &Snapshot,
        files: &mut BTreeMap<RelPath, Entry>,
    ) -> anyhow::Result<()> {
        if blobs.iter().any(|blob| !live.contains(&blob.path)) {
            let left_out = git.left_out(folder)?;
            blobs.retain(|blob| {
                live.contains(&blob.path)
                    || !(left_out.contains(&blob.path) || self.is_unscanned(&blob.path, live))
            });
        }
        let mut unread: Vec<&Blob> = Vec::new();
        for blob in &blobs {
            let on_disk = live.files().get(&blob.path);
            let entry = match (on_disk, blob.size) {
                (Some(entry), _) if Some(entry.hash) == ContentHash::parse(&blob.id) => entry.clone(),
                (_, Some(size)) if !blob.is_link && !self.interest.hashes(&blob.path, size) => {
                    self.interest.entry_of_size(&blob.path, size)
                }
                (_, None) if !(self.interest.reads)(&blob.path) => {
                    entry(ContentHash::parse(&blob.id).unwrap_or_default(), Content::Unread)
                }
                _ => {
                    unread.push(blob);
                    continue;
                }
            };
            files.insert(blob.path.clone(), Entry { is_generated: false, ..entry });
        }
        let mut links = Vec::new();
        git.read(&unread, |blob, bytes| {
            if blob.is_link {
                return links.push((&blob.path, String::from_utf8_lossy(&bytes).into_owned()));
            }
            let is_filtered =
                bytes.starts_with(b"version https://git-lfs") || bytes.starts_with(b"\0GITCRYPT\0");
            let entry = self.interest.entry_of_bytes(bytes);
            let same =
                live.files().get(&blob.path).filter(|on_disk| on_disk.hash == entry.hash || is_filtered);
            files.insert(blob.path.clone(), same.cloned().unwrap_or(entry));
        })?;
        for (path, target) in links {
            let entry = self.follow(path, &target, files, live).unwrap_or_else(|| link_entry(&target));
            files.insert(path.clone(), entry);
        }
        Ok(())
    }

    /// Whether a scan would pass over this path even if it were on disk.
    fn is_unscanned(&self, path: &RelPath, live: &Snapshot) -> bool {
        let is_skipped = |above: RelPath| {
            above.file_name() == "node_modules"
                || is_cache(above.file_name())
                || live.packages().contains_key(&above)
        };
        path.ancestors().any(is_skipped)
    }

    /// The entry of a link to a source file, which a scan reads through.
    fn follow(
        &self,
        path: &RelPath,
        target: &str,
        files: &BTreeMap<RelPath, Entry>,
        live: &Snapshot,
    ) -> Option<Entry> {
        if !(self.interest.reads)(path) {
            return None;
        }
        let committed = path.parent()?.join(target).and_then(|target| files.get(&target));
        let is_same_link =
            || path.to_absolute(&self.root).read_link_utf8().is_ok_and(|on_disk| on_disk == target);
        committed
            .filter(|entry| entry.content != Content::Unread)
            .or_else(|| live.files().get(path).filter(|_| is_same_link()))
            .cloned()
    }
}
