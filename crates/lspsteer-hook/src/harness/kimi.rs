//! Kimi Code CLI. It ignores what a hook says after a tool, so its agent hears from us at the stop.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_ipc::hook::HookReply;
use serde_json::{Value, json};

use super::Definition;
use crate::event::{Event, Kind};
use crate::payload::Payload;
use crate::piece::{Content, Piece, Role, Surroundings, rule_section, server, timeout};
use crate::program::USER_COMMAND;
use crate::tools::Tools;

pub(super) const DEFINITION: Definition = Definition {
    name: "Kimi",
    approval: "It will ask you to trust the folder.",
    signs: Some(&[".kimi-code"]),
    reads_comments: false,
    shows_user_text: false,
    parse: |payload, _| parse(payload),
    render: |_, reply| render(reply),
    pieces,
    trusts: super::has_no_plugin,
};

const TOOLS: Tools = Tools {
    editors: &[("Edit", "path"), ("Write", "path")],
    patch_field: None,
    folder_field: Some("cwd"),
    readers: "Read ReadMediaFile Glob Grep WebSearch FetchURL TodoList Skill Agent AgentSwarm AskUserQuestion \
              EnterPlanMode ExitPlanMode TaskList TaskStop CronCreate CronDelete CronList TaskOutput \
              WaitFor CreateGoal GetGoal UpdateGoal SetGoalBudget",
    own_prefixes: &["mcp__lspsteer__"],
};

fn parse(payload: &Payload) -> Option<Event> {
    let folder = payload.folder("cwd")?;
    let call = || TOOLS.call_in(payload, "tool_call_id", &folder);
    let kind = match payload.text("hook_event_name")?.as_str() {
        "SessionStart" => Kind::SessionStart,
        // A steer is typed into the running turn.
        "UserPromptSubmit" if !payload.is_true("is_steer") => {
            let parts: Vec<Payload> = payload.list("prompt");
            Kind::Prompt { id: None, text: parts.iter().filter_map(|part| part.text("text")).collect() }
        }
        "PreToolUse" => Kind::BeforeTool(call()?),
        // Kimi reports no end of a subagent that fails.
        "PostToolUseFailure" if payload.is("tool_name", "Agent") => Kind::SubagentStop,
        "PostToolUse" | "PostToolUseFailure" => Kind::AfterTool(call()?),
        // A subagent's `Stop` looks like its parent's. Only these two events tell them apart.
        "SubagentStart" => Kind::SubagentStart,
        "SubagentStop" => Kind::SubagentStop,
        "Stop" => Kind::Stop { running_subagents: None },
        "SessionEnd" => Kind::SessionEnd,
        _ => return None,
    };
    let mut event = Event::new(payload.text("session_id")?, folder, kind);
    event.reaches_model = event.kind.is_stop();
    Some(event)
}

fn render(reply: &HookReply) -> Option<Value> {
    let reason = reply.model.as_ref()?;
    Some(json!({"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": reason}}))
}

fn pieces(surroundings: &dyn Surroundings) -> Vec<Piece> {
    let program = surroundings.program();
    let events = "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure SubagentStart \
                  SubagentStop Stop SessionEnd";
    let events = events.split_whitespace().map(|event| (event, timeout(event))).collect();
    let environment = surroundings.environment();
    let own_home = environment.get("KIMI_CODE_HOME").map(Utf8PathBuf::from);
    let home = own_home.or_else(|| Some(Utf8Path::new(environment.home()?).join(".kimi-code")));
    let config = home.and_then(|home| camino::absolute_utf8(home.join("config.toml")).ok());
    let hooks = Content::TomlHooks { command: USER_COMMAND, events };
    let mut pieces = vec![
        server(".kimi-code/mcp.json", json!({}), &program.server_words()),
        rule_section(".kimi-code/AGENTS.md", program),
    ];
    pieces.extend(config.map(|path| Piece::new(path, Role::Hooks, hooks)));
    pieces
}
