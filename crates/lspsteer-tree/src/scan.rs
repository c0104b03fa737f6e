//! Scans a project into a snapshot. The disk is the truth: a scan reflects every write that finished
//! before it began. It needs no watcher, and when nothing changed it costs one `stat` a path.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Entry, Problem, RelPath, Snapshot};
use lspsteer_os::OpenFolder;

use crate::listing::{FolderKind, Lister, Listing, Place};
use crate::packages::Packages;
use crate::parallel::in_parallel;
use crate::reading::{Interest, unknown_entry};
use crate::repositories::{Repositories, RepositoryChange};
use crate::stamp::Seen;

pub struct Scanner {
    root: Utf8PathBuf,
    interest: Interest,
    /// Each file under its own path alone.
    snapshot: Arc<Snapshot>,
    result: Arc<Snapshot>,
    folders: HashMap<RelPath, Folder>,
    files: HashMap<RelPath, KnownFile>,
    packages: BTreeMap<RelPath, Packages>,
    repositories: Repositories,
    /// The large data files, each with whether its text is kept.
    data: HashMap<RelPath, bool>,
}

struct Folder {
    seen: Seen,
    place: Place,
    /// Its files, subfolders and package folders.
    children: Vec<RelPath>,
    kind: FolderKind,
}

struct KnownFile {
    /// `None` until it is read.
    seen: Option<Seen>,
    is_generated: bool,
}

/// Which subfolders of a listed folder are listed too.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Relisting {
    NewFolders,
    AllFolders,
}

/// What one scan found to be different.
type Updates = BTreeMap<RelPath, Option<Entry>>;

impl Scanner {
    pub fn new(root: &Utf8Path, interest: Interest) -> Self {
        Self {
            root: root.to_owned(),
            interest,
            snapshot: Arc::default(),
            result: Arc::default(),
            folders: HashMap::new(),
            files: HashMap::new(),
            packages: BTreeMap::new(),
            repositories: Repositories::default(),
            data: HashMap::new(),
        }
    }

    /// Gives the very same `Arc` as last time if nothing was written.
    pub fn scan(&mut self) -> anyhow::Result<Arc<Snapshot>> {
        let scanned = self.update();
        if scanned.is_err() {
            *self = Self::new(&self.root, self.interest.clone());
        }
        scanned
    }

    /// Takes the files of `earlier` that lie in folders which cannot be read to be there still. Tells whether
    /// the next scan will have more files for it.
    pub fn remember(&mut self, earlier: &Snapshot) -> bool {
        let count = self.files.len();
        for (path, folder) in
            self.folders.iter_mut().filter(|(_, folder)| folder.kind == FolderKind::Unreadable)
        {
            let own = earlier
                .files()
                .iter()
                .filter(|(file, _)| file.is_in(path) && earlier.original(file).is_none());
            for (file, entry) in own.filter(|(file, _)| *file != path) {
                self.files.entry(file.clone()).or_insert_with(|| {
                    folder.children.push(file.clone());
                    KnownFile { seen: None, is_generated: entry.is_generated }
                });
            }
        }
        self.files.len() > count
    }

    /// Has the text kept of the large data files that a checker reads. Tells whether the next scan will have more.
    pub fn keep_data(&mut self, mut is_read: impl FnMut(&RelPath) -> bool) -> bool {
        let mut has_more = false;
        for (path, is_kept) in self.data.iter_mut().filter(|(path, is_kept)| !**is_kept && is_read(path)) {
            (*is_kept, has_more) = (true, true);
            self.files.entry(path.clone()).and_modify(|file| file.seen = None);
        }
        has_more
    }

    fn update(&mut self) -> anyhow::Result<Arc<Snapshot>> {
        let root = OpenFolder::open(&self.root)
            .with_context(|| format!("cannot read the project at {}", self.root))?;
        let mut updates = Updates::new();
        let change = self.repositories.refresh();
        if change == RepositoryChange::Rules || self.folders.is_empty() {
            self.list_everything(&root, &mut updates)?;
        } else {
            let folders: Vec<_> = self.folders.iter().collect();
            let stale = in_parallel(&folders, 1, |&(path, folder)| {
                let is_stale = !folder.seen.still_holds(root.stamp(path.as_str()))
                    || (change == RepositoryChange::Index && folder.kind.depends_on_index());
                is_stale.then(|| (path.clone(), folder.place.clone()))
            });
            self.list(&root, stale, Relisting::NewFolders, &mut updates)?;
        }
        self.read_files(&root, &mut updates);
        let has_new_rules = |(path, entry): (&RelPath, &Option<Entry>)| {
            path.file_name() == ".gitignore"
                && entry.as_ref().map(|entry| entry.hash) != self.snapshot.hash(path)
        };
        if !self.snapshot.files().is_empty() && updates.iter().any(has_new_rules) {
            self.repositories = Repositories::default();
            self.list_everything(&root, &mut updates)?;
            self.read_files(&root, &mut updates);
        }

        for (path, packages) in self.packages.iter_mut().filter(|(_, packages)| !packages.still_hold()) {
            *packages = Packages::read(&path.to_absolute(&self.root), &self.interest.tool_folders);
        }
        let fingerprints =
            self.packages.iter().filter_map(|(path, packages)| Some((path.clone(), packages.fingerprint?)));
        let fingerprints: BTreeMap<_, _> = fingerprints.collect();
        updates.retain(|path, entry| entry.as_ref() != self.snapshot.files().get(path));
        if !updates.is_empty() || &fingerprints != self.snapshot.packages() {
            self.snapshot = Arc::new(self.snapshot.with(updates).with_packages(fingerprints));
            self.result = self.interest.with_linked_files(&self.snapshot);
        }
        Ok(self.result.clone())
    }

    fn list_everything(&mut self, root: &OpenFolder, updates: &mut Updates) -> anyhow::Result<()> {
        self.list(root, vec![(RelPath::root(), Place::default())], Relisting::AllFolders, updates)
    }

    /// Lists the `waiting` folders, then their subfolders.
    fn list(
        &mut self,
        root: &OpenFolder,
        mut waiting: Vec<(RelPath, Place)>,
        mut relisting: Relisting,
        updates: &mut Updates,
    ) -> anyhow::Result<()> {
        // Parents go first, so that a folder which one of them has lost is not brought back.
        waiting.sort_by(|first, second| second.0.cmp(&first.0));
        let mut new_folders = BTreeSet::from([RelPath::root()]);
        let mut listed = BTreeSet::new();
        while let Some((path, place)) = waiting.pop() {
            if (!self.folders.contains_key(&path) && !new_folders.contains(&path))
                || !listed.insert(path.clone())
            {
                continue;
            }
            let seen = Seen::new(root.stamp(path.as_str()));
            let mut lister =
                Lister { root: &self.root, interest: &self.interest, repositories: &mut self.repositories };
            let known_depth = |path: &RelPath| self.folders.get(path).map(|folder| folder.place.depth);
            let mut listing = lister.list(&path, &place, known_depth);
            if listing.kind == FolderKind::Unreadable {
                let known = self.files.iter().filter(|(file, _)| file.is_in(&path) && **file != path);
                listing.files.extend(known.map(|(file, known)| (file.clone(), known.is_generated)));
            }
            // Other rules hold below a folder that has gained or lost its `.git`.
            if self.folders.get(&path).is_some_and(|folder| folder.kind != listing.kind) {
                relisting = Relisting::AllFolders;
            }
            self.replace_folder(path, seen, place, &listing, updates);
            updates.extend(listing.unnamed.into_iter().map(|path| (path, Some(unknown_entry()))));
            for (path, is_generated) in listing.files {
                if self.files.get(&path).is_none_or(|file| file.is_generated != is_generated) {
                    self.files.insert(path, KnownFile { seen: None, is_generated });
                }
            }
            for path in listing.packages {
                self.packages.entry(path).or_insert_with_key(|path| {
                    Packages::read(&path.to_absolute(&self.root), &self.interest.tool_folders)
                });
            }
            for (path, place) in listing.folders {
                if !self.folders.contains_key(&path) || relisting == Relisting::AllFolders {
                    new_folders.insert(path.clone());
                    waiting.push((path, place));
                }
            }
            if self.files.len() > self.interest.files {
                let message = format!(
                    "{} has more than {} files, the most that lspsteer scans",
                    self.root, self.interest.files
                );
                return Err(Problem::new(message)
                    .with_hint("add data and build folders to .gitignore, or raise `limits.files`")
                    .into());
            }
        }
        Ok(())
    }

    /// Records what a folder holds now, and forgets what it has lost.
    fn replace_folder(
        &mut self,
        path: RelPath,
        seen: Seen,
        place: Place,
        listing: &Listing,
        updates: &mut Updates,
    ) {
        let files: BTreeSet<&RelPath> =
            listing.files.iter().map(|(path, _)| path).chain(&listing.unnamed).collect();
        let folders: BTreeSet<&RelPath> = listing.folders.iter().map(|(path, _)| path).collect();
        let children = files.iter().chain(&folders).copied().chain(&listing.packages).cloned().collect();
        let before = self.folders.insert(path, Folder { seen, place, children, kind: listing.kind });
        for child in before.into_iter().flat_map(|folder| folder.children) {
            let is_kept = if self.folders.contains_key(&child) {
                folders.contains(&child)
            } else if self.packages.contains_key(&child) {
                listing.packages.contains(&child)
            } else {
                files.contains(&child)
            };
            if !is_kept {
                self.forget(&child, updates);
            }
        }
    }

    fn forget(&mut self, path: &RelPath, updates: &mut Updates) {
        let mut waiting = vec![path.clone()];
        while let Some(path) = waiting.pop() {
            self.files.remove(&path);
            self.data.remove(&path);
            self.packages.remove(&path);
            waiting.extend(self.folders.remove(&path).into_iter().flat_map(|folder| folder.children));
            updates.insert(path, None);
        }
    }

    fn read_files(&mut self, root: &OpenFolder, updates: &mut Updates) {
        let files: Vec<_> = self.files.iter().collect();
        let stale = in_parallel(&files, 1, |&(path, file)| {
            let stamp = root.stamp(path.as_str());
            // A link has no stamp of its own here, so what it leads to is looked at each time.
            let is_file = stamp.is_some_and(|stamp| stamp.is_file);
            (!is_file || file.seen.is_none_or(|seen| !seen.still_holds(stamp)))
                .then(|| (path.clone(), file.is_generated, Seen::new(stamp)))
        });
        let read = in_parallel(&stale, 20, |(path, is_generated, seen)| {
            let entry = self
                .interest
                .read(&self.root, path, seen.stamp)
                .map(|entry| Entry { is_generated: *is_generated, ..entry });
            let is_wanted = self.data.get(path) == Some(&true);
            let unkept = entry
                .as_ref()
                .filter(|_| !is_wanted)
                .and_then(|entry| self.interest.without_data(path, entry));
            Some((path.clone(), *is_generated, *seen, unkept.is_some(), unkept.or(entry)))
        });
        for (path, is_generated, seen, is_unkept, entry) in read {
            self.data.extend(is_unkept.then(|| (path.clone(), false)));
            self.files.insert(path.clone(), KnownFile { seen: Some(seen), is_generated });
            updates.insert(path, entry);
        }
    }
}
