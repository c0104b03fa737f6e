//! One subproject for each TypeScript installation, with the tsconfigs that it builds.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lspsteer_core::{RelPath, Snapshot};
use serde_json::Value;

use super::built::BuiltPackages;
use super::frameworks::{Framework, Frameworks};
use super::manifests::Manifests;
use super::scripts;
use super::tsconfig::InSnapshot;
use crate::catalog::Language;
use crate::plan::{Draft, Drafts, Members, enclosing, folder_of};

#[derive(Default)]
pub(crate) struct Setup {
    /// By config: each `tsconfig.json` and `jsconfig.json`, those that scripts name, and what they refer to.
    pub(crate) projects: BTreeMap<RelPath, Project>,
    /// The configs that are projects only because a script names them.
    pub(crate) named: BTreeSet<RelPath>,
    /// The package that asks for TypeScript, and the range of versions that it asks for.
    pub(crate) dependency: Option<(RelPath, String)>,
    /// A folder above the subproject has a config, which may cover its files.
    pub(crate) has_config_above: bool,
    pub(super) framework: Option<Framework>,
    pub(super) manifests: Arc<Manifests>,
    pub(super) built: Arc<BuiltPackages>,
    /// By folder, the built packages that the judge gives fresh declarations, each with its config.
    pub(super) rebuilt: BTreeMap<RelPath, RelPath>,
}

pub(crate) struct Project {
    pub(crate) references: Vec<RelPath>,
    /// It has no files of its own, and only refers to others.
    pub(crate) is_solution: bool,
    /// Its `compilerOptions`, with those that it inherits from files of the snapshot. Paths are as written.
    pub(crate) options: Value,
}

impl Setup {
    pub(crate) fn has_config(&self) -> bool {
        self.has_config_above || !self.projects.is_empty()
    }

    /// The configs whose declarations this one's check may read.
    pub(crate) fn needs(&self, config: &RelPath) -> BTreeSet<&RelPath> {
        let has_files = self.projects.get(config).is_some_and(|project| !project.is_solution);
        if has_files { self.referred_to(config) } else { BTreeSet::new() }
    }

    /// The configs to check before this one: those that it `needs`, and those of the packages that are rebuilt for it.
    pub(super) fn prerequisites(&self, config: &RelPath) -> BTreeSet<&RelPath> {
        let packages = self.built.seen_from(config).filter_map(|folder| self.rebuilt.get(folder));
        self.needs(config).into_iter().chain(packages).collect()
    }

    pub(crate) fn is_in_circle(&self, config: &RelPath) -> bool {
        self.referred_to(config).contains(config)
    }

    /// Directly or not.
    pub(super) fn referred_to(&self, config: &RelPath) -> BTreeSet<&RelPath> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(self.projects.get(config)));
        while let Some(project) = pending.pop() {
            let references = project.references.iter().filter_map(|path| self.projects.get_key_value(path));
            pending.extend(references.filter(|(path, _)| found.insert(*path)).map(|(_, project)| project));
        }
        found
    }
}

pub(super) fn subprojects(
    snapshot: &Snapshot,
    language: &Language,
    members: &Members<'_>,
    frameworks: &Frameworks,
) -> Drafts<Setup> {
    let manifests = &frameworks.manifests;
    let mut subprojects = installations(snapshot, language, manifests);
    add_frameworks(frameworks, &mut subprojects);
    // Build tools write configs into ignored folders, for others to extend.
    let roots: Vec<_> =
        members.landmarks.iter().copied().filter(|path| !snapshot.is_generated(path)).collect();
    let named = scripts::named_configs(snapshot, &members.others);
    for &root in roots.iter().chain(&named) {
        let folder = enclosing(&subprojects, root);
        let subproject = subprojects.entry(folder).or_default();
        if subproject.setup.projects.contains_key(root) {
            continue;
        }
        if named.contains(root) {
            subproject.setup.named.insert(root.clone());
        }
        add_project(snapshot, manifests, root.clone(), subproject);
    }
    let has_types = members
        .sources
        .iter()
        .any(|source| source.extension().contains("ts") && !source.as_str().starts_with('.'));
    let built = Arc::new(BuiltPackages::find(snapshot, manifests));
    for (folder, subproject) in &mut subprojects {
        (subproject.setup.manifests, subproject.setup.built) = (manifests.clone(), built.clone());
        add_built_packages(snapshot, &named, subproject);
        subproject.setup.has_config_above = roots.iter().any(|root| folder.is_in(&folder_of(root)));
        subproject.skips_hidden = !subproject.setup.has_config();
        subproject.ignores_data = !has_types && subproject.skips_hidden;
        // A tsconfig that covers no files is an error, so it needs a unit.
        subproject.is_needed_empty = subproject.setup.projects.keys().any(|config| config.is_in(folder));
    }
    subprojects
}

/// Packages of one workspace that ask for the same version share a server, though each may have a link to it.
fn installations(snapshot: &Snapshot, language: &Language, manifests: &Manifests) -> Drafts<Setup> {
    let mut subprojects = Drafts::<Setup>::from([(RelPath::root(), Draft::default())]);
    for (folder, manifest) in &manifests.by_folder {
        let is_installed =
            folder.join("node_modules").is_some_and(|modules| snapshot.packages().contains_key(&modules));
        if !is_installed && !folder.is_root() {
            continue;
        }

        let wanted =
            ["devDependencies", "dependencies"].iter().find_map(|kind| manifest[kind]["typescript"].as_str());
        let Some(wanted) = wanted else { continue };
        let has_lockfile = language
            .lockfiles
            .0
            .iter()
            .filter_map(|name| folder.join(name))
            .any(|path| snapshot.contains(&path));
        let above = enclosing(&subprojects, folder);
        let home = match &subprojects[&above].setup.dependency {
            _ if has_lockfile => folder.clone(),
            Some((_, shared)) if shared == wanted => continue,
            Some(_) => folder.clone(),
            None => above,
        };
        subprojects.entry(home).or_default().setup.dependency = Some((folder.clone(), wanted.to_owned()));
    }
    subprojects
}

/// A package with a checker of its own is a subproject of its own, unless the one around it has that checker.
fn add_frameworks(frameworks: &Frameworks, subprojects: &mut Drafts<Setup>) {
    for (folder, &framework) in &frameworks.by_folder {
        let around = &subprojects[&enclosing(subprojects, folder)].setup;
        if around.framework == Some(framework)
            && framework.is_compiled_as_typescript()
            && !subprojects.contains_key(folder)
        {
            continue;
        }
        let range = around.dependency.as_ref().map(|(_, range)| (folder.clone(), range.clone()));
        let setup = &mut subprojects.entry(folder.clone()).or_default().setup;
        setup.dependency = setup.dependency.take().filter(|(home, _)| home == folder).or(range);
        setup.framework = Some(framework);
    }
    // A package inside an application is not checked with it.
    let is_inside = |folder: &&RelPath| {
        let around = subprojects[&enclosing(subprojects, folder)].setup.framework;
        !subprojects.contains_key(*folder)
            && around.is_some_and(|framework| {
                !framework.is_compiled_as_typescript() && framework != Framework::Deno
            })
    };
    for folder in Vec::from_iter(frameworks.manifests.by_folder.keys().filter(is_inside)) {
        subprojects.entry(folder.clone()).or_default();
    }
}

/// Adds the configs of the built packages that the subproject reads, but for those that `references` cover.
fn add_built_packages(snapshot: &Snapshot, named: &BTreeSet<&RelPath>, subproject: &mut Draft<Setup>) {
    let (built, manifests) = (subproject.setup.built.clone(), subproject.setup.manifests.clone());
    let setup = &subproject.setup;
    let unreferenced = |config| {
        built
            .seen_from(config)
            .filter(move |folder| !setup.referred_to(config).iter().any(|other| other.is_in(folder)))
    };
    let folders: BTreeSet<_> = setup
        .projects
        .keys()
        .flat_map(unreferenced)
        .filter(|folder| !built.by_folder[*folder].is_in_circle)
        .cloned()
        .collect();
    for folder in folders {
        let Some(main) = folder.join("tsconfig.json").filter(|config| snapshot.contains(config)) else {
            continue;
        };
        add_project(snapshot, &manifests, main.clone(), subproject);
        let mut special =
            ["tsconfig.build.json", "tsconfig.lib.json"].into_iter().filter_map(|name| folder.join(name));
        let config = special
            .find(|config| named.contains(config) || subproject.setup.projects.contains_key(config))
            .unwrap_or(main);
        add_project(snapshot, &manifests, config.clone(), subproject);
        if !subproject.setup.projects[&config].is_solution {
            subproject.setup.rebuilt.insert(folder, config);
        }
    }
}

/// Adds a project, the configs that it extends, and the projects that it refers to.
fn add_project(snapshot: &Snapshot, manifests: &Manifests, root: RelPath, subproject: &mut Draft<Setup>) {
    for (path, config) in (InSnapshot { snapshot, manifests }).with_references(vec![root]) {
        subproject.configs.extend(config.chain.iter().map(|(path, _)| path.clone()));
        // Nuxt generates the configs that a project refers to.
        if snapshot.contains(&path) || folder_of(&path).file_name() == ".nuxt" {
            let (references, options) = (config.references().collect(), config.options());
            subproject
                .setup
                .projects
                .insert(path, Project { references, is_solution: config.is_solution(), options });
        }
    }
}
