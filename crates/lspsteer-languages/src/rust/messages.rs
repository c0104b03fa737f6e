//! Reads cargo's JSON messages, and places rustc's diagnostics in the project's files.

use std::collections::HashSet;

use cargo_metadata::diagnostic::{DiagnosticLevel, DiagnosticSpan};
use cargo_metadata::{Artifact, BuildScript, CompilerMessage, Message, Metadata, Package};
use lspsteer_core::lookup::words::is_word_character;
use lspsteer_core::{Diagnostic, Position, Range, RelPath, Severity};

use super::masking;
use super::paths::Paths;

/// Where an error about a whole file goes.
const START: Range = Range { start: Position::START, end: Position::START };

#[derive(Default)]
pub(crate) struct Messages {
    pub(crate) is_success: bool,
    /// One for each target that was compiled in one mode, or found up to date.
    pub(crate) artifacts: Vec<Artifact>,
    pub(crate) reports: Vec<CompilerMessage>,
    pub(crate) scripts: Vec<BuildScript>,
}

impl Messages {
    /// Gives `None` if cargo did not get to the end of a build.
    pub(crate) fn parse(stdout: &str) -> Option<Self> {
        let (mut messages, mut is_success) = (Self::default(), None);
        // Procedural macros can print to the same stream.
        let reasons = ["compiler-", "build-script-executed", "build-finished"];
        for line in stdout.lines() {
            let reason = line.strip_prefix(r#"{"reason":""#).unwrap_or_default();
            if reasons.iter().any(|known| reason.starts_with(known)) {
                match serde_json::from_str(line).ok()? {
                    Message::CompilerArtifact(artifact) => messages.artifacts.push(artifact),
                    Message::CompilerMessage(report) => messages.reports.push(report),
                    Message::BuildScriptExecuted(script) => messages.scripts.push(script),
                    Message::BuildFinished(end) => is_success = Some(end.success),
                    _ => {}
                }
            }
        }
        Some(Self { is_success: is_success?, ..messages })
    }

    /// A file that several targets compile gives copies, which are dropped.
    pub(crate) fn diagnostics(&self, workspace: &Metadata, paths: &Paths) -> Vec<(RelPath, Diagnostic)> {
        let mut diagnostics: Vec<_> =
            self.reports.iter().filter_map(|report| diagnostic(report, workspace, paths)).collect();
        diagnostics.sort();
        let mut seen = HashSet::new();
        diagnostics.retain(|(path, diagnostic)| seen.insert(identity(path, diagnostic)));
        diagnostics
    }
}

/// Equal for copies, which need not be equal themselves: a crate without `std` names `core::fmt::Error` where its
/// tests name `std::fmt::Error`.
pub(crate) fn identity(path: &RelPath, diagnostic: &Diagnostic) -> (RelPath, Range, String, String) {
    (path.clone(), diagnostic.range, diagnostic.code.clone(), without_qualifiers(&diagnostic.message))
}

pub(crate) fn is_error(report: &CompilerMessage) -> bool {
    matches!(report.message.level, DiagnosticLevel::Error | DiagnosticLevel::Ice)
}

pub(crate) fn code(report: &CompilerMessage) -> &str {
    report.message.code.as_ref().map_or("", |code| &code.code)
}

fn diagnostic(
    report: &CompilerMessage,
    workspace: &Metadata,
    paths: &Paths,
) -> Option<(RelPath, Diagnostic)> {
    let primary = report.message.spans.iter().find(|span| span.is_primary);
    let mut message = report.message.message.clone();
    if let Some(label) = primary.and_then(|span| span.label.as_ref()).filter(|label| !label.is_empty()) {
        message = format!("{message}: {label}");
    }

    let calls = std::iter::successors(primary, |span| Some(&span.expansion.as_ref()?.span));
    let mut places = calls.filter_map(|span| Some((paths.asked(span.file_name.as_ref())?, range_of(span))));
    let (path, range) = match places.next() {
        Some(place) => place,
        // In generated code or in no file, so the package answers for it.
        None if is_error(report) => {
            let root = paths.absolute(&report.target.src_path);
            let is_owner =
                |package: &&Package| package.targets.iter().any(|it| paths.absolute(&it.src_path) == root);
            (paths.asked(&workspace.packages.iter().find(is_owner)?.manifest_path)?, START)
        }
        None => return None,
    };
    // Each wrong call of a macro gives an error at the same place in its definition.
    if let Some((file, call)) =
        places.last().filter(|(file, call)| *file != path || !call.contains(range.start))
    {
        message = format!("{message} (in the macro called at {file}:{})", call.start.line);
    }

    let severity = match report.message.level {
        DiagnosticLevel::Warning => Severity::Warning,
        _ if is_error(report) => Severity::Error,
        _ => return None,
    };
    let diagnostic = Diagnostic {
        range,
        severity,
        source: "rustc".into(),
        code: code(report).into(),
        message: paths.without_root(&message),
        is_syntax: masking::is_syntax(code(report), &report.message.message),
    };
    Some((path, diagnostic))
}

fn range_of(span: &DiagnosticSpan) -> Range {
    let position = |line: usize, column: usize| Position { line: line as u32, column: column as u32 };
    Range {
        start: position(span.line_start, span.column_start),
        end: position(span.line_end, span.column_end),
    }
}

/// `Vec<Error>` for `alloc::vec::Vec<core::fmt::Error>`.
fn without_qualifiers(message: &str) -> String {
    let parts = message.split_inclusive("::");
    parts
        .map(|part| part.strip_suffix("::").map_or(part, |part| part.trim_end_matches(is_word_character)))
        .collect()
}
