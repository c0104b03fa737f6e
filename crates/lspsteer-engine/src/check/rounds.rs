//! Narrows a wide reach where the server shows that inferred types are as they were.

use lspsteer_checker::{Hovers, Inquiry, Probe};
use lspsteer_core::RelPath;

use super::run::CheckerRun;
use super::unit_checker::Moved;
use crate::worker::Urgency;

/// Each costs the server all that it has inferred, twice.
const ROUNDS: usize = 8;
/// A change that has come to more definitions at once will not end soon.
const MOST_PROBES: usize = 48;
/// So few files are checked sooner than a round is over.
const NARROW: usize = 24;

/// Those of `files` that turn out to be unaffected get the answers that the baseline has.
pub(super) async fn narrow(server: &CheckerRun, files: &[RelPath]) -> Result<(), Moved> {
    let (input, checker) = (&server.input, &server.checker);
    let may_narrow =
        checker.worker.is_warm() && input.context.settings().early_cutoff && !input.is_beyond_server;
    let Some(baseline) = server.baseline.as_ref().filter(|_| may_narrow) else { return Ok(()) };
    let Some(before) = baseline.overlaid() else { return Ok(()) };
    let can_be_spared = |path: &&RelPath| !server.current.is_settled(path) && baseline.is_settled(path);
    let open: Vec<_> = files.iter().filter(can_be_spared).collect();
    if open.len() <= NARROW {
        return Ok(());
    }
    let (claim, mut hovers) = (checker.worker.claim(Urgency::Proof), Hovers::new());
    for round in 0..=ROUNDS {
        let (input, known) = (input.clone(), hovers.clone());
        let inquiry = tokio::task::spawn_blocking(move || input.inquire(&known));
        let Inquiry { unaffected, probes } = inquiry.await.unwrap_or_default();
        let spared = open.iter().filter(|path| unaffected.contains(**path)).count();
        tracing::debug!(
            "round {round} may spare {spared} of {} files, by {} hovers",
            open.len(),
            probes.len()
        );
        if probes.is_empty() {
            server.current.inherit(&baseline.recorded, |path| unaffected.contains(path));
        }
        if !(1..=MOST_PROBES).contains(&probes.len()) || round == ROUNDS || spared * 2 < open.len() {
            break;
        }
        let places = |side: usize| {
            probes.iter().map(|Probe { path, positions, .. }| (path.clone(), positions[side])).collect()
        };
        let Some(old) = checker.hover_at(&claim, &before, places(0)).await? else { break };
        let Some(new) = checker.hover_at(&claim, &server.input.view, places(1)).await? else { break };
        hovers.extend(probes.into_iter().zip(old.into_iter().zip(new).map(Into::into)));
    }
    Ok(())
}
