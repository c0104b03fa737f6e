//! Tells code that moved from a like line that was written elsewhere.

use std::cell::OnceCell;
use std::collections::HashMap;

use crate::blocks::{Blocks, Site};
use crate::{Diagnostic, Difference, RelPath, Snapshot};

/// Reads the blocks of a changed file when it is first asked about.
pub(crate) struct Relocations<'a> {
    difference: &'a Difference,
    /// The old and the new version of each changed path.
    files: HashMap<&'a RelPath, [OnceCell<Blocks<'a>>; 2]>,
    absent: Blocks<'a>,
}

impl<'a> Relocations<'a> {
    pub(crate) fn new(difference: &'a Difference) -> Self {
        let files = difference.changes.iter().map(|change| (&change.path, Default::default())).collect();
        Self { difference, files, absent: Blocks::new("") }
    }

    pub(crate) fn old_site(&self, path: &RelPath, diagnostic: &Diagnostic) -> Site<'_> {
        let is_kept = self.difference.new.contains(path);
        let now = if is_kept { Some(path) } else { self.difference.destination(path) };
        Site::new(self.old_blocks(Some(path)), self.new_blocks(now), diagnostic.range.start.line)
    }

    pub(crate) fn new_site(&self, path: &RelPath, diagnostic: &Diagnostic) -> Site<'_> {
        let before = self.old_blocks(self.difference.origin(path));
        Site::new(self.new_blocks(Some(path)), before, diagnostic.range.start.line)
    }

    fn old_blocks(&self, path: Option<&RelPath>) -> &Blocks<'a> {
        self.blocks(&self.difference.old, 0, path).unwrap_or(&self.absent)
    }

    fn new_blocks(&self, path: Option<&RelPath>) -> &Blocks<'a> {
        self.blocks(&self.difference.new, 1, path).unwrap_or(&self.absent)
    }

    fn blocks(&self, snapshot: &'a Snapshot, side: usize, path: Option<&RelPath>) -> Option<&Blocks<'a>> {
        let cell = &self.files.get(path?)?[side];
        let text = snapshot.text(path?)?;
        Some(cell.get_or_init(|| Blocks::new(text)))
    }
}

/// Whether two places that a diff lines up hold the same code. The shortest diff may take a line that was
/// fixed in one function and written in the next for one that stayed.
pub(crate) fn has_stayed(old: Site<'_>, new: Site<'_>) -> bool {
    let is_renamed = || !old.block_edit().has_counterpart && !new.block_edit().has_counterpart;
    old.is_nested_with(new) || is_renamed() || has_moved(old, new)
}

/// Whether the line at `new` is the one from `old`, and not just like it.
pub(crate) fn has_moved(old: Site<'_>, new: Site<'_>) -> bool {
    if old.is_in_same_block(new) {
        return !old.is_rewritten() || !new.is_rewritten();
    }
    let (left, entered) = (old.block_edit(), new.block_edit());
    let has_company = left.only_here.intersection(&entered.only_here).any(|&key| Some(key) != old.key());
    let is_cut_and_pasted = || !old.is_rewritten() && !new.is_rewritten();
    has_company
        || (old.stands_alone() || new.stands_alone()) && is_cut_and_pasted()
        || match (left.has_counterpart, entered.has_counterpart) {
            // Its block moved. Under another name, that shows only if the line is all there is to the block.
            (false, false) => {
                old.block_name() == new.block_name() || left.only_here.len().max(entered.only_here.len()) == 1
            }
            // It was extracted.
            (true, false) => is_cut_and_pasted() || old.gives_way_to_call_of(new),
            // It was inlined.
            (false, true) => new.gives_way_to_call_of(old),
            (true, true) => false,
        }
}
