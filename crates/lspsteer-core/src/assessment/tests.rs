use std::sync::Arc;

use super::*;
use crate::{Diagnostic, Doubt, GapKind, Position, Range, Reach, Severity, Snapshot};

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Exact,
    Approximate,
    Absent,
}

fn errors(lines: &[u32]) -> Arc<[Diagnostic]> {
    let at = |line| Position { line, column: 1 };
    let error = |&line: &u32| Diagnostic {
        range: Range { start: at(line), end: at(line) },
        severity: Severity::Error,
        source: "test".into(),
        code: "1".into(),
        message: "wrong".into(),
        is_syntax: false,
    };
    lines.iter().map(error).collect()
}

fn gap(kind: GapKind) -> Gap {
    Gap::new(kind, "reason", "hint")
}

/// Assesses a file whose second line changed.
fn assess(baseline: Option<Observation>, current: Option<Observation>, standing: Standing) -> Assessment {
    let path = RelPath::new("a").unwrap();
    let snapshot = |text| Arc::new(Snapshot::of_texts([("a", text)]));
    let observations = |observation: Option<Observation>| {
        observation.map(|found| (path.clone(), found)).into_iter().collect()
    };
    let mut assessment = Assessment::default();
    assessment.add(&Evidence {
        difference: &Difference::new(snapshot("one\ntwo\n"), snapshot("one\nthree\n")),
        files: std::slice::from_ref(&path),
        reach: &Reach::Everything,
        current: &observations(current),
        baseline: &observations(baseline.clone().filter(|_| standing == Standing::Exact)),
        approximate: &observations(baseline.filter(|_| standing == Standing::Approximate)),
        has_baseline: standing != Standing::Absent,
        counts_warnings: false,
        is_found_late: &|_| false,
        other_places: &[],
        unaffected_by_packages: &Default::default(),
        pending: &gap(GapKind::Deadline),
    });
    assessment
}

fn origins(baseline: Option<Observation>, standing: Standing) -> Vec<Origin> {
    let assessment = assess(baseline, Some(Observation::Final(errors(&[1, 2]))), standing);
    assessment.findings.iter().map(|finding| finding.origin).collect()
}

#[test]
fn only_a_final_answer_is_clean() {
    let verdict = |current| assess(None, current, Standing::Exact).verdict();
    assert_eq!(verdict(Some(Observation::Final(errors(&[])))), Verdict::Clean);
    assert_eq!(verdict(None), Verdict::Incomplete);
    assert_eq!(verdict(Some(Observation::Missing(gap(GapKind::Failed)))), Verdict::Incomplete);
    assert_eq!(
        verdict(Some(Observation::Partial(errors(&[]), gap(GapKind::Unprovable)))),
        Verdict::Incomplete
    );
}

#[test]
fn only_an_observed_baseline_decides_blame() {
    use Origin::{Existing, Introduced, Unattributed};
    let first_line = || Some(Observation::Final(errors(&[1])));
    assert_eq!(origins(first_line(), Standing::Exact), [Existing, Introduced]);
    assert_eq!(
        origins(first_line(), Standing::Approximate),
        [Unattributed(Doubt::PackagesChanged), Introduced]
    );
    assert_eq!(origins(None, Standing::Absent), [Unattributed(Doubt::NoBaseline); 2]);
    assert_eq!(origins(None, Standing::Exact), [Unattributed(Doubt::Pending); 2]);
    let failed = Observation::Missing(gap(GapKind::Failed));
    assert_eq!(origins(Some(failed), Standing::Exact), [Unattributed(Doubt::BaselineFailed); 2]);
    let masked = Observation::Partial(errors(&[]), gap(GapKind::Masked));
    assert_eq!(origins(Some(masked), Standing::Exact), [Unattributed(Doubt::Masked), Introduced]);
}

#[test]
fn an_error_is_fixed_only_if_its_file_was_checked_again() {
    let fixed =
        |current| assess(Some(Observation::Final(errors(&[1]))), Some(current), Standing::Exact).fixed;
    assert_eq!(fixed(Observation::Final(errors(&[]))), 1);
    assert_eq!(fixed(Observation::Missing(gap(GapKind::Failed))), 0);
    assert_eq!(fixed(Observation::Partial(errors(&[]), gap(GapKind::Masked))), 0);
}
