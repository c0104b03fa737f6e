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
mod copilot;
mod cursor;
mod gemini;
mod kimi;
mod opencode;
mod pi;
mod qwen;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harness {
    Claude,
    Cursor,
    Codex,
    Gemini,
    Kimi,
    Pi,
    OpenCode,
    Copilot,
    Qwen,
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
    /// For its plugin: whether the user has trusted the folder to it.
    trusts: fn(&Utf8Path, &Payload, &Environment) -> bool,
}

impl Harness {
    /// Codex comes before Pi, whose rule goes into `AGENTS.md` once that exists.
    pub const ALL: [Self; 9] = [
        Self::Claude,
        Self::Cursor,
        Self::Codex,
        Self::Gemini,
        Self::Kimi,
        Self::Pi,
        Self::OpenCode,
        Self::Copilot,
        Self::Qwen,
    ];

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
    /// `None` for an adapter that we do not know.
    pub(crate) fn detect(payload: &Payload) -> Option<Self> {
        Some(match payload.text("lspsteer_adapter").as_deref() {
            Some("pi") => Self::Pi,
            Some("opencode") => Self::OpenCode,
            Some(_) => return None,
            _ if payload.has("cursor_version") => Self::Cursor,
            _ if payload.has("client_type") => Self::Kimi,
            _ if payload.has("timestamp") && payload.has("permission_mode") => Self::Qwen,
            _ if payload.has("timestamp") && gemini::has_sent(payload) => Self::Gemini,
            _ if payload.has("timestamp") => Self::Copilot,
            _ if payload.has("turn_id") => Self::Codex,
            // Codex's session events land here too. They have the same shape.
            _ => Self::Claude,
        })
    }

    pub(crate) fn trusts(self, folder: &Utf8Path, payload: &Payload, environment: &Environment) -> bool {
        (self.definition().trusts)(folder, payload, environment)
    }

    /// Claude Code takes no rule from a plugin, so the plugin's hook gives it, unless `init` has.
    pub(crate) fn lacks_rule_in(self, folder: &Utf8Path) -> bool {
        self == Self::Claude && !folder.ancestors().any(|above| above.join(claude::RULE_PATH).exists())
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
            Self::Copilot => &copilot::DEFINITION,
            Self::Qwen => &qwen::DEFINITION,
        }
    }
}

/// The reply to an extension that `init` wrote.
fn render_for_adapter(_event: &str, reply: &HookReply) -> Option<Value> {
    (*reply != HookReply::default()).then(|| json!({"model": reply.model, "user": reply.user}))
}

fn has_no_plugin(_: &Utf8Path, _: &Payload, _: &Environment) -> bool {
    false
}
