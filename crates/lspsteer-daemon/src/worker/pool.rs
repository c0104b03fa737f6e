//! The project's workers: one for each unit and program, however many requests race for it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use lspsteer_core::{ContentHash, Snapshot};
use lspsteer_ipc::status::ServerState;
use lspsteer_lsp::{Launch, Unit};
use tokio::sync::watch;

use super::checker::Site;
use super::{Worker, task};
use crate::context::Context;
use crate::lock;
use crate::state::unit_name;

#[derive(Default)]
pub(crate) struct Pool {
    workers: Mutex<BTreeMap<Key, Worker>>,
    closing: watch::Sender<bool>,
}

/// Two clients with different interpreters get a server each.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    unit: String,
    profile: String,
    program: String,
    interpreter: Option<String>,
    shadow_of: Option<ContentHash>,
}

impl Pool {
    /// The worker for the project itself. Its checker starts with the first job.
    pub(crate) fn live(&self, context: &Context, unit: &Unit, launch: &Launch) -> Worker {
        self.worker(context, unit, launch, None)
    }

    /// A short-lived worker for a private copy of `past`, beside the tree `live`.
    pub(crate) fn shadow(
        &self,
        context: &Context,
        unit: &Unit,
        launch: &Launch,
        past: &Snapshot,
        live: &Arc<Snapshot>,
    ) -> Worker {
        let mut content = past.fingerprint(|path| unit.is_input(path), |_| false);
        content.toggle(&unit.folder, live.fingerprint(|_| false, |folder| unit.uses_packages(folder)));
        self.worker(context, unit, launch, Some((content, live.clone())))
    }

    pub(crate) fn workers(&self) -> Vec<Worker> {
        lock(&self.workers).values().cloned().collect()
    }

    pub(crate) fn drop_finished_shadows(&self) {
        let is_finished = |worker: &Worker| {
            !worker.is_claimed()
                && matches!(worker.vitals().state, ServerState::Stopped | ServerState::Resting)
        };
        lock(&self.workers).retain(|_, worker| !(worker.is_shadow && is_finished(worker)));
    }

    /// Returns once every worker's task has ended its checker.
    pub(crate) async fn close(&self) {
        self.closing.send_replace(true);
        self.closing.closed().await;
    }

    fn worker(
        &self,
        context: &Context,
        unit: &Unit,
        launch: &Launch,
        shadow: Option<(ContentHash, Arc<Snapshot>)>,
    ) -> Worker {
        let (shadow_of, shadow_beside) = shadow.unzip();
        let key = Key {
            unit: unit_name(unit),
            profile: launch.name.clone(),
            program: launch.command.program.to_string(),
            interpreter: launch.interpreter.clone(),
            shadow_of,
        };
        let limits =
            |launch: &Launch| (launch.memory_mb, launch.command.address_space_mb, launch.command.cpu_seconds);
        let mut workers = lock(&self.workers);
        match workers.get(&key) {
            Some(worker)
                if worker.launch.identity == launch.identity && limits(&worker.launch) == limits(launch) =>
            {
                return worker.clone();
            }
            Some(outdated) => drop(outdated.stop("its program or settings changed")),
            None => {}
        }
        // A series of baselines must not leave a series of servers behind.
        let earlier_shadows = workers.iter().filter(|(other, worker)| {
            shadow_of.is_some() && worker.is_shadow && other.unit == key.unit && !worker.is_claimed()
        });
        earlier_shadows.for_each(|(_, worker)| drop(worker.stop("another baseline is needed")));

        let site =
            Site { live_root: context.root().to_owned(), state: context.engine.state.clone(), shadow_beside };
        let worker = task::spawn(&context.engine, unit, launch, site, self.closing.subscribe());
        workers.insert(key, worker.clone());
        worker
    }
}
