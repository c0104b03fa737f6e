//! What a client can ask, and what it gets back. Paths are relative to the root, with `/`.

use std::time::Duration;

use camino::Utf8PathBuf;
use lspsteer_config::Environment;
use lspsteer_core::Problem;
use serde::{Deserialize, Serialize};

use crate::hook::{HookEvent, HookReply};
use crate::lookup::{LookupReply, LookupRequest};
use crate::report::Report;
use crate::status::Status;

#[derive(Clone, Serialize, Deserialize)]
pub struct Envelope {
    /// Settings and the choice of servers follow the client that asks, not the one that came first.
    pub environment: Environment,
    pub request: Request,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// Answered by `Reply::Report`.
    Check(CheckRequest),
    /// Saves the tree as the baseline of a project without a commit. Answered by `Reply::Text`.
    SaveBaseline,
    /// Answered by `Reply::Hook`.
    Hook(HookEvent),
    /// Remembers the tree under a name, for `Since::Turn`. Answered by `Reply::Text`.
    Mark { name: String },
    /// Answered by `Reply::Report`.
    Scope(ScopeRequest),
    /// Answered by `Reply::Text`.
    Diagnostics(DiagnosticsRequest),
    /// Answered by `Reply::Lookup`.
    Lookup(LookupRequest),
    /// Answered by `Reply::Status`.
    Status,
    /// Answered by `Reply::Text`.
    Restart { language: Option<String> },
    /// Writes a bug report, by default to the private state folder. Answered by `Reply::Text`.
    BugReport { output: Option<Utf8PathBuf> },
    /// Answered by `Reply::Text` once every server has ended and the socket is gone.
    Stop,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CheckRequest {
    /// Files or folders that narrow what is shown.
    pub paths: Vec<String>,
    pub base: Option<String>,
    /// Whether old errors are listed too.
    pub all: bool,
    pub timeout: Option<Duration>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScopeRequest {
    pub since: Since,
    /// What to show first, with the types in scope there.
    pub file: Option<String>,
    pub ranges: Vec<LineRange>,
    /// Unsaved text for `file`.
    pub content: Option<String>,
    pub wait: Duration,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Since {
    /// The one open turn, or else the tree that `Request::Mark` remembered under this name.
    Turn {
        mark: String,
    },
    Head,
}

/// Lines from `start` to `end`, both included and counted from 1.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LineRange {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DiagnosticsRequest {
    pub files: Vec<String>,
    /// Unsaved text for the one file.
    pub content: Option<String>,
    pub wait: Duration,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    Report(Box<Report>),
    Hook(HookReply),
    Lookup(LookupReply),
    Status(Status),
    Text(String),
    /// The request was wrong, or lspsteer could not go on.
    Failed {
        message: String,
        hint: Option<String>,
    },
}

impl Reply {
    /// Makes an error of `Failed`, and leaves any other reply as it is.
    pub fn succeeded(self) -> Result<Self, Problem> {
        match self {
            Self::Failed { message, hint } => Err(Problem { message, hint }),
            reply => Ok(reply),
        }
    }
}

/// Sent while a check runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    pub activity: String,
    pub checked: usize,
    pub total: usize,
}
