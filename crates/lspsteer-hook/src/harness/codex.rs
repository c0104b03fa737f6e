//! Codex CLI, inside a turn. Its session events and all its replies have Claude Code's shape.

use crate::event::{Event, Kind};
use crate::payload::Payload;
use crate::tools::Tools;

const TOOLS: Tools = Tools {
    editors: &[],
    patch_field: Some("command"),
    folder_field: None,
    readers: "read_file list_dir grep_files view_image web_search tool_search update_plan request_user_input \
              spawn_agent send_input send_message resume_agent wait_agent close_agent list_agents \
              list_mcp_resources list_mcp_resource_templates read_mcp_resource list_agent_models",
    own_prefix: "mcp__lspsteer__",
};

pub(super) fn parse(payload: &Payload) -> Option<Event> {
    let folder = payload.folder("cwd")?;
    let call = || TOOLS.call_in(payload, "tool_use_id", &folder);
    let kind = match payload.text("hook_event_name")?.as_str() {
        "UserPromptSubmit" => {
            Kind::Prompt { id: payload.text("turn_id"), text: payload.text("prompt").unwrap_or_default() }
        }
        "PreToolUse" => Kind::BeforeTool(call()?),
        "PostToolUse" => Kind::AfterTool(call()?),
        "SubagentStart" => Kind::SubagentStart,
        "SubagentStop" => Kind::SubagentStop,
        "Stop" => Kind::Stop { running_subagents: None },
        _ => return None,
    };
    // For a patch that was applied through the shell, `cwd` is that command's.
    let folder = payload.folder("workspace_cwd").unwrap_or(folder);
    let mut event = Event::new(payload.text("session_id")?, folder, kind);
    event.subagent = payload.text("agent_id");
    event.habits.drops_failed_edits = true;
    Some(event)
}
