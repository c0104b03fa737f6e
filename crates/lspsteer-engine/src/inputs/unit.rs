//! The one value that says what concerns a unit. It keys the caches, picks a check's units and filters a turn.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use lspsteer_checker::Unit;
use lspsteer_core::{Change, ChangeKind, ContentHash, RelPath, Snapshot};

use crate::state::unit_name;

/// Cheap to clone.
#[derive(Clone)]
pub(crate) struct UnitInputs {
    pub(crate) unit: Unit,
    pub(crate) name: Arc<str>,
    reported: Arc<Reported>,
}

/// What a unit's checker has read of the scanned files, in all its runs.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Reported {
    pub(super) files: BTreeSet<RelPath>,
    /// The folders of `files`. A new file below one can join those that were read, or take the place of one.
    pub(super) parents: BTreeSet<RelPath>,
    pub(super) searched: BTreeSet<RelPath>,
    /// The states on which it ran lately, by `fingerprint_of_read`. In another state it may read more.
    pub(super) states: VecDeque<ContentHash>,
}

impl UnitInputs {
    pub(super) fn new(unit: &Unit, reported: Arc<Reported>) -> Self {
        Self { unit: unit.clone(), name: unit_name(unit).into(), reported }
    }

    /// Whether a change to this file can change what the checker says, in some state of the other files.
    pub(crate) fn contains(&self, path: &RelPath) -> bool {
        self.is_foreseen(path) || self.reported.files.contains(path)
    }

    pub(crate) fn is_known_to_read(&self, path: &RelPath) -> bool {
        self.reported.files.contains(path) || self.unit.has(path)
    }

    pub(crate) fn changes(&self, old: &Snapshot, new: &Snapshot) -> Vec<Change> {
        let mut changes = new.changes_since(old);
        changes.retain(|change| self.contains(&change.path));
        changes
    }

    /// Whether the checker can say anything else about `new` than about `old`.
    pub(crate) fn is_concerned(&self, old: &Snapshot, new: &Snapshot) -> bool {
        let changes = self.changes(old, new);
        let is_noticed = |Change { path, kind }: &Change| {
            self.was_read(path) || (*kind != ChangeKind::Modified && self.is_near_read(path))
        };
        let has_run_on_these = || self.reported.states.contains(&self.fingerprint_of_read(new));
        self.have_stamps_changed(old, new)
            || changes.iter().any(is_noticed)
            || (!changes.is_empty() && !has_run_on_these())
    }

    /// Whether a checker could tell the two trees apart, or could have seen a write between them.
    pub(crate) fn have_moved(&self, old: &Snapshot, new: &Snapshot) -> bool {
        new.writes_since(old).iter().any(|change| self.contains(&change.path))
            || self.have_stamps_changed(old, new)
    }

    /// Whether packages, or other inputs that no snapshot holds, differ.
    pub(crate) fn have_stamps_changed(&self, old: &Snapshot, new: &Snapshot) -> bool {
        self.version(old) != self.version(new)
            || new.package_changes_since(old).any(|folder| self.unit.subproject.uses_packages(folder))
    }

    /// Of the inputs that are neither scanned nor told by a package folder's fingerprint.
    pub(crate) fn version(&self, snapshot: &Snapshot) -> Option<ContentHash> {
        snapshot.stamps().inputs.get(&*self.name).copied()
    }

    pub(crate) fn fingerprint_of_files(&self, snapshot: &Snapshot) -> ContentHash {
        let mut fingerprint = snapshot.fingerprint(|path| self.contains(path), |_| false);
        // A state that lacks such a file must differ from one whose fingerprint was taken before it was reported.
        let unforeseen = self.reported.files.iter().filter(|path| !self.is_foreseen(path));
        unforeseen.for_each(|path| fingerprint.toggle(path.as_str(), ContentHash::default()));
        fingerprint
    }

    pub(crate) fn fingerprint_of_stamps(&self, snapshot: &Snapshot) -> ContentHash {
        let used =
            snapshot.packages().iter().filter(|(folder, _)| self.unit.subproject.uses_packages(folder));
        let mut fingerprint = self.version(snapshot).unwrap_or_default();
        used.for_each(|(folder, hash)| fingerprint.toggle(folder.as_str(), *hash));
        fingerprint
    }

    pub(super) fn fingerprint_of_read(&self, snapshot: &Snapshot) -> ContentHash {
        let mut fingerprint = snapshot.fingerprint(|path| self.was_read(path), |_| false);
        let near = snapshot.files().keys().filter(|path| !self.was_read(path) && self.is_near_read(path));
        near.for_each(|path| fingerprint.toggle(path.as_str(), ContentHash::default()));
        fingerprint.toggle("", self.fingerprint_of_stamps(snapshot));
        fingerprint
    }

    fn is_foreseen(&self, path: &RelPath) -> bool {
        self.unit.subproject.may_read(path) || self.unit.subproject.always_reads(path)
    }

    fn was_read(&self, path: &RelPath) -> bool {
        let (subproject, Reported { files, searched, .. }) = (&self.unit.subproject, &*self.reported);
        let is_searched = || subproject.may_read(path) && searched.iter().any(|folder| path.is_in(folder));
        subproject.always_reads(path) || files.contains(path) || is_searched()
    }

    fn is_near_read(&self, path: &RelPath) -> bool {
        self.unit.subproject.may_read(path)
            && path.ancestors().any(|above| self.reported.parents.contains(&above))
    }
}
