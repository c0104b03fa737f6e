//! Questions about code, and their answers, in no protocol's words.

pub mod edits;
pub mod names;
pub mod signatures;
pub mod words;

use std::fmt;
use std::sync::Arc;

use crate::{Lines, Position, Range, RelPath};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum File {
    Project(RelPath),
    /// A file that snapshots do not hold, such as a library's. The path is absolute if it is outside the root.
    External(String),
}

#[derive(Clone, Debug)]
pub struct Location {
    pub file: File,
    pub range: Range,
    /// The whole file; empty if it cannot be read.
    pub text: Arc<str>,
}

/// A declaration in a file's outline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Its containers, then its own name.
    pub names: Vec<String>,
    pub kind: &'static str,
    /// How deep it is nested in the source, which for a Go method is not the number of its containers.
    pub depth: usize,
    /// It is declared inside a function.
    pub is_local: bool,
    /// Where its name starts.
    pub position: Position,
    pub range: Range,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hover {
    pub declaration: String,
    pub documentation: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub label: String,
    pub documentation: String,
    /// This is the overload that the call uses.
    pub is_active: bool,
    pub active_parameter: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    pub name: String,
    pub kind: &'static str,
    /// The name with its type, or the name alone.
    pub declaration: String,
}

/// The function at the other end of a call, and the place of the call.
#[derive(Clone, Debug)]
pub struct Call {
    pub name: String,
    pub function: Location,
    pub site: Location,
}

impl Location {
    /// What tells one place from another.
    pub fn key(&self) -> (File, Position) {
        (self.file.clone(), self.range.start)
    }

    pub fn path(&self) -> Option<&RelPath> {
        match &self.file {
            File::Project(path) => Some(path),
            File::External(_) => None,
        }
    }

    /// The text in the range.
    pub fn spelling(&self) -> &str {
        Lines::new(&self.text).slice(self.range)
    }
}

impl Symbol {
    pub fn name(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }

    /// Its source up to its body.
    pub fn header(&self, lines: &Lines<'_>) -> String {
        signatures::header(lines, self.range.start, self.position)
    }

    /// The class, or whatever else holds it.
    pub fn container(&self) -> Option<&str> {
        self.names.iter().rev().nth(1).map(String::as_str)
    }

    pub fn is_function(&self) -> bool {
        matches!(self.kind, "function" | "method" | "constructor")
    }
}

impl fmt::Display for File {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Project(path) => path.fmt(formatter),
            Self::External(path) => path.fmt(formatter),
        }
    }
}
