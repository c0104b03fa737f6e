//! Parses TypeScript, TSX and JavaScript, for their declarations and for what other files can see of them.

mod declarations;
mod imports;
mod interface;
mod modules;
mod scope;
#[cfg(test)]
mod tests;

use lspsteer_core::{Declaration, RelPath, Snapshot};

use crate::syntax::source::{Grammar, Source};
use crate::syntax::{Interface, Language, Resolver};

const TYPESCRIPT: Grammar =
    Grammar { name: "typescript", language: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into() };
const TSX: Grammar = Grammar { name: "tsx", language: || tree_sitter_typescript::LANGUAGE_TSX.into() };
const JAVASCRIPT: Grammar = Grammar { name: "javascript", ..TSX };

pub(crate) struct TypeScript;

/// As JavaScript.
pub(super) fn parse(text: &str) -> Option<Source> {
    Source::parse(JAVASCRIPT, text)
}

impl Language for TypeScript {
    fn grammar(&self, path: &RelPath) -> Option<Grammar> {
        match path.extension() {
            "ts" | "mts" | "cts" => Some(TYPESCRIPT),
            "tsx" => Some(TSX),
            "js" | "jsx" | "mjs" | "cjs" => Some(JAVASCRIPT),
            _ => None,
        }
    }

    fn declarations(&self, source: &Source) -> Vec<Declaration> {
        declarations::declarations(source)
    }

    fn interface(&self, source: &Source) -> Interface {
        interface::interface(source)
    }

    /// The program is the closure of its imports, and any file or package in it can declare globals.
    fn comes_and_goes_alone(&self, _old: &Snapshot, _new: &Snapshot, _path: &RelPath) -> bool {
        false
    }

    /// A config can extend a JSON file of any name.
    fn shapes_resolution(&self, path: &RelPath) -> bool {
        matches!(path.extension(), "json" | "jsonc")
    }

    fn resolver<'a>(&self, snapshot: &'a Snapshot) -> Option<Box<dyn Resolver + 'a>> {
        Some(Box::new(modules::Modules::new(snapshot)?))
    }
}

fn is_javascript(source: &Source) -> bool {
    source.grammar.name == JAVASCRIPT.name
}

fn is_function(kind: &str) -> bool {
    matches!(
        kind,
        "function_declaration"
            | "generator_function_declaration"
            | "function_expression"
            | "generator_function"
            | "arrow_function"
            | "method_definition"
    )
}
