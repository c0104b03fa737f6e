//! Finds a unit's checker. It runs for every check, so it looks at files and caches the rest.

mod choice;
mod launch;
mod placeholders;
mod programs;
mod shims;

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::Host;
use lspsteer_config::{Environment, Folders};
use lspsteer_core::{Gap, GapKind};

pub(crate) use placeholders::{Placeholders, Values};
pub use programs::installed_program;
pub(crate) use programs::{PROJECT_FOLDERS, Place, stamp};
pub(crate) use shims::Replies;

use crate::catalog::{Catalog, Language, Profile};
use crate::plan::Layout;

/// One look for one subproject's programs.
pub(crate) struct Search<'a> {
    pub(crate) catalog: &'a Catalog,
    pub(crate) language: &'a Language,
    pub(crate) layout: &'a Arc<Layout>,
    pub(crate) root: &'a Utf8Path,
    /// Only what a checker may see.
    pub(crate) environment: Environment,
    pub(crate) folders: &'a Folders,
    /// Folders of programs that come before all others.
    pub(crate) first_places: Vec<Utf8PathBuf>,
    /// The project's own programs are looked for here and above. By default, the subproject's folder.
    pub(crate) package_folder: Utf8PathBuf,
    /// Turns down a program that can run, but is only a stand-in for one that is not installed.
    pub(crate) is_usable: fn(&Search<'_>, &Utf8Path) -> bool,
}

/// A checker that was found.
pub(crate) struct Found {
    pub(crate) profile: Arc<Profile>,
    pub(crate) program: Utf8PathBuf,
    pub(crate) interpreter: Option<Utf8PathBuf>,
    /// Set if the program's file does not tell its version, as with a shim.
    pub(crate) version: Option<String>,
    /// Other files and folders that its answers depend on, and that no snapshot holds.
    pub(crate) installed: Vec<Utf8PathBuf>,
    pub(crate) remarks: Vec<String>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(layout: &'a Arc<Layout>, host: &Host<'a>) -> Self {
        let catalog = &layout.definition.catalog;
        Self {
            catalog,
            language: &layout.definition.language,
            layout,
            root: host.root,
            environment: host.environment.allowed(&catalog.pass_environment),
            folders: host.folders,
            first_places: Vec::new(),
            package_folder: layout.folder.to_absolute(host.root),
            is_usable: |_, _| true,
        }
    }

    pub(crate) fn folder(&self) -> Utf8PathBuf {
        self.layout.folder.to_absolute(self.root)
    }
}

impl Found {
    pub(crate) fn new(profile: &Arc<Profile>, program: Utf8PathBuf) -> Self {
        Self {
            profile: profile.clone(),
            program,
            interpreter: None,
            version: None,
            installed: Vec::new(),
            remarks: Vec::new(),
        }
    }
}

pub(crate) fn setup_gap(reason: impl Into<String>, hint: impl Into<String>) -> Gap {
    Gap::new(GapKind::Setup, reason, hint)
}
