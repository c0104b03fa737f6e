//! Runs `ty check`. Its log says which files it checked.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::Report;
use lspsteer_config::ColumnUnit;
use lspsteer_core::{Diagnostic, Gap, Position, Range, RelPath, Severity, quote};
use lspsteer_os::Output;
use serde::Deserialize;

use super::Judging;
use super::notebook::Notebooks;
use crate::generic::printed::{self, Printed};
use crate::generic::sarif;
use crate::python::scope::is_notebook;

/// With 2, a file could not be read, which is one of the findings. A panic gives 101.
const FINISHED: [i32; 3] = [0, 1, 2];

/// A finding in GitLab's format, which has no positions in notebooks.
#[derive(Deserialize)]
struct GitlabFinding {
    check_name: String,
    description: String,
    severity: String,
    location: Option<GitlabLocation>,
}

#[derive(Deserialize)]
struct GitlabLocation {
    path: Utf8PathBuf,
    positions: GitlabSpan,
}

#[derive(Deserialize)]
struct GitlabSpan {
    begin: GitlabPoint,
    end: GitlabPoint,
}

#[derive(Deserialize)]
struct GitlabPoint {
    line: u32,
    column: u32,
}

impl Judging<'_> {
    pub(super) async fn ty(&self) -> Result<Report, Gap> {
        let (run, folder) = (self.run, &self.command.folder);
        let mut output = self.ty_output("sarif").await?;
        // 0.0.8 has no SARIF.
        let printed = if output.stderr.contains("invalid value 'sarif'") {
            output = self.ty_output("gitlab").await?;
            parse_gitlab(&output.stdout, folder)
        } else {
            sarif::parse(&output.stdout, folder, "").map(|log| log.printed)
        };
        let checked = self.checked_files(&output.stderr);
        output.stderr = without_log(&output.stderr);
        let is_finished = output.status.code().is_some_and(|status| FINISHED.contains(&status));
        let Some(printed) =
            printed.filter(|printed| is_finished && (output.status.success() || !printed.is_empty()))
        else {
            return self.refused_config(&output).ok_or_else(|| run.failure(&output));
        };
        let has_no_files = output.stderr.contains("No python files found");
        if has_no_files && run.workspace.is_shadow() && self.expects_files() {
            return Err(self.found_no_files());
        }

        let mut notebooks = Notebooks::new(run);
        let printed = printed.into_iter().map(|Printed { path, diagnostic }| {
            let Diagnostic { mut range, severity, code, message, .. } = diagnostic;
            if let Some(path) = path.as_ref().filter(|path| is_notebook(path.as_str())) {
                range = notebooks.range_in_joined_cells(path, range);
            }
            Printed { path, diagnostic: self.diagnostic(range, severity, code, message) }
        });
        let mut diagnostics = printed::collect(run, printed.collect(), ColumnUnit::Characters);
        let is_ignored =
            |file: &RelPath| run.workspace.is_shadow() && self.scope.is_ignored_by_git(file, run.snapshot);
        diagnostics.files.retain(|file, _| !is_ignored(file));
        Ok(self.report(diagnostics, |file| {
            // The log is no promise of ty's, so the config stands in if it names no file.
            let by_config = || checked.is_empty() && !has_no_files && self.scope.reports(file, run.snapshot);
            (checked.contains(file) || by_config()) && !is_ignored(file)
        }))
    }

    async fn ty_output(&self, format: &str) -> Result<Output, Gap> {
        let mut command = self.command.clone();
        let arguments = ["check", "-vv", "--color=never", "--output-format", format];
        command.arguments = arguments.map(str::to_owned).into();
        // A shadow is no repository, but it may lie in one that ignores it.
        command
            .arguments
            .extend(self.run.workspace.is_shadow().then(|| "--no-respect-ignore-files".to_owned()));
        command
            .arguments
            .push(self.narrowed_folder().unwrap_or_else(|| command.folder.clone()).into_string());
        self.run.output(&command).await
    }

    fn checked_files(&self, log: &str) -> BTreeSet<RelPath> {
        let paths =
            log.lines().filter_map(|line| line.split_once(" DEBUG Checking file '")?.1.strip_suffix('\''));
        paths.filter_map(|path| self.run.place(path.into())).collect()
    }

    /// ty checks nothing with an unknown key or a path that leads nowhere.
    fn refused_config(&self, output: &Output) -> Option<Report> {
        let (config, (_, causes)) = (self.chain.first()?, output.stderr.split_once("ty failed\n")?);
        if output.status.code() != Some(2) || causes.contains("VIRTUAL_ENV") {
            return None;
        }
        // The lines that quote the config, or count its lines, would make an old error read as a new one.
        let is_quotation = |line: &str| {
            line.trim_start_matches(|character: char| character.is_ascii_digit() || character == ' ')
                .starts_with('|')
                || line.starts_with("-->")
                || line.starts_with("TOML parse error")
        };
        let causes = causes.lines().map(|line| line.trim().trim_start_matches("Cause: "));
        let causes: Vec<_> = causes.filter(|line| !line.is_empty() && !is_quotation(line)).collect();
        let message = quote(&self.run.without_root(&causes.join(": ")), 500);
        Some(self.masked_by(config, self.config_error(Position::START, &message)))
    }
}

fn without_log(stderr: &str) -> String {
    let lines = stderr.lines().filter(|line| !line.contains(" DEBUG ") && !line.contains(" INFO "));
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn parse_gitlab(text: &str, folder: &Utf8Path) -> Option<Vec<Printed>> {
    let findings: Vec<GitlabFinding> = serde_json::from_str(text).ok()?;
    let printed =
        findings.into_iter().filter_map(|GitlabFinding { check_name, description, severity, location }| {
            let severity = match severity.as_str() {
                "info" => return None,
                "minor" => Severity::Warning,
                _ => Severity::Error,
            };
            let position = |&GitlabPoint { line, column }: &GitlabPoint| Position { line, column };
            let span = location.as_ref().map(|location| &location.positions);
            let diagnostic = Diagnostic {
                range: Range {
                    start: span.map_or(Position::START, |span| position(&span.begin)),
                    end: span.map_or(Position::START, |span| position(&span.end)),
                },
                severity,
                source: String::new(),
                message: description
                    .strip_prefix(&format!("{check_name}: "))
                    .unwrap_or(&description)
                    .to_owned(),
                code: check_name,
                is_syntax: false,
            };
            let path =
                location.filter(|location| location.path != "").map(|location| folder.join(location.path));
            Some(Printed { path, diagnostic })
        });
    Some(printed.collect())
}
