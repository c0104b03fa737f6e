//! The folders that a language's tools keep in a project: installed packages, which are only fingerprinted,
//! and caches, which are passed over. The ecosystems say which they are.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};

/// The folders of other version control systems.
const HISTORIES: &[&str] = &[".jj", ".hg", ".svn"];

/// What one ecosystem knows of them. It holds whatever the settings say.
pub trait ToolFolders: Send + Sync {
    fn is_cache(&self, _folder_name: &str) -> bool {
        false
    }

    /// Whether packages are installed in `folder`, which may be a link. It is asked of every folder.
    fn holds_packages(&self, _folder: &Utf8Path) -> bool {
        false
    }

    /// What lies where in a folder that holds packages.
    fn layout(&self, _folder: &Utf8Path) -> PackageLayout {
        PackageLayout::default()
    }

    /// A shadow's text for a file among the packages, if that file leads back to the project's own files.
    fn redirect(&self, _file: &Utf8Path, _shadow: &Redirection<'_>) -> Option<String> {
        None
    }
}

#[derive(Default)]
pub struct PackageLayout {
    /// The folders whose entries are packages.
    pub lists: Vec<Utf8PathBuf>,
    /// A folder below which more lists can appear.
    pub lists_below: Option<Utf8PathBuf>,
    /// A file that describes the installation.
    pub config: Option<Utf8PathBuf>,
    /// The file in a package that an upgrade rewrites, if it keeps the package's name.
    pub manifest_name: Option<&'static str>,
}

/// Leads from a project into a shadow of it.
pub struct Redirection<'a> {
    pub live_root: &'a Utf8Path,
    pub shadow_root: &'a Utf8Path,
    /// The shadow's counterpart of an absolute path, if that leads to the project's own files.
    pub counterpart: &'a dyn Fn(&Utf8Path) -> Option<Utf8PathBuf>,
}

/// The `ToolFolders` of every ecosystem. Cheap to clone.
#[derive(Clone, Default)]
pub struct AllToolFolders(pub Arc<[Box<dyn ToolFolders>]>);

impl AllToolFolders {
    pub(crate) fn is_cache(&self, folder_name: &str) -> bool {
        HISTORIES.contains(&folder_name) || self.0.iter().any(|tools| tools.is_cache(folder_name))
    }

    /// The ecosystem whose packages `folder` holds.
    pub(crate) fn installer_of(&self, folder: &Utf8Path) -> Option<&dyn ToolFolders> {
        self.0.iter().map(Box::as_ref).find(|tools| tools.holds_packages(folder))
    }

    /// Whether a scan stays out of `folder`.
    pub(crate) fn has(&self, folder: &Utf8Path) -> bool {
        self.is_cache(folder.file_name().unwrap_or_default()) || self.installer_of(folder).is_some()
    }
}
