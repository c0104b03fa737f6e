//! After a stop that a server decided, the judge runs once at low priority. If it finds an error that the
//! verdict missed, the session hears of it at its next hook.

use std::collections::HashSet;

use lspsteer_core::note::{AFTER_EDIT_BYTES, Note};
use lspsteer_core::{Finding, Origin, RelPath};
use tokio::time::Instant;

use super::view::TurnView;
use crate::check::{Check, Findings, Waited};

const SINCE: &str = "that the last stop missed, found by the project's own check";
/// A session that no hook reaches any more keeps no more than these.
const MOST_UNTOLD: usize = 3;

/// Where a stop found new errors, whoever's they are.
pub(super) fn lines(findings: &Findings) -> HashSet<(RelPath, u32)> {
    let is_new = |finding: &&Finding| matches!(finding.origin, Origin::Introduced | Origin::Foreign);
    findings.assessment.findings.iter().filter(is_new).map(line).collect()
}

pub(super) fn start(turn: &TurnView, check: Check, known: HashSet<(RelPath, u32)>) {
    if !turn.context.works_in_background() {
        return;
    }
    let turn = turn.clone();
    tokio::spawn(async move {
        if let Err(error) = audit(&turn, check, known).await {
            tracing::warn!("an audit failed: {error:#}");
        }
    });
}

async fn audit(turn: &TurnView, check: Check, known: HashSet<(RelPath, u32)>) -> anyhow::Result<()> {
    check.audit().await;
    let mut findings = check.assess(Waited::Reached);
    findings
        .assessment
        .findings
        .retain(|finding| finding.origin == Origin::Introduced && !known.contains(&line(finding)));
    turn.attribute(&check, &mut findings, Instant::now() + turn.context.settings().timeouts.check).await;
    let missed = findings.select(|finding| finding.origin == Origin::Introduced);
    if missed.is_empty() {
        return Ok(());
    }
    let note = Note { since: Some(SINCE), ..findings.note(&missed, AFTER_EDIT_BYTES) }.render();
    let left: Vec<_> =
        findings.assessment.introduced().map(|finding| (finding.key(), finding.path.clone())).collect();
    let number = turn.number;
    let remember = turn.update_session(move |session| {
        let turn = &mut session.turn;
        if turn.number != number {
            session.carried.extend(left);
        } else if left.iter().all(|(key, _)| turn.told.contains_key(key)) {
            return;
        } else {
            left.iter().for_each(|(key, _)| *turn.told.entry(*key).or_default() += 1);
            turn.left.extend(left);
        }
        session.record.audits.truncate(MOST_UNTOLD - 1);
        session.record.audits.insert(0, note);
    });
    remember.await.map(drop)
}

/// A server and its judge may word one error differently.
fn line(finding: &Finding) -> (RelPath, u32) {
    (finding.path.clone(), finding.diagnostic.range.start.line)
}
