//! Parses Python and its stubs, for their declarations and for what other files can see of them.

mod attributes;
mod code;
mod declarations;
pub(super) mod demands;
mod imports;
mod interface;
mod modules;
#[cfg(test)]
mod tests;
mod versions;

use std::collections::HashSet;

use lspsteer_core::{Declaration, RelPath, Snapshot};

use super::libraries::Known;
use crate::syntax::names::Word;
use crate::syntax::source::{File, Grammar, Source};
use crate::syntax::{Interface, Language, Linker, Resolver};

const GRAMMAR: Grammar = Grammar { name: "python", language: || tree_sitter_python::LANGUAGE.into() };
const PACKAGE: Grammar = Grammar { name: "python package", ..GRAMMAR };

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
        let grammar = if path.file_name().starts_with("__init__.") { PACKAGE } else { GRAMMAR };
        matches!(path.extension(), "py" | "pyi").then_some(grammar)
    }

    fn declarations(&self, source: &Source) -> Vec<Declaration> {
        declarations::declarations(source)
    }

    fn interface(&self, file: &File<'_>) -> Option<Interface> {
        interface::interface(file)
    }
}

impl Linker for Known {
    fn resolver<'a>(&'a self, snapshot: &'a Snapshot) -> Option<Box<dyn Resolver + 'a>> {
        Some(Box::new(modules::ModuleNames::new(snapshot, self.installed.as_deref())))
    }

    fn identity(&self) -> u64 {
        self.installed.as_ref().map_or(0, |installed| installed.identity)
    }

    fn comes_with(&self, snapshots: [&Snapshot; 2], path: &RelPath) -> Option<Vec<RelPath>> {
        modules::comes_with(snapshots, path, self.installed.as_deref())
    }

    fn packages_of<'a>(&self, path: &'a str) -> Vec<(RelPath, &'a str)> {
        modules::packages_of(path)
    }

    fn implicit_members(&self) -> Option<&HashSet<Word>> {
        self.installed.as_ref().map(|installed| &installed.demanded)
    }

    fn version(&self) -> Option<u8> {
        self.version
    }
}
