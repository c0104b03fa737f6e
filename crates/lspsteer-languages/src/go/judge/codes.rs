//! Codes for the compiler's messages, which it prints without any.
//!
//! An old error excuses a new one of the same code at the same place, so the common kinds must differ. The
//! names are those of `go/types`, which gopls uses.

use lspsteer_core::Diagnostic;

pub(super) const VET_PREFIX: &str = "vet/";
pub(super) const LINKER: &str = "link";
/// From the C compiler or the assembler.
pub(super) const FOREIGN: &str = "foreign";

/// The first that a message contains gives its code.
const SIGNS: &[(&str, &str)] = &[
    ("syntax error", ""),
    ("arguments in call to", "WrongArgCount"),
    ("too many return values", "WrongResultCount"),
    ("not enough return values", "WrongResultCount"),
    ("assignment mismatch", "WrongAssignCount"),
    ("declared and not used", "UnusedVar"),
    (" and not used", "UnusedImport"),
    ("does not implement", "InvalidIfaceAssign"),
    ("cannot use ", "IncompatibleAssign"),
    ("cannot convert ", "InvalidConversion"),
    ("cannot infer ", "CannotInferTypeArgs"),
    ("does not satisfy", "InvalidTypeArg"),
    ("mismatched types", "MismatchedTypes"),
    (" undefined (", "MissingFieldOrMethod"),
    ("unknown field ", "MissingLitField"),
    ("not exported by package", "UnexportedName"),
    (" redeclared", "DuplicateDecl"),
    ("missing return", "MissingReturn"),
    ("no new variables", "NoNewVar"),
    ("is not a type", "NotAType"),
    ("is not used", "UnusedExpr"),
    ("requires go1.", "UnsupportedFeature"),
];

/// The compiler looks for these only in a package that has no type error.
const AFTER_TYPE_CHECK: &[&str] = &[
    "missing function body",
    "go:",
    "compiler directive",
    "too large",
    "instantiation cycle",
    "allocated in Go",
];

pub(super) fn of_message(message: &str) -> &'static str {
    match message.strip_prefix("undefined: ") {
        Some(name) if name.contains('.') => "UndeclaredImportedName",
        Some(_) => "UndeclaredName",
        None if message.starts_with("label ") => "",
        None => SIGNS.iter().find(|(sign, _)| message.contains(sign)).map_or("", |(_, code)| code),
    }
}

/// Whether it is looked for only once its package compiles, or has no type error.
pub(in crate::go) fn is_found_late(diagnostic: &Diagnostic) -> bool {
    match diagnostic.code.as_str() {
        "" => {
            let first_line = diagnostic.message.lines().next().unwrap_or_default();
            AFTER_TYPE_CHECK.iter().any(|sign| first_line.contains(sign))
        }
        code => code.starts_with(VET_PREFIX) || code == LINKER || code == FOREIGN,
    }
}
