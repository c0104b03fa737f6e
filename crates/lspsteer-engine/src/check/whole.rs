//! The proofs of all the units that a question concerns, as one.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::{join_all, try_join_all};
use lspsteer_checker::Duty;
use lspsteer_config::StopMode;
use lspsteer_core::{
    Assessment, Difference, Doubt, Finding, Gap, GapKind, Observation, Origin, RelPath, Snapshot, link_causes,
};
use tokio::time::{Instant, timeout_at};

use super::findings::Findings;
use super::goals::Goal;
use super::proof::Proof;
use super::proofs::Proofs;
use super::question::{Breadth, Question};
use super::runs::Purpose;
use super::unit_checker::Moved;
use super::weight::{add_needs, assess_unit};
use crate::context::Context;
use crate::worker::{CheckerState, Urgency};

/// A check is quick if it takes less than one part in so many of the time that a note has left.
const QUICK_PART: u32 = 8;

/// Once it is dropped, its proofs go on in the background, if the settings allow that.
pub(crate) struct Check {
    pub(crate) context: Context,
    pub(crate) difference: Arc<Difference>,
    pub(crate) proofs: Vec<Arc<Proof>>,
    purpose: Purpose,
    /// What the proofs go on to.
    next_goal: Option<Goal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Waited {
    Reached,
    TimeRanOut,
    /// Some checker's inputs changed meanwhile. What is known still describes the check's own snapshot.
    TreeMoved,
}

/// How far a check has got.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub activity: String,
    pub checked: usize,
    pub total: usize,
}

impl Check {
    pub(crate) async fn start(
        context: &Context,
        proofs: &Arc<Proofs>,
        question: Question,
    ) -> anyhow::Result<Self> {
        let question = Arc::new(question);
        let prepare = || {
            let (proofs, question) = (proofs.clone(), question.clone());
            context.blocking(move |context| Ok(Self::prepare(context, &proofs, &question)))
        };
        let mut check = prepare().await?;
        let lacks_program =
            |proof: &&Arc<Proof>| proof.runs().lack().is_some_and(|gap| gap.kind == GapKind::NotInstalled);
        let lacking: Vec<_> =
            check.proofs.iter().filter(lacks_program).map(|proof| proof.unit().language.clone()).collect();
        let installer = proofs.installer.as_ref().filter(|_| context.settings().auto_install);
        let Some(installer) = installer.filter(|_| !lacking.is_empty()) else { return Ok(check) };
        check.next_goal = None;
        for language in lacking {
            installer.install(&language, context.root(), &context.environment).await;
        }
        prepare().await
    }

    /// Lets the check run with nobody waiting, if the settings allow that.
    pub(crate) fn start_in_background(context: &Context, proofs: &Arc<Proofs>, question: Question) {
        if context.works_in_background() {
            let (context, proofs) = (context.clone(), proofs.clone());
            tokio::spawn(async move { Self::start(&context, &proofs, question).await.map(drop) });
        }
    }

    pub(crate) async fn wait_for(&mut self, goal: Goal, deadline: Instant) -> Waited {
        if goal != Goal::Quick {
            self.purpose = Purpose::Verdict;
        }
        wait(self.proofs.iter().map(|proof| proof.wait_for(goal, Urgency::Proof)), deadline).await
    }

    /// After the quick stage, waits for the files that do not name what changed, unless that cannot end in time.
    /// A note that has errors already waits only for a check that is quick as a whole.
    pub(crate) async fn wait_for_rest(&self, has_errors: bool, deadline: Instant) -> Waited {
        let left = deadline.saturating_duration_since(Instant::now());
        let is_worth_it = |proof: &&Arc<Proof>| {
            let whole = proof.runs().judge().and_then(|judge| judge.last_time());
            let fits = if has_errors {
                whole.is_some_and(|time| time < left / QUICK_PART)
            } else {
                proof.prover.is_for_server() || whole.is_none_or(|time| time < left)
            };
            fits && !proof.causes.is_empty() && !proof.runs().agenda.rest.is_empty()
        };
        let awaited = self.proofs.iter().filter(is_worth_it);
        wait(awaited.map(|proof| proof.wait_for(Goal::Proved, Urgency::Proof)), deadline).await
    }

    /// Has a proved verdict confirmed by each judge that is quick, or that has new errors to confirm and the time
    /// for it. A judge that does not finish leaves the server's answer standing.
    pub(crate) async fn confirm(&self, deadline: Instant) -> Waited {
        let is_worth_asking = |proof: &&Arc<Proof>| {
            let Some(judge) = proof.runs().judge() else { return false };
            let runs = u32::from(!judge.has_run()) + u32::from(!judge.has_run_on_baseline());
            let fits = judge.last_time().is_none_or(|time| Instant::now() + time * runs < deadline);
            let has_new_errors = || {
                let mut assessment = Assessment::default();
                assess_unit(proof.runs(), &mut assessment, self.purpose, &|name| Waited::Reached.gap(name));
                assessment.introduced().next().is_some()
            };
            fits && (proof.prover.has_quick_judge() || has_new_errors())
        };
        let asked: Vec<_> = self.proofs.iter().filter(is_worth_asking).collect();
        match wait(asked.iter().map(|proof| proof.wait_for(Goal::Audited, Urgency::Proof)), deadline).await {
            Waited::TreeMoved => Waited::TreeMoved,
            Waited::Reached | Waited::TimeRanOut => Waited::Reached,
        }
    }

    /// Runs each judge at low priority. A unit whose inputs change meanwhile keeps the answers that it had.
    pub(crate) async fn audit(&self) {
        join_all(self.proofs.iter().map(|proof| proof.wait_for(Goal::Audited, Urgency::Sweep))).await;
    }

    /// Counts what was fixed, where the baseline costs little.
    pub(crate) async fn look_for_fixes(&self, deadline: Instant) {
        let cheap = self.proofs.iter().filter_map(|proof| {
            let runs = proof.runs();
            runs.server().filter(|server| !server.checker.launch.capabilities.checks_whole_project)?;
            runs.leading().filter(|run| !run.checker.is_batch() || proof.prover.has_cheap_judge())
        });
        let _ = timeout_at(deadline, join_all(cheap.map(|run| run.look_for_fixes()))).await;
    }

    /// Whether some checker's inputs have changed since it began, even if its verdict was proved by then.
    pub(crate) fn has_moved(&self) -> bool {
        self.proofs.iter().any(|proof| proof.has_moved())
    }

    pub(crate) fn progress(&self) -> Progress {
        let mut progress = Progress::default();
        for (proof, run) in self.proofs.iter().filter_map(|proof| Some((proof, proof.runs().leading()?))) {
            let (files, observed, name) = (&proof.input().files, run.current.observations(), run.name());
            let checked = files.iter().filter(|path| observed.contains_key(*path)).count();
            (progress.checked, progress.total) = (progress.checked + checked, progress.total + files.len());
            if progress.activity.is_empty() && proof.is_at_work() {
                progress.activity = match run.checker.worker.vitals().state {
                    CheckerState::Loading => format!("{name} is loading the project"),
                    _ if checked == files.len() => format!("{name} is checking the baseline"),
                    _ => format!("{name} is checking"),
                };
            }
        }
        progress
    }

    /// What is known now. Files that are not observed yet get a gap that says what `waited` means for them.
    pub(crate) fn assess(&self, waited: Waited) -> Findings {
        let mut findings = Findings::default();
        for proof in self.proofs.iter().filter(|proof| self.counts(proof)) {
            let known = findings.assessment.findings.len();
            assess_unit(proof.runs(), &mut findings.assessment, self.purpose, &|name| waited.gap(name));
            let added = &mut findings.assessment.findings[known..];
            if added.iter().any(|finding| finding.origin == Origin::Introduced) {
                link_causes(added, &proof.causes, &self.difference.new);
                for cause in added.iter_mut().filter_map(|finding| finding.cause.as_mut()) {
                    let own = &proof.causes[*cause];
                    // Two checkers of one file share its causes.
                    *cause = findings
                        .causes
                        .iter()
                        .position(|known| known == own)
                        .unwrap_or(findings.causes.len() + *cause);
                }
                findings.causes.extend(proof.causes.iter().cloned());
            }
        }
        findings.assessment.coverage.outside.retain(|path| !self.is_type_checked(path));
        findings.assessment.merge_linked_files(&self.difference);
        findings.assessment.sort();
        findings.leaving_out = findings.assessment.coverage.outside.first().and_then(|file| {
            let unit = self.proofs.iter().map(|proof| proof.unit()).find(|unit| unit.has(file))?;
            unit.files
                .iter()
                .find(|path| !unit.is_source(path) && !self.difference.new.is_generated(path))
                .cloned()
        });
        findings
    }

    /// For a caller who asked about the old errors too: a file is accounted for only if it was observed.
    pub(crate) fn count_every_file(&self, findings: &mut Findings, waited: Waited) {
        for proof in self.proofs.iter().filter(|proof| self.counts(proof) && !proof.input().is_advisory()) {
            proof.runs().count_every_file(&mut findings.assessment.coverage, &|name| waited.gap(name));
            add_needs(proof.runs(), &mut findings.assessment.coverage, |_, _| true);
        }
    }

    /// What each of these findings is, if the tree is compared with `earlier` in place of the baseline.
    /// `None` where that cannot be told.
    pub(crate) async fn origins_against(
        &self,
        earlier: &Arc<Snapshot>,
        findings: &[&Finding],
    ) -> Vec<Option<Origin>> {
        let mut origins = vec![None; findings.len()];
        for run in self.proofs.iter().flat_map(|proof| proof.runs().all()) {
            let is_its = |index: &usize| {
                origins[*index].is_none()
                    && run.has_found(&findings[*index].path, &findings[*index].diagnostic)
            };
            let own: Vec<_> = (0..findings.len()).filter(is_its).collect();
            let mut files: Vec<_> = own.iter().map(|&index| findings[index].path.clone()).collect();
            files.sort();
            files.dedup();
            if files.is_empty() {
                continue;
            }
            let Some(then) = run.assess_against(earlier.clone(), &files).await else { continue };
            let by_place: HashMap<_, _> = then
                .findings
                .iter()
                .map(|finding| ((&finding.path, &finding.diagnostic), finding.origin))
                .collect();
            for index in own {
                let origin = by_place.get(&(&findings[index].path, &findings[index].diagnostic)).copied();
                origins[index] = origin.filter(|origin| {
                    !matches!(origin, Origin::Unattributed(Doubt::Pending | Doubt::BaselineFailed))
                });
            }
        }
        origins
    }

    fn is_type_checked(&self, path: &RelPath) -> bool {
        let checkers = self.proofs.iter().filter(|proof| proof.unit().subproject.duty() == Duty::Checker);
        let mut runs = checkers.filter_map(|proof| proof.runs().leading());
        runs.any(|run| matches!(run.current.observations().get(path), Some(Observation::Final(_))))
    }

    fn counts(&self, proof: &Proof) -> bool {
        self.purpose == Purpose::Note
            || proof.unit().subproject.duty() != Duty::Notes
            || !proof.input().view.overlays.is_empty()
    }

    /// Blocks.
    fn prepare(context: &Context, proofs: &Proofs, question: &Question) -> Self {
        let current = question.view.snapshot();
        proofs.keep_only(&context.units(&current));
        let difference = Arc::new(Difference::new(question.baseline_beside(&current), current));
        let units = question.units(context, &difference);
        let prepare = |unit| {
            let proof = proofs.find_or_prepare(context, unit, &difference, question)?;
            if question.is_for_note {
                proof.begin(Goal::Quick, Urgency::Proof);
            }
            Some(proof)
        };
        let next_goal = match question.breadth {
            Breadth::WarmUp => Goal::Warmed,
            _ if question.is_for_note && context.settings().stop != StopMode::Off => Goal::ReadyForStop,
            _ => Goal::Swept,
        };
        Self {
            context: context.clone(),
            proofs: units.iter().filter_map(prepare).collect(),
            purpose: Purpose::Note,
            next_goal: (context.works_in_background() && question.view.overlays.is_empty())
                .then_some(next_goal),
            difference: difference.clone(),
        }
    }
}

/// Not before now, so that the rest of a proof never holds up the types for a note.
impl Drop for Check {
    fn drop(&mut self) {
        if let Some(goal) = self.next_goal.filter(|_| tokio::runtime::Handle::try_current().is_ok()) {
            self.proofs
                .iter()
                .filter(|proof| !proof.has_moved())
                .for_each(|proof| proof.begin(goal, Urgency::Sweep));
        }
    }
}

async fn wait(
    proofs: impl Iterator<Item = impl Future<Output = Result<(), Moved>>>,
    deadline: Instant,
) -> Waited {
    match timeout_at(deadline, try_join_all(proofs)).await {
        Ok(Ok(_)) => Waited::Reached,
        Ok(Err(Moved)) => Waited::TreeMoved,
        Err(_) => Waited::TimeRanOut,
    }
}

impl Waited {
    /// Whether a check that ended so is to be made again, on the tree as it is now.
    pub(crate) fn calls_for_another_try(self, deadline: Instant) -> bool {
        self == Self::TreeMoved && Instant::now() < deadline
    }

    fn gap(self, checker: &str) -> Gap {
        match self {
            Self::Reached => Gap::new(GapKind::Deadline, format!("{checker} is still at work on them"), ""),
            Self::TimeRanOut => Gap::new(
                GapKind::Deadline,
                format!("{checker} had not answered when the time ran out"),
                "check again, or allow more time",
            ),
            Self::TreeMoved => Gap::new(
                GapKind::Deadline,
                "files kept changing during the check",
                "check again once they have stopped changing",
            ),
        }
    }
}
