//! Declarations, imports and interface fingerprints, from real parsers. Pure: it reads snapshots only.
//!
//! A wrong skip is a false `clean`, so every doubt here is settled by reaching more files.

mod graph;
mod python;
mod reach;
mod recent;
mod signature;
mod source;
mod typescript;

use std::sync::Arc;

use lspsteer_core::{ContentHash, Declaration, Dialect, Reach, RelPath, Snapshot};

use crate::graph::Graph;
use crate::recent::Recent;
use crate::source::{Grammar, Source};

/// Parses files on demand, and remembers a bounded number of results by content hash. `Send + Sync`.
pub struct Syntax {
    interfaces: Recent<(Grammar, ContentHash), Option<Arc<Interface>>>,
    outlines: Recent<(Grammar, ContentHash), Option<Arc<[Declaration]>>>,
    graphs: Recent<u64, Option<Arc<Graph>>>,
}

/// What other files can see of one file.
struct Interface {
    /// Equal for two texts that no other file can tell apart.
    fingerprint: ContentHash,
    /// Module names as written, sorted. `None` if they could not all be read.
    imports: Option<Box<[Box<str>]>>,
    /// Equal for two texts that bring the same files and libraries into the checker's program.
    dependencies: ContentHash,
    /// Whether files that do not import this one can see it.
    is_global: bool,
}

impl Default for Syntax {
    fn default() -> Self {
        Self { interfaces: Recent::new(2048), outlines: Recent::new(32), graphs: Recent::new(2) }
    }
}

impl Syntax {
    /// The declarations in a file, outer ones first. `None` if it has no text or no parser.
    pub fn declarations(&self, snapshot: &Snapshot, path: &RelPath) -> Option<Arc<[Declaration]>> {
        let (key, text) = (key(snapshot, path)?, snapshot.text(path)?);
        self.outlines.get_or_make(key, || {
            let source = Source::parse(key.0, text);
            // An edited file is asked for both, and parsing is most of the cost of either.
            self.interfaces.get_or_make(key, || source.as_ref().map(interface));
            let source = source.filter(|source| !source.is_minified())?;
            Some(match key.0.dialect() {
                Dialect::TypeScript => typescript::declarations(&source).into(),
                Dialect::Python => python::declarations(&source).into(),
            })
        })
    }

    /// Which of `files` may have other diagnostics in `new` than in `old`. A file left out provably has
    /// the same ones, at the same positions.
    ///
    /// `changed` holds every input of the checker that was created, modified or deleted, sources or not.
    /// Installed packages are the same in both. A member of `files` in another language (`.vue`,
    /// `.svelte`) is taken to import everything.
    pub fn reach(
        &self,
        dialect: Dialect,
        old: &Snapshot,
        new: &Snapshot,
        changed: &[RelPath],
        files: &[RelPath],
    ) -> Reach {
        reach::reach(self, dialect, old, new, changed, files).map_or(Reach::Everything, Reach::Only)
    }

    /// Parses `files` now, so that a later `reach` is quick.
    pub fn prepare(&self, snapshot: &Snapshot, files: &[RelPath]) {
        self.interfaces.make_room(snapshot.files().len());
        for path in files {
            self.interface(snapshot, path);
        }
    }

    fn interface(&self, snapshot: &Snapshot, path: &RelPath) -> Option<Arc<Interface>> {
        let (key, text) = (key(snapshot, path)?, snapshot.text(path)?);
        self.interfaces.get_or_make(key, || Source::parse(key.0, text).as_ref().map(interface))
    }
}

fn key(snapshot: &Snapshot, path: &RelPath) -> Option<(Grammar, ContentHash)> {
    Some((Grammar::of(path)?, snapshot.hash(path)?))
}

fn interface(source: &Source) -> Arc<Interface> {
    Arc::new(match source.grammar.dialect() {
        Dialect::TypeScript => typescript::interface(source),
        Dialect::Python => python::interface(source),
    })
}
