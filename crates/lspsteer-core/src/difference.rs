//! Two snapshots side by side: what changed, and which old file each new one continues.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::mapping::Mapping;
use crate::moves::find_moves;
use crate::{Change, RelPath, Snapshot};

pub struct Difference {
    pub old: Arc<Snapshot>,
    pub new: Arc<Snapshot>,
    /// In path order.
    pub changes: Vec<Change>,
    moves: BTreeMap<RelPath, RelPath>,
}

impl Difference {
    pub fn new(old: Arc<Snapshot>, new: Arc<Snapshot>) -> Self {
        let changes = new.changes_since(&old);
        let moves = find_moves(&old, &new, &changes);
        Self { old, new, changes, moves }
    }

    /// The old file that `path` continues: itself, or the one that was moved there. `None` if it is new.
    /// A path that no scan lists, such as a package's file, continues itself.
    pub fn origin<'a>(&'a self, path: &'a RelPath) -> Option<&'a RelPath> {
        if self.old.contains(path) || !self.new.contains(path) { Some(path) } else { self.moves.get(path) }
    }

    /// Where a deleted file went, if it was moved.
    pub fn destination(&self, path: &RelPath) -> Option<&RelPath> {
        self.moves.iter().find(|(_, from)| *from == path).map(|(to, _)| to)
    }

    pub fn is_changed(&self, path: &RelPath) -> bool {
        self.changes.binary_search_by(|change| change.path.cmp(path)).is_ok()
    }

    /// The lines that were removed from `path` and those that were added, each with its number.
    pub fn changed_lines(&self, path: &RelPath) -> [Vec<(u32, &str)>; 2] {
        self.mapping(path).changed_lines()
    }

    /// The texts of `path` and of its origin, compared. A side that has no text counts as empty.
    pub(crate) fn mapping(&self, path: &RelPath) -> Mapping<'_> {
        let old = self.origin(path).and_then(|origin| self.old.text(origin));
        Mapping::new(old.map_or("", |text| text), self.new.text(path).map_or("", |text| text))
    }
}
