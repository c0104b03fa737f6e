//! C#: `dotnet build` is the judge, and there is no server.

mod build;
mod console;
mod plan;

use std::sync::Arc;

use lspsteer_checker::{Ecosystem, Host, Launch, Role, Subproject, Unaffected, Unit};
use lspsteer_core::{Gap, RelPath, Snapshot};

use self::plan::Setup;
use crate::catalog::Definition;
use crate::discover::{Search, setup_gap};
use crate::generic::Plain;
use crate::plan::{Layout, commands, reads_by_layout};

pub(crate) struct CSharp {
    pub(crate) definition: Definition,
}

/// A solution, a project that is in none, or the files that have neither.
struct Build {
    layout: Arc<Layout>,
    setup: Setup,
}

impl Ecosystem for CSharp {
    fn language(&self) -> &str {
        &self.definition.language.name
    }

    fn checker_names(&self) -> Vec<String> {
        self.definition.language.checker_names()
    }

    fn plan(&self, snapshot: &Snapshot) -> Vec<Unit> {
        let members = self.definition.members(snapshot);
        let drafts = plan::builds(snapshot, &members);
        self.definition
            .units(snapshot, &members, drafts, |layout, setup, _| Build { layout: layout.into(), setup })
    }

    fn shapes_plan(&self, path: &RelPath) -> bool {
        plan::is_solution(path) || commands::holds_commands(path)
    }

    fn keeps_text(&self, path: &RelPath) -> bool {
        self.definition.language.reads(path) || commands::holds_commands(path)
    }
}

impl Subproject for Build {
    reads_by_layout!();

    fn locate(&self, unit: &Unit, role: Role, host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        let search = Search::new(&self.layout, host);
        let is_own = search.catalog.profiles[&search.language.candidates()[0]].is_built_in("dotnet");
        match (role, is_own) {
            (Role::Judge, true) if self.setup.targets.is_empty() => Some(Err(setup_gap(
                "no `.csproj` or solution is in or above the folder of these C# files",
                "add one, or add the files to `exclude`",
            ))),
            (Role::Judge, true) => {
                Some(search.checker().and_then(|found| build::launch(&search, unit, found, &self.setup)))
            }
            (Role::Server | Role::Navigator, false) => {
                Some(search.checker().and_then(|found| search.launch(found, Plain)))
            }
            (Role::Server | Role::Navigator, true) | (Role::Judge, false) => None,
        }
    }

    /// Files that nothing builds have a gap only when they change themselves.
    fn unaffected(&self, unit: &Unit, _old: &Snapshot, _new: &Snapshot, _changed: &[RelPath]) -> Unaffected {
        let is_unbuilt =
            self.setup.targets.is_empty() && self.layout.definition.language.candidates()[0] == "dotnet";
        unit.files.iter().filter(|_| is_unbuilt).cloned().collect()
    }
}
