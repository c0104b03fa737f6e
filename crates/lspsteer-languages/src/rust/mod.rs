//! `cargo check` as a checker. It reads the disk, and its exit is the completion signal.
//!
//! Cargo writes nothing into the project and downloads nothing. Build scripts and macros do run.

mod analyzer;
mod cargo;
mod coverage;
mod ecosystem;
mod failure;
mod masking;
mod messages;
mod mirror;
mod paths;
mod plan;
mod rustup;
mod target_folder;
mod workspace;

pub(crate) use ecosystem::Rust;
pub use masking::is_found_late;

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use camino::Utf8Path;
use lspsteer_core::{Diagnostic, Gap, GapKind, Observation, RelPath, Severity, Snapshot};
use lspsteer_os::{Command, Output};

use crate::rust::cargo::Cargo;
use crate::rust::coverage::Coverage;
use crate::rust::messages::Messages;
use crate::rust::paths::Paths;
use crate::rust::target_folder::TargetFolder;
use crate::rust::workspace::Workspace;

/// One run over one Cargo workspace.
pub struct CargoCheck<'a> {
    /// The `cargo` program, any leading arguments, and its environment. Its `folder` is ignored.
    /// If an argument is `check`, those after it are more options for that command.
    pub cargo: &'a Command,
    /// The project, or a shadow of it. It holds `snapshot`.
    pub root: &'a Utf8Path,
    pub snapshot: &'a Snapshot,
    /// The workspace's folder.
    pub folder: &'a RelPath,
    /// A private folder for this workspace and root, kept between runs: the target folder goes here.
    pub private: &'a Utf8Path,
    /// Every source and manifest of the workspace.
    pub files: &'a [RelPath],
}

type Diagnostics = BTreeMap<RelPath, BTreeSet<Diagnostic>>;

impl CargoCheck<'_> {
    /// Gives an observation for each of `files`. Dropping the future ends cargo.
    pub async fn observe(
        &self,
        mut on_spawn: impl FnMut(u32) + Send,
    ) -> Result<Vec<(RelPath, Observation)>, Gap> {
        let root = self.root.canonicalize_utf8().map_err(disk_gap)?;
        let folder = self.folder.to_absolute(&root);
        let target = TargetFolder::open(self.private).map_err(disk_gap)?;
        let cargo = Cargo::new(self.cargo, &folder, target.path());
        let mut paths = Paths::new(root, folder.clone(), target.mirror(), self.snapshot, self.files);

        let metadata = cargo.metadata(&mut on_spawn).await?;
        if !metadata.status.success() {
            return self.refused(&metadata, &paths);
        }
        let workspace = Workspace::parse(&metadata.stdout)?;
        paths.set_workspace(&workspace.root);

        let started = target.start_run(self.snapshot, &paths).map_err(disk_gap)?;
        let output = check(&cargo, &workspace.root, &target.mirror(), &mut on_spawn).await?;
        let Some(messages) = Messages::parse(&output.stdout) else { return self.refused(&output, &paths) };

        let mut diagnostics = Diagnostics::new();
        let in_scripts = failure::in_build_scripts(&output.stderr, &workspace, &paths);
        for (path, diagnostic) in messages.diagnostics(&paths).into_iter().chain(in_scripts) {
            diagnostics.entry(path).or_default().insert(diagnostic);
        }
        let has_own_errors = diagnostics.values().flatten().any(|found| found.severity == Severity::Error);
        if !output.status.success() && !has_own_errors {
            return Err(failure::gap(&output, &paths));
        }
        let compilations = target.compilations(&messages, started, &paths).map_err(disk_gap)?;
        if compilations.is_empty() && output.status.success() {
            // Every file would seem to be outside the program, and the project clean.
            let reason = "this version of cargo does not show which files it compiled";
            return Err(Gap::new(GapKind::Unprovable, reason, "update lspsteer"));
        }
        let coverage = Coverage::new(&workspace, &messages, &compilations, &paths);
        Ok(self.observations(diagnostics, |file, found| coverage.observation(file, found)))
    }

    /// Cargo stopped before it compiled anything.
    fn refused(&self, output: &Output, paths: &Paths) -> Result<Vec<(RelPath, Observation)>, Gap> {
        let in_manifest = failure::in_manifest(&output.stderr, self.folder, paths);
        let (manifest, diagnostic) = in_manifest.ok_or_else(|| failure::gap(output, paths))?;
        let gap = Gap::new(GapKind::Masked, "cargo stopped at an error in a manifest", masking::HINT);
        let diagnostics = [(manifest, [diagnostic].into())].into();
        Ok(self.observations(diagnostics, |_, found| Observation::Partial(found.into(), gap.clone())))
    }

    fn observations(
        &self,
        mut diagnostics: Diagnostics,
        observe: impl Fn(&RelPath, Vec<Diagnostic>) -> Observation,
    ) -> Vec<(RelPath, Observation)> {
        let observe = |file: &RelPath| {
            (file.clone(), observe(file, diagnostics.remove(file).into_iter().flatten().collect()))
        };
        self.files.iter().map(observe).collect()
    }
}

/// Checks the workspace where it is, unless cargo would have to write its lock file.
async fn check(
    cargo: &Cargo,
    workspace: &Utf8Path,
    mirror: &Utf8Path,
    on_spawn: &mut impl FnMut(u32),
) -> Result<Output, Gap> {
    if workspace.join("Cargo.lock").is_file() {
        let output = cargo.check(&["--locked"], on_spawn).await?;
        if output.status.success() || !output.stderr.contains("--locked was passed") {
            return Ok(output);
        }
    }
    let manifest = mirror::update(mirror, workspace).map_err(disk_gap)?.join("Cargo.toml");
    cargo.check(&["--manifest-path", manifest.as_str()], on_spawn).await
}

fn disk_gap(error: io::Error) -> Gap {
    let reason = format!("cargo's private folder cannot be used: {error}");
    Gap::new(GapKind::Failed, reason, "check the free space, then run `lspsteer clean`")
}
