//! Gets what a checker would have said about an earlier snapshot: recorded if possible, else by an
//! overlay in the warm server where that is known to be exact, else from a shadow.

use std::collections::BTreeMap;
use std::sync::Arc;

use lspsteer_core::{ChangeKind, Content, Observation, Observations, RelPath, Snapshot, View};
use lspsteer_lsp::Unit;

use super::station::{Moved, Station};
use crate::context::have_packages_changed;
use crate::ledger::{Ledger, LedgerKind};
use crate::worker::Urgency;

/// With more changed files than this, a shadow is cheaper than the overlays.
const MOST_OVERLAYS: usize = 64;

pub(super) struct Past {
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) recorded: Arc<Ledger>,
    /// Takes new observations when today's packages or lockfiles are not the snapshot's.
    approximate: Option<Arc<Ledger>>,
    /// The old text of the changed sources, if the change did nothing but modify sources.
    overlays: Option<BTreeMap<RelPath, Arc<str>>>,
}

impl Past {
    /// Blocks.
    pub(super) fn new(station: &Station, snapshot: &Arc<Snapshot>, disk: &Snapshot) -> Self {
        let unit = &station.unit;
        let changes: Vec<_> =
            disk.changes_since(snapshot).into_iter().filter(|change| unit.is_input(&change.path)).collect();
        let is_lost = |path: &RelPath| {
            snapshot
                .files()
                .get(path)
                .is_some_and(|entry| matches!(entry.content, Content::Unread | Content::TooLarge))
        };
        let is_exact = !have_packages_changed(unit, snapshot, disk)
            && !changes.iter().any(|change| {
                unit.is_lockfile(&change.path) || (is_lost(&change.path) && !unit.is_source(&change.path))
            });
        let environment =
            || disk.fingerprint(|path| unit.is_lockfile(path), |folder| unit.uses_packages(folder));

        let overlay = |change: &lspsteer_core::Change| {
            let is_plain_edit = change.kind == ChangeKind::Modified
                && unit.is_source(&change.path)
                && disk.text(&change.path).is_some();
            Some((change.path.clone(), snapshot.text(&change.path).filter(|_| is_plain_edit)?.clone()))
        };
        let may_overlay = is_exact
            && changes.len() <= MOST_OVERLAYS
            && (station.launch.supports_overlays || changes.is_empty());
        let past = Self {
            snapshot: snapshot.clone(),
            recorded: station.ledger(snapshot, LedgerKind::Exact),
            approximate: (!is_exact)
                .then(|| station.ledger(snapshot, LedgerKind::Approximate(environment()))),
            overlays: may_overlay.then(|| changes.iter().map(overlay).collect()).flatten(),
        };
        past.ledgers().for_each(|ledger| ledger.drop_failures());
        past
    }

    pub(super) fn approximate(&self) -> Arc<Observations> {
        self.approximate.as_ref().map(|ledger| ledger.observations()).unwrap_or_default()
    }

    /// Whether observing this snapshot costs little.
    pub(super) fn is_cheap(&self, station: &Station) -> bool {
        self.approximate.is_none() && !station.launch.checks_whole_project
    }

    /// `files` are paths in the earlier snapshot. `disk` is the tree now.
    pub(super) async fn observe(
        &self,
        station: &Station,
        urgency: Urgency,
        disk: &Arc<Snapshot>,
        mut files: Vec<RelPath>,
    ) -> Result<(), Moved> {
        files.retain(|path| {
            self.snapshot.text(path).is_some() && !self.ledgers().any(|ledger| ledger.is_settled(path))
        });
        if files.is_empty() {
            return Ok(());
        }
        let (context, ledger) = (&station.context, self.approximate.as_ref().unwrap_or(&self.recorded));
        // The project may have been split into other units then.
        for unit in context.units(&self.snapshot).iter().filter(|unit| unit.language == station.unit.language)
        {
            let own: Vec<_> = files.extract_if(.., |path| unit.has(path)).collect();
            if own.is_empty() {
                continue;
            }
            match self.place(station, unit, disk) {
                Ok((station, view)) => {
                    station.observe(&station.worker.claim(urgency), &view, ledger, &own).await?
                }
                Err(gap) => {
                    ledger.record(own.into_iter().map(|path| (path, Observation::Missing(gap.clone()))))
                }
            }
        }
        ledger.record(files.into_iter().map(|path| (path, Observation::Outside)));
        Ok(())
    }

    pub(super) fn ledgers(&self) -> impl Iterator<Item = &Arc<Ledger>> {
        std::iter::once(&self.recorded).chain(&self.approximate)
    }

    /// The view in which the warm server sees this snapshot, if there is one.
    pub(super) fn overlaid_on(&self, disk: &Arc<Snapshot>) -> Option<View> {
        Some(View { disk: disk.clone(), overlays: self.overlays.clone()? })
    }

    fn place(
        &self,
        station: &Station,
        unit: &Unit,
        disk: &Arc<Snapshot>,
    ) -> Result<(Station, View), lspsteer_core::Gap> {
        if let Some(view) = self.overlaid_on(disk).filter(|_| unit.folder == station.unit.folder) {
            return Ok((station.clone(), view));
        }
        let context = &station.context;
        let launch = context.resolve(unit)?;
        let worker = context.engine.pool.shadow(context, unit, &launch, &self.snapshot, disk);
        Ok((
            Station { context: context.clone(), unit: unit.clone(), launch, worker },
            View::of(self.snapshot.clone()),
        ))
    }
}
