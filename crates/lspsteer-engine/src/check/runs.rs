//! A unit's server and its judge side by side, and whose answer stands for each file.
//!
//! The judge's does wherever it has one. The server's stands where the judge has not run, and where other errors
//! stopped the judge before it got to a file.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use lspsteer_checker::{Duty, Role};
use lspsteer_core::{Assessment, Cause, Coverage, Gap, GapKind, Observation, RelPath, Snapshot};

use super::agenda::Agenda;
use super::input::ProofInput;
use super::run::CheckerRun;
use super::second_look::SecondLook;
use super::unit_checker::UnitChecker;

pub(super) struct Runs {
    pub(super) input: Arc<ProofInput>,
    pub(super) agenda: Agenda,
    server: Option<Result<CheckerRun, Gap>>,
    judge: Option<Result<CheckerRun, Gap>>,
    pub(super) second_look: SecondLook,
    pub(super) is_judge_asked: AtomicBool,
}

/// What an assessment is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Note,
    /// Where the server has blind spots, only the judge can call a file clean.
    Verdict,
}

/// Gives the gap of a file on which the checker of this name is still at work.
pub(super) type Pending<'a> = &'a dyn Fn(&str) -> Gap;

impl Runs {
    /// Blocks.
    pub(super) fn new(
        input: Arc<ProofInput>,
        [server, judge]: [Option<Result<UnitChecker, Gap>>; 2],
        causes: &[Cause],
        previous: Option<Arc<Snapshot>>,
    ) -> Self {
        let run = |checker: Result<UnitChecker, Gap>, role| Ok(CheckerRun::new(&input, checker?, role));
        Self {
            agenda: Agenda::new(&input, causes, previous),
            server: server.map(|server| run(server, Role::Server)),
            judge: judge.map(|judge| run(judge, Role::Judge)),
            second_look: SecondLook::default(),
            is_judge_asked: AtomicBool::new(false),
            input,
        }
    }

    pub(super) fn server(&self) -> Option<&CheckerRun> {
        self.server.as_ref()?.as_ref().ok()
    }

    pub(super) fn judge(&self) -> Option<&CheckerRun> {
        self.judge.as_ref()?.as_ref().ok()
    }

    /// The server comes first.
    pub(super) fn all(&self) -> impl Iterator<Item = &CheckerRun> {
        self.server().into_iter().chain(self.judge())
    }

    /// Why the server, or else the judge, was not found.
    pub(super) fn lack(&self) -> Option<&Gap> {
        self.server.iter().chain(&self.judge).find_map(|run| run.as_ref().err())
    }

    /// The checker whose answers a verdict is waiting for.
    pub(super) fn leading(&self) -> Option<&CheckerRun> {
        let is_judging = |judge: &&CheckerRun| self.is_judge_asked.load(Ordering::Relaxed) || judge.has_run();
        self.judge().filter(is_judging).or(self.server()).or(self.judge())
    }

    pub(super) fn assess(&self, assessment: &mut Assessment, purpose: Purpose, pending: Pending<'_>) {
        let input = &*self.input;
        let Some(leading) = self.leading() else {
            let reached = input
                .files
                .iter()
                .filter(|path| input.reach.contains(path) && !input.difference.new.is_generated(path));
            return self
                .lack()
                .into_iter()
                .for_each(|gap| reached.clone().for_each(|path| assessment.coverage.add_gap(gap, path)));
        };
        let (pending, mut by_server) = (pending(leading.name()), self.files_of_server());
        if let Some(server) = self.server().filter(|_| purpose == Purpose::Note && self.is_judge_at_work()) {
            // That the server failed is no news, since the judge will answer.
            let served = server.current.observations();
            by_server.retain(|path| !matches!(served.get(path), Some(Observation::Missing(_))));
        }
        let before = assessment.fixed;
        let by_judge: Vec<_> =
            input.files.iter().filter(|path| by_server.binary_search(path).is_err()).cloned().collect();
        match self.judge() {
            Some(judge)
                if self.server().is_some()
                    && by_judge.is_empty()
                    && judge.current.observations().is_empty() => {}
            Some(judge) => judge.assess(assessment, &by_judge, &pending),
            None => self.add_lack_of_judge(&mut assessment.coverage, &by_judge),
        }
        if let Some(server) = self.server().filter(|_| !by_server.is_empty() || input.files.is_empty()) {
            // Both count the errors of deleted files.
            let (by_judge, known) =
                (std::mem::replace(&mut assessment.fixed, before), assessment.findings.len());
            server.assess(assessment, &by_server, &pending);
            assessment.fixed = assessment.fixed.max(by_judge);
            self.second_look.doubt_the_rest(server, &self.agenda, &mut assessment.findings[known..]);
            self.add_gaps_of_judge(&mut assessment.coverage, &by_server, purpose, &pending);
        }
        let remarks = self.all().flat_map(|run| run.checker.launch.remarks.iter().cloned());
        remarks.chain(self.remark_on_fallback()).for_each(|remark| assessment.remark(remark));
    }

    /// Counts as gaps the unobserved files that the change cannot reach, and that `assess` therefore passes.
    pub(super) fn count_every_file(&self, coverage: &mut Coverage, pending: Pending<'_>) {
        let observed: Vec<_> = self.all().map(|run| run.current.observations()).collect();
        let unobserved = self.leading().map(|run| pending(run.name())).or_else(|| self.lack().cloned());
        for path in self.input.files.iter().filter(|path| !self.input.reach.contains(path)) {
            let gaps: Vec<_> =
                observed.iter().filter_map(|observed| observed.get(path)).map(Observation::gap).collect();
            let unasked = self.input.unreadable.get(path).or(unobserved.as_ref());
            if let Some(gap) = gaps.last().map_or(unasked, |gap| *gap).filter(|_| !gaps.contains(&None)) {
                coverage.add_gap(gap, path);
            }
        }
    }

    /// The files on which the judge has no last word, in path order.
    pub(super) fn left_by_judge(&self, judge: &CheckerRun) -> Vec<RelPath> {
        let observed = judge.current.observations();
        let is_unfinished =
            |path: &&RelPath| observed.get(*path).is_none_or(|observation| observation.gap().is_some());
        let mut left: BTreeSet<_> = self.input.files.iter().filter(is_unfinished).cloned().collect();
        if left.len() < self.input.files.len() {
            left.extend(judge.open_files(&self.input.files));
        }
        left.into_iter().collect()
    }

    /// Whether, among the files that both have answered for, one finds a new error on a line where the other does not.
    pub(super) fn disagree(&self) -> bool {
        let (Some(server), Some(judge)) = (self.server(), self.judge()) else { return false };
        let mut files = self.input.files.clone();
        let open: HashSet<_> =
            self.left_by_judge(judge).into_iter().chain(server.open_files(&files)).collect();
        files.retain(|path| !open.contains(path) && self.input.is_for_server(path));
        let new_lines = |run: &CheckerRun| {
            let mut assessment = Assessment::default();
            run.assess(&mut assessment, &files, &Gap::new(GapKind::Deadline, "", ""));
            let own = assessment.introduced().filter(|finding| self.input.unit().has(&finding.path));
            own.map(|finding| (finding.path.clone(), finding.diagnostic.range.start.line))
                .collect::<BTreeSet<_>>()
        };
        !self.input.is_beyond_server && new_lines(server) != new_lines(judge)
    }

    fn is_judge_at_work(&self) -> bool {
        self.is_judge_asked.load(Ordering::Relaxed)
            && self.judge().is_some_and(|judge| judge.current.observations().is_empty())
    }

    /// In path order.
    fn files_of_server(&self) -> Vec<RelPath> {
        let Some(server) = self.server() else { return Vec::new() };
        let judge = self.judge().filter(|judge| !judge.current.observations().is_empty());
        let mut left = judge.map_or_else(|| self.input.files.clone(), |judge| self.left_by_judge(judge));
        left.retain(|path| self.input.is_for_server(path));
        let Some(judge) = judge.filter(|_| !left.is_empty()) else { return left };
        let (open, judged, served) =
            (server.open_files(&left), judge.current.observations(), server.current.observations());
        let has_errors = |observation: Option<&Observation>| {
            observation.is_some_and(|found| !found.diagnostics().is_empty())
        };
        left.retain(|path| match (has_errors(judged.get(path)), has_errors(served.get(path))) {
            (true, false) => false,
            (false, true) => true,
            _ => open.binary_search(path).is_err(),
        });
        left
    }

    fn add_lack_of_judge(&self, coverage: &mut Coverage, files: &[RelPath]) {
        if self.input.unit().subproject.duty() == Duty::Notes {
            return;
        }
        let unasked = Gap::new(
            GapKind::Unprovable,
            "only the batch command can check them",
            "check the saved files, with `judges` on",
        );
        let gap = self.judge.as_ref().and_then(|judge| judge.as_ref().err()).unwrap_or(&unasked);
        files
            .iter()
            .filter(|path| self.input.reach.contains(path))
            .for_each(|path| coverage.add_gap(gap, path));
    }

    /// A server's silence makes up neither for a judge that failed, nor for its own blind spots.
    fn add_gaps_of_judge(
        &self,
        coverage: &mut Coverage,
        by_server: &[RelPath],
        purpose: Purpose,
        pending: &Gap,
    ) {
        let is_needed = self.input.is_beyond_server && purpose == Purpose::Verdict;
        let judged = self.judge().map(|judge| judge.current.observations());
        for path in by_server.iter().filter(|path| self.input.reach.contains(path)) {
            let gap = match (&self.judge, judged.as_ref().and_then(|judged| judged.get(path))) {
                (_, Some(observation)) => observation.gap().filter(|gap| gap.kind != GapKind::Masked),
                (Some(Ok(_)), None) => is_needed.then_some(pending),
                (Some(Err(gap)), None) => is_needed.then_some(gap),
                (None, None) => None,
            };
            gap.inspect(|gap| coverage.add_gap(gap, path));
        }
    }

    fn remark_on_fallback(&self) -> Option<String> {
        let judge = self.judge().filter(|judge| judge.has_run())?.name();
        let gap = match self.server.as_ref()? {
            Err(gap) => gap.clone(),
            Ok(server) => {
                let observed = server.current.observations();
                observed
                    .values()
                    .filter_map(Observation::gap)
                    .find(|gap| gap.kind == GapKind::Failed)?
                    .clone()
            }
        };
        let reason = if gap.kind == GapKind::NotInstalled {
            "its language server is not installed"
        } else {
            &gap.reason
        };
        Some(format!(
            "{judge} answered alone, which is slower, since {}. Hint: {}",
            reason.trim_end_matches('.'),
            gap.hint
        ))
    }
}
