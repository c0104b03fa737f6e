//! The project that a command is about, and the way to ask its daemon.

use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail};
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Environment, Folders, Loaded, Settings};
use lspsteer_core::{Problem, RelPath};
use lspsteer_ipc::{CheckRequest, Client, ClientError, Reply, Request};

use crate::{output, progress};

/// How long after a request's own time limit the daemon may take to say that the time ran out.
const GRACE: Duration = Duration::from_secs(10);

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
        Self::at(lspsteer_tree::find_root(&path, Environment::current().get("HOME"))?)
    }

    /// The project of the working directory. Only where that is no project does `path` choose one, so
    /// that a path into another repository starts nothing there.
    pub(crate) fn find_for(path: Option<&Utf8Path>) -> anyhow::Result<Self> {
        match Self::find(None) {
            Ok(project) if lspsteer_tree::is_project(&project.root) => Ok(project),
            here => match path.map(|path| Self::find(Some(path))) {
                Some(Ok(project)) if lspsteer_tree::is_project(&project.root) => Ok(project),
                _ => here,
            },
        }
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

    /// Fails if any layer has an error.
    pub(crate) fn load_config(&self) -> anyhow::Result<Loaded> {
        let mut loaded = lspsteer_config::load(&self.root, &self.folders, &self.environment);
        loaded.error.take().map_or(Ok(loaded), |problem| Err(problem.into()))
    }

    pub(crate) fn settings(&self) -> anyhow::Result<Settings> {
        Ok(self.load_config()?.settings)
    }

    pub(crate) fn client(&self) -> Client {
        Client::new(&self.root, &self.folders, &self.environment)
    }

    /// Asks the daemon, and starts it if need be. Where a sandbox refuses the socket, says so and does
    /// the work here. `Reply::Failed` comes back as an error.
    pub(crate) fn ask(&self, request: Request) -> anyhow::Result<Reply> {
        let limit = match (&request, self.settings()?.timeouts.check) {
            (Request::Check(CheckRequest { timeout: Some(timeout), .. }), _) => *timeout,
            (_, timeout) => timeout,
        };
        let deadline = Instant::now() + limit + GRACE;
        match progress::with_bar(|show| self.client().ask(request.clone(), deadline, show)) {
            Err(ClientError::Refused(reason)) => {
                output::warn(&Problem::new(format!(
                    "working in this process, with cold servers, since the daemon's socket is refused: {reason}"
                )));
                self.answer_in_process(request)
            }
            reply => succeeded(reply.map_err(with_cause)?),
        }
    }

    /// As [`Self::ask`], for a request that `Reply::Text` answers.
    pub(crate) fn ask_text(&self, request: Request) -> anyhow::Result<String> {
        text(self.ask(request)?)
    }

    /// Asks the daemon only if it runs already.
    pub(crate) fn ask_running(&self, request: Request) -> anyhow::Result<Option<Reply>> {
        match self.client().ask_running(request, Instant::now() + 3 * GRACE) {
            Err(ClientError::NotRunning) => Ok(None),
            Err(error @ ClientError::Deadline) => {
                bail!(Problem::new(error.to_string()).with_hint("`lspsteer stop` ends it"))
            }
            reply => succeeded(reply.map_err(with_cause)?).map(Some),
        }
    }

    pub(crate) fn answer_in_process(&self, request: Request) -> anyhow::Result<Reply> {
        succeeded(progress::with_bar(|show| {
            lspsteer_daemon::answer_in_process(&self.root, &self.folders, &self.environment, request, show)
        })?)
    }

    /// Ends the project's daemons of every build, and tells how many there were.
    pub(crate) fn stop_daemons(&self) -> anyhow::Result<usize> {
        Ok(self.client().stop_all(Instant::now() + 12 * GRACE)?)
    }
}

pub(crate) fn text(reply: Reply) -> anyhow::Result<String> {
    match reply {
        Reply::Text(text) => Ok(text),
        _ => Err(wrong_reply()),
    }
}

pub(crate) fn wrong_reply() -> anyhow::Error {
    anyhow!("the daemon's reply does not fit the request")
}

/// `path`, taken from the working directory.
pub(crate) fn absolute(path: &Utf8Path) -> anyhow::Result<Utf8PathBuf> {
    camino::absolute_utf8(path).with_context(|| format!("cannot find `{path}` from the working directory"))
}

/// As [`absolute`], so that a mistyped path is not taken for the project around it.
pub(crate) fn existing(path: &Utf8Path) -> anyhow::Result<Utf8PathBuf> {
    anyhow::ensure!(path.symlink_metadata().is_ok(), "{path} does not exist");
    absolute(path)
}

/// A transparent error hides the `Problem` inside it, and with that the hint.
fn with_cause(error: ClientError) -> anyhow::Error {
    match error {
        ClientError::Other(cause) => cause,
        error => error.into(),
    }
}

pub(crate) fn succeeded(reply: Reply) -> anyhow::Result<Reply> {
    match reply {
        Reply::Failed { message, hint } => Err(Problem { message, hint }.into()),
        reply => Ok(reply),
    }
}
