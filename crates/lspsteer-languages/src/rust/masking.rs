//! Which of rustc's errors hide others. Its output does not say whether it got to the end.
//!
//! Measured with rustc 1.95: after an unresolved import, trait or type, a cycle, an overflow or a
//! syntax error, it may check no function body at all. After the errors listed here, it goes on to
//! every other item and body. An error that is not listed is taken to hide others.
//!
//! Any error holds back the last passes: most lints, and private fields in a struct literal. A type
//! error also holds back the borrow check of its own function. A cold `cargo check` does the same.

use lspsteer_core::Diagnostic;

pub(crate) const HINT: &str =
    "fix the errors that `cargo check --all-targets` reports, and the rest get checked";

const MOVES_AND_BORROWS: &[u16] =
    &[373, 381, 382, 384, 499, 502, 503, 505, 506, 507, 508, 509, 515, 521, 594, 596, 597, 621, 716];
const SHORT_LIFETIME: &str = "lifetime may not live long enough";
const BEHIND_FEATURES: &str = " (with `--";
const PRIVATE_FIELD: u16 = 451;

const CONTAINED: &[&[u16]] = &[
    // Types, calls, fields and operators.
    &[57, 61, 62, 63, 69, 271, 277, 282, 283, 284, 308, 317, 368, 369, 559, 560, 593, 599, 600],
    &[604, 605, 606, 608, 609, 610, 614, 615, 616, 618, 624, 631, 728],
    // Patterns, and `unsafe`.
    &[4, 5, 23, 26, 27, 133],
    MOVES_AND_BORROWS,
    // An `impl` that differs from its trait, a missing lifetime, a private item.
    &[46, 50, 53, 106, 407, 603],
    // `#![feature]` on a stable compiler, as in many crates' benchmarks.
    &[554],
];

pub(crate) fn cuts_checking_short(code: &str, message: &str) -> bool {
    match error_number(code) {
        // The code serves for unknown types too.
        Some(425) => {
            !message.starts_with("cannot find value") && !message.starts_with("cannot find function")
        }
        Some(number) => !CONTAINED.iter().any(|group| group.contains(&number)),
        None if code.is_empty() => message != SHORT_LIFETIME,
        // A lint that the project denies.
        None => false,
    }
}

/// Whether rustc finds this in a late pass, which other errors hold back. It can then appear because one was fixed.
pub(crate) fn is_found_late(diagnostic: &Diagnostic) -> bool {
    match error_number(&diagnostic.code) {
        // A file that the default build checked counts as whole, even if a feature's errors hide others in it.
        _ if diagnostic.message.contains(BEHIND_FEATURES) => true,
        Some(number) => MOVES_AND_BORROWS.contains(&number) || number == PRIVATE_FIELD,
        None if diagnostic.code.is_empty() => diagnostic.message.starts_with(SHORT_LIFETIME),
        None => diagnostic.source == "rustc",
    }
}

/// The message of an error that only a build with these options has.
pub(crate) fn behind_features(message: &str, options: &str) -> String {
    format!("{message}{BEHIND_FEATURES}{}`)", options.trim_start_matches('-'))
}

pub(crate) fn is_lint(code: &str) -> bool {
    !code.is_empty() && error_number(code).is_none()
}

fn error_number(code: &str) -> Option<u16> {
    code.strip_prefix('E')?.parse().ok()
}

pub(crate) fn is_syntax(code: &str, message: &str) -> bool {
    const OPENINGS: [&str; 5] = [
        "expected ",
        "unexpected ",
        "unknown start of token",
        "mismatched closing",
        "this file contains an unclosed",
    ];
    message.starts_with("unterminated ")
        || (code.is_empty() && OPENINGS.iter().any(|words| message.starts_with(words)))
}
