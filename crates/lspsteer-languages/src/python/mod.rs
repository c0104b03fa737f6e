//! Python: configs and virtual environments, through pyright, basedpyright, ty or pylsp.

mod discover;
mod keys;
mod plan;
mod scope;
mod server;
mod shadow;
mod stale_errors;
mod standard_mode;
mod start;
pub(crate) mod tool_folders;

use std::sync::Arc;

use lspsteer_checker::{Ecosystem, Host, Launch, Role, Subproject, Unaffected, Unit};
use lspsteer_core::{Declaration, Dialect, Gap, RelPath, Snapshot};
use lspsteer_syntax::Syntax;

use self::discover::Discovery;
use self::plan::Setup;
use crate::catalog::Definition;
use crate::cutoff;
use crate::plan::{Layout, config};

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
        self.definition.language.is_source(path).then(|| self.syntax.declarations(snapshot, path))?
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

    fn locate(&self, _unit: &Unit, role: Role, host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        match role {
            Role::Judge => None,
            Role::Server | Role::Navigator => Some(Discovery::new(self, host).launch()),
        }
    }

    fn unaffected(&self, unit: &Unit, old: &Snapshot, new: &Snapshot, changed: &[RelPath]) -> Unaffected {
        cutoff::unaffected(&self.syntax, Dialect::Python, unit, old, new, changed)
    }

    fn prepare(&self, unit: &Unit, snapshot: &Snapshot) {
        self.syntax.prepare(snapshot, &unit.files);
    }
}
