//! Decides which project a call is about, and asks its daemon.
//!
//! Starting a server runs a project's code, so a path from the model can lead only to the project that
//! `lspsteer mcp` was started in, or to one of its worktrees.

use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Environment, Folders, ToolSet, wired};
use lspsteer_core::{Problem, RelPath, quote};
use lspsteer_ipc::{Client, ClientError, Reply, Request};
use lspsteer_tree::{are_worktrees_of_one_repository, find_root, locate};

/// Time for a daemon to start and to scan, on top of what a request itself may wait.
const GRACE: Duration = Duration::from_secs(15);

pub(crate) struct Projects {
    environment: Environment,
    folders: Folders,
    /// The folder that the harness started us in, or named with `--root`.
    start: Utf8PathBuf,
    own: Result<Utf8PathBuf, Problem>,
    mark: OnceLock<String>,
}

/// A project, and a file or folder in it.
pub(crate) struct Located {
    pub(crate) root: Utf8PathBuf,
    pub(crate) path: RelPath,
}

impl Located {
    /// The path, unless it is a folder, which only says which project is meant.
    pub(crate) fn file(&self) -> Option<String> {
        (!self.path.to_absolute(&self.root).is_dir()).then(|| self.path.as_str().to_owned())
    }
}

impl Projects {
    pub(crate) fn new(root: Option<Utf8PathBuf>) -> anyhow::Result<Self> {
        let environment = Environment::current();
        let folders = Folders::locate(&environment)?;
        // Cursor's command line passes `${workspaceFolder}` on as it is written.
        let root = root.filter(|root| !root.as_str().is_empty() && !root.as_str().starts_with("${"));
        let start = camino::absolute_utf8(root.unwrap_or_else(|| ".".into()))?;
        let own = if start.is_dir() {
            find_root(&start, environment.home())
        } else {
            Err(Problem::new(format!("--root {start} is not a folder")))
        };
        let own = own.map_err(|problem| {
            problem.with_hint("pass an absolute path in a project where `lspsteer init` was run, or have the user start the server as `lspsteer mcp --root PROJECT`")
        });
        Ok(Self { environment, folders, start, own, mark: OnceLock::new() })
    }

    pub(crate) fn tool_set(&self) -> ToolSet {
        let root = self.own.as_ref().unwrap_or(&self.start);
        lspsteer_config::load(root, &self.folders, &self.environment).settings.mcp_tools
    }

    /// Has the daemon remember the tree as it is now, once, and gives the name that it is kept under.
    pub(crate) fn mark_start(&self) -> String {
        let mark = self.mark.get_or_init(|| {
            let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
            let name = format!("mcp-{started}-{}", std::process::id());
            if let Ok(root) = &self.own {
                // A daemon that does not know the mark compares with the last commit, and says so.
                let _ = self.ask(root, Request::Mark { name: name.clone() }, Duration::ZERO);
            }
            name
        });
        mark.clone()
    }

    /// The project that holds `given`; with no path, our own.
    pub(crate) fn locate(&self, given: Option<&str>) -> Result<Located, Problem> {
        let Some(given) = given else {
            return Ok(Located { root: self.own.clone()?, path: RelPath::root() });
        };
        let absolute = self.absolute(Utf8Path::new(given))?;
        let found = find_root(&absolute, self.environment.home()).ok();
        let root = match &self.own {
            Ok(own) => {
                found.filter(|found| are_worktrees_of_one_repository(own, found)).unwrap_or(own.clone())
            }
            // Cursor may start us in the home folder. Then the user's `init` is what vouches for a project.
            Err(problem) => {
                found.filter(|found| wired::contains(found, &self.folders)).ok_or(problem.clone())?
            }
        };
        let path = locate(&root, &absolute).ok_or_else(|| {
            Problem::new(format!("{} is outside this project, {root}", quote(given, 300)))
                .with_hint("name a file in the project or in one of its git worktrees")
        })?;
        Ok(Located { root, path })
    }

    /// Whether `root` is the project that a call without a path is about.
    pub(crate) fn is_own(&self, root: &Utf8Path) -> bool {
        self.own.as_ref().is_ok_and(|own| own == root)
    }

    pub(crate) fn ask(&self, root: &Utf8Path, request: Request, wait: Duration) -> Result<Reply, Problem> {
        let client = Client::new(root, &self.folders, &self.environment);
        match client.ask(request, Instant::now() + wait + GRACE, |_| {}) {
            Ok(reply) => reply.succeeded(),
            Err(ClientError::Other(error)) => {
                Err(error.downcast::<Problem>().unwrap_or_else(|error| Problem::new(format!("{error:#}"))))
            }
            Err(error) => Err(Problem::new(format!("{error}, so nothing was checked"))
                .with_hint("try again; if it persists, the user can run `lspsteer doctor`")),
        }
    }

    /// Our answers give paths from the root, but a harness started in a subfolder gives them from there.
    fn absolute(&self, given: &Utf8Path) -> Result<Utf8PathBuf, Problem> {
        let given = &lspsteer_os::native(given.to_owned());
        if given.is_absolute() {
            return Ok(given.clone());
        }
        let (from_root, from_start) = (self.own.clone()?.join(given), self.start.join(given));
        Ok(if !from_root.exists() && from_start.exists() { from_start } else { from_root })
    }
}
