//! Finds the comments that a change added to silence a checker.

use crate::{ChangeKind, Difference, RelPath, Snapshot};

const MARKS: &[&str] = &[
    "@ts-ignore",
    "@ts-expect-error",
    "@ts-nocheck",
    "type: ignore",
    "type:ignore",
    "pyright: ignore",
    "pyright:ignore",
    "pyright: basic",
    "pyright: report",
    "ty: ignore",
    "svelte-ignore",
    "#[allow(",
    "#![allow(",
    "//go:build ignore",
    "@SuppressWarnings",
    "@diagnostic disable",
    "diagnostic ignored",
    "@sg-ignore",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suppression {
    pub path: RelPath,
    pub line: u32,
    pub mark: &'static str,
}

/// A mark counts as added only while the changed files hold more of it than before, so one that
/// was moved or reformatted does not.
pub fn added_suppressions(
    difference: &Difference,
    is_considered: impl Fn(&RelPath) -> bool,
) -> Vec<Suppression> {
    let changes: Vec<_> = difference.changes.iter().filter(|change| is_considered(&change.path)).collect();
    let count = |snapshot: &Snapshot, mark: &str| -> usize {
        changes
            .iter()
            .filter_map(|change| snapshot.text(&change.path))
            .map(|text| text.matches(mark).count())
            .sum()
    };
    let grown: Vec<_> = MARKS
        .iter()
        .copied()
        .filter(|mark| count(&difference.new, mark) > count(&difference.old, mark))
        .collect();
    let mut found = Vec::new();
    for change in changes.iter().filter(|change| !grown.is_empty() && change.kind != ChangeKind::Deleted) {
        let [removed, added] = difference.mapping(&change.path).changed_lines();
        for &mark in &grown {
            let kept = removed.iter().filter(|(_, text)| text.contains(mark)).count();
            let lines = added.iter().filter(|(_, text)| text.contains(mark)).skip(kept);
            found.extend(lines.map(|&(line, _)| Suppression { path: change.path.clone(), line, mark }));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn added(old: &str, new: &str) -> Vec<u32> {
        let snapshot = |text| Arc::new(Snapshot::of_texts([("a.py", text)]));
        added_suppressions(&Difference::new(snapshot(old), snapshot(new)), |_| true)
            .iter()
            .map(|found| found.line)
            .collect()
    }

    #[test]
    fn only_a_mark_that_was_not_there_is_named() {
        assert_eq!(added("a  # type: ignore\nb\n", "a  # type: ignore\nb  # type: ignore\n"), [2]);
        assert_eq!(added("a  # type: ignore\n", "b\nrenamed  # type: ignore\n"), [0; 0]);
    }
}
