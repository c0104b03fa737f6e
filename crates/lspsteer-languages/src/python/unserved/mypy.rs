//! Runs mypy with the project's plugins and a cache of ours. It reads the text format, since JSON came with 1.11.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Inputs, Report, async_trait};
use lspsteer_core::{Gap, GapKind, Observation, Position, RelPath, quote};
use lspsteer_os::{Command, Output};
use regex::Regex;

use super::targets::{self, Check};
use super::{in_workspace, mypy_cache};
use crate::generic::batch::{Batch, Run, without_dots};
use crate::generic::printed::Printed;
use crate::generic::tool::{Reading, Tool, diagnostic};
use crate::plan::config;
use crate::python::discover::Tools;
use crate::python::plan::Setup;

/// With `-v`, it logs the files that it reads.
pub(super) const ARGUMENTS: &str = "-v --no-install-types --no-pretty --no-color-output \
    --error-summary --show-column-numbers --show-error-end --show-error-codes --hide-error-context --show-absolute-path";
/// The settings that have it write files, with the options that send those elsewhere.
const REPORTS: [&str; 10] = [
    "junit_xml",
    "html_report",
    "txt_report",
    "xml_report",
    "cobertura_xml_report",
    "linecount_report",
    "linecoverage_report",
    "lineprecision_report",
    "any_exprs_report",
    "xslt_html_report",
];

static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?m)^(.+?)(?::(\d+))?(?::(\d+))?(?::(\d+):(\d+))?: error: (.*?)(?:  \[([a-z0-9-]+)\])?$";
    Regex::new(pattern).expect("the expression is a constant")
});

pub(super) struct Mypy {
    pub(super) tool: Tool,
    pub(super) tools: Tools,
    pub(super) setup: Arc<Setup>,
}

#[async_trait]
impl Batch for Mypy {
    async fn check(&self, run: &Run<'_>) -> Result<Report, Gap> {
        let config = self.tool.config.as_ref().and_then(|path| Some((path, run.snapshot.text(path)?)));
        // mypy would go on with its defaults.
        if let Some(error) = config
            .filter(|(path, _)| path.extension() == "toml")
            .and_then(|(path, text)| config::parse(path, text).err())
        {
            return Ok(self.tool.report(run, vec![Reading::BrokenConfig(error.message)]));
        }
        let config = config.map_or("", |(_, text)| text);
        let command = self.command(run, config)?;
        let folder = run.place(&command.folder).unwrap_or_else(|| run.unit.folder.clone());
        let mut found = Found::default();
        for (index, check) in
            targets::checks(run.snapshot, &folder, config, &self.setup.runs).iter().enumerate()
        {
            if index == 0 || !found.covers(run, check) {
                let mut command = command.clone();
                // Runs with other options would keep replacing each other's entries.
                command.arguments.push(format!("--cache-dir={}/cache/{index}", run.workspace.private));
                command.arguments.extend(check.arguments.iter().cloned());
                found.add(run, &command, check).await?;
            }
        }
        let mut report = self.tool.report(run, vec![Reading::Complete(found.errors)]);
        for (file, observation) in report.files.iter_mut().filter(|(file, _)| !found.own.contains(*file)) {
            let diagnostics = observation.diagnostics();
            let is_own_source = run.unit.is_source(file) && !run.snapshot.is_generated(file);
            if found.is_stopped && (found.own.is_empty() || is_own_source) {
                *observation = Observation::Partial(diagnostics.into(), self.tool.masked());
            } else if run.unit.is_source(file) && diagnostics.is_empty() {
                *observation = Observation::Outside;
            }
        }
        if !found.is_stopped {
            report.inputs = Some(Inputs { files: found.read, folders: [command.folder].into() });
        }
        Ok(report)
    }
}

/// What the runs so far have given.
#[derive(Default)]
struct Found {
    errors: Vec<Printed>,
    is_stopped: bool,
    /// By the runs that came to their end: the files that they read, those of the project, and their targets.
    read: BTreeSet<Utf8PathBuf>,
    own: BTreeSet<RelPath>,
    targets: BTreeSet<RelPath>,
}

impl Found {
    fn covers(&self, run: &Run<'_>, check: &Check) -> bool {
        let mut files = check.targets.iter().flat_map(|target| targets::modules_in(run.snapshot, target));
        files.all(|file| self.own.contains(file) || file.ancestors().any(|path| self.targets.contains(&path)))
    }

    async fn add(&mut self, run: &Run<'_>, command: &Command, check: &Check) -> Result<(), Gap> {
        let mut output = run.output(command).await?;
        let files = files_read(&output.stderr, &command.folder);
        let words = output.stderr.lines().filter(|line| !line.starts_with("LOG:"));
        output.stderr = words.flat_map(|line| [line, "\n"]).collect();
        if let Some(gap) = plugin_failure(&output) {
            return Err(gap);
        }
        match read(&output, &command.folder) {
            Some(Reading::Complete(errors)) if !files.is_empty() => {
                self.errors.extend(errors);
                self.own.extend(files.iter().filter_map(|file| run.place(file)));
                self.read.extend(files);
                self.targets.extend(check.targets.iter().cloned());
            }
            Some(Reading::Stopped(errors, _)) => {
                self.errors.extend(errors);
                self.is_stopped = true;
            }
            _ => return Err(run.failure(&output)),
        }
        Ok(())
    }
}

impl Mypy {
    fn command(&self, run: &Run<'_>, config: &str) -> Result<Command, Gap> {
        let (mut command, tools) = in_workspace(&self.tool, &self.tools, run)?;
        let is_beside_mypy =
            self.tools.interpreter.as_ref().is_some_and(|python| python.parent() == command.program.parent());
        match tools.interpreter {
            // A plugin imports the project, so a baseline's has to run in the baseline's environment.
            Some(python) if is_beside_mypy && tools.virtual_environment.is_some() => {
                command.program = python;
                command.arguments.splice(0..0, ["-m".to_owned(), "mypy".to_owned()]);
            }
            python => command.arguments.extend(python.map(|python| format!("--python-executable={python}"))),
        }
        for report in REPORTS.iter().filter(|report| targets::has_setting(config, &[report])) {
            command.arguments.push(format!(
                "--{}={}/{report}",
                report.replace('_', "-"),
                run.workspace.private
            ));
        }
        command.arguments.extend(mypy_cache::stand_ins(run).map_err(|error| run.unwritable(&error))?);
        Ok(command)
    }
}

/// Notes are left out: mypy gives some only with the first error of a kind, so they move between errors.
pub(super) fn read(output: &Output, folder: &Utf8Path) -> Option<Reading> {
    let text = format!("{}{}", output.stdout, output.stderr);
    let errors = ERROR.captures_iter(&text).filter(|groups| &groups[1] != "mypy").map(|groups| {
        let number = |index| groups.get(index).and_then(|found| found.as_str().parse::<u32>().ok());
        let start = Position { line: number(2).unwrap_or(1).max(1), column: number(3).unwrap_or(1).max(1) };
        let mut diagnostic =
            diagnostic("mypy", groups.get(7).map_or("", |code| code.as_str()), &groups[6], start);
        diagnostic.range.end =
            number(4).zip(number(5)).map_or(start, |(line, last)| Position { line, column: last + 1 });
        diagnostic.is_syntax = diagnostic.code == "syntax" && output.status.code() == Some(2);
        Printed { path: Some(without_dots(&folder.join(&groups[1]))), diagnostic }
    });
    let errors: Vec<_> = errors.collect();
    let summary =
        output.stdout.lines().rfind(|line| line.starts_with("Found ") || line.starts_with("Success: "))?;
    match output.status.code()? {
        0 | 1 if output.status.success() == errors.is_empty() => Some(Reading::Complete(errors)),
        2 if !errors.is_empty() && summary.contains("prevented") => Some(Reading::Stopped(errors, |_| true)),
        _ => None,
    }
}

/// Without its plugins, mypy's answers are not the project's.
fn plugin_failure(output: &Output) -> Option<Gap> {
    let signs = ["Error importing plugin", "Can't find plugin", "Error constructing plugin instance"];
    let mut lines = output.stdout.lines().chain(output.stderr.lines());
    let words = lines.find_map(|line| signs.iter().find_map(|sign| Some(&line[line.find(sign)?..])))?;
    let cause = output
        .stdout
        .lines()
        .chain(output.stderr.lines())
        .rfind(|line| line.contains("Error: "))
        .unwrap_or_default();
    let reason = format!("a plugin of mypy cannot load: {}", quote(&format!("{words} {cause}"), 260));
    Some(Gap::new(
        GapKind::Setup,
        reason,
        "install the project's development packages, and run mypy to see that it starts",
    ))
}

/// Without the stubs that come with mypy.
fn files_read(log: &str, folder: &Utf8Path) -> BTreeSet<Utf8PathBuf> {
    let named = log.lines().filter_map(|line| {
        let line = line.strip_prefix("LOG:")?.trim_start();
        let fresh = || Some(line.strip_prefix("Metadata fresh for ")?.split_once(": file ")?.1);
        let parsed = || Some(line.strip_prefix("Parsing ")?.rsplit_once(" (")?.0);
        let touched = || {
            Some(line.strip_prefix("Updating mtime for ")?.split_once(": file ")?.1.rsplit_once(", meta ")?.0)
        };
        fresh().or_else(parsed).or_else(touched)
    });
    named
        .filter(|file| !lspsteer_os::with_slashes(file).contains("/mypy/typeshed/"))
        .map(|file| without_dots(&folder.join(file)))
        .collect()
}
