//! Starts a language server, after its ecosystem has had its say.

use std::io;
use std::sync::Arc;

use lspsteer_checker::{Checker, Program, Workspace};
use lspsteer_core::{Gap, GapKind, Snapshot, quote};
use lspsteer_lsp::{Dialect, Habits, Opening, Session};
use lspsteer_os::Command;
use serde_json::{Map, Value};

use super::Server;
use crate::catalog::{Profile, merge};
use crate::discover::{Placeholders, Values};
use crate::plan::Layout;

/// What an ecosystem found for a server, and how it starts one.
pub(crate) trait Starter: Send + Sync + 'static {
    /// The placeholders, as they are in the project itself.
    fn values(&self) -> Values {
        Values::new()
    }

    /// In a shadow, whatever was found in the project must first be pointed at the shadow.
    fn start(&self, start: Start<'_>) -> io::Result<Box<dyn Checker>>;
}

pub(crate) struct ServerProgram {
    pub(crate) profile: Arc<Profile>,
    pub(crate) layout: Arc<Layout>,
    pub(crate) command: Command,
    pub(crate) interpreter: Option<String>,
    pub(crate) starter: Box<dyn Starter>,
}

/// A server that is about to start.
pub(crate) struct Start<'a> {
    pub(crate) program: &'a ServerProgram,
    pub(crate) workspace: &'a Workspace,
    pub(crate) command: Command,
    pub(crate) values: Values,
    pub(crate) additions: Additions,
    snapshot: &'a Arc<Snapshot>,
}

/// What a server needs in this project, beyond its profile.
#[derive(Default)]
pub(crate) struct Additions {
    /// They come before the profile's.
    pub(crate) arguments: Vec<String>,
    pub(crate) initialization_options: Map<String, Value>,
    pub(crate) dialect: Option<Box<dyn Dialect>>,
}

impl Program for ServerProgram {
    fn start(&self, workspace: &Workspace, snapshot: &Arc<Snapshot>) -> Result<Box<dyn Checker>, Gap> {
        for name in &self.profile.scratch_folders {
            let _ = std::fs::remove_dir_all(workspace.private.join(name));
        }
        let command =
            Command { folder: self.layout.workspace.to_absolute(&workspace.root), ..self.command.clone() };
        let (values, additions) = (self.starter.values(), Additions::default());
        let start = Start { program: self, workspace, command, values, additions, snapshot };
        self.starter.start(start).map_err(|error| {
            let reason = format!("{} could not be started: {error}", self.profile.name);
            let hint = format!("check that `{}` can run", quote(self.command.program.as_str(), 200));
            Gap::new(GapKind::Failed, reason, hint)
        })
    }
}

impl Start<'_> {
    pub(crate) fn spawn<State>(mut self, state: State) -> io::Result<Box<Server<State>>> {
        let ServerProgram { profile, layout, interpreter, .. } = self.program;
        let placeholders = Placeholders::new(profile, &self.values, self.workspace.private.as_str());
        placeholders.apply(profile, &mut self.command);
        let Additions { arguments, initialization_options: mut options, dialect } = self.additions;
        self.command.arguments.splice(..0, arguments);
        merge(&mut options, profile.initialization_options.clone());
        let session = Session::start(Opening {
            habits: Habits { name: profile.name.clone(), ..profile.habits.clone() },
            command: self.command,
            root: self.workspace.root.clone(),
            snapshot: self.snapshot.clone(),
            sources: layout.clone(),
            initialization_options: placeholders.fill_object(&options),
            settings: placeholders.fill_object(&profile.settings),
            push_settings: profile.push_settings && !profile.settings.is_empty(),
            dialect,
            message_bytes: layout.definition.catalog.message_bytes,
        })?;
        (self.workspace.on_spawn)(session.pid());
        Ok(Box::new(Server {
            session,
            profile: profile.clone(),
            layout: layout.clone(),
            interpreter: interpreter.clone(),
            private: self.workspace.private.clone(),
            unsettled: Vec::new(),
            state,
        }))
    }
}
