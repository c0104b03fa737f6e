//! A change that knows exactly where it moved every byte, so the oracle needs no diff.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::project::Files;

#[derive(Clone, Debug)]
pub(crate) enum Operation {
    /// Replaces ranges of a file. They are in order and do not overlap.
    Splice(String, Vec<(Range<usize>, String)>),
    Move(String, String),
    Delete(String),
}

/// The committed files, and all that has been done to them.
#[derive(Clone)]
pub(crate) struct Change<'a> {
    pub(crate) committed: &'a BTreeMap<String, String>,
    pub(crate) files: Files,
    operations: Vec<Operation>,
}

impl<'a> Change<'a> {
    pub(crate) fn none(committed: &'a BTreeMap<String, String>) -> Self {
        Self { committed, files: Files::new(), operations: Vec::new() }
    }

    pub(crate) fn text(&self, path: &str) -> Option<&str> {
        self.files.get(path).map_or(self.committed.get(path), Option::as_ref).map(String::as_str)
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        let created = self.files.keys().filter(|path| !self.committed.contains_key(*path));
        self.committed.keys().chain(created).map(String::as_str).filter(|path| self.text(path).is_some())
    }

    pub(crate) fn apply(&mut self, operation: Operation) {
        match &operation {
            Operation::Splice(path, splices) => {
                let (old, mut new, mut from) = (self.text(path).unwrap_or_default(), String::new(), 0);
                for (range, text) in splices {
                    new.extend([&old[from..range.start], text]);
                    from = range.end;
                }
                new.push_str(&old[from..]);
                self.files.insert(path.clone(), Some(new));
            }
            Operation::Move(from, to) => {
                self.files.insert(to.clone(), self.text(from).map(str::to_owned));
                self.files.insert(from.clone(), None);
            }
            Operation::Delete(path) => drop(self.files.insert(path.clone(), None)),
        }
        self.operations.push(operation);
    }

    /// Where a committed byte is now. One that was replaced may be anywhere in its replacement.
    pub(crate) fn follow(&self, path: &str, offset: usize) -> Option<(String, Range<usize>)> {
        follow(&self.operations, path, offset..offset + 1)
    }

    /// The text that was written, where it is now.
    pub(crate) fn written(&self) -> Vec<(String, Range<usize>)> {
        let mut written = Vec::new();
        for (index, operation) in self.operations.iter().enumerate() {
            let Operation::Splice(path, splices) = operation else { continue };
            let (mut added, mut removed) = (0, 0);
            for (range, text) in splices {
                let start = range.start + added - removed;
                written.extend(follow(&self.operations[index + 1..], path, start..start + text.len().max(1)));
                (added, removed) = (added + text.len(), removed + range.len());
            }
        }
        written
    }
}

fn follow(operations: &[Operation], path: &str, mut bytes: Range<usize>) -> Option<(String, Range<usize>)> {
    let mut path = path;
    for operation in operations {
        match operation {
            Operation::Splice(edited, splices) if edited == path => {
                bytes = follow_byte(splices, bytes.start).start..follow_byte(splices, bytes.end - 1).end;
            }
            Operation::Move(from, to) if from == path => path = to,
            Operation::Delete(deleted) if deleted == path => return None,
            _ => {}
        }
    }
    Some((path.to_owned(), bytes))
}

fn follow_byte(splices: &[(Range<usize>, String)], offset: usize) -> Range<usize> {
    let (mut added, mut removed) = (0, 0);
    for (range, text) in splices.iter().take_while(|(range, _)| range.start <= offset) {
        if offset < range.end {
            let start = range.start + added - removed;
            return start..start + text.len().max(1);
        }
        (added, removed) = (added + text.len(), removed + range.len());
    }
    offset + added - removed..offset + added - removed + 1
}

/// The byte at a line and a UTF-16 column, both counted from 1.
pub(crate) fn offset(text: &str, line: usize, column: usize) -> usize {
    let start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
    let mut units = 0;
    let within = text[start..].chars().take_while(|character| {
        units += character.len_utf16();
        units < column
    });
    start + within.map(char::len_utf8).sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_are_followed_through_splices_and_moves() {
        let committed = BTreeMap::from([("a".to_owned(), "one two six".to_owned())]);
        let mut change = Change::none(&committed);
        change.apply(Operation::Splice("a".into(), vec![(0..0, "# ".into()), (4..7, "2".into())]));
        change.apply(Operation::Move("a".into(), "b".into()));
        assert_eq!((change.text("a"), change.text("b")), (None, Some("# one 2 six")));
        let follow = |offset| change.follow("a", offset).unwrap();
        assert_eq!([0, 5, 8].map(follow), [2..3, 6..7, 8..9].map(|bytes| ("b".to_owned(), bytes)));
        assert_eq!(change.written(), [0..2, 6..7].map(|bytes| ("b".to_owned(), bytes)));
        change.apply(Operation::Delete("b".into()));
        assert_eq!(change.follow("a", 0), None);
    }

    #[test]
    fn columns_count_utf16_units() {
        assert_eq!(offset("a\n🍜é x", 2, 5), 9);
    }
}
