//! One unit's part of a check, as a request sees it: something to wait for, and to assess at any moment.
//!
//! Each goal is a task of its own. A request only waits for one, so its deadline never throws work away.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use lspsteer_checker::Unit;
use lspsteer_core::{Cause, ContentHash, Gap, Snapshot, TypeFact};
use tokio::sync::watch;
use tokio::task::AbortHandle;

use super::agenda::causes_in;
use super::goals::{Goal, Prover};
use super::input::ProofInput;
use super::runs::Runs;
use super::unit_checker::{Moved, UnitChecker};
use crate::lock;
use crate::worker::Urgency;

pub(crate) struct Proof {
    pub(super) causes: Vec<Cause>,
    /// The types at its findings, once fetched, by the finding's key and line.
    pub(super) types: Mutex<HashMap<(ContentHash, u32), Vec<TypeFact>>>,
    pub(super) prover: Arc<Prover>,
    tasks: Mutex<HashMap<Goal, AbortHandle>>,
    headway: Arc<watch::Sender<Headway>>,
}

#[derive(Default)]
struct Headway {
    reached: HashSet<Goal>,
    has_moved: bool,
}

impl Proof {
    /// Blocks.
    pub(super) fn new(
        input: ProofInput,
        checkers: [Option<Result<UnitChecker, Gap>>; 2],
        previous: Option<Arc<Snapshot>>,
    ) -> Self {
        let causes = causes_in(&input, &input.difference);
        let prover = Arc::new(Prover::new(Runs::new(Arc::new(input), checkers, &causes, previous)));
        Self { causes, types: Mutex::default(), prover, tasks: Mutex::default(), headway: Arc::default() }
    }

    pub(crate) fn unit(&self) -> &Unit {
        self.input().unit()
    }

    pub(super) fn input(&self) -> &ProofInput {
        &self.runs().input
    }

    pub(super) fn runs(&self) -> &Runs {
        &self.prover.runs
    }

    /// Starts the goal's task, the first time.
    pub(super) fn begin(&self, goal: Goal, urgency: Urgency) {
        lock(&self.tasks).entry(goal).or_insert_with(|| {
            let (prover, headway) = (self.prover.clone(), self.headway.clone());
            let task = tokio::spawn(async move {
                let ProofInput { context, inputs, view, .. } = &*prover.runs.input;
                let reached =
                    UnitChecker::unless_moved(context, inputs, view, prover.reach(goal, urgency)).await;
                headway.send_modify(|headway| match reached {
                    Ok(()) => _ = headway.reached.insert(goal),
                    Err(Moved) => headway.has_moved = true,
                });
            });
            task.abort_handle()
        });
    }

    pub(super) async fn wait_for(&self, goal: Goal, urgency: Urgency) -> Result<(), Moved> {
        self.begin(goal, urgency);
        let mut headway = self.headway.subscribe();
        let ended = headway.wait_for(|headway| headway.reached.contains(&goal) || headway.has_moved).await;
        // A count of old errors is not worth starting over for.
        let is_enough = matches!(goal, Goal::Swept | Goal::Warmed) && self.prover.is_proved();
        if is_enough || ended.is_ok_and(|headway| headway.reached.contains(&goal)) {
            Ok(())
        } else {
            Err(Moved)
        }
    }

    pub(super) fn has_moved(&self) -> bool {
        self.headway.borrow().has_moved
    }

    pub(super) fn is_at_work(&self) -> bool {
        lock(&self.tasks).values().any(|task| !task.is_finished())
    }
}

impl Drop for Proof {
    fn drop(&mut self) {
        lock(&self.tasks).values().for_each(AbortHandle::abort);
    }
}
