//! A report for a person at a terminal: coloured source snippets, and the verdict last, where the eye is.

use std::collections::HashSet;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use camino::Utf8Path;
use lspsteer_core::{Lines, Position, quote};
use lspsteer_ipc::report::{Finding, Report, Verdict};

use super::wording::{Age, describe_gap, explanation, findings, rule};
use crate::output::{GREEN, LONGEST_LINE, RED, YELLOW};

/// Beyond this many, each finding gets one line.
const MOST_SNIPPETS: usize = 50;

pub(super) fn render(report: &Report, root: &Utf8Path) -> String {
    let renderer = Renderer::styled();
    let mut text = String::new();
    let mut told = HashSet::new();
    for (index, (age, finding)) in findings(report).enumerate() {
        if index >= MOST_SNIPPETS {
            let Finding { path, line, column, message, .. } = finding;
            let caveat = age.caveat().map(|caveat| format!(" ({caveat})")).unwrap_or_default();
            text += &format!(
                "{}\n",
                safe(&format!("{path}:{line}:{column} {} {message}{caveat}", rule(finding)))
            );
            continue;
        }
        // One cause is told once, with its first place.
        let is_first = told.insert(finding.cause);
        let notes = if is_first { explanation(report, finding) } else { finding.types.clone() };
        let source = std::fs::read_to_string(root.join(&finding.path)).ok();
        text += &format!("{}\n\n", renderer.render(&[snippet(age, finding, source.as_deref(), &notes)]));
    }
    for gap in &report.coverage.gaps {
        let title = Level::WARNING.primary_title(safe(&describe_gap(gap)));
        let hint = Level::HELP.with_name("hint").message(safe(&gap.hint));
        text += &format!("{}\n\n", renderer.render(&[title.element(hint)]));
    }
    for remark in &report.remarks {
        text += &format!(
            "{}\n",
            renderer.render(&[Group::with_title(Level::NOTE.secondary_title(safe(remark)))])
        );
    }
    let style = match report.verdict {
        Verdict::Errors => RED,
        Verdict::Incomplete => YELLOW,
        Verdict::Clean => GREEN,
    };
    format!("{text}{style}{}{style:#}", report.summary)
}

fn snippet(age: Age, finding: &Finding, source: Option<&str>, notes: &[String]) -> Group<'static> {
    let level = match age {
        Age::New if finding.severity == "warning" => Level::WARNING,
        Age::New => Level::ERROR,
        Age::Unattributed => Level::WARNING.with_name("unattributed"),
        Age::Old => Level::NOTE.with_name("old"),
    };
    let mut message = finding.message.lines().map(safe);
    let title = level.primary_title(message.next().unwrap_or_default()).id(safe(&rule(finding)));
    let (path, line) = (safe(&finding.path), finding.line as usize);
    let group = match source.and_then(|source| underlined_line(finding, source)) {
        Some((code, span)) => title.element(
            Snippet::source(code).path(path).line_start(line).annotation(AnnotationKind::Primary.span(span)),
        ),
        None => title.element(Origin::path(path).line(line).char_column(finding.column as usize)),
    };
    group.elements(message.chain(notes.iter().map(|note| safe(note))).map(|note| Level::NOTE.message(note)))
}

/// The finding's first line, and the bytes of it to underline. The renderer replaces control characters.
fn underlined_line(finding: &Finding, source: &str) -> Option<(String, std::ops::Range<usize>)> {
    let code = Lines::new(source).line(finding.line);
    let offset = |column| Lines::new(code).offset(Position { line: 1, column });
    let start = offset(finding.column);
    let end = if finding.end_line == finding.line { offset(finding.end_column) } else { code.len() };
    (!code.is_empty()).then(|| (code.to_owned(), start..end.max(start)))
}

fn safe(text: &str) -> String {
    quote(text, LONGEST_LINE)
}
