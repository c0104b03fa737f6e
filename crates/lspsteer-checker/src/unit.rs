//! A checker in a folder, and what its ecosystem knows about that folder.

use std::collections::BTreeSet;
use std::sync::Arc;

use lspsteer_core::{Diagnostic, Difference, Finding, Gap, RelPath, Snapshot};

use crate::{Host, Hovers, Inquiry, Launch, Readiness, Role};

/// One checker in one folder. Cheap to clone.
#[derive(Clone)]
pub struct Unit {
    pub language: String,
    /// Tells the unit from others in its folder. For a language's own type checker, it is the language.
    pub checker: String,
    pub folder: RelPath,
    /// What the checker answers for, in path order: sources, and the configs that can have errors.
    pub files: Arc<[RelPath]>,
    pub subproject: Arc<dyn Subproject>,
}

/// The files whose diagnostics provably cannot differ. Whatever it does not name is reached.
pub type Unaffected = BTreeSet<RelPath>;

/// When a unit is asked, and what its answer weighs. In order of preference for look-ups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Duty {
    /// It only gives notes and look-ups. Another unit has the verdict on its files.
    Notes,
    Checker,
    /// It has a part in verdicts, if it is installed, and in notes only for a file that nothing else checks.
    Linter,
}

/// What a finding means to the project's own check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    Full,
    /// The check may accept it. A new one is neither blamed nor passed.
    Unknown,
    /// It is only the opinion of a checker that the project does not use.
    Advice,
}

impl Weight {
    pub fn full_if(counts: bool) -> Self {
        if counts { Self::Full } else { Self::Advice }
    }
}

/// An ecosystem's side of a unit. The predicates on paths are asked about every file of a snapshot, so they
/// must be cheap. The other methods may block.
pub trait Subproject: Send + Sync {
    /// Whether the path is a source file of the unit's language, wherever it lies.
    fn is_source(&self, path: &RelPath) -> bool;

    /// Whether a change to this file concerns the unit, whatever its checker says that it read: a source in
    /// its folder, which it may not have seen yet, or a config or lockfile.
    fn always_reads(&self, path: &RelPath) -> bool;

    /// Whether the checker could read this file. It stands in for the [`Inputs`](crate::Inputs) until a checker
    /// has reported them, and picks the files that count in the folders that they name.
    fn may_read(&self, path: &RelPath) -> bool;

    /// Whether the file pins packages that are installed in one place for all commits. A baseline with another
    /// version of it can then only be approximated.
    fn is_lockfile(&self, _path: &RelPath) -> bool {
        false
    }

    /// Whether the checker reads this key of `Snapshot::packages`.
    fn uses_packages(&self, _folder: &RelPath) -> bool {
        false
    }

    /// Finds the program for a role. `None` if this kind of unit has no such role; a gap if it should have.
    /// Every unit has a server or a judge.
    fn locate(&self, unit: &Unit, role: Role, host: &Host<'_>) -> Option<Result<Launch, Gap>>;

    /// Early cutoff. `changed` holds every input that was created, modified or deleted, and is not empty.
    /// Installed packages are the same in both snapshots.
    fn unaffected(&self, _unit: &Unit, _old: &Snapshot, _new: &Snapshot, _changed: &[RelPath]) -> Unaffected {
        Unaffected::new()
    }

    /// As `unaffected`, given what the server has shown so far. The change only modifies sources.
    fn inquire(
        &self,
        _unit: &Unit,
        _snapshots: [&Snapshot; 2],
        _changed: &[RelPath],
        _hovers: &Hovers,
    ) -> Inquiry {
        Inquiry::default()
    }

    /// The files of `old` that the difference between its lockfiles and those of `new` cannot reach. Today's
    /// packages give those files the same diagnostics as `old`'s did.
    fn unaffected_by_packages(&self, _old: &Snapshot, _new: &Snapshot, _host: &Host<'_>) -> Unaffected {
        Unaffected::new()
    }

    /// Whether this change can cause errors that the judge reports and the server does not.
    fn is_beyond_server(&self, _old: &Snapshot, _new: &Snapshot, _changed: &[RelPath]) -> bool {
        false
    }

    /// Whether the checker finds such a diagnostic only once certain other errors are gone.
    fn is_found_late(&self, _diagnostic: &Diagnostic) -> bool {
        false
    }

    fn duty(&self) -> Duty {
        Duty::Checker
    }

    fn weight(&self, _finding: &Finding, _difference: &Difference) -> Weight {
        Weight::Full
    }

    /// What is missing or out of date on the disk, which holds `new`.
    fn readiness(&self, _unit: &Unit, _old: &Snapshot, _new: &Snapshot, _host: &Host<'_>) -> Readiness {
        Readiness::default()
    }

    /// Does now, while nobody waits, the work that would make the first `unaffected` slow, or that lets it name more.
    fn prepare(&self, _unit: &Unit, _snapshot: &Snapshot, _host: &Host<'_>) {}
}

impl Unit {
    /// Whether the checker answers for the file.
    pub fn has(&self, path: &RelPath) -> bool {
        self.files.binary_search(path).is_ok()
    }

    pub fn is_source(&self, path: &RelPath) -> bool {
        self.subproject.is_source(path)
    }

    /// Among a file's units, the least is asked for types and look-ups.
    pub fn preference(&self) -> impl Ord + use<> {
        (self.subproject.duty(), self.checker != self.language)
    }

    /// Blocks.
    pub fn locate(&self, role: Role, host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        self.subproject.locate(self, role, host)
    }
}
