//! Turns a check's findings into a note, and into the report that `--json` prints.

use lspsteer_core::note::{self, Note, behind_syntax_errors, describe_fact, name_files, name_places};
use lspsteer_core::{Finding, Origin, RelPath, Verdict, counted};
use lspsteer_ipc::report as wire;
use tokio::time::Instant;

use super::{Check, Findings};

const MOST_GAP_PATHS: usize = 20;
const OTHERS_PLACES_BYTES: usize = 160;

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
        findings.remark_on_files();
        findings.remark_on_others();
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

impl Findings {
    /// The indexes of the findings that a note lists: those that `is_shown` accepts, without what
    /// follows from a syntax error. A remark counts the latter.
    pub(crate) fn select(&mut self, is_shown: impl Fn(&Finding) -> bool) -> Vec<usize> {
        let all = &self.assessment.findings;
        let (visible, hidden) =
            behind_syntax_errors(all.iter().filter(|finding| is_shown(finding)).collect(), &self.causes);
        let indexes = visible.into_iter().filter_map(|finding| all.element_offset(finding)).collect();
        self.assessment.remarks.splice(0..0, hidden);
        indexes
    }

    pub(crate) fn note(&self, shown: &[usize], budget: usize) -> Note<'_> {
        let shown = shown.iter().map(|&index| &self.assessment.findings[index]).collect();
        Note { assessment: &self.assessment, causes: &self.causes, shown, since: None, closing: None, budget }
    }

    /// Sentences about files that the verdict leaves out, although the change concerns them.
    pub(crate) fn files_left_out(&self) -> impl Iterator<Item = String> + use<> {
        let coverage = &self.assessment.coverage;
        let outside = (!coverage.outside.is_empty()).then(|| {
            format!(
                "Changed, but outside the checker's program and so not checked: {}.",
                name_files(&coverage.outside)
            )
        });
        outside.into_iter().chain(self.files_dropped())
    }

    pub(crate) fn files_dropped(&self) -> Option<String> {
        let dropped = &self.assessment.coverage.dropped;
        (!dropped.is_empty()).then(|| {
            format!(
                "This change took files out of the checker's program, so they are no longer checked: {}.",
                name_files(dropped)
            )
        })
    }

    /// The one line that errors from others' changes get.
    pub(crate) fn others(&self) -> Option<String> {
        let foreign: Vec<_> =
            self.assessment.findings.iter().filter(|finding| finding.origin == Origin::Foreign).collect();
        let places = || name_places(&foreign, OTHERS_PLACES_BYTES);
        (!foreign.is_empty()).then(|| {
            format!(
                "Not from this session: {} came with changes by the user or another program ({}).",
                counted(foreign.len(), "error"),
                places()
            )
        })
    }

    fn remark_on_files(&mut self) {
        self.assessment.remarks.splice(0..0, self.files_left_out());
    }

    fn remark_on_others(&mut self) {
        self.assessment.remarks.splice(0..0, self.others());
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
