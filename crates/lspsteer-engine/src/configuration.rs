//! What follows from one set of settings: the ecosystems, which files a scan keeps, and a snapshot's units.

use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::{Arc, Mutex};

use camino::Utf8Path;
use lru::LruCache;
use lspsteer_checker::{Ecosystem, Ecosystems, Unit};
use lspsteer_config::Settings;
use lspsteer_core::{Change, ChangeKind, Declaration, Problem, RelPath, Snapshot};
use lspsteer_tree::{AllToolFolders, Interest, PathPatterns, Scanner};

use crate::lock;

const CONFIGURATIONS_KEPT: NonZero<usize> = NonZero::new(4).expect("it is not zero");
const PLANS_KEPT: usize = 3;

pub(crate) struct Configuration {
    pub(crate) settings: Settings,
    pub(crate) ecosystems: Arc<[Arc<dyn Ecosystem>]>,
    pub(crate) excluded: PathPatterns,
    pub(crate) interest: Interest,
    /// Equal where `interest` is, so that a change of some other setting costs no new scan.
    pub(crate) interest_key: String,
    /// The latest first. One plan serves every snapshot that is like its own, so there is no key to look up.
    plans: Mutex<VecDeque<Plan>>,
}

struct Plan {
    snapshot: Arc<Snapshot>,
    units: Arc<[Unit]>,
}

pub(crate) struct Configurations {
    pub(crate) ecosystems: Arc<dyn Ecosystems>,
    /// By the settings' JSON.
    known: Mutex<LruCache<String, Arc<Configuration>>>,
}

/// One scan, without an engine.
pub fn scan_once(
    root: &Utf8Path,
    settings: &Settings,
    ecosystems: Arc<dyn Ecosystems>,
) -> anyhow::Result<Arc<Snapshot>> {
    Scanner::new(root, Configuration::new(settings, ecosystems)?.interest).scan()
}

impl Configurations {
    pub(crate) fn new(ecosystems: Arc<dyn Ecosystems>) -> Self {
        Self { ecosystems, known: Mutex::new(LruCache::new(CONFIGURATIONS_KEPT)) }
    }

    pub(crate) fn get(&self, settings: &Settings) -> Result<Arc<Configuration>, Problem> {
        let make = || Configuration::new(settings, self.ecosystems.clone()).map(Arc::new);
        lock(&self.known).try_get_or_insert(serde_json::json!(settings).to_string(), make).cloned()
    }
}

impl Configuration {
    pub(crate) fn units(&self, snapshot: &Arc<Snapshot>) -> Arc<[Unit]> {
        let keeps_plan = |change: &Change| {
            change.kind == ChangeKind::Modified
                && !self.ecosystems.iter().any(|ecosystem| ecosystem.shapes_plan(&change.path))
        };
        let mut plans = lock(&self.plans);
        let same = plans.iter().position(|plan| {
            snapshot.packages() == plan.snapshot.packages()
                && snapshot.changes_since(&plan.snapshot).iter().all(keeps_plan)
        });
        let units = match same.and_then(|index| plans.remove(index)) {
            Some(plan) => plan.units,
            None => self.ecosystems.iter().flat_map(|ecosystem| ecosystem.plan(snapshot)).collect(),
        };
        plans.truncate(PLANS_KEPT - 1);
        plans.push_front(Plan { snapshot: snapshot.clone(), units: units.clone() });
        units
    }

    /// Whether the unit has a file of the user's own. If all are generated or excluded, nothing checks it.
    pub(crate) fn is_wanted(&self, unit: &Unit, snapshot: &Snapshot) -> bool {
        unit.files.iter().any(|path| !snapshot.is_generated(path) && !self.excluded.matches(path))
    }

    /// Blocks.
    pub(crate) fn declarations(&self, snapshot: &Snapshot, path: &RelPath) -> Option<Arc<[Declaration]>> {
        self.ecosystems.iter().find_map(|ecosystem| ecosystem.declarations(snapshot, path))
    }

    fn new(settings: &Settings, all: Arc<dyn Ecosystems>) -> Result<Self, Problem> {
        let tool_folders = AllToolFolders(all.tool_folders().into());
        let ecosystems: Arc<[_]> = all.configure(settings)?.into();
        let (for_text, for_ignored, limits) = (ecosystems.clone(), ecosystems.clone(), &settings.limits);
        let own_servers: Vec<_> = settings
            .servers
            .values()
            .filter(|server| server.extensions.is_some() || server.markers.is_some())
            .map(|server| (&server.extensions, &server.markers))
            .collect();
        let own_checkers: Vec<_> = settings
            .checkers
            .values()
            .map(|checker| (&checker.command, &checker.extensions, &checker.markers))
            .collect();
        let names: Vec<_> = ecosystems.iter().map(|ecosystem| ecosystem.language()).collect();
        Ok(Self {
            excluded: PathPatterns::new(&settings.exclude)?,
            interest: Interest {
                reads: Arc::new(move |path| for_text.iter().any(|ecosystem| ecosystem.keeps_text(path))),
                reads_ignored: Arc::new(move |path| {
                    for_ignored.iter().any(|ecosystem| ecosystem.keeps_ignored(path))
                }),
                is_data: Arc::new(move |path| all.is_data(path)),
                tool_folders,
                file_bytes: limits.file_bytes,
                files: limits.files,
            },
            interest_key: format!(
                "{:?}",
                (names, own_servers, own_checkers, &settings.generators, limits.file_bytes, limits.files)
            ),
            settings: settings.clone(),
            ecosystems,
            plans: Mutex::default(),
        })
    }
}
