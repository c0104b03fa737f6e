//! Gives each of a compiler's messages a place in the project, with columns in characters.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Diagnostic, Position, Range, Severity};

use super::compiler::Compiler;
use super::database::Entry;
use super::output::{Place, Printed};
use super::paths::Roots;

const BOM: &[u8] = "\u{feff}".as_bytes();

/// Each with its file, as the project spells it. No message holds a line number, which an edit would change.
pub(super) fn place_all(
    printed: &Printed<'_>,
    entry: &Entry,
    compiler: &Compiler,
    roots: &Roots<'_>,
) -> Vec<(Utf8PathBuf, Diagnostic)> {
    let in_project = |place: &Place<'_>| {
        let path = roots.resolve(&entry.folder, place.path.into());
        let is_own = path.starts_with(roots.live) && roots.in_workspace(&path).is_file();
        is_own.then_some((path, place.line, place.byte_column))
    };
    let mut contents = HashMap::new();
    let mut placed = Vec::new();
    let mut last_requirer = None;
    for message in &printed.messages {
        let requirer = message.required_from.iter().rev().find_map(in_project);
        let ((path, line, byte_column), remark) = match in_project(&message.place) {
            // Each file that needs a failing instantiation has an error of its own.
            Some(own) => {
                let other = requirer.as_ref().filter(|(path, ..)| *path != own.0);
                let remark = other.map(|(path, ..)| format!(" (required from {path})"));
                last_requirer = requirer;
                (own, remark)
            }
            None if message.severity == Severity::Warning => continue,
            // An error in a library's header is told at the code that leads to it. clang names an instantiation
            // only for the first of its errors.
            None => {
                last_requirer = requirer.or(last_requirer.filter(|_| compiler.is_clang));
                let include = || printed.includes[..message.includes_named].iter().rev().find_map(in_project);
                let cause = last_requirer.clone().or_else(include).unwrap_or((entry.source.clone(), 1, 0));
                let name = Utf8Path::new(message.place.path).file_name().unwrap_or_default();
                (cause, Some(format!(" (in {name})")))
            }
        };
        let content = contents
            .entry(path.clone())
            .or_insert_with(|| std::fs::read(roots.in_workspace(&path)).unwrap_or_default());
        let text = lspsteer_os::replace_folder(message.text, roots.workspace, roots.live);
        let diagnostic = Diagnostic {
            range: range(content, line.max(1), byte_column, compiler.is_clang),
            severity: message.severity,
            source: compiler.name().to_owned(),
            code: message.code.clone(),
            is_syntax: is_syntax(&text),
            message: text + &remark.unwrap_or_default(),
        };
        placed.push((path, diagnostic));
    }
    placed
}

fn is_syntax(text: &str) -> bool {
    ["expected ", "missing terminating ", "unterminated ", "stray "].iter().any(|sign| text.starts_with(sign))
}

/// The word that starts at the column. clang counts the bytes of a BOM, and gcc does not.
fn range(content: &[u8], line: u32, byte_column: usize, counts_bom: bool) -> Range {
    let bytes = content.split(|&byte| byte == b'\n').nth(line as usize - 1).unwrap_or_default();
    let text = bytes.strip_prefix(BOM).unwrap_or(bytes);
    let skipped = if counts_bom { bytes.len() - text.len() } else { 0 };
    let (before, after) = text.split_at(byte_column.saturating_sub(1 + skipped).min(text.len()));
    let column = String::from_utf8_lossy(before).chars().count() as u32 + 1;
    let length = String::from_utf8_lossy(after)
        .chars()
        .take_while(|&next| next.is_alphanumeric() || next == '_')
        .count();
    Range { start: Position { line, column }, end: Position { line, column: column + length.max(1) as u32 } }
}
