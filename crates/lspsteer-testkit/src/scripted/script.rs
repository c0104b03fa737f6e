//! What the scripted server is told to do.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// By default, a healthy server that answers pulls.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Script {
    pub reporting: Reporting,
    /// For each message, the first that applies is used.
    pub faults: Vec<Fault>,
    /// It outlives `exit`, the end of its input and SIGTERM.
    pub is_stubborn: bool,
    /// It starts a stubborn child of its own, which shares its output.
    pub has_child: bool,
}

/// How diagnostics reach the client.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reporting {
    #[default]
    Pull,
    VersionedPush,
    /// Pushes an empty list under the version before the current one.
    StalePush,
    UnversionedPush,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub method: String,
    /// Only for a document that holds this text.
    pub marker: Option<String>,
    /// How often it happens, counted across restarts. `None` for every time.
    pub times: Option<usize>,
    pub action: Action,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Action {
    /// Drops the message.
    Silence,
    /// Replies with an error of this code.
    Error(i64),
    /// Replies with this result.
    Reply(Value),
    /// Exits with this status.
    Exit(i32),
    /// Never reads its input again.
    StopReading,
    /// Handles the message after `ScriptedServer::release`. On `initialize`, this is a slow load.
    Hold,
    /// As `Hold`, and reports progress meanwhile.
    HoldWithProgress,
    /// Writes this to stdout as it is, then handles the message: junk, or a broken frame.
    Print(String),
    /// Sends this notification, then handles the message.
    Notify(String, Value),
    /// Sends a log message of this many bytes, then handles the message.
    HugeMessage(usize),
    /// Writes this to stderr this many times, then handles the message.
    Stderr(String, usize),
    /// Takes this many MiB of memory for good, then handles the message.
    Allocate(usize),
}

impl Script {
    pub fn with_faults(faults: impl IntoIterator<Item = Fault>) -> Self {
        Self { faults: faults.into_iter().collect(), ..Self::default() }
    }
}

impl Fault {
    pub fn on(method: &str, action: Action) -> Self {
        Self { method: method.to_owned(), marker: None, times: None, action }
    }

    pub fn on_pull(action: Action) -> Self {
        Self::on("textDocument/diagnostic", action)
    }

    #[must_use]
    pub fn times(self, times: usize) -> Self {
        Self { times: Some(times), ..self }
    }

    #[must_use]
    pub fn if_text_has(self, marker: &str) -> Self {
        Self { marker: Some(marker.to_owned()), ..self }
    }
}
