//! What an event does to its own session: it begins and ends calls, subagents and turns.
//!
//! The changes up to an event belong to the calls that were open while they were made. So part of an
//! event takes effect before the history is cut, and the rest after.

use super::messages::{EventKind, ToolCall};
use super::session::{Call, Session, Start, Turn};
use crate::state::seconds_since_epoch;

pub(super) struct Event<'a> {
    pub(super) kind: &'a EventKind,
    /// The subagent that sent it.
    pub(super) subagent: Option<String>,
}

impl Event<'_> {
    /// Whether the event only ends calls, and finds none. It then needs no scan.
    pub(super) fn has_no_effect(kind: &EventKind, session: &Session) -> bool {
        *kind == EventKind::EditsEnd && session.open_calls().all(|call| call.files.is_empty())
    }

    pub(super) fn before_cut(&self, session: &mut Session) {
        match self.kind {
            EventKind::AfterTool(call) => self.begin_unreported_call(session, call),
            EventKind::BatchEnd { unreported } => {
                unreported.iter().for_each(|call| self.begin_unreported_call(session, call))
            }
            _ => {}
        }
    }

    /// Whether more of the session's work is under way, so that a note would be premature.
    /// Ask before `after_cut`, which ends the event's call.
    pub(super) fn is_too_early(&self, session: &Session) -> bool {
        match self.kind {
            EventKind::AfterTool(call) => {
                let mut later = session.open_calls().skip_while(|open| open.id != call.id).skip(1);
                later.any(|open| !open.files.is_empty() && open.subagent == self.subagent)
            }
            EventKind::Stop { running_subagents } => {
                self.subagent.is_some() || running_subagents.is_some_and(|count| count > 0)
            }
            _ => false,
        }
    }

    pub(super) fn after_cut(&self, session: &mut Session, next_turn: impl FnOnce() -> Turn) {
        match self.kind {
            EventKind::Prompt { id } if is_new_prompt(session, id) => {
                session.end_calls(|_| true);
                session.begin_turn(Turn { prompt: Some(id.clone()), ..next_turn() });
            }
            EventKind::SessionStart | EventKind::Prompt { .. } => {}
            EventKind::Asks => session.turn.is_asking = session.turn.start != Start::Head,
            EventKind::BeforeTool(call) => {
                session.turn.is_open = true;
                session.record.ended_calls.retain(|ended| *ended != call.id);
                self.begin_call(session, call);
            }
            EventKind::AfterTool(call) => {
                session.turn.is_open = true;
                session.end_calls(|open| open.id == call.id);
            }
            EventKind::BatchEnd { unreported } => {
                session.turn.is_open |= !unreported.is_empty();
                session.end_calls(|call| call.subagent == self.subagent);
            }
            EventKind::EditsEnd => {
                session.end_calls(|call| call.subagent == self.subagent && !call.files.is_empty())
            }
            EventKind::SubagentStart => {
                session.record.subagents.insert(self.subagent.clone().unwrap_or_default());
            }
            EventKind::SubagentStop => self.end_subagent(session),
            EventKind::Stop { .. } if self.subagent.is_some() => self.end_subagent(session),
            EventKind::Stop { running_subagents } => {
                if *running_subagents == Some(0) {
                    session.record.subagents.clear();
                }
                let has_company = self.is_too_early(session) || !session.record.subagents.is_empty();
                session.end_calls(|call| call.subagent.is_none() || !has_company);
            }
            EventKind::Abort | EventKind::SessionEnd if self.subagent.is_some() => {
                session.end_calls(|call| call.subagent == self.subagent)
            }
            EventKind::Abort | EventKind::SessionEnd => {
                session.end_calls(|_| true);
                session.turn.is_open = false;
            }
        }
    }

    /// A call that ends may never have been reported as begun. One whose end comes twice claims nothing more.
    fn begin_unreported_call(&self, session: &mut Session, call: &ToolCall) {
        if !session.record.ended_calls.contains(&call.id) {
            self.begin_call(session, call);
        }
    }

    fn begin_call(&self, session: &mut Session, call: &ToolCall) {
        session.turn.work.has_background_command |= call.outlives_its_end;
        if session.open_calls().all(|open| open.id != call.id) {
            session.record.calls.retain(|lapsed| lapsed.id != call.id);
            session.record.calls.push(Call {
                id: call.id.clone(),
                subagent: self.subagent.clone(),
                files: call.files.clone(),
                takes_from_git: call.takes_from_git,
                began: seconds_since_epoch(),
            });
        }
    }

    fn end_subagent(&self, session: &mut Session) {
        session.end_calls(|call| self.subagent.is_some() && call.subagent == self.subagent);
        let name = self.subagent.as_deref().unwrap_or_default();
        session.record.subagents.remove(name);
        session.turn.told_subagents.remove(name);
    }
}

fn is_new_prompt(session: &Session, id: &str) -> bool {
    !session.turn.is_open || session.turn.prompt.as_deref() != Some(id)
}
