//! Parses Python and its stubs, for their declarations and for what other files can see of them.

mod declarations;
mod interface;
mod modules;
#[cfg(test)]
mod tests;

use lspsteer_core::{Declaration, RelPath, Snapshot};

use crate::syntax::source::{Grammar, Source};
use crate::syntax::{Interface, Language, Resolver};

const GRAMMAR: Grammar = Grammar { name: "python", language: || tree_sitter_python::LANGUAGE.into() };

pub(crate) struct Python;

/// `name` may be in lower case.
pub(super) fn is_standard_module(name: &str) -> bool {
    modules::STANDARD_LIBRARY.contains(name) || name == "cprofile" || name.starts_with('_')
}

pub(super) fn parse(text: &str) -> Option<Source> {
    Source::parse(GRAMMAR, text)
}

impl Language for Python {
    fn grammar(&self, path: &RelPath) -> Option<Grammar> {
        matches!(path.extension(), "py" | "pyi").then_some(GRAMMAR)
    }

    fn declarations(&self, source: &Source) -> Vec<Declaration> {
        declarations::declarations(source)
    }

    fn interface(&self, source: &Source) -> Interface {
        interface::interface(source)
    }

    fn comes_and_goes_alone(&self, old: &Snapshot, new: &Snapshot, path: &RelPath) -> bool {
        modules::is_plain_submodule(old, new, path)
    }

    fn shapes_resolution(&self, _path: &RelPath) -> bool {
        false
    }

    fn resolver<'a>(&self, snapshot: &'a Snapshot) -> Option<Box<dyn Resolver + 'a>> {
        Some(Box::new(modules::Modules::new(snapshot)))
    }
}
