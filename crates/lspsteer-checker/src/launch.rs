//! A checker that was found, and the tree that it is started on.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Environment, Folders};
use lspsteer_core::{ContentHash, Gap, Snapshot};
use lspsteer_os::Command;

use crate::Checker;

/// What a program does for a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The batch command that the project's CI would run. Where the two differ, it is right.
    Judge,
    /// A warm process that is a faster way to the judge's answer.
    Server,
    /// Answers look-ups, and gives the types for notes. It is usually the server.
    Navigator,
}

/// Where programs are looked for.
pub struct Host<'a> {
    /// The project's real path.
    pub root: &'a Utf8Path,
    /// That of the client that asks, with variables that a checker must not see.
    pub environment: &'a Environment,
    pub folders: &'a Folders,
}

/// A checker that was found, and how to run it. Cheap to clone.
#[derive(Clone)]
pub struct Launch {
    /// As a reader knows it. A unit's judge and its server have different names.
    pub name: String,
    /// The check that it stands for, as a verdict names it: `tsc` for both that compiler and its server.
    pub checker: String,
    /// For `status`, and to tell one client's checker from another's. Only `program` runs anything.
    pub command: Command,
    pub interpreter: Option<String>,
    /// Differs whenever answers may: the program and its version, the interpreter, arguments, settings.
    pub identity: ContentHash,
    pub memory_mb: Option<u64>,
    pub capabilities: Capabilities,
    /// Sentences for the user, such as that there is no config and defaults are used.
    pub remarks: Vec<String>,
    pub program: Arc<dyn Program>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capabilities {
    /// It runs once for each `observe`, on the disk, and reports on the whole unit. Every judge does.
    pub is_batch: bool,
    /// `observe` costs the same for one file as for all, so ask for all at once.
    pub checks_whole_project: bool,
    /// Unsaved text for existing sources gives the same answers as that text on disk.
    pub takes_unsaved_text: bool,
    /// What it finds in a file can depend on which files it checked before.
    pub depends_on_order: bool,
    /// A second question about a file costs next to nothing until something changes.
    pub remembers_answers: bool,
    /// A batch command whose run leaves the other cores idle.
    pub uses_one_core: bool,
}

impl Capabilities {
    pub const BATCH: Self = Self {
        is_batch: true,
        checks_whole_project: true,
        takes_unsaved_text: false,
        depends_on_order: false,
        remembers_answers: false,
        uses_one_core: false,
    };
}

pub trait Program: Send + Sync {
    /// Returns at once; the first `observe` waits for any load. `workspace` holds `snapshot`.
    fn start(&self, workspace: &Workspace, snapshot: &Arc<Snapshot>) -> Result<Box<dyn Checker>, Gap>;
}

/// The tree that a checker looks at. Nothing may be written there: a shadow is partly links to the project.
#[derive(Clone)]
pub struct Workspace {
    /// The project, or a shadow of it.
    pub root: Utf8PathBuf,
    /// The project that the launch was found for.
    pub live_root: Utf8PathBuf,
    /// A folder for this checker alone, kept between runs.
    pub private: Utf8PathBuf,
    /// To be called with the id of each process that is started, so that it is measured and limited.
    pub on_spawn: Arc<dyn Fn(u32) + Send + Sync>,
}

impl Workspace {
    pub fn is_shadow(&self) -> bool {
        self.root != self.live_root
    }
}
