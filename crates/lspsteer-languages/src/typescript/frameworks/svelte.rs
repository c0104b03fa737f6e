//! Runs `svelte-check`.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Position, Severity};
use lspsteer_os::Output;
use serde::Deserialize;
use serde_json::Value;

use super::unit::FrameworkProject;
use crate::discover::Search;
use crate::generic::printed::Printed;
use crate::generic::tool::{Reading, Tool, diagnostic};

#[derive(Deserialize)]
struct Finding {
    #[serde(rename = "type")]
    severity: String,
    filename: Utf8PathBuf,
    start: Point,
    end: Point,
    message: String,
    #[serde(default)]
    code: Value,
}

/// From 0.
#[derive(Deserialize)]
struct Point {
    line: u32,
    character: u32,
}

pub(super) fn tool(project: &FrameworkProject, search: &Search<'_>) -> Option<Tool> {
    let mut tool = Tool::find(search, "svelte-check", "--output machine-verbose", read)?;
    let arguments = &mut tool.command.arguments;
    arguments.extend(
        project
            .configs
            .iter()
            .flat_map(|config| ["--tsconfig".to_owned(), config.to_absolute(search.root).into_string()]),
    );
    if let Some(run) = &project.run {
        for option in ["--compiler-warnings", "--diagnostic-sources"] {
            let words = run
                .words
                .iter()
                .skip_while(|word| *word != option)
                .skip(1)
                .take_while(|word| !word.starts_with('-'));
            let list = Vec::from_iter(words.map(String::as_str)).join(",");
            arguments.extend((!list.is_empty()).then(|| format!("{option}={list}")));
        }
        tool.fails_on_warnings = run.has("--fail-on-warnings");
    }
    Some(tool)
}

/// With no config of Svelte's own, svelteserver 0.18.8 runs Vite's, whose SvelteKit plugin generates files.
pub(super) fn server_would_write(search: &Search<'_>) -> bool {
    let has_config = ["js", "mjs", "cjs", "ts"]
        .iter()
        .any(|ending| search.folder().join(format!("svelte.config.{ending}")).exists());
    !has_config && search.folder().ancestors().any(|above| above.join("node_modules/@sveltejs/kit").exists())
}

/// Each line is a time, then a finding or a word in capitals.
fn read(output: &Output, folder: &Utf8Path) -> Option<Reading> {
    let lines = || output.stdout.lines().filter_map(|line| line.split_once(' ')).map(|(_, rest)| rest);
    let counted: usize =
        lines().find(|line| line.starts_with("COMPLETED "))?.split(' ').nth(3)?.parse().ok()?;
    let findings: Vec<Finding> = lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    if findings.iter().filter(|finding| finding.severity == "ERROR").count() != counted {
        return None;
    }
    let printed = findings.into_iter().map(|Finding { severity, filename, start, end, message, code }| {
        let position = |Point { line, character }| Position { line: line + 1, column: character + 1 };
        let mut diagnostic = match &code {
            Value::Number(number) => diagnostic("ts", &number.to_string(), &message, position(start)),
            other => diagnostic("svelte", other.as_str().unwrap_or_default(), &message, position(start)),
        };
        diagnostic.range.end = position(end);
        diagnostic.severity = if severity == "ERROR" { Severity::Error } else { Severity::Warning };
        diagnostic.is_syntax = ["expected_", "unexpected_", "_unclosed", "parse", "_closing_"]
            .iter()
            .any(|sign| diagnostic.code.contains(sign));
        Printed { path: Some(folder.join(filename)), diagnostic }
    });
    Some(Reading::Complete(printed.collect()))
}
