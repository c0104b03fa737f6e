//! Whose config has run lspsteer, and what follows: where it may act, and which program does.
//!
//! A plugin or a user-level hook fires in any folder, and a checker runs the project's code. So does a program that the
//! project pins. Neither is started before the project is known to be trusted.

use std::io::Write;
use std::process::{Child, Command, ExitStatus, Stdio};

use camino::Utf8Path;
use lspsteer_config::{Environment, Folders, wired};
use lspsteer_os::real_path;
use lspsteer_tree::find_root;

use crate::Harness;
use crate::payload::Payload;
use crate::program::pinned_programs;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Project,
    /// It acts only in projects that are wired.
    User,
    /// It acts there, and where the user trusts the agent.
    Plugin,
    /// Another lspsteer has allowed a user-level hook or a plugin, and passed its event on to the project's own.
    HandedOver,
}

impl Source {
    pub(crate) fn of_option(option: &str) -> Option<Self> {
        [Self::User, Self::Plugin, Self::HandedOver].into_iter().find(|source| source.option() == option)
    }

    pub(crate) fn option(self) -> &'static str {
        match self {
            Self::Project => "",
            Self::User => "--user",
            Self::Plugin => "--plugin",
            Self::HandedOver => "--handed-over",
        }
    }

    pub(crate) fn fires_anywhere(self) -> bool {
        matches!(self, Self::User | Self::Plugin)
    }

    pub(crate) fn may_act_in(
        self,
        folder: &Utf8Path,
        harness: Harness,
        payload: &Payload,
        environment: &Environment,
    ) -> bool {
        let is_wired = || {
            let found = find_root(folder, environment.home()).ok().zip(Folders::locate(environment).ok());
            found.is_some_and(|(root, folders)| wired::contains(&root, &folders))
        };
        !self.fires_anywhere()
            || is_wired()
            || (self == Self::Plugin && harness.trusts(folder, payload, environment))
    }
}

/// For the MCP server of Claude Code's plugin. The other plugins' harnesses start none in a folder that is not trusted.
pub fn may_plugin_serve(folder: &Utf8Path, environment: &Environment) -> bool {
    // Copilot 1.0.102 starts it in the plugin's own folder, and does not say which project is meant.
    let is_project_known = environment.get("COPILOT_PLUGIN_ROOT").is_none();
    let host = if environment.get("QWEN_CODE_CLI").is_some() { Harness::Qwen } else { Harness::Claude };
    is_project_known && Source::Plugin.may_act_in(folder, host, &Payload::default(), environment)
}

/// Runs the project's own lspsteer in place of this one, if it has another, so that one daemon serves all its clients.
/// Without `input`, that program reads ours.
pub fn hand_over(folder: &Utf8Path, arguments: &[&str], input: Option<&[u8]>) -> Option<ExitStatus> {
    let own = camino::Utf8PathBuf::try_from(std::env::current_exe().ok()?).ok()?;
    let mut others = pinned_programs(folder)
        .into_iter()
        .take_while(|other| !lspsteer_os::are_one_file(&real_path(other), &own));
    let stdin = || if input.is_some() { Stdio::piped() } else { Stdio::inherit() };
    let mut child: Child =
        others.find_map(|other| Command::new(other).args(arguments).stdin(stdin()).spawn().ok())?;
    if let Some((mut pipe, input)) = child.stdin.take().zip(input) {
        // One that does not read it has failed, and says so itself.
        let _ = pipe.write_all(input);
    }
    child.wait().ok()
}
