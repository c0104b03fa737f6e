//! Makes one reply of the daemons' answers, and notes in the session's record how they went.

use lspsteer_ipc::ClientError;
use lspsteer_ipc::hook::HookReply;

use crate::event::Kind;
use crate::exchange::Outcome;
use crate::record::{Block, Record, Routes};
use crate::wording;

pub(crate) fn conclude(kind: &Kind, outcomes: &[Outcome], record: &mut Record) -> HookReply {
    let (mut for_model, mut for_user) = (Vec::new(), Vec::new());
    for outcome in outcomes {
        remember_outcome(kind, outcome, record);
        // Paths in a note are relative to its root, which the reader takes to be the project.
        let is_elsewhere = outcomes.len() > 1 || record.homes != [outcome.root.clone()];
        let place = is_elsewhere.then_some(outcome.root.as_path());
        for reply in &outcome.replies {
            for_model.extend(reply.model.as_deref().map(|text| wording::placed(text, place)));
            for_user.extend(reply.user.as_deref().map(|text| wording::placed(text, place)));
        }
        match kind {
            Kind::Abort => {}
            Kind::Stop { .. } => {
                for_user
                    .extend(why_unverified(outcome, &record.routes).as_deref().map(wording::not_verified));
            }
            _ => {
                if let Some(error) = &outcome.failure
                    && record.claim_first_failure()
                {
                    for_user.push(wording::failure(&format!("{error:#}")));
                }
            }
        }
    }
    if record.homes.is_empty() && record.claim_first_failure() {
        for_user.push(wording::NO_PROJECT.to_owned());
    }
    let reply = HookReply { model: wording::joined(&for_model), user: wording::joined(&for_user) };
    if let Kind::Stop { running_subagents } = kind {
        record.routes.is_let_go = reply.model.is_none() && running_subagents.unwrap_or(0) == 0;
    }
    if matches!(kind, Kind::Stop { .. } | Kind::Abort) {
        remember_ending(reply.model.as_deref(), record);
    }
    reply
}

/// Why a stop cannot vouch for the work in this root, if the user wants it to.
fn why_unverified(outcome: &Outcome, routes: &Routes) -> Option<String> {
    if outcome.is_gate_off {
        return None;
    }
    if let Some(error) = &outcome.failure {
        return Some(format!("{error:#}"));
    }
    let has_unwatched_call = routes.roots.get(&outcome.root)?.has_unwatched_call;
    has_unwatched_call.then(|| "the daemon was not watching some of the tool calls".to_owned())
}

fn remember_outcome(kind: &Kind, outcome: &Outcome, record: &mut Record) {
    if matches!(outcome.failure, Some(ClientError::Deadline)) {
        record.slow.insert(outcome.root.clone());
    } else {
        record.slow.remove(&outcome.root);
    }
    let routes = &mut record.routes;
    if routes.opening.as_ref().is_some_and(|opening| outcome.heard.contains(opening)) {
        routes.roots.entry(outcome.root.clone()).or_default().has_opening = true;
    }
    if outcome.failure.is_some() && matches!(kind, Kind::BeforeTool(_)) {
        routes.roots.entry(outcome.root.clone()).or_default().has_unwatched_call = true;
    }
}

/// `block` is the reason that the agent is given to go on, if it is given one.
fn remember_ending(block: Option<&str>, record: &mut Record) {
    match block.and_then(|reason| reason.trim_start().lines().next()) {
        Some(line) => record.last_block = Some(Block { headline: line.to_owned(), is_latest_event: true }),
        None => record.move_past_block(),
    }
}
