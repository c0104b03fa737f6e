//! The stop gate. It blocks only for the session's own confirmed errors, and only a bounded number of
//! times. Whatever it cannot confirm, it lets go and tells the user.

use std::collections::HashSet;
use std::time::Duration;

use lspsteer_config::StopMode;
use lspsteer_core::note::{AFTER_EDIT_BYTES, FULL_BYTES, Note, describe_gap, name_places, shown_path};
use lspsteer_core::{Assessment, Finding, Origin, RelPath, Verdict, added_suppressions, counted};
use tokio::time::{Instant, timeout_at};

use super::audit;
use super::messages::AgentReply;
use super::session::{Session, Start};
use super::view::TurnView;
use super::wording::{is_for_model, joined, signed};
use crate::check::{Check, Findings, Goal, Waited};

const TYPES_TIME: Duration = Duration::from_secs(2);
const MOST_SUPPRESSIONS: usize = 5;
const MOST_GAPS: usize = 4;
const UNATTRIBUTED_PLACES_BYTES: usize = 300;
const REQUEST: &str = "Fix the new errors before you finish, or explain why they should stay.";

struct Decision {
    findings: Findings,
    ruling: Ruling,
    /// The sentences about gaps, and about others' errors, that the user has not heard yet.
    gaps: Vec<String>,
    others: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ruling {
    LetGo,
    Block,
    /// A block that was not counted on disk could be repeated without end, so it is not made.
    BlockNotStored,
}

pub(super) async fn answer(
    turn: &TurnView,
    reaches_model: bool,
    arrived: Instant,
) -> anyhow::Result<AgentReply> {
    let settings = turn.context.settings();
    if settings.stop == StopMode::Off || (!turn.history.may_have_changed() && turn.carried.is_empty()) {
        turn.update(|session| session.turn.is_open = false).await?;
        return Ok(AgentReply::default());
    }
    let deadline = arrived + settings.timeouts.stop;
    let mut later: Option<TurnView> = None;
    loop {
        let turn = later.as_ref().unwrap_or(turn);
        let Ok(check) = timeout_at(deadline, turn.check_for_verdict()).await else {
            turn.update(|session| session.turn.is_open = false).await?;
            let unverified = signed("this turn's work was not verified: the time ran out.".into());
            return Ok(AgentReply { model: None, user: Some(unverified) });
        };
        let mut check = check?;
        let mut waited = check.wait_for(Goal::Proved, deadline).await;
        if waited == Waited::Reached {
            waited = check.confirm(deadline).await;
        }
        if waited.calls_for_another_try(deadline) {
            later = Some(turn.catch_up().await?);
            continue;
        }
        let Some(decision) = decide(turn, &check, waited, reaches_model, deadline).await? else {
            return Ok(AgentReply::default());
        };
        let known = audit::lines(&decision.findings);
        let reply = match decision.findings.assessment.verdict() {
            Verdict::Errors => word_errors(turn, &check, decision).await,
            _ => AgentReply { model: None, user: word_without_errors(turn, &check, decision) },
        };
        audit::start(turn, check, known);
        return Ok(reply);
    }
}

/// Decides, and records that in the session. `None` if a later turn has begun meanwhile.
async fn decide(
    turn: &TurnView,
    check: &Check,
    waited: Waited,
    reaches_model: bool,
    deadline: Instant,
) -> anyhow::Result<Option<Decision>> {
    let mut findings = check.assess(waited);
    let owners = turn.attribute(check, &mut findings, deadline).await;
    let wants_block = reaches_model
        && turn.context.settings().stop == StopMode::Block
        && findings.assessment.verdict() == Verdict::Errors;

    let updated = turn.update(move |session| {
        session.turn.owners = owners;
        remember(session, &findings.assessment);
        let ruling = if wants_block { use_block(session) } else { Ruling::LetGo };
        session.turn.is_open = ruling == Ruling::Block;
        let gaps = unsaid_gaps(session, &findings.assessment);
        let others = session.not_yet_said(findings.others());
        Decision { findings, ruling, gaps, others }
    });
    let Some(updated) = updated.await? else { return Ok(None) };
    let mut decision = updated.result;
    if decision.ruling == Ruling::Block && !updated.is_stored {
        decision.ruling = Ruling::BlockNotStored;
    }
    Ok(Some(decision))
}

/// Counts a block against the turn, if it has one left.
fn use_block(session: &mut Session) -> Ruling {
    let turn = &mut session.turn;
    match turn.gate.block() {
        Some(gate) if turn.start != Start::Head && turn.is_config_usable => {
            turn.gate = gate;
            Ruling::Block
        }
        _ => Ruling::LetGo,
    }
}

/// Keeps the session's errors for the next note and the next turn, and forgets those that are gone.
fn remember(session: &mut Session, assessment: &Assessment) {
    session.turn.set_left(assessment.introduced());
    session.turn.told.clear();
    for finding in assessment.introduced() {
        *session.turn.told.entry(finding.key()).or_default() += 1;
    }
    let paths: HashSet<_> = session.carried.values().collect();
    let is_carried = |finding: &&Finding| {
        (finding.is_in_changed_file || paths.contains(&finding.path))
            && finding.keys().any(|key| session.carried.contains_key(&key))
    };
    // A later stop in this turn knows an error by its former key, and the next turn by its present one.
    let still_there: Vec<_> = (assessment.findings.iter().filter(is_carried))
        .flat_map(|finding| finding.keys().map(|key| (key, finding.path.clone())))
        .collect();
    if assessment.coverage.gaps.is_empty() {
        session.carried.clear();
    }
    session.carried.extend(still_there);
}

fn unsaid_gaps(session: &mut Session, assessment: &Assessment) -> Vec<String> {
    let unsaid = assessment.coverage.gaps.iter().filter(|(gap, _)| {
        !gap.kind.is_standing() || session.says_first_time(&format!("at stop: {}", gap.reason))
    });
    unsaid.take(MOST_GAPS).map(|(gap, paths)| describe_gap(gap, paths)).collect()
}

async fn word_errors(turn: &TurnView, check: &Check, decision: Decision) -> AgentReply {
    let Decision { mut findings, ruling, .. } = decision;
    let shown = findings.select(|finding| match ruling {
        Ruling::Block => is_for_model(finding),
        _ => finding.origin == Origin::Introduced || finding.origin.is_unattributed(),
    });
    let mut remarks = asides(turn, check, &findings);
    remarks.extend(findings.others());
    remarks.extend(turn.remarks(&findings));
    findings.assessment.remarks.splice(0..0, remarks);
    let closing = match ruling {
        Ruling::Block => {
            check.attach_types(&mut findings, &shown, Instant::now() + TYPES_TIME).await;
            let note = Note { closing: Some(REQUEST), ..findings.note(&shown, FULL_BYTES) };
            return AgentReply { model: Some(note.render()), user: None };
        }
        Ruling::BlockNotStored => {
            "The agent was not asked to fix them, since lspsteer cannot write its state folder."
        }
        Ruling::LetGo => "The turn ended with these errors.",
    };
    let note =
        Note { since: turn.since(), closing: Some(closing), ..findings.note(&shown, AFTER_EDIT_BYTES) };
    AgentReply { model: None, user: Some(note.render()) }
}

fn word_without_errors(turn: &TurnView, check: &Check, decision: Decision) -> Option<String> {
    let Decision { mut findings, gaps, others, .. } = decision;
    let unverified = joined(gaps.into_iter().chain(unattributed(&mut findings)))
        .map(|reasons| format!("this turn's work was not verified.\n{reasons}"));
    let sentences = unverified
        .into_iter()
        .chain(asides(turn, check, &findings))
        .chain(others)
        .chain(turn.carried_forward(&findings));
    joined(sentences.map(signed))
}

fn unattributed(findings: &mut Findings) -> Option<String> {
    let indexes = findings.select(|finding| finding.origin.is_unattributed());
    let places: Vec<_> = indexes.iter().map(|&index| &findings.assessment.findings[index]).collect();
    (!places.is_empty()).then(|| {
        format!(
            "{} of unknown origin: {}.",
            counted(places.len(), "error"),
            name_places(&places, UNATTRIBUTED_PLACES_BYTES)
        )
    })
}

/// Sentences about the ways in which the turn may have hidden errors from the checker.
fn asides(turn: &TurnView, check: &Check, findings: &Findings) -> Vec<String> {
    suppressions(turn, check).into_iter().chain(findings.files_dropped()).collect()
}

fn suppressions(turn: &TurnView, check: &Check) -> Option<String> {
    let is_own_source = |path: &RelPath| {
        turn.history.is_changed_by_session(path)
            && check.proofs.iter().any(|proof| proof.unit().is_source(path))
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
