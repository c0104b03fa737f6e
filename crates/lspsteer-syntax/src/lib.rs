//! Declarations, imports and interface fingerprints, from real parsers. Pure: it reads snapshots only.

use std::sync::Arc;

use lspsteer_core::{Declaration, Dialect, Reach, RelPath, Snapshot};

/// Parses files on demand, and remembers a bounded number of results by content hash. `Send + Sync`.
#[derive(Default)]
pub struct Syntax {}

impl Syntax {
    /// The declarations in a file, outer ones first. `None` if it has no text or no parser.
    pub fn declarations(&self, _snapshot: &Snapshot, _path: &RelPath) -> Option<Arc<[Declaration]>> {
        todo!()
    }

    /// Which of `files` may have other diagnostics in `new` than in `old`. A file left out provably has
    /// the same ones, at the same positions.
    ///
    /// `changed` holds every input of the checker that was created, modified or deleted, sources or not.
    /// Installed packages are the same in both. A member of `files` in another language (`.vue`,
    /// `.svelte`) is taken to import everything.
    pub fn reach(
        &self,
        _dialect: Dialect,
        _old: &Snapshot,
        _new: &Snapshot,
        _changed: &[RelPath],
        _files: &[RelPath],
    ) -> Reach {
        todo!()
    }

    /// Parses `files` now, so that a later `reach` is quick.
    pub fn prepare(&self, _snapshot: &Snapshot, _files: &[RelPath]) {
        todo!()
    }
}
