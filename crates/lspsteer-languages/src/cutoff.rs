//! Early cutoff, for the languages that lspsteer can parse.

use lspsteer_checker::{Unaffected, Unit};
use lspsteer_core::{Dialect, Reach, RelPath, Snapshot};
use lspsteer_syntax::Syntax;

pub(crate) fn unaffected(
    syntax: &Syntax,
    dialect: Dialect,
    unit: &Unit,
    old: &Snapshot,
    new: &Snapshot,
    changed: &[RelPath],
) -> Unaffected {
    // A config's errors depend on which files there are, and on no source's declarations.
    let has_same_files = changed.iter().all(|path| old.contains(path) && new.contains(path));
    let files: Vec<_> =
        unit.files.iter().filter(|path| !has_same_files || unit.is_source(path)).cloned().collect();
    match syntax.reach(dialect, old, new, changed, &files) {
        Reach::Everything => Unaffected::new(),
        reach => unit.files.iter().filter(|path| !reach.contains(path)).cloned().collect(),
    }
}
