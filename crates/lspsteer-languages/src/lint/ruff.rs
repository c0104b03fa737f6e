//! Runs `ruff check`. Its config can ask it to fix files, so both ways to do that are turned off.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::ColumnUnit;
use lspsteer_core::Position;
use lspsteer_os::Output;
use serde::Deserialize;

use super::{LintedFolder, Linter};
use crate::discover::Search;
use crate::generic::printed::Printed;
use crate::generic::tool::{Reading, Roster, Tool, diagnostic};

pub(super) const LINTER: Linter = Linter {
    name: "ruff",
    language: "python",
    more_extensions: &[],
    configs: &[(".ruff.toml", ""), ("ruff.toml", ""), ("pyproject.toml", "[tool.ruff")],
    runs_beside: None,
    tool,
};

#[derive(Deserialize)]
struct Finding {
    filename: Utf8PathBuf,
    cell: Option<usize>,
    code: Option<String>,
    message: String,
    location: Point,
    end_location: Point,
}

#[derive(Deserialize)]
struct Point {
    row: u32,
    column: u32,
}

fn tool(folder: &LintedFolder, mut search: Search<'_>) -> Option<Tool> {
    search.first_places = crate::python::program_folders(&search);
    let arguments = "check --no-fix --no-fix-only --no-cache --force-exclude --output-format=json";
    let mut tool = Tool::find(&search, "ruff", arguments, read)?;
    tool.command.arguments.extend(folder.targets.iter().cloned());
    Some(Tool { columns: ColumnUnit::Characters, roster: Some(Roster::by_option("--show-files")), ..tool })
}

fn read(output: &Output, _folder: &Utf8Path) -> Option<Reading> {
    if output.status.code() == Some(2) && output.stderr.contains(".toml") {
        // The lines that quote the config would make an old error read as a new one.
        let causes = output
            .stderr
            .lines()
            .filter(|line| !line.contains('|') && !line.contains("at line") && *line != "ruff failed");
        return Some(Reading::BrokenConfig(Vec::from_iter(causes.map(str::trim)).join(" ")));
    }
    let findings: Vec<Finding> =
        serde_json::from_str(&output.stdout).ok().filter(|_| matches!(output.status.code(), Some(0 | 1)))?;
    let printed =
        findings.into_iter().map(|Finding { filename, cell, code, message, location, end_location }| {
            let position = |Point { row, column }| {
                if cell.is_some() { Position::START } else { Position { line: row, column } }
            };
            let message = cell.map_or(message.clone(), |cell| format!("{message} (cell {cell})"));
            let mut diagnostic =
                diagnostic("ruff", code.as_deref().unwrap_or("invalid-syntax"), &message, position(location));
            diagnostic.range.end = position(end_location);
            diagnostic.is_syntax = matches!(diagnostic.code.as_str(), "invalid-syntax" | "E999");
            Printed { path: Some(filename), diagnostic }
        });
    Some(Reading::Complete(printed.collect()))
}
