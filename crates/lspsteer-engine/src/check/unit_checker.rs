//! Has one checker observe files, and keeps its answers only if the tree did not move meanwhile.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use lspsteer_checker::{AskError, Earlier, Inputs, Launch, Report, Unit};
use lspsteer_core::{Gap, GapKind, Observation, Position, RelPath, Snapshot, View};
use tokio::time::Instant;

use super::input::unaffected;
use crate::context::Context;
use crate::inputs::{Reading, UnitInputs};
use crate::ledger::{Ledger, LedgerKind};
use crate::worker::{CheckerState, Claim, Urgency, Worker};

/// A chunk is what an urgent request may have to wait for, and what an edit may waste.
const CHUNK_TIME: Duration = Duration::from_millis(300);
const FIRST_CHUNK: usize = 12;
const SMALLEST_CHUNK: usize = 3;
const LARGEST_CHUNK: usize = 400;

/// A unit with its server or its judge, on the live tree or on a shadow.
#[derive(Clone)]
pub(crate) struct UnitChecker {
    pub(super) context: Context,
    pub(super) inputs: UnitInputs,
    pub(super) launch: Launch,
    pub(super) worker: Worker,
}

/// The checker's inputs on disk are no longer those of the snapshot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moved;

impl UnitChecker {
    /// Blocks. The unit's server and its judge, as far as they can look at `view`.
    pub(crate) fn locate(
        context: &Context,
        inputs: &UnitInputs,
        view: &View,
    ) -> [Option<Result<Self, Gap>>; 2] {
        let [server, judge] = context.locate(&inputs.unit);
        let judge = judge.filter(|_| view.overlays.is_empty() || server.is_none());
        [server, judge].map(|launch| launch.map(|launch| Self::live(context, inputs, launch?, view)))
    }

    pub(super) fn unit(&self) -> &Unit {
        &self.inputs.unit
    }

    pub(super) fn is_batch(&self) -> bool {
        self.launch.capabilities.is_batch
    }

    /// Blocks.
    pub(super) fn ledger(&self, snapshot: &Arc<Snapshot>, kind: LedgerKind) -> Arc<Ledger> {
        self.context.project.ledgers.open(&self.inputs, &self.launch, snapshot, kind, |other| {
            unaffected(&self.context, &self.inputs, other, snapshot)
        })
    }

    /// Blocks. The ledger of `view`, whose snapshot is `current`, ready to be asked again where it has failures.
    pub(crate) fn ledger_of_view(&self, view: &View, current: &Arc<Snapshot>) -> Arc<Ledger> {
        let ledger = self
            .ledger(current, if view.overlays.is_empty() { LedgerKind::Exact } else { LedgerKind::Preview });
        ledger.drop_failures();
        ledger
    }

    /// Has a server load the project, or take in an edit, by asking it about the first source among `paths`.
    /// It keeps what it works out, so nobody waits for the answer.
    pub(super) fn start_early<'a>(&self, view: &View, mut paths: impl Iterator<Item = &'a RelPath>) {
        let (capabilities, state) = (self.launch.capabilities, self.worker.vitals().state);
        let gains = state == CheckerState::Stopped
            || (state == CheckerState::Ready && capabilities.remembers_answers);
        if capabilities.checks_whole_project || !gains {
            return;
        }
        let is_checked = |path: &&RelPath| {
            self.unit().has(path)
                && self.unit().is_source(path)
                && view.text(path).is_some()
                && !self.context.configuration.excluded.matches(path)
        };
        if let Some(path) = paths.find(is_checked) {
            let (checker, view, chunk) = (self.clone(), view.clone(), Arc::from([path.clone()]));
            let claim = self.worker.claim(Urgency::Foreground);
            tokio::spawn(async move { checker.ask(&claim, &view, &chunk).await.map(drop) });
        }
    }

    /// Fills `ledger` in for `files`. A file that the checker fails on gets the gap.
    pub(crate) async fn observe(
        &self,
        urgency: Urgency,
        view: &View,
        ledger: &Ledger,
        files: &[RelPath],
    ) -> Result<(), Moved> {
        self.observe_and_tell(&self.worker.claim(urgency), view, ledger, files, |_| {}).await
    }

    /// `tell` hears of each chunk that a server has answered.
    pub(super) async fn observe_and_tell(
        &self,
        claim: &Claim,
        view: &View,
        ledger: &Ledger,
        files: &[RelPath],
        tell: impl Fn(&[(RelPath, Observation)]),
    ) -> Result<(), Moved> {
        if self.is_batch() {
            return self.observe_whole(claim, view, ledger, files).await;
        }
        let is_unknown = |path: &&RelPath| view.text(path).is_some() && !ledger.is_settled(path);
        let mut waiting = files.iter().filter(is_unknown).cloned().peekable();
        let mut size = FIRST_CHUNK;
        while waiting.peek().is_some() {
            let chunk: Arc<[RelPath]> = if self.launch.capabilities.checks_whole_project {
                waiting.by_ref().for_each(drop);
                self.unit().files.iter().filter(is_unknown).cloned().collect()
            } else {
                waiting.by_ref().take(size).collect()
            };
            let started = Instant::now();
            let answer = self.ask_unless_moved(claim, view, &chunk).await?;
            let (spent, by_checker) = (started.elapsed(), self.worker.vitals().last_job.unwrap_or_default());
            match answer {
                Ok(report) => {
                    let observations: Vec<_> =
                        report.files.into_iter().filter(|(path, _)| self.unit().has(path)).collect();
                    tell(&observations);
                    ledger.record(observations);
                }
                Err(gap) => record_gap(
                    ledger,
                    chunk.iter().cloned().chain(waiting.by_ref().collect::<Vec<_>>()),
                    &gap,
                ),
            }
            // Where a scan is slow, chunks grow until the scans are a small part of the time.
            let aim = CHUNK_TIME.max(spent.saturating_sub(by_checker).min(CHUNK_TIME) * 8);
            let aim = aim.as_secs_f64() / by_checker.as_secs_f64().max(0.001);
            size = ((size as f64 * aim.clamp(0.5, 6.0)) as usize).clamp(SMALLEST_CHUNK, LARGEST_CHUNK);
        }
        Ok(())
    }

    /// For a judge in a shadow: fills `ledger` in for `files` alone, if it can.
    pub(super) async fn observe_only(
        &self,
        urgency: Urgency,
        view: &View,
        ledger: &Ledger,
        files: Arc<[RelPath]>,
    ) {
        let (claim, asked, earlier) = (self.worker.claim(urgency), files.clone(), self.earlier_run(view));
        let answer = claim.run(&self.inputs, view, move |checker, view| {
            earlier.iter().for_each(|earlier| checker.recall(earlier));
            let files = asked.clone();
            Box::pin(async move { Ok(checker.observe_only(view, &files).await) })
        });
        if let Ok(Some(report)) = answer.await {
            let is_answer =
                |(path, observation): &(_, Observation)| files.contains(path) && observation.gap().is_none();
            ledger.record(report.files.into_iter().filter(is_answer));
        }
    }

    /// Replaces what `ledger` has on `files`. Tells whether the checker answered for them all.
    pub(super) async fn observe_again(
        &self,
        claim: &Claim,
        view: &View,
        ledger: &Ledger,
        files: &[RelPath],
    ) -> Result<bool, Moved> {
        let Ok(report) = self.ask_unless_moved(claim, view, &files.into()).await? else { return Ok(false) };
        let is_answered = report.files.values().all(Observation::is_settled);
        ledger.replace(report.files);
        Ok(is_answered)
    }

    /// What a server shows at each place, which is empty for nothing. `None` if it fails.
    pub(super) async fn hover_at(
        &self,
        claim: &Claim,
        view: &View,
        places: Arc<[(RelPath, Position)]>,
    ) -> Result<Option<Vec<String>>, Moved> {
        let started = SystemTime::now();
        let answer = claim.run(&self.inputs, view, move |checker, view| {
            let places = places.clone();
            Box::pin(async move {
                let files = BTreeSet::from_iter(places.iter().map(|(path, _)| path.clone()));
                let (navigator, mut shown) =
                    (checker.navigator(view, &Vec::from_iter(files)).await?, Vec::new());
                for (path, position) in places.iter() {
                    match navigator.hover(path, *position).await {
                        Err(AskError::Gap(gap)) => return Err(gap),
                        hover => shown.push(hover.ok().flatten().unwrap_or_default().declaration),
                    }
                }
                Ok(shown)
            })
        });
        let answer = answer.await.ok();
        self.confirm_unmoved(view, None, started).await.map(|()| answer)
    }

    /// Ends `work` as soon as any scan shows that the inputs are no longer those of `view`.
    pub(super) async fn unless_moved(
        context: &Context,
        inputs: &UnitInputs,
        view: &View,
        work: impl Future<Output = Result<(), Moved>>,
    ) -> Result<(), Moved> {
        let mut disk = context.project.disk.watch();
        let moved = async { disk.wait_for(|now| inputs.have_moved(&view.disk, now)).await.map(drop) };
        tokio::select! {
            biased;
            finished = work => finished,
            _ = moved => Err(Moved),
        }
    }

    fn live(context: &Context, inputs: &UnitInputs, launch: Launch, view: &View) -> Result<Self, Gap> {
        if view
            .overlays
            .keys()
            .any(|path| !launch.capabilities.takes_unsaved_text || !inputs.unit.is_source(path))
        {
            let reason = format!(
                "{} reads this file only from the disk, so it cannot preview unsaved content",
                launch.name
            );
            return Err(Gap::new(GapKind::Unprovable, reason, "save the file, then check"));
        }
        let worker = context.project.pool.live(&inputs.unit, &launch);
        Ok(Self { context: context.clone(), inputs: inputs.clone(), launch, worker })
    }

    /// Errors with no file are kept under the unit's folder. An answer there shows that the run is in the ledger.
    async fn observe_whole(
        &self,
        claim: &Claim,
        view: &View,
        ledger: &Ledger,
        files: &[RelPath],
    ) -> Result<(), Moved> {
        let (unit, _only_run) = (self.unit(), ledger.batch_run.acquire().await);
        let own = files.iter().filter(|path| unit.has(path)).chain([&unit.folder]);
        if !own.clone().all(|path| ledger.is_settled(path)) {
            match self.ask_unless_moved(claim, view, &unit.files).await? {
                Ok(Report { files, project, parts, .. }) => {
                    if let Some(parts) = parts {
                        self.context.project.ledgers.keep_parts(
                            &self.inputs,
                            &self.launch,
                            &view.disk,
                            parts,
                        );
                    }
                    // It overrules any run on a few files.
                    let (known, files): (Vec<_>, Vec<_>) =
                        files.into_iter().partition(|(path, _)| ledger.is_settled(path));
                    ledger.replace(known);
                    ledger.record(
                        files.into_iter().chain([(unit.folder.clone(), Observation::Final(project.into()))]),
                    );
                }
                Err(gap) => {
                    record_gap(ledger, unit.files.iter().chain(files).chain([&unit.folder]).cloned(), &gap)
                }
            }
        }
        if ledger.is_settled(&unit.folder) {
            let others = files.iter().filter(|path| !unit.has(path));
            ledger.record(others.map(|path| (path.clone(), Observation::Final([].into()))));
        }
        Ok(())
    }

    /// Also learns what the checker read.
    async fn ask_unless_moved(
        &self,
        claim: &Claim,
        view: &View,
        chunk: &Arc<[RelPath]>,
    ) -> Result<Result<Report, Gap>, Moved> {
        let started = SystemTime::now();
        let mut answer = self.ask(claim, view, chunk).await;
        let read = answer.as_mut().ok().and_then(|report| report.inputs.take());
        self.confirm_unmoved(view, read, started).await.map(|()| answer)
    }

    async fn confirm_unmoved(
        &self,
        view: &View,
        read: Option<Inputs>,
        started: SystemTime,
    ) -> Result<(), Moved> {
        let (checker, seen) = (self.clone(), view.disk.clone());
        let is_unmoved = self.context.blocking(move |_| checker.is_unmoved(&seen, read, started));
        if is_unmoved.await.unwrap_or(false) { Ok(()) } else { Err(Moved) }
    }

    /// Blocks.
    fn is_unmoved(&self, seen: &Snapshot, read: Option<Inputs>, started: SystemTime) -> anyhow::Result<bool> {
        let (context, unit) = (&self.context, self.unit());
        let has_moved = |inputs: &UnitInputs| {
            anyhow::Ok(!self.worker.is_shadow() && inputs.have_moved(seen, &*context.scan_here()?))
        };
        let Some(inputs) = read.map(|read| self.worker.in_project(read)) else {
            return Ok(!has_moved(&self.inputs)?);
        };
        // What it read of a tree that was changing belongs to no state.
        if has_moved(&self.inputs)? {
            return Ok(false);
        }
        let unwatched =
            context.project.disk.inputs.learn(&Reading { unit, inputs: &inputs, snapshot: seen, started });
        unwatched.recent_write.inspect(|time| self.distrust_servers(seen, *time));
        Ok(!unwatched.is_run_stale && !has_moved(&context.inputs(unit))?)
    }

    /// Blocks. Drops what servers may have made of a file that was written at `time`, while nobody watched it.
    fn distrust_servers(&self, seen: &Snapshot, time: SystemTime) {
        let (project, unit) = (&self.context.project, self.unit());
        let (own, stamps) = (self.launch.identity, self.inputs.fingerprint_of_stamps(seen));
        project.ledgers.forget(&self.inputs, |key| key.checker != own && key.stamps == stamps);
        let is_stale = |worker: &Worker| {
            !worker.launch.capabilities.is_batch
                && worker.launch.identity != own
                && (&worker.unit.checker, &worker.unit.folder) == (&unit.checker, &unit.folder)
                && worker.vitals().started.is_some_and(|started| started < time)
        };
        for worker in project.pool.workers().into_iter().filter(is_stale) {
            drop(worker.stop("a file that it may have read has changed"));
        }
    }

    fn earlier_run(&self, view: &View) -> Option<Earlier> {
        let inputs = self.is_batch().then(|| self.context.inputs(self.unit()))?;
        self.context.project.ledgers.earlier_run(&inputs, &self.launch, &view.disk)
    }

    /// The report has an observation for each file of `chunk`.
    async fn ask(&self, claim: &Claim, view: &View, chunk: &Arc<[RelPath]>) -> Result<Report, Gap> {
        let (files, earlier, usual_time) =
            (chunk.clone(), self.earlier_run(view), self.worker.vitals().last_job);
        let answer = claim.run(&self.inputs, view, move |checker, view| {
            earlier.iter().for_each(|earlier| checker.recall(earlier));
            let files = files.clone();
            Box::pin(async move { checker.observe(view, &files).await })
        });
        let mut report = answer.await?;
        if report.is_abridged {
            self.worker.expect_at_least(usual_time);
        }
        let skipped = || {
            Gap::new(
                GapKind::Failed,
                format!("{} skipped the file", self.launch.name),
                "run `lspsteer restart`",
            )
        };
        for path in chunk.iter() {
            report.files.entry(path.clone()).or_insert_with(|| Observation::Missing(skipped()));
        }
        Ok(report)
    }
}

fn record_gap(ledger: &Ledger, files: impl Iterator<Item = RelPath>, gap: &Gap) {
    ledger.record(files.map(|path| (path, Observation::Missing(gap.clone()))));
}
