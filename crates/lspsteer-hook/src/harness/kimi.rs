//! Kimi Code CLI. It ignores what a hook says after a tool, so its agent hears from us at the stop.

use lspsteer_ipc::hook::HookReply;
use serde_json::{Value, json};

use crate::event::{Event, Kind};
use crate::payload::Payload;
use crate::tools::Tools;

const TOOLS: Tools = Tools {
    editors: &[("Edit", "path"), ("Write", "path")],
    patch_field: None,
    folder_field: Some("cwd"),
    readers: "Read ReadMediaFile Glob Grep WebSearch FetchURL TodoList Skill Agent AgentSwarm AskUserQuestion \
              EnterPlanMode ExitPlanMode TaskList TaskStop CronCreate CronDelete CronList TaskOutput \
              WaitFor CreateGoal GetGoal UpdateGoal SetGoalBudget",
    own_prefix: "mcp__lspsteer__",
};

pub(super) fn parse(payload: &Payload) -> Option<Event> {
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

pub(super) fn render(reply: &HookReply) -> Option<Value> {
    let reason = reply.model.as_ref()?;
    Some(json!({"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": reason}}))
}
