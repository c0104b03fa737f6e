//! Keeps the values in files that git ignores out of notes and bug reports. People put secrets there.

use std::collections::BTreeSet;
use std::ops::{Bound, Range};

use crate::Snapshot;

/// A larger file is a program's output.
const LARGEST_FILE: usize = 64 << 10;
const SHORTEST_VALUE: usize = 4;

pub struct IgnoredValues<'a> {
    snapshot: &'a Snapshot,
    values: BTreeSet<&'a str>,
}

impl<'a> IgnoredValues<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let texts = snapshot
            .files()
            .iter()
            .filter(|(path, entry)| entry.is_generated && !path.file_name().contains(".d."));
        let texts =
            texts.filter_map(|(path, _)| snapshot.text(path)).filter(|text| text.len() <= LARGEST_FILE);
        let values = texts.flat_map(|text| literals(text).map(|range| &text[range])).collect();
        Self { snapshot, values }
    }

    /// Replaces each string and long number that only ignored files have.
    pub fn mask(&self, text: &mut String) {
        if self.values.is_empty() {
            return;
        }
        let hidden: Vec<_> = literals(text).filter(|range| self.is_private(&text[range.clone()])).collect();
        let (mut masked, mut done) = (String::new(), 0);
        for range in hidden {
            if range.start >= done {
                masked += &text[done..range.start];
                masked.push('…');
                done = range.end;
            }
        }
        *text = masked + &text[done..];
    }

    fn is_private(&self, literal: &str) -> bool {
        // Checkers cut long values short.
        let start = literal.trim_end_matches(['…', '.']);
        let is_it = |value: &&str| *value == literal || (start != literal && value.starts_with(start));
        let mut tracked = self
            .snapshot
            .files()
            .values()
            .filter(|entry| !entry.is_generated)
            .filter_map(|entry| entry.bytes());
        start.len() >= SHORTEST_VALUE
            && self.values.range::<str, _>((Bound::Included(start), Bound::Unbounded)).take(2).any(is_it)
            && !tracked.any(|bytes| memchr::memmem::find(bytes, start.as_bytes()).is_some())
    }
}

/// What stands between any two quotation marks on a line, or after the last, and each run of digits in the rest.
fn literals(text: &str) -> impl Iterator<Item = Range<usize>> {
    let range = move |part: &str| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        start..start + part.len()
    };
    let pieces = text.lines().flat_map(|line| line.split(['"', '\'', '`']).enumerate());
    let parts = pieces.flat_map(|(index, piece)| {
        let is_value = index > 0
            && piece.starts_with(|first: char| !first.is_whitespace() && !".,;:)]}".contains(first));
        let numbers = piece
            .split(|character: char| !character.is_alphanumeric())
            .filter(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
        is_value.then(|| piece.trim_end_matches('\\')).into_iter().chain(numbers)
    });
    parts.filter(|part| part.len() >= SHORTEST_VALUE).map(range)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Entry, RelPath};

    #[test]
    fn only_values_that_no_tracked_file_has_are_masked() {
        let text = "key = 'made-up-secret'\npin = 90210\nmode = \"debug\"\n";
        let ignored = Entry { is_generated: true, ..Entry::of_text(text.into()) };
        let snapshot = Snapshot::of_texts([("a.py", "mode = 'debug'")])
            .with([(RelPath::new("b.py").unwrap(), Some(ignored))]);
        let mut note =
            r#"key: "Literal['made-up-secret']", \"made-up-secret\", 'made-up…', 90210, 'debug'"#.to_owned();
        IgnoredValues::of(&snapshot).mask(&mut note);
        assert_eq!(note, r#"key: "Literal['…']", \"…\", '…', …, 'debug'"#);
    }
}
