//! A baseline's observations on disk, so that one baseline is paid for once. A damaged file is a miss.

use std::collections::HashMap;

use camino::Utf8Path;
use lspsteer_core::{
    Diagnostic, Gap, GapKind, Observation, Observations, Position, Range, RelPath, Severity,
};
use serde::{Deserialize, Serialize};

/// A file of another format is a miss. Format 1 can hold answers that belong to another state.
const FORMAT: u32 = 2;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Stored {
    Final(Vec<StoredDiagnostic>),
    Partial { diagnostics: Vec<StoredDiagnostic>, is_masked: bool, reason: String, hint: String },
    Unbuilt { diagnostics: Vec<StoredDiagnostic>, reason: String, hint: String },
    Outside,
}

/// The range, whether it is an error, whether it is about syntax, and the source, code and message.
#[derive(Serialize, Deserialize)]
struct StoredDiagnostic([u32; 4], bool, bool, String, String, String);

pub(crate) fn save(file: &Utf8Path, observations: &Observations) -> anyhow::Result<()> {
    let stored: HashMap<&str, Stored> = observations
        .iter()
        .filter_map(|(path, observation)| Some((path.as_str(), store(observation)?)))
        .collect();
    super::files::save(file, FORMAT, &stored)
}

pub(crate) fn load(file: &Utf8Path) -> Option<Observations> {
    let stored: HashMap<String, Stored> = super::files::load(file, FORMAT)
        .inspect_err(|_| tracing::warn!("{file} is damaged or of another format, and will be rebuilt"))
        .ok()??;
    // Expiry goes by this time.
    let _ = lspsteer_os::touch(file);
    stored.into_iter().map(|(path, stored)| Some((RelPath::new(&path)?, restore(stored)))).collect()
}

fn store(observation: &Observation) -> Option<Stored> {
    let diagnostics = observation.diagnostics().iter().cloned().map(
        |Diagnostic { range: Range { start, end }, severity, source, code, message, is_syntax }| {
            StoredDiagnostic(
                [start.line, start.column, end.line, end.column],
                severity == Severity::Error,
                is_syntax,
                source,
                code,
                message,
            )
        },
    );
    match observation {
        Observation::Final(_) => Some(Stored::Final(diagnostics.collect())),
        Observation::Partial(
            _,
            Gap { kind: kind @ (GapKind::Masked | GapKind::Unprovable), reason, hint },
        ) => Some(Stored::Partial {
            diagnostics: diagnostics.collect(),
            is_masked: *kind == GapKind::Masked,
            reason: reason.clone(),
            hint: hint.clone(),
        }),
        Observation::Partial(_, Gap { kind: GapKind::Unbuilt, reason, hint }) => Some(Stored::Unbuilt {
            diagnostics: diagnostics.collect(),
            reason: reason.clone(),
            hint: hint.clone(),
        }),
        Observation::Outside => Some(Stored::Outside),
        Observation::Partial(..) | Observation::Missing(_) => None,
    }
}

fn restore(stored: Stored) -> Observation {
    let diagnostic = |StoredDiagnostic(
        [line, column, end_line, end_column],
        is_error,
        is_syntax,
        source,
        code,
        message,
    )| Diagnostic {
        range: Range {
            start: Position { line, column },
            end: Position { line: end_line, column: end_column },
        },
        severity: if is_error { Severity::Error } else { Severity::Warning },
        source,
        code,
        message,
        is_syntax,
    };
    match stored {
        Stored::Final(diagnostics) => Observation::Final(diagnostics.into_iter().map(diagnostic).collect()),
        Stored::Partial { diagnostics, is_masked, reason, hint } => {
            let kind = if is_masked { GapKind::Masked } else { GapKind::Unprovable };
            Observation::Partial(
                diagnostics.into_iter().map(diagnostic).collect(),
                Gap { kind, reason, hint },
            )
        }
        Stored::Unbuilt { diagnostics, reason, hint } => Observation::Partial(
            diagnostics.into_iter().map(diagnostic).collect(),
            Gap { kind: GapKind::Unbuilt, reason, hint },
        ),
        Stored::Outside => Observation::Outside,
    }
}
