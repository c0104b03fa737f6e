//! The linters that a project configures. Each is a unit beside the type checker's. Clippy is with Rust.

mod biome;
mod eslint;
mod eslint_server;
mod golangci;
mod oxlint;
mod ruff;

use std::collections::BTreeMap;
use std::sync::Arc;

use lspsteer_checker::{Duty, Ecosystem, Host, Launch, Role, Subproject, Unaffected, Unit};
use lspsteer_core::{Gap, GapKind, RelPath, Snapshot};

use crate::catalog::{Catalog, Definition};
use crate::discover::Search;
use crate::generic::tool::Tool;
use crate::plan::commands::{Invocation, holds_commands, invocations};
use crate::plan::{Draft, Drafts, Layout, as_argument, folder_of};
use crate::syntax::{Edit, Grain, Syntax};
use crate::typescript::Manifests;
use crate::typescript::installed::Installed;
use crate::typescript::standalone::is_standalone;

const LINTERS: [&Linter; 5] =
    [&ruff::LINTER, &eslint::LINTER, &oxlint::LINTER, &biome::LINTER, &golangci::LINTER];

struct Linter {
    name: &'static str,
    language: &'static str,
    /// Extensions that it reads besides its language's.
    more_extensions: &'static [&'static str],
    /// In the order in which it looks for them, each with the text that it must hold.
    configs: &'static [(&'static str, &'static str)],
    /// If set, it runs in each folder that has this file, at or below its config.
    runs_beside: Option<&'static str>,
    /// `None` if it is not installed.
    tool: fn(&LintedFolder, Search<'_>) -> Option<Tool>,
}

struct Linting {
    linter: &'static Linter,
    definition: Definition,
    syntax: Arc<Syntax>,
}

struct LintedFolder {
    linter: &'static Linter,
    layout: Arc<Layout>,
    config: RelPath,
    /// How the project's scripts run it.
    runs: Vec<Invocation>,
    /// What those give it to check, from its folder.
    targets: Vec<String>,
    /// The folders whose sources can change what it finds.
    sees: Vec<RelPath>,
    /// Empty for a linter of another language than TypeScript.
    manifests: Arc<Manifests>,
    syntax: Arc<Syntax>,
}

pub(crate) fn ecosystems(catalog: &Arc<Catalog>, syntax: &Arc<Syntax>) -> Vec<Arc<dyn Ecosystem>> {
    // A checker or server of the user's own with a linter's name takes its place.
    let is_free = |name| {
        !catalog.profiles.contains_key(name) && catalog.checkers.iter().all(|checker| checker.name != name)
    };
    let linting = |linter: &'static Linter| {
        let mut language = (*catalog.definition(linter.language)?.language).clone();
        language
            .extensions
            .extend(linter.more_extensions.iter().map(|&extension| (extension.to_owned(), String::new())));
        language.settings.0.extend(std::mem::take(&mut language.configs.0));
        language.settings.0.extend(linter.configs.iter().map(|(name, _)| (*name).to_owned()));
        language.settings.0.extend([".gitignore".to_owned(), format!(".{}ignore", linter.name)]);
        let definition = Definition { catalog: catalog.clone(), language: Arc::new(language) };
        Some(Arc::new(Linting { linter, definition, syntax: syntax.clone() }) as _)
    };
    LINTERS
        .into_iter()
        .filter(|linter| catalog.has_linters && is_free(linter.name))
        .filter_map(linting)
        .collect()
}

impl Linting {
    /// By the folder that the linter runs in.
    fn configs(&self, snapshot: &Snapshot) -> BTreeMap<RelPath, RelPath> {
        let own = || snapshot.files().keys().filter(|path| !snapshot.is_generated(path));
        let rank = |path: &RelPath| {
            let is_it = |(name, sign): &(&str, &str)| {
                path.file_name() == *name && snapshot.text(path).is_some_and(|text| text.contains(sign))
            };
            self.linter.configs.iter().position(is_it)
        };
        let mut found: Vec<_> = own().filter_map(|path| Some((rank(path)?, path))).collect();
        found.sort();
        let configs: BTreeMap<_, _> =
            found.into_iter().rev().map(|(_, path)| (folder_of(path), path.clone())).collect();
        let Some(marker) = self.linter.runs_beside else { return configs };
        let folders = own().filter(|path| path.file_name() == marker).map(folder_of);
        folders
            .filter_map(|folder| {
                Some((folder.clone(), folder.ancestors().find_map(|above| configs.get(&above))?.clone()))
            })
            .collect()
    }

    fn runs(&self, snapshot: &Snapshot, folder: &RelPath) -> Vec<Invocation> {
        let mut runs = invocations(snapshot, folder, self.linter.name);
        runs.retain(|run| !run.has("format") && !run.has("--version"));
        runs
    }

    fn folder(
        &self,
        snapshot: &Snapshot,
        manifests: &Arc<Manifests>,
        mut layout: Layout,
        config: RelPath,
        runs: Vec<Invocation>,
    ) -> LintedFolder {
        let folder = layout.folder.clone();
        let paths: Vec<_> = runs.iter().map(|run| run.paths(snapshot)).collect();
        let mut targets: Vec<_> =
            paths.iter().flatten().filter_map(|path| as_argument(&folder, path)).collect();
        targets.sort();
        targets.dedup();
        if targets.is_empty()
            || targets[0] == "./"
            || paths.iter().any(Vec::is_empty)
            || runs.iter().any(Invocation::is_given_files)
        {
            targets = vec!["./".to_owned()];
        }
        layout.packages.extend(
            snapshot.packages().keys().filter(|packages| folder.is_in(&folder_of(packages))).cloned(),
        );
        let mut sees = vec![folder.clone()];
        if self.linter.language == "typescript" {
            // Typed rules see the whole package, and those that it depends on.
            let package = manifests.nearest(&config).cloned().unwrap_or_else(RelPath::root);
            sees.extend(manifests.linked_from(&package).into_iter().chain([package]));
        }
        LintedFolder {
            sees,
            manifests: manifests.clone(),
            linter: self.linter,
            layout: layout.into(),
            config,
            runs,
            targets,
            syntax: self.syntax.clone(),
        }
    }
}

/// Where a hook runs the linter, the files that any run is given. The command itself is run on the whole folder.
fn hooks_scope<'a>(snapshot: &Snapshot, runs: &'a [Invocation]) -> impl Fn(&RelPath) -> bool + use<'a> {
    let named: Vec<_> = runs.iter().flat_map(|run| run.paths(snapshot)).collect();
    let is_whole = !runs.iter().any(Invocation::is_given_files)
        || runs.iter().any(|run| !run.is_given_files() && run.paths(snapshot).is_empty());
    move |file| {
        is_whole || named.iter().any(|path| file.is_in(path)) || runs.iter().any(|run| run.selects(file))
    }
}

impl Ecosystem for Linting {
    fn language(&self) -> &str {
        self.linter.language
    }

    fn checker_names(&self) -> Vec<String> {
        vec![self.linter.name.to_owned()]
    }

    fn plan(&self, snapshot: &Snapshot) -> Vec<Unit> {
        let configs = self.configs(snapshot);
        if configs.is_empty() {
            return Vec::new();
        }
        let runs: BTreeMap<_, _> =
            configs.keys().map(|folder| (folder.clone(), self.runs(snapshot, folder))).collect();
        let scopes: BTreeMap<_, _> =
            runs.iter().map(|(folder, runs)| (folder, hooks_scope(snapshot, runs))).collect();
        let mut members = self.definition.members(snapshot);
        members.sources.retain(|source| {
            let nearest = source.ancestors().find_map(|folder| scopes.get(&folder));
            !snapshot.is_generated(source) && nearest.is_some_and(|has| has(source))
        });
        let draft = |config: &RelPath| Draft {
            configs: [config.clone()].into(),
            setup: Some(config.clone()),
            ..Draft::default()
        };
        let drafts: Drafts<_> =
            configs.iter().map(|(folder, config)| (folder.clone(), draft(config))).collect();
        let is_for_web = self.linter.language == "typescript";
        let manifests = Arc::new(if is_for_web { Manifests::read(snapshot) } else { Manifests::default() });
        let units = self.definition.units(snapshot, &members, drafts, |layout, config, _| {
            let runs = runs.get(&layout.folder).cloned().unwrap_or_default();
            self.folder(snapshot, &manifests, layout, config.unwrap_or_else(RelPath::root), runs)
        });
        let named = |unit: Unit| {
            let mut files = unit.files.to_vec();
            files.dedup();
            Unit { checker: self.linter.name.to_owned(), files: files.into(), ..unit }
        };
        units.into_iter().map(named).collect()
    }

    fn shapes_plan(&self, path: &RelPath) -> bool {
        holds_commands(path)
    }

    fn keeps_text(&self, path: &RelPath) -> bool {
        self.definition.language.reads(path) || holds_commands(path)
    }
}

impl LintedFolder {
    fn has_option(&self, option: &str) -> bool {
        self.runs.iter().any(|run| run.has(option))
    }

    fn allows_no_warnings(&self) -> bool {
        self.runs.iter().any(|run| run.values("--max-warnings").any(|most| most == "0"))
    }

    /// The value of an option, as a path from its folder.
    fn named_file(&self, options: &[&str]) -> Option<String> {
        let own = self.runs.iter().filter(|run| run.folder == self.layout.folder);
        own.flat_map(|run| options.iter().flat_map(|option| run.values(option)))
            .find(|value| !value.contains('$'))
            .map(str::to_owned)
    }

    fn is_target(&self, file: &RelPath) -> bool {
        self.targets
            .iter()
            .filter_map(|target| self.layout.folder.join(target))
            .any(|target| file.is_in(&target))
    }

    fn tool(&self, host: &Host<'_>) -> Result<Tool, Gap> {
        let name = self.linter.name;
        let missing = || {
            Gap::new(
                GapKind::NotInstalled,
                format!("the project configures {name}, which is not installed"),
                "install it with the project's packages",
            )
        };
        // The one that a package above it has is not its own.
        let is_uninstalled = |package: &RelPath| {
            !package.to_absolute(host.root).join("node_modules").exists()
                && !self.manifests.missing(host.root, package).is_empty()
                && is_standalone(&self.manifests, host.root, package)
        };
        if self.manifests.nearest(&self.config).is_some_and(is_uninstalled) {
            return Err(missing());
        }
        let tool = (self.linter.tool)(self, Search::new(&self.layout, host)).ok_or_else(missing)?;
        Ok(Tool { config: Some(self.config.clone()), ..tool })
    }
}

impl Subproject for LintedFolder {
    fn is_source(&self, path: &RelPath) -> bool {
        self.layout.is_source(path)
    }

    /// It never says what it read, and its config can import another.
    fn always_reads(&self, path: &RelPath) -> bool {
        self.may_read(path)
    }

    fn may_read(&self, path: &RelPath) -> bool {
        let is_near = !self.is_source(path) || self.sees.iter().any(|folder| path.is_in(folder));
        is_near
            && (self.layout.may_read(path)
                || path.extension() == self.config.extension() && self.layout.folder.is_in(&folder_of(path)))
    }

    fn is_lockfile(&self, path: &RelPath) -> bool {
        self.layout.is_lockfile(path)
    }

    fn uses_packages(&self, folder: &RelPath) -> bool {
        self.layout.uses_packages(folder)
    }

    fn locate(&self, unit: &Unit, role: Role, host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        match role {
            Role::Judge => Some(self.tool(host).map(|tool| tool.launch(unit))),
            Role::Server if self.linter.name == eslint::LINTER.name => {
                eslint_server::launch(self, unit, self.tool(host).ok()?).map(Ok)
            }
            Role::Server | Role::Navigator => None,
        }
    }

    /// Only a server gains by it.
    fn unaffected(&self, unit: &Unit, old: &Snapshot, new: &Snapshot, changed: &[RelPath]) -> Unaffected {
        let is_plain = self.linter.name == eslint::LINTER.name && !changed.iter().any(eslint::may_configure);
        let edit = Edit { linker: &Installed::default(), grain: Grain::File, snapshots: [old, new], changed };
        if is_plain { self.syntax.unaffected(unit, &edit) } else { Unaffected::new() }
    }

    fn duty(&self) -> Duty {
        Duty::Linter
    }
}
