//! Java: Maven, Gradle and plain folders, through jdtls.

mod gradle;
mod jdtls;
mod maven;
mod plan;
pub(crate) mod tool_folders;

use std::sync::Arc;

use lspsteer_checker::{Ecosystem, Host, Launch, Role, Subproject, Unit};
use lspsteer_core::{Gap, RelPath, Snapshot};

use self::jdtls::Jdtls;
use self::plan::Setup;
use crate::catalog::Definition;
use crate::discover::Search;
use crate::generic::Plain;
use crate::plan::{Layout, reads_by_layout};

pub(crate) struct Java {
    pub(crate) definition: Definition,
}

struct JavaProject {
    layout: Arc<Layout>,
    setup: Arc<Setup>,
}

impl Ecosystem for Java {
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
            |layout, setup, _| JavaProject { layout: layout.into(), setup: setup.into() },
        )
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

impl Subproject for JavaProject {
    reads_by_layout!();

    fn locate(&self, _unit: &Unit, role: Role, host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        match role {
            Role::Judge => None,
            Role::Server | Role::Navigator => Some(self.server(host)),
        }
    }
}

impl JavaProject {
    fn server(&self, host: &Host<'_>) -> Result<Launch, Gap> {
        let search = Search::new(&self.layout, host);
        let found = search.checker()?;
        if found.profile.name != "jdtls" {
            return search.launch(found, Plain);
        }
        let gradle_home =
            self.setup.gradle_build.as_ref().map(|build| gradle::home(&search, build)).transpose()?;
        search.launch(found, Jdtls { setup: self.setup.clone(), gradle_home })
    }
}
