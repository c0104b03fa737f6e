//! Tells the harnesses apart. Each module knows one harness's payloads and replies, and nothing else does.

use lspsteer_config::Environment;
use lspsteer_ipc::hook::HookReply;
use serde_json::{Value, json};

use crate::event::Event;
use crate::payload::Payload;

mod claude;
mod codex;
mod cursor;
mod gemini;
mod kimi;
mod opencode;
mod pi;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Harness {
    Claude,
    Codex,
    Cursor,
    Gemini,
    Kimi,
    OpenCode,
    Pi,
}

impl Harness {
    /// Only the payload can tell: Cursor runs Claude Code's hooks, and sets its variables.
    pub(crate) fn detect(payload: &Payload) -> Self {
        match payload.text("lspsteer_adapter").as_deref() {
            Some("pi") => Self::Pi,
            Some("opencode") => Self::OpenCode,
            _ if payload.has("cursor_version") => Self::Cursor,
            _ if payload.has("client_type") => Self::Kimi,
            _ if payload.has("timestamp") => Self::Gemini,
            _ if payload.has("turn_id") => Self::Codex,
            // Codex's session events land here too. They have the same shape.
            _ => Self::Claude,
        }
    }

    /// `None` for an event that does not concern us.
    pub(crate) fn parse(self, payload: &Payload, environment: &Environment) -> Option<Event> {
        match self {
            Self::Claude => claude::parse(payload, environment),
            Self::Codex => codex::parse(payload),
            Self::Cursor => cursor::parse(payload),
            Self::Gemini => gemini::parse(payload),
            Self::Kimi => kimi::parse(payload),
            Self::OpenCode => opencode::parse(payload),
            Self::Pi => pi::parse(payload),
        }
    }

    /// Whether a reply has a place for text that only the user sees.
    pub(crate) fn shows_user_text(self) -> bool {
        !matches!(self, Self::Cursor | Self::Kimi)
    }

    /// What to print, if anything.
    pub(crate) fn render(self, payload: &Payload, reply: &HookReply) -> Option<Value> {
        let event = payload.text("hook_event_name").unwrap_or_default();
        match self {
            Self::Claude | Self::Codex => claude::render(&event, "Stop", reply),
            Self::Gemini => claude::render(&event, "AfterAgent", reply),
            Self::Cursor => cursor::render(&event, reply),
            Self::Kimi => kimi::render(reply),
            Self::OpenCode | Self::Pi => {
                (*reply != HookReply::default()).then(|| json!({"model": reply.model, "user": reply.user}))
            }
        }
    }
}
