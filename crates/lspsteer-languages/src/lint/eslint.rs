//! Runs ESLint, with no cache: a cached answer misses what a change to another file breaks.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Position, RelPath, Severity};
use lspsteer_os::Output;
use serde::Deserialize;

use super::{LintedFolder, Linter};
use crate::discover::Search;
use crate::generic::printed::Printed;
use crate::generic::tool::{Reading, Roster, Tool, diagnostic};

pub(super) const LINTER: Linter = Linter {
    name: "eslint",
    language: "typescript",
    more_extensions: &["vue", "svelte", "astro"],
    configs: &[
        ("eslint.config.js", ""),
        ("eslint.config.mjs", ""),
        ("eslint.config.cjs", ""),
        ("eslint.config.ts", ""),
        ("eslint.config.mts", ""),
        ("eslint.config.cts", ""),
        (".eslintrc.js", ""),
        (".eslintrc.cjs", ""),
        (".eslintrc.yaml", ""),
        (".eslintrc.yml", ""),
        (".eslintrc.json", ""),
        (".eslintrc", ""),
        ("package.json", "\"eslintConfig\""),
    ],
    runs_beside: None,
    tool,
};

/// One file's results.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Linted {
    file_path: Utf8PathBuf,
    messages: Vec<Message>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    rule_id: Option<String>,
    severity: u8,
    message: String,
    line: Option<u32>,
    column: Option<u32>,
    end_line: Option<u32>,
    end_column: Option<u32>,
    #[serde(default)]
    fatal: bool,
}

/// A config is code, and can import any file. These are the likely ones.
pub(super) fn may_configure(path: &RelPath) -> bool {
    path.as_str().contains("eslint")
}

fn tool(folder: &LintedFolder, search: Search<'_>) -> Option<Tool> {
    let mut tool = Tool::find(&search, "eslint", "--format=json --no-error-on-unmatched-pattern", read)?;
    // One on `PATH` would lack the project's plugins.
    if !tool.command.program.starts_with(search.root) {
        return None;
    }
    let arguments = &mut tool.command.arguments;
    arguments.extend(folder.named_file(&["-c", "--config"]).map(|config| format!("--config={config}")));
    arguments.extend(folder.named_file(&["--ignore-path"]).map(|file| format!("--ignore-path={file}")));
    if !folder.config.file_name().starts_with("eslint.config") {
        tool.command.environment.insert("ESLINT_USE_FLAT_CONFIG".into(), "false".into());
        let named = folder.runs.iter().flat_map(|run| {
            run.words.iter().skip_while(|word| *word != "--ext").skip(1).take_while(|word| {
                word.len() < 8
                    && word.trim_start_matches('.').chars().all(char::is_alphabetic)
                    && *word != "."
            })
        });
        tool.command.arguments.extend(named.map(|extension| format!("--ext={extension}")));
    }
    tool.command.arguments.extend(folder.targets.iter().cloned());
    let roster = Some(Roster { option: None, read: files_linted });
    Some(Tool { fails_on_warnings: folder.allows_no_warnings(), roster, ..tool })
}

/// A plugin can print to the same stream.
fn results(output: &Output) -> Option<Vec<Linted>> {
    output.stdout.lines().rev().find_map(|line| serde_json::from_str(line).ok())
}

fn files_linted(output: &Output) -> Option<Vec<String>> {
    let linted =
        results(output)?.into_iter().filter(|linted| linted.messages.iter().all(Message::is_finding));
    Some(linted.map(|linted| linted.file_path.into_string()).collect())
}

fn read(output: &Output, _folder: &Utf8Path) -> Option<Reading> {
    if output.status.code() == Some(2) {
        let mut lines = output
            .stderr
            .lines()
            .filter(|line| !line.trim().is_empty())
            .skip_while(|line| !line.starts_with("ESLint: "))
            .skip(1);
        let words = lines.next()?;
        let lacks_package = ["Cannot find package", "Cannot find module", "couldn't find the"]
            .iter()
            .any(|sign| words.contains(sign));
        return Some(match lacks_package && !words.contains("module '/") {
            true => Reading::Unready(
                "a plugin that the config of eslint names cannot be loaded",
                "install the project's packages",
            ),
            false => Reading::BrokenConfig(words.to_owned()),
        });
    }
    let results = results(output)?;
    matches!(output.status.code(), Some(0 | 1))
        .then(|| Reading::Complete(results.into_iter().flat_map(Linted::printed).collect()))
}

impl Message {
    /// One with no place says only that the file is ignored.
    fn is_finding(&self) -> bool {
        self.line.is_some() || self.fatal
    }
}

impl Linted {
    pub(super) fn printed(self) -> impl Iterator<Item = Printed> {
        self.messages.into_iter().filter(Message::is_finding).map(move |found| {
            let start = Position { line: found.line.unwrap_or(1), column: found.column.unwrap_or(1) };
            let mut diagnostic =
                diagnostic("eslint", &found.rule_id.unwrap_or_default(), &found.message, start);
            diagnostic.range.end = found
                .end_line
                .zip(found.end_column)
                .map_or(start, |(line, column)| Position { line, column });
            diagnostic.severity = if found.severity == 2 { Severity::Error } else { Severity::Warning };
            diagnostic.is_syntax = found.fatal && found.line.is_some();
            Printed { path: Some(self.file_path.clone()), diagnostic }
        })
    }
}
