//! Parses TypeScript, TSX and JavaScript, for their declarations and for what other files can see of them.

mod common_js;
mod declarations;
mod imports;
mod interface;
mod links;
mod modules;
mod program;
mod roots;
mod statements;
mod survey;
#[cfg(test)]
mod tests;

use lspsteer_core::{Declaration, RelPath, Snapshot};

use super::installed::Installed;
use crate::syntax::modules::Modules;
use crate::syntax::source::{File, Grammar, Source};
use crate::syntax::{Interface, Language, Linker, Resolver};

const TYPESCRIPT: Grammar =
    Grammar { name: "typescript", language: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into() };
const DECLARATIONS: Grammar = Grammar { name: "declarations", ..TYPESCRIPT };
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
            "ts" | "mts" | "cts" if modules::is_declaration(path) => Some(DECLARATIONS),
            "ts" | "mts" | "cts" => Some(TYPESCRIPT),
            "tsx" => Some(TSX),
            "js" | "jsx" | "mjs" | "cjs" => Some(JAVASCRIPT),
            _ => None,
        }
    }

    fn declarations(&self, source: &Source) -> Vec<Declaration> {
        declarations::declarations(source)
    }

    fn interface(&self, file: &File<'_>) -> Option<Interface> {
        interface::interface(file)
    }
}

impl Linker for Installed {
    fn identity(&self) -> u64 {
        self.identity
    }

    fn comes_with(&self, snapshots: [&Snapshot; 2], path: &RelPath) -> Option<Vec<RelPath>> {
        (!snapshots.iter().any(|snapshot| roots::has_twin(snapshot, path))).then(Vec::new)
    }

    fn entering(&self, modules: &Modules<'_>, relinked: &[usize]) -> Option<Vec<usize>> {
        program::entering(modules, relinked)
    }

    /// A config can extend a JSON file of any name.
    fn shapes_resolution(&self, path: &RelPath) -> bool {
        matches!(path.extension(), "json" | "jsonc")
    }

    fn resolver<'a>(&'a self, snapshot: &'a Snapshot) -> Option<Box<dyn Resolver + 'a>> {
        Some(Box::new(modules::ModuleNames::new(snapshot, self)?))
    }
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
