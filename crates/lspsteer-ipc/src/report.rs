//! The result of a check, exactly as `lspsteer check --json` prints it. Fields may only be added.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub verdict: Verdict,
    pub baseline: Baseline,
    pub introduced: Vec<Finding>,
    pub unattributed: Vec<Finding>,
    pub existing: usize,
    /// The old errors, with `--all`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub existing_errors: Option<Vec<Finding>>,
    pub fixed: usize,
    /// New errors that the PATH arguments left out of `introduced`. They count in the verdict.
    pub elsewhere: usize,
    pub coverage: Coverage,
    /// The changed declarations that errors are grouped under.
    pub causes: Vec<Cause>,
    /// Sentences about what the verdict does and does not cover.
    pub remarks: Vec<String>,
    /// The note's first line.
    pub summary: String,
    pub note: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Errors,
    Incomplete,
    Clean,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Baseline {
    Git {
        revision: String,
    },
    /// What `lspsteer baseline` saved.
    Saved,
    Turn,
    /// The tree when the MCP server started, or just before an edit that lspsteer applied or previewed.
    Snapshot,
    None,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub path: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
    pub severity: String,
    pub source: String,
    pub code: String,
    pub message: String,
    /// An index into `causes`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<usize>,
    /// The types at the error, as lines of the note.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub types: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cause {
    /// "tideAt changed in src/tides.ts:1"
    pub title: String,
    pub was: Option<String>,
    pub now: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Coverage {
    pub checked: usize,
    pub total: usize,
    pub gaps: Vec<Gap>,
    /// Those that have answered.
    pub checkers: Vec<Checker>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checker {
    pub name: String,
    pub folder: String,
    /// How many old errors it has found.
    pub existing: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gap {
    pub reason: String,
    pub files: usize,
    pub hint: String,
    /// The first few of those files.
    pub paths: Vec<String>,
}
