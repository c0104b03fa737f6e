//! Has one checker observe files, chunk by chunk, and keeps a chunk only if the tree did not move meanwhile.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use lspsteer_core::{Gap, GapKind, Observation, RelPath, Snapshot, View};
use lspsteer_ipc::status::ServerState;
use lspsteer_lsp::{Launch, Unit};
use tokio::time::Instant;

use super::scope::reach;
use crate::context::{Context, has_moved};
use crate::ledger::{Ledger, LedgerKind};
use crate::worker::{Claim, Urgency, Worker};

/// A chunk is what an urgent request may have to wait for, and what an edit may waste.
const CHUNK_TIME: Duration = Duration::from_millis(300);
const FIRST_CHUNK: usize = 12;
const SMALLEST_CHUNK: usize = 3;
const LARGEST_CHUNK: usize = 400;

/// A unit with its checker, on the live tree or on a shadow.
#[derive(Clone)]
pub(crate) struct Station {
    pub(crate) context: Context,
    pub(crate) unit: Unit,
    pub(crate) launch: Launch,
    pub(crate) worker: Worker,
}

/// The checker's inputs on disk are no longer those of the snapshot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moved;

impl Station {
    pub(crate) fn live(context: &Context, unit: &Unit, view: &View) -> Result<Self, Gap> {
        let launch = context.resolve(unit)?;
        if view.overlays.keys().any(|path| !launch.supports_overlays || !unit.is_source(path)) {
            let reason = format!(
                "{} reads this file only from the disk, so it cannot preview unsaved content",
                launch.name
            );
            return Err(Gap::new(GapKind::Unprovable, reason, "save the file, then check"));
        }
        let worker = context.engine.pool.live(context, unit, &launch);
        Ok(Self { context: context.clone(), unit: unit.clone(), launch, worker })
    }

    /// Blocks.
    pub(crate) fn ledger(&self, snapshot: &Arc<Snapshot>, kind: LedgerKind) -> Arc<Ledger> {
        self.context.engine.ledgers.open(&self.unit, &self.launch, snapshot, kind, |other| {
            reach(&self.context, &self.unit, other, snapshot)
        })
    }

    /// Has a server that is not running load the project, by asking it about the first source among `paths`.
    /// It keeps what it works out, so nobody waits for the answer.
    pub(super) fn start_early<'a>(&self, view: &View, mut paths: impl Iterator<Item = &'a RelPath>) {
        if self.launch.checks_whole_project || self.worker.vitals().state != ServerState::Stopped {
            return;
        }
        let is_checked = |path: &&RelPath| {
            self.unit.has(path)
                && self.unit.is_source(path)
                && view.text(path).is_some()
                && !self.context.setup.excluded.matches(path)
        };
        if let Some(path) = paths.find(is_checked) {
            let (station, view, chunk) = (self.clone(), view.clone(), Arc::from([path.clone()]));
            let claim = self.worker.claim(Urgency::Foreground);
            tokio::spawn(async move { station.ask(&claim, &view, &chunk).await.map(drop) });
        }
    }

    /// Fills `ledger` in for `files`. A file that the checker fails on gets the gap.
    pub(crate) async fn observe(
        &self,
        claim: &Claim,
        view: &View,
        ledger: &Ledger,
        files: &[RelPath],
    ) -> Result<(), Moved> {
        self.observe_and_tell(claim, view, ledger, files, |_| {}).await
    }

    pub(super) async fn observe_and_tell(
        &self,
        claim: &Claim,
        view: &View,
        ledger: &Ledger,
        files: &[RelPath],
        tell: impl Fn(&[(RelPath, Observation)]),
    ) -> Result<(), Moved> {
        let is_unknown = |path: &&RelPath| view.text(path).is_some() && !ledger.is_settled(path);
        let mut waiting = files.iter().filter(is_unknown).cloned().peekable();
        let mut size = FIRST_CHUNK;
        while waiting.peek().is_some() {
            let chunk: Arc<[RelPath]> = if self.launch.checks_whole_project {
                waiting.by_ref().for_each(drop);
                self.unit.files.iter().filter(is_unknown).cloned().collect()
            } else {
                waiting.by_ref().take(size).collect()
            };
            let started = Instant::now();
            let answer = self.ask(claim, view, &chunk).await;
            let answered = Instant::now();
            self.ensure_unmoved(view).await?;
            match answer {
                Ok(observations) => {
                    tell(&observations);
                    ledger.record(observations);
                }
                Err(gap) => {
                    ledger.record(
                        chunk
                            .iter()
                            .cloned()
                            .chain(waiting.by_ref().collect::<Vec<_>>())
                            .map(|path| (path, Observation::Missing(gap.clone()))),
                    );
                }
            }
            // Where a scan is slow, chunks grow until the scans are a small part of the time.
            let aim = CHUNK_TIME.max(answered.elapsed() * 8).as_secs_f64()
                / (answered - started).as_secs_f64().max(0.001);
            size = ((size as f64 * aim.clamp(0.5, 6.0)) as usize).clamp(SMALLEST_CHUNK, LARGEST_CHUNK);
        }
        Ok(())
    }

    /// Replaces what `ledger` has on `files`. If the checker fails, that stays.
    pub(super) async fn observe_again(
        &self,
        claim: &Claim,
        view: &View,
        ledger: &Ledger,
        files: &[RelPath],
    ) -> Result<(), Moved> {
        let answer = self.ask(claim, view, &files.into()).await;
        self.ensure_unmoved(view).await?;
        ledger.replace(answer.unwrap_or_default());
        Ok(())
    }

    async fn ensure_unmoved(&self, view: &View) -> Result<(), Moved> {
        let is_unmoved = self.worker.is_shadow
            || self.context.scan().await.is_ok_and(|now| !has_moved(&self.unit, &view.disk, &now));
        if is_unmoved { Ok(()) } else { Err(Moved) }
    }

    /// Gives exactly one observation for each file of `chunk`.
    async fn ask(
        &self,
        claim: &Claim,
        view: &View,
        chunk: &Arc<[RelPath]>,
    ) -> Result<Vec<(RelPath, Observation)>, Gap> {
        let (unit, files) = (self.unit.clone(), chunk.clone());
        let answer = claim.run(&self.unit, view, move |checker, view| {
            let (unit, files) = (unit.clone(), files.clone());
            Box::pin(async move { checker.observe(&unit, view, &files).await })
        });
        let mut answers: HashMap<_, _> = answer.await?.into_iter().collect();
        let skipped = || {
            Observation::Missing(Gap::new(
                GapKind::Failed,
                format!("{} skipped the file", self.launch.name),
                "run `lspsteer restart`",
            ))
        };
        Ok(chunk.iter().map(|path| (path.clone(), answers.remove(path).unwrap_or_else(skipped))).collect())
    }
}
