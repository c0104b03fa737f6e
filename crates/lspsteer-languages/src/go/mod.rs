//! Go: modules and workspaces, judged by the `go` program. gopls gives notes, and answers where the judge cannot.

mod gopls;
mod judge;
mod module_file;
pub(crate) mod outline;
mod plan;
mod scope;
pub(crate) mod variants;

use std::collections::BTreeMap;
use std::sync::Arc;

use camino::Utf8Path;
use lspsteer_checker::{Ecosystem, Host, Launch, Role, Subproject, Unit};
use lspsteer_core::{ContentHash, Diagnostic, Gap, GapKind, RelPath, Snapshot};
use lspsteer_os::Command;
use serde_json::Value;

use self::gopls::Gopls;
use self::judge::GoBuild;
use crate::catalog::{Definition, Profile};
use crate::discover::{Found, Search, Values, setup_gap};
use crate::generic::{Plain, batch};
use crate::plan::{Layout, PackageFolders, config, folder_of};

const JUDGE: &str = "go";

pub(crate) struct Go {
    pub(crate) definition: Definition,
}

/// A workspace, or a module outside any.
struct GoProject {
    layout: Arc<Layout>,
    modules: PackageFolders,
}

impl Ecosystem for Go {
    fn language(&self) -> &str {
        &self.definition.language.name
    }

    fn checker_names(&self) -> Vec<String> {
        [vec![JUDGE.to_owned()], self.definition.language.checker_names()].concat()
    }

    fn plan(&self, snapshot: &Snapshot) -> Vec<Unit> {
        let members = self.definition.members(snapshot);
        let folders = plan::module_folders(&members);
        self.definition.units(snapshot, &members, plan::subprojects(snapshot, &members), |layout, (), _| {
            GoProject { modules: plan::modules(snapshot, &layout, &folders), layout: layout.into() }
        })
    }

    fn shapes_plan(&self, path: &RelPath) -> bool {
        matches!(path.file_name(), "go.mod" | "go.work")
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
        // A new `go.mod` takes its folder out of the module around it.
        let splits_module = path.file_name() == "go.mod" && self.modules.contains(&folder_of(path));
        let set_up = self.layout.definition.language.folder_set_up_by(path).and_then(RelPath::new);
        self.modules.contains(path)
            || self.layout.has_source(path)
            || splits_module
            || set_up.is_some_and(|folder| {
                folder == self.layout.folder
                    || (path.file_name() == "go.work" && self.layout.folder.is_in(&folder))
            })
    }

    fn may_read(&self, path: &RelPath) -> bool {
        self.always_reads(path)
    }

    fn locate(&self, unit: &Unit, role: Role, host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        let search = Search::new(&self.layout, host);
        Some(match role {
            Role::Judge => self.judge(unit, &search),
            Role::Server | Role::Navigator => self.server(unit, &search),
        })
    }

    /// gopls has a type checker of its own, and runs neither the compiler, cgo nor the linker.
    fn is_beyond_server(&self, _old: &Snapshot, _new: &Snapshot, _changed: &[RelPath]) -> bool {
        true
    }

    fn is_found_late(&self, diagnostic: &Diagnostic) -> bool {
        judge::is_found_late(diagnostic)
    }
}

impl GoProject {
    fn judge(&self, unit: &Unit, search: &Search<'_>) -> Result<Launch, Gap> {
        let (command, identity) = go_command(search)?;
        self.require_module()?;
        Ok(batch::launch(JUDGE, unit, command.clone(), identity, GoBuild { go: command }))
    }

    fn server(&self, unit: &Unit, search: &Search<'_>) -> Result<Launch, Gap> {
        let found = search.checker()?;
        if !found.profile.is_built_in("gopls") {
            return search.launch(found, Plain);
        }
        self.require_module()?;
        let go = go_command(search).ok().map(|(command, _)| command);
        search.launch(found, Gopls::new(unit.files.clone(), go))
    }

    fn require_module(&self) -> Result<(), Gap> {
        if self.layout.configs.is_empty() {
            return Err(setup_gap("no go.mod covers these Go files", "run `go mod init` in their folder"));
        }
        Ok(())
    }
}

/// The `go` program, with the variables and build flags that gopls gives it, so that both see the same files.
fn go_command(search: &Search<'_>) -> Result<(Command, ContentHash), Gap> {
    let gopls = &search.catalog.profiles["gopls"];
    let mut profile = Profile {
        name: JUDGE.into(),
        environment: gopls.environment.clone(),
        identity_variables: gopls.identity_variables.clone(),
        ..Profile::default()
    };
    let tables =
        [gopls.settings.get("gopls").and_then(Value::as_object), Some(&gopls.initialization_options)];
    for (key, value) in tables.into_iter().rev().flatten().flatten() {
        match key.trim_start_matches("build.") {
            "buildFlags" => profile.args = config::strings(value).map(String::from).collect(),
            "env" => profile
                .environment
                .extend(serde_json::from_value::<BTreeMap<_, _>>(value.clone()).unwrap_or_default()),
            _ => {}
        }
    }
    let program = search.on_path("go").ok_or_else(|| {
        let hint = "install Go from https://go.dev/dl, or add its folder to PATH";
        Gap::new(GapKind::NotInstalled, "`go` is not on PATH, so Go is not checked", hint)
    })?;
    let mut found = Found::new(&Arc::new(profile), program);
    // What `go env -w` sets.
    let home = Utf8Path::new(search.environment.home().unwrap_or("/"));
    found
        .installed
        .extend([".config/go/env", "Library/Application Support/go/env"].map(|file| home.join(file)));
    search.command_and_identity(&found, &Values::new())
}
