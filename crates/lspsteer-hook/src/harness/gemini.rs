//! Gemini CLI. Its calls and prompts have no ids, and its replies have Claude Code's shape.

use std::time::Duration;

use camino::Utf8Path;
use lspsteer_config::Environment;
use serde_json::json;

use super::Definition;
use crate::event::{Event, Kind};
use crate::payload::Payload;
use crate::piece::{Piece, Surroundings, hooks, rule_section, server};
use crate::tools::Tools;
use crate::trust;

pub(super) const DEFINITION: Definition = Definition {
    name: "Gemini",
    approval: "It will ask you to trust the folder, warn once about new hooks, and ask before each MCP tool.",
    signs: Some(&[".gemini", "GEMINI.md"]),
    reads_comments: true,
    shows_user_text: true,
    parse: |payload, _| parse(payload),
    render: |event, reply| super::claude::render(event, "AfterAgent", reply),
    pieces,
    trusts,
};

const TOOLS: Tools = Tools {
    editors: &[("replace", "file_path"), ("write_file", "file_path")],
    patch_field: None,
    folder_field: Some("dir_path"),
    readers: "read_file read_many_files list_directory glob grep_search google_web_search web_fetch \
              write_todos ask_user activate_skill invoke_agent complete_task enter_plan_mode exit_plan_mode \
              get_internal_docs update_topic list_mcp_resources read_mcp_resource \
              list_background_processes read_background_output",
    own_prefixes: &["mcp_lspsteer_"],
};

/// Other agents have a timestamp too, and call a session's start and end as Gemini does. The end means the same in all.
pub(super) fn has_sent(payload: &Payload) -> bool {
    match payload.text("hook_event_name").unwrap_or_default().as_str() {
        "SessionStart" => {
            ["startup", "resume", "clear"].iter().any(|source| payload.is("source", source))
                && payload.has("transcript_path")
                && !["model", "initial_prompt"].iter().any(|field| payload.has(field))
        }
        name => name.starts_with("Before") || name.starts_with("After"),
    }
}

/// It runs an extension's hooks in any folder, though not its MCP server.
fn trusts(folder: &Utf8Path, _: &Payload, environment: &Environment) -> bool {
    if let Some(choice) = environment.get("GEMINI_CLI_TRUST_WORKSPACE") {
        return choice == "true";
    }
    let home = trust::config_folder(environment, "GEMINI_CLI_HOME", "").join(".gemini");
    trust::asks(&home) == Some(false) || trust::is_listed(&home, folder)
}

fn parse(payload: &Payload) -> Option<Event> {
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

/// No tool is approved: a project's `tools.allowed` would replace the list in the user's own settings.
fn pieces(surroundings: &dyn Surroundings) -> Vec<Piece> {
    let program = surroundings.program();
    let path = ".gemini/settings.json";
    let group = |timeout: Duration| {
        let milliseconds = timeout.as_secs() * 1000;
        json!({"hooks": [{"name": "lspsteer", "type": "command", "command": program.hook_command(), "timeout": milliseconds}]})
    };
    let settings = surroundings.json(path.into()).unwrap_or_default();
    let names = &settings["context"]["fileName"];
    let is_plain = |name: &&str| name.ends_with(".md") && !name.contains('/');
    vec![
        server(path, json!({}), &program.server_words()),
        hooks(path, "SessionStart BeforeAgent BeforeTool AfterTool AfterAgent SessionEnd", group),
        rule_section(names.as_str().or(names[0].as_str()).filter(is_plain).unwrap_or("GEMINI.md"), program),
    ]
}
