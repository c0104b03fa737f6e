//! Tells the harnesses apart. Each module knows one harness's payloads, its replies and what `init`
//! writes for it, and nothing else does.

use camino::Utf8Path;
use lspsteer_config::Environment;
use lspsteer_ipc::hook::HookReply;
use serde_json::{Value, json};

use crate::event::Event;
use crate::payload::Payload;
use crate::piece::{Piece, Surroundings};

mod claude;
mod codex;
mod cursor;
mod gemini;
mod kimi;
mod opencode;
mod pi;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harness {
    Claude,
    Cursor,
    Codex,
    Gemini,
    Kimi,
    Pi,
    OpenCode,
}

/// What each harness's module provides.
struct Definition {
    name: &'static str,
    /// What it will ask the user, once `init` has run.
    approval: &'static str,
    /// The files that show that a project uses it. `None` if `init` wires it without any.
    signs: Option<&'static [&'static str]>,
    /// Whether its JSON files may have comments.
    reads_comments: bool,
    /// Whether a reply has a place for text that only the user sees.
    shows_user_text: bool,
    parse: fn(&Payload, &Environment) -> Option<Event>,
    /// Takes the name of the event.
    render: fn(&str, &HookReply) -> Option<Value>,
    pieces: fn(&dyn Surroundings) -> Vec<Piece>,
}

impl Harness {
    /// Codex comes before Pi, whose rule goes into `AGENTS.md` once that exists.
    pub const ALL: [Self; 7] =
        [Self::Claude, Self::Cursor, Self::Codex, Self::Gemini, Self::Kimi, Self::Pi, Self::OpenCode];

    pub fn name(self) -> &'static str {
        self.definition().name
    }

    /// Its flag of `init`, without the dashes.
    pub fn flag(self) -> String {
        self.name().trim_end_matches(" Code").to_lowercase()
    }

    pub fn approval(self) -> &'static str {
        self.definition().approval
    }

    pub fn reads_comments(self) -> bool {
        self.definition().reads_comments
    }

    pub fn is_default_in(self, folder: &Utf8Path) -> bool {
        self.definition().signs.is_none_or(|signs| signs.iter().any(|sign| folder.join(sign).exists()))
    }

    pub fn pieces(self, surroundings: &dyn Surroundings) -> Vec<Piece> {
        (self.definition().pieces)(surroundings)
    }

    /// Only the payload can tell: Cursor runs Claude Code's hooks, and sets its variables.
    /// `None` for an agent that we do not know. Copilot, for one, runs those hooks too.
    pub(crate) fn detect(payload: &Payload) -> Option<Self> {
        Some(match payload.text("lspsteer_adapter").as_deref() {
            Some("pi") => Self::Pi,
            Some("opencode") => Self::OpenCode,
            Some(_) => return None,
            _ if payload.has("cursor_version") => Self::Cursor,
            _ if payload.has("client_type") => Self::Kimi,
            _ if payload.has("timestamp") => return gemini::has_sent(payload).then_some(Self::Gemini),
            _ if payload.has("turn_id") => Self::Codex,
            // Codex's session events land here too. They have the same shape.
            _ => Self::Claude,
        })
    }

    /// `None` for an event that does not concern us.
    pub(crate) fn parse(self, payload: &Payload, environment: &Environment) -> Option<Event> {
        (self.definition().parse)(payload, environment)
    }

    pub(crate) fn shows_user_text(self) -> bool {
        self.definition().shows_user_text
    }

    /// What to print, if anything.
    pub(crate) fn render(self, payload: &Payload, reply: &HookReply) -> Option<Value> {
        (self.definition().render)(&payload.text("hook_event_name").unwrap_or_default(), reply)
    }

    fn definition(self) -> &'static Definition {
        match self {
            Self::Claude => &claude::DEFINITION,
            Self::Cursor => &cursor::DEFINITION,
            Self::Codex => &codex::DEFINITION,
            Self::Gemini => &gemini::DEFINITION,
            Self::Kimi => &kimi::DEFINITION,
            Self::Pi => &pi::DEFINITION,
            Self::OpenCode => &opencode::DEFINITION,
        }
    }
}

/// The reply to an extension that `init` wrote.
fn render_for_adapter(_event: &str, reply: &HookReply) -> Option<Value> {
    (*reply != HookReply::default()).then(|| json!({"model": reply.model, "user": reply.user}))
}
