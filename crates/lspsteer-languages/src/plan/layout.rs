//! Where a subproject lies, and which files and packages its checker reads.

use std::collections::BTreeSet;
use std::sync::Arc;

use lspsteer_core::RelPath;
use lspsteer_lsp::Sources;

use super::folders_above;
use crate::catalog::Definition;

/// What every subproject has. A change to a config restarts the server, so a running one may rely on this.
#[derive(Clone)]
pub(crate) struct Layout {
    pub(crate) definition: Definition,
    pub(crate) folder: RelPath,
    /// The folder that the checker runs in.
    pub(crate) workspace: RelPath,
    /// The configs in force, with those that they extend or refer to. Some may not exist.
    pub(crate) configs: BTreeSet<RelPath>,
    /// No source can import a data file.
    pub(crate) ignores_data: bool,
    /// There is no config, and by default the checker skips hidden folders, where agents keep their scripts.
    pub(crate) skips_hidden: bool,
    /// The folders of installed packages that it uses, besides those with the language's name for them.
    pub(crate) packages: Vec<RelPath>,
    /// The folders of all the language's subprojects.
    pub(super) subproject_folders: Arc<BTreeSet<RelPath>>,
}

impl Layout {
    /// Whether the file is part of the setup, or one that it may read and that is no other subproject's.
    pub(crate) fn always_reads(&self, path: &RelPath) -> bool {
        self.may_read(path) && (self.is_nearest_to(path) || self.is_setup(path))
    }

    /// Whether the path is a source that belongs to this subproject, or would if it existed.
    pub(crate) fn has_source(&self, path: &RelPath) -> bool {
        self.is_source(path) && self.is_nearest_to(path)
    }

    /// Whether a change to this file, wherever it is, can change what the checker says.
    pub(crate) fn may_read(&self, path: &RelPath) -> bool {
        (self.is_source(path) && !self.skips(path))
            || (!self.ignores_data && self.definition.language.inputs.matches(path))
            || self.is_setup(path)
    }

    /// Whether the path is a source file of the unit's language, and not a config or data file.
    pub(crate) fn is_source(&self, path: &RelPath) -> bool {
        self.definition.language.is_source(path)
    }

    /// Whether the file pins the installed packages.
    pub(crate) fn is_lockfile(&self, path: &RelPath) -> bool {
        self.definition.language.lockfiles.folder_of(path).is_some_and(|folder| self.is_related(folder))
    }

    /// Whether the checker reads this key of `Snapshot::packages`.
    pub(crate) fn uses_packages(&self, folder: &RelPath) -> bool {
        self.definition.language.packages.as_deref() == Some(folder.file_name())
            || self.packages.contains(folder)
    }

    /// Whether the file is a config, settings file or lockfile that the checker may read.
    pub(crate) fn is_setup(&self, path: &RelPath) -> bool {
        self.configs.contains(path)
            || self.definition.language.folder_set_up_by(path).is_some_and(|folder| self.is_related(folder))
    }

    fn is_nearest_to(&self, path: &RelPath) -> bool {
        let nearest = folders_above(path).find(|folder| self.subproject_folders.contains(*folder));
        nearest.map_or(self.folder.is_root(), |nearest| nearest == self.folder.as_str())
    }

    /// Whether the folder is the unit's, or lies above or below it.
    fn is_related(&self, folder: &str) -> bool {
        RelPath::new(folder).is_some_and(|folder| folder.is_in(&self.folder) || self.folder.is_in(&folder))
    }

    pub(super) fn skips(&self, source: &RelPath) -> bool {
        self.skips_hidden && source.as_str().split('/').any(|name| name.starts_with('.'))
    }
}

impl Sources for Layout {
    fn may_read(&self, path: &RelPath) -> bool {
        Layout::may_read(self, path)
    }

    fn language_id(&self, path: &RelPath) -> Option<&str> {
        self.definition.language.extensions.get(path.extension()).map(String::as_str)
    }
}

/// The predicates on paths of a [`Subproject`](lspsteer_checker::Subproject) that leaves them to its `layout`.
macro_rules! reads_by_layout {
    () => {
        fn is_source(&self, path: &RelPath) -> bool {
            self.layout.is_source(path)
        }

        fn always_reads(&self, path: &RelPath) -> bool {
            self.layout.always_reads(path)
        }

        fn may_read(&self, path: &RelPath) -> bool {
            self.layout.may_read(path)
        }

        fn is_lockfile(&self, path: &RelPath) -> bool {
            self.layout.is_lockfile(path)
        }

        fn uses_packages(&self, folder: &RelPath) -> bool {
            self.layout.uses_packages(folder)
        }
    };
}

pub(crate) use reads_by_layout;
