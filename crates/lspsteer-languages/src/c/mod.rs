//! C and C++: compilation databases, through clangd.

mod clangd;
mod plan;
mod shadow;

use std::sync::Arc;

use camino::Utf8PathBuf;
use lspsteer_checker::{Ecosystem, Host, Launch, Role, Subproject, Unit};
use lspsteer_core::{Gap, RelPath, Snapshot};

use self::clangd::Clangd;
use self::plan::Setup;
use crate::catalog::Definition;
use crate::discover::{Search, setup_gap};
use crate::generic::Plain;
use crate::plan::Layout;

pub(crate) struct C {
    pub(crate) definition: Definition,
}

/// The folder that one compilation database speaks for.
struct CProject {
    layout: Arc<Layout>,
    setup: Setup,
}

impl Ecosystem for C {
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
            |layout, setup, _| CProject { layout: layout.into(), setup },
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

impl Subproject for CProject {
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

impl CProject {
    fn server(&self, host: &Host<'_>) -> Result<Launch, Gap> {
        let search = Search::new(&self.layout, host);
        let mut found = search.checker()?;
        if found.profile.name != "clangd" {
            return search.launch(found, Plain);
        }
        let database =
            found.profile.signal.is_none().then(|| self.compilation_database(&search)).transpose()?;
        if self.setup.database.is_none() {
            found.installed.extend(database.clone());
        }
        search.launch(found, Clangd::new(database))
    }

    fn compilation_database(&self, search: &Search<'_>) -> Result<Utf8PathBuf, Gap> {
        let known = self.setup.database.iter().map(|path| path.to_absolute(search.root));
        let usual =
            ["compile_commands.json", "build/compile_commands.json"].map(|name| search.folder().join(name));
        known.chain(usual).find(|path| path.is_file()).ok_or_else(|| {
            setup_gap(
                "there is no compilation database, so the flags of C and C++ files are unknown",
                "write compile_commands.json (`cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON`, or `bear -- make`) or compile_flags.txt",
            )
        })
    }
}
