//! The project's sessions. Each event cuts the tree's history at that moment, for all of them.
//! Every method blocks.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Context as _;
use lspsteer_core::{RelPath, Window};

use super::event::Event;
use super::git::Moment;
use super::messages::{AgentEvent, EventKind};
use super::session::{Session, Start, Turn};
use super::store::SessionStore;
use crate::baseline::Baseline;
use crate::context::Context;
use crate::state::{StateFolder, seconds_since_epoch};

/// A session with no event for this many seconds is left to the disk. Its next event loads it again.
const ACTIVE_SECONDS: u64 = 2 * 3_600;
const MOST_IN_MEMORY: usize = 32;

pub(crate) struct Sessions {
    sessions: HashMap<String, Session>,
    store: SessionStore,
    has_loaded_open_turns: bool,
}

pub(super) struct Updated<T> {
    pub(super) result: T,
    pub(super) is_stored: bool,
}

impl Sessions {
    pub(crate) fn new(state: &StateFolder) -> Self {
        Self { sessions: HashMap::new(), store: SessionStore::new(state), has_loaded_open_turns: false }
    }

    pub(crate) fn open_turns(&self) -> impl Iterator<Item = &str> {
        let open = self.sessions.iter().filter(|(_, session)| session.turn.is_open && is_active(session));
        open.map(|(id, _)| id.as_str())
    }

    pub(crate) fn expire(&mut self, state: &StateFolder) {
        self.sessions.retain(|_, session| is_active(session));
        self.store = SessionStore::new(state);
    }

    /// Gives the event's session, the subagent that sent it, and whether more of its work is under way.
    pub(super) fn record(
        &mut self,
        context: &Context,
        is_config_usable: bool,
        event: &AgentEvent,
    ) -> anyhow::Result<(&Session, Option<String>, bool)> {
        if self.sessions.get(&event.session).is_some_and(|session| Event::has_no_effect(&event.kind, session))
        {
            return Ok((&self.sessions[&event.session], None, false));
        }
        // The turn's settings decide which files are read, and they are usually those of the request.
        let frozen =
            self.sessions.get(&event.session).filter(|_| !matches!(event.kind, EventKind::Prompt { .. }));
        let scanner = frozen.map_or_else(|| context.clone(), |session| session.turn.context(context));
        let now = Moment::now(&scanner)?;
        self.load(context, Some(&event.session), &now);
        let (id, subagent) = self.identify(event);
        let latest = self.sessions.get(&id).map(|session| &session.turn.history.latest);
        let has_more = latest.is_some_and(|latest| context.project.disk.remember(latest));
        let now = if has_more { Moment::now(&scanner)? } else { now };
        let mut session = match self.sessions.remove(&id) {
            Some(session) => session,
            None => Session::new(&id, first_turn(context, is_config_usable, event, &now)?),
        };
        session.record.last_active = seconds_since_epoch();
        let event = Event { kind: &event.kind, subagent };
        event.before_cut(&mut session);
        self.sessions.insert(id.clone(), session);
        let mut changed = self.cut(&scanner, &id, &now);

        let Some(session) = self.sessions.get_mut(&id) else { anyhow::bail!("the session was lost") };
        let is_too_early = event.is_too_early(session);
        event.after_cut(session, || {
            Turn::new(Start::Prompt, context, is_config_usable, now.snapshot.clone(), &now)
        });
        changed.retain(|other| *other != id);
        changed.push(id.clone());
        for id in changed {
            self.save(&scanner, &id);
        }
        self.shed(&id);
        Ok((self.sessions.get(&id).context("the session was lost")?, event.subagent, is_too_early))
    }

    /// Records what has changed since the last event.
    pub(super) fn catch_up(&mut self, context: &Context, id: &str) -> anyhow::Result<&Session> {
        for changed in self.cut(context, id, &Moment::now(context)?) {
            self.save(context, &changed);
        }
        self.sessions.get(id).context("the session was lost")
    }

    /// `None` if the session is no longer at that turn.
    pub(super) fn update<T>(
        &mut self,
        context: &Context,
        id: &str,
        turn: Option<u64>,
        change: impl FnOnce(&mut Session) -> T,
    ) -> Option<Updated<T>> {
        let result = change(
            self.sessions
                .get_mut(id)
                .filter(|session| turn.is_none_or(|turn| session.turn.number == turn))?,
        );
        Some(Updated { result, is_stored: self.save(context, id) })
    }

    /// The session that has said that it would ask, or else that of the one open turn, brought up to now.
    /// With it comes whether it has said so.
    pub(super) fn asking_turn(&mut self, context: &Context) -> anyhow::Result<Option<(&Session, bool)>> {
        let now = Moment::now(context)?;
        self.load(context, None, &now);
        let asking = only(self.sessions.iter().filter(|(_, session)| session.turn.is_asking))
            .map(|(id, _)| id.as_str());
        let is_known = asking.is_some();
        let found = asking.or(self.only_prompted_turn()).or(only(self.open_turns())).map(str::to_owned);
        self.sessions.values_mut().for_each(|session| session.turn.is_asking = false);
        Ok(found.and_then(|id| self.up_to(context, &id, &now)).map(|session| (session, is_known)))
    }

    /// The session of that name, brought up to now.
    pub(super) fn named_turn(&mut self, context: &Context, id: &str) -> anyhow::Result<Option<&Session>> {
        let now = Moment::now(context)?;
        self.load(context, None, &now);
        Ok(self.up_to(context, id, &now))
    }

    fn up_to(&mut self, context: &Context, id: &str, now: &Moment) -> Option<&Session> {
        for changed in self.cut(context, id, now) {
            self.save(context, &changed);
        }
        self.sessions.get(id)
    }

    /// Brings every open turn, and that of session `own`, up to `now`. Returns the sessions that changed.
    fn cut(&mut self, context: &Context, own: &str, now: &Moment) -> Vec<String> {
        let mut calls: Vec<(String, Option<String>, Vec<RelPath>)> = Vec::new();
        for (id, session) in &self.sessions {
            for call in session.open_calls() {
                calls.push((
                    id.clone(),
                    call.subagent.clone(),
                    call.files.iter().filter_map(|path| RelPath::new(path)).collect(),
                ));
            }
        }
        let windows: Vec<_> = calls
            .iter()
            .map(|(session, subagent, files)| Window { session, subagent: subagent.as_deref(), files })
            .collect();
        let mut changed = Vec::new();
        for (id, session) in &mut self.sessions {
            let takes_from_git = session.open_calls().any(|call| call.takes_from_git);
            if (session.turn.is_open || id == own)
                && session.turn.advance(context, id, now, &windows, takes_from_git)
            {
                changed.push(id.clone());
            }
        }
        changed
    }

    /// The session that an event belongs to, and the subagent that sent it.
    fn identify(&self, event: &AgentEvent) -> (String, Option<String>) {
        let has_own_turn = |session: &Session| {
            session.turn.start == Start::Prompt || session.turn.history.may_have_changed()
        };
        let may_join = event.may_be_unlinked_subagent
            && !matches!(event.kind, EventKind::Prompt { .. } | EventKind::SessionStart)
            && !self.sessions.get(&event.session).is_some_and(has_own_turn);
        match self.only_prompted_turn().filter(|_| may_join) {
            Some(parent) => (parent.to_owned(), Some(event.session.clone())),
            None => (event.session.clone(), event.subagent.clone()),
        }
    }

    fn only_prompted_turn(&self) -> Option<&str> {
        only(self.open_turns().filter(|id| self.sessions[*id].turn.start == Start::Prompt))
    }

    /// Reads session `id` from the disk if need be and, after a restart, every turn that was open.
    fn load(&mut self, context: &Context, id: Option<&str>, now: &Moment) {
        let mut wanted = Vec::from_iter(id.map(str::to_owned));
        if !std::mem::replace(&mut self.has_loaded_open_turns, true) {
            let open = self.store.open_within(Duration::from_secs(ACTIVE_SECONDS));
            wanted.extend(open.into_iter().take(MOST_IN_MEMORY));
        }
        for id in wanted {
            if self.sessions.contains_key(&id) {
                continue;
            }
            match self.store.load(context, &id, &now.snapshot) {
                Ok(loaded) => self.sessions.extend(loaded.map(|session| (id, session))),
                Err(error) => tracing::warn!("a stored session cannot be used: {error}"),
            }
        }
    }

    fn save(&mut self, context: &Context, id: &str) -> bool {
        let Some(session) = self.sessions.get(id) else { return false };
        self.store
            .save(context, session)
            .inspect_err(|error| tracing::warn!("cannot store a session: {error:#}"))
            .is_ok()
    }

    fn shed(&mut self, kept: &str) {
        if self.sessions.len() <= MOST_IN_MEMORY {
            return;
        }
        let oldest = self
            .sessions
            .iter()
            .filter(|(id, _)| *id != kept)
            .min_by_key(|(_, session)| (session.turn.is_open, session.record.last_active));
        if let Some(id) = oldest.map(|(id, _)| id.clone()) {
            self.sessions.remove(&id);
        }
    }
}

fn first_turn(
    context: &Context,
    is_config_usable: bool,
    event: &AgentEvent,
    now: &Moment,
) -> anyhow::Result<Turn> {
    let turn = |start, baseline| Turn::new(start, context, is_config_usable, baseline, now);
    if matches!(event.kind, EventKind::SessionStart | EventKind::Prompt { .. }) {
        return Ok(turn(Start::Session, now.snapshot.clone()));
    }
    let mut turn = turn(
        Start::Head,
        Baseline::find(context, None, &now.snapshot)?.snapshot.unwrap_or_else(|| now.snapshot.clone()),
    );
    if matches!(event.kind, EventKind::Stop { .. }) {
        // No call was seen either, so the user is at least told what the uncommitted work broke.
        turn.advance(
            context,
            &event.session,
            now,
            &[Window { session: &event.session, subagent: None, files: &[] }],
            true,
        );
    }
    Ok(turn)
}

fn is_active(session: &Session) -> bool {
    seconds_since_epoch() < session.record.last_active + ACTIVE_SECONDS
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
