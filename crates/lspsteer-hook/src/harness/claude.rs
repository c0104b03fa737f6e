//! Claude Code. Codex and Gemini take replies in its shape.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::Environment;
use lspsteer_ipc::hook::HookReply;
use serde_json::{Value, json};

use super::Definition;
use crate::event::{Event, Kind};
use crate::payload::Payload;
use crate::piece::{Content, Entry, Piece, Role, Surroundings, group_with_seconds, hooks, rule_file, server};
use crate::tools::Tools;
use crate::trust;

pub(super) const DEFINITION: Definition = Definition {
    name: "Claude Code",
    approval: "It will ask you to trust the folder and to approve the MCP server. Both default to no.",
    signs: None,
    reads_comments: false,
    shows_user_text: true,
    parse,
    render: |event, reply| render(event, "Stop", reply),
    pieces,
    trusts,
};

pub(super) const RULE_PATH: &str = ".claude/rules/lspsteer.md";

/// How the prompts start that Claude Code makes of what other agents and tasks say.
const OWN_PROMPTS: [&str; 4] =
    ["<task-notification>", "<agent-message", "<teammate-message", "<cross-session-message"];

const TOOLS: Tools = Tools {
    editors: &[
        ("Edit", "file_path"),
        ("Write", "file_path"),
        ("MultiEdit", "file_path"),
        ("NotebookEdit", "notebook_path"),
    ],
    patch_field: None,
    folder_field: None,
    readers: "Read Glob Grep LS LSP NotebookRead WebFetch WebSearch ToolSearch Skill Agent Task Workflow \
              SendMessage AskUserQuestion EnterPlanMode ExitPlanMode EnterWorktree ExitWorktree TodoWrite \
              TaskCreate TaskGet TaskList TaskUpdate TaskStop CronCreate CronDelete CronList ScheduleWakeup \
              ListMcpResourcesTool ReadMcpResourceTool StructuredOutput TaskOutput BashOutput KillShell",
    own_prefixes: &["mcp__lspsteer__", "mcp__plugin_lspsteer_lspsteer__"],
};

fn parse(payload: &Payload, environment: &Environment) -> Option<Event> {
    let folder = payload.folder("cwd")?;
    let call = |payload: &Payload| TOOLS.call_in(payload, "tool_use_id", &folder);
    let kind = match payload.text("hook_event_name")?.as_str() {
        "SessionStart" => Kind::SessionStart,
        "UserPromptSubmit" => {
            let text = payload.text("prompt").unwrap_or_default();
            if OWN_PROMPTS.iter().any(|tag| text.trim_start().starts_with(tag)) {
                return None;
            }
            Kind::Prompt { id: payload.text("prompt_id"), text }
        }
        "PreToolUse" => Kind::BeforeTool(call(payload)?),
        "PostToolUse" | "PostToolUseFailure" => Kind::AfterTool(call(payload)?),
        "PostToolBatch" => {
            let calls: Vec<Payload> = payload.list("tool_calls");
            Kind::BatchEnd(calls.iter().filter(|call| !was_refused(call)).filter_map(call).collect())
        }
        "SubagentStart" => Kind::SubagentStart,
        "SubagentStop" => Kind::SubagentStop,
        "Stop" => Kind::Stop { running_subagents: running_subagents(payload) },
        "SessionEnd" => Kind::SessionEnd,
        _ => return None,
    };
    let mut event = Event::new(payload.text("session_id")?, folder, kind);
    event.subagent = payload.text("agent_id");
    event.reaches_model |= matches!(event.kind, Kind::Prompt { .. });
    let project = environment.get("CLAUDE_PROJECT_DIR").map(Utf8PathBuf::from);
    if payload.is("source", "startup") || payload.is("source", "resume") {
        event.launch_folders.push(event.folder.clone());
    } else {
        event.launch_folders.extend(project.clone().filter(|project| project.is_absolute()));
    }
    // A version that numbers its prompts has the batch event.
    event.habits.ends_batches = matches!(event.kind, Kind::AfterTool(_))
        && payload.has("prompt_id")
        && project.is_some_and(|project| hooks_batches(&project));
    Some(event)
}

/// Text for the model blocks the event named `stop`, and is context after any other.
pub(super) fn render(event: &str, stop: &str, reply: &HookReply) -> Option<Value> {
    let mut output = match &reply.model {
        Some(reason) if event == stop => json!({"decision": "block", "reason": reason}),
        Some(note) => json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": note}}),
        None if reply.user.is_some() => json!({}),
        None => return None,
    };
    if let Some(text) = &reply.user {
        output["systemMessage"] = json!(text);
    }
    Some(output)
}

/// No hook has a matcher: any tool that lspsteer does not know may write.
fn pieces(surroundings: &dyn Surroundings) -> Vec<Piece> {
    let program = surroundings.program();
    let events = "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure PostToolBatch \
                  SubagentStart SubagentStop Stop SessionEnd";
    // By name: approving the whole server would cover the tools that write.
    let approvals = lspsteer_mcp::read_only_tools().map(|tool| Entry::Item {
        path: &["permissions", "allow"],
        text: format!("{}{tool}", TOOLS.own_prefixes[0]),
    });
    vec![
        server(".mcp.json", json!({"type": "stdio"}), &program.server_words()),
        hooks(".claude/settings.json", events, group_with_seconds(program)),
        Piece::new(".claude/settings.json", Role::Tools, Content::Json(approvals.collect())),
        // Creating CLAUDE.md would hide the user's AGENTS.md.
        rule_file(RULE_PATH, "", program),
    ]
}

/// With `-p` it asks nothing, and runs a plugin's hooks anywhere.
fn trusts(folder: &Utf8Path, _: &Payload, environment: &Environment) -> bool {
    let home = trust::config_folder(environment, "CLAUDE_CONFIG_DIR", "");
    let projects = trust::read(&home.join(".claude.json"))["projects"].take();
    let mut projects = projects.as_object().into_iter().flatten();
    projects.any(|(path, project)| {
        project["hasTrustDialogAccepted"] == true && trust::covers(path.as_ref(), folder)
    })
}

/// An edit is often refused because the user has just changed the file, and that change is not the agent's.
fn was_refused(call: &Payload) -> bool {
    call.text("tool_response").is_some_and(|response| response.starts_with("<tool_use_error>"))
}

/// Those that wake the parent when they end. A teammate may never end, so then the daemon's own count decides.
fn running_subagents(payload: &Payload) -> Option<usize> {
    let tasks: Vec<Payload> = payload.list("background_tasks");
    let running =
        |kind| tasks.iter().filter(|task| task.is("type", kind) && task.is("status", "running")).count();
    let count = running("subagent") + running("workflow");
    (payload.has("background_tasks") && (count > 0 || running("teammate") == 0)).then_some(count)
}

fn hooks_batches(project: &Utf8Path) -> bool {
    ["settings.json", "settings.local.json"].iter().any(|name| {
        let text = fs::read(project.join(".claude").join(name)).unwrap_or_default();
        let settings = Payload::read(text.as_slice()).unwrap_or_default();
        let groups: Vec<Value> = settings.object("hooks").list("PostToolBatch");
        groups.iter().any(|group| group.to_string().contains("lspsteer hook"))
    })
}
