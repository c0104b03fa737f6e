//! Splits a snapshot into units: one language in one subproject. Pure; it reads only the snapshot.

mod cargo;
mod compilation_database;
pub(crate) mod config;
mod embedded;
mod go;
mod java;
pub(crate) mod python;
pub(crate) mod typescript;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lspsteer_core::{Content, Dialect, RelPath, Snapshot};

use crate::Catalog;
use crate::catalog::{Family, Language, Packages};

/// One language in one subproject: the work of one checker. Cheap to clone.
#[derive(Clone)]
pub struct Unit {
    pub language: String,
    pub folder: RelPath,
    /// What the checker answers for, in path order: sources, and the configs that can have errors.
    pub files: Arc<[RelPath]>,
    /// Set if early cutoff applies.
    pub dialect: Option<Dialect>,
    pub(crate) definition: Arc<Language>,
    pub(crate) subproject: Arc<Subproject>,
}

/// What a subproject's configs say. A change to any of them restarts the server, so a running server
/// may rely on this, but not on `Unit::files`.
#[derive(Default)]
pub(crate) struct Subproject {
    /// The folder that the server runs in, if that is not the unit's.
    pub(crate) workspace: Option<RelPath>,
    /// The configs in force, with those that they extend or refer to. Some may not exist.
    pub(crate) configs: BTreeSet<RelPath>,
    /// No source can import a data file.
    pub(crate) ignores_data: bool,
    /// There is no config, and by default the checker skips hidden folders, where agents keep their scripts.
    pub(crate) skips_hidden: bool,
    /// The file that gives the flags of C and C++ sources.
    pub(crate) database: Option<RelPath>,
    /// The files and folders that sources take in as data.
    pub(crate) embedded: BTreeSet<RelPath>,
    /// The folders that Java packages start from.
    pub(crate) source_roots: BTreeSet<RelPath>,
    /// The outermost folder that Gradle builds.
    pub(crate) gradle_build: Option<RelPath>,
    /// The folders that hold a `pom.xml`.
    pub(crate) maven_modules: BTreeSet<RelPath>,
    pub(crate) typescript: typescript::Setup,
    pub(crate) python: python::Setup,
}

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
            match self.extensions.get(path.extension()) {
                _ if matches!(entry.content, Content::Link(_)) || is_in_node_modules(path) => {}
                Some(&index) => {
                    members[index].sources.push(path);
                    // Some markers are sources, such as `svelte.config.js`.
                    others.extend(path.as_str().contains(".config.").then_some(path));
                }
                None => others.push(path),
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

impl Unit {
    /// Whether a change to this file, wherever it is, can change what the checker says.
    pub fn is_input(&self, path: &RelPath) -> bool {
        (self.is_source(path) && !self.subproject.skips(path))
            || (!self.subproject.ignores_data && self.definition.inputs.matches(path))
            || self.is_setup(path)
            || self.is_embedded(path)
    }

    /// Whether the path is a source file of the unit's language, and not a config or data file.
    pub fn is_source(&self, path: &RelPath) -> bool {
        self.definition.is_source(path)
    }

    /// Whether the file pins the installed packages.
    pub fn is_lockfile(&self, path: &RelPath) -> bool {
        self.definition.lockfiles.folder_of(path).is_some_and(|folder| self.is_related(folder))
    }

    /// Whether the checker reads this key of `Snapshot::packages`.
    pub fn uses_packages(&self, folder: &RelPath) -> bool {
        let is_node = folder.file_name() == "node_modules";
        match self.definition.packages {
            Some(Packages::Node) => is_node,
            Some(Packages::Python) => self.subproject.python.environments.contains(folder),
            None => false,
        }
    }

    /// Whether the file is a config, settings file or lockfile that the checker may read.
    pub(crate) fn is_setup(&self, path: &RelPath) -> bool {
        self.subproject.configs.contains(path)
            || self.definition.folder_set_up_by(path).is_some_and(|folder| self.is_related(folder))
    }

    pub(crate) fn is_embedded(&self, path: &RelPath) -> bool {
        let embedded = &self.subproject.embedded;
        !embedded.is_empty()
            && folders_above(path).chain([path.as_str(), ""]).any(|name| embedded.contains(name))
    }

    /// The folder that the server runs in.
    pub(crate) fn workspace(&self) -> &RelPath {
        self.subproject.workspace.as_ref().unwrap_or(&self.folder)
    }

    /// Whether the folder is the unit's, or lies above or below it.
    fn is_related(&self, folder: &str) -> bool {
        RelPath::new(folder).is_some_and(|folder| folder.is_in(&self.folder) || self.folder.is_in(&folder))
    }
}

impl Subproject {
    fn skips(&self, source: &RelPath) -> bool {
        self.skips_hidden && source.as_str().split('/').any(|name| name.starts_with('.'))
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
        files.entry(enclosing(&subprojects, source).clone()).or_default().push(source.clone());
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

/// The nearest folder above `path` that is a key of `folders`, or else the root.
fn enclosing<'a, T>(folders: &'a BTreeMap<RelPath, T>, path: &RelPath) -> &'a RelPath {
    static ROOT: std::sync::LazyLock<RelPath> = std::sync::LazyLock::new(RelPath::root);
    folders_above(path).find_map(|folder| folders.get_key_value(folder)).map_or(&ROOT, |(folder, _)| folder)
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
