//! The parts that checks and turns are built on, as one client sees them: through its settings and environment.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Host, Launch, Role, Unit};
use lspsteer_config::{Environment, Folders, Settings};
use lspsteer_core::{Gap, GapKind, Problem, Snapshot};
use lspsteer_tree::Commits;

use crate::configuration::{Configuration, Configurations};
use crate::disk::Disk;
use crate::inputs::UnitInputs;
use crate::ledger::Ledgers;
use crate::state::StateFolder;
use crate::worker::Pool;

/// What all of a project's clients share. Nothing in it knows of a check or a turn.
pub(crate) struct Project {
    pub(crate) root: Utf8PathBuf,
    pub(crate) folders: Folders,
    pub(crate) state: StateFolder,
    /// Whether the engine outlives a request, so that work in the background can pay off.
    pub(crate) is_long_lived: bool,
    pub(crate) configurations: Configurations,
    pub(crate) disk: Disk,
    pub(crate) pool: Pool,
    pub(crate) ledgers: Ledgers,
    /// How often a judge has overruled a server.
    pub(crate) audit_disagreements: AtomicU32,
}

#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) project: Arc<Project>,
    pub(crate) configuration: Arc<Configuration>,
    pub(crate) environment: Arc<Environment>,
}

impl Context {
    pub(crate) fn new(
        project: &Arc<Project>,
        settings: &Settings,
        environment: Arc<Environment>,
    ) -> Result<Self, Problem> {
        Ok(Self {
            project: project.clone(),
            configuration: project.configurations.get(settings)?,
            environment,
        })
    }

    pub(crate) fn root(&self) -> &Utf8Path {
        &self.project.root
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.configuration.settings
    }

    pub(crate) fn host(&self) -> Host<'_> {
        Host { root: self.root(), environment: &self.environment, folders: &self.project.folders }
    }

    /// Whether work goes on while nobody waits for it.
    pub(crate) fn works_in_background(&self) -> bool {
        self.project.is_long_lived && self.settings().background
    }

    /// Runs work that reads the disk or parses, off the threads that serve sockets and servers.
    /// The work goes on to its end even if the future is dropped.
    pub(crate) async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<T> {
        let context = self.clone();
        tokio::task::spawn_blocking(move || work(&context)).await?
    }

    /// The tree now: it holds every write that finished before this call.
    pub(crate) async fn scan(&self) -> anyhow::Result<Arc<Snapshot>> {
        self.blocking(Self::scan_here).await
    }

    /// `scan`, on this thread.
    pub(crate) fn scan_here(&self) -> anyhow::Result<Arc<Snapshot>> {
        self.project.disk.scan(&self.configuration)
    }

    /// Blocks.
    pub(crate) fn with_commits<T>(&self, work: impl FnOnce(&mut Commits) -> T) -> T {
        self.project.disk.with_commits(&self.configuration, work)
    }

    pub(crate) fn units(&self, snapshot: &Arc<Snapshot>) -> Arc<[Unit]> {
        self.configuration.units(snapshot)
    }

    pub(crate) fn inputs(&self, unit: &Unit) -> UnitInputs {
        self.project.disk.inputs.of(unit)
    }

    /// Blocks.
    pub(crate) fn is_installed(&self, unit: &Unit) -> bool {
        let is_there = |launch: &Result<Launch, Gap>| {
            !launch.as_ref().is_err_and(|gap| gap.kind == GapKind::NotInstalled)
        };
        self.locate(unit).iter().flatten().any(is_there)
    }

    /// Blocks. The unit's server and its judge. `None` is one that it does not have, or that the settings leave out.
    pub(crate) fn locate(&self, unit: &Unit) -> [Option<Result<Launch, Gap>>; 2] {
        let server = unit.locate(Role::Server, &self.host());
        let wants_judge = self.settings().judges || server.is_none();
        [server, wants_judge.then(|| unit.locate(Role::Judge, &self.host())).flatten()]
    }
}
