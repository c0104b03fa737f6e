//! One running language server. Deadlines, restarts and caching are the caller's.

mod capabilities;
mod documents;
mod load;
mod questions;
mod report;
mod watches;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use camino::Utf8PathBuf;
use lspsteer_core::{Change, ChangeKind, Gap, RelPath, Snapshot, View};
use lspsteer_os::Command;
use serde_json::Value;

pub use self::documents::{Document, Documents, Sources};
pub use self::load::Load;
use crate::Habits;
use crate::transport::{Connection, Dialect, Greeting, Process};

/// What it takes to start a server.
pub struct Opening {
    pub habits: Habits,
    /// Its folder is the server's workspace.
    pub command: Command,
    /// The folder that holds `snapshot`.
    pub root: Utf8PathBuf,
    pub snapshot: Arc<Snapshot>,
    pub sources: Arc<dyn Sources>,
    pub initialization_options: Value,
    /// The answers to `workspace/configuration`.
    pub settings: Value,
    /// Whether the settings are also sent in `workspace/didChangeConfiguration`.
    pub push_settings: bool,
    /// Set for a server that does not speak LSP itself.
    pub dialect: Option<Box<dyn Dialect>>,
    /// The largest message that is taken.
    pub message_bytes: usize,
}

/// A running language server. It has no deadlines of its own: every method is cancel-safe, and a
/// dropped future cancels its requests. After an `Err` the session is of no further use.
pub struct Session {
    pub habits: Arc<Habits>,
    pub root: Utf8PathBuf,
    pub command: Command,
    pub connection: Connection,
    pub documents: Documents,
    /// As JSON text, which takes far less memory than its values.
    pub(crate) raw_diagnostics: HashMap<RelPath, Box<str>>,
    /// The server has no `textDocument/diagnostic`.
    pub(crate) lacks_pull: bool,
    process: Process,
    /// Set for a server that answers before it has loaded the project.
    pub load: Option<Load>,
    /// Whether the types at a place include the function around it. A caller with a parser knows that already.
    pub tells_enclosing_function: bool,
}

impl Session {
    /// Starts the process and returns at once.
    pub fn start(opening: Opening) -> io::Result<Self> {
        let Opening { habits, command, root, snapshot, sources, settings, push_settings, .. } = opening;
        let options = opening.initialization_options;
        let initialize = capabilities::initialize_params(&command.folder, options, &habits);
        let greeting = Greeting { initialize, settings, push_settings };
        let (process, connection) =
            Process::start(&habits.name, &command, greeting, opening.dialect, opening.message_bytes)?;
        let habits = Arc::new(habits);
        Ok(Self {
            documents: Documents::new(
                connection.clone(),
                habits.clone(),
                sources,
                root.clone(),
                View::of(snapshot),
            ),
            habits,
            root,
            command,
            connection,
            raw_diagnostics: HashMap::new(),
            lacks_pull: false,
            process,
            load: None,
            tells_enclosing_function: true,
        })
    }

    pub async fn await_handshake(&self) -> Result<(), Gap> {
        self.connection.wait_for(|state| state.capabilities.as_ref().map(drop)).await
    }

    /// Tells the server of `view`, after the handshake. Gives the changes that it was told of.
    pub fn sync(&mut self, view: &View) -> Vec<Change> {
        let changes = self.documents.sync(view);
        for change in changes.iter().filter(|change| change.kind == ChangeKind::Deleted) {
            self.raw_diagnostics.remove(&change.path);
        }
        changes
    }

    pub fn pid(&self) -> u32 {
        self.process.pid
    }

    /// Asks the server to exit, then ends its process group. Takes 4 s at most.
    pub async fn stop(self) {
        self.process.stop().await;
    }
}
