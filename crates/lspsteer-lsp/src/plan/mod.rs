//! Splits a snapshot into units: one language in one subproject. Pure; it reads only the snapshot.

mod cargo;
mod compilation_database;
pub(crate) mod config;
mod embedded;
mod go;
mod java;
pub(crate) mod python;
pub(crate) mod typescript;
mod unit;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lspsteer_core::{Content, Dialect, RelPath, Snapshot};

use unit::Subproject;
pub use unit::Unit;

use crate::Catalog;
use crate::catalog::{Family, Language};

/// The files of one language.
#[derive(Default)]
struct Members<'a> {
    sources: Vec<&'a RelPath>,
    /// Configs and markers.
    landmarks: Vec<&'a RelPath>,
}

/// Subprojects by folder. There is always one for the root.
type Subprojects = BTreeMap<RelPath, Subproject>;

impl Catalog {
    /// Splits a snapshot into units. Pure. No file is in two units. Source files in a language that
    /// has no profile (`.vue`, `.kt`) form units too, whose `resolve` gives a gap.
    pub fn plan(&self, snapshot: &Snapshot) -> Vec<Unit> {
        let mut members: Vec<Members<'_>> = self.languages.iter().map(|_| Members::default()).collect();
        let mut others = Vec::new();
        for (path, entry) in snapshot.files() {
            if matches!(entry.content, Content::Link(_)) || is_in_node_modules(path) {
                continue;
            }
            let language = self.extensions.get(path.extension());
            if let Some(&index) = language {
                members[index].sources.push(path);
            }
            // Some markers are sources, such as `svelte.config.js`.
            if language.is_none() || path.as_str().contains(".config.") {
                others.push(path);
            }
        }
        let mut units = Vec::new();
        for (language, mut members) in self.languages.iter().zip(members) {
            if members.sources.is_empty() && language.family != Family::Typescript {
                continue;
            }
            let is_landmark =
                |path: &&RelPath| language.configs.matches(path) || language.markers.matches(path);
            members.landmarks = others.iter().copied().filter(is_landmark).collect();
            let mut subprojects = match language.family {
                Family::Typescript => typescript::subprojects(snapshot, language, &members, &others),
                Family::Python => python::subprojects(snapshot, &mut members, &others),
                Family::Cargo => cargo::subprojects(snapshot, &members),
                Family::Java => java::subprojects(snapshot, &members, &others),
                Family::Go => go::subprojects(snapshot, &members),
                Family::CompilationDatabase => compilation_database::subprojects(snapshot, &members, &others),
                Family::Markers => marked(language, &members),
            };
            subprojects.entry(RelPath::root()).or_default();
            units.extend(units_of(language, snapshot, &members, subprojects));
        }
        units
    }
}

fn is_in_node_modules(path: &RelPath) -> bool {
    path.as_str().starts_with("node_modules/") || path.as_str().contains("/node_modules/")
}

fn marked(language: &Language, members: &Members<'_>) -> Subprojects {
    let mut subprojects = Subprojects::new();
    for &path in &members.landmarks {
        if let Some(folder) = language.markers.folder_of(path).and_then(RelPath::new) {
            let configs = &mut subprojects.entry(folder).or_default().configs;
            configs.extend(language.configs.matches(path).then(|| path.clone()));
        }
    }
    subprojects
}

fn units_of(
    language: &Arc<Language>,
    snapshot: &Snapshot,
    members: &Members<'_>,
    subprojects: Subprojects,
) -> Vec<Unit> {
    let mut files: BTreeMap<RelPath, Vec<RelPath>> = BTreeMap::new();
    for &source in &members.sources {
        files.entry(enclosing(&subprojects, source)).or_default().push(source.clone());
    }
    let mut claimed = BTreeSet::new();
    let mut units = Vec::new();
    for (folder, mut subproject) in subprojects {
        let mut files = files.remove(&folder).unwrap_or_default();
        files.retain(|source| !subproject.skips(source));
        // A tsconfig that covers no files is an error, so it needs a unit.
        if files.is_empty() && !subproject.typescript.roots.iter().any(|config| config.is_in(&folder)) {
            continue;
        }
        subproject.embedded = embedded::find(language.family, snapshot, &files);
        let configs = subproject.configs.iter().filter(|config| snapshot.contains(config));
        files.extend(configs.filter(|&config| claimed.insert(config.clone())).cloned());
        files.sort();
        units.push(Unit {
            language: language.name.clone(),
            folder,
            files: files.into(),
            dialect: match language.family {
                Family::Typescript => Some(Dialect::TypeScript),
                Family::Python => Some(Dialect::Python),
                _ => None,
            },
            definition: language.clone(),
            subproject: Arc::new(subproject),
        });
    }
    units
}

/// The folder of the nearest subproject above `path`, or else the root.
fn enclosing(subprojects: &Subprojects, path: &RelPath) -> RelPath {
    let nearest = folders_above(path).find_map(|folder| subprojects.get_key_value(folder));
    nearest.map_or_else(RelPath::root, |(folder, _)| folder.clone())
}

/// Nearest first, and without the root. Unlike `RelPath::ancestors`, it allocates nothing.
fn folders_above(path: &RelPath) -> impl Iterator<Item = &str> {
    let path = path.as_str();
    path.rmatch_indices('/').map(|(at, _)| &path[..at])
}

/// The folder of a file.
pub(crate) fn folder_of(file: &RelPath) -> RelPath {
    file.parent().unwrap_or_else(RelPath::root)
}
