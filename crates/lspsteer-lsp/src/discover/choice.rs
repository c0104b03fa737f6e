//! Chooses among a language's servers, or says what is lacking.

use camino::Utf8PathBuf;
use lspsteer_core::{Gap, GapKind, quote};

use super::{Found, Lack, Search, setup_gap};
use crate::catalog::{Family, Profile, Signal};

impl Search<'_> {
    pub(super) fn checker(&self) -> Result<Found, Lack> {
        let language = &self.unit.definition;
        if language.servers.is_empty() {
            let reason = format!("lspsteer has no checker for {}", language.title);
            let hint = format!(
                "add a server for it in lspsteer.toml, or set `languages.{}.enabled = false` to leave it out",
                language.name
            );
            return Err(Gap::new(GapKind::NotInstalled, reason, hint).into());
        }
        match language.family {
            Family::Typescript => self.typescript(),
            Family::Python => self.python(),
            _ => Ok(self.with_build_setup(self.first_of(language.candidates())?)?),
        }
    }

    pub(super) fn question_server(&self) -> Result<Found, Lack> {
        let language = &self.unit.definition;
        match language.candidates().first().map(|name| self.catalog.profiles[name].signal) {
            Some(Signal::CargoCheck) => self.first_of(&language.question_servers),
            _ => self.checker(),
        }
    }

    /// The nearest of these servers; in one place, the first named.
    pub(super) fn first_of(&self, names: &[String]) -> Result<Found, Lack> {
        let profiles: Vec<_> = names.iter().map(|name| &self.catalog.profiles[name]).collect();
        if let Some(&profile) = profiles.iter().find(|profile| profile.path.is_some()) {
            let program = self.find(profile).ok_or_else(|| self.missing(profile))?;
            return Ok(Found::new(profile, program));
        }
        let (last_resorts, others): (Vec<_>, Vec<_>) =
            profiles.iter().copied().partition(|profile| profile.is_last_resort);
        let places = self.places();
        for rank in [others, last_resorts] {
            for place in &places {
                for profile in &rank {
                    if let Some(program) = self.find_in(place, profile) {
                        return Ok(Found::new(profile, program));
                    }
                }
            }
        }
        Err(self.missing(profiles[0]))
    }

    pub(super) fn missing(&self, profile: &Profile) -> Lack {
        let name = &profile.name;
        if let Some(path) = &profile.path {
            let reason =
                format!("`{}`, the program set for {name}, is missing or cannot run", quote(path, 200));
            return Gap::new(GapKind::NotInstalled, reason, format!("correct `servers.{name}.path`")).into();
        }
        let reason = format!("{name} is not installed, so {} is not checked", self.unit.definition.title);
        Lack {
            gap: Gap::new(GapKind::NotInstalled, reason, profile.install_hint()),
            install: profile.install.as_ref().map(|_| name.clone()),
        }
    }

    /// Adds what the server must know of the project's build. Fails if the project lacks that.
    fn with_build_setup(&self, mut found: Found) -> Result<Found, Gap> {
        let subproject = &self.unit.subproject;
        match found.profile.signal {
            Signal::CargoCheck if subproject.configs.is_empty() => {
                return Err(setup_gap(
                    "no Cargo.toml covers these Rust files",
                    "put them in a Cargo package",
                ));
            }
            Signal::Gopls if subproject.configs.is_empty() => {
                return Err(setup_gap(
                    "no go.mod covers these Go files",
                    "run `go mod init` in their folder",
                ));
            }
            Signal::Jdtls => {
                found.tools.source_roots = subproject.source_roots.iter().map(ToString::to_string).collect();
                found.tools.gradle_home =
                    subproject.gradle_build.as_ref().map(|build| self.gradle_home(build)).transpose()?;
            }
            Signal::Clangd => found.tools.database = Some(self.compilation_database()?),
            _ => {}
        }
        Ok(found)
    }

    fn compilation_database(&self) -> Result<Utf8PathBuf, Gap> {
        let known = self.unit.subproject.database.iter().map(|path| path.to_absolute(self.root));
        let usual =
            ["compile_commands.json", "build/compile_commands.json"].map(|name| self.folder().join(name));
        known.chain(usual).find(|path| path.is_file()).ok_or_else(|| {
            setup_gap(
                "there is no compilation database, so the flags of C and C++ files are unknown",
                "write compile_commands.json (`cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON`, or `bear -- make`) or compile_flags.txt",
            )
        })
    }
}
