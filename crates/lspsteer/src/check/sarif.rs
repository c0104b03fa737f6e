//! A report as a SARIF 2.1.0 log, for code scanning services.

use std::collections::{BTreeMap, HashMap};

use lspsteer_core::ContentHash;
use lspsteer_ipc::report::{Finding, Report};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::wording::{Age, describe_gap, findings, full_message, rule};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) fn render(report: &Report) -> Value {
    let rules: BTreeMap<_, _> = findings(report).map(|(_, finding)| (rule(finding), finding)).collect();
    let describe = |(id, finding): (&String, &&Finding)| {
        let text = match finding.code.as_str() {
            "" => format!("An error from {}", finding.source),
            code => format!("Rule {code} of {}", finding.source),
        };
        json!({"id": id, "shortDescription": message(&text)})
    };
    // Lines move, so like findings in a file are told apart by their order.
    let mut counts = HashMap::new();
    let results = findings(report).map(|(age, finding)| {
        let hash =
            ContentHash::of(format!("{}\0{}\0{}", finding.path, rule(finding), finding.message).as_bytes());
        let count = counts.entry(hash).and_modify(|count| *count += 1).or_insert(1_u32);
        result(report, age, finding, format!("{hash}:{count}"))
    });
    let results: Vec<_> = results.collect();
    let notification = |level, text: String| json!({"level": level, "message": message(&text)});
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
                "rules": rules.iter().map(describe).collect::<Vec<_>>(),
            }},
            "invocations": [{
                "executionSuccessful": report.coverage.gaps.is_empty(),
                "toolExecutionNotifications": notifications,
            }],
            "columnKind": "unicodeCodePoints",
            "results": results,
            "properties": {"verdict": report.verdict},
        }],
    })
}

/// SARIF gives a meaning to braces, as placeholders, and to `[text](target)`, as a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "\\](")})
}

fn result(report: &Report, age: Age, finding: &Finding, fingerprint: String) -> Value {
    let level = match age {
        Age::New => "error",
        Age::Unattributed => "warning",
        Age::Old => "note",
    };
    let uri = utf8_percent_encode(&finding.path, ESCAPED_IN_URI).to_string();
    json!({
        "ruleId": rule(finding),
        "level": level,
        "message": message(&full_message(report, age, finding)),
        "partialFingerprints": {"lspsteer/v1": fingerprint},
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
