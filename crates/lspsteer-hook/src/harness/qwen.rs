//! Qwen Code. Its events and replies are Claude Code's, and its tools are named as Gemini's are.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::Environment;
use serde_json::json;

use super::Definition;
use crate::event::{Event, Kind};
use crate::payload::Payload;
use crate::piece::{Piece, Surroundings, group_with_seconds, hooks, rule_file, server};
use crate::tools::Tools;
use crate::trust;

pub(super) const DEFINITION: Definition = Definition {
    name: "Qwen Code",
    approval: "It will ask before each MCP tool, and to trust the folder if you have it ask that.",
    signs: Some(&[".qwen", "QWEN.md"]),
    reads_comments: true,
    shows_user_text: true,
    parse,
    render: super::claude::DEFINITION.render,
    pieces,
    trusts,
};

const TOOLS: Tools = Tools {
    editors: &[("edit", "file_path"), ("write_file", "file_path"), ("notebook_edit", "notebook_path")],
    patch_field: None,
    folder_field: Some("directory"),
    readers: "read_file list_directory glob grep_search lsp web_fetch web_search todo_write ask_user_question skill \
              agent list_agents send_message tool_search enter_plan_mode exit_plan_mode read_mcp_resource",
    own_prefixes: &["mcp__lspsteer__"],
};

fn parse(payload: &Payload, environment: &Environment) -> Option<Event> {
    let folder = payload.folder("cwd")?;
    // A call's `tool_use_id` is another in its batch.
    let call = |payload: &Payload| TOOLS.call_in(payload, "tool_call_id", &folder);
    let kind = match payload.text("hook_event_name")?.as_str() {
        "SessionStart" => Kind::SessionStart,
        // It also comes with each batch's results, and has no text then.
        "UserPromptSubmit" => Kind::Prompt { id: payload.text("prompt_id"), text: payload.text("prompt")? },
        "PreToolUse" => Kind::BeforeTool(call(payload)?),
        "PostToolUse" | "PostToolUseFailure" => Kind::AfterTool(call(payload)?),
        "PostToolBatch" => {
            let calls: Vec<Payload> = payload.list("tool_calls");
            Kind::BatchEnd(
                calls.iter().filter(|call| call.is("status", "success")).filter_map(call).collect(),
            )
        }
        "SubagentStart" => Kind::SubagentStart,
        "SubagentStop" => Kind::SubagentStop,
        "Stop" => {
            let agents: Vec<Payload> = payload.list("background_tasks");
            let running = agents.iter().filter(|agent| agent.is("status", "running")).count();
            Kind::Stop { running_subagents: payload.has("background_tasks").then_some(running) }
        }
        "SessionEnd" => Kind::SessionEnd,
        _ => return None,
    };
    let mut event = Event::new(payload.text("session_id")?, folder, kind);
    event.subagent = payload.text("agent_id");
    let project = environment.get("QWEN_PROJECT_DIR").map(Utf8PathBuf::from);
    event.launch_folders.extend(project.filter(|project| project.is_absolute()));
    Some(event)
}

fn pieces(surroundings: &dyn Surroundings) -> Vec<Piece> {
    let (path, program) = (".qwen/settings.json", surroundings.program());
    let events = "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure PostToolBatch \
                  SubagentStart SubagentStop Stop SessionEnd";
    vec![
        server(path, json!({}), &program.server_words()),
        hooks(path, events, group_with_seconds(program)),
        rule_file(".qwen/rules/lspsteer.md", "", program),
    ]
}

/// It can install Claude Code's plugin. By default it trusts every folder.
fn trusts(folder: &Utf8Path, _: &Payload, environment: &Environment) -> bool {
    let home = trust::config_folder(environment, "QWEN_HOME", ".qwen");
    trust::asks(&home) != Some(true) || trust::is_listed(&home, folder)
}
