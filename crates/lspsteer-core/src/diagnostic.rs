//! What a checker said about a file, or why it said nothing. "No answer" is never an empty list.

use std::collections::HashMap;
use std::sync::Arc;

use crate::{Range, RelPath};

/// Some files' observations, all of one snapshot.
pub type Observations = HashMap<RelPath, Observation>;

/// What one checker said about one file in one snapshot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Observation {
    /// The checker's last word. May be empty.
    Final(Arc<[Diagnostic]>),
    /// What the checker found, with the reason why there may be more. Asking again gives the same.
    Partial(Arc<[Diagnostic]>, Gap),
    /// The file is not part of the checker's program.
    Outside,
    Missing(Gap),
}

impl Observation {
    pub fn diagnostics(&self) -> &[Diagnostic] {
        match self {
            Self::Final(diagnostics) | Self::Partial(diagnostics, _) => diagnostics,
            Self::Outside | Self::Missing(_) => &[],
        }
    }

    /// Whether asking again about the same inputs could add nothing. A failure is worth another try.
    pub fn is_settled(&self) -> bool {
        match self {
            Self::Final(_) | Self::Outside => true,
            Self::Partial(_, gap) => matches!(gap.kind, GapKind::Masked | GapKind::Unprovable),
            Self::Missing(_) => false,
        }
    }

    pub fn gap(&self) -> Option<&Gap> {
        match self {
            Self::Partial(_, gap) | Self::Missing(gap) => Some(gap),
            Self::Final(_) | Self::Outside => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Diagnostic {
    pub range: Range,
    pub severity: Severity,
    /// The checker's short name: `ts`, `pyright`, `rustc`.
    pub source: String,
    /// Empty if the checker gave none.
    pub code: String,
    pub message: String,
    /// The text did not parse here, so later diagnostics in the file may only follow from this one.
    pub is_syntax: bool,
}

/// Hints and other remarks are dropped on entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Error,
    Warning,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

/// Why a file has no final observation. Equal gaps are counted together, so `reason` names no file
/// unless the gap is about that file alone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Gap {
    pub kind: GapKind,
    /// A clause for a reader: "pyright exited with status 1".
    pub reason: String,
    /// What to do about it.
    pub hint: String,
}

impl Gap {
    pub fn new(kind: GapKind, reason: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, reason: reason.into(), hint: hint.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum GapKind {
    /// Declared packages are not installed. The hint has the command that installs them.
    Uninstalled,
    /// Built or generated files are missing or stale. The hint has the command that writes them.
    Unready,
    /// The time ran out, or the tree kept changing.
    Deadline,
    /// The checker exited, hung, refused or spoke nonsense.
    Failed,
    /// Other errors stopped the checker before it finished with the file.
    Masked,
    /// No checker is installed for the file, or lspsteer has none for its language.
    NotInstalled,
    /// The project is not set up for the checker: no compilation database, a missing environment.
    Setup,
    /// The checker cannot prove a file clean: it checks no types, or has no completion signal.
    Unprovable,
    /// Only an optional part of the project has the file, and that part cannot be built here. It counts only
    /// for a file that changed.
    Unbuilt,
    /// The file is not UTF-8, is too large or cannot be read.
    Unreadable,
}

impl GapKind {
    /// Whether a command that the agent can run ends the gap.
    pub fn has_command(self) -> bool {
        matches!(self, Self::Uninstalled | Self::Unready)
    }

    /// Whether the gap stays until a person acts, and so is worth telling only once.
    pub fn is_standing(self) -> bool {
        !matches!(self, Self::Deadline | Self::Failed)
    }
}

/// Something true at the place of an error that helps to fix it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TypeFact {
    /// The signature of what is called: `findBerth(id: string): Promise<Berth>`.
    Callee(String),
    /// The type of the value before the dot. Each member is `name` or `name: type`.
    Receiver { type_name: String, members: Vec<String> },
    /// A name in scope with its type: `berth: Promise<Berth>`.
    Binding(String),
    /// The signature of the function that holds the place.
    Enclosing(String),
    /// The title of the one clear quick fix.
    Fix(String),
    /// The interpreter in whose environment an import was looked for.
    Environment(String),
}

impl TypeFact {
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Receiver { type_name, members } => members.iter_mut().chain([type_name]).collect(),
            Self::Callee(text)
            | Self::Binding(text)
            | Self::Enclosing(text)
            | Self::Fix(text)
            | Self::Environment(text) => vec![text],
        }
    }
}
