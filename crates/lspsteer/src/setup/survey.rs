//! The languages that a project has, and the servers that it lacks for them. It starts no server.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lspsteer_checker::{Ecosystems, Host, Launch, Role, Unit};
use lspsteer_config::Settings;
use lspsteer_core::{Gap, Snapshot};
use lspsteer_languages::{Catalog, Languages};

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
        let languages = Languages::default();
        let snapshot = lspsteer_engine::scan_once(&project.root, &settings, &languages)?;
        let units =
            languages.configure(&settings)?.iter().flat_map(|ecosystem| ecosystem.plan(&snapshot)).collect();
        Ok(Self { project, settings, catalog, snapshot, units })
    }

    /// The unit's server, or its judge if it has none.
    pub(super) fn resolve(&self, unit: &Unit) -> Result<Launch, Gap> {
        let found = self.locate(unit, Role::Server).or_else(|| self.locate(unit, Role::Judge));
        found.expect("every unit has a server or a judge")
    }

    pub(super) fn locate(&self, unit: &Unit, role: Role) -> Option<Result<Launch, Gap>> {
        let Project { root, folders, environment } = self.project;
        unit.locate(role, &Host { root, environment, folders })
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
        let lacking = |unit| self.catalog.server_to_install(&self.resolve(unit).err()?).map(str::to_owned);
        self.units.iter().filter_map(lacking).collect::<BTreeSet<_>>().into_iter().collect()
    }
}
