//! Reads cargo's JSON messages, and places rustc's diagnostics in the project's files.

use std::collections::HashSet;

use camino::Utf8PathBuf;
use lspsteer_core::lookup::words::is_word_character;
use lspsteer_core::{Diagnostic, Position, Range, RelPath, Severity};
use serde::Deserialize;

use crate::rust::masking;
use crate::rust::paths::Paths;
use crate::rust::workspace::Target;

/// Where an error about a whole file goes.
const START: Range = Range { start: Position::START, end: Position::START };

pub(crate) struct Messages {
    pub(crate) is_success: bool,
    pub(crate) artifacts: Vec<Artifact>,
    pub(crate) reports: Vec<Report>,
}

/// One target compiled in one mode, or found up to date.
#[derive(Deserialize)]
pub(crate) struct Artifact {
    pub(crate) target: Target,
    pub(crate) profile: Profile,
    pub(crate) filenames: Vec<Utf8PathBuf>,
}

#[derive(Deserialize)]
pub(crate) struct Profile {
    pub(crate) test: bool,
}

#[derive(Deserialize)]
pub(crate) struct Report {
    manifest_path: Utf8PathBuf,
    pub(crate) target: Target,
    message: RustcMessage,
}

#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum Message {
    CompilerArtifact(Artifact),
    #[serde(rename = "compiler-message")]
    Report(Report),
    BuildFinished {
        success: bool,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct RustcMessage {
    level: String,
    message: String,
    code: Option<Code>,
    spans: Vec<Span>,
}

#[derive(Deserialize)]
struct Code {
    code: String,
}

#[derive(Deserialize)]
struct Span {
    file_name: Utf8PathBuf,
    line_start: u32,
    line_end: u32,
    column_start: u32,
    column_end: u32,
    is_primary: bool,
    label: Option<String>,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Expansion {
    /// Where the macro was called.
    span: Span,
}

impl Messages {
    /// Gives `None` if cargo did not get to the end of a build.
    pub(crate) fn parse(stdout: &str) -> Option<Self> {
        let (mut artifacts, mut reports, mut is_success) = (Vec::new(), Vec::new(), None);
        // Procedural macros can print to the same stream.
        for line in stdout.lines().filter(|line| line.starts_with(r#"{"reason":""#)) {
            match serde_json::from_str(line).ok()? {
                Message::CompilerArtifact(artifact) => artifacts.push(artifact),
                Message::Report(report) => reports.push(report),
                Message::BuildFinished { success } => is_success = Some(success),
                Message::Other => {}
            }
        }
        Some(Self { is_success: is_success?, artifacts, reports })
    }

    /// A file that several targets compile gives copies, which are dropped. They need not be equal: a crate
    /// without `std` names `core::fmt::Error` where its tests name `std::fmt::Error`.
    pub(crate) fn diagnostics(&self, paths: &Paths) -> Vec<(RelPath, Diagnostic)> {
        let mut diagnostics: Vec<_> =
            self.reports.iter().filter_map(|report| report.diagnostic(paths)).collect();
        diagnostics.sort();
        let mut seen = HashSet::new();
        diagnostics.retain(|(path, Diagnostic { range, code, message, .. })| {
            seen.insert((path.clone(), *range, code.clone(), without_qualifiers(message)))
        });
        diagnostics
    }
}

impl Report {
    pub(crate) fn is_error(&self) -> bool {
        self.message.level.starts_with("error")
    }

    pub(crate) fn cuts_checking_short(&self) -> bool {
        self.is_error() && masking::cuts_checking_short(self.code(), &self.message.message)
    }

    fn code(&self) -> &str {
        self.message.code.as_ref().map_or("", |code| &code.code)
    }

    fn diagnostic(&self, paths: &Paths) -> Option<(RelPath, Diagnostic)> {
        let primary = self.message.spans.iter().find(|span| span.is_primary);
        let mut message = self.message.message.clone();
        if let Some(label) = primary.and_then(|span| span.label.as_ref()).filter(|label| !label.is_empty()) {
            message = format!("{message}: {label}");
        }

        let calls = std::iter::successors(primary, |span| Some(&span.expansion.as_ref()?.span));
        let mut places = calls.filter_map(|span| Some((paths.asked(&span.file_name)?, span.range())));
        let (path, range) = match places.next() {
            Some(place) => place,
            // In generated code or in no file, so the package answers for it.
            None if self.is_error() => (paths.asked(&self.manifest_path)?, START),
            None => return None,
        };
        // Each wrong call of a macro gives an error at the same place in its definition.
        if let Some((file, call)) =
            places.last().filter(|(file, call)| *file != path || !call.contains(range.start))
        {
            message = format!("{message} (in the macro called at {file}:{})", call.start.line);
        }

        let severity = match self.message.level.as_str() {
            "warning" => Severity::Warning,
            _ if self.is_error() => Severity::Error,
            _ => return None,
        };
        let diagnostic = Diagnostic {
            range,
            severity,
            source: "rustc".into(),
            code: self.code().into(),
            message: paths.without_root(&message),
            is_syntax: masking::is_syntax(self.code(), &self.message.message),
        };
        Some((path, diagnostic))
    }
}

impl Span {
    fn range(&self) -> Range {
        let start = Position { line: self.line_start, column: self.column_start };
        Range { start, end: Position { line: self.line_end, column: self.column_end } }
    }
}

/// `Vec<Error>` for `alloc::vec::Vec<core::fmt::Error>`.
fn without_qualifiers(message: &str) -> String {
    let parts = message.split_inclusive("::");
    parts
        .map(|part| part.strip_suffix("::").map_or(part, |part| part.trim_end_matches(is_word_character)))
        .collect()
}
