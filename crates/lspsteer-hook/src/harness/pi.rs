//! Pi. The extension that `init` writes sends the fields of Pi's own event, with `session_id` and `cwd`.
//! Our package is that extension too, and adds `is_trusted`.

use serde_json::json;

use super::Definition;
use crate::event::{Event, Kind};
use crate::payload::Payload;
use crate::piece::{Piece, Surroundings, adapter, rule_section, server};
use crate::tools::Tools;

pub(super) const DEFINITION: Definition = Definition {
    name: "Pi",
    approval: "It will ask you to trust the project. Until you have, `pi -p` needs --approve.",
    signs: Some(&[".pi"]),
    reads_comments: false,
    shows_user_text: true,
    parse: |payload, _| parse(payload),
    render: super::render_for_adapter,
    pieces,
    trusts: |_, payload, _| payload.is_true("is_trusted"),
};

const TOOLS: Tools = Tools {
    editors: &[("edit", "path"), ("write", "path")],
    patch_field: None,
    folder_field: None,
    readers: "read grep find ls tool_search",
    own_prefixes: &["mcp__lspsteer__"],
};

fn parse(payload: &Payload) -> Option<Event> {
    let folder = payload.folder("cwd")?;
    let call = || {
        TOOLS.call(&payload.text("toolName")?, &payload.object("input"), payload.text("toolCallId"), &folder)
    };
    let kind = match payload.text("type")?.as_str() {
        "session_start" => Kind::SessionStart,
        "before_agent_start" if !payload.has("messageType") || payload.is("messageType", "user") => {
            Kind::Prompt { id: None, text: payload.text("prompt").unwrap_or_default() }
        }
        "tool_call" => Kind::BeforeTool(call()?),
        "tool_result" => Kind::AfterTool(call()?),
        "agent_before_settle" if payload.is("outcome", "completed") => Kind::Stop { running_subagents: None },
        "agent_before_settle" => Kind::Abort,
        "agent_settled" if payload.is_true("aborted") => Kind::Abort,
        "session_shutdown" => Kind::SessionEnd,
        // Closes the calls that another extension refused, which have no result event.
        "turn_end" => Kind::BatchEnd(Vec::new()),
        _ => return None,
    };
    let mut event = Event::new(payload.text("session_id")?, folder, kind);
    event.reaches_model &= !matches!(event.kind, Kind::BatchEnd(_));
    Some(event)
}

fn pieces(surroundings: &dyn Surroundings) -> Vec<Piece> {
    let program = surroundings.program();
    // Pi reads CLAUDE.md only while there is no AGENTS.md, so creating that would hide it.
    let only_claude =
        surroundings.text("AGENTS.md".into()).is_none() && surroundings.text("CLAUDE.md".into()).is_some();
    vec![
        server(".pi/mcp.json", json!({"exposure": "direct"}), &program.server_words()),
        adapter(".pi/extensions/lspsteer.ts", include_str!("pi.ts"), program),
        rule_section(if only_claude { "CLAUDE.md" } else { "AGENTS.md" }, program),
    ]
}
