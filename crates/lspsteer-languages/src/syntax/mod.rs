//! Declarations, imports and interface fingerprints, from real parsers. Pure: it reads snapshots only.
//!
//! A wrong skip is a false `clean`, so every doubt here is settled by reaching more files.

mod cache;
pub(crate) mod graph;
mod reach;
pub(crate) mod shapes;
pub(crate) mod signature;
pub(crate) mod source;
#[cfg(test)]
pub(crate) mod testing;

use std::collections::HashSet;
use std::sync::Arc;

use lspsteer_core::{ContentHash, Declaration, RelPath, Snapshot};

use self::cache::Cache;
use self::graph::{Graph, Key};
use self::source::{Grammar, Source};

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

    fn interface(&self, source: &Source) -> Interface;

    /// Whether a file that is in only one of the snapshots matters to none but its importers.
    fn comes_and_goes_alone(&self, old: &Snapshot, new: &Snapshot, path: &RelPath) -> bool;

    /// Whether `resolver` may read this file's text.
    fn shapes_resolution(&self, path: &RelPath) -> bool;

    /// `None` if any import may mean any file.
    fn resolver<'a>(&self, snapshot: &'a Snapshot) -> Option<Box<dyn Resolver + 'a>>;
}

/// The names that files answer to, and those that imports may stand for.
pub(crate) trait Resolver {
    /// A file has no interface if it is deleted, unreadable or too large.
    fn offers(&self, path: &RelPath, interface: Option<&Interface>) -> Vec<Key>;

    /// `offered` has the offers of all files.
    fn wants(&self, offered: &HashSet<Key>, path: &RelPath, import: &str) -> Vec<Key>;

    /// What the file sees without importing it.
    fn implied_wants(&self, _path: &RelPath, _interface: &Interface) -> Vec<Key> {
        Vec::new()
    }
}

/// What other files can see of one file.
pub(crate) struct Interface {
    /// Equal for two texts that no other file can tell apart.
    pub(crate) fingerprint: ContentHash,
    /// Module names as written, sorted. `None` if they could not all be read.
    pub(crate) imports: Option<Box<[Box<str>]>>,
    /// Equal for two texts that bring the same globals into the checker's program, in the same order.
    pub(crate) program: ContentHash,
    /// Whether its text lets files that do not import it see it.
    pub(crate) is_global: bool,
}

impl Syntax {
    pub(crate) fn new(language: &'static dyn Language) -> Self {
        Self { language, interfaces: Cache::new(4096), outlines: Cache::new(64), graphs: Cache::new(4) }
    }

    /// The declarations in a file, outer ones first. `None` if it has no text or no parser.
    pub(crate) fn declarations(&self, snapshot: &Snapshot, path: &RelPath) -> Option<Arc<[Declaration]>> {
        let (grammar, text) = (self.language.grammar(path)?, snapshot.text(path)?);
        let key = (grammar.name, snapshot.hash(path)?);
        self.outlines.get_or_make(key, || {
            let source = Source::parse(grammar, text);
            // An edited file is asked for both, and parsing is most of the cost of either.
            self.interfaces.get_or_make(key, || Some(Arc::new(self.language.interface(source.as_ref()?))));
            Some(self.language.declarations(&source.filter(|source| !source.is_minified())?).into())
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
        let (grammar, text) = (self.language.grammar(path)?, snapshot.text(path)?);
        self.interfaces.get_or_make((grammar.name, snapshot.hash(path)?), || {
            Some(Arc::new(self.language.interface(&Source::parse(grammar, text)?)))
        })
    }
}
