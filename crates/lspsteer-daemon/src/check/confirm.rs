//! A second look at new errors far from a change, in Python.
//!
//! Where unannotated functions depend on each other in a circle, what pyright 1.1.414 infers depends on what it
//! checked first. Two sweeps of sympy differ in dozens of errors. So such a file is observed again, before and
//! after the change, in the same order. Until then, its new errors are unattributed.

use lspsteer_core::lookup::words::mentions;
use lspsteer_core::{Assessment, Dialect, Doubt, Finding, Origin, RelPath, View};

use super::Waited;
use super::past::Past;
use super::station::Moved;
use super::work::{Stage, Work};
use crate::worker::Urgency;

/// Going from one side to the other makes the server drop what it has inferred, which both sides then lack.
const FILES_AT_ONCE: usize = 8;

impl Work {
    pub(super) async fn confirm_distant_errors(&self) -> Result<(), Moved> {
        let Some((past, before)) = self.baseline_for_second_look() else { return Ok(()) };
        let (scope, station) = (&self.scope, &self.station);
        let (mut assessment, pending) = (Assessment::default(), Waited::Reached.gap(&station.launch.name));
        self.assess(
            &mut assessment,
            Some(past),
            &scope.difference,
            &scope.reach,
            &self.agenda.rest,
            &pending,
        );
        let mut files: Vec<_> = assessment.introduced().map(|finding| finding.path.clone()).collect();
        files.dedup();
        files.retain(|path| self.is_distant(path));

        let claim = station.worker.claim(Urgency::Proof);
        for chunk in files.chunks(FILES_AT_ONCE) {
            station.observe_again(&claim, &before, &past.recorded, chunk).await?;
            station.observe_again(&claim, &scope.view, &self.current, chunk).await?;
        }
        Ok(())
    }

    pub(super) fn doubt_unconfirmed(&self, findings: &mut [Finding]) {
        if self.progress.borrow().0 >= Stage::Proved || self.baseline_for_second_look().is_none() {
            return;
        }
        for finding in findings {
            if finding.origin == Origin::Introduced && self.is_distant(&finding.path) {
                finding.origin = Origin::Unattributed(Doubt::Pending);
            }
        }
    }

    /// A shadow is another process, with a history of its own, so only an overlay will do.
    fn baseline_for_second_look(&self) -> Option<(&Past, View)> {
        let past = self.past.as_ref().filter(|_| self.station.unit.dialect == Some(Dialect::Python))?;
        Some((past, past.overlaid_on(&self.scope.view.disk)?))
    }

    /// Whether the file is outside the quick stage, and names nothing that changed.
    fn is_distant(&self, path: &RelPath) -> bool {
        let Some(text) = self.scope.difference.new.text(path) else { return false };
        self.agenda.rest.contains(path) && !self.agenda.changed_names.iter().any(|name| mentions(text, name))
    }
}
