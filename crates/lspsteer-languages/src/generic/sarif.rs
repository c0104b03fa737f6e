//! Reads the findings of a SARIF 2.1 log.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::ColumnUnit;
use lspsteer_core::{Diagnostic, Position, Range, Severity, without_bom};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::printed::Printed;

pub(crate) struct Sarif {
    pub(crate) printed: Vec<Printed>,
    /// Set if the log says what its columns count.
    pub(crate) columns: Option<ColumnUnit>,
    /// The log says that the tool did not finish.
    pub(crate) has_failed: bool,
}

#[derive(Deserialize)]
struct Log {
    runs: Vec<LogRun>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LogRun {
    /// A run without this list did no analysis.
    results: Vec<Finding>,
    column_kind: Option<String>,
    #[serde(default)]
    tool: Value,
    #[serde(default)]
    invocations: Vec<Value>,
    #[serde(default)]
    original_uri_base_ids: Value,
    #[serde(default)]
    artifacts: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Finding {
    message: Message,
    rule_id: Option<String>,
    level: Option<String>,
    kind: Option<String>,
    #[serde(default)]
    locations: Vec<Value>,
    #[serde(default)]
    suppressions: Vec<Value>,
}

#[derive(Deserialize)]
struct Message {
    #[serde(alias = "id")]
    text: String,
}

/// `None` if the text is no log. Relative paths count from `folder`.
pub(crate) fn parse(text: &str, folder: &Utf8Path, source: &str) -> Option<Sarif> {
    let Log { runs } = serde_json::from_str(without_bom(text)).ok()?;
    let columns = match runs.first()?.column_kind.as_deref() {
        Some("utf16CodeUnits") => Some(ColumnUnit::Utf16),
        Some("unicodeCodePoints") => Some(ColumnUnit::Characters),
        _ => None,
    };
    let mut invocations = runs.iter().flat_map(|run| &run.invocations);
    let has_failed = invocations.any(|invocation| invocation["executionSuccessful"] == false);
    let findings = runs.iter().flat_map(|run| run.results.iter().map(move |finding| (run, finding)));
    let printed = findings.filter_map(|(run, finding)| {
        let place = finding.locations.first().map_or(&Value::Null, |first| &first["physicalLocation"]);
        let diagnostic = Diagnostic {
            range: range(&place["region"]),
            severity: run.severity(finding)?,
            source: source.to_owned(),
            code: finding.rule_id.clone().unwrap_or_default(),
            message: finding.message.text.clone(),
            is_syntax: false,
        };
        Some(Printed { path: run.path(&place["artifactLocation"], folder), diagnostic })
    });
    Some(Sarif { printed: printed.collect(), columns, has_failed })
}

impl LogRun {
    /// `None` for what is no error or warning.
    fn severity(&self, finding: &Finding) -> Option<Severity> {
        let is_suppressed = (finding.suppressions.iter())
            .any(|suppression| suppression["status"].as_str().is_none_or(|status| status == "accepted"));
        if is_suppressed || finding.kind.as_deref().is_some_and(|kind| kind != "fail") {
            return None;
        }
        let of_rule = || {
            let mut rules = self.tool["driver"]["rules"].as_array()?.iter();
            rules.find(|rule| rule["id"].as_str() == finding.rule_id.as_deref())?["defaultConfiguration"]["level"]
                .as_str()
        };
        match finding.level.as_deref().or_else(of_rule) {
            Some("note" | "none") => None,
            Some("warning") | None => Some(Severity::Warning),
            Some(_) => Some(Severity::Error),
        }
    }

    fn path(&self, location: &Value, folder: &Utf8Path) -> Option<Utf8PathBuf> {
        let listed = || Some(&self.artifacts.get(location["index"].as_u64()? as usize)?["location"]);
        let location = if location["uri"].is_string() { location } else { listed()? };
        let mut base = Url::from_directory_path(folder).ok()?;
        if let Some(uri) =
            location["uriBaseId"].as_str().and_then(|id| self.original_uri_base_ids[id]["uri"].as_str())
        {
            base = base.join(uri).ok()?;
        }
        base.join(location["uri"].as_str()?).ok()?.to_file_path().ok()?.try_into().ok()
    }
}

fn range(region: &Value) -> Range {
    let number =
        |key: &str, default: u32| region[key].as_u64().map_or(default, |number| number.max(1) as u32);
    let start = Position { line: number("startLine", 1), column: number("startColumn", 1) };
    Range {
        start,
        end: Position { line: number("endLine", start.line), column: number("endColumn", start.column) },
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn levels_and_paths_follow_the_standard() {
        let at = |location: Value| json!([{"physicalLocation": {"artifactLocation": location}}]);
        let message = json!({"text": "m"});
        let log = json!({"runs": [{
            "tool": {"driver": {"rules": [{"id": "grave", "defaultConfiguration": {"level": "error"}}]}},
            "originalUriBaseIds": {"SRC": {"uri": "file:///p/src/"}},
            "artifacts": [{"location": {"uri": "listed.x"}}],
            "results": [
                {"message": message, "ruleId": "grave", "locations": at(json!({"uri": "a%20b.x"}))},
                {"message": message, "locations": at(json!({"uri": "c.x", "uriBaseId": "SRC"}))},
                {"message": message, "level": "error", "locations": at(json!({"index": 0}))},
                {"message": message, "level": "error"},
                {"message": message, "level": "error", "suppressions": [{"kind": "inSource"}]},
                {"message": message, "kind": "pass"},
            ],
        }]});
        let printed = parse(&log.to_string(), "/p".into(), "x").unwrap().printed;
        let describe = |Printed { path, diagnostic }| {
            format!("{} {}", diagnostic.severity.name(), path.unwrap_or_default())
        };
        assert_eq!(
            Vec::from_iter(printed.into_iter().map(describe)),
            ["error /p/a b.x", "warning /p/src/c.x", "error /p/listed.x", "error "]
        );
    }

    #[test]
    fn a_log_of_no_analysis_is_not_an_empty_list() {
        for text in ["", "{}", r#"{"runs": []}"#, r#"{"runs": [{"results": null}]}"#] {
            assert!(parse(text, "/p".into(), "x").is_none(), "{text}");
        }
    }
}
