//! A text's functions, classes and other blocks, as its indentation shows them, and what an edit did to
//! each. It parses no language. Code that is not indented is all in one block, the file.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range as Span;

use crate::Lines;
use crate::text::is_word_character;

/// A line that starts with one of these declares nothing: what is under it belongs to the block around it.
const CONTROL_WORDS: [&str; 22] = [
    "if", "else", "elif", "for", "while", "do", "loop", "try", "catch", "except", "finally", "with",
    "switch", "match", "select", "case", "default", "return", "yield", "throw", "raise", "await",
];

/// One version of a file. Rows are lines, counted from 0.
pub(crate) struct Blocks<'a> {
    rows: Vec<Row<'a>>,
    keys: HashSet<Key>,
    /// By header, and last for the file. All are about the same other version.
    edits: Vec<OnceCell<BlockEdit>>,
}

/// The hash of a line without its white space.
pub(crate) type Key = u64;

struct Row<'a> {
    text: &'a str,
    /// `None` for a line without a word, such as `}`.
    key: Option<Key>,
    /// The header of the innermost block that holds it.
    header: Option<usize>,
    /// Where the block that it heads ends.
    end: usize,
}

/// How a block differs from its counterpart in the file's other version.
pub(crate) struct BlockEdit {
    pub(crate) has_counterpart: bool,
    pub(crate) only_here: HashSet<Key>,
    /// Rows of the other version.
    only_there: Vec<usize>,
}

/// A line, seen from either version of its file.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    here: &'a Blocks<'a>,
    there: &'a Blocks<'a>,
    row: usize,
}

impl<'a> Blocks<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let lines = Lines::new(text);
        let mut rows: Vec<Row<'a>> = Vec::new();
        let mut open: Vec<(usize, usize)> = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            let (text, indent) = (line.trim(), line.len() - line.trim_start().len());
            // A comment, a `{` or the `)` that ends a long signature neither opens nor closes a block.
            let is_statement = text.starts_with(is_word_character);
            while let Some((header, _)) = open.pop_if(|(_, outer)| is_statement && *outer >= indent) {
                rows[header].end = index;
            }
            let header = open.iter().rfind(|(_, outer)| *outer < indent).map(|(header, _)| *header);
            rows.push(Row { text, key: key(text), header, end: lines.count() as usize });
            if is_statement && !CONTROL_WORDS.contains(&lead(text)) {
                open.push((index, indent));
            }
        }
        let edits = std::iter::repeat_with(OnceCell::new).take(rows.len() + 1).collect();
        Self { keys: rows.iter().filter_map(|row| row.key).collect(), rows, edits }
    }

    fn headers(&self, innermost: Option<usize>) -> impl Iterator<Item = &Row<'a>> {
        std::iter::successors(innermost, |&row| self.rows[row].header).map(|row| &self.rows[row])
    }

    fn inside(&self, header: Option<usize>) -> Span<usize> {
        header.map_or(0..self.rows.len(), |header| header + 1..self.rows[header].end)
    }

    fn neighbours(&self, row: usize) -> [Option<Key>; 2] {
        let (above, below) = (&self.rows[..row], &self.rows[row + 1..]);
        [above.iter().rev().find_map(|row| row.key), below.iter().find_map(|row| row.key)]
    }
}

impl<'a> Site<'a> {
    pub(crate) fn new(here: &'a Blocks<'a>, there: &'a Blocks<'a>, line: u32) -> Self {
        Self { here, there, row: (line as usize).clamp(1, here.rows.len()) - 1 }
    }

    pub(crate) fn key(self) -> Option<Key> {
        self.here.rows[self.row].key
    }

    /// Whether the line is more than a part of a block: it is at the top level, or a whole block itself.
    pub(crate) fn stands_alone(self) -> bool {
        self.header().is_none() || self.here.rows[self.row].text.ends_with('}')
    }

    /// Whether `other` is in this file's other version, and in the counterpart of this line's block.
    pub(crate) fn is_in_same_block(self, other: Self) -> bool {
        std::ptr::eq(self.there, other.here) && self.is_counterpart(other.header())
    }

    /// Whether the two lines are in one block, or in two of which one holds the other.
    pub(crate) fn is_nested_with(self, other: Self) -> bool {
        let [own, others] = [self, other].map(|site| site.here.headers(site.header()).collect::<Vec<_>>());
        own.iter().rev().zip(others.iter().rev()).all(|(own, other)| self.is_same_header(own, other))
    }

    pub(crate) fn block_name(self) -> Option<&'a str> {
        self.header().map(|header| name(self.here.rows[header].text))
    }

    pub(crate) fn block_edit(self) -> &'a BlockEdit {
        let Self { here, there, .. } = self;
        here.edits[self.header().unwrap_or(here.rows.len())].get_or_init(|| {
            let headers = (0..there.rows.len()).map(Some).chain([None]);
            let counterparts: Vec<_> = headers.filter(|&header| self.is_counterpart(header)).collect();
            let mut only_there: Vec<_> =
                counterparts.iter().flat_map(|&header| there.inside(header)).collect();
            let own: HashSet<_> = here.inside(self.header()).filter_map(|row| here.rows[row].key).collect();
            let others = only_there.iter().filter_map(|&row| there.rows[row].key).collect();
            only_there.retain(|&row| there.rows[row].key.is_some_and(|key| !own.contains(&key)));
            BlockEdit { has_counterpart: !counterparts.is_empty(), only_here: &own - &others, only_there }
        })
    }

    /// Whether the other version has, in this line's place, a different line that starts alike.
    pub(crate) fn is_rewritten(self) -> bool {
        let (start, neighbours) = (lead(self.here.rows[self.row].text), self.here.neighbours(self.row));
        self.block_edit().only_there.iter().any(|&row| {
            lead(self.there.rows[row].text) == start
                && self.there.neighbours(row).iter().zip(&neighbours).any(|(other, own)| other == own)
        })
    }

    /// Whether the other version of this line's block has, and this one lacks, a use of a block around `other`.
    pub(crate) fn gives_way_to_call_of(self, other: Self) -> bool {
        let headers = other.here.headers(other.header()).map(|header| header.text);
        let names: HashSet<_> = headers.flat_map(|text| called_words(text).chain([name(text)])).collect();
        let mut lines = self.block_edit().only_there.iter().map(|&row| self.there.rows[row].text);
        lines.any(|line| words(line).any(|word| names.contains(word)))
    }

    fn header(self) -> Option<usize> {
        self.here.rows[self.row].header
    }

    fn is_counterpart(self, header: Option<usize>) -> bool {
        let mut others = self.there.headers(header);
        self.here
            .headers(self.header())
            .all(|own| others.next().is_some_and(|other| self.is_same_header(own, other)))
            && others.next().is_none()
    }

    /// Overloads share a name, so the name decides only between two lines that were both edited.
    fn is_same_header(self, own: &Row<'_>, other: &Row<'_>) -> bool {
        let is_in =
            |row: &Row<'_>, blocks: &Blocks<'_>| row.key.is_some_and(|key| blocks.keys.contains(&key));
        own.key == other.key
            || !is_in(own, self.there) && !is_in(other, self.here) && name(own.text) == name(other.text)
    }
}

fn key(line: &str) -> Option<Key> {
    let mut hasher = DefaultHasher::new();
    line.split_whitespace().collect::<String>().hash(&mut hasher);
    line.contains(is_word_character).then(|| hasher.finish())
}

fn words(line: &str) -> impl DoubleEndedIterator<Item = &str> {
    line.split(|character| !is_word_character(character)).filter(|word| !word.is_empty())
}

fn called_words(line: &str) -> impl Iterator<Item = &str> {
    line.match_indices('(').filter_map(|(at, _)| line[..at].rsplit(|c| !is_word_character(c)).next())
}

/// A control word, or else the words before the first punctuation: `export const depth`.
fn lead(line: &str) -> &str {
    let start =
        line.split(|character| !is_word_character(character) && character != ' ').next().unwrap_or("");
    words(start).next().filter(|first| CONTROL_WORDS.contains(first)).unwrap_or(start.trim_end())
}

fn name(header: &str) -> &str {
    words(lead(header)).next_back().unwrap_or("")
}
