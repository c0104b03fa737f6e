//! Rust's side of the engine's traits.

use std::sync::Arc;

use lspsteer_checker::{Duty, Ecosystem, Host, Launch, Report, Role, Subproject, Unit, async_trait};
use lspsteer_core::{ContentHash, Diagnostic, Gap, GapKind, RelPath, Snapshot};
use lspsteer_os::Command;

use super::analyzer::Analyzer;
use super::clippy::Lints;
use super::feature_builds::NO_DEFAULTS;
use super::judge::Builds;
use super::masking::is_found_late;
use super::plan::{Manifests, Reads};
use super::{CargoCheck, rustup};
use crate::catalog::Definition;
use crate::discover::{Found, Search, Values, setup_gap};
use crate::generic::Plain;
use crate::generic::batch::{self, Batch, Run};
use crate::plan::Layout;
use crate::plan::commands::{holds_commands, invocations};

const CLIPPY: &str = "clippy";

pub(crate) struct Rust {
    pub(crate) definition: Definition,
}

struct CargoWorkspace {
    layout: Arc<Layout>,
    reads: Reads,
    /// Clippy is a second unit of the workspace.
    builds: Builds,
}

struct CargoJudge {
    cargo: Command,
    builds: Builds,
}

impl Ecosystem for Rust {
    fn language(&self) -> &str {
        &self.definition.language.name
    }

    fn checker_names(&self) -> Vec<String> {
        [self.definition.language.checker_names(), vec![CLIPPY.to_owned()]].concat()
    }

    fn plan(&self, snapshot: &Snapshot) -> Vec<Unit> {
        let members = self.definition.members(snapshot);
        let manifests = Manifests::read(snapshot, &members);
        let mut units = Vec::new();
        let lints = self.definition.catalog.has_linters;
        for is_clippy in [false].into_iter().chain(lints.then_some(true)) {
            let planned = self.definition.units(
                snapshot,
                &members,
                manifests.subprojects(snapshot),
                |layout, (), sources| {
                    let lints = (is_clippy && !layout.configs.is_empty())
                        .then(|| Lints::of(snapshot, &layout))
                        .flatten();
                    let without_defaults = || {
                        invocations(snapshot, &layout.folder, "cargo").iter().any(|run| run.has(NO_DEFAULTS))
                    };
                    let builds = lints.map_or_else(
                        || Builds::Check { without_defaults: !is_clippy && without_defaults() },
                        Builds::Clippy,
                    );
                    CargoWorkspace {
                        reads: manifests.reads(snapshot, &layout, sources),
                        layout: layout.into(),
                        builds,
                    }
                },
            );
            let own =
                planned.into_iter().filter(|unit| is_clippy == (unit.subproject.duty() == Duty::Linter));
            units.extend(
                own.map(|unit| if is_clippy { Unit { checker: CLIPPY.to_owned(), ..unit } } else { unit }),
            );
        }
        units
    }

    fn shapes_plan(&self, path: &RelPath) -> bool {
        path.file_name() == "Cargo.toml" || holds_commands(path)
    }

    fn keeps_text(&self, path: &RelPath) -> bool {
        self.definition.language.reads(path) || holds_commands(path)
    }

    fn keeps_ignored(&self, path: &RelPath) -> bool {
        self.definition.language.reads_ignored(path)
    }
}

impl Subproject for CargoWorkspace {
    fn is_source(&self, path: &RelPath) -> bool {
        self.layout.is_source(path)
    }

    fn always_reads(&self, path: &RelPath) -> bool {
        self.reads.packages.contains(path)
            || self.layout.has_source(path)
            || self.reads.is_setup(&self.layout, path)
    }

    fn may_read(&self, path: &RelPath) -> bool {
        self.always_reads(path) || self.reads.is_named(path) || path.extension() == "proto"
    }

    fn locate(&self, unit: &Unit, role: Role, host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        let search = Search { is_usable: rustup::is_installed, ..Search::new(&self.layout, host) };
        if self.is_clippy() {
            return (role == Role::Judge).then(|| self.clippy(unit, &search));
        }
        match (role, self.is_judged_by_cargo()) {
            (Role::Judge, true) => Some(self.judge(unit, &search)),
            (Role::Navigator, true) => Some(server(&search, &search.language.question_servers)),
            (Role::Server | Role::Navigator, false) => Some(server(&search, search.language.candidates())),
            (Role::Server, true) | (Role::Judge, false) => None,
        }
    }

    fn is_found_late(&self, diagnostic: &Diagnostic) -> bool {
        !self.is_clippy() && self.is_judged_by_cargo() && is_found_late(diagnostic)
    }

    fn duty(&self) -> Duty {
        if self.is_clippy() { Duty::Linter } else { Duty::Checker }
    }
}

impl CargoWorkspace {
    fn is_clippy(&self) -> bool {
        matches!(self.builds, Builds::Clippy(_))
    }

    /// Otherwise the user chose a language server.
    fn is_judged_by_cargo(&self) -> bool {
        let Definition { catalog, language } = &self.layout.definition;
        language.candidates().first().is_some_and(|name| catalog.profiles[name].is_built_in("cargo"))
    }

    fn clippy(&self, unit: &Unit, search: &Search<'_>) -> Result<Launch, Gap> {
        let found = find(search, &["cargo".to_owned()])?;
        if search.ask(&found.program, &["clippy", "--version"], &[("RUSTUP_AUTO_INSTALL", "0")]).is_none() {
            return Err(Gap::new(
                GapKind::NotInstalled,
                "the project configures clippy, which is not installed",
                "run `rustup component add clippy`",
            ));
        }
        let (command, mut identity) = search.command_and_identity(&found, &Values::new())?;
        identity.toggle(&format!("{:?}", self.builds), ContentHash::default());
        Ok(batch::launch(
            CLIPPY,
            unit,
            command.clone(),
            identity,
            CargoJudge { cargo: command, builds: self.builds.clone() },
        ))
    }

    fn judge(&self, unit: &Unit, search: &Search<'_>) -> Result<Launch, Gap> {
        let found = find(search, search.language.candidates())?;
        if self.layout.configs.is_empty() {
            return Err(setup_gap("no Cargo.toml covers these Rust files", "put them in a Cargo package"));
        }
        let (command, mut identity) = search.command_and_identity(&found, &Values::new())?;
        identity.toggle(&format!("{:?}", self.builds), ContentHash::default());
        let judge = CargoJudge { cargo: command.clone(), builds: self.builds.clone() };
        let launch = batch::launch(&found.profile.name, unit, command, identity, judge);
        Ok(Launch { memory_mb: found.profile.memory_mb, ..launch })
    }
}

#[async_trait]
impl Batch for CargoJudge {
    async fn check(&self, run: &Run<'_>) -> Result<Report, Gap> {
        let check = CargoCheck {
            cargo: &self.cargo,
            root: &run.workspace.root,
            snapshot: run.snapshot,
            folder: &run.unit.folder,
            private: &run.workspace.private,
            files: &run.unit.files,
        };
        check.run(&self.builds, &*run.workspace.on_spawn).await
    }
}

fn server(search: &Search<'_>, names: &[String]) -> Result<Launch, Gap> {
    let found = find(search, names)?;
    if found.profile.name == "rust-analyzer" {
        search.launch(found, Analyzer)
    } else {
        search.launch(found, Plain)
    }
}

fn find(search: &Search<'_>, names: &[String]) -> Result<Found, Gap> {
    let mut found = search.first_of(names)?;
    found.installed.extend(rustup::behind(search, &found.program));
    Ok(found)
}
