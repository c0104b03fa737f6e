//! Gets what a checker would have said about an earlier snapshot: recorded if possible, else by an
//! overlay in the warm server where that is known to be exact, else from a shadow.

use std::collections::BTreeMap;
use std::sync::Arc;

use lspsteer_checker::{Role, Unaffected, Unit};
use lspsteer_core::{Change, ChangeKind, Gap, GapKind, Observation, Observations, RelPath, Snapshot, View};

use super::unit_checker::{Moved, UnitChecker};
use crate::ledger::{Ledger, LedgerKind};
use crate::worker::Urgency;

/// With more changed files than this, a shadow is cheaper than the overlays.
const MOST_OVERLAYS: usize = 64;

/// A judge is asked about some files alone if they are at most one in this many.
const FEW_PART: usize = 4;

pub(super) struct BaselineObserver {
    checker: UnitChecker,
    role: Role,
    /// The earlier snapshot, with the old bytes of changed data files where git has them.
    snapshot: Arc<Snapshot>,
    disk: Arc<Snapshot>,
    pub(super) recorded: Arc<Ledger>,
    /// Takes new observations when today's packages or other files have to stand in for the snapshot's.
    approximate: Option<Arc<Ledger>>,
    pub(super) unaffected_by_packages: Unaffected,
    /// The old text of the changed sources, if the change did nothing but modify sources.
    overlays: Option<BTreeMap<RelPath, Arc<str>>>,
}

impl BaselineObserver {
    /// Blocks. `disk` is the tree now.
    pub(super) fn new(
        checker: &UnitChecker,
        role: Role,
        earlier: &Arc<Snapshot>,
        disk: &Arc<Snapshot>,
    ) -> Self {
        let UnitChecker { context, inputs, launch, .. } = checker;
        let (subproject, changes) = (&inputs.unit.subproject, inputs.changes(earlier, disk));
        let (snapshot, lost) = with_old_bytes(checker, earlier, &changes);
        let has_other_lockfile = changes.iter().any(|change| subproject.is_lockfile(&change.path));
        let has_other_stamps = inputs.have_stamps_changed(earlier, disk);
        let is_exact = lost.is_empty() && !has_other_lockfile && !has_other_stamps;

        let mut recorded = checker.ledger(earlier, LedgerKind::Exact);
        if has_other_lockfile && !has_other_stamps && recorded.observations().is_empty() {
            recorded = context
                .project
                .ledgers
                .recorded_with_other_stamps(inputs, launch, earlier)
                .unwrap_or(recorded);
        }
        let stand_ins = || {
            let mut files =
                disk.fingerprint(|path| subproject.is_lockfile(path) || lost.contains(path), |_| false);
            files.toggle("", inputs.fingerprint_of_stamps(disk));
            files
        };
        let are_only_packages_other = has_other_lockfile && lost.is_empty();
        let overlay = |change: &Change| {
            let is_plain_edit = change.kind == ChangeKind::Modified
                && subproject.is_source(&change.path)
                && disk.text(&change.path).is_some();
            Some((change.path.clone(), earlier.text(&change.path).filter(|_| is_plain_edit)?.clone()))
        };
        let may_overlay = is_exact
            && changes.len() <= MOST_OVERLAYS
            && (launch.capabilities.takes_unsaved_text || changes.is_empty());
        let observer = Self {
            checker: checker.clone(),
            role,
            snapshot,
            disk: disk.clone(),
            recorded,
            approximate: (!is_exact).then(|| checker.ledger(earlier, LedgerKind::Approximate(stand_ins()))),
            unaffected_by_packages: match are_only_packages_other {
                true => subproject.unaffected_by_packages(earlier, disk, &context.host()),
                false => Unaffected::new(),
            },
            overlays: may_overlay.then(|| changes.iter().map(overlay).collect()).flatten(),
        };
        observer.ledgers().for_each(|ledger| ledger.drop_failures());
        observer
    }

    pub(super) fn approximate(&self) -> Arc<Observations> {
        self.approximate.as_ref().map(|ledger| ledger.observations()).unwrap_or_default()
    }

    pub(super) fn is_exact(&self) -> bool {
        self.approximate.is_none()
    }

    pub(super) fn is_settled(&self, path: &RelPath) -> bool {
        self.ledgers().any(|ledger| ledger.is_settled(path))
    }

    /// `files` are paths in the earlier snapshot or, for a judge, other places where it can find errors.
    pub(super) async fn observe(&self, urgency: Urgency, mut files: Vec<RelPath>) -> Result<(), Moved> {
        let (own, is_batch) = (self.checker.unit(), self.checker.is_batch());
        files.retain(|path| (is_batch || self.snapshot.text(path).is_some()) && !self.is_settled(path));
        // A file of today's unit may have been another's then. Any other place is this unit's to answer for.
        let mut others: Vec<_> =
            files.extract_if(.., |path| is_batch && !own.has(path) && !self.is_gone(path)).collect();
        if self.recorded.is_settled(&own.folder) {
            // The recorded run named every place that had errors.
            self.recorded.record(others.drain(..).map(|path| (path, Observation::Final([].into()))));
        }
        if files.is_empty() && others.is_empty() {
            return Ok(());
        }
        let ledger = self.approximate.as_ref().unwrap_or(&self.recorded);
        // The project may have been split into other units then.
        let mut units = self.checker.context.units(&self.snapshot).to_vec();
        units.retain(|unit| unit.checker == own.checker);
        for unit in &units {
            let mut asked: Vec<_> = files.extract_if(.., |path| unit.has(path)).collect();
            if unit.folder == own.folder {
                asked.append(&mut others);
            }
            if asked.is_empty() {
                continue;
            }
            match self.place(unit).await {
                Ok((checker, view)) => checker.observe(urgency, &view, ledger, &asked).await?,
                Err(gap) => {
                    ledger.record(asked.into_iter().map(|path| (path, Observation::Missing(gap.clone()))))
                }
            }
        }
        ledger.record(files.into_iter().chain(others).map(|path| (path, Observation::Outside)));
        Ok(())
    }

    /// Spares a judge its whole run, if `files` are few and it can check them alone. Tells whether they are few.
    pub(super) async fn observe_few(&self, urgency: Urgency, mut files: Vec<RelPath>) -> bool {
        files.retain(|path| !self.is_settled(path));
        let (own, units) = (self.checker.unit(), self.checker.context.units(&self.snapshot));
        let is_worth_it = |unit: &&Unit| {
            (&unit.checker, &unit.folder) == (&own.checker, &own.folder)
                && files.len() <= unit.files.len() / FEW_PART
                && files.iter().all(|path| unit.has(path) && unit.is_source(path))
        };
        let unit = units.iter().find(is_worth_it).filter(|_| self.is_exact() && self.overlays.is_none());
        if let Some(unit) = unit.filter(|_| !files.is_empty())
            && let Ok((checker, view)) = self.place(unit).await
        {
            checker.observe_only(urgency, &view, &self.recorded, files.into()).await;
        }
        unit.is_some()
    }

    pub(super) fn ledgers(&self) -> impl Iterator<Item = &Arc<Ledger>> {
        std::iter::once(&self.recorded).chain(&self.approximate)
    }

    /// The view in which the live checker sees this snapshot, if there is one.
    pub(super) fn overlaid(&self) -> Option<View> {
        Some(View { disk: self.disk.clone(), overlays: self.overlays.clone()? })
    }

    fn is_gone(&self, path: &RelPath) -> bool {
        self.snapshot.contains(path) && !self.disk.contains(path)
    }

    async fn place(&self, unit: &Unit) -> Result<(UnitChecker, View), Gap> {
        if let Some(view) = self.overlaid().filter(|_| unit.folder == self.checker.unit().folder) {
            return Ok((self.checker.clone(), view));
        }
        let (context, role, inputs) = (&self.checker.context, self.role, self.checker.context.inputs(unit));
        let unit = unit.clone();
        let located = context.blocking(move |context| Ok(unit.locate(role, &context.host()))).await;
        let launch = located.ok().flatten().unwrap_or_else(|| {
            let reason = format!("{} did not check the project before this change", self.checker.launch.name);
            Err(Gap::new(GapKind::Setup, reason, ""))
        })?;
        let tools = &context.configuration.interest.tool_folders;
        let worker = context.project.pool.shadow(&inputs, &launch, &self.snapshot, &self.disk, tools);
        Ok((
            UnitChecker { context: context.clone(), inputs, launch, worker },
            View::of(self.snapshot.clone()),
        ))
    }
}

/// Blocks. A scan keeps only the hash of a data file. Also gives the changed files whose old bytes git lacks too.
fn with_old_bytes(
    checker: &UnitChecker,
    earlier: &Arc<Snapshot>,
    changes: &[Change],
) -> (Arc<Snapshot>, Vec<RelPath>) {
    let (mut recovered, mut lost) = (Vec::new(), Vec::new());
    for Change { path, .. } in changes {
        let Some(entry) = earlier.files().get(path).filter(|entry| !entry.content.is_kept()) else {
            continue;
        };
        match checker.context.with_commits(|commits| commits.recover(path, entry)) {
            Some(entry) => recovered.push((path.clone(), Some(entry))),
            None => lost.push(path.clone()),
        }
    }
    (if recovered.is_empty() { earlier.clone() } else { Arc::new(earlier.with(recovered)) }, lost)
}
