//! Python: configs and virtual environments, through pyright, basedpyright, ty, mypy or pyrefly.

mod certain;
mod config_errors;
mod cycles;
mod discover;
mod environments;
mod imports;
mod inferred;
mod judge;
mod keys;
pub(crate) mod libraries;
mod lockfiles;
mod missing;
mod packages;
mod plan;
mod requirements;
mod scope;
mod server;
mod shadow;
mod stale_errors;
mod standard_mode;
mod start;
pub(crate) mod syntax;
pub(crate) mod tool_folders;
mod unserved;
mod version;

use std::sync::Arc;

use camino::Utf8PathBuf;
use lspsteer_checker::{
    Ecosystem, Host, Hovers, Inquiry, Launch, Readiness, Role, Subproject, Unaffected, Unit, Weight,
};
use lspsteer_core::{Declaration, Difference, Finding, Gap, RelPath, Snapshot};

use self::discover::Discovery;
use self::libraries::Libraries;
use self::plan::{FAMILIES, Family, Setup, Survey};
pub(crate) use self::requirements::is_manifest;
use self::scope::is_notebook;
use crate::catalog::Definition;
use crate::discover::Search;
use crate::plan::{Layout, commands, config, reads_by_layout};
use crate::syntax::{Edit, Grain, Syntax};

pub(crate) struct Python {
    pub(crate) definition: Definition,
    pub(crate) syntax: Arc<Syntax>,
    pub(crate) libraries: Arc<Libraries>,
}

/// A folder with a checker's config or an environment of its own.
struct PythonProject {
    layout: Arc<Layout>,
    setup: Arc<Setup>,
    syntax: Arc<Syntax>,
    libraries: Arc<Libraries>,
}

impl Ecosystem for Python {
    fn language(&self) -> &str {
        &self.definition.language.name
    }

    fn checker_names(&self) -> Vec<String> {
        [self.definition.language.checker_names(), vec!["mypy".into(), "pyrefly".into()]].concat()
    }

    fn plan(&self, snapshot: &Snapshot) -> Vec<Unit> {
        let mut members = self.definition.members(snapshot);
        if members.sources.is_empty() {
            return Vec::new();
        }
        let survey = Survey::take(snapshot, &mut members);
        let mut units = Vec::new();
        for (family, checker) in FAMILIES {
            let drafts = survey.subprojects(family);
            let used = drafts.iter().filter(|(_, draft)| self.is_used(&draft.setup));
            let used: Vec<_> = used.map(|(folder, _)| folder.clone()).collect();
            if used.is_empty() {
                continue;
            }
            let planned = self.definition.units(snapshot, &members, drafts, |mut layout, setup, _| {
                layout.packages.clone_from(&setup.environments);
                layout.configs.extend(setup.baselines.iter().cloned());
                PythonProject {
                    layout: layout.into(),
                    setup: setup.into(),
                    syntax: self.syntax.clone(),
                    libraries: self.libraries.clone(),
                }
            });
            let planned = planned.into_iter().filter(|unit| used.contains(&unit.folder));
            units.extend(planned.map(|unit| Unit { checker: checker.to_owned(), ..unit }));
        }
        units
    }

    fn shapes_plan(&self, path: &RelPath) -> bool {
        // A config can extend a file of any name.
        config::is_known_format(path)
            || matches!(path.file_name(), "setup.cfg" | "mypy.ini" | ".mypy.ini")
            || requirements::is_manifest(path)
            || commands::holds_commands(path)
    }

    fn keeps_text(&self, path: &RelPath) -> bool {
        self.definition.language.reads(path) || self.shapes_plan(path)
    }

    fn keeps_ignored(&self, path: &RelPath) -> bool {
        self.definition.language.reads_ignored(path)
    }

    fn declarations(&self, snapshot: &Snapshot, path: &RelPath) -> Option<Arc<[Declaration]>> {
        (self.definition.language.is_source(path) && !is_notebook(path.as_str()))
            .then(|| self.syntax.declarations(snapshot, path))?
    }
}

impl Python {
    fn is_used(&self, setup: &Setup) -> bool {
        let has_choice = self.definition.language.choice.is_some();
        match setup.family {
            Family::Served => setup.configures(Family::Served) || !setup.has_checker() || has_choice,
            // The user's choice is the one server to use.
            Family::Ty => setup.configures(Family::Ty) && !has_choice,
            command => setup.configures(command),
        }
    }
}

/// The folders in which the environment of the searched folder has its programs.
pub(crate) fn program_folders(search: &Search<'_>) -> Vec<Utf8PathBuf> {
    environments::nearest(search, &Setup::default())
        .into_iter()
        .flat_map(environments::program_folders)
        .collect()
}

impl Subproject for PythonProject {
    reads_by_layout!();

    fn locate(&self, unit: &Unit, role: Role, host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        let discovery = Discovery::new(self, host);
        match (role, self.setup.command_name()) {
            (Role::Judge, Some(name)) => Some(unserved::launch(name, unit, &discovery)),
            (Role::Judge, None) => discovery.judge(unit),
            (Role::Server, Some(_)) => None,
            (Role::Server | Role::Navigator, _) => Some(discovery.launch()),
        }
    }

    fn weight(&self, finding: &Finding, difference: &Difference) -> Weight {
        let is_beyond = |sure: &Vec<RelPath>| !sure.iter().any(|target| finding.path.is_in(target));
        if !self.setup.has_checker() && self.layout.definition.language.choice.is_none() {
            certain::weight(finding, difference)
        } else if self.is_source(&finding.path) && self.setup.guessed_targets.as_ref().is_some_and(is_beyond)
        {
            Weight::Unknown
        } else if self.is_source(&finding.path) && self.setup.named_targets.as_ref().is_some_and(is_beyond) {
            Weight::Advice
        } else {
            Weight::Full
        }
    }

    fn readiness(&self, unit: &Unit, old: &Snapshot, new: &Snapshot, host: &Host<'_>) -> Readiness {
        let projects = &self.setup.requirements;
        let installed = || Discovery::new(self, host).installed();
        let needs = if projects.is_empty() {
            Vec::new()
        } else {
            missing::needs(unit, [old, new], projects, &installed())
        };
        Readiness { needs, ..Readiness::default() }
    }

    fn unaffected(&self, unit: &Unit, old: &Snapshot, new: &Snapshot, changed: &[RelPath]) -> Unaffected {
        // A plugin can read anything, and a judge with no server costs the same whatever is reached.
        if self.setup.command_name().is_some() {
            return Unaffected::new();
        }
        // Nothing imports a notebook, and a notebook's own imports are not followed.
        let (notebooks, others): (Vec<_>, Vec<_>) =
            changed.iter().cloned().partition(|path| is_notebook(path.as_str()));
        if others.is_empty() {
            return unit.files.iter().filter(|file| !notebooks.contains(file)).cloned().collect();
        }
        if cycles::may_change(&self.setup, old, new, &others) {
            return Unaffected::new();
        }
        let linker = &self.libraries.known(&(unit.checker.clone(), unit.folder.clone()), new);
        self.syntax.unaffected(
            unit,
            &Edit { linker, grain: Grain::Declaration, snapshots: [old, new], changed: &others },
        )
    }

    fn inquire(
        &self,
        unit: &Unit,
        snapshots: [&Snapshot; 2],
        changed: &[RelPath],
        hovers: &Hovers,
    ) -> Inquiry {
        let linker = &self.libraries.known(&(unit.checker.clone(), unit.folder.clone()), snapshots[1]);
        // ty infers no results.
        let Some(installed) = linker.installed.as_ref().filter(|_| self.setup.family == Family::Served)
        else {
            return Inquiry::default();
        };
        let known = inferred::inferences(&self.syntax, installed, snapshots, hovers);
        self.syntax.inquire(unit, &Edit { linker, grain: Grain::Declaration, snapshots, changed }, known)
    }

    fn is_beyond_server(&self, old: &Snapshot, new: &Snapshot, changed: &[RelPath]) -> bool {
        cycles::may_change(&self.setup, old, new, changed)
    }

    fn unaffected_by_packages(&self, old: &Snapshot, new: &Snapshot, host: &Host<'_>) -> Unaffected {
        let folders = Discovery::new(self, host).package_folders();
        packages::unaffected(&self.syntax, |path| self.is_lockfile(path), &folders, [old, new])
            .unwrap_or_default()
    }

    fn prepare(&self, unit: &Unit, snapshot: &Snapshot, host: &Host<'_>) {
        let discovery = Discovery::new(self, host);
        let (folders, version) = (discovery.library_folders(), discovery.assumed_version());
        self.libraries.read((unit.checker.clone(), unit.folder.clone()), snapshot, &folders, version);
        self.syntax.prepare(snapshot, &unit.files);
    }
}
