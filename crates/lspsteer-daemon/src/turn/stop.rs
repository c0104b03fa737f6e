//! The stop gate. It blocks only for the session's own confirmed errors, and only a bounded number of
//! times. Whatever it cannot confirm, it lets go and tells the user.

use std::time::Duration;

use lspsteer_config::StopMode;
use lspsteer_core::note::{AFTER_EDIT_BYTES, FULL_BYTES, Note, describe_gap, shown_path};
use lspsteer_core::{Origin, Verdict, added_suppressions, counted};
use lspsteer_ipc::hook::{HookEvent, HookReply};
use tokio::time::{Instant, timeout_at};

use super::session::{Session, Start};
use super::{TurnView, record};
use crate::check::{Check, Findings, Stage, Waited};

const TYPES_TIME: Duration = Duration::from_secs(2);
const MOST_SUPPRESSIONS: usize = 5;
const MOST_GAPS: usize = 4;
const REQUEST: &str = "Fix these errors before you finish, or explain why they should stay.";

pub(super) async fn answer(
    turn: &TurnView,
    event: &HookEvent,
    arrived: Instant,
) -> anyhow::Result<HookReply> {
    let settings = turn.context.settings();
    if turn.is_too_early {
        return Ok(HookReply::default());
    }
    if settings.stop == StopMode::Off || (!turn.history.may_have_changed() && turn.carried.is_empty()) {
        turn.update(|session| session.turn.is_open = false).await?;
        return Ok(HookReply::default());
    }
    let deadline = arrived + settings.timeouts.stop;
    let mut later: Option<TurnView> = None;
    loop {
        let turn = later.as_ref().unwrap_or(turn);
        let Ok(check) = timeout_at(deadline, Check::start(&turn.context, turn.question())).await else {
            turn.update(|session| session.turn.is_open = false).await?;
            return Ok(HookReply {
                model: None,
                user: Some("lspsteer: this turn's work was not verified: the time ran out.".into()),
            });
        };
        let mut check = check?;
        let waited = check.wait_for(Stage::Proved, deadline).await;
        if waited != Waited::TreeMoved || Instant::now() >= deadline {
            return judge(turn, &check, waited, event.reaches_model, deadline).await;
        }
        later = Some(record(&turn.context, true, event.clone()).await?);
    }
}

async fn judge(
    turn: &TurnView,
    check: &Check,
    waited: Waited,
    can_block: bool,
    deadline: Instant,
) -> anyhow::Result<HookReply> {
    let mut findings = check.assess(waited);
    let owners = turn.attribute(check, &mut findings, deadline).await;
    let asides: Vec<_> = suppressions(turn, check).into_iter().chain(findings.files_dropped()).collect();
    let is_binding = |path| check.proof_of(path).is_some_and(|proof| !proof.is_advisory());
    let may_block = can_block
        && turn.context.settings().stop == StopMode::Block
        && findings.assessment.introduced().any(|finding| is_binding(&finding.path));

    let carried = turn.carried_forward(&findings);
    let decided = turn.update_and_store(move |session| {
        session.turn.owners = owners;
        remember(session, &findings);
        let is_entitled = may_block && session.turn.start != Start::Head && session.turn.is_config_usable;
        let blocked = session.turn.gate.block().filter(|_| is_entitled);
        session.turn.gate = blocked.unwrap_or(session.turn.gate);
        session.turn.is_open = blocked.is_some();
        let gaps = findings.assessment.coverage.gaps.iter().filter(|(gap, _)| {
            !gap.kind.is_standing() || session.says_first_time(&format!("at stop: {}", gap.reason))
        });
        let gaps: Vec<_> = gaps.map(|(gap, paths)| describe_gap(gap, paths)).take(MOST_GAPS).collect();
        let others = findings.others().into_iter().collect();
        let others = session.not_yet_said(others);
        (findings, blocked.is_some(), gaps, others)
    });
    let Some(((mut findings, is_blocked, gaps, others), is_stored)) = decided.await? else {
        return Ok(HookReply::default());
    };

    if findings.assessment.verdict() != Verdict::Errors {
        let unattributed = findings.select(|finding| finding.origin.is_unattributed());
        let places: Vec<_> = unattributed.iter().map(|&index| &findings.assessment.findings[index]).collect();
        let unknown = (!places.is_empty()).then(|| {
            format!(
                "{} of unknown origin: {}.",
                counted(places.len(), "error"),
                lspsteer_core::note::name_places(&places, 300)
            )
        });
        let reasons: Vec<_> = gaps.into_iter().chain(unknown).collect();
        let unverified = (!reasons.is_empty())
            .then(|| format!("this turn's work was not verified.\n{}", reasons.join("\n")));
        let lines: Vec<_> = unverified
            .into_iter()
            .chain(asides)
            .chain(others)
            .chain(carried)
            .map(|line| format!("lspsteer: {line}"))
            .collect();
        return Ok(HookReply { model: None, user: (!lines.is_empty()).then(|| lines.join("\n")) });
    }

    let shown =
        findings.select(|finding| finding.origin == Origin::Introduced || finding.origin.is_unattributed());
    let remarks: Vec<_> =
        asides.into_iter().chain(findings.others()).chain(turn.remarks(&findings)).collect();
    findings.assessment.remarks.splice(0..0, remarks);
    // A block that was not counted on disk could be repeated without end.
    if is_blocked && is_stored {
        check.attach_types(&mut findings, &shown, Instant::now() + TYPES_TIME).await;
        return Ok(HookReply {
            model: Some(Note { closing: Some(REQUEST), ..findings.note(&shown, FULL_BYTES) }.render()),
            user: None,
        });
    }
    let closing = if is_blocked {
        "The agent was not asked to fix them, since lspsteer cannot write its state folder."
    } else {
        "The turn ended with these errors."
    };
    Ok(HookReply {
        model: None,
        user: Some(
            Note { since: turn.since(), closing: Some(closing), ..findings.note(&shown, AFTER_EDIT_BYTES) }
                .render(),
        ),
    })
}

/// Keeps the session's errors for the next note and the next turn, and forgets those that are gone.
fn remember(session: &mut Session, findings: &Findings) {
    let assessment = &findings.assessment;
    session.turn.set_left(assessment.introduced());
    session.turn.told.clear();
    assessment.introduced().for_each(|finding| *session.turn.told.entry(finding.key()).or_default() += 1);
    if assessment.coverage.gaps.is_empty() && !session.carried.is_empty() {
        let paths: std::collections::HashSet<_> = session.carried.values().cloned().collect();
        let present: std::collections::HashSet<_> = assessment
            .findings
            .iter()
            .filter(|finding| paths.contains(&finding.path))
            .map(|finding| finding.key())
            .collect();
        session.carried.retain(|key, _| present.contains(key));
    }
}

fn suppressions(turn: &TurnView, check: &Check) -> Option<String> {
    let is_own_source = |path: &lspsteer_core::RelPath| {
        turn.history.is_changed_by_session(path)
            && check.proofs.iter().any(|proof| proof.unit.is_source(path))
    };
    let added = added_suppressions(&check.difference, is_own_source);
    let places: Vec<_> = added
        .iter()
        .take(MOST_SUPPRESSIONS)
        .map(|added| format!("{}:{} `{}`", shown_path(&added.path), added.line, added.mark))
        .collect();
    (!added.is_empty()).then(|| {
        format!("This turn added {}: {}.", counted(added.len(), "suppression comment"), places.join(", "))
    })
}
