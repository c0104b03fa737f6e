//! The batch commands of pyright, basedpyright and ty. Each is set up as its server is, and words its findings alike.

mod inputs;
mod notebook;
mod pyright;
mod ty;

use std::sync::Arc;

use camino::Utf8PathBuf;
use lspsteer_checker::{Report, async_trait};
use lspsteer_core::{Diagnostic, Gap, GapKind, Observation, Position, Range, RelPath, Severity};
use lspsteer_os::Command;

pub(super) use self::notebook::Notebooks;
use super::discover::Tools;
use super::keys::ConfigFormat;
use super::scope::Scope;
use super::shadow;
use super::stale_errors::drop_reworded_copies;
use super::start::PythonStarter;
use crate::catalog::Profile;
use crate::generic::batch::{Batch, Diagnostics, Extent, Run};
use crate::plan::{Layout, config};

pub(super) struct PythonJudge {
    pub(super) format: ConfigFormat,
    pub(super) profile: Arc<Profile>,
    pub(super) layout: Arc<Layout>,
    pub(super) starter: PythonStarter,
    /// As it is run in the project, without arguments.
    pub(super) command: Command,
}

/// One run, with everything pointed at its workspace.
struct Judging<'a> {
    judge: &'a PythonJudge,
    run: &'a Run<'a>,
    command: Command,
    tools: Tools,
    scope: Scope,
    /// The config that the checker reads, then each that it extends.
    chain: Vec<RelPath>,
}

#[async_trait]
impl Batch for PythonJudge {
    async fn check(&self, run: &Run<'_>) -> Result<Report, Gap> {
        let judging = self.judging(run);
        if let Some((broken, error)) = judging.broken_config() {
            return Ok(judging.masked_by(broken, error));
        }
        let judging = judging.redirected()?;
        let mut report = match self.format {
            ConfigFormat::Pyright => judging.pyright(Vec::from_iter(judging.narrowed_folder())).await?,
            ConfigFormat::Ty => judging.ty().await?,
        };
        report.inputs = judging.inputs().await;
        Ok(report)
    }

    async fn check_only(&self, run: &Run<'_>) -> Option<Report> {
        let judging = self.judging(run);
        if self.format != ConfigFormat::Pyright || judging.broken_config().is_some() {
            return None;
        }
        let files = run.unit.files.iter().map(|file| file.to_absolute(&run.workspace.root));
        judging.redirected().ok()?.pyright(files.collect()).await.ok()
    }

    fn uses_one_core(&self) -> bool {
        self.format == ConfigFormat::Pyright
    }
}

impl PythonJudge {
    fn judging<'a>(&'a self, run: &'a Run<'a>) -> Judging<'a> {
        Judging {
            judge: self,
            run,
            command: Command {
                folder: self.layout.workspace.to_absolute(&run.workspace.root),
                ..self.command.clone()
            },
            tools: self.starter.tools.clone(),
            scope: self.starter.scope(self.format, &self.layout.workspace),
            chain: self.starter.setup.configs_in(self.format),
        }
    }
}

impl Judging<'_> {
    fn broken_config(&self) -> Option<(&RelPath, Diagnostic)> {
        self.chain.iter().find_map(|path| {
            let error = config::parse(path, self.run.snapshot.text(path)?).err()?;
            Some((path, Diagnostic { is_syntax: true, ..self.config_error(error.position, &error.message) }))
        })
    }

    fn redirected(mut self) -> Result<Self, Gap> {
        let Run { workspace, .. } = self.run;
        if workspace.is_shadow() {
            shadow::redirect(workspace, &mut self.tools, &mut self.command);
            shadow::redirect_configs(workspace, &self.chain).map_err(|error| self.run.unwritable(&error))?;
        }
        Ok(self)
    }

    /// The unit's folder, if it is only a part of what its config covers.
    fn narrowed_folder(&self) -> Option<Utf8PathBuf> {
        let Layout { folder, workspace, .. } = &*self.judge.layout;
        (folder != workspace).then(|| folder.to_absolute(&self.run.workspace.root))
    }

    /// As the server would give it.
    fn diagnostic(&self, range: Range, severity: Severity, code: String, message: String) -> Diagnostic {
        let profile = &self.judge.profile;
        let source = profile.habits.source.as_ref().unwrap_or(&profile.name).clone();
        let severity = if profile.habits.counts_as_error(&code) { Severity::Error } else { severity };
        let is_syntax = severity == Severity::Error && profile.habits.is_syntax(&code, &message);
        Diagnostic { range, severity, source, code, message, is_syntax }
    }

    fn config_error(&self, start: Position, message: &str) -> Diagnostic {
        let message = self.run.without_root(message);
        self.diagnostic(Range { start, end: start }, Severity::Error, "config".to_owned(), message)
    }

    /// `is_checked` says whether the checker reported on a source.
    fn report(&self, mut diagnostics: Diagnostics, is_checked: impl Fn(&RelPath) -> bool) -> Report {
        let Run { unit, snapshot, .. } = self.run;
        // Another subproject answers for its files, with its own config and environment.
        let is_unscanned = |file: &RelPath| !snapshot.contains(file) && self.judge.layout.always_reads(file);
        diagnostics.files.retain(|file, _| unit.has(file) || is_unscanned(file));
        if self.judge.starter.keys.keeps_stale_errors {
            for own in diagnostics.files.values_mut() {
                let mut list = Vec::from_iter(std::mem::take(own));
                drop_reworded_copies(&mut list);
                own.extend(list);
            }
        }
        self.run.report(diagnostics, None, |file| {
            let is_read = if unit.is_source(file) { is_checked(file) } else { self.chain.contains(file) };
            if is_read { Extent::Whole } else { Extent::Outside }
        })
    }

    fn masked_by(&self, broken: &RelPath, error: Diagnostic) -> Report {
        let mut report = self.run.masked_by(&self.judge.profile.name, broken, error);
        let unread = report
            .files
            .iter_mut()
            .filter(|(file, _)| !self.run.unit.is_source(file) && !self.chain.contains(file));
        unread.for_each(|(_, observation)| *observation = Observation::Outside);
        report
    }

    /// Whether the config covers some source of the unit.
    fn expects_files(&self) -> bool {
        let Run { unit, snapshot, .. } = self.run;
        unit.files.iter().any(|file| unit.is_source(file) && self.scope.reports(file, snapshot))
    }

    fn found_no_files(&self) -> Gap {
        let name = self.run.name;
        Gap::new(
            GapKind::Failed,
            format!("{name} found no file to check"),
            format!("run {name} yourself to see why"),
        )
    }
}
