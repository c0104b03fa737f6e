//! Finds a unit's checker. It runs for every check, so it looks at files and caches the rest.

mod choice;
mod gradle;
mod launch;
mod placeholders;
mod programs;
mod python;
mod shims;
mod typescript;

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Environment, Folders};
use lspsteer_core::{Gap, GapKind};

pub(crate) use launch::Tools;
pub use launch::{CheckerKind, Launch};
pub(crate) use placeholders::Placeholders;

use crate::catalog::Profile;
use crate::{Catalog, Unit};

/// One look for one unit's server.
struct Search<'a> {
    catalog: &'a Catalog,
    unit: &'a Unit,
    root: &'a Utf8Path,
    /// Only what a server may see.
    environment: Environment,
    folders: &'a Folders,
}

struct Found {
    profile: Arc<Profile>,
    program: Utf8PathBuf,
    tools: Tools,
    is_advisory: bool,
    remarks: Vec<String>,
}

/// Why there is no launch, and the server whose installation would give one.
struct Lack {
    gap: Gap,
    install: Option<String>,
}

impl Catalog {
    /// Finds the unit's checker, for a project at `root`.
    pub fn resolve(
        &self,
        unit: &Unit,
        root: &Utf8Path,
        environment: &Environment,
        folders: &Folders,
    ) -> Result<Launch, Gap> {
        let search = self.search(unit, root, environment, folders);
        search.launch(search.checker().map_err(|lack| lack.gap)?)
    }

    /// The server that answers questions about the unit's code. It differs from `resolve` only where
    /// the checker is not a language server.
    pub fn resolve_for_questions(
        &self,
        unit: &Unit,
        root: &Utf8Path,
        environment: &Environment,
        folders: &Folders,
    ) -> Result<Launch, Gap> {
        let search = self.search(unit, root, environment, folders);
        search.launch(search.question_server().map_err(|lack| lack.gap)?)
    }

    /// The server to install so that the unit can be checked. `None` if one is found, or none would help.
    pub fn server_to_install(
        &self,
        unit: &Unit,
        root: &Utf8Path,
        environment: &Environment,
        folders: &Folders,
    ) -> Option<String> {
        self.search(unit, root, environment, folders).checker().err()?.install
    }

    fn search<'a>(
        &'a self,
        unit: &'a Unit,
        root: &'a Utf8Path,
        environment: &Environment,
        folders: &'a Folders,
    ) -> Search<'a> {
        let environment = environment.allowed(&self.pass_environment);
        Search { catalog: self, unit, root, environment, folders }
    }
}

impl Search<'_> {
    /// The package that asks for TypeScript may lie below the unit's folder, and its programs with it.
    fn package_folder(&self) -> Utf8PathBuf {
        let dependent = self.unit.subproject.typescript.dependency.as_ref();
        dependent.map_or_else(|| self.folder(), |(folder, _)| folder.to_absolute(self.root))
    }

    fn folder(&self) -> Utf8PathBuf {
        self.unit.folder.to_absolute(self.root)
    }
}

impl Found {
    fn new(profile: &Arc<Profile>, program: Utf8PathBuf) -> Self {
        Self {
            profile: profile.clone(),
            program,
            tools: Tools::default(),
            is_advisory: false,
            remarks: Vec::new(),
        }
    }
}

impl From<Gap> for Lack {
    fn from(gap: Gap) -> Self {
        Self { gap, install: None }
    }
}

fn setup_gap(reason: impl Into<String>, hint: impl Into<String>) -> Gap {
    Gap::new(GapKind::Setup, reason, hint)
}
