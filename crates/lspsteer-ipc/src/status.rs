//! A daemon's state, exactly as `lspsteer status --json` prints it. Fields may only be added.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Status {
    pub root: String,
    /// `None` if no daemon is running.
    pub daemon: Option<Daemon>,
    /// One for each language and subproject, running or not.
    pub servers: Vec<Server>,
    pub open_turns: usize,
    /// How often a batch command has overruled its language server since the daemon started.
    #[serde(default)]
    pub audit_disagreements: u32,
    /// Things to put right, such as a config that is not trusted.
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Daemon {
    pub pid: u32,
    pub version: String,
    pub uptime_seconds: u64,
    pub rss_bytes: u64,
    pub log: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Server {
    /// The profile's name; the language's if there is no server.
    pub name: String,
    pub language: String,
    pub folder: String,
    /// The program and its arguments, joined by spaces.
    pub command: String,
    pub interpreter: Option<String>,
    pub pid: Option<u32>,
    pub state: ServerState,
    pub rss_bytes: u64,
    pub restarts: u32,
    /// Why it is missing, resting or stopped.
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ServerState {
    Missing,
    Stopped,
    Loading,
    Busy,
    Ready,
    /// It died repeatedly, and is not started again for a while.
    Resting,
}

impl fmt::Display for ServerState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Missing => "missing",
            Self::Stopped => "stopped",
            Self::Loading => "loading",
            Self::Busy => "busy",
            Self::Ready => "ready",
            Self::Resting => "resting",
        })
    }
}
