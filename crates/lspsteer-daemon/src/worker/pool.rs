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

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    role: Role,
    /// The launch's identity and its limits. A server that differs here takes over from the last.
    settings: (ContentHash, [Option<u64>; 3]),
    shadow_of: Option<ContentHash>,
}

/// Clients that differ here get a server each.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Role {
    unit: String,
    profile: String,
    program: String,
    interpreter: Option<String>,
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
        content
            .toggle(unit.folder.as_str(), live.fingerprint(|_| false, |folder| unit.uses_packages(folder)));
        self.worker(context, unit, launch, Some((content, live.clone())))
    }

    pub(crate) fn workers(&self) -> Vec<Worker> {
        lock(&self.workers).values().cloned().collect()
    }

    pub(crate) fn drop_finished_shadows(&self) {
        // One that rests is kept, or each check would start its series of failures again.
        let is_finished =
            |worker: &Worker| !worker.is_claimed() && worker.vitals().state == ServerState::Stopped;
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
        let command = &launch.command;
        let key = Key {
            role: Role {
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
                let is_rival = match shadow_of {
                    Some(_) => worker.is_shadow && other.role.unit == key.role.unit,
                    None => !worker.is_shadow && other.role == key.role,
                };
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

        let site =
            Site { live_root: context.root().to_owned(), state: context.engine.state.clone(), shadow_beside };
        let worker = task::spawn(&context.engine, unit, launch, site, self.closing.subscribe());
        workers.insert(key, worker.clone());
        worker
    }
}
