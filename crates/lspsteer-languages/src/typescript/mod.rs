//! TypeScript and JavaScript: installations and tsconfigs, through the project's own compiler.

mod api;
mod blind_spots;
mod built;
mod certain;
mod discover;
mod frameworks;
mod guests;
pub(crate) mod installed;
mod judge;
mod listing;
mod lockfiles;
mod manifests;
mod missing;
mod packages;
mod plan;
mod projects;
mod scripts;
mod server;
pub(crate) mod standalone;
pub(crate) mod syntax;
pub(crate) mod tool_folders;
mod tsconfig;
mod tsserver;

use std::cell::RefCell;
use std::sync::Arc;

use lspsteer_checker::{
    Duty, Ecosystem, Host, Launch, Readiness, Role, Subproject, Unaffected, Unit, Weight,
};
use lspsteer_core::{Declaration, Diagnostic, Difference, Finding, Gap, RelPath, Snapshot};

use self::discover::Discovery;
use self::frameworks::Framework;
pub(crate) use self::frameworks::{Frameworks, has_kit_in_vite};
use self::installed::Installation;
pub(crate) use self::manifests::Manifests;
use self::plan::Setup;
use crate::catalog::Definition;
use crate::plan::{Layout, commands, config, reads_by_layout};
use crate::syntax::{Edit, Grain, Syntax};

pub(crate) struct TypeScript {
    pub(crate) definition: Definition,
    pub(crate) syntax: Arc<Syntax>,
    pub(crate) installation: Arc<Installation>,
}

/// One installation of TypeScript, with the tsconfigs that it builds.
#[derive(Clone)]
struct TypeScriptProject {
    layout: Arc<Layout>,
    setup: Arc<Setup>,
    syntax: Arc<Syntax>,
    installation: Arc<Installation>,
}

impl Ecosystem for TypeScript {
    fn language(&self) -> &str {
        &self.definition.language.name
    }

    fn checker_names(&self) -> Vec<String> {
        self.definition.language.checker_names()
    }

    fn plan(&self, snapshot: &Snapshot) -> Vec<Unit> {
        let (mut members, frameworks) =
            (self.definition.members(snapshot), Frameworks::find(snapshot, &self.definition.catalog));
        let drafts = plan::subprojects(snapshot, &self.definition.language, &members, &frameworks);
        if !frameworks.by_folder.is_empty() {
            members.sources.extend(snapshot.files().keys().filter(|path| {
                frameworks.checks_component(path) && (path.extension() != "html" || is_template(path))
            }));
        }
        let projects = RefCell::new(Vec::new());
        let units = self.definition.units(snapshot, &members, drafts, |mut layout, setup, _| {
            if let Some(framework) = setup.framework.filter(|framework| framework.is_compiled_as_typescript())
            {
                layout.definition = framework.extend(&layout.definition);
            }
            let project = TypeScriptProject {
                layout: layout.into(),
                setup: setup.into(),
                syntax: self.syntax.clone(),
                installation: self.installation.clone(),
            };
            projects.borrow_mut().push(Arc::new(project.clone()));
            project
        });
        let with_framework = |(unit, project): (Unit, Arc<TypeScriptProject>)| match project.own_checker() {
            None => vec![unit],
            Some(Framework::Deno) => vec![frameworks::own_unit(snapshot, &unit, project, Framework::Deno)],
            Some(framework) => {
                let files = unit
                    .files
                    .iter()
                    .filter(|file| framework.extension() != Some(file.extension()))
                    .cloned()
                    .collect();
                vec![frameworks::own_unit(snapshot, &unit, project, framework), Unit { files, ..unit }]
            }
        };
        units.into_iter().zip(projects.into_inner()).flat_map(with_framework).collect()
    }

    fn shapes_plan(&self, path: &RelPath) -> bool {
        // A config can extend a file of any name.
        config::is_known_format(path)
            || commands::holds_commands(path)
            || path.file_name().starts_with("vite.config.")
    }

    fn keeps_text(&self, path: &RelPath) -> bool {
        self.definition.language.reads(path) || self.shapes_plan(path) || is_template(path)
    }

    fn keeps_ignored(&self, path: &RelPath) -> bool {
        self.definition.language.reads_ignored(path)
    }

    fn declarations(&self, snapshot: &Snapshot, path: &RelPath) -> Option<Arc<[Declaration]>> {
        self.definition.language.is_source(path).then(|| self.syntax.declarations(snapshot, path))?
    }
}

/// Whether the file is where Angular keeps templates.
fn is_template(path: &RelPath) -> bool {
    path.extension() == "html" && path.as_str().split('/').any(|name| name == "src")
}

impl TypeScriptProject {
    /// The framework whose checker has the verdict in place of tsc.
    fn own_checker(&self) -> Option<Framework> {
        self.setup.framework.filter(|framework| !framework.is_compiled_as_typescript())
    }

    fn is_packed(&self, host: &Host<'_>) -> bool {
        self.layout.folder.ancestors().any(|above| above.to_absolute(host.root).join(".pnp.cjs").exists())
    }
}

impl Subproject for TypeScriptProject {
    reads_by_layout!();

    fn locate(&self, unit: &Unit, role: Role, host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        match role {
            Role::Judge if self.own_checker().is_some() => None,
            Role::Judge => Discovery::new(self, host).judge(unit),
            Role::Server | Role::Navigator => Some(Discovery::new(self, host).launch()),
        }
    }

    fn unaffected(&self, unit: &Unit, old: &Snapshot, new: &Snapshot, changed: &[RelPath]) -> Unaffected {
        let linker = &*self.installation.known(new);
        self.syntax
            .unaffected(unit, &Edit { linker, grain: Grain::Declaration, snapshots: [old, new], changed })
    }

    fn is_beyond_server(&self, old: &Snapshot, new: &Snapshot, changed: &[RelPath]) -> bool {
        blind_spots::is_beyond_server(&self.setup, |path| self.is_source(path), old, new, changed)
    }

    fn duty(&self) -> Duty {
        if self.own_checker().is_some() { Duty::Notes } else { Duty::Checker }
    }

    fn weight(&self, finding: &Finding, difference: &Difference) -> Weight {
        let has_no_checker = !self.setup.has_config() && finding.path.extension().contains("js");
        if has_no_checker { certain::weight(finding, difference) } else { Weight::Full }
    }

    fn readiness(&self, unit: &Unit, old: &Snapshot, new: &Snapshot, host: &Host<'_>) -> Readiness {
        let Setup { built, rebuilt, manifests, .. } = &*self.setup;
        // With no config, nothing that counts depends on a package's types.
        let is_typed =
            self.setup.has_config() || unit.files.iter().any(|file| file.extension().contains("ts"));
        let mut needs =
            if is_typed { missing::needs(unit, [old, new], manifests, host.root) } else { Vec::new() };
        let mut stale = built.stale(host.root, old, new);
        // A server reads a referenced project's sources.
        stale.retain(|folder| {
            rebuilt.contains_key(*folder)
                || !self
                    .setup
                    .projects
                    .values()
                    .flat_map(|project| &project.references)
                    .any(|config| config.is_in(folder))
        });
        let mut beyond_server = built.users(unit, &stale);
        stale.retain(|folder| !rebuilt.contains_key(*folder) || self.is_packed(host));
        if needs.is_empty() && !stale.is_empty() {
            needs.extend(built.need(unit, &(&stale & &built.stale(host.root, new, new))));
        }
        if let Some(extension) =
            self.own_checker().and_then(Framework::extension).filter(|extension| *extension != "html")
        {
            let imports_component =
                |file: &&RelPath| new.text(file).is_some_and(|text| text.contains(&format!(".{extension}")));
            beyond_server.extend(unit.files.iter().filter(imports_component).cloned());
        }
        Readiness { needs, beyond_server }
    }

    fn is_found_late(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.code.parse().is_ok_and(judge::is_declaration_code)
    }

    fn unaffected_by_packages(&self, old: &Snapshot, new: &Snapshot, host: &Host<'_>) -> Unaffected {
        let lists = new.packages().keys().filter(|folder| self.uses_packages(folder));
        let lists: Vec<_> = lists.map(|folder| folder.to_absolute(host.root)).collect();
        packages::unaffected(
            &self.syntax,
            |path| self.is_lockfile(path),
            (!self.is_packed(host)).then_some(&lists),
            [old, new],
        )
        .unwrap_or_default()
    }

    fn prepare(&self, unit: &Unit, snapshot: &Snapshot, host: &Host<'_>) {
        self.installation.read(host.root, snapshot);
        self.syntax.prepare(snapshot, &unit.files);
    }
}
