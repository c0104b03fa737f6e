//! What the formats for people and for CI services say alike about findings and gaps.

use lspsteer_ipc::report::{Finding, Gap, Report};

/// What is known about when an error appeared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Age {
    New,
    Unattributed,
    Old,
}

/// Every finding that the report lists, the new ones first.
pub(super) fn findings(report: &Report) -> impl Iterator<Item = (Age, &Finding)> {
    let old = report.existing_errors.as_deref().unwrap_or_default();
    [(Age::New, &*report.introduced), (Age::Unattributed, &*report.unattributed), (Age::Old, old)]
        .into_iter()
        .flat_map(|(age, findings)| findings.iter().map(move |finding| (age, finding)))
}

/// The name of a finding's rule: `ts2554`, `pyright/reportArgumentType`.
pub(super) fn rule(finding: &Finding) -> String {
    let is_numbered = finding.code.chars().all(|character| character.is_ascii_digit());
    format!("{}{}{}", finding.source, if is_numbered { "" } else { "/" }, finding.code)
}

/// What helps to fix a finding, a line each: the declaration that changed, and the types at the place.
pub(super) fn explanation(report: &Report, finding: &Finding) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(cause) = finding.cause.and_then(|index| report.causes.get(index)) {
        lines.push(cause.title.clone());
        lines.extend(cause.was.iter().map(|was| format!("was: {was}")));
        lines.extend(cause.now.iter().map(|now| format!("now: {now}")));
    }
    lines.extend(finding.types.iter().cloned());
    lines
}

/// A finding's whole text, for formats that have only one field for it.
pub(super) fn full_message(report: &Report, age: Age, finding: &Finding) -> String {
    let mut lines = vec![finding.message.clone()];
    lines.extend(explanation(report, finding));
    lines.extend(age.caveat().map(str::to_owned));
    lines.join("\n")
}

pub(super) fn describe_gap(gap: &Gap) -> String {
    let more = if gap.files > gap.paths.len() { ", ..." } else { "" };
    match gap.files {
        0 => format!("not checked: {}", gap.reason),
        1 => format!("1 file not checked ({}): {}", gap.paths.join(", "), gap.reason),
        files => format!("{files} files not checked ({}{more}): {}", gap.paths.join(", "), gap.reason),
    }
}

impl Age {
    pub(super) fn caveat(self) -> Option<&'static str> {
        match self {
            Self::New => None,
            Self::Unattributed => Some("unattributed: it is not known whether this error is new"),
            Self::Old => Some("this error was there before the change"),
        }
    }
}
