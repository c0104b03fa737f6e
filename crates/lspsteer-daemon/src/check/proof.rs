//! One unit's part of a check: which files the change can reach, and the task that observes them.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock};

use lspsteer_core::note::name_files;
use lspsteer_core::{
    Assessment, Cause, ContentHash, Coverage, Difference, Evidence, Gap, Observation, Observations, Reach,
    RelPath, Severity, Snapshot, TypeFact, View, find_causes, find_suspects,
};
use lspsteer_ipc::Progress;
use lspsteer_ipc::status::ServerState;
use lspsteer_lsp::Unit;
use tokio::sync::watch;
use tokio::task::AbortHandle;

use super::past::Past;
use super::station::{Moved, Station, reach, unreadable};
use super::{Breadth, Question, Waited};
use crate::context::{Context, has_moved};
use crate::ledger::{Ledger, LedgerKind};
use crate::lock;
use crate::state::unit_name;
use crate::worker::{Urgency, Worker};

/// For each unit. More than one, since sessions and `lspsteer check` have baselines of their own.
const PROOFS_KEPT: usize = 4;
/// Whether a change of config took files out of the program is asked for this many of them.
const MOST_DROPPED_FILES: usize = 100;

pub(crate) struct Proof {
    pub(crate) unit: Unit,
    pub(super) causes: Vec<Cause>,
    /// The types at its findings, once fetched, by the finding's key and line.
    pub(super) types: Mutex<HashMap<(ContentHash, u32), Vec<TypeFact>>>,
    scope: Arc<Scope>,
    work: Result<Arc<Work>, Gap>,
    task: OnceLock<AbortHandle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Started,
    /// The changed files, those with open findings, and those that mention what changed.
    Quick,
    /// Every file that the change can reach. The verdict is known.
    Proved,
    /// Every file, so the old errors are counted and the next baseline is recorded.
    Swept,
}

/// The proofs that go on in the background, or that a later request may reuse.
#[derive(Default)]
pub(crate) struct Proofs(Mutex<HashMap<String, Vec<Arc<Proof>>>>);

struct Scope {
    context: Context,
    difference: Arc<Difference>,
    view: View,
    has_baseline: bool,
    /// The unit's files that have text and are not excluded.
    files: Vec<RelPath>,
    unreadable: Vec<(RelPath, Gap)>,
    reach: Reach,
    first: BTreeSet<RelPath>,
}

struct Work {
    scope: Arc<Scope>,
    station: Station,
    current: Arc<Ledger>,
    past: Option<Past>,
    /// The files of the quick stage, and of the rest of the proof.
    stages: [Vec<RelPath>; 2],
    /// The stage reached, and whether the tree has moved since.
    progress: watch::Sender<(Stage, bool)>,
}

impl Proofs {
    /// Blocks. `None` if the question does not concern this unit after all.
    pub(super) fn find_or_prepare(
        &self,
        context: &Context,
        unit: &Unit,
        difference: &Arc<Difference>,
        question: &Question,
    ) -> Option<Arc<Proof>> {
        let station = || Station::live(context, unit, &question.view, &difference.new);
        let name = unit_name(unit);
        let known: Vec<_> = lock(&self.0).get(&name).cloned().unwrap_or_default();
        if let Some(proof) =
            known.into_iter().find(|proof| proof.answers(context, difference, question, &station))
        {
            return Some(proof);
        }
        let scope = Scope::new(context, unit, difference, question);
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
        let proof = Arc::new(Proof::new(unit, scope, station()));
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
    /// Why the unit cannot be checked at all.
    pub(super) fn obstacle(&self) -> Option<&Gap> {
        self.work.as_ref().err()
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
        (work.progress.borrow().0 < Stage::Quick && !work.stages[0].is_empty())
            .then_some(&work.station.worker)
    }

    /// Starts the task, the first time.
    pub(super) fn begin(&self) {
        if let Ok(work) = &self.work {
            self.task.get_or_init(|| tokio::spawn(work.clone().run()).abort_handle());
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
                let launch = &work.station.launch;
                work.assess(
                    assessment,
                    work.past.as_ref(),
                    &scope.difference,
                    &scope.reach,
                    &scope.files,
                    &waited.gap(&launch.name),
                );
                launch.remarks.iter().for_each(|remark| assessment.remark(remark.clone()));
            }
            Err(gap) => {
                let is_generated = |path: &RelPath| {
                    scope.difference.new.files().get(path).is_some_and(|entry| entry.is_generated)
                };
                let reached =
                    scope.files.iter().filter(|path| scope.reach.contains(path) && !is_generated(path));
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

    fn new(unit: &Unit, scope: Scope, station: Result<Station, Gap>) -> Self {
        let scope = Arc::new(scope);
        let declarations =
            |snapshot: &Snapshot, path: &RelPath| scope.context.syntax().declarations(snapshot, path);
        let causes =
            find_causes(&scope.difference, |path| unit.is_input(path) && unit.is_source(path), &declarations);
        let work = station.map(|station| Arc::new(Work::new(&scope, station, &causes)));
        Self { unit: unit.clone(), causes, types: Mutex::default(), scope, work, task: OnceLock::new() }
    }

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
            self.unit.files.binary_search(path).is_err()
                || work.stages[0].contains(path)
                || work.current.is_settled(path)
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

impl Drop for Proof {
    fn drop(&mut self) {
        self.task.get().inspect(|task| task.abort());
    }
}

impl Scope {
    fn new(context: &Context, unit: &Unit, difference: &Arc<Difference>, question: &Question) -> Self {
        let current = &difference.new;
        let included = || unit.files.iter().filter(|path| !context.setup.excluded.matches(path));
        Self {
            context: context.clone(),
            difference: difference.clone(),
            view: question.view.clone(),
            has_baseline: question.baseline.is_some(),
            files: included().filter(|path| current.text(path).is_some()).cloned().collect(),
            unreadable: included()
                .filter_map(|path| Some((path.clone(), unreadable(context, current, path)?)))
                .collect(),
            reach: if question.baseline.is_some() {
                reach(context, unit, &difference.old, current)
            } else {
                Reach::Everything
            },
            first: question.first.clone(),
        }
    }
}

impl Work {
    fn new(scope: &Arc<Scope>, station: Station, causes: &[Cause]) -> Self {
        let kind = if scope.view.overlays.is_empty() { LedgerKind::Exact } else { LedgerKind::Preview };
        let current = station.ledger(&scope.difference.new, kind);
        current.drop_failures();
        let past = scope.has_baseline.then(|| Past::new(&station, &scope.difference.old, &scope.view.disk));
        if let Some(past) = &past {
            current.inherit(&past.recorded, &scope.reach);
            if kind == LedgerKind::Exact {
                past.recorded.inherit(&current, &scope.reach);
            }
        }
        // The next ledger takes over from the one that was opened last.
        station.ledger(&scope.difference.new, kind);
        let candidates =
            scope.files.iter().filter(|path| scope.reach.contains(path) || scope.first.contains(*path));
        let suspects = find_suspects(&scope.difference, causes, &scope.first, candidates.cloned().collect());
        let progress = watch::Sender::new((Stage::Started, false));
        Self {
            scope: scope.clone(),
            station,
            current,
            past,
            stages: [suspects.quick, suspects.rest],
            progress,
        }
    }

    async fn run(self: Arc<Self>) {
        let mut disk = self.scope.context.engine.disk.watch();
        let moved = async {
            disk.wait_for(|now| has_moved(&self.station.unit, &self.scope.view.disk, now)).await.map(drop)
        };
        let finished = tokio::select! {
            biased;
            finished = self.go_through_stages() => finished,
            _ = moved => Err(Moved),
        };
        self.progress.send_modify(|progress| progress.1 = finished.is_err());
    }

    async fn go_through_stages(&self) -> Result<(), Moved> {
        let (scope, station) = (&self.scope, &self.station);
        let [quick, rest] = &self.stages;
        for (stage, urgency, files) in [
            (Stage::Quick, Urgency::Foreground, quick),
            (Stage::Proved, Urgency::Proof, rest),
            (Stage::Swept, Urgency::Sweep, &scope.files),
        ] {
            if stage == Stage::Swept && !scope.view.overlays.is_empty() {
                break;
            }
            if stage == Stage::Swept {
                self.prepare_for_next_edit();
            }
            let claim = (!files.is_empty()).then(|| station.worker.claim(urgency));
            // What the change cannot reach was the same in the baseline.
            let record_baseline = |observations: &[(RelPath, Observation)]| {
                let unreached = observations.iter().filter(|(path, observation)| {
                    !scope.reach.contains(path) && !matches!(observation, Observation::Missing(_))
                });
                self.past
                    .iter()
                    .filter(|_| scope.view.overlays.is_empty())
                    .for_each(|past| past.recorded.record(unreached.clone().cloned()));
            };
            if let Some(claim) = &claim {
                station.observe_and_tell(claim, &scope.view, &self.current, files, record_baseline).await?;
            }
            if let Some(past) = self.past.as_ref().filter(|_| stage != Stage::Swept) {
                past.observe(station, urgency, &scope.view.disk, self.origins_needed(files)).await?;
            }
            if stage == Stage::Swept {
                self.save().await;
            }
            self.progress.send_modify(|progress| progress.0 = stage);
        }
        self.progress.send_modify(|progress| progress.0 = Stage::Swept);
        Ok(())
    }

    /// The old files whose observations it takes to judge the current ones of `files`.
    fn origins_needed(&self, files: &[RelPath]) -> Vec<RelPath> {
        let (Scope { difference, reach, context, .. }, current) = (&*self.scope, self.current.observations());
        let reached = || {
            files
                .iter()
                .filter(|path| reach.contains(path))
                .filter_map(|path| Some((path, current.get(path)?)))
        };
        let counts = |severity| severity == Severity::Error || context.settings().warnings;
        let wrong: Vec<_> = reached()
            .filter(|(_, observation)| observation.diagnostics().iter().any(|found| counts(found.severity)))
            .map(|(path, _)| path)
            .collect();
        let mut origins: Vec<_> = wrong.iter().filter_map(|path| difference.origin(path)).cloned().collect();
        if wrong.iter().any(|path| difference.is_changed(path)) {
            // An old error may have moved here with its code.
            origins.extend(self.changed_origins());
        }
        if difference.changes.iter().any(|change| {
            self.station.unit.is_input(&change.path) && !self.station.unit.is_source(&change.path)
        }) {
            let outside = reached().filter(|(path, observation)| {
                **observation == Observation::Outside && !difference.is_changed(path)
            });
            origins.extend(outside.map(|(path, _)| path.clone()).take(MOST_DROPPED_FILES));
        }
        origins.sort();
        origins.dedup();
        origins
    }

    /// The old paths of the sources that were modified, moved or deleted.
    fn changed_origins(&self) -> impl Iterator<Item = RelPath> {
        let (difference, unit) = (&self.scope.difference, &self.station.unit);
        let changed = difference.changes.iter().map(|change| &change.path);
        changed
            .filter(|path| difference.old.contains(path) && unit.is_input(path) && unit.is_source(path))
            .cloned()
    }

    fn assess(
        &self,
        assessment: &mut Assessment,
        past: Option<&Past>,
        difference: &Difference,
        reach: &Reach,
        files: &[RelPath],
        pending: &Gap,
    ) {
        let (baseline, approximate): (Arc<Observations>, _) =
            past.map(|past| (past.recorded.observations(), past.approximate())).unwrap_or_default();
        assessment.add(&Evidence {
            difference,
            files,
            reach,
            current: &self.current.observations(),
            baseline: &baseline,
            approximate: &approximate,
            has_baseline: past.is_some(),
            counts_warnings: self.scope.context.settings().warnings,
            pending,
        });
    }

    async fn save(&self) {
        let ledgers: Vec<_> = self.past.iter().flat_map(Past::ledgers).cloned().collect();
        let _ = tokio::task::spawn_blocking(move || ledgers.iter().for_each(|ledger| ledger.save())).await;
    }

    /// Parses the unit now, so that the first edit does not wait for the import graph.
    fn prepare_for_next_edit(&self) {
        let scope = self.scope.clone();
        if self.station.unit.dialect.is_some()
            && scope.context.works_in_background()
            && scope.context.settings().early_cutoff
        {
            tokio::task::spawn_blocking(move || {
                scope.context.syntax().prepare(&scope.difference.new, &scope.files)
            });
        }
    }
}
