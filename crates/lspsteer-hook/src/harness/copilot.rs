//! GitHub Copilot: its CLI, and from its documentation VS Code, which runs the same hooks. The CLI runs those of
//! Claude Code too.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::Environment;
use lspsteer_ipc::hook::HookReply;
use serde_json::{Value, json};

use super::Definition;
use crate::event::{Event, Kind};
use crate::payload::Payload;
use crate::piece::{Content, Entry, Piece, Role, Surroundings, hooks, rule_file, server};
use crate::tools::Tools;
use crate::trust;

pub(super) const DEFINITION: Definition = Definition {
    name: "Copilot",
    approval: "It will ask you to trust the folder, and before each MCP tool. Until you have, `copilot -p` skips the hooks.",
    signs: Some(&[".github/copilot-instructions.md", ".github/instructions", ".github/hooks"]),
    reads_comments: true,
    shows_user_text: false,
    parse,
    render,
    pieces,
    trusts,
};

const RULE_HEADER: &str = "---\napplyTo: \"**\"\n---\n";

/// The CLI's, under Claude Code's names where it has one for them, and then VS Code's.
const TOOLS: Tools = Tools {
    editors: &[
        ("Edit", "path"),
        ("Write", "path"),
        ("create_file", "filePath"),
        ("replace_string_in_file", "filePath"),
        ("insert_edit_into_file", "filePath"),
        ("edit_notebook_file", "filePath"),
    ],
    patch_field: Some("input"),
    folder_field: None,
    readers: "Read Grep Glob WebFetch WebSearch Agent Skill AskUserQuestion TodoWrite skill sql session_store_sql \
              list_bash read_agent list_agents write_agent fetch_copilot_cli_documentation report_intent \
              read_file list_dir file_search grep_search semantic_search get_errors get_changed_files view_image \
              fetch_webpage github_repo manage_todo_list tool_search runSubagent search_subagent vscode_askQuestions",
    own_prefixes: &["lspsteer-", "mcp_lspsteer_"],
};

fn parse(payload: &Payload, environment: &Environment) -> Option<Event> {
    let folder = payload.folder("cwd")?;
    let call = || TOOLS.call_in(payload, "tool_use_id", &folder);
    // The CLI gives a subagent a session of its own, with a prompt and a stop.
    let parent = payload.text("parent_agent_id");
    let kind = match payload.text("hook_event_name")?.as_str() {
        "SessionStart" if parent.is_none() => Kind::SessionStart,
        "UserPromptSubmit" if parent.is_some() => Kind::SubagentStart,
        "UserPromptSubmit" => {
            let text = payload.text("prompt").unwrap_or_default();
            if text.trim_start().starts_with("<system_notification>") {
                return None;
            }
            Kind::Prompt { id: None, text }
        }
        "PreToolUse" => Kind::BeforeTool(call()?),
        "PostToolUse" | "PostToolUseFailure" => Kind::AfterTool(call()?),
        "SubagentStart" => Kind::SubagentStart,
        "SubagentStop" => Kind::SubagentStop,
        "Stop" if parent.is_none() => Kind::Stop { running_subagents: None },
        "SessionEnd" if parent.is_none() => Kind::SessionEnd,
        _ => return None,
    };
    let mut event = Event::new(parent.clone().or(payload.text("session_id"))?, folder, kind);
    event.subagent = payload.text("agent_id");
    // The parent may be a subagent itself.
    event.habits.unlinks_subagents = parent.is_some();
    let project = environment.get("COPILOT_PROJECT_DIR").map(Utf8PathBuf::from);
    event.launch_folders.extend(project.filter(|project| project.is_absolute()));
    Some(event)
}

/// The CLI reads the top level, and VS Code reads `hookSpecificOutput`.
fn render(event: &str, reply: &HookReply) -> Option<Value> {
    let mut output = match &reply.model {
        Some(reason) if event == "Stop" => json!({"decision": "block", "reason": reason}),
        Some(note) => json!({"additionalContext": note}),
        None => return Some(json!({"systemMessage": reply.user.as_ref()?})),
    };
    let mut specific = output.clone();
    specific["hookEventName"] = json!(event);
    output["hookSpecificOutput"] = specific;
    if let Some(text) = &reply.user {
        output["systemMessage"] = json!(text);
    }
    Some(output)
}

fn pieces(surroundings: &dyn Surroundings) -> Vec<Piece> {
    let program = surroundings.program();
    let events = "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure SubagentStart \
                  SubagentStop Stop SessionEnd";
    let words = program.server_words();
    let value = json!({"type": "stdio", "command": words[0], "args": words[1..]});
    vec![
        server(".github/mcp.json", json!({"type": "stdio"}), &words),
        Piece::new(".vscode/mcp.json", Role::Tools, Content::Json(vec![Entry::Server { parent: "servers", value }])),
        hooks(".github/hooks/lspsteer.json", events, |timeout| {
            json!({"type": "command", "command": program.hook_command(), "timeout": timeout.as_secs()})
        })
        .with_entry(Entry::Required { name: "version", value: json!(1) }),
        rule_file(".github/instructions/lspsteer.instructions.md", RULE_HEADER, program),
    ]
}

/// It can install Claude Code's plugin.
fn trusts(folder: &Utf8Path, _: &Payload, environment: &Environment) -> bool {
    let config =
        trust::read(&trust::config_folder(environment, "COPILOT_HOME", ".copilot").join("config.json"));
    let mut trusted = config["trustedFolders"].as_array().into_iter().flatten().filter_map(Value::as_str);
    trusted.any(|path| trust::covers(path.as_ref(), folder))
}
