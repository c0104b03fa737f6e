//! What a check is asked, and which units that concerns.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use lspsteer_checker::Unit;
use lspsteer_core::{Difference, RelPath, Snapshot, View};

use crate::context::Context;

/// A warm-up starts no more servers than this, for the units with the most files.
const MOST_WARMED: usize = 6;

pub(crate) struct Question {
    /// Without one, every error is unattributed.
    pub(crate) baseline: Option<Arc<Snapshot>>,
    pub(crate) view: View,
    pub(crate) breadth: Breadth,
    /// Files to observe in the quick stage, whether or not the change reaches them.
    pub(crate) first: BTreeSet<RelPath>,
    /// The quick stage will be awaited, so a server is worth starting before the verdict.
    pub(crate) is_for_note: bool,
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
        Self { baseline, view, breadth, first: BTreeSet::new(), is_for_note: false }
    }

    /// Blocks. The units that may have a part in the answer.
    pub(super) fn units(&self, context: &Context, difference: &Difference) -> Vec<Unit> {
        let mut units = context.units(&difference.new).to_vec();
        units.retain(|unit| context.configuration.is_wanted(unit, &difference.new));
        match self.breadth {
            Breadth::Change if self.baseline.is_some() => units.retain(|unit| {
                context.inputs(unit).is_concerned(&difference.old, &difference.new)
                    || self.first.iter().any(|path| unit.has(path))
            }),
            Breadth::Change | Breadth::Project => {}
            Breadth::WarmUp => {
                let can_run = |unit: &Unit| context.locate(unit).iter().flatten().any(Result::is_ok);
                units.retain(|unit| context.settings().auto_install || can_run(unit));
                units.sort_by_key(|unit| Reverse(unit.files.len()));
                units.truncate(MOST_WARMED);
            }
        }
        units
    }
}
