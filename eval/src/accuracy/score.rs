//! What an edit truly introduced, and how far a report is from that.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::checker::{Answer, Error, folder};
use crate::seeded::change::{Change, offset};

/// The checker's errors after an edit, less those that were there before at the same byte with the same
/// code.
pub(super) struct Truth<'a> {
    pub(super) introduced: Vec<&'a Error>,
    change: &'a Change<'a>,
    before: &'a Answer,
    after: &'a Answer,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Score {
    pub(super) missed: usize,
    pub(super) false_errors: usize,
    pub(super) false_clean: bool,
    pub(super) incomplete: bool,
}

impl Score {
    pub(super) fn is_exact(self) -> bool {
        self == Self::default()
    }
}

impl<'a> Truth<'a> {
    pub(super) fn new(change: &'a Change<'a>, before: &'a Answer, after: &'a Answer) -> Self {
        let mut excuses = BTreeMap::<_, Vec<_>>::new();
        for old in &before.errors {
            let place = if change.files.contains_key(&old.path) {
                let text = change.committed.get(&old.path).map_or("", String::as_str);
                change.follow(&old.path, offset(text, old.line, old.column))
            } else {
                let at = untouched_offset(old);
                Some((old.path.clone(), at..at + 1))
            };
            if let Some((path, bytes)) = place {
                excuses.entry((path, &old.code)).or_default().push(bytes);
            }
        }
        let is_new = |error: &&'a Error| {
            let at = current_offset(change, error);
            let candidates = excuses.entry((error.path.clone(), &error.code)).or_default();
            candidates
                .iter()
                .position(|bytes| bytes.contains(&at))
                .map(|index| candidates.remove(index))
                .is_none()
        };
        Self { introduced: after.errors.iter().filter(is_new).collect(), change, before, after }
    }

    /// The errors that `reported` lacks, and those that it should not have. They are compared by file and
    /// line, since a server and its compiler underline different parts of one expression.
    pub(super) fn compare<'b>(
        &self,
        reported: impl IntoIterator<Item = &'b Error>,
    ) -> (Vec<&'a Error>, Vec<&'b Error>) {
        let mut missed = self.introduced.clone();
        let is_false = |error: &&Error| {
            let same_line = |other: &&Error| other.path == error.path && other.line == error.line;
            let found = missed.iter().position(|other| same_line(other) && other.column == error.column);
            let found = found.or_else(|| missed.iter().position(same_line));
            // The Go compiler prints a message once for a line, however often it applies there.
            let is_repeat = error.path.ends_with(".go")
                && self.introduced.iter().any(|other| same_line(other) && other.message == error.message);
            found.map(|index| missed.remove(index)).is_none()
                && !is_repeat
                && !self.after.unreached.contains(folder(&error.path))
        };
        let false_errors = reported.into_iter().filter(is_false).collect();
        (missed, false_errors)
    }

    pub(super) fn score<'b>(&self, reported: impl IntoIterator<Item = &'b Error>, is_clean: bool) -> Score {
        let (missed, false_errors) = self.compare(reported);
        let false_clean = is_clean && !self.introduced.is_empty();
        Score { missed: missed.len(), false_errors: false_errors.len(), false_clean, incomplete: false }
    }

    /// The scores of three simpler methods, in the order of `RIVALS`.
    pub(super) fn rivals(&self) -> [Score; 3] {
        [self.on_changed_lines(), self.in_edited_files(), self.by_message()]
            .map(|found| self.score(found.iter().copied(), found.is_empty()))
    }

    fn in_edited_files(&self) -> Vec<&'a Error> {
        self.after.errors.iter().filter(|error| self.change.files.contains_key(&error.path)).collect()
    }

    fn on_changed_lines(&self) -> Vec<&'a Error> {
        let written = self.change.written();
        let is_on_changed_line = |error: &&Error| {
            let text = self.change.text(&error.path).unwrap_or_default();
            let (start, end) = (offset(text, error.line, 1), offset(text, error.line + 1, 1));
            written.iter().any(|(path, bytes)| *path == error.path && bytes.start < end && start < bytes.end)
        };
        self.in_edited_files().into_iter().filter(is_on_changed_line).collect()
    }

    /// Where several errors have one message, this method is credited with picking the new one.
    fn by_message(&self) -> Vec<&'a Error> {
        let mut old = BTreeMap::<_, usize>::new();
        for error in &self.before.errors {
            *old.entry((&error.path, &error.message)).or_default() += 1;
        }
        let mut errors: Vec<_> = self.after.errors.iter().collect();
        errors.sort_by_cached_key(|error| self.introduced.binary_search(error).is_ok());
        errors.retain(|error| {
            let excuses = old.entry((&error.path, &error.message)).or_default();
            std::mem::replace(excuses, excuses.saturating_sub(1)) == 0
        });
        errors
    }
}

pub(super) const RIVALS: [&str; 3] =
    ["Changed lines only", "Edited files only", "Batch output diffed by message"];

fn current_offset(change: &Change<'_>, error: &Error) -> usize {
    match change.files.get(&error.path) {
        Some(text) => offset(text.as_deref().unwrap_or_default(), error.line, error.column),
        None => untouched_offset(error),
    }
}

/// In a file that did not change, any number that tells positions apart will do.
fn untouched_offset(error: &Error) -> usize {
    error.line << 20 | error.column
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seeded::change::Operation;

    fn answer(errors: &[(&str, usize, &str)]) -> Answer {
        let error = |&(path, line, message): &(&str, usize, &str)| Error {
            path: path.into(),
            line,
            column: 1,
            code: "1".into(),
            message: message.into(),
        };
        Answer { errors: errors.iter().map(error).collect(), unreached: ["far".to_owned()].into() }
    }

    #[test]
    fn each_method_is_scored_against_the_errors_that_did_not_just_move() {
        let committed = BTreeMap::from([("a".to_owned(), "old\n".to_owned())]);
        let mut change = Change::none(&committed);
        change.apply(Operation::Splice("a".into(), vec![(0..0, "new\n".into())]));
        let before = answer(&[("a", 1, "x"), ("b", 1, "was")]);
        let after = answer(&[("a", 1, "x"), ("a", 2, "x"), ("b", 1, "drifted"), ("b", 5, "y")]);
        let truth = Truth::new(&change, &before, &after);
        assert_eq!(truth.introduced, [&after.errors[0], &after.errors[3]]);
        assert_eq!(truth.rivals().map(|score| (score.missed, score.false_errors)), [(1, 0), (1, 1), (0, 1)]);
        assert!(
            truth.score(&answer(&[("a", 1, ""), ("b", 5, ""), ("far/c", 1, "")]).errors, false).is_exact()
        );
        assert_eq!(truth.score([], true), Score { missed: 2, false_clean: true, ..Score::default() });
    }
}
