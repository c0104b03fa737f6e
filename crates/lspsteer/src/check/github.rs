//! A report as GitHub Actions workflow commands, which become annotations on a pull request.

use lspsteer_core::quote;
use lspsteer_ipc::report::Report;

use super::wording::{Age, describe_gap, findings, full_message, rule};
use crate::output::LONGEST_LINE;

pub(super) fn render(report: &Report) -> String {
    let mut lines = Vec::new();
    for (age, finding) in findings(report) {
        let level = match age {
            Age::New => "error",
            Age::Unattributed => "warning",
            Age::Old => "notice",
        };
        let mut place = format!("file={},line={}", property(&finding.path), finding.line);
        place += &if finding.end_line == finding.line {
            format!(",col={},endColumn={}", finding.column, finding.end_column)
        } else {
            // GitHub takes no columns for a range of several lines.
            format!(",endLine={}", finding.end_line)
        };
        // The job's log shows the message alone, so it names the place too.
        let message = format!("{}:{}: {}", finding.path, finding.line, full_message(report, age, finding));
        lines.push(format!("::{level} {place},title={}::{}", property(&rule(finding)), data(&message)));
    }
    for gap in &report.coverage.gaps {
        lines.push(format!(
            "::warning title=lspsteer::{}",
            data(&format!("{}\n{}", describe_gap(gap), gap.hint))
        ));
    }
    lines.extend(report.remarks.iter().map(|remark| format!("::notice title=lspsteer::{}", data(remark))));
    lines.push(report.summary.clone());
    lines.join("\n")
}

/// Escaped so that text from the project cannot start a command of its own.
fn data(text: &str) -> String {
    text.lines().map(|line| quote(line, LONGEST_LINE).replace('%', "%25")).collect::<Vec<_>>().join("%0A")
}

fn property(text: &str) -> String {
    let escape = |character: char| match character {
        '%' | ':' | ',' | '\r' | '\n' => format!("%{:02X}", character as u32),
        _ if character.is_control() => char::REPLACEMENT_CHARACTER.to_string(),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}
