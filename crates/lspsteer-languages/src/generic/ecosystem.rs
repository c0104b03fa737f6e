//! A language that its entry in the catalog describes in full. It may have no checker.

use std::sync::Arc;

use lspsteer_checker::{Ecosystem, Host, Launch, Role, Subproject, Unit};
use lspsteer_core::{Gap, RelPath, Snapshot};

use super::Plain;
use crate::catalog::Definition;
use crate::discover::Search;
use crate::plan::Layout;

pub(crate) struct Generic {
    pub(crate) definition: Definition,
}

struct MarkedFolder {
    layout: Arc<Layout>,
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
        let drafts = self.definition.marked(&members);
        self.definition
            .units(snapshot, &members, drafts, |layout, (), _| MarkedFolder { layout: layout.into() })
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
            Role::Server | Role::Navigator => Some(self.server(host)),
        }
    }
}

impl MarkedFolder {
    fn server(&self, host: &Host<'_>) -> Result<Launch, Gap> {
        let search = Search::new(&self.layout, host);
        search.launch(search.checker()?, Plain)
    }
}
