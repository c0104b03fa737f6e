//! What a checker has said about one state of its inputs. A file's result depends on other files, so
//! nothing is ever cached by one file's content.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use camino::Utf8PathBuf;
use lspsteer_core::{ContentHash, Observation, Observations, Reach, RelPath, Snapshot};
use lspsteer_lsp::{Launch, Unit};

use crate::lock;
use crate::state::{self, unit_name};

/// For each unit: a few baselines, and the latest states of the tree.
const LEDGERS_KEPT: usize = 10;

pub(crate) struct Ledger {
    /// Any snapshot with these inputs.
    pub(crate) snapshot: Arc<Snapshot>,
    key: ContentHash,
    checker: ContentHash,
    kind: LedgerKind,
    file: Utf8PathBuf,
    observations: Mutex<Arc<Observations>>,
    /// What was known of the state before. Most answers are the same again, and then share its memory.
    earlier: Arc<Observations>,
    has_unsaved: AtomicBool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LedgerKind {
    Exact,
    /// Observed with these installed packages and lockfiles, which are not the snapshot's.
    Approximate(ContentHash),
    /// Observed with unsaved text, and so never taken for the disk's.
    Preview,
}

pub(crate) struct Ledgers {
    folder: Utf8PathBuf,
    /// By unit, the most recently used first.
    units: Mutex<HashMap<String, Vec<Arc<Ledger>>>>,
}

impl Ledgers {
    pub(crate) fn new(folder: Utf8PathBuf) -> Self {
        Self { folder, units: Mutex::default() }
    }

    /// Blocks. A new ledger starts with what was stored for it, and with whatever the last one used
    /// knew about files that the difference between them cannot `reach`.
    pub(crate) fn open(
        &self,
        unit: &Unit,
        launch: &Launch,
        snapshot: &Arc<Snapshot>,
        kind: LedgerKind,
        reach: impl Fn(&Snapshot) -> Reach,
    ) -> Arc<Ledger> {
        let name = unit_name(unit);
        let is_same = |ledger: &Ledger| {
            ledger.snapshot.id() == snapshot.id() && ledger.checker == launch.identity && ledger.kind == kind
        };
        if let Some(ledger) = self.touch(&name, is_same) {
            return ledger;
        }
        let inputs = snapshot.fingerprint(|path| unit.is_input(path), |folder| unit.uses_packages(folder));
        let key = ContentHash::of(
            format!("{} {} {inputs} {kind:?}", env!("CARGO_PKG_VERSION"), launch.identity).as_bytes(),
        );
        if let Some(ledger) = self.touch(&name, |ledger| ledger.key == key) {
            return ledger;
        }

        let file = self.folder.join(&name).join(format!("{key}.json"));
        let observations = Mutex::new(Arc::new(state::observations::load(&file).unwrap_or_default()));
        let is_related = |other: &&Arc<Ledger>| {
            other.kind == LedgerKind::Exact
                && other.checker == launch.identity
                && !other.observations().is_empty()
        };
        let neighbour =
            lock(&self.units).get(&name).and_then(|ledgers| ledgers.iter().find(is_related).cloned());
        let ledger = Arc::new(Ledger {
            snapshot: snapshot.clone(),
            key,
            checker: launch.identity,
            kind,
            file,
            observations,
            earlier: neighbour.as_ref().map(|neighbour| neighbour.observations()).unwrap_or_default(),
            has_unsaved: AtomicBool::new(false),
        });
        if let Some(neighbour) = neighbour.filter(|_| !matches!(kind, LedgerKind::Approximate(_))) {
            ledger.inherit(&neighbour, unit, &reach(&neighbour.snapshot));
        }

        let mut units = lock(&self.units);
        let ledgers = units.entry(name).or_default();
        if let Some(raced) = ledgers.iter().find(|other| other.key == key) {
            return raced.clone();
        }
        ledgers.truncate(LEDGERS_KEPT - 1);
        ledgers.insert(0, ledger.clone());
        ledger
    }

    /// Drops what is known, and stored, about a unit.
    pub(crate) fn forget(&self, unit: &Unit) {
        let name = unit_name(unit);
        lock(&self.units).remove(&name);
        let _ = std::fs::remove_dir_all(self.folder.join(name));
    }

    fn touch(&self, name: &str, is_wanted: impl Fn(&Ledger) -> bool) -> Option<Arc<Ledger>> {
        let mut units = lock(&self.units);
        let ledgers = units.get_mut(name)?;
        let index = ledgers.iter().position(|ledger| is_wanted(ledger))?;
        ledgers[..=index].rotate_right(1);
        Some(ledgers[0].clone())
    }
}

impl Ledger {
    pub(crate) fn observations(&self) -> Arc<Observations> {
        lock(&self.observations).clone()
    }

    /// Whether asking the checker about the file could add nothing. A failure is worth another try.
    pub(crate) fn is_settled(&self, path: &RelPath) -> bool {
        lock(&self.observations).get(path).is_some_and(is_answer)
    }

    /// A failure never replaces an answer.
    pub(crate) fn record(&self, entries: impl IntoIterator<Item = (RelPath, Observation)>) {
        let mut observations = lock(&self.observations);
        for (path, observation) in entries {
            if !observations.get(&path).is_some_and(is_answer) {
                self.has_unsaved.fetch_or(is_answer(&observation), Ordering::Relaxed);
                let shared = self.earlier.get(&path).filter(|earlier| **earlier == observation).cloned();
                Arc::make_mut(&mut observations).insert(path, shared.unwrap_or(observation));
            }
        }
    }

    /// As `record`, but an answer takes the place of an earlier one.
    pub(crate) fn replace(&self, entries: Vec<(RelPath, Observation)>) {
        let answers = entries.into_iter().filter(|(_, observation)| is_answer(observation));
        Arc::make_mut(&mut lock(&self.observations)).extend(answers);
        self.has_unsaved.store(true, Ordering::Relaxed);
    }

    /// Takes `other`'s answers about the files outside `reach`, the reach of the difference between the two.
    /// A reach speaks only of its unit's files.
    pub(crate) fn inherit(&self, other: &Self, unit: &Unit, reach: &Reach) {
        if *reach == Reach::Everything || std::ptr::eq(self, other) {
            return;
        }
        let theirs = other.observations();
        let unreached = theirs.iter().filter(|(path, observation)| {
            is_answer(observation) && unit.has(path) && !reach.contains(path) && self.snapshot.contains(path)
        });
        self.record(unreached.map(|(path, observation)| (path.clone(), observation.clone())));
    }

    /// Makes earlier failures look unasked, before they are asked about again.
    pub(crate) fn drop_failures(&self) {
        let mut observations = lock(&self.observations);
        if !observations.values().all(is_answer) {
            Arc::make_mut(&mut observations).retain(|_, observation| is_answer(observation));
        }
    }

    /// Blocks. It is only a cache, so a failure is logged and costs a later daemon some time.
    pub(crate) fn save(&self) {
        if self.has_unsaved.swap(false, Ordering::Relaxed)
            && let Err(error) = state::observations::save(&self.file, &self.observations())
        {
            tracing::warn!("cannot store observations: {error:#}");
        }
    }
}

fn is_answer(observation: &Observation) -> bool {
    !matches!(observation, Observation::Missing(_))
}
