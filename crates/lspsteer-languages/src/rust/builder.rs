//! One run of `cargo check`, with one choice of features.

use std::io;

use cargo_metadata::Metadata;
use lspsteer_core::{Diagnostic, Gap, GapKind, RelPath};
use lspsteer_os::Output;

use super::cargo::Cargo;
use super::coverage::Coverage;
use super::messages::Messages;
use super::paths::Paths;
use super::target_folder::{Compilation, TargetFolder};
use super::{failure, mirror};

/// Cargo names its products by their features, so all builds stay cached in the one target folder.
pub(super) struct Builder<'a> {
    pub(super) cargo: &'a Cargo<'a>,
    pub(super) target: &'a TargetFolder,
    pub(super) workspace: &'a Metadata,
    pub(super) paths: &'a Paths<'a>,
}

pub(super) struct Build {
    pub(super) output: Output,
    pub(super) messages: Messages,
    pub(super) diagnostics: Vec<(RelPath, Diagnostic)>,
    pub(super) compilations: Vec<Compilation>,
    pub(super) coverage: Coverage,
}

impl Builder<'_> {
    /// The inner error is what cargo printed if it did not get to the end of a build.
    pub(super) async fn build(&self, options: &[String]) -> Result<Result<Build, Output>, Gap> {
        let Self { target, workspace, paths, .. } = *self;
        let started = target.now().map_err(disk_gap)?;
        let output = self.check(options).await?;
        let Some(messages) = Messages::parse(&output.stdout) else { return Ok(Err(output)) };

        let mut diagnostics = messages.diagnostics(workspace, paths);
        diagnostics.extend(failure::in_build_scripts(&output.stderr, workspace, paths));
        let compilations = target.compilations(&messages, started, paths).map_err(disk_gap)?;
        if compilations.is_empty() && messages.is_success {
            // Every file would seem to be outside the program, and the project clean.
            let reason = "this version of cargo does not show which files it compiled";
            return Err(Gap::new(GapKind::Unprovable, reason, "update lspsteer"));
        }
        let coverage = Coverage::new(workspace, &messages, &compilations, paths);
        Ok(Ok(Build { output, messages, diagnostics, compilations, coverage }))
    }

    /// Checks the workspace where it is, unless cargo would have to write its lock file.
    async fn check(&self, options: &[String]) -> Result<Output, Gap> {
        let root = &self.workspace.workspace_root;
        if root.join("Cargo.lock").is_file() {
            let output = self.cargo.check(&["--locked"], options).await?;
            if output.status.success() || !output.stderr.contains("--locked was passed") {
                return Ok(output);
            }
        }
        let manifest = mirror::update(&self.target.mirror(), root).map_err(disk_gap)?.join("Cargo.toml");
        self.cargo.check(&["--manifest-path", manifest.as_str()], options).await
    }
}

pub(super) fn disk_gap(error: io::Error) -> Gap {
    let reason = format!("cargo's private folder cannot be used: {error}");
    Gap::new(GapKind::Failed, reason, "check the free space, then run `lspsteer clean`")
}
