//! A position in one of the project's files.

use std::fmt;

use lspsteer_core::{Position, Range, RelPath, quote};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FilePosition {
    pub(crate) path: RelPath,
    pub(crate) position: Position,
}

impl fmt::Display for FilePosition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Position { line, column } = self.position;
        write!(formatter, "{}:{line}:{column}", quote(self.path.as_str(), 300))
    }
}

pub(crate) fn word_range(start: Position, word: &str) -> Range {
    Range { start, end: Position { column: start.column + word.chars().count() as u32, ..start } }
}
