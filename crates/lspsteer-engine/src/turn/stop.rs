//! The stop gate. It blocks only for the session's own confirmed errors, and only a bounded number of
//! times. Whatever it cannot confirm, it lets go and tells the user.

use std::collections::HashSet;
use std::time::Duration;

use lspsteer_config::StopMode;
use lspsteer_core::note::{AFTER_EDIT_BYTES, FULL_BYTES, Note, describe_gap, name_places};
use lspsteer_core::{Assessment, Doubt, Finding, Origin, Verdict, counted};
use tokio::time::{Instant, timeout_at};

use super::messages::AgentReply;
use super::session::{Session, Start};
use super::view::TurnView;
use super::wording::{is_for_model, joined, signed};
use super::{audit, installs};
use crate::check::{Check, Findings, Goal, Waited};

const TYPES_TIME: Duration = Duration::from_secs(2);
const MOST_GAPS: usize = 4;
const UNATTRIBUTED_PLACES_BYTES: usize = 300;
const REQUEST: &str = "Fix the new errors before you finish, or explain why they should stay.";

struct Decision {
    findings: Findings,
    ruling: Ruling,
    /// The sentences about gaps, and about others' errors, that the user has not heard yet.
    gaps: Vec<String>,
    others: Vec<String>,
    /// The request to install what the session added to a manifest.
    install: Option<String>,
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
        turn.update(|session| session.turn.close()).await?;
        return Ok(AgentReply::default());
    }
    let deadline = arrived + settings.timeouts.stop;
    let mut later: Option<TurnView> = None;
    loop {
        let turn = later.as_ref().unwrap_or(turn);
        let Ok(check) = timeout_at(deadline, turn.check_for_verdict()).await else {
            turn.update(|session| session.turn.close()).await?;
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
            _ if decision.ruling == Ruling::Block => AgentReply { model: decision.install, user: None },
            _ => AgentReply { model: None, user: word_without_errors(turn, &check, decision) },
        };
        audit::start(turn, check, known);
        return Ok(reply);
    }
}

/// For a turn that ends, for now, with no verdict. The user hears that once.
pub(super) async fn put_off(turn: &TurnView, reason: &str) -> anyhow::Result<AgentReply> {
    if !turn.work.is_owed_verdict || turn.context.settings().stop == StopMode::Off {
        return Ok(AgentReply::default());
    }
    let sentence =
        signed(format!("this turn's work is not verified yet, since {reason}. The next stop checks it."));
    let subject = format!("{} {sentence}", turn.number);
    let is_news = turn.update(move |session| session.says_first_time(&subject)).await?;
    Ok(AgentReply { model: None, user: is_news.filter(|is_news| is_news.result).map(|_| sentence) })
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
    let Findings { assessment, causes, .. } = &mut findings;
    for finding in &mut assessment.findings {
        if turn.is_unfinished(finding, causes) {
            finding.origin = Origin::Unattributed(Doubt::Unfinished);
        }
    }
    let install = installs::request(turn, check, &findings.assessment).await?;
    let wants_block = reaches_model
        && turn.context.settings().stop == StopMode::Block
        && (findings.assessment.verdict() == Verdict::Errors || install.is_some());

    let traced = turn.history.latest.id();
    let updated = turn.update(move |session| {
        (session.turn.owners, session.turn.traced) = (owners, traced);
        remember(session, &findings.assessment);
        // A subagent may have written while the check ran.
        let has_more = !session.record.subagents.is_empty() && session.turn.history.latest.id() != traced;
        session.turn.work.is_owed_verdict = has_more
            || findings.assessment.count(|origin| origin == Origin::Unattributed(Doubt::Unfinished)) > 0;
        session.turn.is_open = wants_block && use_block(session);
        if session.turn.is_open {
            return Decision {
                findings,
                ruling: Ruling::Block,
                gaps: Vec::new(),
                others: Vec::new(),
                install,
            };
        }
        let gaps = unsaid_gaps(session, &findings.assessment);
        let others = session.not_yet_said(findings.others());
        Decision { findings, ruling: Ruling::LetGo, gaps, others, install }
    });
    let Some(updated) = updated.await? else { return Ok(None) };
    let mut decision = updated.result;
    if decision.ruling == Ruling::Block && !updated.is_stored {
        decision.ruling = Ruling::BlockNotStored;
    }
    Ok(Some(decision))
}

/// Counts a block against the turn, if it has one left.
fn use_block(session: &mut Session) -> bool {
    let turn = &mut session.turn;
    let gate = turn.gate.block().filter(|_| turn.start != Start::Head && turn.is_config_usable);
    gate.inspect(|gate| turn.gate = *gate).is_some()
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
    let Decision { mut findings, ruling, install, .. } = decision;
    let shown = findings.select(|finding| match ruling {
        Ruling::Block => is_for_model(finding),
        _ => finding.origin == Origin::Introduced || finding.origin.is_unattributed(),
    });
    let asides = asides(turn, check, &findings);
    let mut remarks = Vec::from_iter(findings.others());
    remarks.extend(turn.remarks(&findings));
    findings.assessment.remarks.splice(0..0, remarks);
    let closing = match ruling {
        Ruling::Block => {
            check.attach_types(&mut findings, &shown, Instant::now() + TYPES_TIME).await;
            findings.assessment.remarks.splice(0..0, asides);
            let request = install.map_or(REQUEST.to_owned(), |install| format!("{install}\n{REQUEST}"));
            let note = Note { closing: Some(&request), ..findings.note(&shown, FULL_BYTES) };
            return AgentReply { model: Some(note.render()), user: None };
        }
        Ruling::BlockNotStored => {
            "The agent was not asked to fix them, since lspsteer cannot write its state folder."
        }
        Ruling::LetGo => "The turn ended with these errors.",
    };
    // The room for remarks may not hold all that the user has to hear.
    let closing = joined(asides.into_iter().chain([closing.to_owned()]));
    let note =
        Note { since: turn.since(), closing: closing.as_deref(), ..findings.note(&shown, AFTER_EDIT_BYTES) };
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
    turn.silencers(check).into_iter().chain(findings.files_dropped()).collect()
}
