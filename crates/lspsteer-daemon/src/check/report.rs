//! Turns a check's findings into the report that clients get, and that `--json` prints.

use lspsteer_core::note::{self, Note, describe_fact};
use lspsteer_core::{Finding, Origin, RelPath, Verdict, counted};
use lspsteer_ipc::report as wire;
use tokio::time::Instant;

use super::{Check, Findings};

const MOST_GAP_PATHS: usize = 20;

/// How a report is to read.
pub(crate) struct Presentation {
    pub(crate) baseline: wire::Baseline,
    /// "since HEAD", where the reader might otherwise take the errors for their own.
    pub(crate) since: Option<String>,
    /// If there are any, only findings in these files and folders are shown.
    pub(crate) within: Vec<RelPath>,
    pub(crate) first: Option<RelPath>,
    pub(crate) lists_existing: bool,
    pub(crate) closing: Option<String>,
}

impl Presentation {
    pub(crate) fn against(baseline: wire::Baseline) -> Self {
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
    ) -> wire::Report {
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
        let asides = findings.others().into_iter().chain(findings.files_left_out());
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
        let (assessment, coverage) = (&findings.assessment, &findings.assessment.coverage);
        let mut causes: Vec<usize> = assessment.findings.iter().filter_map(|finding| finding.cause).collect();
        causes.sort_unstable();
        causes.dedup();
        let listed = |is_listed: &dyn Fn(Origin) -> bool| {
            let listed = assessment
                .findings
                .iter()
                .filter(|finding| is_listed(finding.origin) && presentation.shows(finding));
            listed.map(|finding| to_wire(finding, &causes)).collect()
        };
        let gap = |(gap, paths): (&lspsteer_core::Gap, &Vec<RelPath>)| wire::Gap {
            reason: gap.reason.clone(),
            files: paths.len(),
            hint: gap.hint.clone(),
            paths: paths.iter().take(MOST_GAP_PATHS).map(ToString::to_string).collect(),
        };
        let cause = |&index: &usize| {
            let (was, now) = findings.causes[index].signatures();
            wire::Cause { title: findings.causes[index].title(), was, now }
        };
        wire::Report {
            verdict: match assessment.verdict() {
                Verdict::Errors => wire::Verdict::Errors,
                Verdict::Incomplete => wire::Verdict::Incomplete,
                Verdict::Clean => wire::Verdict::Clean,
            },
            baseline: presentation.baseline.clone(),
            introduced: listed(&|origin| origin == Origin::Introduced),
            unattributed: listed(&Origin::is_unattributed),
            existing: assessment.count(|origin| origin == Origin::Existing),
            existing_errors: presentation
                .lists_existing
                .then(|| listed(&|origin| origin == Origin::Existing)),
            fixed: assessment.fixed,
            elsewhere,
            coverage: wire::Coverage {
                checked: coverage.checked,
                total: coverage.total(),
                gaps: coverage.gaps.iter().map(gap).collect(),
            },
            causes: causes.iter().map(cause).collect(),
            remarks: assessment.remarks.clone(),
            summary: note.summary(),
            note: note.render(),
        }
    }
}

fn to_wire(finding: &Finding, causes: &[usize]) -> wire::Finding {
    let diagnostic = &finding.diagnostic;
    wire::Finding {
        path: finding.path.to_string(),
        line: diagnostic.range.start.line,
        column: diagnostic.range.start.column,
        end_line: diagnostic.range.end.line,
        end_column: diagnostic.range.end.column,
        severity: diagnostic.severity.name().to_owned(),
        source: diagnostic.source.clone(),
        code: diagnostic.code.clone(),
        message: diagnostic.message.clone(),
        cause: finding.cause.and_then(|cause| causes.binary_search(&cause).ok()),
        types: finding.types.iter().map(describe_fact).collect(),
    }
}
