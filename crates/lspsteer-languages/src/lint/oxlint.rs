//! Runs oxlint. Only an option, and no config, has it fix files.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::ColumnUnit;
use lspsteer_core::{Position, Severity};
use lspsteer_os::Output;
use serde::Deserialize;

use super::{LintedFolder, Linter};
use crate::discover::Search;
use crate::generic::printed::Printed;
use crate::generic::tool::{Reading, Roster, Tool, diagnostic};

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
    offset: usize,
    /// Version 0 gives only the offset.
    line: Option<u32>,
    column: Option<u32>,
}

impl Span {
    fn start(&self, file: &Utf8Path) -> Option<Position> {
        if let Some((line, column)) = self.line.zip(self.column) {
            return Some(Position { line, column });
        }
        let bytes = std::fs::read(file).ok()?;
        let mut lines = bytes.get(..self.offset)?.rsplit(|&byte| byte == b'\n');
        Some(Position { column: lines.next()?.len() as u32 + 1, line: lines.count() as u32 + 1 })
    }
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
    Some(Tool {
        fails_on_warnings,
        columns: ColumnUnit::Bytes,
        roster: Some(Roster::by_option("--debug=files")),
        ..tool
    })
}

/// Version 0 prints a bare list.
fn findings(printed: &str) -> Option<Vec<Finding>> {
    match printed.find("{ \"diagnostics\"") {
        Some(start) => Some(serde_json::from_str::<Results>(&printed[start..]).ok()?.diagnostics),
        None => serde_json::from_str(printed).ok(),
    }
}

fn read(output: &Output, folder: &Utf8Path) -> Option<Reading> {
    let Some(diagnostics) = findings(&output.stdout) else {
        let text = format!("{}{}", output.stdout, output.stderr);
        let words: Vec<_> = text.split_whitespace().collect();
        return text.contains("Failed to parse").then(|| Reading::BrokenConfig(words.join(" ")));
    };
    // It fails only for a finding, which it then lists.
    if !output.status.success() && diagnostics.is_empty() {
        return None;
    }
    let printed = diagnostics.into_iter().map(|Finding { filename, code, severity, message, labels }| {
        let file = folder.join(filename);
        let start = labels.first().and_then(|label| label.span.start(&file)).unwrap_or(Position::START);
        let mut diagnostic = diagnostic("oxlint", code.as_deref().unwrap_or_default(), &message, start);
        diagnostic.severity = if severity == "error" { Severity::Error } else { Severity::Warning };
        diagnostic.is_syntax = code.is_none();
        Printed { path: Some(file), diagnostic }
    });
    Some(Reading::Complete(printed.collect()))
}
