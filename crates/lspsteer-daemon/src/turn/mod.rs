//! Agents' turns: what each session changed since its user's prompt, and what it is told about that.
//!
//! Every event is first recorded, which takes a scan and never a server. Only then may it wait for a check.

mod after_tool;
mod attribution;
mod session;
mod sessions;
mod stop;
mod store;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use lspsteer_core::note::name_places;
use lspsteer_core::{ContentHash, History, Origin, Owner, RelPath, Snapshot, View, counted};
use lspsteer_ipc::hook::{EventKind, HookEvent, HookReply};
use tokio::time::Instant;

use self::session::{Session, Start};
pub(crate) use self::sessions::Sessions;
use crate::check::{Breadth, Check, Findings, Question};
use crate::context::Context;
use crate::lock;
use crate::request::ConfigProblems;

const CARRIED_PLACES_BYTES: usize = 200;

/// A turn at one moment, for a check that runs outside the sessions' lock.
pub(crate) struct TurnView {
    /// With the settings that the turn began with, so that an agent cannot turn off its own gate.
    context: Context,
    session: String,
    /// Tells this turn from a later one of the same session.
    number: u64,
    start: Start,
    pub(crate) history: History,
    /// Files with errors that the session left, in this turn or earlier ones.
    pub(crate) open_files: BTreeSet<RelPath>,
    carried: BTreeSet<ContentHash>,
    owners: HashMap<ContentHash, Vec<Owner>>,
    took_in_commits: bool,
    /// Another edit of the same batch is still to come, or a subagent is still at work.
    is_too_early: bool,
}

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
    let mut reply = match &event.kind {
        EventKind::SessionStart | EventKind::Prompt { .. } => {
            turn.warm_up();
            HookReply::default()
        }
        EventKind::AfterTool(_) => after_tool::answer(&turn, event.reaches_model, arrived).await?,
        EventKind::Stop { .. } if event.subagent.is_none() => stop::answer(&turn, &event, arrived).await?,
        _ => return Ok(HookReply::default()),
    };
    // Not every harness shows the user what a hook says earlier, so the stop is the place for it.
    if matches!(event.kind, EventKind::Stop { .. }) && !turn.is_too_early && !config.sentences().is_empty() {
        let unsaid =
            turn.update(move |session| session.not_yet_said(config.sentences())).await?.unwrap_or_default();
        let lines: Vec<_> = reply
            .user
            .take()
            .into_iter()
            .chain(unsaid.iter().map(|sentence| format!("lspsteer: {sentence}")))
            .collect();
        reply.user = (!lines.is_empty()).then(|| lines.join("\n"));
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

impl TurnView {
    /// Sentences about the turn that belong under any note.
    pub(crate) fn remarks(&self, findings: &Findings) -> Vec<String> {
        let pulled = self.took_in_commits.then(|| {
            "Commits that git brought in during this turn count as part of the baseline.".to_owned()
        });
        pulled.into_iter().chain(self.carried_forward(findings)).collect()
    }

    fn carried_forward(&self, findings: &Findings) -> Option<String> {
        let is_carried = |finding: &&lspsteer_core::Finding| {
            finding.origin == Origin::Existing
                && self.open_files.contains(&finding.path)
                && self.carried.contains(&finding.key())
        };
        let carried: Vec<_> = findings.assessment.findings.iter().filter(is_carried).collect();
        (!carried.is_empty()).then(|| {
            format!(
                "Still there from an earlier turn: {} ({}).",
                counted(carried.len(), "error"),
                name_places(&carried, CARRIED_PLACES_BYTES)
            )
        })
    }

    fn since(&self) -> Option<&'static str> {
        (self.start == Start::Head).then_some("since HEAD")
    }

    fn question(&self) -> Question {
        Question {
            baseline: Some(self.history.baseline()),
            view: View::of(self.history.latest.clone()),
            breadth: Breadth::Change,
            first: self.open_files.clone(),
        }
    }

    /// Loads the servers and records the baseline while the model thinks.
    fn warm_up(&self) {
        let settings = self.context.settings();
        if settings.after_edit || settings.stop != lspsteer_config::StopMode::Off {
            Check::start_in_background(
                &self.context,
                Question { breadth: Breadth::WarmUp, ..self.question() },
            );
        }
    }

    /// Changes the session and stores it. `None` if the turn has ended meanwhile.
    async fn update<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Session) -> T + Send + 'static,
    ) -> anyhow::Result<Option<T>> {
        Ok(self.update_and_store(change).await?.map(|(result, _)| result))
    }

    /// As `update`, and tells whether the session could be stored.
    async fn update_and_store<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Session) -> T + Send + 'static,
    ) -> anyhow::Result<Option<(T, bool)>> {
        let (id, number) = (self.session.clone(), self.number);
        self.context
            .blocking(move |context| Ok(lock(&context.engine.sessions).update(context, &id, number, change)))
            .await
    }
}
