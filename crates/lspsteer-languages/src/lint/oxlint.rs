//! Runs oxlint. Only an option, and no config, has it fix files.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::ColumnUnit;
use lspsteer_core::{Position, Severity};
use lspsteer_os::Output;
use serde::Deserialize;

use super::{LintedFolder, Linter};
use crate::discover::Search;
use crate::generic::printed::Printed;
use crate::generic::tool::{Reading, Tool, diagnostic};

pub(super) const LINTER: Linter = Linter {
    name: "oxlint",
    language: "typescript",
    more_extensions: &["vue", "svelte", "astro"],
    configs: &[(".oxlintrc.json", ""), (".oxlintrc.jsonc", ""), ("oxlint.config.ts", "")],
    runs_beside: None,
    tool,
};

#[derive(Deserialize)]
struct Results {
    diagnostics: Vec<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    filename: Utf8PathBuf,
    code: Option<String>,
    severity: String,
    message: String,
    labels: Vec<Label>,
}

#[derive(Deserialize)]
struct Label {
    span: Span,
}

#[derive(Deserialize)]
struct Span {
    line: u32,
    column: u32,
}

fn tool(folder: &LintedFolder, search: Search<'_>) -> Option<Tool> {
    let mut tool = Tool::find(&search, "oxlint", "--format=json", read)?;
    let arguments = &mut tool.command.arguments;
    arguments.extend(folder.has_option("--type-aware").then(|| "--type-aware".to_owned()));
    arguments.extend(folder.named_file(&["-c", "--config"]).map(|config| format!("--config={config}")));
    for words in folder.runs.iter().take(1).flat_map(|run| run.words.windows(2)) {
        arguments.extend(
            ["-A", "-W", "-D", "--allow", "--warn", "--deny"]
                .contains(&words[0].as_str())
                .then(|| words.to_vec())
                .into_iter()
                .flatten(),
        );
    }
    arguments.extend(folder.targets.iter().cloned());
    let config = std::fs::read_to_string(folder.config.to_absolute(search.root))
        .unwrap_or_default()
        .replace([' ', '"'], "");
    let fails_on_warnings = config.contains("denyWarnings:true")
        || folder.has_option("--deny-warnings")
        || folder.allows_no_warnings();
    Some(Tool { fails_on_warnings, columns: ColumnUnit::Bytes, ..tool })
}

fn read(output: &Output, folder: &Utf8Path) -> Option<Reading> {
    let Some(Results { diagnostics }) = output
        .stdout
        .find("{ \"diagnostics\"")
        .and_then(|start| serde_json::from_str(&output.stdout[start..]).ok())
    else {
        let text = format!("{}{}", output.stdout, output.stderr);
        let words: Vec<_> = text.split_whitespace().collect();
        return text.contains("Failed to parse").then(|| Reading::BrokenConfig(words.join(" ")));
    };
    // It fails only for a finding, which it then lists.
    if !output.status.success() && diagnostics.is_empty() {
        return None;
    }
    let printed = diagnostics.into_iter().map(|Finding { filename, code, severity, message, labels }| {
        let start = labels
            .first()
            .map_or(Position::START, |Label { span }| Position { line: span.line, column: span.column });
        let mut diagnostic = diagnostic("oxlint", code.as_deref().unwrap_or_default(), &message, start);
        diagnostic.severity = if severity == "error" { Severity::Error } else { Severity::Warning };
        diagnostic.is_syntax = code.is_none();
        Printed { path: Some(folder.join(filename)), diagnostic }
    });
    Some(Reading::Complete(printed.collect()))
}
