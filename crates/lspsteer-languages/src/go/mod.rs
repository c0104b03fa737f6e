//! Go: modules and workspaces, through gopls.

mod gopls;
mod plan;
mod scope;

use std::sync::Arc;

use lspsteer_checker::{Ecosystem, Host, Launch, Role, Subproject, Unit};
use lspsteer_core::{Gap, RelPath, Snapshot};

use self::gopls::Gopls;
use crate::catalog::Definition;
use crate::discover::{Search, setup_gap};
use crate::generic::Plain;
use crate::plan::{Layout, embedded};

pub(crate) struct Go {
    pub(crate) definition: Definition,
}

/// A workspace, or a module outside any.
struct GoProject {
    layout: Arc<Layout>,
}

impl Ecosystem for Go {
    fn language(&self) -> &str {
        &self.definition.language.name
    }

    fn checker_names(&self) -> Vec<String> {
        self.definition.language.checker_names()
    }

    fn plan(&self, snapshot: &Snapshot) -> Vec<Unit> {
        let members = self.definition.members(snapshot);
        self.definition.units(
            snapshot,
            &members,
            plan::subprojects(snapshot, &members),
            |mut layout, (), sources| {
                layout.embedded = embedded::find(snapshot, sources, "//go:embed ", plan::embed_targets);
                GoProject { layout: layout.into() }
            },
        )
    }

    fn shapes_plan(&self, path: &RelPath) -> bool {
        path.file_name() == "go.work"
    }

    fn keeps_text(&self, path: &RelPath) -> bool {
        self.definition.language.reads(path)
    }

    fn keeps_ignored(&self, path: &RelPath) -> bool {
        self.definition.language.reads_ignored(path)
    }
}

impl Subproject for GoProject {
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
            Role::Judge => None,
            Role::Server | Role::Navigator => Some(self.server(unit, host)),
        }
    }
}

impl GoProject {
    fn server(&self, unit: &Unit, host: &Host<'_>) -> Result<Launch, Gap> {
        let search = Search::new(&self.layout, host);
        let found = search.checker()?;
        if !found.profile.is_built_in("gopls") {
            return search.launch(found, Plain);
        }
        if self.layout.configs.is_empty() {
            return Err(setup_gap("no go.mod covers these Go files", "run `go mod init` in their folder"));
        }
        search.launch(found, Gopls { files: unit.files.clone() })
    }
}
