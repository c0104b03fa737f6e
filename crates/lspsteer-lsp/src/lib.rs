//! The only crate that knows LSP: profiles, discovery, transport and completion signals.

use std::sync::Arc;

use camino::Utf8Path;
use lspsteer_config::{Environment, Folders, Settings};
use lspsteer_core::{ContentHash, Dialect, Gap, Observation, Problem, RelPath, Snapshot, View};
use lspsteer_process::Command;

mod ask;

/// The languages and profiles in force: `servers.toml` with the user's settings applied.
pub struct Catalog {}

impl Catalog {
    /// Fails for settings that name no known language, server, signal or option.
    pub fn new(_settings: &Settings) -> Result<Self, Problem> {
        todo!()
    }

    /// Whether some checker reads this file as a source, config or data, so that a scan keeps its text.
    pub fn reads(&self, _path: &RelPath) -> bool {
        todo!()
    }

    /// Whether a checker reads this file even when git ignores it: a generated `.ts`, `.py` or header,
    /// a compilation database, a lockfile. Never build output such as `.js` bundles.
    pub fn reads_ignored(&self, _path: &RelPath) -> bool {
        todo!()
    }

    /// Whether `plan` could differ after this file's text changed. Creations and deletions always may.
    pub fn shapes_plan(&self, _path: &RelPath) -> bool {
        todo!()
    }

    /// Splits a snapshot into units. Pure. No file is in two units. Source files in a language that
    /// has no profile (`.vue`, `.kt`) form units too, whose `resolve` gives a gap.
    pub fn plan(&self, _snapshot: &Snapshot) -> Vec<Unit> {
        todo!()
    }

    /// Finds the unit's checker, for a project at `root`. Runs for every check, so it only looks at files.
    pub fn resolve(
        &self,
        _unit: &Unit,
        _root: &Utf8Path,
        _snapshot: &Snapshot,
        _environment: &Environment,
        _folders: &Folders,
    ) -> Result<Launch, Gap> {
        todo!()
    }

    /// The server that answers questions about the unit's code. It differs from `resolve` only where
    /// the checker is not a language server.
    pub fn resolve_for_questions(
        &self,
        _unit: &Unit,
        _root: &Utf8Path,
        _snapshot: &Snapshot,
        _environment: &Environment,
        _folders: &Folders,
    ) -> Result<Launch, Gap> {
        todo!()
    }
}

/// One language in one subproject: the work of one checker. Cheap to clone.
#[derive(Clone)]
pub struct Unit {
    pub language: String,
    pub folder: RelPath,
    /// What the checker answers for, in path order: sources, and the configs that can have errors.
    pub files: Arc<[RelPath]>,
    /// Set if early cutoff applies.
    pub dialect: Option<Dialect>,
}

impl Unit {
    /// Whether a change to this file, wherever it is, can change what the checker says.
    pub fn is_input(&self, _path: &RelPath) -> bool {
        todo!()
    }

    /// Whether the path is a source file of the unit's language, and not a config or data file.
    pub fn is_source(&self, _path: &RelPath) -> bool {
        todo!()
    }

    /// Whether the file pins the installed packages.
    pub fn is_lockfile(&self, _path: &RelPath) -> bool {
        todo!()
    }

    /// Whether the checker reads this key of `Snapshot::packages`.
    pub fn uses_packages(&self, _folder: &RelPath) -> bool {
        todo!()
    }
}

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckerKind {
    LanguageServer,
    CargoCheck,
}

/// A running language server. It has no deadlines of its own: every method is cancel-safe, and a
/// dropped future cancels its requests. After an `Err` the server is of no further use.
pub struct Server {}

/// A cheap handle that can be read while the server is at work.
#[derive(Clone)]
pub struct Pulse {}

impl Pulse {
    /// When the server last replied to a request or reported progress; at first, when it started.
    pub fn last_heard(&self) -> tokio::time::Instant {
        todo!()
    }
}

impl Server {
    /// Starts the process and returns at once; the first `observe` waits for the handshake and the load.
    ///
    /// `root` holds `snapshot`. It is the project that `launch` was resolved for, or a shadow of it.
    /// `private` is a folder of ours for the server's logs and caches, kept between runs.
    pub fn start(
        _launch: &Launch,
        _unit: &Unit,
        _root: &Utf8Path,
        _snapshot: &Arc<Snapshot>,
        _private: &Utf8Path,
    ) -> Result<Self, Gap> {
        todo!()
    }

    /// Whether going from the disk that the server last saw to `disk` takes a new process.
    pub fn needs_restart(&self, _disk: &Snapshot) -> bool {
        todo!()
    }

    /// Makes the server's view equal `view`, then gives an observation for each of `files`. Each has text.
    pub async fn observe(
        &mut self,
        _view: &View,
        _files: &[RelPath],
    ) -> Result<Vec<(RelPath, Observation)>, Gap> {
        todo!()
    }

    /// Ends when the server has exited by itself, with the reason.
    pub async fn exited(&mut self) -> Gap {
        todo!()
    }

    pub fn pid(&self) -> u32 {
        todo!()
    }

    pub fn pulse(&self) -> Pulse {
        todo!()
    }

    /// Writes the command, stderr, recent traffic and open documents into `folder`. Works after an exit.
    pub fn write_report(&self, _folder: &Utf8Path) -> std::io::Result<()> {
        todo!()
    }

    /// Asks the server to exit, then ends its process group. Takes 4 s at most.
    pub async fn stop(self) {
        todo!()
    }
}
