//! Which of the analyzer's findings fail the project's own check.

use lspsteer_core::{Diagnostic, Position, Range, RelPath, Severity, Snapshot};
use serde::Deserialize;

use crate::plan::commands;

/// The levels below an error on which the project's command fails.
#[derive(Clone, Copy, Debug)]
pub(super) struct Strictness {
    warnings: bool,
    infos: bool,
}

/// What the command and the server say alike. `Location` is each one's own.
#[derive(Deserialize)]
pub(super) struct Finding<Location> {
    severity: String,
    #[serde(rename = "type")]
    kind: String,
    code: String,
    #[serde(alias = "problemMessage")]
    message: String,
    pub(super) location: Location,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct Point {
    pub(super) line: u32,
    /// In UTF-16 units.
    pub(super) column: u32,
}

impl Strictness {
    pub(super) fn of(snapshot: &Snapshot, folder: &RelPath) -> Self {
        let run = |program| {
            commands::invocations(snapshot, folder, program).into_iter().find(|run| run.has("analyze"))
        };
        match (run("flutter"), run("dart")) {
            (Some(run), _) => {
                Self { warnings: !run.has("--no-fatal-warnings"), infos: !run.has("--no-fatal-infos") }
            }
            (None, Some(run)) => {
                Self { warnings: !run.has("--no-fatal-warnings"), infos: run.has("--fatal-infos") }
            }
            (None, None) => Self { warnings: true, infos: false },
        }
    }
}

impl<Location> Finding<Location> {
    pub(super) fn diagnostic(self, [start, end]: [Point; 2], strictness: Strictness) -> Option<Diagnostic> {
        let severity = match self.severity.as_str() {
            // The command leaves these out.
            "INFO" if self.kind == "TODO" || !strictness.infos => return None,
            "WARNING" if !strictness.warnings => Severity::Warning,
            _ => Severity::Error,
        };
        let [start, end] = [start, end].map(|Point { line, column }| Position { line, column });
        Some(Diagnostic {
            range: Range { start, end },
            severity,
            source: "dart".to_owned(),
            code: self.code,
            message: self.message.trim().to_owned(),
            is_syntax: self.kind == "SYNTACTIC_ERROR",
        })
    }
}
