//! One checker's part of a proof: its answers about the tree, and about the baseline wherever the tree has errors.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use lspsteer_checker::{Role, Unaffected};
use lspsteer_core::{
    Assessment, Content, Diagnostic, Difference, Doubt, Evidence, Gap, GapKind, Observation, Observations,
    Origin, Reach, RelPath, Severity, Snapshot,
};

use super::baseline_observer::BaselineObserver;
use super::input::{ProofInput, reach};
use super::unit_checker::{Moved, UnitChecker};
use crate::context::Context;
use crate::ledger::Ledger;
use crate::worker::{Claim, Urgency};

/// Whether a change of config took files out of the program is asked for this many of them.
const MOST_DROPPED_FILES: usize = 100;

pub(super) struct CheckerRun {
    pub(super) input: Arc<ProofInput>,
    pub(super) checker: UnitChecker,
    role: Role,
    pub(super) current: Arc<Ledger>,
    pub(super) baseline: Option<BaselineObserver>,
}

/// An earlier snapshot that the tree is compared with.
struct Comparison<'a> {
    baseline: Option<&'a BaselineObserver>,
    difference: &'a Difference,
    reach: &'a Reach,
}

impl CheckerRun {
    /// Blocks.
    pub(super) fn new(input: &Arc<ProofInput>, checker: UnitChecker, role: Role) -> Self {
        let ProofInput { difference, view, reach, .. } = &**input;
        let current = checker.ledger_of_view(view, &difference.new);
        let baseline =
            input.has_baseline.then(|| BaselineObserver::new(&checker, role, &difference.old, &view.disk));
        if let Some(baseline) =
            baseline.as_ref().filter(|_| !checker.is_batch() && *reach != Reach::Everything)
        {
            let is_unaffected = |path: &RelPath| input.unit().has(path) && !reach.contains(path);
            current.inherit(&baseline.recorded, is_unaffected);
            if view.overlays.is_empty() {
                baseline.recorded.inherit(&current, is_unaffected);
            }
        }
        input.context.project.ledgers.make_latest(&input.inputs, &current);
        Self { input: input.clone(), checker, role, current, baseline }
    }

    pub(super) fn name(&self) -> &str {
        &self.checker.launch.name
    }

    /// How long its last job on the live tree took.
    pub(super) fn last_time(&self) -> Option<Duration> {
        self.checker.worker.vitals().last_job
    }

    /// For a judge: whether its run on the tree is in the ledger.
    pub(super) fn has_run(&self) -> bool {
        self.current.is_settled(&self.input.unit().folder)
    }

    /// For a judge: whether its run on the baseline is.
    pub(super) fn has_run_on_baseline(&self) -> bool {
        self.baseline.as_ref().is_none_or(|baseline| baseline.is_settled(&self.input.unit().folder))
    }

    pub(super) fn has_found(&self, path: &RelPath, diagnostic: &Diagnostic) -> bool {
        self.current
            .observations()
            .get(path)
            .is_some_and(|observation| observation.diagnostics().contains(diagnostic))
    }

    pub(super) fn ledgers(&self) -> impl Iterator<Item = &Arc<Ledger>> {
        self.baseline.iter().flat_map(BaselineObserver::ledgers).chain([&self.current])
    }

    /// Observes `files`, and the baseline for those in `reach` that have errors.
    pub(super) async fn observe(
        &self,
        urgency: Urgency,
        files: &[RelPath],
        reach: &Reach,
    ) -> Result<(), Moved> {
        let claim = self.checker.worker.claim(urgency);
        self.observe_current(&claim, files).await?;
        self.observe_baseline(urgency, files, reach).await
    }

    pub(super) async fn observe_current(&self, claim: &Claim, files: &[RelPath]) -> Result<(), Moved> {
        let ProofInput { view, reach, .. } = &*self.input;
        // What the change cannot reach was the same in the baseline.
        let record_baseline = |observations: &[(RelPath, Observation)]| {
            let Some(baseline) = self.baseline.as_ref().filter(|_| view.overlays.is_empty()) else { return };
            let unreached = observations
                .iter()
                .filter(|(path, observation)| !reach.contains(path) && observation.is_settled());
            baseline.recorded.record(unreached.cloned());
        };
        let is_asked = |path: &&RelPath| self.role == Role::Judge || self.input.is_for_server(path);
        let files: Vec<_> = files.iter().filter(is_asked).cloned().collect();
        self.checker.observe_and_tell(claim, view, &self.current, &files, record_baseline).await
    }

    async fn observe_baseline(
        &self,
        urgency: Urgency,
        files: &[RelPath],
        reach: &Reach,
    ) -> Result<(), Moved> {
        let Some(baseline) = &self.baseline else { return Ok(()) };
        baseline.observe(urgency, self.origins_needed(files, reach)).await
    }

    /// For a judge. What it says of a few files can differ from what it says of them among all, so only its whole run
    /// can make an error new in a file for which `is_unrelated` holds.
    pub(super) async fn judge_baseline(
        &self,
        urgency: Urgency,
        reach: &Reach,
        is_unrelated: impl Fn(&RelPath) -> bool,
    ) -> Result<(), Moved> {
        let (Some(baseline), files) = (&self.baseline, &self.input.files) else { return Ok(()) };
        if *reach != Reach::Everything {
            baseline.observe_few(urgency, self.origins_needed(files, reach)).await;
        }
        self.observe_baseline(urgency, files, reach).await?;
        if self.has_run_on_baseline() {
            return Ok(());
        }
        let mut assessment = Assessment::default();
        self.assess(&mut assessment, files, &Gap::new(GapKind::Deadline, "", ""));
        if !assessment.introduced().any(|finding| is_unrelated(&finding.path)) {
            return Ok(());
        }
        baseline.observe(urgency, vec![self.input.unit().folder.clone()]).await
    }

    /// For a judge, before it is known which files have errors: does for all of `reach` what `judge_baseline` may need.
    pub(super) async fn judge_baseline_ahead(&self, urgency: Urgency, reach: &Reach) {
        let (Some(baseline), input) = (&self.baseline, &self.input) else { return };
        let reached = input.files.iter().filter(|path| reach.contains(path) && input.unit().is_source(path));
        let origins = reached.filter_map(|path| input.difference.origin(path)).cloned();
        let origins: BTreeSet<_> = origins.chain(self.changed_origins()).collect();
        if !baseline.observe_few(urgency, Vec::from_iter(origins)).await {
            let _ = baseline.observe(urgency, vec![input.unit().folder.clone()]).await;
        }
    }

    pub(super) fn needs_baseline(&self, reach: &Reach) -> bool {
        !self.origins_needed(&self.input.files, reach).is_empty()
    }

    /// Observes the changed files' baselines even where no error asks for it, to count what was fixed.
    pub(super) async fn look_for_fixes(&self) {
        let (unit, excluded) = (self.input.unit(), &self.input.context.configuration.excluded);
        let own = self.changed_origins().filter(|path| path.is_in(&unit.folder) && !excluded.matches(path));
        if let Some(baseline) = self.baseline.as_ref().filter(|baseline| baseline.is_exact()) {
            let _ = baseline.observe(Urgency::Proof, own.collect()).await;
            self.save().await;
        }
    }

    /// Adds what is known of `files`. Those that have not been observed get the gap `pending`.
    pub(super) fn assess(&self, assessment: &mut Assessment, files: &[RelPath], pending: &Gap) {
        let (baseline, difference) = (self.baseline.as_ref(), &*self.input.difference);
        self.compare(assessment, &Comparison { baseline, difference, reach: self.reach() }, files, pending);
    }

    /// Those of `files` on which another checker may have more to say.
    pub(super) fn open_files(&self, files: &[RelPath]) -> Vec<RelPath> {
        let mut assessment = Assessment::default();
        self.assess(&mut assessment, files, &Gap::new(GapKind::Deadline, "", ""));
        let is_doubtful = |origin| {
            matches!(origin, Origin::Unattributed(Doubt::Pending | Doubt::BaselineFailed | Doubt::Masked))
        };
        let doubtful = assessment.findings.iter().filter(|finding| is_doubtful(finding.origin));
        let gaps = assessment.coverage.gaps.values().flatten();
        let mut open: Vec<_> = gaps.chain(doubtful.map(|finding| &finding.path)).cloned().collect();
        open.retain(|path| self.input.unit().has(path));
        open.sort();
        open.dedup();
        open
    }

    /// Assesses `files` against another earlier snapshot than the baseline.
    pub(super) async fn assess_against(
        &self,
        earlier: Arc<Snapshot>,
        files: &[RelPath],
    ) -> Option<Assessment> {
        let (input, checker, role) = (self.input.clone(), self.checker.clone(), self.role);
        let prepare = move |context: &Context| {
            let current = &input.difference.new;
            let is_whole = checker.is_batch() && input.inputs.have_moved(&earlier, current);
            let reach =
                if is_whole { Reach::Everything } else { reach(context, &input.inputs, &earlier, current) };
            let baseline = BaselineObserver::new(&checker, role, &earlier, &input.view.disk);
            Ok((baseline, Difference::new(earlier, current.clone()), reach))
        };
        let (baseline, difference, reach) = self.input.context.blocking(prepare).await.ok()?;
        let reached = files.iter().filter(|path| reach.contains(path) || !self.input.unit().has(path));
        let origins = reached.filter_map(|path| difference.origin(path).cloned());
        baseline.observe(Urgency::Foreground, origins.collect()).await.ok()?;
        let own: Vec<_> = files.iter().filter(|path| self.input.unit().has(path)).cloned().collect();
        let (mut assessment, unasked) = (Assessment::default(), Gap::new(GapKind::Deadline, "", ""));
        self.compare(
            &mut assessment,
            &Comparison { baseline: Some(&baseline), difference: &difference, reach: &reach },
            &own,
            &unasked,
        );
        Some(assessment)
    }

    /// Keeps what can serve as a baseline later.
    pub(super) async fn save(&self) {
        let current = self.checker.is_batch().then_some(&self.current);
        let ledgers: Vec<_> =
            self.baseline.iter().flat_map(BaselineObserver::ledgers).chain(current).cloned().collect();
        let _ = tokio::task::spawn_blocking(move || ledgers.iter().for_each(|ledger| ledger.save())).await;
    }

    /// A judge that has seen both trees needs no cutoff, and so is not misled by one.
    fn reach(&self) -> &Reach {
        let has_seen_both = self.checker.is_batch() && self.has_run_on_baseline() && !self.input.is_unchanged;
        if has_seen_both { &Reach::Everything } else { &self.input.reach }
    }

    fn compare(
        &self,
        assessment: &mut Assessment,
        comparison: &Comparison<'_>,
        files: &[RelPath],
        pending: &Gap,
    ) {
        let Comparison { baseline, difference, reach } = *comparison;
        let mut readable = Vec::with_capacity(files.len());
        for path in files {
            match self.input.unreadable.get(path).filter(|_| !self.can_do_without_text(path)) {
                Some(gap) if reach.contains(path) => assessment.coverage.add_gap(gap, path),
                Some(_) => {}
                None => readable.push(path.clone()),
            }
        }
        let (recorded, approximate): (Arc<Observations>, _) = baseline
            .map(|baseline| (baseline.recorded.observations(), baseline.approximate()))
            .unwrap_or_default();
        assessment.add(&Evidence {
            difference,
            files: &readable,
            other_places: &self.other_places(),
            reach,
            current: &self.current.observations(),
            baseline: &recorded,
            approximate: &approximate,
            unaffected_by_packages: baseline
                .map_or(&Unaffected::new(), |baseline| &baseline.unaffected_by_packages),
            has_baseline: baseline.is_some(),
            counts_warnings: self.input.context.settings().warnings,
            is_found_late: &|diagnostic| {
                self.checker.is_batch() && self.input.unit().subproject.is_found_late(diagnostic)
            },
            pending,
        });
    }

    /// A judge reads the disk itself. Text is needed only to follow old errors through a change.
    fn can_do_without_text(&self, path: &RelPath) -> bool {
        let difference = &self.input.difference;
        let is_on_disk =
            difference.new.files().get(path).is_some_and(|entry| entry.content != Content::Unreadable);
        self.checker.is_batch() && is_on_disk && !difference.is_changed(path)
    }

    /// Where a judge found errors outside the unit's files: in a package, in data, or with no file.
    fn other_places(&self) -> Vec<RelPath> {
        if !self.checker.is_batch() {
            return Vec::new();
        }
        let (unit, excluded) = (self.input.unit(), &self.input.context.configuration.excluded);
        let current = self.current.observations();
        let wrong = current.iter().filter(|(_, observation)| !observation.diagnostics().is_empty());
        let others = wrong
            .map(|(path, _)| path)
            .filter(|path| !unit.has(path) && (path.is_root() || !excluded.matches(path)));
        others.cloned().collect()
    }

    /// The old files whose observations it takes to judge the current ones of `files`.
    fn origins_needed(&self, files: &[RelPath], reach: &Reach) -> Vec<RelPath> {
        let (ProofInput { difference, context, inputs, .. }, current) =
            (&*self.input, self.current.observations());
        let other_places = self.other_places();
        let reached = || {
            let reached = files.iter().filter(|path| reach.contains(path)).chain(&other_places);
            reached.filter_map(|path| Some((path, current.get(path)?)))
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
        if difference
            .changes
            .iter()
            .any(|change| inputs.contains(&change.path) && !inputs.unit.is_source(&change.path))
        {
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
        let ProofInput { difference, inputs, .. } = &*self.input;
        let changed = difference.changes.iter().map(|change| &change.path);
        changed
            .filter(|path| {
                difference.old.contains(path) && inputs.contains(path) && inputs.unit.is_source(path)
            })
            // Our judge is silent on another unit's file. Recorded, that would hide its errors if it moved here.
            .filter(|path| inputs.unit.has(path) || !difference.new.contains(path))
            .cloned()
    }
}
