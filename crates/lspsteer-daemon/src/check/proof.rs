//! One unit's part of a check, as a request sees it: something to wait for, and to assess at any moment.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use lspsteer_core::note::name_files;
use lspsteer_core::{
    Assessment, Cause, ContentHash, Coverage, Difference, Gap, GapKind, Observation, RelPath, Snapshot,
    TypeFact, View,
};
use lspsteer_ipc::Progress;
use lspsteer_ipc::status::ServerState;
use lspsteer_lsp::Unit;
use tokio::task::AbortHandle;

use super::Waited;
use super::agenda::causes_in;
use super::past::Past;
use super::scope::{Scope, reach};
use super::station::{Moved, Station};
use super::work::{Stage, Work};
use crate::context::Context;
use crate::worker::{Urgency, Worker};

pub(crate) struct Proof {
    pub(crate) unit: Unit,
    pub(super) causes: Vec<Cause>,
    /// The types at its findings, once fetched, by the finding's key and line.
    pub(super) types: Mutex<HashMap<(ContentHash, u32), Vec<TypeFact>>>,
    pub(super) scope: Arc<Scope>,
    pub(super) work: Result<Arc<Work>, Gap>,
    pub(super) task: OnceLock<AbortHandle>,
}

impl Proof {
    pub(super) fn lacks_server(&self) -> bool {
        self.work.as_ref().is_err_and(|gap| gap.kind == GapKind::NotInstalled)
    }

    /// Whether its findings are reported without ever blocking a stop.
    pub(crate) fn is_advisory(&self) -> bool {
        self.work.as_ref().is_ok_and(|work| work.station.launch.is_advisory)
    }

    pub(crate) fn view(&self) -> &View {
        &self.scope.view
    }

    pub(super) fn worker_in_quick_stage(&self) -> Option<&Worker> {
        let work = self.work.as_ref().ok()?;
        (work.progress.borrow().0 < Stage::Quick && !work.agenda.quick.is_empty())
            .then_some(&work.station.worker)
    }

    /// Starts the task, the first time.
    pub(super) fn begin(&self) {
        if let Ok(work) = &self.work {
            self.task.get_or_init(|| tokio::spawn(work.clone().run()).abort_handle());
        }
    }

    /// Starts the server if a recorded baseline leaves the proof nothing to start it for.
    pub(super) fn warm_up(&self) {
        if let Ok(work) = &self.work
            && self.scope.files.iter().all(|path| work.current.is_settled(path))
        {
            let observed = work.current.observations();
            let is_in_program = |path: &&RelPath| matches!(observed.get(*path), Some(Observation::Final(_)));
            work.station.start_early(&self.scope.view, self.scope.files.iter().filter(is_in_program));
        }
    }

    pub(super) async fn wait_for(&self, stage: Stage) -> Result<(), Moved> {
        let Ok(work) = &self.work else { return Ok(()) };
        let mut progress = work.progress.subscribe();
        let reached = progress
            .wait_for(|&(reached, has_moved)| reached >= stage || has_moved)
            .await
            .map(|progress| progress.0);
        // The sweep only counts old errors, so it is not worth starting over for.
        if reached.is_ok_and(|reached| reached >= stage.min(Stage::Proved)) { Ok(()) } else { Err(Moved) }
    }

    pub(super) async fn look_for_fixes(&self) {
        if let Ok(work) = &self.work
            && let Some(past) = work.past.as_ref().filter(|past| past.is_cheap(&work.station))
        {
            let own = work.changed_origins().filter(|path| {
                path.is_in(&self.unit.folder) && !self.scope.context.setup.excluded.matches(path)
            });
            let _ = past.observe(&work.station, Urgency::Proof, &self.scope.view.disk, own.collect()).await;
            work.save().await;
        }
    }

    pub(super) fn progress(&self) -> Progress {
        let Ok(work) = &self.work else { return Progress { activity: String::new(), checked: 0, total: 0 } };
        let (observed, name) = (work.current.observations(), &work.station.launch.name);
        let checked = self.scope.files.iter().filter(|path| observed.contains_key(*path)).count();
        let activity = match work.station.worker.vitals().state {
            _ if work.progress.borrow().0 == Stage::Swept => String::new(),
            ServerState::Loading => format!("{name} is loading the project"),
            _ if checked == self.scope.files.len() => format!("{name} is checking the baseline"),
            _ => format!("{name} is checking"),
        };
        Progress { activity, checked, total: self.scope.files.len() }
    }

    pub(super) fn assess(&self, assessment: &mut Assessment, waited: Waited) {
        let scope = &self.scope;
        let (changed, unchanged): (Vec<_>, Vec<_>) = scope
            .unreadable
            .iter()
            .partition(|(path, _)| !scope.has_baseline || scope.difference.is_changed(path));
        changed.into_iter().for_each(|(path, gap)| assessment.coverage.add_gap(gap, path));
        let skipped: Vec<_> = unchanged
            .into_iter()
            .map(|(path, _)| path.clone())
            .filter(|path| scope.reach.contains(path))
            .collect();
        if !skipped.is_empty() {
            assessment.remark(format!(
                "Unchanged, and left out as too large or not UTF-8: {}.",
                name_files(&skipped)
            ));
        }
        match &self.work {
            Ok(work) => {
                let (launch, known) = (&work.station.launch, assessment.findings.len());
                work.assess(
                    assessment,
                    work.past.as_ref(),
                    &scope.difference,
                    &scope.reach,
                    &scope.files,
                    &waited.gap(&launch.name),
                );
                work.doubt_unconfirmed(&mut assessment.findings[known..]);
                launch.remarks.iter().for_each(|remark| assessment.remark(remark.clone()));
            }
            Err(gap) => {
                let reached = scope
                    .files
                    .iter()
                    .filter(|path| scope.reach.contains(path) && !scope.difference.new.is_generated(path));
                reached.for_each(|path| assessment.coverage.add_gap(gap, path));
            }
        }
    }

    /// Counts as gaps the unobserved files that the change cannot reach, and that `assess` therefore passes.
    pub(super) fn count_every_file(&self, coverage: &mut Coverage, waited: Waited) {
        let unreached = self.scope.files.iter().filter(|path| !self.scope.reach.contains(path));
        let work = match &self.work {
            Ok(work) => work,
            Err(gap) => return unreached.for_each(|path| coverage.add_gap(gap, path)),
        };
        let (observed, pending) = (work.current.observations(), waited.gap(&work.station.launch.name));
        for path in unreached {
            if let Some(gap) = observed.get(path).map_or(Some(&pending), Observation::gap) {
                coverage.checked -= 1;
                coverage.add_gap(gap, path);
            }
        }
    }

    /// Assesses `files` against another earlier snapshot than the baseline.
    pub(crate) async fn compare_with(
        &self,
        earlier: Arc<Snapshot>,
        files: Vec<RelPath>,
    ) -> Option<Assessment> {
        let work = self.work.clone().ok()?;
        let prepare = {
            let work = work.clone();
            move |context: &Context| {
                let (station, scope) = (&work.station, &work.scope);
                let reach = reach(context, &station.unit, &earlier, &scope.difference.new);
                Ok((
                    Past::new(station, &earlier, &scope.view.disk),
                    Difference::new(earlier, scope.difference.new.clone()),
                    reach,
                ))
            }
        };
        let (past, difference, reach) = self.scope.context.blocking(prepare).await.ok()?;
        let origins = files
            .iter()
            .filter(|path| reach.contains(path))
            .filter_map(|path| difference.origin(path).cloned());
        past.observe(&work.station, Urgency::Foreground, &self.scope.view.disk, origins.collect())
            .await
            .ok()?;
        let mut assessment = Assessment::default();
        work.assess(
            &mut assessment,
            Some(&past),
            &difference,
            &reach,
            &files,
            &Waited::TimeRanOut.gap(&work.station.launch.name),
        );
        Some(assessment)
    }

    pub(super) fn new(unit: &Unit, scope: Scope, station: Result<Station, Gap>) -> Self {
        let scope = Arc::new(scope);
        let causes = causes_in(&scope.context, unit, &scope.difference);
        let work = station.map(|station| Arc::new(Work::new(&scope, station, &causes)));
        Self { unit: unit.clone(), causes, types: Mutex::default(), scope, work, task: OnceLock::new() }
    }
}

impl Drop for Proof {
    fn drop(&mut self) {
        self.task.get().inspect(|task| task.abort());
    }
}
