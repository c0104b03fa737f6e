//! What one checker has said about one state of its unit's inputs. A file's result depends on other files, so
//! nothing is ever cached by one file's content.

use std::collections::HashMap;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use camino::Utf8PathBuf;
use lru::LruCache;
use lspsteer_checker::{Earlier, Launch, Parts, Unaffected};
use lspsteer_core::{ContentHash, Observation, Observations, RelPath, Snapshot};
use tokio::sync::Semaphore;

use crate::inputs::UnitInputs;
use crate::{lock, state};

/// For each unit: a few baselines and the latest states of the tree, from its server and from its judge.
const LEDGERS_KEPT: NonZero<usize> = NonZero::new(16).expect("it is not zero");

pub(crate) struct Ledger {
    /// Any snapshot with these inputs.
    snapshot: Arc<Snapshot>,
    key: Key,
    file: Utf8PathBuf,
    observations: Mutex<Arc<Observations>>,
    /// What was known of the state before. Most answers are the same again, and then share its memory.
    earlier: Arc<Observations>,
    has_unsaved: AtomicBool,
    is_forgotten: AtomicBool,
    /// Whoever runs a batch checker for this ledger has its one permit, so that nobody repeats the run.
    pub(crate) batch_run: Semaphore,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LedgerKind {
    Exact,
    /// Observed with today's stand-ins for what the snapshot lacks. The hash is of those.
    Approximate(ContentHash),
    /// Observed with unsaved text, and so never taken for the disk's.
    Preview,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    /// The identity of its launch.
    pub(crate) checker: ContentHash,
    kind: LedgerKind,
    files: ContentHash,
    pub(crate) stamps: ContentHash,
}

type Recent = LruCache<Key, Arc<Ledger>>;

pub(crate) struct Ledgers {
    folder: Utf8PathBuf,
    /// By the unit's name.
    units: Mutex<HashMap<Arc<str>, Recent>>,
    /// By the unit's name too.
    last_runs: Mutex<HashMap<Arc<str>, LastRun>>,
}

/// Of a judge that works in parts.
#[derive(Clone)]
struct LastRun {
    checker: ContentHash,
    snapshot: Arc<Snapshot>,
    parts: Parts,
}

impl Ledgers {
    pub(crate) fn new(folder: Utf8PathBuf) -> Self {
        Self { folder, units: Mutex::default(), last_runs: Mutex::default() }
    }

    /// Blocks. A new ledger starts with what was stored for it. A server's also takes what the last one used knew
    /// about the files that are `unaffected` since that one's snapshot. A judge's holds only what the judge said.
    pub(crate) fn open(
        &self,
        inputs: &UnitInputs,
        launch: &Launch,
        snapshot: &Arc<Snapshot>,
        kind: LedgerKind,
        unaffected: impl Fn(&Snapshot) -> Unaffected,
    ) -> Arc<Ledger> {
        let is_of_checker = |ledger: &Ledger| ledger.key.checker == launch.identity;
        let is_same = |ledger: &Ledger| {
            ledger.snapshot.id() == snapshot.id() && is_of_checker(ledger) && ledger.key.kind == kind
        };
        let key = self
            .latest(inputs, is_same)
            .map_or_else(|| Key::of(inputs, launch, snapshot, kind), |same| same.key);
        if let Some(known) = lock(&self.units).get_mut(&inputs.name).and_then(|ledgers| ledgers.get(&key)) {
            return known.clone();
        }
        let neighbour = self.latest(inputs, |other| {
            other.key.kind == LedgerKind::Exact && is_of_checker(other) && !other.observations().is_empty()
        });
        let file =
            self.folder.join(&*inputs.name).join(format!("{}-{}.json", key.without_stamps(), key.stamps));
        let earlier = neighbour.as_ref().map(|neighbour| neighbour.observations()).unwrap_or_default();
        let ledger = Ledger::load(snapshot, key, file, earlier);
        let inherits = !launch.capabilities.is_batch && !matches!(kind, LedgerKind::Approximate(_));
        if let Some(neighbour) = neighbour.filter(|_| inherits) {
            let unaffected = unaffected(&neighbour.snapshot);
            ledger.inherit(&neighbour, |path| unaffected.contains(path));
        }
        let mut units = lock(&self.units);
        let ledgers = units.entry(inputs.name.clone()).or_insert_with(|| LruCache::new(LEDGERS_KEPT));
        ledgers.get_or_insert(key, || ledger).clone()
    }

    /// Blocks. What the checker last said while the snapshot's files were on the disk, whatever packages were
    /// installed then. A commit has no packages of its own, so this is the nearest to them.
    pub(crate) fn recorded_with_other_stamps(
        &self,
        inputs: &UnitInputs,
        launch: &Launch,
        snapshot: &Arc<Snapshot>,
    ) -> Option<Arc<Ledger>> {
        let key = Key::of(inputs, launch, snapshot, LedgerKind::Exact);
        let is_alike = |other: &Ledger| Key { stamps: key.stamps, ..other.key } == key;
        self.latest(inputs, |other| is_alike(other) && !other.observations().is_empty()).or_else(|| {
            let start = key.without_stamps().to_string();
            let stored = state::entries(&self.folder.join(&*inputs.name))
                .filter(|file| file.file_name().is_some_and(|name| name.starts_with(&start)));
            Some(Ledger::load(snapshot, key, stored.min_by_key(|file| state::age(file))?, Arc::default()))
        })
    }

    /// `snapshot` was on the disk all through the run.
    pub(crate) fn keep_parts(
        &self,
        inputs: &UnitInputs,
        launch: &Launch,
        snapshot: &Arc<Snapshot>,
        parts: Parts,
    ) {
        let run = LastRun { checker: launch.identity, snapshot: snapshot.clone(), parts };
        lock(&self.last_runs).insert(inputs.name.clone(), run);
    }

    /// The run whose parts can serve one on `now`.
    pub(crate) fn earlier_run(
        &self,
        inputs: &UnitInputs,
        launch: &Launch,
        now: &Snapshot,
    ) -> Option<Earlier> {
        let LastRun { checker, snapshot, parts } = lock(&self.last_runs).get(&inputs.name)?.clone();
        (checker == launch.identity && !inputs.have_stamps_changed(&snapshot, now)).then(|| Earlier {
            changes: inputs.changes(&snapshot, now),
            parts,
            snapshot,
        })
    }

    /// Makes this the ledger that the next new one takes over from.
    pub(crate) fn make_latest(&self, inputs: &UnitInputs, ledger: &Ledger) {
        if let Some(ledgers) = lock(&self.units).get_mut(&inputs.name) {
            ledgers.promote(&ledger.key);
        }
    }

    /// Blocks. Drops some of a unit's ledgers, and all that is stored about it.
    pub(crate) fn forget(&self, inputs: &UnitInputs, is_dropped: impl Fn(&Key) -> bool) {
        if let Some(ledgers) = lock(&self.units).get_mut(&inputs.name) {
            let keys: Vec<_> = ledgers.iter().map(|(key, _)| *key).filter(is_dropped).collect();
            for ledger in keys.iter().filter_map(|key| ledgers.pop(key)) {
                ledger.is_forgotten.store(true, Ordering::Relaxed);
            }
        }
        lock(&self.last_runs).remove(&inputs.name);
        let _ = std::fs::remove_dir_all(self.folder.join(&*inputs.name));
    }

    fn latest(&self, inputs: &UnitInputs, is_wanted: impl Fn(&Ledger) -> bool) -> Option<Arc<Ledger>> {
        let units = lock(&self.units);
        units.get(&inputs.name)?.iter().map(|(_, ledger)| ledger).find(|ledger| is_wanted(ledger)).cloned()
    }
}

impl Key {
    fn of(inputs: &UnitInputs, launch: &Launch, snapshot: &Snapshot, kind: LedgerKind) -> Self {
        let (files, stamps) = (inputs.fingerprint_of_files(snapshot), inputs.fingerprint_of_stamps(snapshot));
        Self { checker: launch.identity, kind, files, stamps }
    }

    fn without_stamps(&self) -> ContentHash {
        let Self { checker, kind, files, .. } = self;
        ContentHash::of(format!("{} {checker} {files} {kind:?}", env!("CARGO_PKG_VERSION")).as_bytes())
    }
}

impl Ledger {
    pub(crate) fn observations(&self) -> Arc<Observations> {
        lock(&self.observations).clone()
    }

    pub(crate) fn is_settled(&self, path: &RelPath) -> bool {
        lock(&self.observations).get(path).is_some_and(Observation::is_settled)
    }

    /// Whether a check that begins now can go on with it: it has no failures, and its checker was not overruled.
    pub(crate) fn is_sound(&self) -> bool {
        !self.is_forgotten.load(Ordering::Relaxed)
            && self.observations().values().all(Observation::is_settled)
    }

    /// A failure never replaces an answer.
    pub(crate) fn record(&self, entries: impl IntoIterator<Item = (RelPath, Observation)>) {
        let mut observations = lock(&self.observations);
        for (path, observation) in entries {
            if !observations.get(&path).is_some_and(Observation::is_settled) {
                self.has_unsaved.fetch_or(observation.is_settled(), Ordering::Relaxed);
                let shared = self.earlier.get(&path).filter(|earlier| **earlier == observation).cloned();
                Arc::make_mut(&mut observations).insert(path, shared.unwrap_or(observation));
            }
        }
    }

    /// As `record`, but an answer takes the place of an earlier one.
    pub(crate) fn replace(&self, entries: impl IntoIterator<Item = (RelPath, Observation)>) {
        let answers = entries.into_iter().filter(|(_, observation)| observation.is_settled());
        Arc::make_mut(&mut lock(&self.observations)).extend(answers);
        self.has_unsaved.store(true, Ordering::Relaxed);
    }

    /// Takes `other`'s answers about the files that are known to be unaffected by the difference between the two.
    pub(crate) fn inherit(&self, other: &Self, is_unaffected: impl Fn(&RelPath) -> bool) {
        if std::ptr::eq(self, other) {
            return;
        }
        let theirs = other.observations();
        let same =
            theirs.iter().filter(|(path, observation)| observation.is_settled() && is_unaffected(path));
        self.record(same.map(|(path, observation)| (path.clone(), observation.clone())));
    }

    /// Makes earlier failures look unasked, before they are asked about again.
    pub(crate) fn drop_failures(&self) {
        let mut observations = lock(&self.observations);
        if !observations.values().all(Observation::is_settled) {
            Arc::make_mut(&mut observations).retain(|_, observation| observation.is_settled());
        }
    }

    /// Blocks. It is only a cache, so a failure is logged and costs a later daemon some time.
    pub(crate) fn save(&self) {
        if !self.is_forgotten.load(Ordering::Relaxed)
            && self.has_unsaved.swap(false, Ordering::Relaxed)
            && let Err(error) = state::observations::save(&self.file, &self.observations())
        {
            tracing::warn!("cannot store observations: {error:#}");
        }
    }

    fn load(snapshot: &Arc<Snapshot>, key: Key, file: Utf8PathBuf, earlier: Arc<Observations>) -> Arc<Self> {
        Arc::new(Self {
            snapshot: snapshot.clone(),
            key,
            observations: Mutex::new(Arc::new(state::observations::load(&file).unwrap_or_default())),
            file,
            earlier,
            has_unsaved: AtomicBool::new(false),
            is_forgotten: AtomicBool::new(false),
            batch_run: Semaphore::new(1),
        })
    }
}
