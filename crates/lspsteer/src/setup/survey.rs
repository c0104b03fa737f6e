//! The languages that a project has, and the servers that it lacks for them. It starts no server.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lspsteer_config::Settings;
use lspsteer_core::{Gap, Snapshot};
use lspsteer_lsp::{Catalog, Launch, Unit};

use crate::project::Project;

pub(super) struct Survey<'a> {
    pub(super) project: &'a Project,
    pub(super) settings: Settings,
    pub(super) catalog: Catalog,
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) units: Vec<Unit>,
}

impl<'a> Survey<'a> {
    pub(super) fn take(project: &'a Project, settings: Settings) -> anyhow::Result<Self> {
        let catalog = Catalog::new(&settings)?;
        let snapshot = lspsteer_daemon::scan_once(&project.root, &settings)?;
        Ok(Self { project, settings, units: catalog.plan(&snapshot), catalog, snapshot })
    }

    pub(super) fn resolve(&self, unit: &Unit) -> Result<Launch, Gap> {
        let Project { root, folders, environment } = self.project;
        self.catalog.resolve(unit, root, environment, folders)
    }

    pub(super) fn resolve_for_questions(&self, unit: &Unit) -> Result<Launch, Gap> {
        let Project { root, folders, environment } = self.project;
        self.catalog.resolve_for_questions(unit, root, environment, folders)
    }

    /// The number of source files for each language and server that was found.
    pub(super) fn checked_sources(&self) -> BTreeMap<(&str, String), usize> {
        let mut counts = BTreeMap::new();
        for unit in &self.units {
            if let Ok(launch) = self.resolve(unit) {
                let sources = unit.files.iter().filter(|file| unit.is_source(file)).count();
                *counts.entry((unit.language.as_str(), launch.name)).or_default() += sources;
            }
        }
        counts
    }

    pub(super) fn lacking(&self) -> Vec<String> {
        let Project { root, folders, environment } = self.project;
        let lacking = |unit| self.catalog.server_to_install(unit, root, environment, folders);
        self.units.iter().filter_map(lacking).collect::<BTreeSet<_>>().into_iter().collect()
    }
}
