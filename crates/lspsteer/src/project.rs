//! The project that a command is about, and the paths that the user types.

use std::sync::Arc;

use anyhow::{Context, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::Ecosystems;
use lspsteer_config::{Environment, Folders, Loaded, Settings};
use lspsteer_core::RelPath;
use lspsteer_languages::Languages;

pub(crate) struct Project {
    /// A real path.
    pub(crate) root: Utf8PathBuf,
    pub(crate) folders: Folders,
    pub(crate) environment: Environment,
}

/// The `[ROOT]` argument of a command.
#[derive(clap::Args)]
pub(crate) struct Root {
    /// A folder in the project [default: the working directory]
    root: Option<Utf8PathBuf>,
}

impl Root {
    pub(crate) fn find(&self) -> anyhow::Result<Project> {
        Project::find(self.root.as_deref())
    }

    /// For a root that a client has already chosen: looking again could give another.
    pub(crate) fn find_exactly(&self) -> anyhow::Result<Project> {
        Project::at(existing(self.root.as_deref().context("no root was given")?)?)
    }
}

impl Project {
    /// The project that holds `path`, which must exist, or else the working directory.
    pub(crate) fn find(path: Option<&Utf8Path>) -> anyhow::Result<Self> {
        let path = existing(path.unwrap_or(".".into()))?;
        Self::at(lspsteer_tree::find_root(&path, Environment::current().home())?)
    }

    /// The project of the working directory. Only where that is no project does `path` choose one, so
    /// that a path into another repository starts nothing there.
    pub(crate) fn find_for(path: Option<&Utf8Path>) -> anyhow::Result<Self> {
        let is_project = |found: &anyhow::Result<Self>| {
            found.as_ref().is_ok_and(|project| lspsteer_tree::is_project(&project.root))
        };
        let here = Self::find(None);
        if is_project(&here) {
            return here;
        }
        let there = Self::find(path);
        if is_project(&there) { there } else { here }
    }

    /// The project whose root is the real path `root`.
    pub(crate) fn at(root: Utf8PathBuf) -> anyhow::Result<Self> {
        let environment = Environment::current();
        Ok(Self { root, folders: Folders::locate(&environment)?, environment })
    }

    /// Where a path that the user typed is in the project. It need not exist.
    pub(crate) fn locate(&self, path: &Utf8Path) -> anyhow::Result<RelPath> {
        let located = lspsteer_tree::locate(&self.root, &absolute(path)?);
        located.with_context(|| format!("{path} is outside the project {}", self.root))
    }

    /// The config as hooks get it: a layer with an error is left out.
    pub(crate) fn config(&self) -> Loaded {
        lspsteer_config::load(&self.root, &self.folders, &self.environment)
    }

    /// Fails if any layer has an error.
    pub(crate) fn valid_config(&self) -> anyhow::Result<Loaded> {
        let loaded = self.config();
        match loaded.error {
            Some(problem) => Err(problem.into()),
            None => Ok(loaded),
        }
    }

    pub(crate) fn settings(&self) -> anyhow::Result<Settings> {
        Ok(self.valid_config()?.settings)
    }
}

/// `path`, taken from the working directory.
pub(crate) fn absolute(path: &Utf8Path) -> anyhow::Result<Utf8PathBuf> {
    camino::absolute_utf8(lspsteer_os::native(path.to_owned()))
        .with_context(|| format!("cannot find `{path}` from the working directory"))
}

/// As [`absolute`], so that a mistyped path is not taken for the project around it.
pub(crate) fn existing(path: &Utf8Path) -> anyhow::Result<Utf8PathBuf> {
    let found = absolute(path)?;
    ensure!(found.symlink_metadata().is_ok(), "{path} does not exist");
    Ok(found)
}

/// The languages that the engine is given.
pub(crate) fn ecosystems() -> Arc<dyn Ecosystems> {
    Arc::new(Languages::default())
}
