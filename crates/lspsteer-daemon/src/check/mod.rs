//! A check: one `Proof` for each unit that a change touches, and what they know so far.
//!
//! Proofs run as tasks of their own. A request only waits for a stage of them, so its deadline never
//! throws work away, and it can assess them at any moment.

mod agenda;
mod confirm;
mod findings;
mod past;
mod proof;
mod proofs;
mod question;
mod report;
mod scope;
mod station;
mod types;
mod work;

use std::sync::Arc;

use futures_util::future::{join_all, try_join_all};
use lspsteer_core::{Difference, Gap, GapKind, Origin, RelPath, link_causes};
use lspsteer_ipc::Progress;
use tokio::time::{Instant, timeout_at};

pub(crate) use self::findings::Findings;
use self::proof::Proof;
pub(crate) use self::proofs::Proofs;
pub(crate) use self::question::{Breadth, Question};
pub(crate) use self::report::Presentation;
pub(crate) use self::scope::unreadable;
pub(crate) use self::station::{Moved, Station};
pub(crate) use self::work::Stage;
use crate::context::Context;
use crate::worker::{Claim, Urgency};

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
        let all = try_join_all(self.proofs.iter().map(|proof| proof.wait_for(stage)));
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
        findings.assessment.findings.sort_by_key(|finding| {
            (!finding.is_in_changed_file, finding.path.clone(), finding.diagnostic.range)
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
        self.proofs.iter().find(|proof| proof.unit.has(path))
    }

    /// Blocks.
    fn prepare(context: &Context, question: &Question) -> Self {
        let current = question.view.snapshot();
        let difference =
            Arc::new(Difference::new(question.baseline.clone().unwrap_or_else(|| current.clone()), current));

        let mut check = Self {
            context: context.clone(),
            difference: difference.clone(),
            proofs: Vec::new(),
            holds: Vec::new(),
        };
        for unit in &question.units(context, &difference) {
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
