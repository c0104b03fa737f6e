//! Cursor, from its documentation. It sends the same payloads to the hooks in Claude Code's settings.

use std::env;

use camino::Utf8PathBuf;
use lspsteer_ipc::hook::HookReply;
use serde_json::{Value, json};

use super::Definition;
use crate::event::{Event, Kind};
use crate::payload::Payload;
use crate::piece::{Entry, Piece, Surroundings, hooks, rule_file, server};
use crate::tools::Tools;

pub(super) const DEFINITION: Definition = Definition {
    name: "Cursor",
    approval: "Trust the workspace, and enable lspsteer in Cursor's MCP settings.",
    signs: None,
    reads_comments: true,
    shows_user_text: false,
    parse: |payload, _| parse(payload),
    render,
    pieces,
    // It keeps its record in a database, and its agent does not run in a workspace that is not trusted.
    trusts: |_, _, _| true,
};

const RULE_HEADER: &str = "---\ndescription: Using lspsteer's notes on type errors\nalwaysApply: true\n---\n";

const TOOLS: Tools = Tools {
    editors: &[("Write", "file_path"), ("Delete", "file_path")],
    patch_field: None,
    folder_field: Some("cwd"),
    readers: "Read Grep Glob List LS SemanticSearch ReadLints WebFetch WebSearch Task TodoWrite AskQuestion",
    own_prefixes: &["MCP:"],
};

fn parse(payload: &Payload) -> Option<Event> {
    let mut roots: Vec<_> = payload.list("workspace_roots").into_iter().map(lspsteer_os::native).collect();
    roots.retain(|root| root.is_absolute());
    // `cwd` is often empty, and the roots can be. A project's hooks run in its root.
    if roots.is_empty() {
        roots.extend(env::current_dir().ok().and_then(|folder| Utf8PathBuf::try_from(folder).ok()));
    }
    let folder = payload.folder("cwd").or_else(|| roots.first().cloned())?;
    let call = || TOOLS.call_in(payload, "tool_use_id", &folder);
    let kind = match payload.text("hook_event_name")?.as_str() {
        "sessionStart" => Kind::SessionStart,
        "beforeSubmitPrompt" => Kind::Prompt {
            id: payload.text("generation_id"),
            text: payload.text("prompt").unwrap_or_default(),
        },
        "preToolUse" => Kind::BeforeTool(call()?),
        "postToolUse" | "postToolUseFailure" => Kind::AfterTool(call()?),
        "subagentStop" => Kind::SubagentStop,
        "stop" if payload.is("status", "completed") => Kind::Stop { running_subagents: None },
        "stop" => Kind::Abort,
        "sessionEnd" => Kind::SessionEnd,
        _ => return None,
    };
    let mut event = Event::new(payload.text("conversation_id")?, folder, kind);
    event.launch_folders = roots;
    event.habits.unlinks_subagents = true;
    Some(event)
}

fn render(event: &str, reply: &HookReply) -> Option<Value> {
    match event {
        // Cursor refuses the tool if this hook's output is not valid.
        "preToolUse" => Some(json!({"permission": "allow"})),
        "beforeSubmitPrompt" => Some(json!({"continue": true})),
        "stop" => Some(json!({"followup_message": reply.model.as_ref()?})),
        _ => Some(json!({"additional_context": reply.model.as_ref()?})),
    }
}

fn pieces(surroundings: &dyn Surroundings) -> Vec<Piece> {
    let program = surroundings.program();
    let events = "sessionStart beforeSubmitPrompt preToolUse postToolUse postToolUseFailure subagentStop stop sessionEnd";
    // Its servers may start in the home folder, and its command line passes the placeholder on as it is.
    let mut words = program.words(r#"$3; [ -d "$d" ] || d=."#);
    words.extend(["mcp", "--root", "${workspaceFolder}"].map(str::to_owned));
    vec![
        server(".cursor/mcp.json", json!({"type": "stdio"}), &words),
        hooks(
            ".cursor/hooks.json",
            events,
            |timeout| json!({"command": program.hook_command(), "timeout": timeout.as_secs()}),
        )
        .with_entry(Entry::Required { name: "version", value: json!(1) }),
        rule_file(".cursor/rules/lspsteer.mdc", RULE_HEADER, program),
    ]
}
