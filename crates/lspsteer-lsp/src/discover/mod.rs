//! Finds a unit's checker. It runs for every check, so it looks at files and caches the rest.

mod gradle;
mod launch;
mod programs;
mod python;
mod typescript;

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Environment, Folders};
use lspsteer_core::{ContentHash, Gap, GapKind, quote};
use lspsteer_process::Command;

pub use launch::{CheckerKind, Launch};
pub(crate) use launch::{Placeholders, Tools};
use programs::stamp;

use crate::catalog::{Family, Profile, Signal};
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
    /// Finds the unit's checker, for a project at `root`. Runs for every check, so it only looks at files.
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
        let language = &unit.definition;
        let checker = language.choice.as_ref().or(language.servers.first());
        let found = match checker.map(|name| self.profiles[name].signal) {
            Some(Signal::CargoCheck) => search.first_of(&language.question_servers),
            _ => search.checker(),
        };
        search.launch(found.map_err(|lack| lack.gap)?)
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
        Search {
            catalog: self,
            unit,
            root,
            environment: environment.allowed(&self.pass_environment),
            folders,
        }
    }
}

impl Search<'_> {
    fn checker(&self) -> Result<Found, Lack> {
        let language = &self.unit.definition;
        if language.servers.is_empty() {
            let reason = format!("lspsteer has no checker for {}", language.title);
            let hint = format!(
                "add a server for it in lspsteer.toml, or set `languages.{}.enabled = false` to leave it out",
                language.name
            );
            return Err(Gap::new(GapKind::NotInstalled, reason, hint).into());
        }
        let mut found = match language.family {
            Family::Typescript => return self.typescript(),
            Family::Python => return self.python(),
            _ => self.first_of(language.choice.as_ref().map_or(&language.servers, std::slice::from_ref))?,
        };
        let has_manifest = !self.unit.subproject.configs.is_empty();
        match found.profile.signal {
            Signal::CargoCheck if !has_manifest => {
                Err(setup_gap("no Cargo.toml covers these Rust files", "put them in a Cargo package").into())
            }
            Signal::Gopls if !has_manifest => {
                Err(setup_gap("no go.mod covers these Go files", "run `go mod init` in their folder").into())
            }
            Signal::Jdtls => {
                let subproject = &self.unit.subproject;
                found.tools.source_roots = subproject.source_roots.iter().map(ToString::to_string).collect();
                found.tools.gradle_home =
                    subproject.gradle_build.as_ref().map(|build| self.gradle_home(build)).transpose()?;
                Ok(found)
            }
            Signal::Clangd => {
                found.tools.database = Some(self.compilation_database()?);
                Ok(found)
            }
            _ => Ok(found),
        }
    }

    /// The nearest of these servers; in one place, the first named.
    fn first_of(&self, names: &[String]) -> Result<Found, Lack> {
        let profiles: Vec<_> = names.iter().map(|name| &self.catalog.profiles[name]).collect();
        if let Some(&profile) = profiles.iter().find(|profile| profile.path.is_some()) {
            return self
                .find(profile)
                .map(|program| Found::new(profile, program))
                .ok_or_else(|| self.missing(profile));
        }
        let places = self.places();
        let nearest = |is_last_resort| {
            let profiles = || profiles.iter().filter(move |profile| profile.is_last_resort == is_last_resort);
            places.iter().find_map(|place| {
                profiles().find_map(|profile| Some(Found::new(profile, self.find_in(place, profile)?)))
            })
        };
        nearest(false).or_else(|| nearest(true)).ok_or_else(|| self.missing(profiles[0]))
    }

    fn missing(&self, profile: &Profile) -> Lack {
        let Profile { name, .. } = profile;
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

    fn launch(&self, found: Found) -> Result<Launch, Gap> {
        let Found { profile, program, tools, is_advisory, mut remarks } = found;
        let mut command = Command {
            program,
            environment: self.environment.0.clone(),
            folder: self.unit.workspace().to_absolute(self.root),
            address_space_mb: profile.address_space_mb,
            cpu_seconds: profile.cpu_seconds,
            ..Command::default()
        };
        Placeholders::new(&profile, &tools, "{private}").apply(&profile, &mut command);
        let home = self.folders.servers.join(&profile.name);
        if let Some(variable) = profile.cache_variable.as_ref().filter(|_| command.program.starts_with(&home))
        {
            let others = self.environment.get(variable).unwrap_or_default();
            command.environment.insert(variable.clone(), format!("{home}:{others}"));
        }
        refuse_devices(&profile, &command)?;
        remarks.extend(
            profile.unprovable.iter().filter(|_| profile.is_last_resort).map(|reason| format!("{reason}.")),
        );
        Ok(Launch {
            name: profile.name.clone(),
            kind: if profile.signal == Signal::CargoCheck {
                CheckerKind::CargoCheck
            } else {
                CheckerKind::LanguageServer
            },
            interpreter: tools.interpreter.as_ref().map(Utf8PathBuf::to_string),
            identity: self.identity(&profile, &command, &tools)?,
            command,
            memory_mb: profile.memory_mb,
            checks_whole_project: profile.whole_project,
            supports_overlays: profile.overlays,
            is_advisory,
            remarks,
            profile,
            root: self.root.to_owned(),
            tools: Arc::new(tools),
            message_bytes: self.catalog.message_bytes,
        })
    }

    fn identity(&self, profile: &Profile, command: &Command, tools: &Tools) -> Result<ContentHash, Gap> {
        let mut files = vec![command.program.clone()];
        for program in profile.needs_programs.iter().filter(|_| profile.path.is_none()) {
            files.push(self.on_path(program).ok_or_else(|| {
                let reason = format!("{} needs `{program}`, which is not on PATH", profile.name);
                Gap::new(
                    GapKind::NotInstalled,
                    reason,
                    format!("install `{program}`, or add its folder to PATH"),
                )
            })?);
        }
        files.extend(profile.rustup_proxy.then(|| self.behind_rustup(&command.program)).flatten().flatten());
        files.extend(tools.interpreter.iter().chain(&tools.site_packages).cloned());
        files.extend(tools.database.iter().filter(|_| self.unit.subproject.database.is_none()).cloned());
        let stamps: Vec<_> = files.iter().map(|file| stamp(file)).collect();
        let names = profile.identity_variables.iter().chain(profile.environment.keys());
        let variables: Vec<_> = names.map(|name| (name, command.environment.get(name))).collect();
        let Profile { name, signal, settings, initialization_options, error_codes, .. } = profile;
        let limits = (command.address_space_mb, command.cpu_seconds, self.catalog.message_bytes);
        let described = format!(
            "{:?}",
            (
                name,
                signal,
                settings,
                initialization_options,
                error_codes,
                &command.arguments,
                limits,
                tools,
                stamps,
                variables
            )
        );
        Ok(ContentHash::of(described.as_bytes()))
    }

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

/// A server that unlinks its log would replace a device, if it were given one and had the right to.
fn refuse_devices(profile: &Profile, command: &Command) -> Result<(), Gap> {
    if !profile.options.values().any(|option| option.is_replaced) {
        return Ok(());
    }
    let is_device = |argument: &&String| {
        let path =
            command.folder.join(argument.split_once('=').map_or(argument.as_str(), |(_, value)| value));
        path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
    };
    match command.arguments.iter().find(is_device) {
        None => Ok(()),
        Some(argument) => Err(setup_gap(
            format!(
                "{} replaces its log file, so it cannot be given `{}`",
                profile.name,
                quote(argument, 200)
            ),
            format!(
                "name a plain file in `servers.{}`, or leave the log in lspsteer's own folder",
                profile.name
            ),
        )),
    }
}
