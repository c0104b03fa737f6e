//! The engine as one request sees it: through that client's settings and environment.

use std::sync::{Arc, Mutex};

use camino::Utf8Path;
use futures_util::future::BoxFuture;
use lspsteer_config::{Environment, Settings};
use lspsteer_core::{ChangeKind, Gap, GapKind, Problem, Snapshot, View};
use lspsteer_lsp::{Catalog, Launch, Server, Unit};
use lspsteer_syntax::Syntax;
use lspsteer_tree::{Commits, Interest, PathPatterns, Scanner};
use tokio::time::Instant;

use crate::engine::Engine;
use crate::lock;
use crate::worker::{Checker, Urgency};

const SETUPS_KEPT: usize = 4;
const PLANS_KEPT: usize = 3;

#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) engine: Arc<Engine>,
    pub(crate) setup: Arc<Setup>,
    pub(crate) environment: Arc<Environment>,
}

/// What follows from one set of settings.
pub(crate) struct Setup {
    pub(crate) settings: Settings,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) excluded: PathPatterns,
    pub(crate) interest: Interest,
    /// Equal where `interest` is, so that a change of some other setting costs no new scan.
    pub(crate) interest_key: String,
    plans: Mutex<Vec<Plan>>,
}

/// A snapshot and its units.
type Plan = (Arc<Snapshot>, Arc<[Unit]>);

#[derive(Default)]
pub(crate) struct Setups(Mutex<Vec<Arc<Setup>>>);

/// One scan, without an engine.
pub fn scan_once(root: &Utf8Path, settings: &Settings) -> anyhow::Result<Arc<Snapshot>> {
    Scanner::new(root, Setup::new(settings)?.interest).scan()
}

impl Context {
    pub(crate) fn new(
        engine: &Arc<Engine>,
        settings: &Settings,
        environment: Arc<Environment>,
    ) -> Result<Self, Problem> {
        let mut setups = lock(&engine.setups.0);
        let setup = match setups.iter().position(|setup| setup.settings == *settings) {
            Some(index) => setups.remove(index),
            None => Arc::new(Setup::new(settings)?),
        };
        setups.truncate(SETUPS_KEPT - 1);
        setups.insert(0, setup.clone());
        Ok(Self { engine: engine.clone(), setup, environment })
    }

    pub(crate) fn root(&self) -> &Utf8Path {
        &self.engine.root
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.setup.settings
    }

    pub(crate) fn syntax(&self) -> &Syntax {
        &self.engine.syntax
    }

    /// Whether work goes on while nobody waits for it.
    pub(crate) fn works_in_background(&self) -> bool {
        self.engine.is_daemon && self.settings().background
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
        self.engine.disk.scan(&self.setup)
    }

    /// Blocks.
    pub(crate) fn with_commits<T>(&self, work: impl FnOnce(&mut Commits) -> T) -> T {
        self.engine.disk.with_commits(&self.setup, work)
    }

    pub(crate) fn units(&self, snapshot: &Arc<Snapshot>) -> Arc<[Unit]> {
        let catalog = &self.setup.catalog;
        let has_same_plan = |known: &Snapshot| {
            let changes = snapshot.changes_since(known);
            changes
                .iter()
                .all(|change| change.kind == ChangeKind::Modified && !catalog.shapes_plan(&change.path))
                && snapshot.packages() == known.packages()
        };
        let mut plans = lock(&self.setup.plans);
        let units = match plans.iter().position(|(known, _)| has_same_plan(known)) {
            Some(index) => plans.remove(index).1,
            None => catalog.plan(snapshot).into(),
        };
        plans.truncate(PLANS_KEPT - 1);
        plans.insert(0, (snapshot.clone(), units.clone()));
        units
    }

    /// Whether the unit has a file of the user's own. If all are generated or excluded, nothing checks it.
    pub(crate) fn is_wanted(&self, unit: &Unit, snapshot: &Snapshot) -> bool {
        unit.files.iter().any(|path| !snapshot.is_generated(path) && !self.setup.excluded.matches(path))
    }

    /// The checker that gives the unit's verdict.
    pub(crate) fn resolve(&self, unit: &Unit) -> Result<Launch, Gap> {
        self.setup.catalog.resolve(unit, self.root(), &self.environment, &self.engine.folders)
    }

    /// Runs `question` on the unit's language server, ahead of all background work. It is run again
    /// if the server dies under it.
    pub(crate) async fn ask<T: Send + 'static>(
        &self,
        unit: &Unit,
        view: View,
        deadline: Instant,
        question: impl for<'a> Fn(&'a mut Server, &'a View) -> BoxFuture<'a, Result<T, Gap>>
        + Send
        + Sync
        + 'static,
    ) -> Result<T, Gap> {
        let launch = self.setup.catalog.resolve_for_questions(
            unit,
            self.root(),
            &self.environment,
            &self.engine.folders,
        )?;
        let claim = self.engine.pool.live(self, unit, &launch).claim(Urgency::Foreground);
        let answer = claim.run(unit, &view, move |checker, view| match checker {
            Checker::Server(server) => question(server, view),
            Checker::Cargo(_) => Box::pin(async {
                Err(Gap::new(
                    GapKind::NotInstalled,
                    "this checker answers no questions",
                    "run `lspsteer doctor`",
                ))
            }),
        });
        let late = || {
            Gap::new(
                GapKind::Deadline,
                format!("{} is still loading or busy", launch.name),
                "ask again in a moment",
            )
        };
        tokio::time::timeout_at(deadline, answer).await.unwrap_or_else(|_| Err(late()))
    }
}

impl Setup {
    fn new(settings: &Settings) -> Result<Self, Problem> {
        let catalog = Arc::new(Catalog::new(settings)?);
        let (reads, reads_ignored) = (catalog.clone(), catalog.clone());
        let own_servers: Vec<_> = settings
            .servers
            .values()
            .filter(|server| server.extensions.is_some() || server.markers.is_some())
            .map(|server| (&server.extensions, &server.markers))
            .collect();
        let limits = &settings.limits;
        Ok(Self {
            excluded: PathPatterns::new(&settings.exclude)?,
            interest: Interest {
                reads: Arc::new(move |path| reads.reads(path)),
                reads_ignored: Arc::new(move |path| reads_ignored.reads_ignored(path)),
                file_bytes: limits.file_bytes,
                files: limits.files,
            },
            interest_key: format!(
                "{:?}",
                (own_servers, &settings.languages, limits.file_bytes, limits.files)
            ),
            settings: settings.clone(),
            catalog,
            plans: Mutex::default(),
        })
    }
}

/// Whether a checker could tell the two trees apart, or could have seen a write between them.
pub(crate) fn has_moved(unit: &Unit, old: &Snapshot, new: &Snapshot) -> bool {
    new.writes_since(old).iter().any(|change| unit.is_input(&change.path))
        || have_packages_changed(unit, old, new)
}

pub(crate) fn have_packages_changed(unit: &Unit, old: &Snapshot, new: &Snapshot) -> bool {
    new.package_changes_since(old).any(|folder| unit.uses_packages(folder))
}
