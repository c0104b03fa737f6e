//! A second look at new errors far from a change, for a server whose answers depend on their order.
//!
//! Where unannotated functions depend on each other in a circle, what a checker infers can depend on what it
//! checked first: two sweeps of one tree then differ in dozens of errors. So such a file is observed again, before
//! and after the change, in the same order. Until then, its new errors are unattributed.

use std::collections::BTreeSet;
use std::sync::Mutex;

use lspsteer_core::{Assessment, Doubt, Finding, Gap, GapKind, Origin, RelPath, View};

use super::agenda::Agenda;
use super::baseline_observer::BaselineObserver;
use super::run::CheckerRun;
use super::unit_checker::Moved;
use crate::lock;
use crate::worker::Urgency;

/// Going from one side to the other makes the server drop what it has inferred, which both sides then lack.
const FILES_AT_ONCE: usize = 8;

/// The files that have had it.
#[derive(Default)]
pub(super) struct SecondLook(Mutex<BTreeSet<RelPath>>);

impl SecondLook {
    pub(super) async fn take(&self, server: &CheckerRun, agenda: &Agenda) -> Result<(), Moved> {
        let Some((baseline, before)) = baseline(server) else { return Ok(()) };
        let mut assessment = Assessment::default();
        server.assess(&mut assessment, &agenda.rest, &Gap::new(GapKind::Deadline, "", ""));
        let mut files: Vec<_> = assessment.introduced().map(|finding| finding.path.clone()).collect();
        files.dedup();
        files.retain(|path| is_distant(server, agenda, path) && !lock(&self.0).contains(path));
        let (checker, claim) = (&server.checker, server.checker.worker.claim(Urgency::Proof));
        for chunk in files.chunks(FILES_AT_ONCE) {
            if checker.observe_again(&claim, &before, &baseline.recorded, chunk).await?
                && checker.observe_again(&claim, &server.input.view, &server.current, chunk).await?
            {
                lock(&self.0).extend(chunk.iter().cloned());
            }
        }
        Ok(())
    }

    pub(super) fn doubt_the_rest(&self, server: &CheckerRun, agenda: &Agenda, findings: &mut [Finding]) {
        if baseline(server).is_none() {
            return;
        }
        let confirmed = lock(&self.0);
        for finding in findings.iter_mut().filter(|finding| finding.origin == Origin::Introduced) {
            if !confirmed.contains(&finding.path) && is_distant(server, agenda, &finding.path) {
                finding.origin = Origin::Unattributed(Doubt::Pending);
            }
        }
    }
}

/// A shadow is another process, with a history of its own, so only an overlay will do.
fn baseline(server: &CheckerRun) -> Option<(&BaselineObserver, View)> {
    let baseline =
        server.baseline.as_ref().filter(|_| server.checker.launch.capabilities.depends_on_order)?;
    Some((baseline, baseline.overlaid()?))
}

fn is_distant(server: &CheckerRun, agenda: &Agenda, path: &RelPath) -> bool {
    agenda.rest.contains(path) && agenda.is_unrelated(&server.input.difference, path)
}
