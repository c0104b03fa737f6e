//! `lspsteer check`: waits for the whole proof, and starts over if the tree moves under it.

use std::sync::Arc;
use std::time::Duration;

use lspsteer_core::{Problem, RelPath, Snapshot, View};
use lspsteer_ipc::report::Report;
use lspsteer_ipc::{CheckRequest, Progress};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use super::{Baseline, ConfigProblems, project_path};
use crate::check::{Breadth, Check, Findings, Presentation, Question, Stage, Waited};
use crate::context::Context;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// A verdict that is proved waits for the count of old errors only while the check is younger than this.
const COUNTING_TIME: Duration = Duration::from_secs(15);
/// Enough for a server that only gives types to load.
const TYPES_TIME: Duration = Duration::from_secs(8);

pub(super) async fn check(
    context: &Context,
    config: &ConfigProblems,
    request: CheckRequest,
    progress: mpsc::Sender<Progress>,
) -> anyhow::Result<Report> {
    let deadline = Instant::now() + request.timeout.unwrap_or(context.settings().timeouts.check);
    let counting_ends = deadline.min(Instant::now() + COUNTING_TIME);
    let within = request.paths.iter().map(|path| project_path(path)).collect::<Result<Vec<_>, _>>()?;
    loop {
        let revision = request.base.clone();
        let (disk, baseline) =
            context.blocking(move |context| scan_and_find_baseline(context, revision.as_deref())).await?;
        let exists = |path: &RelPath| {
            path.to_absolute(context.root()).exists()
                || baseline.snapshot.iter().flat_map(|old| old.files().keys()).any(|old| old.is_in(path))
        };
        if let Some(unknown) = within.iter().find(|path| !exists(path)) {
            return Err(Problem::new(format!("{unknown} is not a file or folder of the project")).into());
        }
        // With no change at all, the useful work is to record the baseline and count its errors.
        let is_unchanged = baseline.snapshot.as_ref().is_some_and(|old| old.id() == disk.id());
        let breadth = if request.all {
            Breadth::Project
        } else if is_unchanged {
            Breadth::WarmUp
        } else {
            Breadth::Change
        };
        let question = Question::new(baseline.snapshot.clone(), View::of(disk), breadth);
        let mut check = Check::start(context, question).await?;
        let mut waited = wait_and_tell(&mut check, Stage::Proved, deadline, &progress).await;
        if waited == Waited::Reached {
            let until = if breadth == Breadth::Change { counting_ends } else { deadline };
            waited = wait_and_tell(&mut check, Stage::Swept, until, &progress).await;
        }
        if waited == Waited::TreeMoved && Instant::now() < deadline {
            continue;
        }
        check.look_for_fixes(deadline).await;
        let mut findings = check.assess(waited);
        if request.all {
            check.count_every_file(&mut findings, waited);
        }
        note_problems(&mut findings, &baseline, config);
        let presentation =
            Presentation { within, lists_existing: request.all, ..Presentation::against(baseline.name) };
        return Ok(check.report(findings, presentation, deadline.min(Instant::now() + TYPES_TIME)).await);
    }
}

async fn wait_and_tell(
    check: &mut Check,
    stage: Stage,
    deadline: Instant,
    progress: &mpsc::Sender<Progress>,
) -> Waited {
    loop {
        let waited = check.wait_for(stage, deadline.min(Instant::now() + PROGRESS_INTERVAL)).await;
        if waited != Waited::TimeRanOut || Instant::now() >= deadline {
            return waited;
        }
        let _ = progress.try_send(check.progress());
    }
}

impl Context {
    /// What has broken since `before`, as far as can be told by `deadline`.
    pub(crate) async fn check_since(
        &self,
        before: Arc<Snapshot>,
        deadline: Instant,
    ) -> anyhow::Result<Report> {
        let baseline = Baseline::of(before);
        let question = Question::new(baseline.snapshot, View::of(self.scan().await?), Breadth::Change);
        let mut check = timeout_at(deadline + TYPES_TIME, Check::start(self, question)).await??;
        let waited = check.wait_for(Stage::Proved, deadline).await;
        Ok(check.report(check.assess(waited), Presentation::against(baseline.name), deadline).await)
    }
}

/// Blocks.
pub(super) fn scan_and_find_baseline(
    context: &Context,
    revision: Option<&str>,
) -> anyhow::Result<(Arc<Snapshot>, Baseline)> {
    let disk = context.scan_here()?;
    let baseline = Baseline::find(context, revision, &disk)?;
    Ok((disk, baseline))
}

pub(super) fn note_problems(findings: &mut Findings, baseline: &Baseline, config: &ConfigProblems) {
    if let Some(damage) = &baseline.damage {
        findings.assessment.coverage.gaps.entry(damage.clone()).or_default();
    }
    findings.assessment.remarks.splice(0..0, config.sentences());
}
