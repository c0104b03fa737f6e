//! What a check is asked, and which units that concerns.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use lspsteer_core::{Difference, RelPath, Snapshot, View};
use lspsteer_lsp::Unit;

use crate::context::{Context, have_packages_changed};

/// A warm-up starts no more servers than this, for the units with the most files.
const MOST_WARMED: usize = 6;

pub(crate) struct Question {
    /// Without one, every error is unattributed.
    pub(crate) baseline: Option<Arc<Snapshot>>,
    pub(crate) view: View,
    pub(crate) breadth: Breadth,
    /// Files to observe in the quick stage, whether or not the change reaches them.
    pub(crate) first: BTreeSet<RelPath>,
}

/// Which units are consulted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Breadth {
    /// Those with a file that the change can reach.
    Change,
    /// The largest few, to have them loaded and their baseline recorded.
    WarmUp,
    Project,
}

impl Question {
    pub(crate) fn new(baseline: Option<Arc<Snapshot>>, view: View, breadth: Breadth) -> Self {
        Self { baseline, view, breadth, first: BTreeSet::new() }
    }

    /// Blocks. The units that may have a part in the answer.
    pub(super) fn units(&self, context: &Context, difference: &Difference) -> Vec<Unit> {
        let mut units = context.units(&difference.new).to_vec();
        units.retain(|unit| context.is_wanted(unit, &difference.new));
        match self.breadth {
            Breadth::Change if self.baseline.is_some() => units.retain(|unit| {
                difference.changes.iter().any(|change| unit.is_input(&change.path))
                    || have_packages_changed(unit, &difference.old, &difference.new)
                    || self.first.iter().any(|path| unit.has(path))
            }),
            Breadth::Change | Breadth::Project => {}
            Breadth::WarmUp => {
                units.retain(|unit| context.resolve(unit).is_ok() || context.settings().auto_install);
                units.sort_by_key(|unit| Reverse(unit.files.len()));
                units.truncate(MOST_WARMED);
            }
        }
        units
    }
}
