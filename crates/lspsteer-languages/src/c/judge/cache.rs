//! Remembers what each command found, so that only the translation units that a change reaches are compiled.
//! A project and its shadows share it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use camino::Utf8Path;
use lspsteer_core::{ContentHash, RelPath, Snapshot};

use super::paths::Roots;
use super::translation::Outcome;

/// The baseline, the last check, and an edit that may be undone.
const OUTCOMES_PER_COMMAND: usize = 3;
/// In paths and diagnostics, which comes to some tens of megabytes.
const MOST_WEIGHT: usize = 2_000_000;
/// File times come from a clock that lags.
const CLOCK_LAG: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(crate) struct Cache(Mutex<Remembered>);

#[derive(Default)]
struct Remembered {
    /// By command, the latest first, each with the fingerprint of what it read.
    outcomes: HashMap<ContentHash, VecDeque<(ContentHash, Arc<Outcome>)>>,
    /// Most translation units read the same headers.
    paths: HashSet<Arc<Utf8Path>>,
    weight: usize,
}

/// The files as one run finds them.
pub(super) struct Disk<'a> {
    roots: Roots<'a>,
    snapshot: &'a Snapshot,
    started: SystemTime,
    /// For each file name, the paths that have it. A new one may come earlier in the search for a header.
    namesakes: HashMap<&'a str, ContentHash>,
    hashes: Mutex<HashMap<Arc<Utf8Path>, Option<ContentHash>>>,
}

impl Cache {
    pub(super) fn find(&self, command: ContentHash, disk: &Disk<'_>) -> Option<Arc<Outcome>> {
        let known = lock(&self.0).outcomes.get(&command)?.clone();
        let found = known
            .iter()
            .position(|(read, outcome)| *read == disk.fingerprint(outcome, |path| disk.hash(path)))?;
        let (read, outcome) = known[found].clone();
        lock(&self.0).put_first(command, read, &outcome);
        Some(outcome)
    }

    /// Keeps nothing if a file may have changed under the compiler.
    pub(super) fn keep(&self, command: ContentHash, outcome: &Arc<Outcome>, disk: &Disk<'_>) {
        let mut is_settled = true;
        let read = disk.fingerprint(outcome, |path| {
            let hash = disk.hash_now(path);
            is_settled &= disk.is_settled(path, hash);
            hash
        });
        if is_settled {
            lock(&self.0).put_first(command, read, outcome);
        }
    }

    pub(super) fn share(&self, path: &Utf8Path) -> Arc<Utf8Path> {
        let paths = &mut lock(&self.0).paths;
        let shared = paths.get(path).cloned().unwrap_or_else(|| path.into());
        paths.insert(shared.clone());
        shared
    }
}

impl Remembered {
    fn put_first(&mut self, command: ContentHash, read: ContentHash, outcome: &Arc<Outcome>) {
        let weigh = |known: &VecDeque<(ContentHash, Arc<Outcome>)>| -> usize {
            known.iter().map(|(_, outcome)| outcome.read.len() + 10 * outcome.diagnostics.len()).sum()
        };
        let known = self.outcomes.entry(command).or_default();
        self.weight -= weigh(known);
        known.retain(|(other, _)| *other != read);
        known.push_front((read, outcome.clone()));
        known.truncate(OUTCOMES_PER_COMMAND);
        self.weight += weigh(known);
        // Every run asks for every command in turn, so dropping the oldest would drop the next one needed.
        while self.weight > MOST_WEIGHT
            && let Some(any) = self.outcomes.keys().next().copied()
        {
            self.weight -= self.outcomes.remove(&any).as_ref().map_or(0, weigh);
        }
    }
}

impl<'a> Disk<'a> {
    pub(super) fn new(roots: Roots<'a>, snapshot: &'a Snapshot) -> Self {
        let mut namesakes = HashMap::new();
        let nothing = ContentHash::of(b"");
        for path in snapshot.files().keys() {
            namesakes.entry(path.file_name()).or_insert(nothing).toggle(path.as_str(), nothing);
        }
        Self { roots, snapshot, started: SystemTime::now(), namesakes, hashes: Mutex::default() }
    }

    fn fingerprint(
        &self,
        outcome: &Outcome,
        mut hash: impl FnMut(&Arc<Utf8Path>) -> Option<ContentHash>,
    ) -> ContentHash {
        use std::hash::{DefaultHasher, Hash, Hasher};
        let mut hasher = DefaultHasher::new();
        for path in outcome.read.iter().chain(&outcome.looked_for) {
            (hash(path), self.namesakes.get(path.file_name().unwrap_or_default())).hash(&mut hasher);
        }
        ContentHash::of(&hasher.finish().to_le_bytes())
    }

    fn hash(&self, path: &Arc<Utf8Path>) -> Option<ContentHash> {
        *lock(&self.hashes).entry(path.clone()).or_insert_with(|| self.hash_now(path))
    }

    /// A file outside the project is the same one for every shadow, so its stamp will do.
    fn hash_now(&self, path: &Utf8Path) -> Option<ContentHash> {
        if path.starts_with(self.roots.live) {
            return Some(ContentHash::of(&std::fs::read(self.roots.in_workspace(path)).ok()?));
        }
        Some(ContentHash::of(format!("{:?}", stamp(path)?).as_bytes()))
    }

    fn is_settled(&self, path: &Utf8Path, hash: Option<ContentHash>) -> bool {
        let scanned = RelPath::below(self.roots.live, path).and_then(|file| self.snapshot.hash(&file));
        let is_old =
            || stamp(&self.roots.in_workspace(path)).is_some_and(|(_, time)| time + CLOCK_LAG < self.started);
        scanned == hash || (scanned.is_none() && is_old())
    }
}

pub(super) fn stamp(path: &Utf8Path) -> Option<(u64, SystemTime)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
