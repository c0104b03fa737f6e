//! The handle to the task that owns a checker.
//!
//! The task takes jobs in order. Urgency is the claimants' business: a claim holds its jobs back,
//! and withdraws the one that is running, while a more urgent claim exists.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use camino::Utf8PathBuf;
use futures_util::future::BoxFuture;
use lspsteer_checker::{Checker, Inputs, Launch, Unit};
use lspsteer_core::{Gap, GapKind, View};
use tokio::sync::{mpsc, oneshot, watch};

use super::tree::Tree;
use crate::inputs::UnitInputs;
use crate::lock;

#[derive(Clone)]
pub(crate) struct Worker {
    pub(crate) launch: Arc<Launch>,
    /// The unit that it was made for. Later jobs bring the same unit with other files.
    pub(crate) unit: Unit,
    pub(super) tree: Tree,
    pub(super) jobs: mpsc::UnboundedSender<Job>,
    pub(super) orders: mpsc::UnboundedSender<Order>,
    /// How many claims there are of each urgency.
    pub(super) claims: Arc<watch::Sender<[usize; 3]>>,
    pub(super) vitals: Arc<Mutex<Vitals>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Urgency {
    /// Work that no verdict waits for.
    Sweep,
    Proof,
    Foreground,
}

pub(crate) struct Claim {
    worker: Worker,
    urgency: Urgency,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CheckerState {
    /// It could not be found.
    Missing,
    #[default]
    Stopped,
    /// It has not given its first answer.
    Loading,
    Ready,
    Busy,
    /// It failed several times in a row, and is not started for a while.
    Resting,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Vitals {
    pub(crate) state: CheckerState,
    pub(crate) pid: Option<u32>,
    pub(crate) restarts: u32,
    pub(crate) detail: Option<String>,
    pub(crate) started: Option<SystemTime>,
    /// How long its last job took, if that ended well.
    pub(crate) last_job: Option<Duration>,
    /// In milliseconds since the epoch, since other daemons compare it with theirs.
    pub(super) last_used: u128,
    /// Its size when it was last measured, in this life or an earlier one.
    pub(super) bytes: Option<u64>,
    /// The folder that it sees as the project's root.
    pub(super) root: Utf8PathBuf,
}

pub(super) struct Job {
    /// What to start if nothing runs. It has the variables and limits of the client that asks now.
    pub(super) launch: Arc<Launch>,
    pub(super) inputs: UnitInputs,
    pub(super) view: View,
    pub(super) urgency: Urgency,
    pub(super) call: Arc<Call>,
    /// Closing it withdraws the job.
    pub(super) reply: oneshot::Sender<Result<(), Gap>>,
}

type Call = dyn for<'a> Fn(&'a mut dyn Checker, &'a View) -> BoxFuture<'a, Result<(), Gap>> + Send + Sync;

/// Obeyed at once, even in the middle of a job. That job then starts over.
pub(super) enum Order {
    /// Ends the checker and forgives its failures. The next job starts it again.
    Stop {
        reason: String,
        done: oneshot::Sender<()>,
    },
    /// Ends this process as one that failed.
    Fail {
        pid: u32,
        gap: Gap,
    },
    Report {
        folder: Utf8PathBuf,
        done: oneshot::Sender<()>,
    },
}

impl Worker {
    pub(crate) fn claim(&self, urgency: Urgency) -> Claim {
        self.claims.send_modify(|claims| claims[urgency as usize] += 1);
        Claim { worker: self.clone(), urgency }
    }

    pub(crate) fn vitals(&self) -> Vitals {
        lock(&self.vitals).clone()
    }

    /// After a job that was quicker than the next can be counted on to be.
    pub(crate) fn expect_at_least(&self, time: Option<Duration>) {
        let mut vitals = lock(&self.vitals);
        vitals.last_job = vitals.last_job.max(time);
    }

    pub(crate) fn is_shadow(&self) -> bool {
        self.tree.shadow_beside.is_some()
    }

    /// Whether it has loaded the project, so that it answers at once.
    pub(crate) fn is_warm(&self) -> bool {
        matches!(lock(&self.vitals).state, CheckerState::Ready | CheckerState::Busy)
    }

    /// Blocks. What its checker read, as the project spells it.
    pub(crate) fn in_project(&self, inputs: Inputs) -> Inputs {
        self.tree.in_project(&self.vitals().root, inputs)
    }

    pub(crate) fn is_claimed(&self) -> bool {
        self.claims.borrow().iter().any(|&count| count > 0)
    }

    /// The order is given at once. The future only waits for the checker's end.
    pub(crate) fn stop(&self, reason: &str) -> impl Future<Output = ()> + use<> {
        self.order(|done| Order::Stop { reason: reason.to_owned(), done })
    }

    /// Writes the running server's part of a bug report.
    pub(crate) fn write_report(&self, folder: Utf8PathBuf) -> impl Future<Output = ()> + use<> {
        self.order(|done| Order::Report { folder, done })
    }

    fn order(&self, order: impl FnOnce(oneshot::Sender<()>) -> Order) -> BoxFuture<'static, ()> {
        let (done, obeyed) = oneshot::channel();
        let _ = self.orders.send(order(done));
        Box::pin(async { obeyed.await.unwrap_or_default() })
    }
}

impl Claim {
    pub(crate) fn checker_name(&self) -> &str {
        &self.worker.launch.name
    }

    /// Runs `call` on the checker, which is started if need be. `call` may run more than once.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        inputs: &UnitInputs,
        view: &View,
        call: impl for<'a> Fn(&'a mut dyn Checker, &'a View) -> BoxFuture<'a, Result<T, Gap>>
        + Send
        + Sync
        + 'static,
    ) -> Result<T, Gap> {
        let (sender, mut results) = mpsc::unbounded_channel();
        let call: Arc<Call> = Arc::new(move |checker, view| {
            let (called, sender) = (call(checker, view), sender.clone());
            Box::pin(async move { called.await.map(|result| drop(sender.send(result))) })
        });
        let gone = || {
            Gap::new(
                GapKind::Failed,
                format!("lspsteer stopped {} early", self.worker.launch.name),
                "try again; `lspsteer logs` has the details",
            )
        };
        let is_outranked =
            |claims: &[usize; 3]| claims[self.urgency as usize + 1..].iter().any(|&count| count > 0);
        // Withdrawing a run over the whole project would lose all of it, and the urgent job needs the same run.
        let gives_way = !self.worker.launch.capabilities.checks_whole_project;
        let mut claims = self.worker.claims.subscribe();
        loop {
            claims.wait_for(|claims| !gives_way || !is_outranked(claims)).await.map_err(|_| gone())?;
            let (reply, replied) = oneshot::channel();
            self.worker
                .jobs
                .send(Job {
                    launch: self.worker.launch.clone(),
                    inputs: inputs.clone(),
                    urgency: self.urgency,
                    view: view.clone(),
                    call: call.clone(),
                    reply,
                })
                .map_err(|_| gone())?;
            tokio::select! {
                biased;
                outcome = replied => return outcome.map_err(|_| gone())?.and_then(|()| results.try_recv().map_err(|_| gone())),
                _ = async { claims.wait_for(is_outranked).await.map(drop) }, if gives_way => {}
            }
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.worker.claims.send_modify(|claims| claims[self.urgency as usize] -= 1);
    }
}
