//! Runs `pyrefly check`.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Report, async_trait};
use lspsteer_config::ColumnUnit;
use lspsteer_core::{Gap, Position, Severity};
use lspsteer_os::Output;
use serde::Deserialize;

use super::in_workspace;
use crate::generic::batch::{Batch, Run};
use crate::generic::printed::Printed;
use crate::generic::tool::{Reading, Tool, diagnostic, leave_out_others};
use crate::python::discover::Tools;
use crate::python::judge::Notebooks;

pub(super) const ARGUMENTS: &str = "check --output-format=json --color=never";
const LISTING: [&str; 2] = ["dump-config", "--max-files=all"];

pub(super) struct Pyrefly {
    pub(super) tool: Tool,
    pub(super) tools: Tools,
}

#[derive(Deserialize)]
struct Results {
    errors: Vec<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    path: Utf8PathBuf,
    /// Among the code cells of a notebook, from 1.
    cell: Option<usize>,
    line: u32,
    column: u32,
    stop_line: u32,
    stop_column: u32,
    name: String,
    description: String,
    severity: Option<String>,
}

#[async_trait]
impl Batch for Pyrefly {
    async fn check(&self, run: &Run<'_>) -> Result<Report, Gap> {
        let (mut command, tools) = in_workspace(&self.tool, &self.tools, run)?;
        let config = self.tool.config.as_ref().and_then(|path| run.snapshot.text(path));
        if config.is_none_or(|text| !text.contains("interpreter") && !text.contains("conda-environment")) {
            command
                .arguments
                .extend(tools.interpreter.map(|python| format!("--python-interpreter-path={python}")));
        }
        let mut listing = command.clone();
        listing.arguments.splice(..ARGUMENTS.split(' ').count(), LISTING.map(str::to_owned));
        let (output, listing) = tokio::try_join!(run.output(&command), run.output(&listing))?;
        let mut reading = read(&output, &command.folder).ok_or_else(|| run.failure(&output))?;
        if let (Reading::Complete(printed), Some(results)) = (&mut reading, results(&output)) {
            let mut notebooks = Notebooks::new(run);
            for (Printed { path, diagnostic }, finding) in printed.iter_mut().zip(results) {
                if let (Some(path), Some(cell)) = (path, finding.cell) {
                    diagnostic.range = notebooks.range_in_cell(
                        path,
                        cell.saturating_sub(1),
                        diagnostic.range,
                        ColumnUnit::Characters,
                    );
                }
            }
        }
        let mut report = self.tool.report(run, vec![reading]);
        files_covered(&listing).inspect(|files| leave_out_others(run, &mut report, files));
        Ok(report)
    }
}

/// `None` from a version that does not list them all.
fn files_covered(listing: &Output) -> Option<Vec<Utf8PathBuf>> {
    let lists: Vec<_> = listing.stdout.split("  Covered files:\n").skip(1).collect();
    let files = lists.iter().flat_map(|list| list.lines().map_while(|line| line.strip_prefix("    ")));
    (listing.status.success() && !lists.is_empty()).then(|| files.map(Utf8PathBuf::from).collect())
}

fn results(output: &Output) -> Option<Vec<Finding>> {
    Some(serde_json::from_str::<Results>(&output.stdout).ok()?.errors)
}

pub(super) fn read(output: &Output, folder: &Utf8Path) -> Option<Reading> {
    let Some(findings) = results(output).filter(|findings| output.status.success() || !findings.is_empty())
    else {
        let words = output.stderr.lines().find(|line| line.contains(".toml") && line.contains("ERROR"))?;
        return Some(Reading::BrokenConfig(words.trim_start_matches("ERROR ").to_owned()));
    };
    let printed = findings.into_iter().map(|finding| {
        let start = Position { line: finding.line, column: finding.column };
        let mut diagnostic = diagnostic("pyrefly", &finding.name, &finding.description, start);
        diagnostic.range.end = Position { line: finding.stop_line, column: finding.stop_column };
        diagnostic.is_syntax = finding.name == "parse-error";
        if finding.severity.is_some_and(|severity| severity != "error") {
            diagnostic.severity = Severity::Warning;
        }
        Printed { path: Some(folder.join(finding.path)), diagnostic }
    });
    Some(Reading::Complete(printed.collect()))
}
