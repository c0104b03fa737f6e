//! The project's one scanner and its commits, shared by all requests. Every call blocks.

use std::cell::LazyCell;
use std::sync::{Arc, Mutex};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Snapshot, Stamps};
use lspsteer_tree::{Commits, Scanner};
use tokio::sync::watch;

use crate::configuration::Configuration;
use crate::inputs::InputRecords;
use crate::lock;

pub(crate) struct Disk {
    root: Utf8PathBuf,
    /// Where an edit that is being written says what it has done.
    pub(crate) journal: Utf8PathBuf,
    pub(crate) inputs: InputRecords,
    scanner: ForInterest<Scans>,
    commits: ForInterest<Commits>,
    latest: watch::Sender<Arc<Snapshot>>,
}

struct Scans {
    scanner: Scanner,
    /// The scanner's last result, and the same with the versions of unscanned inputs.
    last: Option<(Arc<Snapshot>, Arc<Snapshot>)>,
}

/// A value that is made anew when the settings change which files are read.
type ForInterest<T> = Mutex<Option<(String, T)>>;

impl Disk {
    pub(crate) fn new(root: &Utf8Path, journal: Utf8PathBuf, inputs: InputRecords) -> Self {
        Self {
            journal,
            root: root.to_owned(),
            inputs,
            scanner: Mutex::default(),
            commits: Mutex::default(),
            latest: watch::Sender::default(),
        }
    }

    /// Gives the very same `Arc` as last time if nothing was written.
    pub(crate) fn scan(&self, configuration: &Configuration) -> anyhow::Result<Arc<Snapshot>> {
        if let Some(outcome) = lspsteer_tree::recover(&self.journal) {
            tracing::warn!("{outcome}");
        }
        let make = || Scans { scanner: Scanner::new(&self.root, configuration.interest.clone()), last: None };
        with(&self.scanner, configuration, make, |scans| {
            let scanned = scans.scanner.scan()?;
            let inputs = LazyCell::new(|| {
                Vec::from_iter(configuration.units(&scanned).iter().map(|unit| self.inputs.of(unit)))
            });
            let has_more =
                scans.scanner.keep_data(|path| inputs.iter().any(|inputs| inputs.is_known_to_read(path)));
            let scanned = if has_more { scans.scanner.scan()? } else { scanned.clone() };
            let inputs = self.inputs.versions(&scanned);
            let snapshot = match scans.last.take() {
                Some((same, snapshot))
                    if Arc::ptr_eq(&same, &scanned) && snapshot.stamps().inputs == inputs =>
                {
                    snapshot
                }
                _ if inputs.is_empty() => scanned.clone(),
                _ => Arc::new(
                    Snapshot::clone(&scanned)
                        .with_stamps(Stamps { packages: scanned.packages().clone(), inputs }),
                ),
            };
            scans.last = Some((scanned, snapshot.clone()));
            self.latest.send_if_modified(|latest| {
                !Arc::ptr_eq(&std::mem::replace(latest, snapshot.clone()), &snapshot)
            });
            Ok(snapshot)
        })
    }

    /// Names files that may lie in folders which cannot be read. Tells whether the next scan will have more for it.
    pub(crate) fn remember(&self, earlier: &Snapshot) -> bool {
        lock(&self.scanner).as_mut().is_some_and(|(_, scans)| scans.scanner.remember(earlier))
    }

    pub(crate) fn with_commits<T>(
        &self,
        configuration: &Configuration,
        work: impl FnOnce(&mut Commits) -> T,
    ) -> T {
        with(&self.commits, configuration, || Commits::new(&self.root, configuration.interest.clone()), work)
    }

    /// The result of the latest scan, whoever asked for it.
    pub(crate) fn watch(&self) -> watch::Receiver<Arc<Snapshot>> {
        self.latest.subscribe()
    }
}

fn with<V, T>(
    slot: &ForInterest<V>,
    configuration: &Configuration,
    make: impl FnOnce() -> V,
    work: impl FnOnce(&mut V) -> T,
) -> T {
    let mut slot = lock(slot);
    // It is out of the slot while in use, so that a panic leaves nothing half updated.
    let (key, mut value) = slot
        .take()
        .filter(|(key, _)| *key == configuration.interest_key)
        .unwrap_or_else(|| (configuration.interest_key.clone(), make()));
    let result = work(&mut value);
    *slot = Some((key, value));
    result
}
