//! The toy language, and its rules. Each line of a `.toy` file is one of these, or a comment:
//!
//! | Line | Meaning |
//! |---|---|
//! | `def NAME TYPE` | Declares a name |
//! | `use PATH NAME TYPE` | An error unless the file at `PATH`, from the root, declares just that |
//! | `global` | An error with no file, which only the judge finds |
//! | `todo` | An error for the linter |

use lspsteer_core::{Diagnostic, Position, Range, Severity};

/// The type checker's errors in a file. `read` gives the text of another.
pub fn check(text: &str, mut read: impl FnMut(&str) -> Option<String>) -> Vec<Diagnostic> {
    let check_line = |(line, number): (&str, u32)| {
        let ["use", path, name, wanted, ..] = words(line)[..] else { return None };
        let Some(other) = read(path) else { return Some(error("toy", number, "no-file", path)) };
        match declarations(&other).find(|(declared, _)| *declared == name) {
            None => Some(error("toy", number, "no-name", name)),
            Some((_, found)) => (found != wanted).then(|| error("toy", number, "wrong-type", name)),
        }
    };
    text.lines().zip(1..).filter_map(check_line).collect()
}

/// The error with no file that these texts cause.
pub fn check_project<'a>(mut texts: impl Iterator<Item = &'a str>) -> Vec<Diagnostic> {
    Vec::from_iter(texts.any(has_global).then(|| error("toy", 1, "global", "a global is missing")))
}

pub fn lint(text: &str) -> Vec<Diagnostic> {
    let todos = text.lines().zip(1..).filter(|(line, _)| line.starts_with("todo"));
    todos.map(|(line, number)| error("lint", number, "todo", line)).collect()
}

pub(super) fn declarations(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| match words(line)[..] {
        ["def", name, kind, ..] => Some((name, kind)),
        _ => None,
    })
}

pub(super) fn imports(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.strip_prefix("use ")?.split(' ').next())
}

pub(super) fn has_global(text: &str) -> bool {
    text.lines().any(|line| line == "global")
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn error(source: &str, line: u32, code: &str, message: &str) -> Diagnostic {
    let start = Position { line, column: 1 };
    Diagnostic {
        range: Range { start, end: start },
        severity: Severity::Error,
        source: source.to_owned(),
        code: code.to_owned(),
        message: message.to_owned(),
        is_syntax: false,
    }
}
