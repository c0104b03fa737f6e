//! Everything that one project's daemon keeps between requests.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Environment, Folders, Settings};
use lspsteer_syntax::Syntax;
use tokio::time::Instant;

use crate::check::Proofs;
use crate::context::Setups;
use crate::disk::Disk;
use crate::installer::Installer;
use crate::ledger::Ledgers;
use crate::lock;
use crate::state::{self, StateFolder};
use crate::turn::Sessions;
use crate::worker::{self, Pool};

/// In calls of `keep_up`, which come each second.
const MEMORY_TICKS: u64 = 2;
const EXPIRY_TICKS: u64 = 3_600;
const FIRST_EXPIRY_TICK: u64 = 20;

pub(crate) struct Engine {
    pub(crate) root: Utf8PathBuf,
    pub(crate) folders: Folders,
    pub(crate) state: StateFolder,
    pub(crate) started: Instant,
    /// Whether the engine outlives a request, so that work in the background can pay off.
    pub(crate) is_daemon: bool,
    pub(crate) setups: Setups,
    pub(crate) disk: Disk,
    pub(crate) syntax: Syntax,
    pub(crate) pool: Pool,
    pub(crate) ledgers: Ledgers,
    pub(crate) proofs: Proofs,
    pub(crate) sessions: Mutex<Sessions>,
    pub(crate) installer: Installer,
    /// Those of the last request. They govern what no request asks for: idling and memory.
    latest_settings: Mutex<Arc<Settings>>,
    ticks: AtomicU64,
}

impl Engine {
    pub(crate) fn new(root: &Utf8Path, folders: Folders, environment: &Environment) -> Arc<Self> {
        Arc::new(Self::build(root, folders, environment))
    }

    pub(crate) fn for_one_request(root: &Utf8Path, folders: Folders, environment: &Environment) -> Arc<Self> {
        Arc::new(Self { is_daemon: false, ..Self::build(root, folders, environment) })
    }

    pub(crate) fn latest_settings(&self) -> Arc<Settings> {
        lock(&self.latest_settings).clone()
    }

    pub(crate) fn adopt_settings(&self, settings: &Settings) {
        let mut latest = lock(&self.latest_settings);
        if **latest != *settings {
            *latest = Arc::new(settings.clone());
        }
    }

    /// Called each second. It returns at once, and works on another thread.
    pub(crate) fn keep_up(self: &Arc<Self>) {
        let tick = self.ticks.fetch_add(1, Ordering::Relaxed) + 1;
        let engine = self.clone();
        if tick.is_multiple_of(MEMORY_TICKS) {
            tokio::task::spawn_blocking(move || {
                worker::enforce_memory_limits(
                    &engine.pool.workers(),
                    &engine.latest_settings().limits,
                    &engine.folders,
                );
                engine.pool.drop_finished_shadows();
            });
        }
        if tick % EXPIRY_TICKS == FIRST_EXPIRY_TICK {
            let engine = self.clone();
            tokio::task::spawn_blocking(move || {
                lock(&engine.sessions).expire(&engine.state);
                state::expire(&engine.folders);
            });
        }
    }

    /// Returns once every server has ended.
    pub(crate) async fn shut_down(&self) {
        self.proofs.forget(|_| true);
        self.pool.close().await;
        worker::withdraw_from_memory_budget(&self.folders);
    }

    fn build(root: &Utf8Path, folders: Folders, environment: &Environment) -> Self {
        let state = StateFolder::new(&folders, root);
        Self {
            root: root.to_owned(),
            started: Instant::now(),
            is_daemon: true,
            setups: Setups::default(),
            disk: Disk::new(root),
            syntax: Syntax::default(),
            pool: Pool::default(),
            ledgers: Ledgers::new(state.observations()),
            proofs: Proofs::default(),
            sessions: Mutex::new(Sessions::new(&state)),
            installer: Installer::default(),
            latest_settings: Mutex::new(Arc::new(
                lspsteer_config::load(root, &folders, environment).settings,
            )),
            ticks: AtomicU64::new(0),
            folders,
            state,
        }
    }
}
