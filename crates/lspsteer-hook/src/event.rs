//! What a harness reported, in no harness's words, before it is known which project it concerns.
//!
//! A daemon hears something else, an `EventKind`, which `route` makes of this. One event here can be
//! several there, for several roots, with relative paths and without the prompt's text.

use std::slice;

use camino::{Utf8Path, Utf8PathBuf};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Event {
    pub(crate) session: String,
    pub(crate) subagent: Option<String>,
    /// Where the agent is now, which can be any repository.
    pub(crate) folder: Utf8PathBuf,
    /// Where the harness was started, if this event says so for certain.
    pub(crate) launch_folders: Vec<Utf8PathBuf>,
    /// Whether text in the reply to this event reaches the model.
    pub(crate) reaches_model: bool,
    pub(crate) habits: Habits,
    pub(crate) kind: Kind,
}

/// Behavior of the harness that the relay has to allow for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Habits {
    /// A subagent has a session of its own, with no link to its parent.
    pub(crate) unlinks_subagents: bool,
    /// The prompt that follows a blocked stop is the harness's own.
    pub(crate) prompts_after_block: bool,
    /// Edits run one at a time, and one that fails has no closing event.
    pub(crate) drops_failed_edits: bool,
    /// A `BatchEnd` is sure to follow this call, and can carry its note.
    pub(crate) ends_batches: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    SessionStart,
    Prompt {
        id: Option<String>,
        text: String,
    },
    BeforeTool(Call),
    AfterTool(Call),
    /// The model's calls have all ended, and these may have written.
    BatchEnd(Vec<Call>),
    SubagentStart,
    SubagentStop,
    Stop {
        running_subagents: Option<usize>,
    },
    Abort,
    SessionEnd,
}

/// A call of a tool that may write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Call {
    pub(crate) id: String,
    pub(crate) writes: Writes,
    /// It leaves a command running in the background.
    pub(crate) outlives_its_end: bool,
    /// Its text has git put other commits' content into files.
    pub(crate) takes_from_git: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Writes {
    /// These absolute paths, and nothing else. Never empty.
    Files(Vec<Utf8PathBuf>),
    /// Anything, from this working folder.
    Anywhere(Utf8PathBuf),
    /// It is our `typecheck_scope`, which has to know whose turn it is about.
    Nothing,
}

impl Event {
    /// An event whose reply reaches the model if it follows a tool or is a stop, as in most harnesses.
    pub(crate) fn new(session: String, folder: Utf8PathBuf, kind: Kind) -> Self {
        Self {
            session,
            subagent: None,
            folder,
            launch_folders: Vec::new(),
            reaches_model: matches!(kind, Kind::AfterTool(_) | Kind::BatchEnd(_) | Kind::Stop { .. }),
            habits: Habits::default(),
            kind,
        }
    }

    /// The folders in which the harness was started or, if the event does not say, the one that the agent is in.
    pub(crate) fn possible_homes(&self) -> &[Utf8PathBuf] {
        if self.launch_folders.is_empty() { slice::from_ref(&self.folder) } else { &self.launch_folders }
    }

    /// Drops the possible homes that are not allowed, and tells whether any is.
    pub(crate) fn keep_to(&mut self, is_allowed: impl Fn(&Utf8Path) -> bool) -> bool {
        if self.launch_folders.is_empty() {
            return is_allowed(&self.folder);
        }
        self.launch_folders.retain(|folder| is_allowed(folder));
        !self.launch_folders.is_empty()
    }
}

impl Kind {
    pub(crate) fn is_stop(&self) -> bool {
        matches!(self, Self::Stop { .. })
    }
}
