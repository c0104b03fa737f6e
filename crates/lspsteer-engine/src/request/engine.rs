//! Everything that is kept about one project between requests.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use camino::Utf8Path;
use lspsteer_checker::Ecosystems;
use lspsteer_config::{Environment, Folders, Loaded, Settings};
use lspsteer_core::Problem;

use super::client::Client;
use crate::check::{Installer, Proofs};
use crate::configuration::Configurations;
use crate::context::{Context, Project};
use crate::disk::Disk;
use crate::inputs::InputRecords;
use crate::ledger::Ledgers;
use crate::state::{self, Lease, StateFolder};
use crate::turn::Turns;
use crate::worker::Pool;

/// In calls of `keep_up`.
const MEMORY_TICKS: u64 = 2;
const EXPIRY_TICKS: u64 = 3_600;
const FIRST_EXPIRY_TICK: u64 = 20;

/// It must be used inside a Tokio runtime. Dropping it ends its checkers and its work in the background.
pub struct Engine {
    project: Arc<Project>,
    proofs: Arc<Proofs>,
    turns: Turns,
    ticks: AtomicU64,
    /// State that cannot be written is told by each request that needs it.
    _lease: std::io::Result<Lease>,
}

pub struct Options {
    pub folders: Folders,
    pub ecosystems: Arc<dyn Ecosystems>,
    pub installer: Option<Arc<dyn Installer>>,
    /// They govern idling and memory until a client brings its own.
    pub settings: Settings,
    /// Whether it outlives a request, so that work in the background can pay off.
    pub is_long_lived: bool,
}

impl Engine {
    /// `root` is a real path. No program starts until a client needs it.
    pub fn open(root: &Utf8Path, options: Options) -> Self {
        let Options { folders, ecosystems, installer, settings, is_long_lived } = options;
        let (state, proofs) = (StateFolder::new(&folders, root), Arc::new(Proofs::new(installer)));
        let lease = Lease::take(&state);
        let project = Arc::new(Project {
            root: root.to_owned(),
            is_long_lived,
            configurations: Configurations::new(ecosystems),
            disk: Disk::new(root, state.journal(), InputRecords::load(root, state.inputs())),
            pool: Pool::new(root, &folders, settings),
            ledgers: Ledgers::new(state.observations()),
            audit_disagreements: AtomicU32::new(0),
            folders,
            state,
        });
        Self {
            turns: Turns::new(&project.state, &proofs),
            project,
            proofs,
            ticks: AtomicU64::new(0),
            _lease: lease,
        }
    }

    pub fn root(&self) -> &Utf8Path {
        &self.project.root
    }

    pub fn folders(&self) -> &Folders {
        &self.project.folders
    }

    /// Those of the latest client.
    pub fn settings(&self) -> Arc<Settings> {
        self.project.pool.settings()
    }

    /// Settings that no ecosystem accepts give way to the defaults, and `Client::config_error` says so.
    pub fn client(&self, config: Loaded, environment: Environment) -> Result<Client, Problem> {
        self.project.pool.adopt(&config.settings);
        let environment = Arc::new(environment);
        let (context, config_error) = match Context::new(&self.project, &config.settings, environment.clone())
        {
            Ok(context) => (context, config.error),
            Err(problem) => (
                Context::new(&self.project, &Settings::default(), environment)?,
                config.error.or(Some(problem)),
            ),
        };
        let (proofs, turns) = (self.proofs.clone(), self.turns.clone());
        Ok(Client { context, proofs, turns, config_error, untrusted: config.untrusted })
    }

    /// To be called each second. It returns at once, and bounds memory and state on another thread.
    pub fn keep_up(&self) {
        let tick = self.ticks.fetch_add(1, Ordering::Relaxed) + 1;
        if tick.is_multiple_of(MEMORY_TICKS) {
            let project = self.project.clone();
            tokio::task::spawn_blocking(move || project.pool.keep_up());
        }
        if tick % EXPIRY_TICKS == FIRST_EXPIRY_TICK {
            let (project, turns) = (self.project.clone(), self.turns.clone());
            tokio::task::spawn_blocking(move || {
                turns.expire(&project.state);
                state::expire(&project.folders);
            });
        }
    }

    /// Returns once every checker has ended.
    pub async fn shut_down(&self) {
        self.proofs.forget(|_| true);
        self.project.pool.close().await;
        if !self.project.is_long_lived {
            // Where no engine lives for long, nothing else bounds the state.
            state::expire(&self.project.folders);
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.proofs.forget(|_| true);
        self.project.pool.begin_closing();
    }
}
