//! One subproject for each TypeScript installation, with the tsconfigs that it builds.

use std::collections::{BTreeMap, BTreeSet};

use lspsteer_core::{RelPath, Snapshot};
use serde_json::{Map, Value};

use super::scripts;
use crate::catalog::Language;
use crate::plan::{Draft, Drafts, Members, config, enclosing, folder_of};

/// Each `package.json`, by its folder.
type Manifests = BTreeMap<RelPath, Value>;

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
    let paths = members.others.iter().filter(|path| path.file_name() == "package.json");
    let manifests: Manifests = paths.map(|&path| (folder_of(path), config::read(snapshot, path))).collect();
    let mut subprojects = installations(snapshot, language, &manifests);
    // Build tools write configs into ignored folders, for others to extend.
    let roots: Vec<_> =
        members.landmarks.iter().copied().filter(|path| !snapshot.is_generated(path)).collect();
    let named = scripts::named_configs(snapshot, &members.others);
    for &root in roots.iter().chain(&named) {
        let folder = enclosing(&subprojects, root);
        let subproject = subprojects.entry(folder).or_default();
        if named.contains(root) && !subproject.setup.projects.contains_key(root) {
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
    for (folder, manifest) in manifests {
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
    let mut pending = vec![root];
    while let Some(path) = pending.pop() {
        subproject.configs.insert(path.clone());
        if !snapshot.contains(&path) || subproject.setup.projects.contains_key(&path) {
            continue;
        }
        let mut chain = BTreeSet::new();
        let value = with_bases(snapshot, manifests, &path, &mut chain);
        subproject.configs.extend(chain);

        let targets = value["references"].as_array().into_iter().flatten();
        let targets = targets.filter_map(|reference| folder_of(&path).join(reference["path"].as_str()?));
        let config_of = |target: RelPath| match target.extension() {
            "json" => Some(target),
            _ => target.join("tsconfig.json"),
        };
        let references: Vec<_> = targets.filter_map(config_of).collect();
        pending.extend(references.iter().cloned());
        // A base that is not in the snapshot may list files too.
        let lists = [&value["files"], &value["include"]];
        let is_empty = |list: &&Value| list.as_array().is_some_and(Vec::is_empty);
        let may_inherit = config::strings(&value["extends"]).any(|base| !base.starts_with('.'));
        let is_solution = lists.iter().any(is_empty)
            && lists.iter().all(|list| is_empty(list) || (list.is_null() && !may_inherit));
        let options = value["compilerOptions"].clone();
        subproject.setup.projects.insert(path, Project { references, is_solution, options });
    }
}

/// A config with what it inherits. `chain` gains it and its bases, whether or not they exist.
fn with_bases(
    snapshot: &Snapshot,
    manifests: &Manifests,
    path: &RelPath,
    chain: &mut BTreeSet<RelPath>,
) -> Value {
    if !chain.insert(path.clone()) {
        return Value::Null;
    }
    let (folder, own) = (folder_of(path), config::read(snapshot, path));
    let bases =
        config::strings(&own["extends"]).flat_map(|base| extended(snapshot, manifests, &folder, base));
    let bases: Vec<_> = bases.map(|base| with_bases(snapshot, manifests, &base, chain)).collect();
    let (mut merged, mut options) = (Map::new(), Map::new());
    for layer in bases.iter().chain([&own]) {
        merged.extend(layer.as_object().cloned().unwrap_or_default());
        options.extend(layer["compilerOptions"].as_object().cloned().unwrap_or_default());
    }
    merged.insert("compilerOptions".to_owned(), options.into());
    merged.insert("references".to_owned(), own["references"].clone());
    merged.into()
}

/// The files of the project that an `extends` entry can mean.
fn extended(snapshot: &Snapshot, manifests: &Manifests, folder: &RelPath, base: &str) -> Vec<RelPath> {
    let with_extension = |path: RelPath| match path.extension() {
        "json" => Some(path),
        _ if snapshot.contains(&path) => Some(path),
        _ => RelPath::new(&format!("{}.json", path.as_str())),
    };
    if base.starts_with('.') {
        return folder.join(base).and_then(with_extension).into_iter().collect();
    }
    // A package of the same workspace, which `node_modules` links to.
    let inside =
        |(package, manifest): (&RelPath, &Value)| match base.strip_prefix(manifest["name"].as_str()?)? {
            "" => package.join("tsconfig.json"),
            rest => with_extension(package.join(rest.strip_prefix('/')?)?),
        };
    manifests.iter().filter_map(inside).collect()
}
