//! `cargo check` as a judge: the default build, and then builds with the features that it leaves off.

use camino::Utf8Path;
use cargo_metadata::Metadata;
use lspsteer_checker::Report;
use lspsteer_core::{Gap, GapKind, Observation, RelPath, Severity, Snapshot};
use lspsteer_os::{Command, Output, RealPath};

use super::builder::{Builder, disk_gap};
use super::cargo::Cargo;
use super::feature_builds::FeatureBuilds;
use super::paths::Paths;
use super::target_folder::TargetFolder;
use super::{clippy, failure, inputs, masking};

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

#[derive(Clone, Debug)]
pub(super) enum Builds {
    Check {
        /// The project's scripts build with `--no-default-features` too.
        without_defaults: bool,
    },
    Clippy(clippy::Lints),
}

impl CargoCheck<'_> {
    /// Reports on each of `files`. Dropping the future ends cargo.
    pub async fn observe(&self, on_spawn: &(dyn Fn(u32) + Send + Sync)) -> Result<Report, Gap> {
        self.run(&Builds::Check { without_defaults: false }, on_spawn).await
    }

    pub(super) async fn run(
        &self,
        builds: &Builds,
        on_spawn: &(dyn Fn(u32) + Send + Sync),
    ) -> Result<Report, Gap> {
        let root = self.root.real().map_err(disk_gap)?;
        let folder = self.folder.to_absolute(&root);
        let target = TargetFolder::open(self.private).map_err(disk_gap)?;
        let cargo = Cargo::new(self.cargo, &folder, target.path(), on_spawn);
        let mut paths = Paths::new(root, folder.clone(), target.mirror(), self.snapshot, self.files);

        let output = cargo.metadata().await?;
        if !output.status.success() {
            return self.refused(&output, &paths);
        }
        let workspace: Metadata = serde_json::from_str(&output.stdout).map_err(|error| {
            let reason = format!("the output of `cargo metadata` cannot be read: {error}");
            Gap::new(GapKind::Failed, reason, "run `lspsteer doctor`")
        })?;
        paths.set_workspace(&workspace.workspace_root);
        target.remove_outdated(self.snapshot, &paths).map_err(disk_gap)?;

        let cargo =
            if let Builds::Clippy(lints) = builds { cargo.clippy(lints.options(false)) } else { cargo };
        let builder = Builder { cargo: &cargo, target: &target, workspace: &workspace, paths: &paths };
        let default = match builder.build(&[]).await? {
            Ok(build) => build,
            Err(output) => return self.refused(&output, &paths),
        };
        if !default.messages.is_success
            && !default.diagnostics.iter().any(|(_, it)| it.severity == Severity::Error)
        {
            return Err(failure::gap(&default.output, &paths));
        }
        let builds = match builds {
            Builds::Clippy(lints) => return lints.report(default, &builder, self.files).await,
            Builds::Check { without_defaults } => {
                FeatureBuilds::after(default, &builder, *without_defaults).await?
            }
        };
        Ok(Report {
            files: builds.observations(self.files),
            inputs: Some(inputs::of(builds.all(), &builder)),
            ..Report::default()
        })
    }

    /// Cargo stopped before it compiled anything.
    fn refused(&self, output: &Output, paths: &Paths) -> Result<Report, Gap> {
        let in_manifest = failure::in_manifest(&output.stderr, self.folder, paths);
        let (manifest, diagnostic) = in_manifest.ok_or_else(|| failure::gap(output, paths))?;
        let gap = Gap::new(GapKind::Masked, "cargo stopped at an error in a manifest", masking::HINT);
        let observe = |file: &RelPath| {
            let found = (*file == manifest).then(|| diagnostic.clone());
            (file.clone(), Observation::Partial(found.into_iter().collect(), gap.clone()))
        };
        Ok(Report { files: self.files.iter().map(observe).collect(), ..Report::default() })
    }
}
