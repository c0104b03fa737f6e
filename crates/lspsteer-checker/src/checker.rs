//! A running checker, and what it reports.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use async_trait::async_trait;
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Change, Diagnostic, Gap, GapKind, Observation, RelPath, Snapshot, TypeFact, View};
use tokio::time::Instant;

use crate::Navigator;

/// When a server last replied or reported progress. It can be read while the server is at work.
pub type LastHeard = Arc<dyn Fn() -> Instant + Send + Sync>;

/// It has no deadlines of its own: every method is cancel-safe, and a dropped future ends its work.
/// After an `Err` the checker is of no further use. A batch command needs only `observe`.
#[async_trait]
pub trait Checker: Send {
    /// Sees `view`, and reports on `files`, each of which has text. A batch checker reports on its whole unit.
    async fn observe(&mut self, view: &View, files: &[RelPath]) -> Result<Report, Gap>;

    /// For a batch command that is quicker when it is given only some sources: a report on those alone.
    async fn observe_only(&mut self, _view: &View, _files: &[RelPath]) -> Option<Report> {
        None
    }

    /// Offers a batch command what it left after an earlier run, before it observes.
    fn recall(&mut self, _earlier: &Earlier) {}

    /// Whether going from the disk that it last saw to `disk` takes a new process.
    fn needs_restart(&self, _disk: &Snapshot) -> bool {
        false
    }

    /// Ends when a server has exited by itself, with the reason.
    async fn exited(&mut self) -> Gap {
        std::future::pending().await
    }

    /// `None` for a checker that is silent until it is done.
    fn last_heard(&self) -> Option<LastHeard> {
        None
    }

    /// Writes its part of a bug report into `folder`, which exists. Works after an exit.
    fn write_report(&self, _folder: &Utf8Path) -> std::io::Result<()> {
        Ok(())
    }

    /// Ends its processes in an orderly way. Dropping it kills them.
    async fn stop(self: Box<Self>) {}

    /// Waits until it has loaded `view`, with the files in `open` open.
    async fn navigator<'a>(
        &'a mut self,
        _view: &'a View,
        _open: &[RelPath],
    ) -> Result<Box<dyn Navigator + 'a>, Gap> {
        Err(Gap::new(GapKind::NotInstalled, "this checker answers no questions", "run `lspsteer doctor`"))
    }

    /// What helps to fix a diagnostic, as far as that is known by `deadline`.
    async fn types_at(
        &mut self,
        _view: &View,
        _path: &RelPath,
        _diagnostic: &Diagnostic,
        _deadline: Instant,
    ) -> Result<Vec<TypeFact>, Gap> {
        Ok(Vec::new())
    }

    /// The callees and bindings that are used on these lines.
    async fn types_in_scope(
        &mut self,
        _view: &View,
        _path: &RelPath,
        _lines: RangeInclusive<u32>,
        _deadline: Instant,
    ) -> Result<Vec<TypeFact>, Gap> {
        Ok(Vec::new())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// One for each file that was asked about; a file that is left out gets a gap. A batch checker adds the other
    /// files below the root in which it found errors, such as a package's.
    pub files: BTreeMap<RelPath, Observation>,
    /// Errors with no file, or in a file outside the root.
    pub project: Vec<Diagnostic>,
    /// `None` if the checker does not say, or stopped before it had read everything.
    pub inputs: Option<Inputs>,
    /// Set by a batch command that works in parts, of which a later run may leave some out.
    pub parts: Option<Parts>,
    /// This run left some out, so its time is not that of a whole run.
    pub is_abridged: bool,
}

/// The results of a run's parts, in a form that only its checker knows.
pub type Parts = Arc<dyn Any + Send + Sync>;

/// A run of the same checker on a tree that held still. Packages and all other unscanned inputs are as they were then.
#[derive(Clone)]
pub struct Earlier {
    pub parts: Parts,
    pub snapshot: Arc<Snapshot>,
    /// To the unit's inputs, since then.
    pub changes: Vec<Change>,
}

/// What a checker says that it read, by absolute paths as it saw them: ignored by git, under `node_modules` or
/// outside the repository too. It leaves out its private folder, and what its launch's identity covers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inputs {
    /// Files that it read, or looked for and did not find. For a folder here, the names in it count.
    pub files: BTreeSet<Utf8PathBuf>,
    /// Folders that it searches. Any file below them counts, if its unit may read one of that name.
    pub folders: BTreeSet<Utf8PathBuf>,
}
