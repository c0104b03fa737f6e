//! Python: configs and virtual environments, through pyright, basedpyright, ty or pylsp.

mod config_errors;
mod cycles;
mod discover;
mod imports;
mod judge;
mod keys;
mod lockfiles;
mod packages;
mod plan;
mod scope;
mod server;
mod shadow;
mod stale_errors;
mod standard_mode;
mod start;
pub(crate) mod syntax;
pub(crate) mod tool_folders;
mod version;

use std::sync::Arc;

use lspsteer_checker::{Ecosystem, Host, Launch, Role, Subproject, Unaffected, Unit};
use lspsteer_core::{Declaration, Gap, RelPath, Snapshot};

use self::discover::Discovery;
use self::plan::Setup;
use self::scope::is_notebook;
use crate::catalog::Definition;
use crate::plan::{Layout, config};
use crate::syntax::Syntax;

pub(crate) struct Python {
    pub(crate) definition: Definition,
    pub(crate) syntax: Arc<Syntax>,
}

/// A folder with a checker's config or an environment of its own.
struct PythonProject {
    layout: Arc<Layout>,
    setup: Arc<Setup>,
    syntax: Arc<Syntax>,
}

impl Ecosystem for Python {
    fn language(&self) -> &str {
        &self.definition.language.name
    }

    fn checker_names(&self) -> Vec<String> {
        self.definition.language.checker_names()
    }

    fn plan(&self, snapshot: &Snapshot) -> Vec<Unit> {
        let mut members = self.definition.members(snapshot);
        let drafts = plan::subprojects(snapshot, &mut members);
        self.definition.units(snapshot, &members, drafts, |mut layout, setup, _| {
            layout.packages.clone_from(&setup.environments);
            layout.configs.extend(setup.baselines.iter().cloned());
            PythonProject { layout: layout.into(), setup: setup.into(), syntax: self.syntax.clone() }
        })
    }

    fn shapes_plan(&self, path: &RelPath) -> bool {
        // A config can extend a file of any name.
        config::is_known_format(path) || path.file_name() == "setup.cfg"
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

impl Subproject for PythonProject {
    fn is_source(&self, path: &RelPath) -> bool {
        self.layout.is_source(path)
    }

    fn always_reads(&self, path: &RelPath) -> bool {
        self.layout.always_reads(path)
    }

    fn may_read(&self, path: &RelPath) -> bool {
        self.layout.may_read(path)
    }

    fn is_lockfile(&self, path: &RelPath) -> bool {
        self.layout.is_lockfile(path)
    }

    fn uses_packages(&self, folder: &RelPath) -> bool {
        self.layout.uses_packages(folder)
    }

    fn locate(&self, unit: &Unit, role: Role, host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        match role {
            Role::Judge => Discovery::new(self, host).judge(unit),
            Role::Server | Role::Navigator => Some(Discovery::new(self, host).launch()),
        }
    }

    fn unaffected(&self, unit: &Unit, old: &Snapshot, new: &Snapshot, changed: &[RelPath]) -> Unaffected {
        // Nothing imports a notebook, and a notebook's own imports are not followed.
        let (notebooks, others): (Vec<_>, Vec<_>) =
            changed.iter().cloned().partition(|path| is_notebook(path.as_str()));
        if others.is_empty() {
            return unit.files.iter().filter(|file| !notebooks.contains(file)).cloned().collect();
        }
        if cycles::may_change(&self.setup, old, new, &others) {
            return Unaffected::new();
        }
        self.syntax.unaffected(unit, old, new, &others)
    }

    fn is_beyond_server(&self, old: &Snapshot, new: &Snapshot, changed: &[RelPath]) -> bool {
        cycles::may_change(&self.setup, old, new, changed)
    }

    fn unaffected_by_packages(&self, old: &Snapshot, new: &Snapshot, host: &Host<'_>) -> Unaffected {
        let folders = Discovery::new(self, host).package_folders();
        packages::unaffected(&self.syntax, |path| self.is_lockfile(path), &folders, [old, new])
            .unwrap_or_default()
    }

    fn prepare(&self, unit: &Unit, snapshot: &Snapshot) {
        self.syntax.prepare(snapshot, &unit.files);
    }
}
