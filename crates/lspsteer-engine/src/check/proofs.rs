//! Finds the proof that already answers a question, or prepares one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use camino::Utf8Path;
use lspsteer_checker::{Unit, async_trait};
use lspsteer_config::Environment;
use lspsteer_core::{Difference, Gap, RelPath};

use super::agenda::Agenda;
use super::goals::SMALL_UNIT;
use super::input::ProofInput;
use super::proof::Proof;
use super::question::{Breadth, Question};
use super::unit_checker::UnitChecker;
use crate::context::Context;
use crate::lock;
use crate::state::unit_name;
use crate::worker::Urgency;

/// For each unit. More than one, since sessions and `lspsteer check` have baselines of their own.
const PROOFS_KEPT: usize = 4;

/// Installs a missing server, for a user who set `auto_install`.
#[async_trait]
pub trait Installer: Send + Sync {
    /// Ends when the attempt has, whether or not it worked.
    async fn install(&self, language: &str, root: &Utf8Path, environment: &Environment);
}

/// The proofs that go on in the background, or that a later request may reuse.
pub(crate) struct Proofs {
    /// By the unit's name, the latest first.
    known: Mutex<HashMap<Arc<str>, Vec<Arc<Proof>>>>,
    pub(super) installer: Option<Arc<dyn Installer>>,
}

type Checkers = [Option<Result<UnitChecker, Gap>>; 2];

impl Proofs {
    pub(crate) fn new(installer: Option<Arc<dyn Installer>>) -> Self {
        Self { known: Mutex::default(), installer }
    }

    /// Blocks. `None` if the question does not concern this unit after all.
    pub(super) fn find_or_prepare(
        &self,
        context: &Context,
        unit: &Unit,
        difference: &Arc<Difference>,
        question: &Question,
    ) -> Option<Arc<Proof>> {
        let inputs = context.inputs(unit);
        let (name, checkers) = (inputs.name.clone(), UnitChecker::locate(context, &inputs, &question.view));
        let known: Vec<_> = lock(&self.known).get(&name).cloned().unwrap_or_default();
        if let Some(proof) =
            known.iter().find(|proof| answers(proof, context, difference, question, &checkers))
        {
            return Some(proof.clone());
        }
        let started = Instant::now();
        start_early(&checkers, difference, question);
        let input = ProofInput::new(context, inputs, difference, question);
        if question.breadth == Breadth::Change && !input.is_needed() {
            return None;
        }
        let mut earlier = known.iter().map(|proof| &proof.input().difference);
        let previous = earlier
            .find(|earlier| earlier.old.id() == difference.old.id())
            .filter(|earlier| !earlier.changes.is_empty())
            .map(|earlier| earlier.new.clone());
        let proof = Arc::new(Proof::new(input, checkers, previous));
        let Agenda { quick, rest, .. } = &proof.runs().agenda;
        tracing::debug!(
            "planned {} + {} files of {name} in {:?}",
            quick.len(),
            rest.len(),
            started.elapsed()
        );
        if context.works_in_background()
            && question.view.overlays.is_empty()
            && proof.runs().leading().is_some()
        {
            let mut units = lock(&self.known);
            let proofs = units.entry(name).or_default();
            proofs.retain(|other| {
                other.input().view.disk.id() == question.view.disk.id() || other.is_at_work()
            });
            proofs.truncate(PROOFS_KEPT - 1);
            proofs.insert(0, proof.clone());
        }
        Some(proof)
    }

    /// Ends the proofs of some units, unless a request still waits for them.
    pub(crate) fn forget(&self, is_forgotten: impl Fn(&Unit) -> bool) {
        lock(&self.known).retain(|_, proofs| !proofs.iter().any(|proof| is_forgotten(proof.unit())));
    }

    /// Ends the proofs of units that are no longer among `units`.
    pub(super) fn keep_only(&self, units: &[Unit]) {
        let mut known = lock(&self.known);
        if known.len() > units.len() {
            let names: Vec<_> = units.iter().map(unit_name).collect();
            known.retain(|name, _| names.iter().any(|kept| **name == *kept));
        }
    }
}

/// Working out the reach takes a parse of the whole unit, the first time. The checker that will be asked first
/// sets to work meanwhile.
fn start_early(checkers: &Checkers, difference: &Arc<Difference>, question: &Question) {
    let [Some(Ok(server)), judge] = checkers else { return };
    let mut changed = difference.changes.iter().map(|change| &change.path);
    let Some(Ok(judge)) = judge.as_ref().filter(|_| !question.is_for_note && !server.worker.is_warm()) else {
        return server.start_early(&question.view, changed);
    };
    let is_checked =
        |path: &RelPath| judge.unit().has(path) && !judge.context.configuration.excluded.matches(path);
    if !changed.any(is_checked) {
        return;
    }
    let (running, view) = (judge.clone(), question.view.clone());
    let ledger = judge.ledger_of_view(&view, &difference.new);
    tokio::spawn(async move {
        let run = running.observe(Urgency::Proof, &view, &ledger, &[]);
        UnitChecker::unless_moved(&running.context, &running.inputs, &view, run).await
    });
    // A narrower reach can spare the judge its run on the baseline.
    if judge.context.settings().early_cutoff && judge.unit().files.len() > SMALL_UNIT {
        judge.unit().subproject.prepare(judge.unit(), &difference.new, &judge.context.host());
    }
}

fn answers(
    proof: &Proof,
    context: &Context,
    difference: &Difference,
    question: &Question,
    checkers: &Checkers,
) -> bool {
    let (input, runs) = (proof.input(), proof.runs());
    let is_first_covered = |path: &RelPath| {
        !proof.unit().has(path)
            || runs.agenda.quick.contains(path)
            || runs.all().any(|run| run.current.is_settled(path))
    };
    let identities = checkers.iter().flatten().flatten().map(|checker| checker.launch.identity);
    Arc::ptr_eq(&input.context.configuration, &context.configuration)
        && Arc::ptr_eq(&input.view.disk, &question.view.disk)
        && question.view.overlays.is_empty()
        && input.has_baseline == question.baseline.is_some()
        && input.difference.old.id() == difference.old.id()
        && !proof.has_moved()
        && question.first.iter().all(is_first_covered)
        && runs.all().flat_map(|run| run.ledgers()).all(|ledger| ledger.is_sound())
        && identities.eq(runs.all().map(|run| run.checker.launch.identity))
}
