//! The project's one scanner and its commits, shared by all requests. Every call blocks.

use std::sync::{Arc, Mutex};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::Snapshot;
use lspsteer_tree::{Commits, Scanner};
use tokio::sync::watch;

use crate::context::Setup;
use crate::lock;

pub(crate) struct Disk {
    root: Utf8PathBuf,
    scanner: ForInterest<Scanner>,
    commits: ForInterest<Commits>,
    latest: watch::Sender<Arc<Snapshot>>,
}

/// A value that is made anew when the settings change which files are read.
type ForInterest<T> = Mutex<Option<(String, T)>>;

impl Disk {
    pub(crate) fn new(root: &Utf8Path) -> Self {
        Self {
            root: root.to_owned(),
            scanner: Mutex::default(),
            commits: Mutex::default(),
            latest: watch::Sender::default(),
        }
    }

    pub(crate) fn scan(&self, setup: &Setup) -> anyhow::Result<Arc<Snapshot>> {
        with(
            &self.scanner,
            setup,
            || Scanner::new(&self.root, setup.interest.clone()),
            |scanner| {
                let snapshot = scanner.scan()?;
                self.latest.send_if_modified(|latest| {
                    !Arc::ptr_eq(&std::mem::replace(latest, snapshot.clone()), &snapshot)
                });
                Ok(snapshot)
            },
        )
    }

    pub(crate) fn with_commits<T>(&self, setup: &Setup, work: impl FnOnce(&mut Commits) -> T) -> T {
        with(&self.commits, setup, || Commits::new(&self.root, setup.interest.clone()), work)
    }

    /// The result of the latest scan, whoever asked for it.
    pub(crate) fn watch(&self) -> watch::Receiver<Arc<Snapshot>> {
        self.latest.subscribe()
    }
}

fn with<V, T>(
    slot: &ForInterest<V>,
    setup: &Setup,
    make: impl FnOnce() -> V,
    work: impl FnOnce(&mut V) -> T,
) -> T {
    let mut slot = lock(slot);
    // It is out of the slot while in use, so that a panic leaves nothing half updated.
    let (key, mut value) = slot
        .take()
        .filter(|(key, _)| *key == setup.interest_key)
        .unwrap_or_else(|| (setup.interest_key.clone(), make()));
    let result = work(&mut value);
    *slot = Some((key, value));
    result
}
