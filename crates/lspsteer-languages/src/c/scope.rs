//! Early cutoff: an edit to a source that nothing includes cannot change what other such sources get.

use std::collections::BTreeSet;

use lspsteer_checker::{Unaffected, Unit};
use lspsteer_core::{RelPath, Snapshot};
use lspsteer_os::comparable;

/// `compiled` are the unit's files that have a command of their own.
pub(super) fn unaffected(
    unit: &Unit,
    compiled: &BTreeSet<RelPath>,
    snapshots: [&Snapshot; 2],
    changed: &[RelPath],
) -> Unaffected {
    if !changed.iter().all(|path| compiled.contains(path)) {
        return Unaffected::new();
    }
    let [old, new] = snapshots;
    let current = new.files().keys().filter(|path| unit.subproject.may_read(path)).map(|path| (path, new));
    let mut named = BTreeSet::new();
    for (path, snapshot) in current.chain(changed.iter().map(|path| (path, old))) {
        match snapshot.text(path) {
            Some(text) => named.extend(names_in_directives(text).map(comparable)),
            None if snapshot.contains(path) && (unit.is_source(path) || unit.has(path)) => {
                return Unaffected::new();
            }
            None => {}
        }
    }
    let stands_alone = |path: &&RelPath| !named.contains(&comparable(path.file_name()));
    if !changed.iter().all(|path| stands_alone(&path)) {
        return Unaffected::new();
    }
    compiled.iter().filter(stands_alone).filter(|path| !changed.contains(path)).cloned().collect()
}

/// Every directive counts, since a macro can hold the name for an `#include`.
fn names_in_directives(text: &str) -> impl Iterator<Item = &str> {
    let directives = text.lines().filter_map(|line| Some(line.split_once('#')?.1));
    directives
        .flat_map(|directive| directive.split(['"', '<', '>', '/', '\\', '(', ')', ' ']))
        .filter(|word| word.contains('.'))
}
