//! Runs `biome lint`. Its JSON may change in any release, so it reads the format for GitHub, which has not.

use std::sync::LazyLock;

use camino::Utf8Path;
use lspsteer_config::ColumnUnit;
use lspsteer_core::{Position, Severity};
use lspsteer_os::Output;
use regex::Regex;

use super::{LintedFolder, Linter};
use crate::discover::Search;
use crate::generic::printed::Printed;
use crate::generic::tool::{Reading, Roster, Tool, diagnostic};

pub(super) const LINTER: Linter = Linter {
    name: "biome",
    language: "typescript",
    more_extensions: &["vue", "svelte", "astro"],
    configs: &[("biome.json", ""), ("biome.jsonc", "")],
    runs_beside: None,
    tool,
};

static FINDING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?m)^::(error|warning) title=(.*?),file=(.*?),line=(\d+),endLine=(\d+),col=(\d+),endColumn=(\d+)::(.*)$";
    Regex::new(pattern).expect("the expression is a constant")
});

fn tool(folder: &LintedFolder, search: Search<'_>) -> Option<Tool> {
    let arguments = "lint --max-diagnostics=none --no-errors-on-unmatched --colors=off";
    let mut tool = Tool::find(&search, "biome", arguments, read)?;
    tool.command.environment.insert("BIOME_LOG_PATH".into(), "{private}/log".into());
    tool.command.arguments.extend(folder.targets.iter().cloned());
    Some(Tool {
        fails_on_warnings: folder.has_option("--error-on-warnings"),
        columns: ColumnUnit::Characters,
        // In this format it does not list its files.
        runs: vec![vec!["--reporter=github".to_owned()]],
        roster: Some(Roster { option: Some("--verbose"), read: files_processed }),
        ..tool
    })
}

fn files_processed(output: &Output) -> Option<Vec<String>> {
    let (_, rest) =
        [&output.stdout, &output.stderr].iter().find_map(|text| text.split_once("Files processed:"))?;
    let (list, _) = rest.split_once("Files fixed:")?;
    Some(list.lines().filter_map(|line| line.strip_prefix("  - ")).map(str::to_owned).collect())
}

fn read(output: &Output, folder: &Utf8Path) -> Option<Reading> {
    if output.stderr.contains("configuration resulted in errors") {
        let words = output.stderr.lines().find_map(|line| line.trim().strip_prefix(['×', '✖']));
        return Some(Reading::BrokenConfig(words.unwrap_or("Biome cannot use this config.").to_owned()));
    }
    let unescaped = |text: &str| {
        [("%0A", "\n"), ("%0D", ""), ("%3A", ":"), ("%2C", ","), ("%25", "%")]
            .iter()
            .fold(text.to_owned(), |text, (from, to)| text.replace(from, to))
    };
    let printed = FINDING.captures_iter(&output.stdout).map(|groups| {
        let position = |line: usize, column: usize| Position {
            line: groups[line].parse().unwrap_or(1),
            column: groups[column].parse().unwrap_or(1),
        };
        let mut diagnostic = diagnostic("biome", &groups[2], &unescaped(&groups[8]), position(4, 6));
        diagnostic.range.end = position(5, 7);
        diagnostic.severity = if &groups[1] == "error" { Severity::Error } else { Severity::Warning };
        diagnostic.is_syntax = diagnostic.code == "parse";
        Printed { path: Some(folder.join(unescaped(&groups[3]))), diagnostic }
    });
    let printed: Vec<_> = printed.collect();
    let has_errors = printed.iter().any(|printed| printed.diagnostic.severity == Severity::Error);
    (output.status.code()? == i32::from(has_errors)).then_some(Reading::Complete(printed))
}
