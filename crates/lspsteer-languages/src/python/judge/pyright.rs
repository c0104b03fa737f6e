//! Runs `pyright --outputjson`, or basedpyright's.

use camino::Utf8PathBuf;
use lspsteer_checker::Report;
use lspsteer_config::ColumnUnit;
use lspsteer_core::{Gap, GapKind, Position, Range, Severity};
use lspsteer_os::{Command, Output};
use serde::Deserialize;

use super::Judging;
use super::notebook::Notebooks;
use crate::generic::printed::{self, Printed};
use crate::python::config_errors::{LOG_OPENING, NO_SOURCES, position_in};
use crate::python::standard_mode;

/// Errors were found, or the config has one. Any other status is a crash or a refused command.
const FINISHED: [i32; 3] = [0, 1, 3];
const KEEP_BASELINE: &str = "--baselinemode=discard";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Results {
    general_diagnostics: Vec<Finding>,
    summary: Summary,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    files_analyzed: u64,
}

#[derive(Deserialize)]
struct Finding {
    file: Utf8PathBuf,
    /// Among the code cells of a notebook.
    cell: Option<usize>,
    severity: String,
    message: String,
    #[serde(default)]
    range: Span,
    #[serde(default)]
    rule: String,
}

#[derive(Default, Deserialize)]
struct Span {
    start: Point,
    end: Point,
}

/// From 0, in UTF-16.
#[derive(Clone, Copy, Default, Deserialize)]
struct Point {
    line: u32,
    character: u32,
}

impl Judging<'_> {
    /// With no `targets`, it checks what its config names.
    pub(super) async fn pyright(&self, targets: Vec<Utf8PathBuf>) -> Result<Report, Gap> {
        let (run, stand_in) = (self.run, self.stand_in_config()?);
        // With either, it also checks files that the project's own run would leave out.
        let checks_more = stand_in.is_some() || !targets.is_empty();
        let mut command = self.command.clone();
        // Messages follow the locale, unless this says otherwise. The server is told to speak English too.
        command.environment.insert("VSCODE_NLS_CONFIG".to_owned(), r#"{"locale":"en"}"#.to_owned());
        command.arguments.push("--outputjson".to_owned());
        command.arguments.extend(self.tools.interpreter.iter().map(|path| format!("--pythonpath={path}")));
        command.arguments.extend(stand_in.map(|path| format!("--project={path}")));
        command.arguments.extend(targets.into_iter().map(Utf8PathBuf::into_string));

        let output = self.output_without_writes(command).await?;
        let results = parse(&output).ok_or_else(|| run.failure(&output))?;
        if results.summary.files_analyzed == 0 && self.expects_files() {
            return Err(self.found_no_files());
        }
        let mut notebooks = Notebooks::new(run);
        let findings = results.general_diagnostics.into_iter();
        let printed = findings.filter_map(|finding| self.printed(finding, &mut notebooks)).collect();
        let mut diagnostics = printed::collect(run, printed, ColumnUnit::Utf16);
        let is_checked = |file: &_| self.scope.reports(file, run.snapshot);
        if checks_more {
            diagnostics.files.retain(|file, _| is_checked(file));
        }
        // The log does not say which config of a chain is at fault, so the first takes the blame.
        if let Some(config) = self.chain.first() {
            let text = run.snapshot.text(config).map_or("", |text| text);
            let is_empty = self.scope.leaves_nothing(&self.judge.layout, run.snapshot);
            let messages = output.stderr.lines().filter(|line| line.starts_with(LOG_OPENING));
            let errors = messages.chain(is_empty.then_some(NO_SOURCES));
            let errors = errors.map(|message| self.config_error(position_in(text, message), message));
            diagnostics.files.entry(config.clone()).or_default().extend(errors);
        }
        Ok(self.report(diagnostics, is_checked))
    }

    /// The command has no option for the mode, and unlike the server it looks for a config in the folders above.
    fn stand_in_config(&self) -> Result<Option<Utf8PathBuf>, Gap> {
        let (starter, workspace) = (&self.judge.starter, self.run.workspace);
        let has_config = |folder: &camino::Utf8Path| {
            ["pyproject.toml", "pyrightconfig.json"].iter().any(|name| folder.join(name).exists())
        };
        let would_stray = self.chain.is_empty() && self.command.folder.ancestors().skip(1).any(has_config);
        let Some(mode) = starter.type_checking_mode.or(would_stray.then_some("standard")) else {
            return Ok(None);
        };
        let folder = &self.judge.layout.workspace;
        standard_mode::write_config(&starter.setup, folder, mode, &workspace.root, &workspace.private)
            .map_err(|error| self.run.unwritable(&error))
    }

    /// basedpyright rewrites its baseline file when an error there is gone, unless it is told not to.
    async fn output_without_writes(&self, plain: Command) -> Result<Output, Gap> {
        if !self.judge.starter.keys.keeps_baseline_file {
            return self.run.output(&plain).await;
        }
        let mut careful = plain.clone();
        careful.arguments.insert(0, KEEP_BASELINE.to_owned());
        let output = self.run.output(&careful).await?;
        // 1.31 has no such option.
        if !output.stderr.starts_with("Unexpected option --baselinemode") {
            return Ok(output);
        }
        if self.configured_paths().baselines.iter().any(|baseline| baseline.exists()) {
            let reason = format!("this version of {} would rewrite its baseline file", self.run.name);
            return Err(Gap::new(GapKind::Setup, reason, format!("upgrade {}", self.judge.profile.name)));
        }
        self.run.output(&plain).await
    }

    fn printed(&self, finding: Finding, notebooks: &mut Notebooks<'_>) -> Option<Printed> {
        let severity = match finding.severity.as_str() {
            "information" | "hint" => return None,
            "warning" => Severity::Warning,
            _ => Severity::Error,
        };
        let text = self.run.place(&finding.file).and_then(|file| self.run.snapshot.text(&file));
        let has_bom = finding.cell.is_none() && text.is_some_and(|text| text.starts_with('\u{feff}'));
        // It counts a BOM as a column.
        let position = |Point { line, character }| Position {
            line: line + 1,
            column: (character + 1 - u32::from(has_bom && line == 0)).max(1),
        };
        let mut range = Range { start: position(finding.range.start), end: position(finding.range.end) };
        if let Some(cell) = finding.cell {
            range = notebooks.range_in_cell(&finding.file, cell, range, ColumnUnit::Utf16);
        }
        Some(Printed {
            path: Some(finding.file).filter(|path| path.is_absolute()),
            diagnostic: self.diagnostic(range, severity, finding.rule, finding.message),
        })
    }
}

/// A launcher's or basedpyright's own remarks can come before the JSON.
fn parse(output: &Output) -> Option<Results> {
    let status = output.status.code().filter(|status| FINISHED.contains(status))?;
    let start = if output.stdout.starts_with('{') { 0 } else { output.stdout.find("\n{")? };
    let results: Results =
        serde_json::Deserializer::from_str(&output.stdout[start..]).into_iter().next()?.ok()?;
    (status != 1 || !results.general_diagnostics.is_empty()).then_some(results)
}
