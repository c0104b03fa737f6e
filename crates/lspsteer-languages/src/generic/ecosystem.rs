//! A language that its entry in the catalog describes in full. It may have no checker.

use std::sync::Arc;

use lspsteer_checker::{Ecosystem, Host, Launch, Role, Subproject, Unit};
use lspsteer_core::{Gap, RelPath, Snapshot};

use crate::catalog::Definition;
use crate::discover::{Found, Search};
use crate::plan::{Layout, reads_by_layout};
use crate::typescript::Frameworks;

pub(crate) struct Generic {
    pub(crate) definition: Definition,
    pub(crate) launch: Launcher,
}

/// Gives a server that was found its backend.
type Launcher = fn(&Search<'_>, Found) -> Result<Launch, Gap>;

struct MarkedFolder {
    layout: Arc<Layout>,
    launch: Launcher,
}

impl Ecosystem for Generic {
    fn language(&self) -> &str {
        &self.definition.language.name
    }

    fn checker_names(&self) -> Vec<String> {
        self.definition.language.checker_names()
    }

    fn plan(&self, snapshot: &Snapshot) -> Vec<Unit> {
        let mut members = self.definition.members(snapshot);
        if self.definition.language.servers.is_empty() {
            let is_checked_by_command = self.definition.catalog.coverage_by_commands(snapshot);
            members.sources.retain(|source| !is_checked_by_command(source));
        }
        if self.definition.language.imports.is_some() && !members.sources.is_empty() {
            let frameworks = Frameworks::find(snapshot, &self.definition.catalog);
            members.sources.retain(|source| !frameworks.checks_component(source));
        }
        let drafts = self.definition.marked(&members);
        self.definition.units(snapshot, &members, drafts, |layout, (), _| MarkedFolder {
            layout: layout.into(),
            launch: self.launch,
        })
    }

    fn shapes_plan(&self, _path: &RelPath) -> bool {
        false
    }

    fn keeps_text(&self, path: &RelPath) -> bool {
        self.definition.language.reads(path)
    }

    fn keeps_ignored(&self, path: &RelPath) -> bool {
        self.definition.language.reads_ignored(path)
    }
}

impl Subproject for MarkedFolder {
    reads_by_layout!();

    fn locate(&self, _unit: &Unit, role: Role, host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        match role {
            Role::Judge => None,
            Role::Server | Role::Navigator => Some(self.server(host)),
        }
    }
}

impl MarkedFolder {
    fn server(&self, host: &Host<'_>) -> Result<Launch, Gap> {
        let search = Search::new(&self.layout, host);
        (self.launch)(&search, search.checker()?)
    }
}
