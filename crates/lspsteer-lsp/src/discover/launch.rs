//! Turns a checker that was found into a command, with the identity that its answers are cached under.

use std::sync::Arc;

use camino::Utf8PathBuf;
use lspsteer_core::{ContentHash, Gap, GapKind, quote};
use lspsteer_os::Command;

use super::programs::stamp;
use super::shims::is_rustup_proxy;
use super::{Found, Placeholders, Search, setup_gap};
use crate::catalog::{Profile, Signal};

/// A checker that was found, and how to run it. Cheap to clone.
#[derive(Clone)]
pub struct Launch {
    /// The profile's name.
    pub name: String,
    pub kind: CheckerKind,
    /// Before the root and the private folder are filled in.
    pub command: Command,
    pub interpreter: Option<String>,
    /// Differs whenever answers may: the program and its version, the interpreter, packages installed
    /// outside the project, arguments, settings. It ignores variables that do not affect answers.
    pub identity: ContentHash,
    pub memory_mb: Option<u64>,
    /// `observe` costs the same for one file as for all, so ask for all at once.
    pub checks_whole_project: bool,
    /// Overlays on existing sources give the same answers as that text on disk.
    pub supports_overlays: bool,
    /// Findings are reported, but never block a stop.
    pub is_advisory: bool,
    /// Sentences for the user, such as that there is no config and defaults are used.
    pub remarks: Vec<String>,
    pub(crate) profile: Arc<Profile>,
    /// The project that this was resolved for.
    pub(crate) root: Utf8PathBuf,
    pub(crate) tools: Arc<Tools>,
    pub(crate) message_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckerKind {
    LanguageServer,
    CargoCheck,
}

/// What discovery found besides the server's program.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tools {
    pub(crate) interpreter: Option<Utf8PathBuf>,
    pub(crate) virtual_environment: Option<Utf8PathBuf>,
    /// The folders of Python packages outside the project.
    pub(crate) site_packages: Vec<Utf8PathBuf>,
    /// Set where the server's own default is stricter than pyright's.
    pub(crate) type_checking_mode: Option<&'static str>,
    /// A config of ours that stands in for the project's. It is written when the server starts.
    pub(crate) config_file: Option<Utf8PathBuf>,
    pub(crate) gradle_home: Option<Utf8PathBuf>,
    /// The batch compiler of TypeScript.
    pub(crate) compiler: Option<Utf8PathBuf>,
    pub(crate) tsserver: Option<Utf8PathBuf>,
    /// The version of TypeScript that the server must load.
    pub(crate) typescript_version: Option<String>,
    /// `compile_commands.json` or `compile_flags.txt`.
    pub(crate) database: Option<Utf8PathBuf>,
    /// The folders that Java packages start from, counted from the root.
    pub(crate) source_roots: Vec<String>,
}

impl Search<'_> {
    pub(super) fn launch(&self, found: Found) -> Result<Launch, Gap> {
        let Found { profile, program, tools, is_advisory, mut remarks } = found;
        let command = self.command(&profile, program, &tools);
        refuse_devices(&profile, &command)?;
        if profile.is_last_resort
            && let Some(reason) = &profile.unprovable
        {
            remarks.push(format!("{reason}."));
        }
        let kind = match profile.signal {
            Signal::CargoCheck => CheckerKind::CargoCheck,
            _ => CheckerKind::LanguageServer,
        };
        Ok(Launch {
            name: profile.name.clone(),
            kind,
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

    fn command(&self, profile: &Profile, program: Utf8PathBuf, tools: &Tools) -> Command {
        let mut command = Command {
            program,
            environment: self.environment.0.clone(),
            folder: self.unit.workspace().to_absolute(self.root),
            address_space_mb: profile.address_space_mb,
            cpu_seconds: profile.cpu_seconds,
            ..Command::default()
        };
        Placeholders::new(profile, tools, "{private}").apply(profile, &mut command);
        let home = self.folders.servers.join(&profile.name);
        if let Some(variable) = &profile.cache_variable
            && command.program.starts_with(&home)
        {
            let others = self.environment.get(variable).unwrap_or_default();
            command.environment.insert(variable.clone(), format!("{home}:{others}"));
        }
        command
    }

    fn identity(&self, profile: &Profile, command: &Command, tools: &Tools) -> Result<ContentHash, Gap> {
        let files = self.installed_files(profile, command, tools)?;
        let stamps: Vec<_> = files.iter().map(|file| stamp(file)).collect();
        let names = profile.identity_variables.iter().chain(profile.environment.keys());
        let variables: Vec<_> = names.map(|name| (name, command.environment.get(name))).collect();
        let limits = (command.address_space_mb, command.cpu_seconds, self.catalog.message_bytes);
        let parts = (
            &profile.name,
            profile.signal,
            &profile.settings,
            &profile.initialization_options,
            &profile.error_codes,
            &command.arguments,
            limits,
            tools,
            stamps,
            variables,
        );
        Ok(ContentHash::of(format!("{parts:?}").as_bytes()))
    }

    /// The files and folders that the checker's answers depend on, and that no snapshot holds.
    fn installed_files(
        &self,
        profile: &Profile,
        command: &Command,
        tools: &Tools,
    ) -> Result<Vec<Utf8PathBuf>, Gap> {
        let mut files = vec![command.program.clone()];
        if profile.path.is_none() {
            for program in &profile.needs_programs {
                files.push(self.needed_program(profile, program)?);
            }
        }
        if profile.rustup_proxy && is_rustup_proxy(&command.program) {
            files.extend(self.behind_rustup(&command.program));
        }
        files.extend(tools.interpreter.iter().chain(&tools.site_packages).cloned());
        if self.unit.subproject.database.is_none() {
            files.extend(tools.database.clone());
        }
        Ok(files)
    }

    fn needed_program(&self, profile: &Profile, program: &str) -> Result<Utf8PathBuf, Gap> {
        self.on_path(program).ok_or_else(|| {
            let reason = format!("{} needs `{program}`, which is not on PATH", profile.name);
            let hint = format!("install `{program}`, or add its folder to PATH");
            Gap::new(GapKind::NotInstalled, reason, hint)
        })
    }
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
    let Some(argument) = command.arguments.iter().find(is_device) else { return Ok(()) };
    let name = &profile.name;
    Err(setup_gap(
        format!("{name} replaces its log file, so it cannot be given `{}`", quote(argument, 200)),
        format!("name a plain file in `servers.{name}`, or leave the log in lspsteer's own folder"),
    ))
}
