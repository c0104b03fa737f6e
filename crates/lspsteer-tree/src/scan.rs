//! Scans a project into a snapshot. The disk is the truth: a scan reflects every write that finished
//! before it began. It needs no watcher, and when nothing changed it costs one `stat` a path.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::sync::Arc;

use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Content, ContentHash, Entry, Problem, RelPath, Snapshot};

use crate::git::Git;
use crate::listing::{Depth, Lister, Listing, Place};
use crate::packages::Packages;
use crate::reading::{Interest, entry};
use crate::root::{common_git_folder, git_folder};
use crate::rules::IgnoreRules;
use crate::stamp::{Seen, Stamp};

/// With fewer items than this for each thread, starting threads costs more than it saves.
const ITEMS_FOR_A_THREAD: usize = 1_500;

pub struct Scanner {
    root: Utf8PathBuf,
    interest: Interest,
    /// Each file under its own path alone.
    snapshot: Arc<Snapshot>,
    result: Arc<Snapshot>,
    folders: HashMap<RelPath, Folder>,
    files: HashMap<RelPath, KnownFile>,
    packages: BTreeMap<RelPath, Packages>,
    /// Stamps of git's index and of `info/exclude`.
    git_stamps: Option<[Option<Stamp>; 2]>,
    tracked: BTreeSet<RelPath>,
}

struct Folder {
    seen: Seen,
    place: Place,
    /// Its files, subfolders and package folders.
    children: Vec<RelPath>,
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
            git_stamps: None,
            tracked: BTreeSet::new(),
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

    fn update(&mut self) -> anyhow::Result<Arc<Snapshot>> {
        let root =
            File::open(&self.root).with_context(|| format!("cannot read the project at {}", self.root))?;
        let mut updates = Updates::new();
        if self.have_git_rules_changed() || self.folders.is_empty() {
            self.list_everything(&root, &mut updates)?;
        } else {
            let folders: Vec<_> = self.folders.iter().collect();
            let stale = in_parallel(&folders, 1, |&(path, folder)| {
                let is_stale = !folder.seen.still_holds(Stamp::of(&root, path.as_str()));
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
            self.tracked = self.tracked_although_ignored();
            self.list_everything(&root, &mut updates)?;
            self.read_files(&root, &mut updates);
        }

        for (path, packages) in self.packages.iter_mut().filter(|(_, packages)| !packages.still_hold()) {
            *packages = Packages::read(&path.to_absolute(&self.root));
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

    fn have_git_rules_changed(&mut self) -> bool {
        let stamp =
            |folder: Option<Utf8PathBuf>, name| Stamp::of(rustix::fs::CWD, folder?.join(name).as_str());
        let stamps =
            [stamp(git_folder(&self.root), "index"), stamp(common_git_folder(&self.root), "info/exclude")];
        let Some(old) = self.git_stamps.replace(stamps) else {
            self.tracked = self.tracked_although_ignored();
            return true;
        };
        if old == stamps {
            return false;
        }
        let tracked = self.tracked_although_ignored();
        std::mem::replace(&mut self.tracked, tracked) != self.tracked || old[1] != stamps[1]
    }

    fn tracked_although_ignored(&self) -> BTreeSet<RelPath> {
        let files =
            Git::at(&self.root).map(|git| git.tracked_although_ignored(&RelPath::root())).unwrap_or_default();
        files.iter().flat_map(RelPath::ancestors).collect()
    }

    fn list_everything(&mut self, root: &File, updates: &mut Updates) -> anyhow::Result<()> {
        let place = Place { rules: IgnoreRules::above(&self.root), depth: Depth::Project };
        self.list(root, vec![(RelPath::root(), place)], Relisting::AllFolders, updates)
    }

    /// Lists the `waiting` folders, then their subfolders.
    fn list(
        &mut self,
        root: &File,
        mut waiting: Vec<(RelPath, Place)>,
        relisting: Relisting,
        updates: &mut Updates,
    ) -> anyhow::Result<()> {
        // Parents go first, so that a folder which one of them has lost is not brought back.
        waiting.sort_by(|first, second| second.0.cmp(&first.0));
        let mut new_folders = BTreeSet::from([RelPath::root()]);
        while let Some((path, place)) = waiting.pop() {
            if !self.folders.contains_key(&path) && !new_folders.contains(&path) {
                continue;
            }
            let seen = Seen::new(Stamp::of(root, path.as_str()));
            let lister = Lister { root: &self.root, interest: &self.interest, tracked: &self.tracked };
            let known_depth = |path: &RelPath| self.folders.get(path).map(|folder| folder.place.depth);
            let listing = lister.list(&path, &place, known_depth).unwrap_or_default();
            self.replace_folder(path, seen, place, &listing, updates);
            for path in listing.unnamed {
                updates.insert(path, Some(entry(ContentHash::default(), Content::Unreadable)));
            }
            for (path, is_generated) in listing.files {
                if self.files.get(&path).is_none_or(|file| file.is_generated != is_generated) {
                    self.files.insert(path, KnownFile { seen: None, is_generated });
                }
            }
            for path in listing.packages {
                self.packages
                    .entry(path)
                    .or_insert_with_key(|path| Packages::read(&path.to_absolute(&self.root)));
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
        let before = self.folders.insert(path, Folder { seen, place, children });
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
            self.packages.remove(&path);
            waiting.extend(self.folders.remove(&path).into_iter().flat_map(|folder| folder.children));
            updates.insert(path, None);
        }
    }

    fn read_files(&mut self, root: &File, updates: &mut Updates) {
        let files: Vec<_> = self.files.iter().collect();
        let stale = in_parallel(&files, 1, |&(path, file)| {
            let stamp = Stamp::of(root, path.as_str());
            // A link has no stamp of its own here, so what it leads to is looked at each time.
            let is_file = stamp.is_some_and(|stamp| stamp.kind == rustix::fs::FileType::RegularFile);
            (!is_file || file.seen.is_none_or(|seen| !seen.still_holds(stamp)))
                .then(|| (path.clone(), file.is_generated, Seen::new(stamp)))
        });
        let read = in_parallel(&stale, 20, |(path, is_generated, seen)| {
            let entry = self
                .interest
                .read(&self.root, path, seen.stamp)
                .map(|entry| Entry { is_generated: *is_generated, ..entry });
            Some((path.clone(), *is_generated, *seen, entry))
        });
        for (path, is_generated, seen, entry) in read {
            self.files.insert(path.clone(), KnownFile { seen: Some(seen), is_generated });
            updates.insert(path, entry);
        }
    }
}

/// `filter_map` on several threads. `cost` is the work of one item, in calls of `stat`.
fn in_parallel<T: Sync, U: Send>(items: &[T], cost: usize, work: impl Fn(&T) -> Option<U> + Sync) -> Vec<U> {
    static CORES: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from).min(8));
    let threads = (items.len() * cost / ITEMS_FOR_A_THREAD).clamp(1, *CORES);
    let mut shares = items.chunks(items.len().div_ceil(threads).max(1));
    let run = |share: &[T]| share.iter().filter_map(&work).collect::<Vec<_>>();
    std::thread::scope(|scope| {
        let own = shares.next().unwrap_or_default();
        let others: Vec<_> = shares.map(|share| scope.spawn(|| run(share))).collect();
        let mut results = run(own);
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}
