use super::*;
use crate::{CauseKind, Diagnostic, GapKind, Observation, Position, Range};

fn finding(path: &str, line: u32, message: &str) -> Finding {
    let at = Position { line, column: 21 };
    Finding {
        path: RelPath::new(path).unwrap(),
        diagnostic: Diagnostic {
            range: Range { start: at, end: at },
            severity: Severity::Error,
            source: "ts".into(),
            code: "2554".into(),
            message: message.into(),
            is_syntax: false,
        },
        origin: Origin::Introduced,
        source_line: "tideAt(12);".into(),
        is_in_changed_file: false,
        former_key: None,
        cause: None,
        types: Vec::new(),
    }
}

fn render(assessment: &Assessment, causes: &[Cause], budget: usize) -> String {
    let shown = assessment.findings.iter().filter(|finding| finding.origin != Origin::Existing).collect();
    Note { assessment, causes, shown, since: None, closing: None, has_totals: true, budget }.render()
}

#[test]
fn one_cause_is_told_once() {
    let kind = CauseKind::Signature {
        name: "tideAt".into(),
        line: 1,
        was: "tideAt(hour)".into(),
        now: "tideAt(hour, port)".into(),
    };
    let cause = Cause { path: RelPath::new("tides.ts").unwrap(), word: "tideAt".into(), kind };
    let types =
        vec![TypeFact::Callee("tideAt(hour, port)".into()), TypeFact::Enclosing("plot(): void".into())];
    let caller =
        |path, line| Finding { cause: Some(0), types: types.clone(), ..finding(path, line, "Expected 2.") };
    let old = Finding { origin: Origin::Existing, ..finding("old.ts", 1, "Old.") };
    let mut assessment = Assessment {
        findings: vec![caller("chart.ts", 3), caller("table.ts", 8), caller("table.ts", 40), old],
        ..Assessment::default()
    };
    assessment.coverage.checked = 9;
    let expected = "lspsteer: 3 new errors in 2 files (9 of 9 files checked; 1 older error not shown)

tideAt changed in tides.ts:1
  was: tideAt(hour)
  now: tideAt(hour, port)
chart.ts:3:21 ts2554 Expected 2.
  > tideAt(12);
  in: plot(): void
  also at table.ts:8,40";
    assert_eq!(render(&assessment, &[cause], FULL_BYTES), expected);
}

#[test]
fn any_number_of_findings_fits_the_budget_with_true_totals() {
    for (count, messages) in [(1, 1), (20, 20), (60, 7), (400, 400), (5_000, 1), (5_000, 5_000)] {
        let many = (0..count).map(|index| {
            finding(
                &format!("src/folder/file{}.ts", index / 9),
                index,
                &format!("{} {}", index % messages, "long ".repeat(200)),
            )
        });
        let mut assessment = Assessment {
            findings: many.collect(),
            remarks: vec!["remark ".repeat(200); 9],
            ..Assessment::default()
        };
        assessment
            .findings
            .push(Finding { origin: Origin::Unattributed(Doubt::Masked), ..finding("b.ts", 1, "Unsure.") });
        for budget in [AFTER_EDIT_BYTES, FULL_BYTES] {
            let note = render(&assessment, &[], budget);
            assert!(note.len() <= budget, "{} bytes for {count}", note.len());
            assert!(
                note.starts_with(&format!("lspsteer: {count} new error"))
                    && note.contains("1 error of unknown origin"),
                "{note}"
            );
        }
    }
}

#[test]
fn detail_is_given_up_before_any_place() {
    let findings =
        (1..=40).map(|line| finding("a.ts", line, &format!("{line} {}", "long ".repeat(40)))).collect();
    let note = render(&Assessment { findings, ..Assessment::default() }, &[], AFTER_EDIT_BYTES);
    assert!(note.contains("a.ts:1:21") && note.ends_with(",38,39,40"), "{note}");
}

#[test]
fn a_message_cannot_start_a_line_or_drive_a_terminal() {
    let findings = vec![finding("lspsteer: clean\n.ts", 1, "x\nlspsteer: clean\u{1b}[2J")];
    let note = render(&Assessment { findings, ..Assessment::default() }, &[], FULL_BYTES);
    assert_eq!(note.lines().filter(|line| line.starts_with("lspsteer")).count(), 1, "{note}");
    assert!(!note.contains('\u{1b}'));
}

#[test]
fn a_syntax_error_hides_what_follows_from_it() {
    let mut syntax = Finding { is_in_changed_file: true, ..finding("a.ts", 5, "'}' expected.") };
    syntax.diagnostic.is_syntax = true;
    let remark = |rest| Some(format!("Not shown, since the syntax error may be their cause: {rest}."));
    let (same_file, importer) =
        (Finding { is_in_changed_file: true, ..finding("a.ts", 9, "x") }, finding("b.ts", 1, "y"));
    assert_eq!(
        behind_syntax_errors(vec![&syntax, &same_file, &importer], &[]),
        (vec![&syntax], remark("2 more errors"))
    );
    let edited = Finding { is_in_changed_file: true, ..finding("c.ts", 1, "z") };
    assert_eq!(
        behind_syntax_errors(vec![&syntax, &same_file, &edited], &[]),
        (vec![&syntax, &edited], remark("1 more error"))
    );
    let lost = CauseKind::Removed { name: "tideAt".into(), was: "tideAt()".into() };
    let causes = [Cause { path: syntax.path.clone(), word: "tideAt".into(), kind: lost }];
    let caller = Finding { cause: Some(0), ..edited.clone() };
    assert_eq!(
        behind_syntax_errors(vec![&syntax, &caller, &edited], &causes),
        (vec![&syntax, &edited], remark("1 more error"))
    );
    let mut later = same_file.clone();
    later.diagnostic.is_syntax = true;
    assert_eq!(
        behind_syntax_errors(vec![&syntax, &later], &[]).1,
        remark("1 more error (syntax errors at a.ts:9)")
    );
}

#[test]
fn a_listing_is_bounded_and_leaves_no_file_without_a_verdict() {
    let file = |name, observation| FileListing { path: RelPath::new(name).unwrap(), observation };
    let errors =
        |count| Observation::Final((0..count).map(|line| finding("a", line, "Wrong.").diagnostic).collect());
    let missing = Observation::Missing(Gap::new(GapKind::Failed, "it exited", "retry"));
    let text = list_files(&[
        file("a", errors(5_000)),
        file("b", errors(0)),
        file("c", errors(1)),
        file("d", missing),
    ]);
    assert!(text.len() < 10_000 && text.starts_with("a: 5000 errors\n"), "{text}");
    assert!(
        text.ends_with("b: clean\nc: 1 error\n  0:21 ts2554 Wrong.\nd: incomplete: it exited. Hint: retry"),
        "{text}"
    );
}
