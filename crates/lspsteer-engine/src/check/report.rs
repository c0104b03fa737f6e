//! Turns a check's findings into the report that clients get.

use lspsteer_core::note::{self, Note};
use lspsteer_core::{Cause, Coverage, Finding, Origin, RelPath, Verdict, counted};
use tokio::time::Instant;

use super::findings::Findings;
use super::whole::Check;
use crate::baseline::BaselineKind;

#[derive(Clone, Debug)]
pub struct Report {
    pub verdict: Verdict,
    pub baseline: BaselineKind,
    pub introduced: Vec<Finding>,
    pub unattributed: Vec<Finding>,
    pub existing: usize,
    /// The old errors, if they were asked for.
    pub existing_errors: Option<Vec<Finding>>,
    pub fixed: usize,
    /// New errors that lie outside the paths that were asked about. They count in the verdict.
    pub elsewhere: usize,
    pub coverage: Coverage,
    /// What `Finding::cause` is an index into.
    pub causes: Vec<Cause>,
    /// Sentences about what the verdict does and does not cover.
    pub remarks: Vec<String>,
    /// The note's first line.
    pub summary: String,
    pub note: String,
}

/// How a report is to read.
pub(crate) struct Presentation {
    pub(crate) baseline: BaselineKind,
    /// "since HEAD", where the reader might otherwise take the errors for their own.
    pub(crate) since: Option<String>,
    /// If there are any, only findings in these files and folders are shown.
    pub(crate) within: Vec<RelPath>,
    pub(crate) first: Option<RelPath>,
    pub(crate) lists_existing: bool,
    pub(crate) closing: Option<String>,
}

impl Presentation {
    pub(crate) fn against(baseline: BaselineKind) -> Self {
        Self { baseline, since: None, within: Vec::new(), first: None, lists_existing: false, closing: None }
    }

    fn shows(&self, finding: &Finding) -> bool {
        let is_listed =
            finding.origin != Origin::Foreign && (finding.origin != Origin::Existing || self.lists_existing);
        is_listed && (self.within.is_empty() || self.within.iter().any(|folder| finding.path.is_in(folder)))
    }
}

impl Check {
    pub(crate) async fn report(
        &self,
        mut findings: Findings,
        presentation: Presentation,
        types_deadline: Instant,
    ) -> Report {
        findings
            .assessment
            .findings
            .sort_by_key(|finding| Some(&finding.path) != presentation.first.as_ref());
        let shown = findings.select(|finding| presentation.shows(finding));
        let wants_types: Vec<_> = shown
            .iter()
            .copied()
            .filter(|&index| findings.assessment.findings[index].origin != Origin::Existing)
            .collect();
        self.attach_types(&mut findings, &wants_types, types_deadline).await;
        let silencers = self.silencers(|_| true);
        if !silencers.is_empty() {
            // Nothing tells an error that was fixed from one that was hidden.
            findings.assessment.fixed = 0;
        }
        let asides = silencers.into_iter().chain(findings.others()).chain(findings.files_left_out());
        findings.assessment.remarks.splice(0..0, asides);
        let elsewhere =
            findings.assessment.introduced().filter(|finding| !presentation.shows(finding)).count();
        if elsewhere > 0 {
            findings.assessment.remarks.insert(
                0,
                format!("Outside the given paths, and not shown: {}.", counted(elsewhere, "more error")),
            );
        }

        let note = Note {
            since: presentation.since.as_deref(),
            closing: presentation.closing.as_deref(),
            ..findings.note(&shown, note::FULL_BYTES)
        };
        let assessment = &findings.assessment;
        let mut causes: Vec<usize> = assessment.findings.iter().filter_map(|finding| finding.cause).collect();
        causes.sort_unstable();
        causes.dedup();
        let listed = |is_listed: &dyn Fn(Origin) -> bool| {
            let listed = assessment
                .findings
                .iter()
                .filter(|finding| is_listed(finding.origin) && presentation.shows(finding));
            let cause = |finding: &Finding| causes.binary_search(&finding.cause?).ok();
            listed.map(|finding| Finding { cause: cause(finding), ..finding.clone() }).collect()
        };
        Report {
            verdict: assessment.verdict(),
            baseline: presentation.baseline.clone(),
            introduced: listed(&|origin| origin == Origin::Introduced),
            unattributed: listed(&Origin::is_unattributed),
            existing: assessment.count(|origin| origin == Origin::Existing),
            existing_errors: presentation
                .lists_existing
                .then(|| listed(&|origin| origin == Origin::Existing)),
            fixed: assessment.fixed,
            elsewhere,
            coverage: assessment.coverage.clone(),
            causes: causes.iter().map(|&index| findings.causes[index].clone()).collect(),
            remarks: assessment.remarks.clone(),
            summary: note.summary(),
            note: note.render(),
        }
    }
}
