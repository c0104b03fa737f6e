//! A built-in batch command that needs no more than a way to read its output.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Launch, Report, Unit, async_trait};
use lspsteer_config::ColumnUnit;
use lspsteer_core::{
    ContentHash, Diagnostic, Gap, GapKind, Observation, Position, Range, RelPath, Severity, quote,
};
use lspsteer_os::{Command, Output};

use super::batch::{self, Batch, Extent, Run, without_dots};
use super::pattern::without_colours;
use super::printed::{self, Printed};
use super::shadow_files;
use crate::catalog::Profile;
use crate::discover::{Search, stamp};

pub(crate) struct Tool {
    pub(crate) name: &'static str,
    /// In its arguments and variables, `{private}` stands for a folder that it may write to.
    pub(crate) command: Command,
    /// It is run once for each, with these arguments added. Empty for one run.
    pub(crate) runs: Vec<Vec<String>>,
    pub(crate) config: Option<RelPath>,
    pub(crate) columns: ColumnUnit,
    /// Whether the project's own run fails on a warning.
    pub(crate) fails_on_warnings: bool,
    /// Whether it answers for errors outside its unit's files too.
    pub(crate) reports_elsewhere: bool,
    /// Gets the output without colours, and the folder that the command ran in. `None` if it is not understood.
    pub(crate) read: fn(&Output, &Utf8Path) -> Option<Reading>,
    /// Without one, each of the unit's files is taken to be checked.
    pub(crate) roster: Option<Roster>,
}

/// How a tool tells the files that it checks from those that its config leaves out.
#[derive(Clone, Copy)]
pub(crate) struct Roster {
    /// A run of its own, with this added, lists them. `None` if every run does.
    pub(crate) option: Option<&'static str>,
    /// The paths, from the command's folder. `None` from a version that does not say.
    pub(crate) read: fn(&Output) -> Option<Vec<String>>,
}

impl Roster {
    /// An option that has the tool print one path on each line.
    pub(crate) fn by_option(option: &'static str) -> Self {
        let read = |output: &Output| {
            output.status.success().then(|| output.stdout.lines().map(str::to_owned).collect())
        };
        Self { option: Some(option), read }
    }
}

pub(crate) enum Reading {
    Complete(Vec<Printed>),
    /// These errors kept it from checking the files that the function accepts.
    Stopped(Vec<Printed>, fn(&RelPath) -> bool),
    /// With its own words.
    BrokenConfig(String),
    /// What it lacks, and the command that brings that.
    Unready(&'static str, &'static str),
}

impl Tool {
    /// `program` is looked for like a server, and runs in the subproject's folder.
    pub(crate) fn find(
        search: &Search<'_>,
        name: &'static str,
        arguments: &str,
        read: fn(&Output, &Utf8Path) -> Option<Reading>,
    ) -> Option<Self> {
        let program =
            search.find(&Profile { name: name.into(), program: name.into(), ..Profile::default() })?;
        let mut command = Command {
            program,
            arguments: arguments.split_whitespace().map(str::to_owned).collect(),
            environment: search.environment.0.clone(),
            folder: search.layout.workspace.to_absolute(search.root),
            ..Command::default()
        };
        command.environment.extend(QUIET.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let (runs, columns) = (Vec::new(), ColumnUnit::Utf16);
        Some(Self {
            name,
            command,
            runs,
            config: None,
            columns,
            fails_on_warnings: false,
            reports_elsewhere: false,
            read,
            roster: None,
        })
    }

    pub(crate) fn launch(self, unit: &Unit) -> Launch {
        let Self { name, command, runs, fails_on_warnings, .. } = &self;
        let parts = (name, stamp(&command.program), &command.arguments, runs, fails_on_warnings);
        let identity = ContentHash::of(format!("{parts:?}").as_bytes());
        batch::launch(name, unit, command.clone(), identity, self)
    }

    /// The command for a run's workspace.
    pub(crate) fn command_in(&self, run: &Run<'_>, more: &[String]) -> Command {
        let workspace = run.workspace;
        let fill = |text: &str| text.replace("{private}", workspace.private.as_str());
        let mut command = self.command.clone();
        let arguments = self.command.arguments.iter().chain(more);
        command.arguments =
            arguments.map(|argument| fill(&shadow_files::redirect(argument, workspace))).collect();
        command.environment.values_mut().for_each(|value| *value = fill(value));
        command.folder = Utf8PathBuf::from(shadow_files::redirect(command.folder.as_str(), workspace));
        command
    }

    /// Turns what was read into a report on the unit's files.
    pub(crate) fn report(&self, run: &Run<'_>, readings: Vec<Reading>) -> Report {
        let (mut printed, mut masks) = (Vec::new(), Vec::new());
        for reading in readings {
            match reading {
                Reading::Complete(found) => printed.extend(found),
                Reading::Stopped(found, is_masked) => {
                    printed.extend(found);
                    masks.push(is_masked);
                }
                Reading::BrokenConfig(words) => return self.broken_config(run, &words),
                Reading::Unready(reason, hint) => {
                    let missing = Observation::Missing(Gap::new(GapKind::Uninstalled, reason, hint));
                    return Report {
                        files: run.unit.files.iter().map(|file| (file.clone(), missing.clone())).collect(),
                        ..Report::default()
                    };
                }
            }
        }
        if self.fails_on_warnings {
            printed.iter_mut().for_each(|printed| printed.diagnostic.severity = Severity::Error);
        }
        let mut diagnostics = printed::collect(run, printed, self.columns);
        if !self.reports_elsewhere {
            diagnostics.files.retain(|file, _| run.unit.has(file));
            diagnostics.project.clear();
        }
        run.report(diagnostics, None, |file| match masks.iter().any(|is_masked| is_masked(file)) {
            true => Extent::Partial(self.masked()),
            false => Extent::Whole,
        })
    }

    pub(crate) fn masked(&self) -> Gap {
        let reason = format!("other errors keep {} from checking them", self.name);
        Gap::new(GapKind::Masked, reason, "correct those errors")
    }

    /// `last` is the output of its last run.
    async fn files_checked(
        &self,
        run: &Run<'_>,
        last: Option<Output>,
    ) -> Result<Option<Vec<Utf8PathBuf>>, Gap> {
        let Some((Roster { option, read }, mut output)) = self.roster.zip(last) else { return Ok(None) };
        let command = self.command_in(run, &Vec::from_iter(option.map(str::to_owned)));
        if option.is_some() {
            output = plain(run.output(&command).await?);
        }
        Ok(read(&output).map(|paths| paths.iter().map(|path| command.folder.join(path)).collect()))
    }

    fn broken_config(&self, run: &Run<'_>, words: &str) -> Report {
        let error = diagnostic(self.name, "config", &quote(&run.without_root(words), 400), Position::START);
        run.masked_by(self.name, self.config.as_ref().unwrap_or(&run.unit.folder), error)
    }
}

/// No questions, colours, caches, reports home or looks for newer versions.
pub(crate) const QUIET: [(&str, &str); 9] = [
    ("CI", "true"),
    ("NO_COLOR", "1"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("DO_NOT_TRACK", "1"),
    ("ASTRO_TELEMETRY_DISABLED", "1"),
    ("NEXT_TELEMETRY_DISABLED", "1"),
    ("NUXT_TELEMETRY_DISABLED", "1"),
    ("CHECKPOINT_DISABLE", "1"),
    ("DENO_NO_UPDATE_CHECK", "1"),
];

#[async_trait]
impl Batch for Tool {
    async fn check(&self, run: &Run<'_>) -> Result<Report, Gap> {
        let (mut readings, mut last) = (Vec::new(), None);
        let once = [Vec::new()];
        for more in if self.runs.is_empty() { &once[..] } else { &self.runs } {
            let command = self.command_in(run, more);
            let output = plain(run.output(&command).await?);
            readings.push((self.read)(&output, &command.folder).ok_or_else(|| run.failure(&output))?);
            last = Some(output);
        }
        let mut report = self.report(run, readings);
        self.files_checked(run, last).await?.inspect(|checked| leave_out_others(run, &mut report, checked));
        Ok(report)
    }
}

/// Puts the sources that are not among `checked`, and have no errors, outside the verdict.
pub(crate) fn leave_out_others(run: &Run<'_>, report: &mut Report, checked: &[Utf8PathBuf]) {
    let checked: BTreeSet<_> = checked.iter().filter_map(|path| run.place(&without_dots(path))).collect();
    for (file, observation) in &mut report.files {
        let is_silent = matches!(observation, Observation::Final(found) if found.is_empty());
        if is_silent && run.unit.is_source(file) && !checked.contains(file) {
            *observation = Observation::Outside;
        }
    }
}

pub(crate) fn plain(output: Output) -> Output {
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|text| without_colours(text).into_owned());
    Output { stdout, stderr, ..output }
}

/// An error with a place but no extent.
pub(crate) fn diagnostic(source: &str, code: &str, message: &str, start: Position) -> Diagnostic {
    Diagnostic {
        range: Range { start, end: start },
        severity: Severity::Error,
        source: source.to_owned(),
        code: code.to_owned(),
        message: message.trim().to_owned(),
        is_syntax: false,
    }
}
