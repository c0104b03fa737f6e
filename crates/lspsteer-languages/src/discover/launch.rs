//! Turns a checker that was found into a command, with the identity that its answers are cached under.

use std::sync::Arc;

use camino::Utf8PathBuf;
use lspsteer_checker::{Capabilities, Launch};
use lspsteer_core::{ContentHash, Gap, GapKind, quote};
use lspsteer_os::Command;

use super::programs::stamp;
use super::{Found, Placeholders, Search, Values, setup_gap};
use crate::catalog::Profile;
use crate::server::{ServerProgram, Starter};

impl Search<'_> {
    /// The launch of a language server.
    pub(crate) fn launch(&self, found: Found, starter: impl Starter) -> Result<Launch, Gap> {
        let (command, identity) = self.command_and_identity(&found, &starter.values())?;
        let Found { profile, interpreter, mut remarks, .. } = found;
        if profile.is_last_resort
            && let Some(reason) = &profile.habits.unprovable
        {
            remarks.push(format!("{reason}."));
        }
        let interpreter = interpreter.map(Utf8PathBuf::into_string);
        Ok(Launch {
            name: profile.name.clone(),
            command: command.clone(),
            interpreter: interpreter.clone(),
            identity,
            memory_mb: profile.memory_mb,
            capabilities: Capabilities {
                checks_whole_project: profile.whole_project,
                takes_unsaved_text: profile.overlays,
                ..Capabilities::default()
            },
            checker: profile.checker.as_ref().unwrap_or(&profile.name).clone(),
            remarks,
            program: Arc::new(ServerProgram {
                profile,
                layout: self.layout.clone(),
                command,
                interpreter,
                starter: Box::new(starter),
            }),
        })
    }

    /// In the command, `{private}` is not filled in yet.
    pub(crate) fn command_and_identity(
        &self,
        found: &Found,
        values: &Values,
    ) -> Result<(Command, ContentHash), Gap> {
        let command = self.command(&found.profile, found.program.clone(), values);
        refuse_devices(&found.profile, &command)?;
        let identity = self.identity(found, &command, values)?;
        Ok((command, identity))
    }

    fn command(&self, profile: &Profile, program: Utf8PathBuf, values: &Values) -> Command {
        let mut command = Command {
            program,
            environment: self.environment.0.clone(),
            folder: self.layout.workspace.to_absolute(self.root),
            address_space_mb: profile.address_space_mb,
            cpu_seconds: profile.cpu_seconds,
            ..Command::default()
        };
        Placeholders::new(profile, values, "{private}").apply(profile, &mut command);
        let home = self.folders.servers.join(&profile.name);
        if let Some(variable) = &profile.cache_variable
            && command.program.starts_with(&home)
        {
            let others = self.environment.get(variable).unwrap_or_default();
            command
                .environment
                .insert(variable.clone(), lspsteer_os::join_path_list([home.as_str(), others]));
        }
        command
    }

    fn identity(&self, found: &Found, command: &Command, values: &Values) -> Result<ContentHash, Gap> {
        let profile = &found.profile;
        let mut files = vec![command.program.clone()];
        if profile.path.is_none() {
            for program in &profile.needs_programs {
                files.push(self.needed_program(profile, program)?);
            }
        }
        files.extend(found.interpreter.iter().chain(&found.installed).cloned());
        let stamps: Vec<_> = files.iter().map(|file| stamp(file)).collect();
        let names = profile.identity_variables.iter().chain(profile.environment.keys());
        let variables: Vec<_> = names.map(|name| (name, command.environment.get(name))).collect();
        let limits = (command.address_space_mb, command.cpu_seconds, self.catalog.message_bytes);
        let parts = (
            &profile.name,
            profile.signal,
            &profile.settings,
            &profile.initialization_options,
            &profile.habits.error_codes,
            &command.arguments,
            limits,
            (values, &found.version),
            stamps,
            variables,
        );
        Ok(ContentHash::of(format!("{parts:?}").as_bytes()))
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
