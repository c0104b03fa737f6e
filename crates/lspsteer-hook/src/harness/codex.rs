//! Codex CLI, inside a turn. Its session events and all its replies have Claude Code's shape.

use super::Definition;
use crate::event::{Event, Kind};
use crate::payload::Payload;
use crate::piece::{Content, Piece, Role, Surroundings, group_with_seconds, hooks, rule_section};
use crate::tools::Tools;

pub(super) const DEFINITION: Definition = Definition {
    name: "Codex",
    approval: "It will ask you to trust the folder. It skips hooks until you approve them in /hooks.",
    signs: Some(&[".codex"]),
    reads_comments: false,
    shows_user_text: true,
    parse: |payload, _| parse(payload),
    render: super::claude::DEFINITION.render,
    pieces,
    trusts: super::has_no_plugin,
};

/// Codex gives an MCP server almost no variables. Without these, it would reach another daemon than
/// the hooks do, or ask about another Python environment.
const FORWARDED_VARIABLES: &[&str] = &["LSPSTEER_HOME", "VIRTUAL_ENV", "CONDA_PREFIX"];

const TOOLS: Tools = Tools {
    editors: &[],
    patch_field: Some("command"),
    folder_field: None,
    readers: "read_file list_dir grep_files view_image web_search tool_search update_plan request_user_input \
              spawn_agent send_input send_message resume_agent wait_agent close_agent list_agents \
              list_mcp_resources list_mcp_resource_templates read_mcp_resource list_agent_models",
    own_prefixes: &["mcp__lspsteer__"],
};

fn parse(payload: &Payload) -> Option<Event> {
    let folder = payload.folder("cwd")?;
    let call = || TOOLS.call_in(payload, "tool_use_id", &folder);
    // Codex reports no end of a subagent that it closes.
    let closed =
        payload.object("tool_input").text("target").filter(|_| payload.is("tool_name", "close_agent"));
    let kind = match payload.text("hook_event_name")?.as_str() {
        "UserPromptSubmit" => {
            Kind::Prompt { id: payload.text("turn_id"), text: payload.text("prompt").unwrap_or_default() }
        }
        "PreToolUse" => Kind::BeforeTool(call()?),
        "PostToolUse" if closed.is_some() => Kind::SubagentStop,
        "PostToolUse" => Kind::AfterTool(call()?),
        "SubagentStart" => Kind::SubagentStart,
        "SubagentStop" => Kind::SubagentStop,
        "Stop" => Kind::Stop { running_subagents: None },
        _ => return None,
    };
    // For a patch that was applied through the shell, `cwd` is that command's.
    let folder = payload.folder("workspace_cwd").unwrap_or(folder);
    let mut event = Event::new(payload.text("session_id")?, folder, kind);
    event.subagent = closed.or(payload.text("agent_id"));
    event.habits.drops_failed_edits = true;
    Some(event)
}

fn pieces(surroundings: &dyn Surroundings) -> Vec<Piece> {
    let program = surroundings.program();
    let events =
        "SessionStart UserPromptSubmit PreToolUse PostToolUse SubagentStart SubagentStop Stop SessionEnd";
    vec![
        Piece::new(
            ".codex/config.toml",
            Role::Tools,
            Content::TomlServer { words: program.server_words(), forwarded_variables: FORWARDED_VARIABLES },
        ),
        hooks(".codex/hooks.json", events, group_with_seconds(program)),
        rule_section("AGENTS.md", program),
    ]
}
