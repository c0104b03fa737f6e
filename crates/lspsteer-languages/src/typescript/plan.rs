//! One subproject for each TypeScript installation, with the tsconfigs that it builds.

use std::collections::{BTreeMap, BTreeSet};

use lspsteer_core::{RelPath, Snapshot};
use serde_json::Value;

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

    pub(crate) fn is_in_circle(&self, config: &RelPath) -> bool {
        self.referred_to(config).contains(config)
    }

    /// Directly or not.
    fn referred_to(&self, config: &RelPath) -> BTreeSet<&RelPath> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(self.projects.get(config)));
        while let Some(project) = pending.pop() {
            let references = project.references.iter().filter_map(|path| self.projects.get_key_value(path));
            pending.extend(references.filter(|(path, _)| found.insert(*path)).map(|(_, project)| project));
        }
        found
    }
}

pub(super) fn subprojects(snapshot: &Snapshot, language: &Language, members: &Members<'_>) -> Drafts<Setup> {
    let manifests = Manifests::read(snapshot);
    let mut subprojects = installations(snapshot, language, &manifests);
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
        add_project(snapshot, &manifests, root.clone(), subproject);
    }
    let has_types = members
        .sources
        .iter()
        .any(|source| source.extension().contains("ts") && !source.as_str().starts_with('.'));
    for (folder, subproject) in &mut subprojects {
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

/// Adds a project, the configs that it extends, and the projects that it refers to.
fn add_project(snapshot: &Snapshot, manifests: &Manifests, root: RelPath, subproject: &mut Draft<Setup>) {
    for (path, config) in (InSnapshot { snapshot, manifests }).with_references(vec![root]) {
        subproject.configs.extend(config.chain.iter().map(|(path, _)| path.clone()));
        if snapshot.contains(&path) {
            let (references, options) = (config.references().collect(), config.options());
            subproject
                .setup
                .projects
                .insert(path, Project { references, is_solution: config.is_solution(), options });
        }
    }
}
