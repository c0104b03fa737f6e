//! The unit of a framework whose checker judges both its components and the TypeScript beside them.

use std::sync::Arc;

use lspsteer_checker::{Host, Launch, Readiness, Role, Subproject, Unaffected, Unit};
use lspsteer_core::{Gap, GapKind, RelPath, Snapshot};

use super::{Framework, angular, astro, deno, svelte};
use crate::catalog::Definition;
use crate::discover::Search;
use crate::generic::Plain;
use crate::generic::tool::Tool;
use crate::plan::Layout;
use crate::plan::commands::{Invocation, invocations};
use crate::typescript::{TypeScriptProject, missing};

pub(super) struct FrameworkProject {
    pub(super) layout: Arc<Layout>,
    framework: Framework,
    pub(super) typescript: Arc<TypeScriptProject>,
    /// How the project's scripts run the checker.
    pub(super) run: Option<Invocation>,
    /// The configs to check.
    pub(super) configs: Vec<RelPath>,
}

/// `beside` is TypeScript's unit for the same folder, with the components among its files.
pub(in crate::typescript) fn own_unit(
    snapshot: &Snapshot,
    beside: &Unit,
    typescript: Arc<TypeScriptProject>,
    framework: Framework,
) -> Unit {
    let (language, program) = match framework {
        Framework::Svelte => ("svelte", "svelte-check"),
        Framework::Astro => ("astro", "astro"),
        Framework::Angular => ("angular", "ngc"),
        _ => ("deno", "deno"),
    };
    let mut layout = Layout::clone(&typescript.layout);
    let mut extended = (*framework.extend(&layout.definition).language).clone();
    if let Some(Definition { language: own, .. }) = layout.definition.catalog.definition(language) {
        (extended.name, extended.title) = (own.name.clone(), own.title.clone());
        (extended.servers, extended.choice) = (own.servers.clone(), own.choice.clone());
        extended.settings.0.extend(own.settings.0.iter().cloned());
    }
    layout.definition.language = Arc::new(extended);
    layout.ignores_data = false;
    let runs = invocations(snapshot, &beside.folder, program).into_iter();
    let run = runs
        .filter(|run| run.folder == beside.folder)
        .find(|run| program == "svelte-check" || run.has("check"));
    let configs = match framework {
        Framework::Angular => angular::configs(snapshot, &typescript),
        _ => {
            let named = run.iter().flat_map(|run| run.values("--tsconfig"));
            let usual: &[&str] = if framework == Framework::Deno {
                &["deno.json", "deno.jsonc"]
            } else {
                &["tsconfig.json", "jsconfig.json"]
            };
            Vec::from_iter(
                named
                    .chain(usual.iter().copied())
                    .filter_map(|name| beside.folder.join(name))
                    .find(|config| snapshot.contains(config)),
            )
        }
    };
    let mut files: Vec<_> =
        beside.files.iter().filter(|file| file.is_in(&beside.folder)).chain(&configs).cloned().collect();
    files.sort();
    files.dedup();
    let subproject =
        Arc::new(FrameworkProject { layout: layout.into(), framework, typescript, run, configs });
    Unit {
        language: language.into(),
        checker: language.into(),
        folder: beside.folder.clone(),
        files: files.into(),
        subproject,
    }
}

impl FrameworkProject {
    fn judge(&self, unit: &Unit, search: &Search<'_>) -> Result<Launch, Gap> {
        let (name, tool): (_, Option<Tool>) = match self.framework {
            Framework::Svelte => ("svelte-check", svelte::tool(self, search)),
            Framework::Astro => ("@astrojs/check", astro::tool(self, search)),
            Framework::Angular => ("@angular/compiler-cli", angular::tool(self, search)),
            _ => ("deno", deno::tool(search)),
        };
        let missing = || {
            Gap::new(
                GapKind::NotInstalled,
                format!("the project is checked by {name}, which is not installed"),
                format!("install {name}"),
            )
        };
        Ok(Tool {
            config: self.configs.first().cloned(),
            reports_elsewhere: true,
            ..tool.ok_or_else(missing)?
        }
        .launch(unit))
    }

    fn server(&self, search: &Search<'_>) -> Result<Launch, Gap> {
        if self.framework == Framework::Svelte && svelte::server_would_write(search) {
            let reason = "svelteserver would rewrite `.svelte-kit` as it loads the project's Vite config";
            return Err(Gap::new(GapKind::Setup, reason, "move SvelteKit's options to `svelte.config.js`"));
        }
        search.launch(search.checker()?, Plain)
    }
}

impl Subproject for FrameworkProject {
    fn is_source(&self, path: &RelPath) -> bool {
        self.layout.is_source(path)
    }

    /// The checker never says what it read.
    fn always_reads(&self, path: &RelPath) -> bool {
        self.may_read(path)
    }

    fn may_read(&self, path: &RelPath) -> bool {
        self.layout.may_read(path)
    }

    /// A baseline has to borrow today's build of a workspace package, as it does today's installed packages.
    fn is_lockfile(&self, path: &RelPath) -> bool {
        let mut built = self.configs.iter().flat_map(|config| self.typescript.setup.built.seen_from(config));
        self.layout.is_lockfile(path) || built.any(|folder| path.is_in(folder))
    }

    fn uses_packages(&self, folder: &RelPath) -> bool {
        self.layout.uses_packages(folder)
    }

    fn locate(&self, unit: &Unit, role: Role, host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        let search = Search::new(&self.layout, host);
        match role {
            Role::Judge => Some(self.judge(unit, &search)),
            // A server only makes notes quicker, so it is not missed.
            Role::Server => self.server(&search).ok().map(Ok),
            Role::Navigator => Some(self.server(&search)),
        }
    }

    fn is_beyond_server(&self, _old: &Snapshot, _new: &Snapshot, _changed: &[RelPath]) -> bool {
        true
    }

    fn unaffected(&self, unit: &Unit, old: &Snapshot, new: &Snapshot, changed: &[RelPath]) -> Unaffected {
        // Deno's import maps are unknown to the reach.
        if self.framework == Framework::Deno {
            Unaffected::new()
        } else {
            self.typescript.unaffected(unit, old, new, changed)
        }
    }

    fn readiness(&self, unit: &Unit, old: &Snapshot, new: &Snapshot, host: &Host<'_>) -> Readiness {
        let setup = &self.typescript.setup;
        let mut needs = missing::needs(unit, [old, new], &setup.manifests, host.root);
        needs.extend(
            setup.built.need(unit, &setup.built.stale(host.root, new, new)).filter(|_| needs.is_empty()),
        );
        // svelteserver answers only for components.
        let others = unit
            .files
            .iter()
            .filter(|file| self.framework == Framework::Svelte && file.extension() != "svelte");
        Readiness { needs, beyond_server: others.cloned().collect() }
    }
}
