//! C and C++: the commands of a compilation database are the judge, and clangd is the server.

mod clangd;
mod judge;
mod plan;
mod scope;
mod shadow;

use std::collections::BTreeSet;
use std::sync::Arc;

use camino::Utf8PathBuf;
use lspsteer_checker::{Ecosystem, Host, Launch, Role, Subproject, Unaffected, Unit};
use lspsteer_core::{Diagnostic, Gap, RelPath, Snapshot};

use self::clangd::Clangd;
use self::plan::Setup;
use crate::catalog::Definition;
use crate::discover::{Search, setup_gap};
use crate::generic::Plain;
use crate::plan::Layout;

/// No source includes these.
const PROSE: &[&str] = &["md", "rst", "adoc"];

pub(crate) struct C {
    definition: Definition,
    cache: Arc<judge::Cache>,
}

/// The folder that one compilation database speaks for.
struct CProject {
    layout: Arc<Layout>,
    setup: Setup,
    /// The files that have a command of their own.
    compiled: BTreeSet<RelPath>,
    cache: Arc<judge::Cache>,
}

impl C {
    pub(crate) fn new(definition: Definition) -> Self {
        Self { definition, cache: Arc::default() }
    }
}

impl Ecosystem for C {
    fn language(&self) -> &str {
        &self.definition.language.name
    }

    fn checker_names(&self) -> Vec<String> {
        self.definition.language.checker_names()
    }

    fn plan(&self, snapshot: &Snapshot) -> Vec<Unit> {
        let mut members = self.definition.members(snapshot);
        let subprojects = plan::subprojects(snapshot, &members);
        let named = plan::add_named_sources(snapshot, &subprojects, &mut members);
        self.definition.units(snapshot, &members, subprojects, |layout, setup, files| {
            let has_flags = setup.database.as_ref().is_some_and(|path| path.extension() == "txt");
            let is_compiled =
                |file: &&RelPath| named.contains(*file) || (has_flags && !file.extension().starts_with('h'));
            let compiled = files.iter().filter(is_compiled).cloned().collect();
            CProject { layout: layout.into(), setup, compiled, cache: self.cache.clone() }
        })
    }

    fn shapes_plan(&self, path: &RelPath) -> bool {
        path.file_name() == "compile_commands.json"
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
        self.layout.always_reads(path) || self.compiled.contains(path)
    }

    fn may_read(&self, path: &RelPath) -> bool {
        // `#include` and `#embed` take a file of any name.
        let extension = path.extension();
        let is_foreign =
            PROSE.contains(&extension) || self.layout.definition.catalog.extensions.contains(extension);
        self.layout.may_read(path) || (self.setup.database.is_some() && !is_foreign)
    }

    fn is_lockfile(&self, path: &RelPath) -> bool {
        self.layout.is_lockfile(path)
    }

    fn uses_packages(&self, folder: &RelPath) -> bool {
        self.layout.uses_packages(folder)
    }

    fn locate(&self, unit: &Unit, role: Role, host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        match role {
            Role::Judge => Some(self.judge(unit, host)),
            Role::Server | Role::Navigator => Some(self.server(host)),
        }
    }

    fn unaffected(&self, unit: &Unit, old: &Snapshot, new: &Snapshot, changed: &[RelPath]) -> Unaffected {
        scope::unaffected(unit, &self.compiled, [old, new], changed)
    }

    /// clangd skips the bodies in headers, takes one command for each source, and is not the project's compiler.
    fn is_beyond_server(&self, _old: &Snapshot, _new: &Snapshot, _changed: &[RelPath]) -> bool {
        true
    }

    /// gcc gives many warnings only for a translation unit that has no other error.
    fn is_found_late(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.source == "gcc" && diagnostic.code.starts_with("-W")
    }
}

impl CProject {
    fn judge(&self, unit: &Unit, host: &Host<'_>) -> Result<Launch, Gap> {
        let search = Search::new(&self.layout, host);
        judge::locate(
            unit,
            host.root,
            self.compilation_database(&search)?,
            search.environment.0,
            self.cache.clone(),
        )
    }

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
