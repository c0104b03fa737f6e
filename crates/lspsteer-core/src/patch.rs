//! A change to one file, which can be found in and taken out of other versions of that file.

use crate::merge::merge;
use crate::{ContentHash, Entry, RelPath, Snapshot};

#[derive(Clone, Debug)]
pub struct Patch {
    pub path: RelPath,
    /// `None` is a file that does not exist.
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

impl Patch {
    pub fn of_file(path: &RelPath, from: &Snapshot, to: &Snapshot) -> Self {
        let [before, after] = [from, to].map(|snapshot| snapshot.files().get(path).cloned());
        Self { path: path.clone(), before, after }
    }

    pub fn between(from: &Snapshot, to: &Snapshot) -> Vec<Self> {
        to.changes_since(from).iter().map(|change| Self::of_file(&change.path, from, to)).collect()
    }

    /// Whether applying it to the snapshot would add nothing.
    pub fn is_in(&self, snapshot: &Snapshot) -> bool {
        let entry = snapshot.files().get(&self.path);
        merge(self.before.as_ref(), entry, self.after.as_ref())
            .is_ok_and(|merged| hash(&merged) == snapshot.hash(&self.path))
    }

    pub fn is_empty(&self) -> bool {
        hash(&self.before) == hash(&self.after)
    }

    /// This change as it would be if `others`, oldest first, had never been made. `None` if nothing is left.
    pub fn without(mut self, others: &[Self]) -> Option<Self> {
        for other in others.iter().rev().filter(|other| other.path == self.path) {
            for side in [&mut self.before, &mut self.after] {
                if let Ok(undone) = merge(other.after.as_ref(), side.as_ref(), other.before.as_ref()) {
                    *side = undone;
                }
            }
        }
        (!self.is_empty()).then_some(self)
    }
}

fn hash(entry: &Option<Entry>) -> Option<ContentHash> {
    entry.as_ref().map(|entry| entry.hash)
}

/// Whether git has left both sides of a conflict in the file.
pub fn has_conflict_marks(snapshot: &Snapshot, path: &RelPath) -> bool {
    let has = |text: &str, mark| text.lines().any(|line| line.starts_with(mark));
    snapshot.text(path).is_some_and(|text| has(text, "<<<<<<< ") && has(text, ">>>>>>> "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(text: &str) -> Snapshot {
        Snapshot::of_texts([("a", text)])
    }

    fn patch(before: &str, after: &str) -> Patch {
        Patch::between(&tree(before), &tree(after)).remove(0)
    }

    #[test]
    fn a_patch_is_found_beside_other_changes_and_line_ends() {
        let patch = patch("a\nb\nc\n", "A\nb\nc\n");
        assert!(patch.is_in(&tree("A\r\nb\r\nC\r\n")));
        assert!(!patch.is_in(&tree("a\nb\nC\n")));
        assert!(!patch.is_in(&tree("Z\nb\nc\n")));
    }

    #[test]
    fn own_work_is_taken_out_of_a_merge_that_holds_it() {
        let own = [patch("a\nb\nc\n", "A\nb\nc\n")];
        assert!(patch("a\nb\nC\n", "A\nb\nC\n").without(&own).is_none());
        let rest = patch("a\nb\nc\n", "A\nb\nC\n").without(&own).unwrap();
        assert_eq!(hash(&rest.after), tree("a\nb\nC\n").hash(&rest.path));
    }
}
