//! Reads what gcc, clang and their assemblers print.

use lspsteer_core::Severity;

const KINDS: &[(&str, Kind)] = &[
    (": error: ", Kind::Error),
    (": Error: ", Kind::Error),
    (": sorry, unimplemented: ", Kind::Error),
    (": fatal error: ", Kind::Fatal),
    (": Fatal error: ", Kind::Fatal),
    (": warning: ", Kind::Warning),
    (": note: ", Kind::Note),
];

const CRASH_SIGNS: &[&str] =
    &[": internal compiler error: ", ": confused by earlier errors", "PLEASE submit a bug report"];

/// How gcc's lines about the function that it is in begin, after the file's name.
const SCOPE_SIGNS: &[&str] = &[": In ", ": At "];

const WORDS_IN_A_CODE: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Error,
    Fatal,
    Warning,
    Note,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place<'a> {
    pub(super) path: &'a str,
    pub(super) line: u32,
    /// From 1, or 0 if there is none.
    pub(super) byte_column: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Message<'a> {
    /// For an error in a macro, where that is used.
    pub(super) place: Place<'a>,
    pub(super) severity: Severity,
    pub(super) code: String,
    pub(super) text: &'a str,
    /// What made the compiler instantiate the template that holds the place, from the inside out.
    pub(super) required_from: Vec<Place<'a>>,
    /// Every `#include` that has been named so far, the latest last. Neither compiler repeats them.
    pub(super) includes_named: usize,
}

#[derive(Debug, Default)]
pub(super) struct Printed<'a> {
    pub(super) messages: Vec<Message<'a>>,
    pub(super) includes: Vec<Place<'a>>,
    /// It gave up at an error in the code, such as a missing header.
    pub(super) has_stopped_early: bool,
    /// It crashed, or has an error that is not about the code.
    pub(super) has_failed: bool,
}

pub(super) fn parse(stderr: &str) -> Printed<'_> {
    let mut printed = Printed::default();
    // gcc names these before an error, and they hold until it names another scope.
    let mut required_from = Vec::new();
    let mut follows_error = false;
    for line in stderr.lines() {
        let kinds = KINDS.iter().filter_map(|&(sign, kind)| Some((line.find(sign)?, sign.len(), kind)));
        let Some((at, length, kind)) = kinds.min_by_key(|&(at, ..)| at) else {
            printed.has_failed |=
                line.starts_with("error: ") || CRASH_SIGNS.iter().any(|sign| line.contains(sign));
            let included =
                line.strip_prefix("In file included from ").or(line.trim_start().strip_prefix("from "));
            if let Some(rest) = included {
                printed.includes.extend(place(rest.trim_end_matches([',', ':'])));
            } else if let Some((before, _)) = line.split_once(":   ") {
                required_from.extend(place(before));
            } else if let Some((_, rest)) =
                line.rsplit_once(" at ").filter(|_| line.starts_with("    inlined from"))
            {
                required_from.extend(place(rest.trim_end_matches([',', ':'])));
            } else if line.starts_with("In ") || SCOPE_SIGNS.iter().any(|sign| line.contains(sign)) {
                required_from.clear();
            }
            continue;
        };
        let (before, text) = (&line[..at], &line[at + length..]);
        let command_line = before.starts_with('<').then_some(Place { path: before, line: 1, byte_column: 0 });
        let Some(place) = place(before).or(command_line) else {
            printed.has_failed |= matches!(kind, Kind::Error | Kind::Fatal);
            continue;
        };
        if kind != Kind::Note {
            printed.has_stopped_early |= kind == Kind::Fatal;
            let severity = if kind == Kind::Warning { Severity::Warning } else { Severity::Error };
            let (text, code) = split_code(text);
            let (required_from, includes_named) = (required_from.clone(), printed.includes.len());
            printed.messages.push(Message { place, severity, code, text, required_from, includes_named });
            follows_error = true;
        } else if let Some(message) = printed.messages.last_mut().filter(|_| follows_error) {
            if text.starts_with("in expansion of macro") {
                message.place = place;
            } else if text.ends_with("requested here") || text.ends_with("required here") {
                message.required_from.push(place);
            } else {
                // The notes on a candidate have macros and templates of their own.
                follows_error =
                    ["in ", "while ", "expanded from", "(skipping"].iter().any(|sign| text.starts_with(sign));
            }
        }
    }
    printed
}

/// `path:line` or `path:line:column`.
fn place(text: &str) -> Option<Place<'_>> {
    fn last_number(text: &str) -> Option<(&str, u32)> {
        let (rest, number) = text.rsplit_once(':')?;
        Some((rest, number.parse().ok()?))
    }
    let (rest, last) = last_number(text)?;
    Some(match last_number(rest) {
        Some((path, line)) => Place { path, line, byte_column: last as usize },
        None => Place { path: rest, line: last, byte_column: 0 },
    })
}

/// `[-Werror=unused]`, `[-Werror,-Wunused]` and `[-Wunused]` are all `-Wunused`.
fn split_code(text: &str) -> (&str, String) {
    let Some((words, option)) = text.strip_suffix(']').and_then(|text| text.rsplit_once(" [-")) else {
        return (text, shape(text));
    };
    let name = option.trim_start_matches("Werror,-").replace("Werror=", "W");
    (words, format!("-{}", name.trim_end_matches('=')))
}

/// Errors have no code, and one at the place of another with the same code counts as that one. So the first
/// words that are not quoted stand in: `cannot-convert-to`.
fn shape(text: &str) -> String {
    let unquoted: String = text.split('\'').step_by(2).collect();
    let clause = unquoted.split([';', '(', ',']).next().unwrap_or_default();
    let clause =
        if text.starts_with('#') { &clause[1..clause.find(' ').unwrap_or(clause.len())] } else { clause };
    let words = clause.split(' ').map(|word| word.trim_end_matches(':'));
    let words =
        words.filter(|word| !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphabetic()));
    words.take(WORDS_IN_A_CODE).collect::<Vec<_>>().join("-").to_lowercase()
}

/// The files that a rule written by `-MD` depends on.
pub(super) fn dependencies(rule: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let rule = rule.replace("\r\n", "\n");
    // The target may be on a drive.
    let mut characters = rule.split_once(": ").map_or("", |(_, rest)| rest).chars().peekable();
    while let Some(character) = characters.next() {
        let literal = match character {
            '\\' if characters.peek() == Some(&'\n') => continue,
            '\\' => characters.next_if(|next| matches!(next, ' ' | '#' | ':' | '\t')).unwrap_or('\\'),
            '$' => characters.next_if_eq(&'$').unwrap_or('$'),
            ' ' | '\n' => {
                words.push(String::new());
                continue;
            }
            other => other,
        };
        words.last_mut().into_iter().for_each(|word| word.push(literal));
    }
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(stderr: &str) -> Vec<String> {
        let describe = |message: &Message<'_>| {
            let from: Vec<_> = message.required_from.iter().map(|place| place.line).collect();
            format!("{}:{} {}{from:?}", message.place.path, message.place.line, message.code)
        };
        parse(stderr).messages.iter().map(describe).collect()
    }

    #[test]
    fn gcc_names_an_instantiation_once_before_its_errors() {
        let stderr = "\
a.hpp: In instantiation of 'void feed(T) [with T = Rock]':
m.cpp:6:31:   required from here
a.hpp:3:46: error: cannot convert 'Rock' to 'int'
a.hpp:4:1: error: unused variable 'u' [-Werror=unused-variable]
m.cpp: At global scope:
a.hpp:5:21: error: 'nowhere' was not declared in this scope
m.cpp:7:9: note: in expansion of macro 'BAD'
cc1plus: all warnings being treated as errors
";
        assert_eq!(
            summary(stderr),
            ["a.hpp:3 cannot-convert-to[6]", "a.hpp:4 -Wunused-variable[6]", "m.cpp:7 was-not-declared[]"]
        );
    }

    #[test]
    fn clang_names_an_instantiation_after_its_error() {
        let stderr = "\
In file included from m.cpp:1:
a:b.hpp:3:41: error: no matching function for call to 'sink'
m.cpp:6:14: note: in instantiation of function template specialization 'feed<Rock>' requested here
a:b.hpp:2:6: note: candidate function not viable
m.cpp:9:1: error: unused variable 'u' [-Werror,-Wunused-variable]
";
        assert_eq!(summary(stderr), ["a:b.hpp:3 no-matching-function[6]", "m.cpp:9 -Wunused-variable[]"]);
    }

    #[test]
    fn an_error_that_is_not_about_the_code_is_a_failure() {
        assert!(parse("cc: error: unrecognized command-line option '-fnew'").has_failed);
        assert!(parse("a.c:1:1: error: no\na.c:2:1: internal compiler error: in fold").has_failed);
        assert!(!parse("a.c:1:1: fatal error: b.h: No such file or directory").has_failed);
    }

    #[test]
    fn names_in_a_rule_are_unescaped() {
        assert_eq!(dependencies("x: a\\ b.c \\\n /c$$/\\#é.h\n"), ["a b.c", "/c$/#é.h"]);
    }
}
