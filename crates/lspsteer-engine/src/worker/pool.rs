//! The project's workers: one for each unit and program, however many requests race for it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Launch, Unit};
use lspsteer_config::{Folders, Settings};
use lspsteer_core::{ContentHash, Snapshot};
use lspsteer_tree::AllToolFolders;
use tokio::sync::watch;

use super::handle::{CheckerState, Vitals, Worker};
use super::memory;
use super::task::{self, Supervision};
use super::tree::Tree;
use crate::inputs::UnitInputs;
use crate::lock;
use crate::state::{StateFolder, unit_name};

pub(crate) struct Pool {
    root: Utf8PathBuf,
    folders: Folders,
    workers: Arc<Mutex<BTreeMap<Key, Worker>>>,
    /// Those of the last request. They govern what no request asks for: idling, hangs and memory.
    settings: watch::Sender<Arc<Settings>>,
    closing: watch::Sender<bool>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    client: ClientChoice,
    /// The launch's identity and its limits. A server that differs here takes over from the last.
    settings: (ContentHash, [Option<u64>; 3]),
    shadow_of: Option<ContentHash>,
}

/// Clients that differ here get a server each.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ClientChoice {
    unit: String,
    profile: String,
    program: String,
    interpreter: Option<String>,
}

impl Pool {
    pub(crate) fn new(root: &Utf8Path, folders: &Folders, settings: Settings) -> Self {
        Self {
            root: root.to_owned(),
            folders: folders.clone(),
            workers: Arc::default(),
            settings: watch::Sender::new(Arc::new(settings)),
            closing: watch::Sender::default(),
        }
    }

    pub(crate) fn settings(&self) -> Arc<Settings> {
        self.settings.borrow().clone()
    }

    pub(crate) fn adopt(&self, settings: &Settings) {
        if *self.settings() != *settings {
            self.settings.send_replace(Arc::new(settings.clone()));
        }
    }

    /// The worker for the project itself. Its checker starts with the first job.
    pub(crate) fn live(&self, unit: &Unit, launch: &Launch) -> Worker {
        self.worker(unit, launch, None)
    }

    /// A short-lived worker for a private copy of `past`, beside the tree `live`.
    pub(crate) fn shadow(
        &self,
        inputs: &UnitInputs,
        launch: &Launch,
        past: &Snapshot,
        live: &Arc<Snapshot>,
        tools: &AllToolFolders,
    ) -> Worker {
        let mut content = inputs.fingerprint_of_files(past);
        content.toggle("", inputs.fingerprint_of_stamps(live));
        self.worker(&inputs.unit, launch, Some((content, (live.clone(), tools.clone()))))
    }

    pub(crate) fn workers(&self) -> Vec<Worker> {
        lock(&self.workers).values().cloned().collect()
    }

    /// Blocks. Enforces the limits on memory, and forgets the shadows that are done.
    pub(crate) fn keep_up(&self) {
        memory::enforce_memory_limits(&self.workers(), &self.settings().limits, &self.folders);
        // One that rests is kept, or each check would start its series of failures again.
        let is_finished =
            |worker: &Worker| !worker.is_claimed() && worker.vitals().state == CheckerState::Stopped;
        lock(&self.workers).retain(|_, worker| !(worker.is_shadow() && is_finished(worker)));
    }

    /// Returns once every worker's task has ended its checker.
    pub(crate) async fn close(&self) {
        self.begin_closing();
        self.closing.closed().await;
    }

    /// Has every worker's task end its checker, now and from now on.
    pub(crate) fn begin_closing(&self) {
        self.closing.send_replace(true);
        memory::withdraw_from_memory_budget(&self.folders);
    }

    fn worker(
        &self,
        unit: &Unit,
        launch: &Launch,
        shadow: Option<(ContentHash, (Arc<Snapshot>, AllToolFolders))>,
    ) -> Worker {
        let (shadow_of, shadow_beside) = shadow.unzip();
        let command = &launch.command;
        let key = Key {
            client: ClientChoice {
                unit: unit_name(unit),
                profile: launch.name.clone(),
                program: command.program.to_string(),
                interpreter: launch.interpreter.clone(),
            },
            settings: (launch.identity, [launch.memory_mb, command.address_space_mb, command.cpu_seconds]),
            shadow_of,
        };
        let mut workers = lock(&self.workers);
        // Only a panic closes the queue of a worker that is still wanted.
        let known = workers.get(&key).filter(|worker| !worker.jobs.is_closed()).cloned();
        // A series of settings or baselines must not leave a series of servers behind.
        if known.as_ref().is_none_or(|worker| worker.vitals().pid.is_none()) {
            workers.retain(|other, worker| {
                let is_rival = worker.is_shadow() == shadow_of.is_some() && other.client == key.client;
                if !is_rival || *other == key || worker.is_claimed() {
                    return true;
                }
                drop(worker.stop("its settings or its baseline changed"));
                // A proof that still holds it can start it again, and then it must still be measured.
                worker.jobs.strong_count() > 1
            });
        }
        if let Some(known) = known {
            return Worker { launch: Arc::new(launch.clone()), ..known };
        }

        let state = StateFolder::new(&self.folders, &self.root);
        let tree = Tree { live_root: self.root.clone(), state, shadow_beside };
        let worker = task::spawn(unit, launch, tree, self.supervision());
        workers.insert(key, worker.clone());
        worker
    }

    fn supervision(&self) -> Supervision {
        let (workers, folders, settings) =
            (Arc::downgrade(&self.workers), self.folders.clone(), self.settings.subscribe());
        let admit = move |vitals: &Arc<Mutex<Vitals>>| {
            let Some(workers) = workers.upgrade() else { return true };
            // The lock makes those that ask together take turns.
            let workers = lock(&workers);
            let others: Vec<_> =
                workers.values().filter(|other| !Arc::ptr_eq(&other.vitals, vitals)).cloned().collect();
            let (bytes, settings) = (lock(vitals).bytes, settings.borrow().clone());
            let may_start = memory::make_room(bytes, &others, &settings.limits, &folders);
            if may_start {
                lock(vitals).state = CheckerState::Loading;
            }
            may_start
        };
        Supervision {
            settings: self.settings.subscribe(),
            closing: self.closing.subscribe(),
            admit: Box::new(admit),
        }
    }
}
