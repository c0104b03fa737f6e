//! A check: one `Proof` for each unit that a change touches, and what they know so far.
//!
//! Proofs run as tasks of their own. A request only waits for a stage of them, so its deadline never
//! throws work away, and it can assess them at any moment.

mod agenda;
mod past;
mod proof;
mod proofs;
mod report;
mod scope;
mod station;
mod types;
mod work;

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::join_all;
use lspsteer_core::{
    Assessment, Cause, Difference, Gap, GapKind, Origin, RelPath, Snapshot, Step, View, link_causes,
};
use lspsteer_ipc::Progress;
use lspsteer_lsp::Unit;
use tokio::time::{Instant, timeout_at};

use self::proof::Proof;
pub(crate) use self::proofs::Proofs;
pub(crate) use self::report::Presentation;
pub(crate) use self::scope::unreadable;
pub(crate) use self::station::{Moved, Station};
pub(crate) use self::work::Stage;
use crate::context::{Context, have_packages_changed};
use crate::worker::{Claim, Urgency};

/// A warm-up starts no more servers than this, for the units with the most files.
const MOST_WARMED: usize = 6;

pub(crate) struct Question {
    /// Without one, every error is unattributed.
    pub(crate) baseline: Option<Arc<Snapshot>>,
    pub(crate) view: View,
    pub(crate) breadth: Breadth,
    /// Files to observe in the quick stage, whether or not the change reaches them.
    pub(crate) first: BTreeSet<RelPath>,
    /// The last step of a change that took several. What it concerns is observed before all else.
    pub(crate) latest_step: Option<Arc<Step>>,
}

impl Question {
    pub(crate) fn new(baseline: Option<Arc<Snapshot>>, view: View, breadth: Breadth) -> Self {
        Self { baseline, view, breadth, first: BTreeSet::new(), latest_step: None }
    }
}

/// Which units are consulted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Breadth {
    /// Those with a file that the change can reach.
    Change,
    /// The largest few, to have them loaded and their baseline recorded.
    WarmUp,
    Project,
}

pub(crate) struct Check {
    pub(crate) context: Context,
    pub(crate) difference: Arc<Difference>,
    pub(crate) proofs: Vec<Arc<Proof>>,
    /// Keep the proof from starting between the quick stage and the fetching of types.
    holds: Vec<Claim>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Waited {
    Reached,
    TimeRanOut,
    /// Some checker's inputs changed meanwhile. What is known still describes the check's own snapshot.
    TreeMoved,
}

/// An assessment, with the causes that its findings point at.
#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) assessment: Assessment,
    pub(crate) causes: Vec<Cause>,
}

impl Check {
    pub(crate) async fn start(context: &Context, question: Question) -> anyhow::Result<Self> {
        let question = Arc::new(question);
        let prepare = || {
            let question = question.clone();
            context.blocking(move |context| Ok(Self::prepare(context, &question)))
        };
        let check = prepare().await?;
        let lacking: Vec<_> = check.proofs.iter().filter(|proof| proof.lacks_server()).collect();
        if lacking.is_empty() || !context.settings().auto_install {
            return Ok(check);
        }
        for proof in lacking {
            context.engine.installer.install(context, &proof.unit.language).await;
        }
        prepare().await
    }

    /// Lets the check run with nobody waiting, if the settings allow that.
    pub(crate) fn start_in_background(context: &Context, question: Question) {
        if !context.works_in_background() {
            return;
        }
        let (context, breadth) = (context.clone(), question.breadth);
        tokio::spawn(async move {
            if let Ok(check) = Self::start(&context, question).await
                && breadth == Breadth::WarmUp
            {
                check.proofs.iter().for_each(|proof| proof.warm_up());
            }
        });
    }

    pub(crate) async fn wait_for(&mut self, stage: Stage, deadline: Instant) -> Waited {
        if stage > Stage::Quick {
            self.holds.clear();
        }
        let all = futures_util::future::try_join_all(self.proofs.iter().map(|proof| proof.wait_for(stage)));
        match timeout_at(deadline, all).await {
            Ok(Ok(_)) => Waited::Reached,
            Ok(Err(Moved)) => Waited::TreeMoved,
            Err(_) => Waited::TimeRanOut,
        }
    }

    /// Observes the changed files' baselines even where no error asks for it, to count what was fixed.
    pub(crate) async fn look_for_fixes(&self, deadline: Instant) {
        let _ = timeout_at(deadline, join_all(self.proofs.iter().map(|proof| proof.look_for_fixes()))).await;
    }

    pub(crate) fn progress(&self) -> Progress {
        let parts: Vec<_> = self.proofs.iter().map(|proof| proof.progress()).collect();
        Progress {
            checked: parts.iter().map(|part| part.checked).sum(),
            total: parts.iter().map(|part| part.total).sum(),
            activity: parts
                .into_iter()
                .map(|part| part.activity)
                .find(|activity| !activity.is_empty())
                .unwrap_or_default(),
        }
    }

    /// What is known now. Files that are not observed yet get a gap that says what `waited` means for them.
    pub(crate) fn assess(&self, waited: Waited) -> Findings {
        let mut findings = Findings::default();
        for proof in &self.proofs {
            let known = findings.assessment.findings.len();
            proof.assess(&mut findings.assessment, waited);
            let added = &mut findings.assessment.findings[known..];
            if added.iter().any(|finding| finding.origin == Origin::Introduced) {
                link_causes(added, &proof.causes, &self.difference.new);
                added
                    .iter_mut()
                    .filter_map(|finding| finding.cause.as_mut())
                    .for_each(|cause| *cause += findings.causes.len());
                findings.causes.extend(proof.causes.iter().cloned());
            }
        }
        findings.assessment.merge_linked_files(&self.difference);
        findings.assessment.findings.sort_by(|first, second| {
            let place = |finding: &'_ lspsteer_core::Finding| {
                (!finding.is_in_changed_file, finding.path.clone(), finding.diagnostic.range)
            };
            place(first).cmp(&place(second))
        });
        findings
    }

    /// For a caller who asked about the old errors too: a file is accounted for only if it was observed.
    pub(crate) fn count_every_file(&self, findings: &mut Findings, waited: Waited) {
        self.proofs
            .iter()
            .for_each(|proof| proof.count_every_file(&mut findings.assessment.coverage, waited));
    }

    pub(crate) fn proof_of(&self, path: &RelPath) -> Option<&Arc<Proof>> {
        self.proofs.iter().find(|proof| proof.unit.files.binary_search(path).is_ok())
    }

    /// Blocks.
    fn prepare(context: &Context, question: &Question) -> Self {
        let current = question.view.snapshot();
        let difference =
            Arc::new(Difference::new(question.baseline.clone().unwrap_or_else(|| current.clone()), current));

        let units = context.units(&difference.new);
        let mut units: Vec<&Unit> =
            units.iter().filter(|unit| context.is_wanted(unit, &difference.new)).collect();
        if question.breadth == Breadth::WarmUp {
            units.retain(|unit| context.resolve(unit).is_ok() || context.settings().auto_install);
            units.sort_by_key(|unit| std::cmp::Reverse(unit.files.len()));
            units.truncate(MOST_WARMED);
        }
        let is_touched = |unit: &&Unit| {
            question.breadth != Breadth::Change
                || question.baseline.is_none()
                || difference.changes.iter().any(|change| unit.is_input(&change.path))
                || have_packages_changed(unit, &difference.old, &difference.new)
                || question.first.iter().any(|path| unit.files.binary_search(path).is_ok())
        };
        let mut check = Self {
            context: context.clone(),
            difference: difference.clone(),
            proofs: Vec::new(),
            holds: Vec::new(),
        };
        for unit in units.into_iter().filter(is_touched) {
            let Some(proof) = context.engine.proofs.find_or_prepare(context, unit, &difference, question)
            else {
                continue;
            };
            check.holds.extend(proof.worker_in_quick_stage().map(|worker| worker.claim(Urgency::Foreground)));
            proof.begin();
            check.proofs.push(proof);
        }
        check
    }
}

impl Waited {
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
