//! Turns a server's diagnostics into ours. One that cannot be read fails the whole list.

use std::collections::HashMap;

use camino::Utf8Path;
use lspsteer_core::lookup::words::words;
use lspsteer_core::{Diagnostic, Lines, Position, Range, Severity};
use serde::Deserialize;
use serde_json::Value;

use crate::catalog::Profile;

/// The fields that we need, in every form that the protocol allows.
#[derive(Deserialize)]
struct Sent {
    range: lsp_types::Range,
    severity: Option<u8>,
    #[serde(default)]
    code: Value,
    source: Option<String>,
    message: Message,
    /// Ours: set by a signal that asks for parse errors apart.
    #[serde(default, rename = "isSyntax")]
    is_syntax: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Message {
    Text(String),
    Markup { value: String },
}

/// Errors and warnings, in order, without copies.
pub(crate) fn convert(
    profile: &Profile,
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
            Some(2) if !lists(&profile.error_codes, &code) => Severity::Warning,
            Some(3 | 4) => continue,
            _ => Severity::Error,
        };
        let (Message::Text(message) | Message::Markup { value: message }) = sent.message;
        let is_syntax = sent.is_syntax
            || lists(&profile.syntax_codes, &code)
            || sent.source.is_some_and(|source| profile.syntax_sources.contains(&source))
            || profile.syntax_messages.iter().any(|start| message.starts_with(start));
        diagnostics.push(Diagnostic {
            range: profile.diagnostic_columns.unwrap_or(profile.columns).range_to_core(&lines, sent.range),
            severity,
            source: profile.source().to_owned(),
            code,
            message: without_root(&message, root),
            is_syntax: is_syntax && severity == Severity::Error,
        });
    }
    diagnostics.sort();
    diagnostics.dedup();
    if profile.keeps_stale_errors {
        drop_reworded_copies(&mut diagnostics);
    }
    Ok(diagnostics)
}

/// Pyright 1.1.414 reports an error twice if it evaluated that code twice, and met the members of a union in
/// another order. The copy would count as a new error.
fn drop_reworded_copies(diagnostics: &mut Vec<Diagnostic>) {
    let mut wordings = HashMap::new();
    diagnostics.retain(|diagnostic| {
        let headline = diagnostic.message.lines().next().unwrap_or_default();
        if !headline.contains(" | ") {
            return true;
        }
        let quotations = headline.split('"').map(|quoted| {
            let mut names: Vec<_> = words(quoted).map(|word| word.text.to_owned()).collect();
            names.sort();
            names
        });
        let key = (diagnostic.range, diagnostic.code.clone(), quotations.collect::<Vec<_>>());
        *wordings.entry(key).or_insert_with(|| headline.to_owned()) == headline
    });
}

/// An error in a config, which has a place but no extent.
pub(crate) fn config_error(
    profile: &Profile,
    root: &Utf8Path,
    start: Position,
    code: &str,
    message: &str,
) -> Diagnostic {
    Diagnostic {
        range: Range { start, end: start },
        severity: Severity::Error,
        source: profile.source().to_owned(),
        code: code.to_owned(),
        message: without_root(message, root),
        is_syntax: false,
    }
}

/// A shadow has another root, and its messages must equal the project's.
pub(crate) fn without_root(message: &str, root: &Utf8Path) -> String {
    let mut parts = message.split(root.as_str());
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_in_a_name = |character: char| character.is_alphanumeric() || "-_".contains(character);
        if result.ends_with(is_in_a_name) || part.starts_with(is_in_a_name) {
            result.extend([root.as_str(), part]);
        } else {
            result.extend(part.strip_prefix('/').map_or([".", part], |below| ["", below]));
        }
    }
    result
}

fn lists(patterns: &[String], code: &str) -> bool {
    patterns
        .iter()
        .any(|pattern| pattern.strip_suffix('*').map_or(pattern == code, |start| code.starts_with(start)))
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
        let profile = Profile { error_codes: vec!["type-*".into()], ..Profile::default() };
        let items = [
            sent(json!(null), json!(1)),
            sent(json!(2), json!("style")),
            sent(json!(2), json!("type-mismatch")),
            sent(json!(3), json!("type-note")),
            sent(json!(4), json!(null)),
        ];
        let found = convert(&profile, "/p".into(), "", &items).unwrap();
        let found: Vec<_> = found.iter().map(|found| (found.code.as_str(), found.severity)).collect();
        assert_eq!(
            found,
            [("1", Severity::Error), ("type-mismatch", Severity::Error), ("style", Severity::Warning)]
        );
    }

    #[test]
    fn an_error_that_is_sent_again_with_its_union_in_another_order_is_one() {
        let profile = Profile { keeps_stale_errors: true, ..Profile::default() };
        let messages = [
            r#"No "+=" for "str | Any" and "int""#,
            r#"No "+=" for "Any | str" and "int""#,
            r#"No "+=" for "int" and "Any | str""#,
            r#"No "x" in "tuple[int, str]""#,
            r#"No "x" in "tuple[str, int]""#,
        ];
        let items = messages.map(|message| {
            let mut item = sent(json!(1), json!("operator"));
            item["message"] = message.into();
            item
        });
        let found = convert(&profile, "/p".into(), "", &items).unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(|found| found.message.as_str())), messages[1..]);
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
