//! Questions about code, on the wire. `LookupReply` is what `--json` prints: fields may only be added.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::report::Report;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LookupRequest {
    pub question: Question,
    pub target: Target,
    /// How many items of a long answer to skip.
    pub offset: usize,
    pub reader: Reader,
    pub wait: Duration,
}

/// Who reads the answer. It decides the length, and how a hint spells an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reader {
    Model,
    Terminal,
    /// Gets every item.
    Program,
}

/// A place in the code, named as loosely as the asker knows it. Lines and columns start at 1.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Target {
    pub file: Option<String>,
    pub symbol: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Question {
    Hover,
    Definition,
    TypeDefinition,
    Implementations,
    References,
    Callers,
    Callees,
    /// The outline of the target's file, or the declarations whose names are like its symbol.
    Symbols,
    Signature,
    Complete,
    Rename {
        new_name: String,
        apply: bool,
    },
    MoveFile {
        to: String,
        apply: bool,
    },
    /// Lists the actions, or works out the one that `action` names by its title or number.
    CodeAction {
        end_line: Option<u32>,
        action: Option<String>,
        apply: bool,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LookupReply {
    pub outcome: Outcome,
    /// How many items there are, with those that `items` leaves out.
    pub total: usize,
    pub items: Vec<Item>,
    /// The `offset` that gives the next items.
    pub next_offset: Option<usize>,
    /// The whole edit, as a unified diff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// What an applied edit broke.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub report: Option<Box<Report>>,
    pub remarks: Vec<String>,
    /// All of the above, for a reader.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Answered,
    /// The edit was written.
    Applied,
    /// Some of the project could not be searched; `remarks` says why.
    Partial,
    /// The items are the candidates.
    Ambiguous,
    /// The items, if any, are the nearest names.
    NotFound,
    /// The server does not have the method.
    Unsupported,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    /// Relative to the root, or absolute for a file outside the project.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub kind: String,
    /// Source, a type or documentation.
    pub text: String,
}
