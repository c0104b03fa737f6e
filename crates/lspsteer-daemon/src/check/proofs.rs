//! Finds the proof that already answers a question, or prepares one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use lspsteer_core::{Difference, Gap, Observation, RelPath};
use lspsteer_lsp::Unit;

use super::past::Past;
use super::proof::Proof;
use super::scope::Scope;
use super::station::Station;
use super::{Breadth, Question};
use crate::context::Context;
use crate::ledger::Ledger;
use crate::lock;
use crate::state::unit_name;

/// For each unit. More than one, since sessions and `lspsteer check` have baselines of their own.
const PROOFS_KEPT: usize = 4;

/// The proofs that go on in the background, or that a later request may reuse.
#[derive(Default)]
pub(crate) struct Proofs(Mutex<HashMap<String, Vec<Arc<Proof>>>>);

impl Proofs {
    /// Blocks. `None` if the question does not concern this unit after all.
    pub(super) fn find_or_prepare(
        &self,
        context: &Context,
        unit: &Unit,
        difference: &Arc<Difference>,
        question: &Question,
    ) -> Option<Arc<Proof>> {
        let station = || Station::live(context, unit, &question.view);
        let name = unit_name(unit);
        let known: Vec<_> = lock(&self.0).get(&name).cloned().unwrap_or_default();
        if let Some(proof) = known.iter().find(|proof| proof.answers(context, difference, question, &station))
        {
            return Some(proof.clone());
        }
        let station = station();
        // Working out the reach takes a parse of the whole unit, the first time. The server loads meanwhile.
        if let Ok(station) = &station
            && unit.dialect.is_some()
        {
            station.start_early(&question.view, difference.changes.iter().map(|change| &change.path));
        }
        let mut earlier = known.iter().map(|proof| &proof.scope.difference);
        let previous = earlier
            .find(|earlier| earlier.old.id() == difference.old.id())
            .filter(|earlier| !earlier.changes.is_empty())
            .map(|earlier| earlier.new.clone());
        let scope = Scope::new(context, unit, difference, question, previous);
        let is_concerned = |path: &RelPath| scope.reach.contains(path) || scope.first.contains(path);
        let is_own_source = |path: &RelPath| {
            unit.is_source(path) && path.is_in(&unit.folder) && !difference.new.contains(path)
        };
        let is_needed = scope.files.iter().any(is_concerned)
            || scope.unreadable.iter().any(|(path, _)| difference.is_changed(path))
            || difference.changes.iter().any(|change| is_own_source(&change.path));
        if question.breadth == Breadth::Change && !is_needed {
            return None;
        }
        let proof = Arc::new(Proof::new(unit, scope, station));
        if context.works_in_background() && question.view.overlays.is_empty() && proof.work.is_ok() {
            let mut units = lock(&self.0);
            let proofs = units.entry(name).or_default();
            proofs
                .retain(|other| other.scope.view.disk.id() == question.view.disk.id() || other.is_at_work());
            proofs.truncate(PROOFS_KEPT - 1);
            proofs.insert(0, proof.clone());
        }
        Some(proof)
    }

    /// Ends the proofs of some units, unless a request still waits for them.
    pub(crate) fn forget(&self, is_forgotten: impl Fn(&Unit) -> bool) {
        lock(&self.0).values_mut().for_each(|proofs| proofs.retain(|proof| !is_forgotten(&proof.unit)));
    }
}

impl Proof {
    fn answers(
        &self,
        context: &Context,
        difference: &Difference,
        question: &Question,
        station: &dyn Fn() -> Result<Station, Gap>,
    ) -> bool {
        let (scope, Ok(work)) = (&self.scope, &self.work) else { return false };
        let has_failures = |ledger: &Arc<Ledger>| {
            ledger.observations().values().any(|observation| matches!(observation, Observation::Missing(_)))
        };
        let is_first_covered = |path: &RelPath| {
            !self.unit.has(path) || work.agenda.quick.contains(path) || work.current.is_settled(path)
        };
        Arc::ptr_eq(&scope.context.setup, &context.setup)
            && Arc::ptr_eq(&scope.view.disk, &question.view.disk)
            && question.view.overlays.is_empty()
            && scope.has_baseline == question.baseline.is_some()
            && scope.difference.old.id() == difference.old.id()
            && !work.progress.borrow().1
            && question.first.iter().all(is_first_covered)
            && !work.past.iter().flat_map(Past::ledgers).chain([&work.current]).any(has_failures)
            && station().is_ok_and(|station| station.launch.identity == work.station.launch.identity)
    }

    fn is_at_work(&self) -> bool {
        self.task.get().is_none_or(|task| !task.is_finished())
    }
}
