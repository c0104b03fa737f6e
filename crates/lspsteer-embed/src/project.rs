//! One project, with its warm checkers.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Environment, Folders, Settings};
use lspsteer_engine::{CheckRequest, Client, Engine, Report};
use lspsteer_languages::Languages;
use lspsteer_os::RealPath;
use tokio::task::AbortHandle;

use crate::checker::{self, Checker};
use crate::turn::Session;

/// How a [`Project`] is opened. By default, as the `lspsteer` program would open it.
#[derive(Default)]
#[non_exhaustive]
pub struct Options {
    /// The variables by which checkers and lspsteer's own folders are found, in place of the process's.
    /// `LSPSTEER_HOME` moves all state and config.
    pub environment: Option<Environment>,
    /// In place of the user's and the project's config files, and of `LSPSTEER_` variables.
    pub settings: Option<Settings>,
    /// Checks of your own.
    pub checkers: Vec<Arc<dyn Checker>>,
}

/// A project whose checkers stay warm until it is closed or dropped.
pub struct Project {
    engine: Arc<Engine>,
    environment: Environment,
    settings: Option<Settings>,
    upkeep: AbortHandle,
}

impl Project {
    /// Opens the project that holds `folder`: its git worktree, or without git the folder that looks like its root.
    ///
    /// Fails outside a Tokio runtime, and for settings or checkers that cannot be used.
    pub fn open(folder: impl AsRef<Path>, options: Options) -> anyhow::Result<Self> {
        let runtime = tokio::runtime::Handle::try_current()?;
        let Options { environment, settings, checkers } = options;
        let (folder, environment) = (folder.as_ref(), environment.unwrap_or_else(Environment::current));
        let real = Utf8PathBuf::try_from(folder.to_owned())?
            .real()
            .with_context(|| format!("cannot open {}", folder.display()))?;
        let root = lspsteer_tree::find_root(&real, environment.home())?;
        let mut languages = Languages::default();
        checkers.into_iter().for_each(|own| languages.add(checker::adapt(own)));
        let options = lspsteer_engine::Options {
            folders: Folders::locate(&environment)?,
            ecosystems: Arc::new(languages),
            installer: None,
            settings: settings.clone().unwrap_or_default(),
            is_long_lived: true,
        };
        let engine = Arc::new(Engine::open(&root, options));
        let kept = Arc::downgrade(&engine);
        let upkeep = runtime.spawn(async move {
            while kept.upgrade().map(|engine| engine.keep_up()).is_some() {
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        });
        let project = Self { engine, environment, settings, upkeep: upkeep.abort_handle() };
        project.valid_client().map(|_| project)
    }

    /// The real path that all paths in notes and reports count from.
    pub fn root(&self) -> &Utf8Path {
        self.engine.root()
    }

    /// A new conversation with an agent. Several can work at once, and none is blamed for another's errors.
    pub fn session(&self) -> Session<'_> {
        Session::new(self)
    }

    /// What has broken since the last commit, as `lspsteer check` tells it.
    pub async fn check(&self) -> anyhow::Result<Report> {
        self.valid_client()?.check(CheckRequest::default(), &|_| {}).await
    }

    /// Returns once every checker has ended. Dropping the project ends them too, but does not wait.
    pub async fn close(self) {
        self.engine.shut_down().await;
    }

    /// The config is read anew each time. Events go on while it has an error, and the stop tells the user.
    pub(crate) fn client(&self) -> anyhow::Result<Client> {
        let config = match &self.settings {
            Some(settings) => settings.clone().into(),
            None => lspsteer_config::load(self.root(), self.engine.folders(), &self.environment),
        };
        let environment = self.environment.for_daemon(&config.settings.pass_environment);
        Ok(self.engine.client(config, environment)?)
    }

    pub(crate) fn valid_client(&self) -> anyhow::Result<Client> {
        let client = self.client()?;
        client.config_error().cloned().map_or(Ok(client), |problem| Err(problem.into()))
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        self.upkeep.abort();
    }
}
