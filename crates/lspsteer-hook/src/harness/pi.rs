//! Pi. The extension that `init` writes sends the fields of Pi's own event, with `session_id` and `cwd`.

use crate::event::{Event, Kind};
use crate::payload::Payload;
use crate::tools::Tools;

const TOOLS: Tools = Tools {
    editors: &[("edit", "path"), ("write", "path")],
    patch_field: None,
    folder_field: None,
    readers: "read grep find ls tool_search",
    own_prefix: "mcp__lspsteer__",
};

pub(super) fn parse(payload: &Payload) -> Option<Event> {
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
