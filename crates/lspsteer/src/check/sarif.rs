//! A report as a SARIF 2.1.0 log, for code scanning services.

use std::collections::BTreeSet;

use lspsteer_ipc::report::{Finding, Report};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::wording::{Age, describe_gap, findings, full_message, rule};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) fn render(report: &Report) -> Value {
    let rules: BTreeSet<String> = findings(report).map(|(_, finding)| rule(finding)).collect();
    let notification = |level, text: String| json!({"level": level, "message": {"text": text}});
    let gaps = report.coverage.gaps.iter().map(|gap| format!("{}\n{}", describe_gap(gap), gap.hint));
    let remarks = report.remarks.iter().map(|remark| notification("note", remark.clone()));
    let notifications: Vec<Value> = gaps.map(|gap| notification("error", gap)).chain(remarks).collect();
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "lspsteer",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().map(|id| json!({"id": id})).collect::<Vec<_>>(),
            }},
            "invocations": [{
                "executionSuccessful": report.coverage.gaps.is_empty(),
                "toolExecutionNotifications": notifications,
            }],
            "columnKind": "unicodeCodePoints",
            "results": findings(report).map(|(age, finding)| result(report, age, finding)).collect::<Vec<_>>(),
            "properties": {"verdict": report.verdict},
        }],
    })
}

fn result(report: &Report, age: Age, finding: &Finding) -> Value {
    let level = match age {
        Age::New => "error",
        Age::Unattributed => "warning",
        Age::Old => "note",
    };
    let uri = utf8_percent_encode(&finding.path, ESCAPED_IN_URI).to_string();
    json!({
        "ruleId": rule(finding),
        "level": level,
        "message": {"text": full_message(report, age, finding)},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"},
            "region": {
                "startLine": finding.line,
                "startColumn": finding.column,
                "endLine": finding.end_line,
                "endColumn": finding.end_column,
            },
        }}],
    })
}
