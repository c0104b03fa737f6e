//! A turn at one moment, for a check that runs outside the sessions' lock.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use lspsteer_config::StopMode;
use lspsteer_core::note::name_places;
use lspsteer_core::{ContentHash, Finding, History, Origin, Owner, RelPath, View, counted};

use super::session::{Session, Start, Work};
use super::sessions::{Sessions, Updated};
use crate::check::{Breadth, Check, Findings, Proofs, Question};
use crate::context::Context;
use crate::lock;

const CARRIED_PLACES_BYTES: usize = 200;

#[derive(Clone)]
pub(crate) struct TurnView {
    /// With the settings that the turn began with, so that an agent cannot turn off its own gate.
    pub(super) context: Context,
    sessions: Arc<Mutex<Sessions>>,
    proofs: Arc<Proofs>,
    session: String,
    /// Tells this turn from a later one of the same session.
    pub(super) number: u64,
    start: Start,
    pub(crate) history: History,
    /// Files with errors that the session left, in this turn or earlier ones.
    pub(crate) open_files: BTreeSet<RelPath>,
    pub(super) carried: BTreeSet<ContentHash>,
    pub(super) owners: HashMap<ContentHash, Vec<Owner>>,
    pub(super) work: Work,
    /// Those that have not reported their end.
    pub(super) subagents: BTreeSet<String>,
    /// The subagent that sent the event.
    pub(super) listener: Option<String>,
    took_in_commits: bool,
    was_blocked: bool,
    has_audits: bool,
    /// Another edit of the same batch is still to come, or a subagent is still at work.
    pub(super) is_too_early: bool,
}

impl TurnView {
    pub(super) fn of(
        context: &Context,
        session: &Session,
        sessions: &Arc<Mutex<Sessions>>,
        proofs: &Arc<Proofs>,
    ) -> Self {
        let turn = &session.turn;
        Self {
            context: turn.context(context),
            session: session.record.id.clone(),
            number: turn.number,
            start: turn.start,
            history: turn.history.clone(),
            open_files: turn.left.values().chain(session.carried.values()).cloned().collect(),
            carried: session.carried.keys().copied().collect(),
            owners: turn.owners.clone(),
            work: turn.work.clone(),
            subagents: session.record.subagents.clone(),
            listener: None,
            took_in_commits: turn.trail.took_in_commits,
            has_audits: !session.record.audits.is_empty(),
            sessions: sessions.clone(),
            proofs: proofs.clone(),
            was_blocked: turn.gate.blocks > 0,
            is_too_early: false,
        }
    }

    /// Sentences about the turn that belong under any note.
    pub(crate) fn remarks(&self, findings: &Findings) -> Vec<String> {
        let pulled = self
            .took_in_commits
            .then(|| "Errors that came with what git brought in during this turn count as old.".to_owned());
        pulled.into_iter().chain(self.carried_forward(findings)).collect()
    }

    pub(super) fn carried_forward(&self, findings: &Findings) -> Option<String> {
        let is_carried = |finding: &&Finding| {
            finding.origin == Origin::Existing
                && (finding.is_in_changed_file || self.open_files.contains(&finding.path))
                && finding.keys().any(|key| self.carried.contains(&key))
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

    /// Sentences about what the session did to keep a checker quiet.
    pub(crate) fn silencers(&self, check: &Check) -> Vec<String> {
        check.silencers(|path| self.history.is_changed_by_session(path))
    }

    pub(super) fn since(&self) -> Option<&'static str> {
        (self.start == Start::Head).then_some("since HEAD")
    }

    pub(super) async fn check_for_note(&self) -> anyhow::Result<Check> {
        Check::start(
            &self.context,
            &self.proofs,
            Question { is_for_note: true, follows_block: self.was_blocked, ..self.question() },
        )
        .await
    }

    pub(super) async fn check_for_verdict(&self) -> anyhow::Result<Check> {
        Check::start(&self.context, &self.proofs, self.question()).await
    }

    /// Starts a check for a later event to find under way, unless no event will ask for one.
    pub(super) fn check_in_background(&self, breadth: Breadth) {
        let settings = self.context.settings();
        if settings.after_edit || settings.stop != StopMode::Off {
            let question = Question { breadth, is_for_note: breadth == Breadth::Change, ..self.question() };
            Check::start_in_background(&self.context, &self.proofs, question);
        }
    }

    /// Changes the session and stores it. `None` if a later turn has begun meanwhile.
    pub(super) async fn update<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Session) -> T + Send + 'static,
    ) -> anyhow::Result<Option<Updated<T>>> {
        let (sessions, id, number) = (self.sessions.clone(), self.session.clone(), Some(self.number));
        self.context.blocking(move |context| Ok(lock(&sessions).update(context, &id, number, change))).await
    }

    /// As `update`, whichever turn the session is at by now.
    pub(super) async fn update_session<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Session) -> T + Send + 'static,
    ) -> anyhow::Result<Option<Updated<T>>> {
        let (sessions, id) = (self.sessions.clone(), self.session.clone());
        self.context.blocking(move |context| Ok(lock(&sessions).update(context, &id, None, change))).await
    }

    /// The same turn, with what has changed since this view of it.
    pub(super) async fn catch_up(&self) -> anyhow::Result<Self> {
        let Self { sessions, proofs, session, .. } = self.clone();
        let caught_up = self.context.blocking(move |context| {
            Ok(Self::of(context, lock(&sessions).catch_up(context, &session)?, &sessions, &proofs))
        });
        caught_up.await
    }

    /// The notes of audits that the session has not heard. They count as told from now on.
    pub(super) async fn take_audits(&self) -> anyhow::Result<Vec<String>> {
        if !self.has_audits {
            return Ok(Vec::new());
        }
        let taken = self.update_session(|session| std::mem::take(&mut session.record.audits)).await?;
        Ok(taken.map(|updated| updated.result).unwrap_or_default())
    }

    fn question(&self) -> Question {
        let view = View::of(self.history.latest.clone());
        Question {
            first: self.open_files.clone(),
            ..Question::new(Some(self.history.baseline()), view, Breadth::Change)
        }
    }
}
