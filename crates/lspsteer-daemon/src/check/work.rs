//! The task behind a proof: it observes a unit's files in stages, and the baseline wherever they have errors.

use std::sync::Arc;

use lspsteer_core::{
    Assessment, Cause, Difference, Evidence, Gap, Observation, Observations, Reach, RelPath, Severity,
};
use lspsteer_lsp::CheckerKind;
use tokio::sync::watch;

use super::agenda::Agenda;
use super::past::Past;
use super::scope::Scope;
use super::station::{Moved, Station};
use crate::context::has_moved;
use crate::ledger::{Ledger, LedgerKind};
use crate::worker::{Claim, Urgency};

/// Whether a change of config took files out of the program is asked for this many of them.
const MOST_DROPPED_FILES: usize = 100;

pub(super) struct Work {
    pub(super) scope: Arc<Scope>,
    pub(super) station: Station,
    pub(super) current: Arc<Ledger>,
    pub(super) past: Option<Past>,
    pub(super) agenda: Agenda,
    /// The stage reached, and whether the tree has moved since.
    pub(super) progress: watch::Sender<(Stage, bool)>,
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

impl Work {
    pub(super) fn new(scope: &Arc<Scope>, station: Station, causes: &[Cause]) -> Self {
        let kind = if scope.view.overlays.is_empty() { LedgerKind::Exact } else { LedgerKind::Preview };
        let current = station.ledger(&scope.difference.new, kind);
        current.drop_failures();
        let past = scope.has_baseline.then(|| Past::new(&station, &scope.difference.old, &scope.view.disk));
        if let Some(past) = &past {
            current.inherit(&past.recorded, &station.unit, &scope.reach);
            if kind == LedgerKind::Exact {
                past.recorded.inherit(&current, &station.unit, &scope.reach);
            }
        }
        // The next ledger takes over from the one that was opened last.
        station.ledger(&scope.difference.new, kind);
        let agenda = Agenda::new(scope, &station.unit, causes);
        let progress = watch::Sender::new((Stage::Started, false));
        Self { scope: scope.clone(), station, current, past, agenda, progress }
    }

    pub(super) async fn run(self: Arc<Self>) {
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
        let Agenda { lead, quick, rest, .. } = &self.agenda;
        let reach_stage = |stage| self.progress.send_modify(|progress| progress.0 = stage);
        self.observe_before_and_after(Urgency::Foreground, lead).await?;
        self.observe_before_and_after(Urgency::Foreground, quick).await?;
        reach_stage(Stage::Quick);
        self.observe_before_and_after(Urgency::Proof, rest).await?;
        self.confirm_distant_errors().await?;
        reach_stage(Stage::Proved);
        if self.scope.view.overlays.is_empty() {
            self.prepare_for_next_edit();
            self.observe_current(&self.station.worker.claim(Urgency::Sweep), &self.scope.files).await?;
            self.save().await;
        }
        reach_stage(Stage::Swept);
        Ok(())
    }

    async fn observe_before_and_after(&self, urgency: Urgency, files: &[RelPath]) -> Result<(), Moved> {
        if files.is_empty() {
            return Ok(());
        }
        let claim = self.station.worker.claim(urgency);
        self.observe_current(&claim, files).await?;
        let Some(past) = &self.past else { return Ok(()) };
        past.observe(&self.station, urgency, &self.scope.view.disk, self.origins_needed(files)).await
    }

    async fn observe_current(&self, claim: &Claim, files: &[RelPath]) -> Result<(), Moved> {
        let Scope { view, reach, .. } = &*self.scope;
        // What the change cannot reach was the same in the baseline.
        let record_baseline = |observations: &[(RelPath, Observation)]| {
            let Some(past) = self.past.as_ref().filter(|_| view.overlays.is_empty()) else { return };
            let unreached = observations.iter().filter(|(path, observation)| {
                !reach.contains(path) && !matches!(observation, Observation::Missing(_))
            });
            past.recorded.record(unreached.cloned());
        };
        self.station.observe_and_tell(claim, view, &self.current, files, record_baseline).await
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
    pub(super) fn changed_origins(&self) -> impl Iterator<Item = RelPath> {
        let (difference, unit) = (&self.scope.difference, &self.station.unit);
        let changed = difference.changes.iter().map(|change| &change.path);
        changed
            .filter(|path| difference.old.contains(path) && unit.is_input(path) && unit.is_source(path))
            .cloned()
    }

    pub(super) fn assess(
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
            is_found_late: match self.station.launch.kind {
                CheckerKind::CargoCheck => lspsteer_cargo::is_found_late,
                CheckerKind::LanguageServer => |_| false,
            },
            pending,
        });
    }

    pub(super) async fn save(&self) {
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
