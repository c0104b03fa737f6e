//! What can be asked of a proof, and whom it asks for that: the unit's warm server or its judge.

use std::pin::pin;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::future::{Either, select};
use lspsteer_core::{Observation, Position, Reach, RelPath};
use tokio::sync::OnceCell;

use super::agenda::FEW_FILES;
use super::rounds;
use super::run::CheckerRun;
use super::runs::Runs;
use super::unit_checker::Moved;
use crate::worker::Urgency;

/// A judge that takes less than this is asked at every stop.
const QUICK_JUDGE: Duration = Duration::from_secs(3);
/// With no more files than this, a quick judge's second run costs too little to be worth saving.
pub(super) const SMALL_UNIT: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Goal {
    /// The changed files, those with open findings, and those that mention what changed. The server answers.
    Quick,
    /// Every file that the change can reach. The verdict is known.
    Proved,
    /// Every file, so the old errors are counted.
    Swept,
    /// Whatever a stop will need, but for a quick judge's run that another edit is likely to throw away.
    ReadyForStop,
    /// The judge has compared both trees whole, and overruled the server if they differ.
    Audited,
    /// Both have seen every file, so the server is loaded and either has its next baseline.
    Warmed,
}

/// The steps that several goals share are taken once.
pub(super) struct Prover {
    pub(super) runs: Runs,
    quick: OnceCell<()>,
    proved: OnceCell<()>,
    judged: OnceCell<()>,
    overruled: OnceCell<()>,
}

impl Prover {
    pub(super) fn new(runs: Runs) -> Self {
        let step = OnceCell::new;
        Self { runs, quick: step(), proved: step(), judged: step(), overruled: step() }
    }

    /// `urgency` is that of a judge's run, which cannot give way once it has begun.
    pub(super) async fn reach(&self, goal: Goal, urgency: Urgency) -> Result<(), Moved> {
        match goal {
            Goal::Quick => self.quick().await,
            Goal::Proved => self.prove().await,
            Goal::Swept => self.sweep().await,
            Goal::ReadyForStop => self.get_ready_for_stop(urgency).await,
            Goal::Audited => self.judge(urgency, &Reach::Everything).await,
            Goal::Warmed => self.warm(urgency).await,
        }
    }

    pub(super) fn is_proved(&self) -> bool {
        self.proved.initialized()
    }

    /// Whether the proof would be the server's.
    pub(super) fn is_for_server(&self) -> bool {
        !self.prefers_judge(&self.runs.agenda.files())
    }

    pub(super) fn has_quick_judge(&self) -> bool {
        self.runs.judge().and_then(CheckerRun::last_time).is_some_and(|time| time < QUICK_JUDGE)
    }

    pub(super) fn has_cheap_judge(&self) -> bool {
        self.has_quick_judge() && self.runs.input.files.len() <= SMALL_UNIT
    }

    async fn get_ready_for_stop(&self, urgency: Urgency) -> Result<(), Moved> {
        let is_put_off = self.runs.agenda.is_growing && self.has_quick_judge() && !self.has_cheap_judge();
        if is_put_off && !self.is_for_server() {
            return Ok(());
        }
        self.sweep().await?;
        if is_put_off || !self.has_quick_judge() {
            return Ok(());
        }
        self.judge(urgency, &Reach::Everything).await
    }

    async fn quick(&self) -> Result<(), Moved> {
        let (agenda, reach) = (&self.runs.agenda, &self.runs.input.reach);
        let quick = self.quick.get_or_try_init(|| async {
            if let Some(server) = self.runs.server() {
                server.observe(Urgency::Foreground, &agenda.lead, reach).await?;
                server.observe(Urgency::Foreground, &agenda.quick, reach).await?;
            }
            // A note waits for the judge only where the server gave no answer.
            let has_answered = |server: &CheckerRun| {
                unknown(server, &agenda.quick) == 0 && self.is_all_for_server(&agenda.quick)
            };
            if agenda.quick.is_empty() || self.runs.server().is_some_and(has_answered) {
                return Ok(());
            }
            self.judge(Urgency::Proof, reach).await
        });
        quick.await.copied()
    }

    async fn prove(&self) -> Result<(), Moved> {
        let files = self.runs.agenda.files();
        let proved = self.proved.get_or_try_init(|| async {
            if self.runs.input.is_unchanged && files.is_empty() {
                return Ok(());
            }
            if let Some(server) =
                self.runs.server().filter(|_| !self.runs.judge().is_some_and(CheckerRun::has_run))
            {
                rounds::narrow(server, &files).await?;
            }
            if self.prefers_judge(&files) {
                self.judge(Urgency::Proof, &self.runs.input.reach).await?;
                self.serve(&self.left_by_judge(files)).await
            } else {
                self.quick().await?;
                self.serve(&self.runs.agenda.rest).await?;
                self.fall_back_to_judge(&files).await
            }
        });
        proved.await.copied()
    }

    async fn sweep(&self) -> Result<(), Moved> {
        self.prove().await?;
        let (input, server) = (&self.runs.input, self.runs.server());
        if !input.view.overlays.is_empty() {
            return Ok(());
        }
        let is_served =
            |server: &CheckerRun| server.checker.worker.is_warm() || unknown(server, &input.files) == 0;
        if !server.is_some_and(is_served) || !self.is_all_for_server(&input.files) {
            self.judge(Urgency::Proof, &input.reach).await?;
        }
        self.sweep_server(&self.left_by_judge(input.files.clone())).await?;
        if let Some(server) =
            server.filter(|server| input.context.works_in_background() && !server.checker.worker.is_warm())
        {
            server.checker.start_early(&input.view, self.runs.agenda.quick.iter());
        }
        Ok(())
    }

    async fn warm(&self, urgency: Urgency) -> Result<(), Moved> {
        let input = &self.runs.input;
        if let Some(server) = self
            .runs
            .server()
            .filter(|server| !server.checker.worker.is_warm() && unknown(server, &input.files) == 0)
        {
            // A recorded baseline leaves the sweep nothing to start it for.
            let observed = server.current.observations();
            let is_in_program = |path: &&RelPath| matches!(observed.get(*path), Some(Observation::Final(_)));
            server.checker.start_early(&input.view, input.files.iter().filter(is_in_program));
        }
        tokio::try_join!(self.judge(urgency, &input.reach), self.sweep_server(&input.files))?;
        self.prove().await
    }

    /// A server is the quicker way only while it is loaded and the reach is narrow.
    fn prefers_judge(&self, files: &[RelPath]) -> bool {
        let input = &self.runs.input;
        let (Some(server), Some(judge)) = (self.runs.server(), self.runs.judge()) else {
            return self.runs.server().is_none();
        };
        let unknown = unknown(server, files);
        let is_cold = unknown > 0 && !server.checker.worker.is_warm();
        let is_wide = input.reach == Reach::Everything
            || unknown * 2 > input.files.len()
            || input.files.len() <= FEW_FILES;
        // Each edit throws a judge's run away, whereas a server's work adds up.
        let is_slow = judge.last_time().is_some_and(|time| time > input.context.settings().timeouts.stop / 2);
        let needs_judge = input.is_beyond_server || !self.is_all_for_server(files);
        needs_judge || judge.has_run() || is_cold || (is_wide && !is_slow)
    }

    fn is_all_for_server(&self, files: &[RelPath]) -> bool {
        files.iter().all(|path| self.runs.input.is_for_server(path))
    }

    /// Runs the judge on the tree, and on the baseline if files in `reach` have errors.
    async fn judge(&self, urgency: Urgency, reach: &Reach) -> Result<(), Moved> {
        let (Some(judge), input) = (self.runs.judge(), &self.runs.input) else { return Ok(()) };
        self.runs.is_judge_asked.store(true, Ordering::Relaxed);
        let claim = judge.checker.worker.claim(urgency);
        let reach = if input.is_beyond_server { &Reach::Everything } else { reach };
        let on_tree = async {
            judge.observe_current(&claim, &input.files).await?;
            if urgency == Urgency::Proof && !judge.has_run_on_baseline() {
                self.load_server_for_types(judge);
            }
            Ok(())
        };
        let first_runs = async {
            if urgency == Urgency::Sweep || !self.has_core_for_baseline(judge) {
                return on_tree.await;
            }
            match select(pin!(on_tree), pin!(judge.judge_baseline_ahead(urgency, reach))).await {
                Either::Left((Ok(()), ahead)) if judge.needs_baseline(reach) => {
                    ahead.await;
                    Ok(())
                }
                Either::Left((outcome, _)) => outcome,
                Either::Right(((), on_tree)) => on_tree.await,
            }
        };
        self.judged.get_or_try_init(|| first_runs).await?;
        let reach =
            if self.has_cheap_judge() || judge.has_run_on_baseline() { &Reach::Everything } else { reach };
        judge
            .judge_baseline(urgency, reach, |path| self.runs.agenda.is_unrelated(&input.difference, path))
            .await?;
        judge.save().await;
        if let Some(server) = self.runs.server().filter(|_| self.runs.disagree()) {
            self.overruled.get_or_init(|| overrule(server)).await;
        }
        Ok(())
    }

    /// Whether the judge has seen neither tree, and can take both in the time of one.
    fn has_core_for_baseline(&self, judge: &CheckerRun) -> bool {
        let input = &self.runs.input;
        judge.checker.launch.capabilities.uses_one_core
            && !(input.is_unchanged || judge.has_run() || judge.has_run_on_baseline())
            && input.files.len() > SMALL_UNIT
            && std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1)
    }

    /// Errors near the change are likely to be new, and their types are then wanted as soon as the baseline shows that.
    fn load_server_for_types(&self, judge: &CheckerRun) {
        let (input, judged) = (&self.runs.input, judge.current.observations());
        let has_errors =
            |path: &&RelPath| judged.get(*path).is_some_and(|found| !found.diagnostics().is_empty());
        if let Some(server) = self.runs.server().filter(|server| !server.checker.worker.is_warm())
            && let Some(path) =
                self.runs.agenda.quick.iter().filter(|path| input.unit().is_source(path)).find(has_errors)
            && input.context.settings().note_types
        {
            let (checker, view, places) =
                (server.checker.clone(), input.view.clone(), [(path.clone(), Position::START)]);
            tokio::spawn(async move {
                checker.hover_at(&checker.worker.claim(Urgency::Foreground), &view, places.into()).await
            });
        }
    }

    async fn fall_back_to_judge(&self, files: &[RelPath]) -> Result<(), Moved> {
        let is_open =
            |server: &CheckerRun| self.runs.judge().is_some() && !server.open_files(files).is_empty();
        if files.is_empty() || !self.runs.server().is_none_or(is_open) {
            return Ok(());
        }
        self.judge(Urgency::Proof, &self.runs.input.reach).await
    }

    fn left_by_judge(&self, mut files: Vec<RelPath>) -> Vec<RelPath> {
        if let Some(left) = self.runs.judge().map(|judge| self.runs.left_by_judge(judge)) {
            files.retain(|path| left.binary_search(path).is_ok());
        }
        files
    }

    async fn serve(&self, files: &[RelPath]) -> Result<(), Moved> {
        let Some(server) = self.runs.server().filter(|_| !files.is_empty()) else { return Ok(()) };
        server.observe(Urgency::Proof, files, &self.runs.input.reach).await?;
        self.runs.second_look.take(server, &self.runs.agenda).await
    }

    async fn sweep_server(&self, files: &[RelPath]) -> Result<(), Moved> {
        let (Some(server), input) = (self.runs.server(), self.runs.input.clone()) else { return Ok(()) };
        if input.context.works_in_background() && input.context.settings().early_cutoff {
            tokio::task::spawn_blocking(move || {
                input.unit().subproject.prepare(input.unit(), &input.difference.new, &input.context.host())
            });
        }
        server.observe_current(&server.checker.worker.claim(Urgency::Sweep), files).await?;
        server.save().await;
        Ok(())
    }
}

/// How many of `files` the server would have to be asked about.
fn unknown(server: &CheckerRun, files: &[RelPath]) -> usize {
    let observed = server.current.observations();
    let is_unknown = |path: &&RelPath| !observed.get(*path).is_some_and(Observation::is_settled);
    files
        .iter()
        .filter(is_unknown)
        .filter(|path| server.input.view.text(path).is_some() && server.input.is_for_server(path))
        .count()
}

/// Drops all that the server has said, and has it start afresh when it is next needed.
async fn overrule(server: &CheckerRun) {
    let (checker, project) = (&server.checker, &server.input.context.project);
    tracing::warn!("the audit of {} disagreed with {}", checker.unit().folder, server.name());
    project.audit_disagreements.fetch_add(1, Ordering::Relaxed);
    project.ledgers.forget(&checker.inputs, |key| key.checker == checker.launch.identity);
    checker.worker.stop("the audit found its answers wrong").await;
}
