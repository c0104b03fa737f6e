//! Declarations, imports and what a change reaches, from real parsers. Pure: it reads snapshots only.
//!
//! A wrong skip is a false `clean`, so every doubt here is settled by reaching more files.

mod cache;
pub(crate) mod graph;
pub(crate) mod modules;
pub(crate) mod names;
mod reach;
mod rounds;
pub(crate) mod shapes;
pub(crate) mod signature;
pub(crate) mod source;
mod spread;
#[cfg(test)]
pub(crate) mod testing;
mod usage;

use std::collections::HashSet;
use std::sync::Arc;

use lspsteer_core::{ContentHash, Declaration, RelPath, Snapshot};

use self::cache::Cache;
use self::graph::{Graph, Key};
use self::modules::Modules;
use self::names::{Names, Word};
pub(crate) use self::reach::{Edit, Grain};
pub(crate) use self::rounds::Inference;
use self::source::{File, Grammar, Source};

/// Parses one language's files on demand, and remembers a bounded number of results by content hash.
pub(crate) struct Syntax {
    language: &'static dyn Language,
    interfaces: Cache<(&'static str, ContentHash), Option<Arc<Interface>>>,
    outlines: Cache<(&'static str, ContentHash), Option<Arc<[Declaration]>>>,
    graphs: Cache<u64, Option<Arc<Graph>>>,
}

/// A family of languages whose files import each other.
pub(crate) trait Language: Sync {
    /// `None` for a file that is not one of its sources.
    fn grammar(&self, path: &RelPath) -> Option<Grammar>;

    fn declarations(&self, source: &Source) -> Vec<Declaration>;

    /// `None` if the file is too large or too tangled.
    fn interface(&self, file: &File<'_>) -> Option<Interface>;
}

/// How a checker puts a language's files together, in one project with its installed packages.
pub(crate) trait Linker {
    /// `None` if any import may mean any file.
    fn resolver<'a>(&'a self, snapshot: &'a Snapshot) -> Option<Box<dyn Resolver + 'a>>;

    /// Whether `resolver` may read this file's text.
    fn shapes_resolution(&self, _path: &RelPath) -> bool {
        false
    }

    /// Differs for two linkers whose resolvers may.
    fn identity(&self) -> u64 {
        0
    }

    /// For a file that is in only one of the snapshots, the modules without a file that come and go with it.
    /// `None` if more changes than what their names and its own mean.
    fn comes_with(&self, snapshots: [&Snapshot; 2], path: &RelPath) -> Option<Vec<RelPath>>;

    /// The modules that enter or leave a program because of the `relinked` ones, which came, went or import
    /// other things. `None` if globals may enter or leave with them.
    fn entering(&self, _modules: &Modules<'_>, _relinked: &[usize]) -> Option<Vec<usize>> {
        Some(Vec::new())
    }

    /// The files that may have the module at `path` for a member, each with the member's name.
    fn packages_of<'a>(&self, _path: &'a str) -> Vec<(RelPath, &'a str)> {
        Vec::new()
    }

    /// The members that the language, or a protocol or abstract class outside the project, can use without their
    /// names being spelt. `None` if any can be.
    fn implicit_members(&self) -> Option<&HashSet<Word>> {
        None
    }

    /// The version of the language that the checker assumes, as `Versions` counts them.
    fn version(&self) -> Option<u8> {
        None
    }
}

/// The names that files answer to, and those that imports may stand for.
pub(crate) trait Resolver {
    /// The visibility of a file that is unreadable or too large is not known.
    fn offers(&self, path: &RelPath, visibility: Option<Visibility>) -> Vec<Key>;

    /// `offered` has the offers of all files.
    fn wants(&self, offered: &HashSet<Key>, path: &RelPath, import: &str) -> Vec<Key>;

    /// What the file sees without importing it.
    fn implied_wants(&self, _path: &RelPath, _visibility: Visibility) -> Vec<Key> {
        Vec::new()
    }

    /// Whether the file can use what it imports without naming it.
    fn hides_uses(&self, _path: &RelPath) -> bool {
        false
    }
}

/// What other files can see of one file, and what that depends on.
pub(crate) struct Interface {
    pub(crate) names: Names,
    /// In the order in which the checker follows them. `None` if they could not all be read.
    pub(crate) imports: Option<Box<[Import]>>,
    /// A hash of the comments that bring more into the checker's program, if there are any.
    pub(crate) directives: Option<u64>,
    pub(crate) visibility: Visibility,
}

#[derive(PartialEq, Eq)]
pub(crate) struct Import {
    /// The module's name as written.
    pub(crate) name: Box<str>,
    /// Differs for two ways of importing that can lead to different files.
    pub(crate) form: Word,
}

/// Which files can see what a file declares.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Visibility {
    #[default]
    Imported,
    /// Some of its declarations add to the globals, or to another module.
    Augmenting,
    Global,
}

impl Syntax {
    pub(crate) fn new(language: &'static dyn Language) -> Self {
        Self { language, interfaces: Cache::new(4096), outlines: Cache::new(64), graphs: Cache::new(4) }
    }

    /// The declarations in a file, outer ones first. `None` if it has no text or no parser.
    pub(crate) fn declarations(&self, snapshot: &Snapshot, path: &RelPath) -> Option<Arc<[Declaration]>> {
        let file = File::new(self.language.grammar(path)?, snapshot.text(path)?);
        let key = (file.grammar.name, snapshot.hash(path)?);
        self.outlines.get_or_make(key, || {
            // An edited file is asked for both, and they may share a parse.
            self.interfaces.get_or_make(key, || self.language.interface(&file).map(Arc::new));
            Some(self.language.declarations(file.source().filter(|source| !source.is_minified())?).into())
        })
    }

    /// Parses `files` now, so that a later `reach` is quick.
    pub(crate) fn prepare(&self, snapshot: &Snapshot, files: &[RelPath]) {
        self.interfaces.make_room(snapshot.files().len());
        for path in files {
            self.interface(snapshot, path);
        }
    }

    fn interface(&self, snapshot: &Snapshot, path: &RelPath) -> Option<Arc<Interface>> {
        let file = File::new(self.language.grammar(path)?, snapshot.text(path)?);
        let key = (file.grammar.name, snapshot.hash(path)?);
        self.interfaces.get_or_make(key, || self.language.interface(&file).map(Arc::new))
    }
}
