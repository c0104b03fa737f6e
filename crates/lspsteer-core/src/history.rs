//! What changed during a turn, step by step, and whose each step was.
//!
//! A step keeps only what it replaced, so a long turn in a large project stays small, and whatever
//! no step covers (a pull, files that no checker reads) is part of the baseline by itself.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::merge::merge;
use crate::{ContentHash, Entry, Lines, Patch, RelPath, Snapshot, Stamps};

/// Beyond this, the oldest steps are joined, and what they broke has no known owner.
const MOST_STEPS: usize = 64;

/// Seen from one session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Session,
    Unknown,
    Other,
}

#[derive(Clone, Debug)]
pub struct History {
    /// The tree after the last step.
    pub latest: Arc<Snapshot>,
    pub steps: Vec<Step>,
    /// The lines on either side of a conflict with what git brought in. The baseline can hold only one side.
    pub disputed: BTreeSet<ContentHash>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub owner: Owner,
    /// Each changed file as it was before the step; `None` if it did not exist.
    pub before: BTreeMap<RelPath, Option<Entry>>,
    /// The stamps before the step, if it changed them.
    pub stamps_before: Option<Stamps>,
}

/// A tool call that is running, and may write.
#[derive(Clone, Copy, Debug)]
pub struct Window<'a> {
    pub session: &'a str,
    pub subagent: Option<&'a str>,
    /// The files that an editing tool named. Empty if the tool may write anywhere.
    pub files: &'a [RelPath],
}

/// Who made a change to `path` (or, for `None`, to the installed packages) while `windows` were open.
pub fn owner_of(path: Option<&RelPath>, session: &str, windows: &[Window]) -> Owner {
    let named: Vec<_> =
        windows.iter().filter(|window| path.is_some_and(|path| window.files.contains(path))).collect();
    let could_write = |window: &&Window| window.session == session && window.files.is_empty();
    if named.is_empty() && !windows.iter().any(|window| could_write(&window)) {
        return Owner::Other;
    }
    let claimants = if named.is_empty() { windows.iter().collect() } else { named };
    match claimants.iter().filter(|window| window.session == session).count() {
        0 => Owner::Other,
        own if own == claimants.len() => Owner::Session,
        _ => Owner::Unknown,
    }
}

impl History {
    pub fn new(baseline: Arc<Snapshot>) -> Self {
        Self { latest: baseline, steps: Vec::new(), disputed: BTreeSet::new() }
    }

    pub fn baseline(&self) -> Arc<Snapshot> {
        self.before_step(0)
    }

    pub fn before_step(&self, index: usize) -> Arc<Snapshot> {
        let Some(steps) = self.steps.get(index..).filter(|steps| !steps.is_empty()) else {
            return self.latest.clone();
        };
        let snapshot = self.latest.with(steps.iter().rev().flat_map(|step| step.before.clone()));
        Arc::new(match steps.iter().find_map(|step| step.stamps_before.clone()) {
            Some(stamps) => snapshot.with_stamps(stamps),
            None => snapshot,
        })
    }

    /// Whether the session changed anything, or may have.
    pub fn may_have_changed(&self) -> bool {
        self.steps.iter().any(|step| step.owner != Owner::Other)
    }

    pub fn is_changed_by_session(&self, path: &RelPath) -> bool {
        self.steps.iter().any(|step| step.owner == Owner::Session && step.before.contains_key(path))
    }

    pub fn is_disputed(&self, path: &RelPath, line: u32) -> bool {
        let text = self.latest.text(path).filter(|_| !self.disputed.is_empty());
        text.is_some_and(|text| self.disputed.contains(&line_key(path, Lines::new(text).line(line))))
    }

    /// Moves the baseline by changes that git made on the way to `now`, leaving the rest for `advance`.
    /// Returns how many files were taken in.
    pub fn take_in(&mut self, now: &Snapshot, patches: impl IntoIterator<Item = Patch>) -> usize {
        let mut taken = Vec::new();
        for Patch { path, before: base, after: theirs } in patches {
            // `git reset --soft` moves the branch and leaves the files.
            if self.latest.hash(&path) == now.hash(&path) {
                continue;
            }
            let mut apply = |ours: Option<&Entry>| {
                merge(base.as_ref(), ours, theirs.as_ref()).unwrap_or_else(|_| {
                    for bytes in [ours, theirs.as_ref()].into_iter().flatten().filter_map(Entry::bytes) {
                        self.disputed
                            .extend(String::from_utf8_lossy(bytes).lines().map(|line| line_key(&path, line)));
                    }
                    theirs.clone()
                })
            };
            for before in self.steps.iter_mut().filter_map(|step| step.before.get_mut(&path)) {
                *before = apply(before.as_ref());
            }
            let merged = apply(self.latest.files().get(&path));
            taken.push((path, merged));
        }
        let count = taken.len();
        self.latest = Arc::new(self.latest.with(taken));
        count
    }

    /// The file as the baseline and the others' steps alone would have it.
    pub fn without_session(&self, path: &RelPath) -> Option<Entry> {
        let steps: Vec<_> = self
            .steps
            .iter()
            .filter_map(|step| Some((step.owner, step.before.get(path)?.as_ref())))
            .collect();
        let afters = steps.iter().skip(1).map(|(_, before)| *before).chain([self.latest.files().get(path)]);
        let first = steps.first().map_or(self.latest.files().get(path), |(_, before)| *before).cloned();
        let others = steps.iter().zip(afters).filter(|((owner, _), _)| *owner == Owner::Other);
        others
            .fold(first, |entry, ((_, before), after)| merge(*before, entry.as_ref(), after).unwrap_or(entry))
    }

    /// For each file that is again as it was before its last step, forgets that step: a stash was made and popped.
    pub fn take_back(&mut self, now: &Snapshot, paths: &[RelPath]) {
        let mut returned = Vec::new();
        for path in paths {
            let Some(step) = self.steps.iter_mut().rfind(|step| step.before.contains_key(path)) else {
                continue;
            };
            if step.before[path].as_ref().map(|entry| entry.hash) == now.hash(path) {
                returned.extend(step.before.remove_entry(path));
            }
        }
        self.latest = Arc::new(self.latest.with(returned));
    }

    /// Records what changed up to `now` in the files that `is_input` accepts and in the installed
    /// packages. Returns the owners of the steps that this took.
    pub fn advance(
        &mut self,
        now: Arc<Snapshot>,
        is_input: impl Fn(&RelPath) -> bool,
        owner_of: impl Fn(Option<&RelPath>) -> Owner,
    ) -> Vec<Owner> {
        // The session's step goes first, so an error that needs another party's change too is not its own.
        let mut steps: BTreeMap<Owner, Step> = BTreeMap::new();
        let empty = |owner| Step { owner, before: BTreeMap::new(), stamps_before: None };
        for change in now.changes_since(&self.latest).into_iter().filter(|change| is_input(&change.path)) {
            let owner = owner_of(Some(&change.path));
            let before = self.latest.files().get(&change.path).cloned();
            steps.entry(owner).or_insert_with(|| empty(owner)).before.insert(change.path, before);
        }
        if now.stamps() != self.latest.stamps() {
            let owner = owner_of(None);
            steps.entry(owner).or_insert_with(|| empty(owner)).stamps_before =
                Some(self.latest.stamps().clone());
        }
        self.latest = now;
        let owners = steps.keys().copied().collect();
        for step in steps.into_values() {
            match self.steps.last_mut() {
                Some(last) if last.owner == step.owner => last.absorb(step),
                _ => self.steps.push(step),
            }
        }
        while self.steps.len() > MOST_STEPS {
            let second = self.steps.remove(1);
            self.steps[0].absorb(second);
            self.steps[0].owner = Owner::Unknown;
        }
        owners
    }
}

fn line_key(path: &RelPath, line: &str) -> ContentHash {
    ContentHash::of(format!("{path}\0{}", line.trim()).as_bytes())
}

impl Step {
    fn absorb(&mut self, later: Self) {
        for (path, entry) in later.before {
            self.before.entry(path).or_insert(entry);
        }
        self.stamps_before = self.stamps_before.take().or(later.stamps_before);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(name: &str) -> RelPath {
        RelPath::new(name).unwrap()
    }

    fn tree(a: &str, b: &str) -> Arc<Snapshot> {
        Arc::new(Snapshot::of_texts([("a", a), ("b", b)]))
    }

    #[test]
    fn where_sessions_overlap_only_named_files_have_an_owner() {
        let named = [path("a")];
        let window = |session, files| Window { session, subagent: None, files };
        let (edit, shell, their_shell) = (window("me", &named[..]), window("me", &[]), window("them", &[]));
        let owner = |name, windows: &[Window]| owner_of(Some(&path(name)), "me", windows);
        assert_eq!(owner("a", &[]), Owner::Other);
        assert_eq!(owner("b", &[shell]), Owner::Session);
        assert_eq!(owner("b", &[edit]), Owner::Other);
        assert_eq!(owner("a", &[edit, their_shell]), Owner::Session);
        assert_eq!(owner("b", &[shell, their_shell]), Owner::Unknown);
        assert_eq!(owner("a", &[shell, window("them", &named)]), Owner::Other);
    }

    #[test]
    fn every_earlier_tree_can_be_rebuilt() {
        let mut history = History::new(tree("1", "1"));
        for (now, owner) in [
            (tree("2", "1"), Owner::Session),
            (tree("3", "1"), Owner::Session),
            (tree("4", "2"), Owner::Other),
        ] {
            history.advance(now, |_| true, |_| owner);
        }
        let trees = [0, 1, 2].map(|index| history.before_step(index).id());
        assert_eq!(trees, [tree("1", "1").id(), tree("3", "1").id(), tree("4", "2").id()]);
    }

    #[test]
    fn a_pull_moves_the_baseline_and_leaves_the_sessions_edit_out_of_it() {
        let mut history = History::new(tree("x\ny\nz\n", "1"));
        history.advance(tree("MINE\ny\nz\n", "1"), |_| true, |_| Owner::Session);
        let now = tree("MINE\ny\nPULLED\n", "2");
        let pulled = tree("x\ny\nPULLED\n", "2");
        assert_eq!(history.take_in(&now, Patch::between(&tree("x\ny\nz\n", "1"), &pulled)), 2);
        assert_eq!(history.advance(now, |_| true, |_| Owner::Session), []);
        assert_eq!(history.baseline().id(), pulled.id());
        assert!(history.disputed.is_empty());
    }

    #[test]
    fn a_file_that_comes_back_keeps_its_owner() {
        let mut history = History::new(tree("1", "1"));
        history.advance(tree("theirs", "1"), |_| true, |_| Owner::Other);
        history.advance(tree("1", "1"), |_| true, |_| Owner::Session);
        history.take_back(&tree("theirs", "1"), &[path("a")]);
        assert_eq!(history.advance(tree("theirs", "1"), |_| true, |_| Owner::Session), []);
        assert!(!history.is_changed_by_session(&path("a")));
    }
}
