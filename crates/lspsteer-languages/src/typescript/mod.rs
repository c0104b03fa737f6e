//! TypeScript and JavaScript: installations and tsconfigs, through the project's own compiler.

mod api;
mod blind_spots;
mod discover;
mod guests;
mod judge;
mod listing;
mod lockfiles;
mod manifests;
mod packages;
mod plan;
mod projects;
mod scripts;
mod server;
pub(crate) mod syntax;
pub(crate) mod tool_folders;
mod tsconfig;
mod tsserver;

use std::sync::Arc;

use lspsteer_checker::{Ecosystem, Host, Launch, Role, Subproject, Unaffected, Unit};
use lspsteer_core::{Declaration, Diagnostic, Gap, RelPath, Snapshot};

use self::discover::Discovery;
use self::plan::Setup;
use crate::catalog::Definition;
use crate::plan::{Layout, config};
use crate::syntax::Syntax;

pub(crate) struct TypeScript {
    pub(crate) definition: Definition,
    pub(crate) syntax: Arc<Syntax>,
}

/// One installation of TypeScript, with the tsconfigs that it builds.
struct TypeScriptProject {
    layout: Arc<Layout>,
    setup: Arc<Setup>,
    syntax: Arc<Syntax>,
}

impl Ecosystem for TypeScript {
    fn language(&self) -> &str {
        &self.definition.language.name
    }

    fn checker_names(&self) -> Vec<String> {
        self.definition.language.checker_names()
    }

    fn plan(&self, snapshot: &Snapshot) -> Vec<Unit> {
        let members = self.definition.members(snapshot);
        let drafts = plan::subprojects(snapshot, &self.definition.language, &members);
        self.definition.units(snapshot, &members, drafts, |layout, setup, _| TypeScriptProject {
            layout: layout.into(),
            setup: setup.into(),
            syntax: self.syntax.clone(),
        })
    }

    fn shapes_plan(&self, path: &RelPath) -> bool {
        // A config can extend a file of any name.
        config::is_known_format(path) || scripts::holds_commands(path)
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

impl Subproject for TypeScriptProject {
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
        self.syntax.unaffected(unit, old, new, changed)
    }

    fn is_beyond_server(&self, old: &Snapshot, new: &Snapshot, changed: &[RelPath]) -> bool {
        blind_spots::is_beyond_server(&self.setup, |path| self.is_source(path), old, new, changed)
    }

    fn is_found_late(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.code.parse().is_ok_and(judge::is_declaration_code)
    }

    fn unaffected_by_packages(&self, old: &Snapshot, new: &Snapshot, host: &Host<'_>) -> Unaffected {
        let lists = new.packages().keys().filter(|folder| self.uses_packages(folder));
        let lists: Vec<_> = lists.map(|folder| folder.to_absolute(host.root)).collect();
        let is_packed = self
            .layout
            .folder
            .ancestors()
            .any(|above| above.to_absolute(host.root).join(".pnp.cjs").exists());
        packages::unaffected(
            &self.syntax,
            |path| self.is_lockfile(path),
            (!is_packed).then_some(&lists),
            [old, new],
        )
        .unwrap_or_default()
    }

    fn prepare(&self, unit: &Unit, snapshot: &Snapshot) {
        self.syntax.prepare(snapshot, &unit.files);
    }
}
