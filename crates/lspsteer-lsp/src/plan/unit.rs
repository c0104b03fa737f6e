//! A unit, and which files and packages its checker reads.

use std::collections::BTreeSet;
use std::sync::Arc;

use lspsteer_core::{Dialect, RelPath};

use super::{folders_above, python, typescript};
use crate::catalog::{Language, Packages};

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

impl Unit {
    /// Whether the checker answers for the file.
    pub fn has(&self, path: &RelPath) -> bool {
        self.files.binary_search(path).is_ok()
    }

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
    pub(super) fn skips(&self, source: &RelPath) -> bool {
        self.skips_hidden && source.as_str().split('/').any(|name| name.starts_with('.'))
    }
}
