//! The project's sessions. Each event cuts the tree's history at that moment, for all of them.
//! Every method blocks.

use std::collections::HashMap;

use lspsteer_core::{RelPath, Window};
use lspsteer_ipc::hook::{EventKind, HookEvent, ToolCall};

use super::session::{Call, Moment, Session, Start, Turn};
use super::store::SessionStore;
use super::{Reference, TurnView};
use crate::context::Context;
use crate::request::Baseline;
use crate::state::{StateFolder, seconds_since_epoch};

/// A session with no event for this many seconds is left to the disk. Its next event loads it again.
const ACTIVE_SECONDS: u64 = 2 * 3_600;
const MOST_IN_MEMORY: usize = 32;

pub(crate) struct Sessions {
    sessions: HashMap<String, Session>,
    store: SessionStore,
    has_loaded_open_turns: bool,
}

impl Sessions {
    pub(crate) fn new(state: &StateFolder) -> Self {
        Self { sessions: HashMap::new(), store: SessionStore::new(state), has_loaded_open_turns: false }
    }

    pub(crate) fn open_turns(&self) -> impl Iterator<Item = &str> {
        let is_open = |session: &Session| {
            session.turn.is_open && seconds_since_epoch() < session.record.last_active + ACTIVE_SECONDS
        };
        self.sessions.iter().filter(move |(_, session)| is_open(session)).map(|(id, _)| id.as_str())
    }

    pub(crate) fn expire(&mut self, state: &StateFolder) {
        self.sessions
            .retain(|_, session| seconds_since_epoch() < session.record.last_active + ACTIVE_SECONDS);
        self.store = SessionStore::new(state);
    }

    pub(super) fn record(
        &mut self,
        context: &Context,
        is_config_usable: bool,
        event: &HookEvent,
    ) -> anyhow::Result<TurnView> {
        // The turn's settings decide which files are read, and they are usually those of the request.
        let frozen =
            self.sessions.get(&event.session).filter(|_| !matches!(event.kind, EventKind::Prompt { .. }));
        let scanner = frozen.map_or_else(|| context.clone(), |session| turn_context(context, &session.turn));
        let now = Moment::now(&scanner)?;
        self.load(context, &event.session, &now);
        let (id, subagent) = self.identify(event);
        let mut session = match self.sessions.remove(&id) {
            Some(session) => session,
            None => Session::new(&id, first_turn(context, is_config_usable, event, &now)?),
        };
        session.record.last_active = seconds_since_epoch();

        // Before the cut: which calls were open while the changes were made.
        match &event.kind {
            EventKind::AfterTool(call) if !session.record.ended_calls.contains(&call.id) => {
                begin_call(&mut session, call, &subagent)
            }
            // The user may have edited since a command was interrupted.
            EventKind::Prompt { id } if id.is_none() || *id != session.turn.prompt => {
                session.end_calls(|call| call.files.is_empty())
            }
            _ => {}
        }
        self.sessions.insert(id.clone(), session);
        let mut changed = self.cut(&scanner, &id, &now);

        let Some(session) = self.sessions.get_mut(&id) else { anyhow::bail!("the session was lost") };
        let mut is_too_early = false;
        match &event.kind {
            EventKind::Prompt { id: prompt } if prompt.is_none() || *prompt != session.turn.prompt => {
                session.end_calls(|_| true);
                session.begin_turn(Turn {
                    prompt: prompt.clone(),
                    ..Turn::new(
                        Start::Prompt,
                        context,
                        is_config_usable,
                        now.snapshot.clone(),
                        now.head.clone(),
                    )
                });
            }
            EventKind::SessionStart | EventKind::Prompt { .. } => {}
            EventKind::BeforeTool(call) => {
                session.turn.is_open = true;
                session.record.ended_calls.retain(|ended| *ended != call.id);
                begin_call(session, call, &subagent);
            }
            EventKind::AfterTool(call) => {
                session.turn.is_open = true;
                let mut later = session.open_calls().skip_while(|open| open.id != call.id).skip(1);
                is_too_early = later.any(|open| !open.files.is_empty() && open.subagent == subagent);
                drop(later);
                session.end_calls(|open| open.id == call.id);
            }
            EventKind::SubagentStart => drop(session.record.subagents.insert(subagent.unwrap_or_default())),
            EventKind::SubagentStop => end_subagent(session, subagent),
            EventKind::Stop { .. } if subagent.is_some() => {
                is_too_early = true;
                end_subagent(session, subagent);
            }
            EventKind::Stop { running_subagents } => {
                is_too_early = running_subagents.unwrap_or(session.record.subagents.len()) > 0;
                session.end_calls(|call| !is_too_early || call.subagent.is_none());
            }
            EventKind::Abort | EventKind::SessionEnd => {
                session.end_calls(|call| subagent.is_none() || call.subagent == subagent);
                session.turn.is_open &= subagent.is_some();
            }
        }
        let view = TurnView { is_too_early, ..view(context, session) };
        changed.retain(|other| *other != id);
        changed.push(id);
        for id in changed {
            self.save(&scanner, &id);
        }
        self.shed();
        Ok(view)
    }

    /// `None` if that turn is over. Otherwise the result of `change`, and whether the session was stored.
    pub(super) fn update<T>(
        &mut self,
        context: &Context,
        id: &str,
        turn: u64,
        change: impl FnOnce(&mut Session) -> T,
    ) -> Option<(T, bool)> {
        let result = change(self.sessions.get_mut(id).filter(|session| session.turn.number == turn)?);
        Some((result, self.save(context, id)))
    }

    pub(super) fn mark(&mut self, context: &Context, name: &str) -> anyhow::Result<()> {
        let (id, now) = (mark_id(name), Moment::now(context)?);
        self.load(context, &id, &now);
        let session = self.sessions.entry(id.clone()).or_insert_with(|| {
            Session::new(&id, Turn::new(Start::Mark, context, true, now.snapshot, now.head))
        });
        session.record.last_active = seconds_since_epoch();
        self.save(context, &id);
        self.shed();
        Ok(())
    }

    pub(super) fn reference(&mut self, context: &Context, mark: &str) -> anyhow::Result<Option<Reference>> {
        let (mark, now) = (mark_id(mark), Moment::now(context)?);
        self.load(context, &mark, &now);
        let open: Vec<_> = self.open_turns().collect();
        let Some(id) = self
            .only_prompted_turn()
            .or(if let [only] = open[..] { Some(only) } else { None })
            .map(str::to_owned)
        else {
            return Ok(self
                .sessions
                .get(&mark)
                .map(|session| Reference::Mark(session.turn.history.baseline())));
        };
        for changed in self.cut(context, &id, &now) {
            self.save(context, &changed);
        }
        Ok(self.sessions.get(&id).map(|session| Reference::Turn(Box::new(view(context, session)))))
    }

    /// Brings every open turn, and that of session `own`, up to `now`. Returns the sessions that changed.
    fn cut(&mut self, context: &Context, own: &str, now: &Moment) -> Vec<String> {
        let calls: Vec<(String, Vec<RelPath>)> = self
            .sessions
            .iter()
            .flat_map(|(id, session)| {
                session.open_calls().map(|call| {
                    (id.clone(), call.files.iter().filter_map(|path| RelPath::new(path)).collect())
                })
            })
            .collect();
        let windows: Vec<_> = calls.iter().map(|(session, files)| Window { session, files }).collect();
        let turns = self.sessions.iter_mut().filter(|(id, session)| session.turn.is_open || *id == own);
        turns
            .filter_map(|(id, session)| session.turn.advance(context, id, now, &windows).then(|| id.clone()))
            .collect()
    }

    /// The session that an event belongs to, and the subagent that sent it.
    fn identify(&self, event: &HookEvent) -> (String, Option<String>) {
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
        let mut prompted = self.open_turns().filter(|id| self.sessions[*id].turn.start == Start::Prompt);
        prompted.next().filter(|_| prompted.next().is_none())
    }

    /// Reads session `id` from the disk if need be and, after a restart, every turn that was open.
    fn load(&mut self, context: &Context, id: &str, now: &Moment) {
        let mut wanted = vec![id.to_owned()];
        if !std::mem::replace(&mut self.has_loaded_open_turns, true) {
            wanted.extend(
                self.store
                    .open_since(seconds_since_epoch() - ACTIVE_SECONDS)
                    .into_iter()
                    .take(MOST_IN_MEMORY),
            );
        }
        for id in wanted {
            if !self.sessions.contains_key(&id) {
                let loaded = self
                    .store
                    .load(context, &id, &now.snapshot)
                    .inspect_err(|error| tracing::warn!("a stored session cannot be used: {error}"));
                self.sessions.extend(loaded.ok().flatten().map(|session| (id, session)));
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

    fn shed(&mut self) {
        let oldest = self
            .sessions
            .iter()
            .min_by_key(|(_, session)| (session.turn.is_open, session.record.last_active));
        if let Some(id) = oldest.filter(|_| self.sessions.len() > MOST_IN_MEMORY).map(|(id, _)| id.clone()) {
            self.sessions.remove(&id);
        }
    }
}

fn first_turn(
    context: &Context,
    is_config_usable: bool,
    event: &HookEvent,
    now: &Moment,
) -> anyhow::Result<Turn> {
    let turn = |start, baseline| Turn::new(start, context, is_config_usable, baseline, now.head.clone());
    if matches!(event.kind, EventKind::SessionStart | EventKind::Prompt { .. }) {
        return Ok(turn(Start::Session, now.snapshot.clone()));
    }
    let mut turn = turn(
        Start::Head,
        Baseline::find(context, None, &now.snapshot)?.snapshot.unwrap_or_else(|| now.snapshot.clone()),
    );
    if matches!(event.kind, EventKind::Stop { .. }) {
        // No call was seen either, so the user is at least told what the uncommitted work broke.
        turn.advance(context, &event.session, now, &[Window { session: &event.session, files: &[] }]);
    }
    Ok(turn)
}

fn begin_call(session: &mut Session, call: &ToolCall, subagent: &Option<String>) {
    if session.open_calls().all(|open| open.id != call.id) {
        session.record.calls.retain(|lapsed| lapsed.id != call.id);
        session.record.calls.push(Call {
            id: call.id.clone(),
            subagent: subagent.clone(),
            files: call.files.clone(),
            began: seconds_since_epoch(),
        });
    }
}

fn end_subagent(session: &mut Session, subagent: Option<String>) {
    session.end_calls(|call| subagent.is_some() && call.subagent == subagent);
    session.record.subagents.remove(&subagent.unwrap_or_default());
}

fn turn_context(context: &Context, turn: &Turn) -> Context {
    Context::new(&context.engine, &turn.settings, context.environment.clone())
        .unwrap_or_else(|_| context.clone())
}

fn view(context: &Context, session: &Session) -> TurnView {
    let turn = &session.turn;
    TurnView {
        context: turn_context(context, turn),
        session: session.record.id.clone(),
        number: turn.number,
        start: turn.start,
        history: turn.history.clone(),
        open_files: turn.left.values().chain(session.carried.values()).cloned().collect(),
        carried: session.carried.keys().copied().collect(),
        owners: turn.owners.clone(),
        took_in_commits: turn.took_in_commits,
        is_too_early: false,
    }
}

fn mark_id(name: &str) -> String {
    format!("\0mark {name}")
}
