//! Takes each event to its session, and chooses what is to be said in reply.

use std::sync::{Arc, Mutex};

use anyhow::Context as _;
use lspsteer_core::Snapshot;
use tokio::time::Instant;

use super::marks::Marks;
use super::messages::{AgentEvent, AgentReply, EventKind};
use super::sessions::Sessions;
use super::view::TurnView;
use super::wording::{joined, signed};
use super::{after_tool, stop};
use crate::check::{Breadth, Proofs};
use crate::context::Context;
use crate::lock;
use crate::state::StateFolder;

#[derive(Clone)]
pub(crate) struct Turns {
    sessions: Arc<Mutex<Sessions>>,
    marks: Arc<Mutex<Marks>>,
    proofs: Arc<Proofs>,
}

/// What an MCP tool compares the tree with.
pub(crate) enum Reference {
    /// With whether the client is known to be that turn's agent.
    Turn(Box<TurnView>, bool),
    Mark(Arc<Snapshot>),
}

impl Turns {
    pub(crate) fn new(state: &StateFolder, proofs: &Arc<Proofs>) -> Self {
        Self {
            sessions: Arc::new(Mutex::new(Sessions::new(state))),
            marks: Arc::new(Mutex::new(Marks::new(state))),
            proofs: proofs.clone(),
        }
    }

    /// `problems` are sentences about the config. A turn that begins with one that is not usable never blocks.
    pub(crate) async fn answer(
        &self,
        context: &Context,
        is_config_usable: bool,
        problems: Vec<String>,
        event: AgentEvent,
    ) -> anyhow::Result<AgentReply> {
        let arrived = Instant::now();
        let turn = self.record(context, is_config_usable, event.clone()).await?;
        let mut reply = AgentReply::default();
        match event.kind {
            // The servers load, and the baseline is recorded, while the model thinks.
            EventKind::SessionStart | EventKind::Prompt { .. } => turn.check_in_background(Breadth::WarmUp),
            EventKind::AfterTool(_) | EventKind::BatchEnd { .. } => {
                reply.model = after_tool::note(&turn, event.reaches_model, arrived).await?
            }
            EventKind::Stop { .. } if event.subagent.is_none() && !turn.is_too_early => {
                reply = stop::answer(&turn, event.reaches_model, arrived).await?;
                // Not every harness shows the user what a hook says earlier, so the stop is the place for it.
                let problems = unsaid(&turn, problems).await?.into_iter().map(signed);
                reply.user = joined(reply.user.into_iter().chain(turn.take_audits().await?).chain(problems));
                return Ok(reply);
            }
            // Whatever reaches the model at a stop blocks it.
            EventKind::Stop { .. } if turn.listener.is_some() => return Ok(reply),
            EventKind::Stop { .. } => return stop::put_off(&turn, "subagents are still at work").await,
            EventKind::Abort if turn.listener.is_none() => {
                return stop::put_off(&turn, "it was cut short").await;
            }
            _ => {}
        }
        if event.reaches_model && event.subagent.is_none() {
            reply.model = joined(turn.take_audits().await?.into_iter().chain(reply.model));
        }
        Ok(reply)
    }

    /// Blocks. Remembers the tree under a name.
    pub(crate) fn mark(&self, context: &Context, name: &str) -> anyhow::Result<()> {
        lock(&self.marks).remember(context, name)
    }

    /// Blocks. The turn of the agent that asks, or else the tree that was marked with this name.
    pub(crate) fn reference(&self, context: &Context, mark: &str) -> anyhow::Result<Option<Reference>> {
        if let Some((session, is_known)) = lock(&self.sessions).asking_turn(context)? {
            let turn = TurnView::of(context, session, &self.sessions, &self.proofs);
            return Ok(Some(Reference::Turn(Box::new(turn), is_known)));
        }
        Ok(lock(&self.marks).find(context, mark).map(Reference::Mark))
    }

    /// Blocks.
    pub(crate) fn of_session(&self, context: &Context, id: &str) -> anyhow::Result<Reference> {
        let mut sessions = lock(&self.sessions);
        let session = sessions.named_turn(context, id)?.context("the session has ended, or never began")?;
        Ok(Reference::Turn(Box::new(TurnView::of(context, session, &self.sessions, &self.proofs)), true))
    }

    /// Blocks.
    pub(crate) fn count_open(&self) -> usize {
        lock(&self.sessions).open_turns().count()
    }

    /// Blocks.
    pub(crate) fn expire(&self, state: &StateFolder) {
        lock(&self.sessions).expire(state);
    }

    async fn record(
        &self,
        context: &Context,
        is_config_usable: bool,
        event: AgentEvent,
    ) -> anyhow::Result<TurnView> {
        let Self { sessions, proofs, .. } = self.clone();
        let recorded = context.blocking(move |context| {
            let mut locked = lock(&sessions);
            let (session, listener, is_too_early) = locked.record(context, is_config_usable, &event)?;
            let mut turn = TurnView::of(context, session, &sessions, &proofs);
            (turn.listener, turn.is_too_early) = (listener, is_too_early);
            Ok(turn)
        });
        recorded.await
    }
}

async fn unsaid(turn: &TurnView, sentences: Vec<String>) -> anyhow::Result<Vec<String>> {
    if sentences.is_empty() {
        return Ok(sentences);
    }
    let updated = turn.update(|session| session.not_yet_said(sentences)).await?;
    Ok(updated.map(|updated| updated.result).unwrap_or_default())
}
