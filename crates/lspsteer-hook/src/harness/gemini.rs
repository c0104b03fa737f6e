//! Gemini CLI. Its calls and prompts have no ids, and its replies have Claude Code's shape.

use crate::event::{Event, Kind};
use crate::payload::Payload;
use crate::tools::Tools;

const TOOLS: Tools = Tools {
    editors: &[("replace", "file_path"), ("write_file", "file_path")],
    patch_field: None,
    folder_field: Some("dir_path"),
    readers: "read_file read_many_files list_directory glob grep_search google_web_search web_fetch \
              write_todos ask_user activate_skill invoke_agent complete_task enter_plan_mode exit_plan_mode \
              get_internal_docs update_topic list_mcp_resources read_mcp_resource \
              list_background_processes read_background_output",
    own_prefix: "mcp_lspsteer_",
};

pub(super) fn parse(payload: &Payload) -> Option<Event> {
    let folder = payload.folder("cwd")?;
    let call = || TOOLS.call_in(payload, "tool_use_id", &folder);
    let kind = match payload.text("hook_event_name")?.as_str() {
        "SessionStart" => Kind::SessionStart,
        "BeforeAgent" => Kind::Prompt { id: None, text: payload.text("prompt").unwrap_or_default() },
        "BeforeTool" => Kind::BeforeTool(call()?),
        "AfterTool" => Kind::AfterTool(call()?),
        "AfterAgent" => Kind::Stop { running_subagents: None },
        "SessionEnd" => Kind::SessionEnd,
        _ => return None,
    };
    let mut event = Event::new(payload.text("session_id")?, folder, kind);
    event.habits.prompts_after_block = true;
    Some(event)
}
