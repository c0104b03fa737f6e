//! `lspsteer check`: waits for the whole proof, and starts over if the tree moves under it.

use std::sync::Arc;
use std::time::Duration;

use lspsteer_core::{Doubt, Origin, Problem, RelPath, Snapshot, View};
use tokio::time::{Instant, timeout_at};

use super::client::Client;
use crate::baseline::Baseline;
use crate::check::{Breadth, Check, Findings, Goal, Presentation, Progress, Question, Report, Waited};
use crate::context::Context;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// A verdict that is proved waits for the count of old errors only while the check is younger than this.
const COUNTING_TIME: Duration = Duration::from_secs(15);
/// Enough for a server that only gives types to load.
const TYPES_TIME: Duration = Duration::from_secs(8);

#[derive(Clone, Debug, Default)]
pub struct CheckRequest {
    /// Files or folders that narrow what is shown.
    pub within: Vec<RelPath>,
    /// A git revision to compare with, in place of `HEAD`.
    pub base: Option<String>,
    /// Whether old errors are listed too.
    pub all: bool,
    pub timeout: Option<Duration>,
}

type OnProgress<'a> = &'a (dyn Fn(Progress) + Send + Sync);

impl Client {
    pub async fn check(&self, request: CheckRequest, on_progress: OnProgress<'_>) -> anyhow::Result<Report> {
        let context = &self.context;
        let deadline = Instant::now() + request.timeout.unwrap_or(context.settings().timeouts.check);
        let counting_ends = deadline.min(Instant::now() + COUNTING_TIME);
        loop {
            let revision = request.base.clone();
            let (disk, baseline) =
                context.blocking(move |context| scan_and_find_baseline(context, revision.as_deref())).await?;
            let exists = |path: &RelPath| {
                path.to_absolute(context.root()).exists()
                    || baseline.snapshot.iter().flat_map(|old| old.files().keys()).any(|old| old.is_in(path))
            };
            if let Some(unknown) = request.within.iter().find(|path| !exists(path)) {
                return Err(Problem::new(format!("{unknown} is not a file or folder of the project")).into());
            }
            // With no change at all, the useful work is to record the baseline and count its errors.
            let is_unchanged = baseline.snapshot.as_ref().is_some_and(|old| old.id() == disk.id());
            let breadth = match (request.all, is_unchanged) {
                (true, _) => Breadth::Project,
                (false, true) => Breadth::WarmUp,
                (false, false) => Breadth::Change,
            };
            let question = Question::new(baseline.snapshot.clone(), View::of(disk), breadth);
            let mut check = Check::start(context, &self.proofs, question).await?;
            let mut waited = wait_and_tell(&mut check, Goal::Proved, deadline, on_progress).await;
            if waited == Waited::Reached {
                let until = if breadth == Breadth::Change { counting_ends } else { deadline };
                let goal =
                    if is_unchanged && context.works_in_background() { Goal::Warmed } else { Goal::Swept };
                waited = wait_and_tell(&mut check, goal, until, on_progress).await;
            }
            if request.all && check.has_moved() {
                waited = Waited::TreeMoved;
            }
            if waited.calls_for_another_try(deadline) {
                continue;
            }
            check.look_for_fixes(deadline).await;
            let mut findings = check.assess(waited);
            if request.all {
                check.count_every_file(&mut findings, waited);
            }
            excuse_other_parents(&check, &baseline, &mut findings, deadline).await;
            self.note_problems(&mut findings, &baseline);
            let presentation = Presentation {
                within: request.within,
                lists_existing: request.all,
                ..Presentation::against(baseline.name)
            };
            return Ok(check.report(findings, presentation, deadline.min(Instant::now() + TYPES_TIME)).await);
        }
    }

    /// What has broken since `before`, as far as can be told by `deadline`.
    pub async fn check_since(&self, before: Arc<Snapshot>, deadline: Instant) -> anyhow::Result<Report> {
        let baseline = Baseline::of(before);
        let question =
            Question::new(baseline.snapshot, View::of(self.context.scan().await?), Breadth::Change);
        let mut check =
            timeout_at(deadline + TYPES_TIME, Check::start(&self.context, &self.proofs, question)).await??;
        let waited = check.wait_for(Goal::Proved, deadline).await;
        Ok(check.report(check.assess(waited), Presentation::against(baseline.name), deadline).await)
    }

    pub(super) fn note_problems(&self, findings: &mut Findings, baseline: &Baseline) {
        if let Some(damage) = &baseline.damage {
            findings.assessment.coverage.gaps.entry(damage.clone()).or_default();
        }
        findings.assessment.remarks.splice(0..0, self.config_problems());
    }
}

async fn wait_and_tell(
    check: &mut Check,
    goal: Goal,
    deadline: Instant,
    on_progress: OnProgress<'_>,
) -> Waited {
    loop {
        let waited = check.wait_for(goal, deadline.min(Instant::now() + PROGRESS_INTERVAL)).await;
        if waited != Waited::TimeRanOut || Instant::now() >= deadline {
            return waited;
        }
        on_progress(check.progress());
    }
}

/// Blocks.
pub(super) fn scan_and_find_baseline(
    context: &Context,
    revision: Option<&str>,
) -> anyhow::Result<(Arc<Snapshot>, Baseline)> {
    let disk = context.scan_here()?;
    let baseline = Baseline::find(context, revision, &disk)?;
    if baseline.snapshot.as_ref().is_some_and(|earlier| context.project.disk.remember(earlier)) {
        let disk = context.scan_here()?;
        return Baseline::find(context, revision, &disk).map(|baseline| (disk, baseline));
    }
    Ok((disk, baseline))
}

/// While a merge waits for its commit, an error is new only if no parent had it.
pub(super) async fn excuse_other_parents(
    check: &Check,
    baseline: &Baseline,
    findings: &mut Findings,
    deadline: Instant,
) {
    for parent in &baseline.other_parents {
        let new: Vec<_> = findings.assessment.introduced().collect();
        let origins = timeout_at(deadline, check.origins_against(parent, &new)).await;
        let mut origins = origins.unwrap_or_default().into_iter();
        for finding in
            findings.assessment.findings.iter_mut().filter(|finding| finding.origin == Origin::Introduced)
        {
            finding.origin = origins.next().flatten().unwrap_or(Origin::Unattributed(Doubt::MixedChange));
            finding.cause = finding.cause.filter(|_| finding.origin == Origin::Introduced);
        }
    }
}
