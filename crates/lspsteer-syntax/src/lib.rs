//! Declarations, imports and interface fingerprints, from real parsers. Pure: it reads snapshots only.

mod python;
mod syntax;
mod typescript;

use std::sync::Arc;

use lspsteer_core::{Declaration, Dialect, Reach, RelPath, Snapshot};

/// The parsers of all languages. `Send + Sync`.
pub struct Syntax {
    typescript: syntax::Syntax,
    python: syntax::Syntax,
}

impl Default for Syntax {
    fn default() -> Self {
        Self {
            typescript: syntax::Syntax::new(&typescript::TypeScript),
            python: syntax::Syntax::new(&python::Python),
        }
    }
}

impl Syntax {
    /// The declarations in a file, outer ones first. `None` if it has no text or no parser.
    pub fn declarations(&self, snapshot: &Snapshot, path: &RelPath) -> Option<Arc<[Declaration]>> {
        self.typescript.declarations(snapshot, path).or_else(|| self.python.declarations(snapshot, path))
    }

    /// Which of `files` may have other diagnostics in `new` than in `old`.
    pub fn reach(
        &self,
        dialect: Dialect,
        old: &Snapshot,
        new: &Snapshot,
        changed: &[RelPath],
        files: &[RelPath],
    ) -> Reach {
        let syntax = if dialect == Dialect::Python { &self.python } else { &self.typescript };
        syntax.reach(old, new, changed, files).map_or(Reach::Everything, Reach::Only)
    }

    /// Parses `files` now, so that a later `reach` is quick.
    pub fn prepare(&self, snapshot: &Snapshot, files: &[RelPath]) {
        self.typescript.prepare(snapshot, files);
        self.python.prepare(snapshot, files);
    }
}
