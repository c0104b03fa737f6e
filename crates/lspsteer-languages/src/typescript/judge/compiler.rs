//! The ways in which the judge runs tsc on one config. Only `emit_declarations` writes where the config says.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Gap, RelPath};
use lspsteer_os::{Command, Output, top_of};
use serde::Deserialize;

use super::output::{self, Error, Printed};
use super::unwritable;
use crate::generic::batch::Run;
use crate::typescript::frameworks::vue;

/// These overrule a config that asks for other output, or for traces and profiles in the project.
const REPORTING: &str = "--listFiles --explainFiles false --traceResolution false \
                         --listEmittedFiles false --generateTrace null --generateCpuProfile null";
const NO_EMIT: &str = "--noEmit --emitDeclarationOnly false";
const EMIT_DECLARATIONS: &str = "--noEmit false --emitDeclarationOnly --noEmitOnError false";
const OUTPUTS_SKIPPED: i32 = 1;
const CROWD: usize = 500;

/// tsc, in one tree, for one config.
pub(super) struct Compiler<'a> {
    pub(super) run: &'a Run<'a>,
    pub(super) command: &'a Command,
    /// It is 5.6 or later. An earlier one has no `--noCheck`, finds no declaration errors under `--noEmit`, and
    /// takes `--tsBuildInfoFile` only with `--incremental`, under which it times a check that it does not report.
    pub(super) is_recent: bool,
    /// It is 7 or later, and so adds a quarter to its time if it is asked for that.
    pub(super) is_native: bool,
    pub(super) is_vue: bool,
    /// Some line of the program may have thousands of errors.
    pub(super) has_crowded_line: bool,
    pub(super) root: &'a Utf8Path,
    pub(super) config: &'a RelPath,
    /// A private folder that is removed after the run.
    pub(super) scratch: &'a Utf8Path,
}

/// A config as tsc resolves it. Paths are taken from its folder.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ResolvedConfig {
    pub(super) compiler_options: EmitOptions,
    pub(super) files: Vec<Utf8PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct EmitOptions {
    pub(super) composite: bool,
    pub(super) declaration: bool,
    pub(super) no_emit: bool,
    pub(super) root_dir: Option<Utf8PathBuf>,
    pub(super) out_dir: Option<Utf8PathBuf>,
    pub(super) out_file: Option<Utf8PathBuf>,
    pub(super) declaration_dir: Option<Utf8PathBuf>,
}

/// Whether a source has a line with the punctuation of many statements, as a bundle does.
pub(super) fn has_crowded_line(run: &Run<'_>) -> bool {
    let is_crowded = |line: &str| {
        line.len() > CROWD && memchr::memchr3_iter(b';', b'(', b':', line.as_bytes()).nth(CROWD).is_some()
    };
    let sources = run.unit.files.iter().filter(|file| !file.file_name().contains(".d."));
    sources.filter_map(|file| run.snapshot.text(file)).any(|text| text.lines().any(is_crowded))
}

/// Whether it is one of the common errors that only the check of types gives, and no step before it.
fn is_from_checking(error: &Error) -> bool {
    error.place.is_some()
        && matches!(error.code, 2301..=2426 | 2459..=2656 | 2739..=2741 | 2769 | 6133 | 7005..=7060 | 18046..=18049)
}

impl Compiler<'_> {
    pub(super) async fn check(&self) -> Result<Printed, Gap> {
        let (mut printed, _) = self.compile(NO_EMIT, &[]).await?;
        if printed.errors.is_empty() || printed.errors.iter().any(is_from_checking) {
            printed.has_checked = true;
        } else if self.is_native {
            printed = self.compile_with_times(NO_EMIT, &[], true).await?.0;
        } else if !self.is_recent {
            let (early, _) = self.compile(NO_EMIT, &["--listFilesOnly"]).await?;
            let is_late = |error: &Error| error.place.is_some() && !early.errors.contains(error);
            printed.has_checked = printed.errors.iter().any(is_late);
        }
        Ok(printed)
    }

    /// The errors that a build finds as it writes declarations, where `check` has left them out.
    pub(super) async fn declaration_errors(&self, checked: &Printed) -> Result<Vec<Error>, Gap> {
        if !checked.has_checked || checked.files.is_empty() || (self.is_recent && checked.errors.is_empty()) {
            return Ok(Vec::new());
        }
        let options = self.resolve().await?.unwrap_or_default().compiler_options;
        if options.no_emit || !(options.declaration || options.composite) {
            return Ok(Vec::new());
        }
        if self.is_recent {
            return Ok(self.compile(NO_EMIT, &["--noCheck"]).await?.0.errors);
        }
        // tsc writes beside a source that is outside `rootDir`.
        let folder = self.scratch.join("declarations");
        let top = top_of(self.root).as_str();
        let redirection = ["--rootDir", top, "--outFile", "null", "--declarationDir", folder.as_str()];
        let (mut printed, _) = self.compile(EMIT_DECLARATIONS, &redirection).await?;
        printed.errors.retain(|error| super::is_declaration_code(error.code));
        Ok(printed.errors)
    }

    /// Gives the errors, and whether all declarations were written.
    pub(super) async fn emit_declarations(&self) -> Result<(Vec<Error>, bool), Gap> {
        let unchecked: &[&str] = if self.is_recent { &["--noCheck"] } else { &[] };
        let (printed, output) = self.compile(EMIT_DECLARATIONS, unchecked).await?;
        Ok((printed.errors, output.status.code() != Some(OUTPUTS_SKIPPED)))
    }

    /// Writes declarations to `folder`, whatever the config says. Tells whether all were written.
    pub(super) async fn emit_declarations_to(&self, folder: &Utf8Path) -> Result<bool, Gap> {
        let mut arguments = vec![
            "--declaration",
            "--declarationMap",
            "false",
            "--rootDir",
            top_of(self.root).as_str(),
            "--declarationDir",
            folder.as_str(),
        ];
        arguments.extend(["--outFile", "null"]);
        arguments.extend(self.is_recent.then_some("--noCheck"));
        let (_, output) = self.compile(EMIT_DECLARATIONS, &arguments).await?;
        Ok(output.status.code() != Some(OUTPUTS_SKIPPED))
    }

    /// `None` for a config with errors.
    pub(super) async fn resolve(&self) -> Result<Option<ResolvedConfig>, Gap> {
        let output = self.run.output(&self.command(["--showConfig"].into_iter())).await?;
        if !output.status.success() && output.stdout.contains(" TS") {
            return Ok(None);
        }
        let resolved = serde_json::from_str(&output.stdout).ok().filter(|_| output.status.success());
        resolved.map(Some).ok_or_else(|| self.run.failure(&output))
    }

    async fn compile(&self, mode: &str, more: &[&str]) -> Result<(Printed, Output), Gap> {
        self.compile_with_times(mode, more, !self.is_native).await
    }

    async fn compile_with_times(
        &self,
        mode: &str,
        more: &[&str],
        is_timed: bool,
    ) -> Result<(Printed, Output), Gap> {
        // Each run starts afresh: an incremental one misses errors, as when two imports that declare globals swap.
        let state = tempfile::tempdir_in(self.scratch).map_err(unwritable)?;
        let state_file = format!("{}/tsbuildinfo", state.path().display());
        let arguments = REPORTING
            .split(' ')
            .chain(["--diagnostics", if is_timed { "true" } else { "false" }])
            // vue-tsc 1 refuses it. An earlier tsc's times say nothing anyway.
            .chain(["--extendedDiagnostics", if self.is_recent && is_timed { "true" } else { "false" }])
            .chain(["--pretty", if self.has_crowded_line { "false" } else { "true" }])
            .chain(mode.split(' '))
            .chain(more.iter().copied())
            .chain(["--tsBuildInfoFile", &state_file])
            .chain((!self.is_recent).then_some("--incremental"));
        let mut command = self.command(arguments);
        if self.is_vue {
            vue::keep_global_types_in(state.path(), &mut command).map_err(unwritable)?;
        }
        let output = self.run.output(&command).await?;
        let fits_status = |printed: &Printed| match output.status.code() {
            Some(0) => printed.errors.is_empty(),
            Some(1 | 2) => !printed.errors.is_empty(),
            _ => false,
        };
        match output::parse(&output.stdout).filter(fits_status) {
            // With no files, only its times show that the run came to its end.
            Some(printed) if !is_timed && printed.files.is_empty() => {
                Box::pin(self.compile_with_times(mode, more, true)).await
            }
            Some(printed) if is_timed && !printed.has_times => Err(self.run.failure(&output)),
            Some(printed) if self.is_vue => {
                let files = printed.files.into_iter().filter_map(vue::real_file).collect();
                Ok((Printed { files, ..printed }, output))
            }
            Some(printed) => Ok((printed, output)),
            None => Err(self.run.failure(&output)),
        }
    }

    fn command<'b>(&self, arguments: impl Iterator<Item = &'b str>) -> Command {
        let config = self.config.to_absolute(self.root);
        let mut command = Command { folder: self.root.to_owned(), ..self.command.clone() };
        command.arguments.extend(["--project".to_owned(), config.into_string()]);
        command.arguments.extend(arguments.map(str::to_owned));
        command
    }
}
