//! The languages that a project has, and the servers that it lacks for them. It starts no server.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use camino::Utf8Path;
use lspsteer_checker::{Duty, Ecosystems, Host, Launch, Role, Unit};
use lspsteer_config::Settings;
use lspsteer_core::{Gap, Snapshot, quote};
use lspsteer_languages::{Catalog, Languages};
use lspsteer_tree::PathPatterns;

use super::parts;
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
        let languages = Arc::new(Languages::default());
        let snapshot = lspsteer_engine::scan_once(&project.root, &settings, languages.clone())?;
        let mut units: Vec<_> =
            languages.configure(&settings)?.iter().flat_map(|ecosystem| ecosystem.plan(&snapshot)).collect();
        let excluded = PathPatterns::new(&settings.exclude)?;
        units.retain(|unit| {
            unit.files.iter().any(|file| !snapshot.is_generated(file) && !excluded.matches(file))
        });
        Ok(Self { project, settings, catalog, snapshot, units })
    }

    /// The unit's server, or its judge if it has none.
    pub(super) fn resolve(&self, unit: &Unit) -> Result<Launch, Gap> {
        let found = self.locate(unit, Role::Server).or_else(|| self.locate(unit, Role::Judge));
        found.expect("every unit has a server or a judge")
    }

    pub(super) fn locate(&self, unit: &Unit, role: Role) -> Option<Result<Launch, Gap>> {
        unit.locate(role, &self.host())
    }

    /// The number of source files for each language and checker that was found, with what that checker can do.
    pub(super) fn checked_sources(&self) -> BTreeMap<(&str, String), usize> {
        let mut counts = BTreeMap::new();
        for unit in self.units.iter().filter(|unit| unit.subproject.duty() != Duty::Notes) {
            let Some(launch) = self.checker(unit) else { continue };
            let environment = self
                .environment_of(&launch)
                .map(|environment| format!(" with {environment}"))
                .unwrap_or_default();
            let mut words = format!("{}{environment}; {}.", launch.checker, parts::gate(self, unit));
            words.extend(
                self.need(unit)
                    .iter()
                    .map(|gap| format!(" First {}.", gap.hint))
                    .chain(launch.remarks.iter().map(|remark| format!(" {remark}"))),
            );
            *counts.entry((unit.language.as_str(), words)).or_default() +=
                unit.files.iter().filter(|file| unit.is_source(file)).count();
        }
        counts
    }

    /// The unit's judge, or its server if no judge was found.
    pub(super) fn checker(&self, unit: &Unit) -> Option<Launch> {
        [Role::Judge, Role::Server].into_iter().find_map(|role| self.locate(unit, role)?.ok())
    }

    /// What has to be installed or generated before most of the unit can be checked.
    pub(super) fn need(&self, unit: &Unit) -> Option<Gap> {
        let readiness = unit.subproject.readiness(unit, &self.snapshot, &self.snapshot, &self.host());
        readiness.needs.into_iter().find(|need| need.files.len() * 2 > unit.files.len()).map(|need| need.gap)
    }

    pub(super) fn environment_of(&self, launch: &Launch) -> Option<String> {
        let interpreter = Utf8Path::new(launch.interpreter.as_ref()?);
        Some(quote(interpreter.strip_prefix(&self.project.root).unwrap_or(interpreter).as_str(), 200))
    }

    fn host(&self) -> Host<'_> {
        let Project { root, folders, environment } = self.project;
        Host { root, environment, folders }
    }

    pub(super) fn lacking(&self) -> Vec<String> {
        let lacking = |unit| self.catalog.server_to_install(&self.resolve(unit).err()?).map(str::to_owned);
        self.units.iter().filter_map(lacking).collect::<BTreeSet<_>>().into_iter().collect()
    }
}
