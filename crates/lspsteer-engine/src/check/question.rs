//! What a check is asked, and which units that concerns.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use lspsteer_checker::{Duty, Unit};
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
    /// A note is to have the linters too, since a stop may have told of their errors.
    pub(crate) follows_block: bool,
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
        Self { baseline, view, breadth, first: BTreeSet::new(), is_for_note: false, follows_block: false }
    }

    /// The baseline, with the packages that were first installed after it. Without them, its checker saw too
    /// little, and the old errors that they bring to light would seem new.
    pub(super) fn baseline_beside(&self, current: &Arc<Snapshot>) -> Arc<Snapshot> {
        let Some(baseline) = &self.baseline else { return current.clone() };
        if current.packages().keys().all(|folder| baseline.packages().contains_key(folder)) {
            return baseline.clone();
        }
        let mut stamps = current.stamps().clone();
        stamps.packages.extend(baseline.packages().clone());
        Arc::new(Snapshot::clone(baseline).with_stamps(stamps))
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
                units.sort_by_key(|unit| (unit.subproject.duty() == Duty::Linter, Reverse(unit.files.len())));
                units.truncate(MOST_WARMED);
            }
        }
        let planned = context.units(&difference.new);
        units.retain(|unit| self.is_on_duty(context, unit, &planned, difference));
        units
    }

    fn is_on_duty(&self, context: &Context, unit: &Unit, planned: &[Unit], difference: &Difference) -> bool {
        let is_only_checker = || {
            let changed = difference.changes.iter().map(|change| &change.path);
            let mut unchecked: Vec<_> =
                changed.filter(|path| unit.has(path) && unit.is_source(path)).collect();
            for other in planned.iter().filter(|other| other.subproject.duty() != Duty::Linter) {
                if unchecked.iter().any(|path| other.has(path)) && context.is_installed(other) {
                    unchecked.retain(|path| !other.has(path));
                }
            }
            !unchecked.is_empty()
        };
        let is_asked = match unit.subproject.duty() {
            Duty::Checker => return true,
            // No judge can see unsaved text.
            Duty::Notes => {
                self.is_for_note || self.breadth == Breadth::WarmUp || !self.view.overlays.is_empty()
            }
            Duty::Linter => {
                self.view.overlays.is_empty()
                    && (!self.is_for_note || self.follows_block || is_only_checker())
            }
        };
        is_asked && context.is_installed(unit)
    }
}
