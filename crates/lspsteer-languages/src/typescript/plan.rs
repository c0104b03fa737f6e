//! One subproject for each TypeScript installation, with the tsconfigs that it builds.

use std::collections::{BTreeMap, BTreeSet};

use lspsteer_core::{RelPath, Snapshot};
use serde_json::Value;

use crate::catalog::Language;
use crate::plan::{Draft, Drafts, Members, config, enclosing, folder_of};

/// Each `package.json`, by its folder.
type Manifests = BTreeMap<RelPath, Value>;

#[derive(Default)]
pub(crate) struct Setup {
    /// The configs that are projects: each `tsconfig.json` and `jsconfig.json`, and what they refer to.
    pub(crate) roots: BTreeSet<RelPath>,
    /// The package that asks for TypeScript, and the range of versions that it asks for.
    pub(crate) dependency: Option<(RelPath, String)>,
    /// A folder above the subproject has a config, which may cover its files.
    pub(crate) has_config_above: bool,
}

impl Setup {
    pub(crate) fn has_config(&self) -> bool {
        self.has_config_above || !self.roots.is_empty()
    }
}

pub(super) fn subprojects(snapshot: &Snapshot, language: &Language, members: &Members<'_>) -> Drafts<Setup> {
    let paths = members.others.iter().filter(|path| path.file_name() == "package.json");
    let manifests: Manifests = paths.map(|&path| (folder_of(path), config::read(snapshot, path))).collect();
    let mut subprojects = installations(snapshot, language, &manifests);
    // Build tools write configs into ignored folders, for others to extend.
    let roots: Vec<_> =
        members.landmarks.iter().copied().filter(|path| !snapshot.is_generated(path)).collect();
    for &root in &roots {
        let folder = enclosing(&subprojects, root);
        let subproject = subprojects.entry(folder).or_default();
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
        subproject.is_needed_empty = subproject.setup.roots.iter().any(|config| config.is_in(folder));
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
    let (roots, configs) = (&mut subproject.setup.roots, &mut subproject.configs);
    let mut pending = vec![(root, true)];
    while let Some((path, is_project)) = pending.pop() {
        let is_new_project = is_project && snapshot.contains(&path) && roots.insert(path.clone());
        if !configs.insert(path.clone()) && !is_new_project {
            continue;
        }
        let (folder, value) = (folder_of(&path), config::read(snapshot, &path));
        pending.extend(
            config::strings(&value["extends"])
                .flat_map(|base| extended(snapshot, manifests, &folder, base))
                .map(|base| (base, false)),
        );
        let references = value["references"].as_array().into_iter().flatten().filter(|_| is_project);
        for target in references.filter_map(|reference| folder.join(reference["path"].as_str()?)) {
            let config =
                if target.extension() == "json" { Some(target) } else { target.join("tsconfig.json") };
            pending.extend(config.map(|config| (config, true)));
        }
    }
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
