//! Turns a server's diagnostics into ours. One that cannot be read fails the whole list.

use std::path::is_separator;

use camino::Utf8Path;
use lsp_types::{DiagnosticSeverity, Message};
use lspsteer_core::{Diagnostic, Lines, Position, Range, Severity};
use serde::Deserialize;
use serde_json::Value;

use crate::Habits;

/// Only the fields that we need, since an odd one among the rest would cost the whole list.
#[derive(Deserialize)]
struct Sent {
    range: lsp_types::Range,
    severity: Option<DiagnosticSeverity>,
    #[serde(default)]
    code: Value,
    source: Option<String>,
    message: Message,
    /// Ours: set by a signal that asks for parse errors apart.
    #[serde(default, rename = "isSyntax")]
    is_syntax: bool,
}

/// Errors and warnings, in order, without copies.
pub(crate) fn convert(
    habits: &Habits,
    root: &Utf8Path,
    text: &str,
    items: &[Value],
) -> Result<Vec<Diagnostic>, serde_json::Error> {
    if items.is_empty() {
        return Ok(Vec::new());
    }
    let lines = Lines::new(text);
    let mut diagnostics = Vec::new();
    for item in items {
        let sent = Sent::deserialize(item)?;
        let code = match sent.code {
            Value::String(code) => code,
            Value::Number(code) => code.to_string(),
            _ => String::new(),
        };
        let severity = match sent.severity {
            Some(DiagnosticSeverity::Warning) if !habits.counts_as_error(&code) => Severity::Warning,
            Some(DiagnosticSeverity::Information | DiagnosticSeverity::Hint) => continue,
            _ => Severity::Error,
        };
        let message = text_of(&sent.message);
        let is_syntax = sent.is_syntax
            || habits.is_syntax(&code, message)
            || sent.source.is_some_and(|source| habits.syntax_sources.contains(&source));
        diagnostics.push(Diagnostic {
            range: habits.diagnostic_columns.unwrap_or(habits.columns).range_to_core(&lines, sent.range),
            severity,
            source: habits.source().to_owned(),
            code,
            message: without_root(message, root),
            is_syntax: is_syntax && severity == Severity::Error,
        });
    }
    diagnostics.sort();
    diagnostics.dedup();
    Ok(diagnostics)
}

pub(crate) fn text_of(message: &Message) -> &str {
    match message {
        Message::String(text) => text,
        Message::MarkupContent(content) => &content.value,
    }
}

/// An error in a config, which has a place but no extent.
pub(crate) fn config_error(
    habits: &Habits,
    root: &Utf8Path,
    start: Position,
    code: &str,
    message: &str,
) -> Diagnostic {
    Diagnostic {
        range: Range { start, end: start },
        severity: Severity::Error,
        source: habits.source().to_owned(),
        code: code.to_owned(),
        message: without_root(message, root),
        is_syntax: false,
    }
}

/// A shadow has another root, and its messages must equal the project's.
pub fn without_root(message: &str, root: &Utf8Path) -> String {
    lspsteer_os::spellings(root).iter().fold(message.to_owned(), |message, root| without(&message, root))
}

fn without(message: &str, root: &str) -> String {
    let mut parts = message.split(root);
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_in_a_name = |character: char| character.is_alphanumeric() || "-_".contains(character);
        if result.ends_with(is_in_a_name) || part.starts_with(is_in_a_name) {
            result.extend([root, part]);
        } else {
            result.extend(if part.starts_with(is_separator) {
                ["", part.trim_start_matches(is_separator)]
            } else {
                [".", part]
            });
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn sent(severity: Value, code: Value) -> Value {
        let start = json!({"line": 0, "character": 0});
        json!({"range": {"start": start, "end": start}, "severity": severity, "code": code, "message": "m"})
    }

    #[test]
    fn hints_are_dropped_and_listed_warnings_are_errors() {
        let habits = Habits { error_codes: vec!["type-*".into()], ..Habits::default() };
        let items = [
            sent(json!(null), json!(1)),
            sent(json!(2), json!("style")),
            sent(json!(2), json!("type-mismatch")),
            sent(json!(3), json!("type-note")),
            sent(json!(4), json!(null)),
        ];
        let found = convert(&habits, "/p".into(), "", &items).unwrap();
        let found: Vec<_> = found.iter().map(|found| (found.code.as_str(), found.severity)).collect();
        assert_eq!(
            found,
            [("1", Severity::Error), ("type-mismatch", Severity::Error), ("style", Severity::Warning)]
        );
    }

    #[test]
    fn only_the_root_itself_is_taken_out_of_a_message() {
        let message = "'/app/src/a' is not under '/app', '/apple' or '/lib/app/b'";
        assert_eq!(
            without_root(message, "/app".into()),
            "'src/a' is not under '.', '/apple' or '/lib/app/b'"
        );
    }
}
