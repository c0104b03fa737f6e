//! Agents' turns: what each session changed since its user's prompt, and what it is told about that.
//!
//! Every event is first recorded in `sessions`, which takes a scan and never a server. That gives a
//! `TurnView`, with which `after_tool` or `stop` waits for a check, updates the session, and words the reply.

mod after_tool;
mod attribution;
mod event;
mod session;
mod sessions;
mod stop;
mod store;
mod view;

use std::sync::Arc;

use lspsteer_core::{Doubt, Finding, Origin, Snapshot};
use lspsteer_ipc::hook::{EventKind, HookEvent, HookReply};
use tokio::time::Instant;

pub(crate) use self::sessions::Sessions;
pub(crate) use self::view::TurnView;
use crate::check::Breadth;
use crate::context::Context;
use crate::lock;
use crate::request::ConfigProblems;

/// What an MCP tool compares the tree with.
pub(crate) enum Reference {
    Turn(Box<TurnView>),
    Mark(Arc<Snapshot>),
}

pub(crate) async fn answer(
    context: Context,
    config: ConfigProblems,
    event: HookEvent,
) -> anyhow::Result<HookReply> {
    let arrived = Instant::now();
    let turn = record(&context, config.error.is_none(), event.clone()).await?;
    let mut reply = HookReply::default();
    match event.kind {
        // The servers load, and the baseline is recorded, while the model thinks.
        EventKind::SessionStart | EventKind::Prompt { .. } => turn.check_in_background(Breadth::WarmUp),
        EventKind::AfterTool(_) => {
            reply.model = after_tool::note(&turn, event.reaches_model, arrived).await?
        }
        EventKind::Stop { .. } if event.subagent.is_none() && !turn.is_too_early => {
            reply = stop::answer(&turn, &event, arrived).await?;
            // Not every harness shows the user what a hook says earlier, so the stop is the place for it.
            let problems = unsaid_problems(&turn, &config).await?;
            reply.user = joined(reply.user.into_iter().chain(problems.into_iter().map(signed)));
        }
        _ => {}
    }
    Ok(reply)
}

/// Remembers the tree under a name.
pub(crate) async fn mark(context: &Context, name: String) -> anyhow::Result<String> {
    context.blocking(move |context| lock(&context.engine.sessions).mark(context, &name)).await?;
    Ok("marked".into())
}

/// Blocks. The one open turn, or else the tree that was marked with this name.
pub(crate) fn reference(context: &Context, mark: &str) -> anyhow::Result<Option<Reference>> {
    lock(&context.engine.sessions).reference(context, mark)
}

async fn record(context: &Context, is_config_usable: bool, event: HookEvent) -> anyhow::Result<TurnView> {
    context
        .blocking(move |context| lock(&context.engine.sessions).record(context, is_config_usable, &event))
        .await
}

async fn unsaid_problems(turn: &TurnView, config: &ConfigProblems) -> anyhow::Result<Vec<String>> {
    let sentences = config.sentences();
    if sentences.is_empty() {
        return Ok(sentences);
    }
    let updated = turn.update(|session| session.not_yet_said(sentences)).await?;
    Ok(updated.map(|updated| updated.result).unwrap_or_default())
}

/// A sentence that stands outside a note says who speaks.
fn signed(sentence: String) -> String {
    format!("lspsteer: {sentence}")
}

fn joined(lines: impl IntoIterator<Item = String>) -> Option<String> {
    let lines: Vec<_> = lines.into_iter().collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn is_for_model(finding: &Finding) -> bool {
    match finding.origin {
        // These are most likely old errors. The stop tells the user about them.
        Origin::Unattributed(Doubt::Pending | Doubt::PackagesChanged) => false,
        Origin::Unattributed(_) | Origin::Introduced => true,
        Origin::Existing | Origin::Foreign => false,
    }
}
