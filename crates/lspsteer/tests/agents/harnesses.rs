//! A turn in each harness, made of its recorded payloads, against a real server.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::Project;
use serde_json::{Value, json};

use crate::session::{BAD, GOOD, harbour, merged};

/// The file that the recorded edits name, and where the error in it is.
const EDITED: &str = "src/a.ts";
const PLACE: &str = "src/a.ts:1";

struct Recorded<'a> {
    project: &'a Project,
    harness: &'static str,
}

impl Recorded<'_> {
    fn send(&self, name: &str) -> Value {
        self.send_with(name, &json!({}))
    }

    fn send_with(&self, name: &str, fields: &Value) -> Value {
        let text = self.project.read(format!("{}/payloads/{}/{name}.json", crate::FIXTURES, self.harness));
        let mut payload =
            serde_json::from_str(&text.replace("\"/project", &format!("\"{}", self.project.root))).unwrap();
        if ["pi", "opencode"].contains(&self.harness) {
            let envelope = json!({"lspsteer_adapter": self.harness, "session_id": "one", "cwd": self.project.root, "handler": name});
            payload = merged(payload, &envelope);
        }
        let output =
            self.project.lspsteer_with_input(&["hook"], merged(payload, fields).to_string()).succeeded();
        if output.stdout.is_empty() { Value::Null } else { output.json() }
    }
}

#[track_caller]
fn assert_names_error(reply: &Value, pointer: &str) {
    let text = reply.pointer(pointer).and_then(Value::as_str);
    assert!(text.is_some_and(|text| text.contains(PLACE)), "{pointer} does not name the error: {reply}");
}

/// Runs a session up to a blocked stop, and gives the replies after the edit and at the stop.
fn turn(project: &Project, harness: &'static str, events: &str) -> (Value, Value) {
    let recorded = Recorded { project, harness };
    let [start, prompt, before, after, stop] = events.split(' ').collect::<Vec<_>>()[..] else {
        panic!("{events}")
    };
    project.write(EDITED, GOOD);
    for name in [start, prompt, before] {
        recorded.send(name);
    }
    project.write(EDITED, BAD);
    (recorded.send(after), recorded.send(stop))
}

#[needs(TypeScript7)]
#[test]
fn each_harness_gets_the_note_and_the_block_in_its_own_shape() {
    let context = "/hookSpecificOutput/additionalContext";
    let usual = "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop";
    for (harness, events, note, block) in [
        ("claude", usual, Some(context), "/reason"),
        ("codex", usual, Some(context), "/reason"),
        ("copilot", usual, Some("/additionalContext"), "/reason"),
        ("vscode", usual, Some(context), "/hookSpecificOutput/reason"),
        ("qwen", usual, Some(context), "/reason"),
        ("kimi", usual, None, "/hookSpecificOutput/permissionDecisionReason"),
        ("gemini", "SessionStart BeforeAgent BeforeTool AfterTool AfterAgent", Some(context), "/reason"),
        (
            "cursor",
            "sessionStart beforeSubmitPrompt preToolUse postToolUse stop",
            Some("/additional_context"),
            "/followup_message",
        ),
        (
            "pi",
            "session_start before_agent_start tool_call tool_result agent_before_settle",
            Some("/model"),
            "/model",
        ),
        (
            "opencode",
            "session.created chat.message tool.execute.before tool.execute.after session.idle",
            Some("/model"),
            "/model",
        ),
    ] {
        let project = harbour();
        let (after_edit, at_stop) = turn(&project, harness, events);
        match note {
            Some(pointer) => assert_names_error(&after_edit, pointer),
            None => assert_eq!(after_edit, Value::Null),
        }
        assert_names_error(&at_stop, block);
    }
}

#[needs(TypeScript7)]
#[test]
fn the_prompt_that_follows_a_block_starts_no_turn() {
    let project = harbour();
    let gemini = Recorded { project: &project, harness: "gemini" };
    turn(&project, "gemini", "SessionStart BeforeAgent BeforeTool AfterTool AfterAgent");
    gemini.send("BeforeAgent.after-block");
    gemini.send("BeforeTool");
    project.write(EDITED, format!("{BAD}// Still wrong.\n"));
    gemini.send("AfterTool");
    assert_names_error(&gemini.send("AfterAgent.active"), "/reason");

    let project = harbour();
    let opencode = Recorded { project: &project, harness: "opencode" };
    let events = "session.created chat.message tool.execute.before tool.execute.after session.idle";
    let (_, block) = turn(&project, "opencode", events);
    opencode.send_with(
        "chat.message",
        &json!({"output": {"message": {"id": "2"}, "parts": [{"text": block["model"]}]}}),
    );
    opencode.send("tool.execute.before");
    project.write(EDITED, format!("{BAD}// Still wrong.\n"));
    opencode.send("tool.execute.after");
    assert_names_error(&opencode.send("session.idle"), "/model");
}

#[needs(TypeScript7)]
#[test]
fn a_failed_codex_patch_stops_owning_its_files_at_the_next_call() {
    let project = harbour();
    let codex = Recorded { project: &project, harness: "codex" };
    codex.send("UserPromptSubmit");
    codex.send("PreToolUse");
    codex.send_with("PostToolUse.Bash", &json!({"hook_event_name": "PreToolUse"}));
    codex.send("PostToolUse.Bash");
    project.write(EDITED, BAD);
    assert_eq!(codex.send("Stop")["decision"], Value::Null);
}

#[needs(TypeScript7)]
#[test]
fn an_interrupted_turn_is_not_blocked_and_its_user_is_told() {
    let project = harbour();
    for (harness, events, end, fields) in [
        ("opencode", ["chat.message", "tool.execute.before"], "session.idle", json!({"interrupted": true})),
        ("pi", ["before_agent_start", "tool_call"], "agent_before_settle", json!({"outcome": "aborted"})),
        ("cursor", ["beforeSubmitPrompt", "preToolUse"], "stop.aborted", json!({})),
    ] {
        let recorded = Recorded { project: &project, harness };
        project.write(EDITED, GOOD);
        for name in events {
            recorded.send(name);
        }
        project.write(EDITED, BAD);
        let reply = recorded.send_with(end, &fields);
        assert!(reply["model"].is_null() && reply["followup_message"].is_null(), "{harness}: {reply}");
        assert!(harness == "cursor" || reply["user"].to_string().contains("not verified yet"), "{reply}");
        assert_eq!(project.status()["open_turns"], 0, "{harness}");
    }
}

#[needs(TypeScript7)]
#[test]
fn kimis_subagents_are_not_blocked_though_their_stop_looks_like_the_parents() {
    let project = harbour();
    let kimi = Recorded { project: &project, harness: "kimi" };
    for name in ["UserPromptSubmit", "SubagentStart", "SubagentStart", "PreToolUse"] {
        kimi.send(name);
    }
    project.write(EDITED, BAD);
    for name in ["PostToolUse", "Stop", "SubagentStop", "Stop", "SubagentStop"] {
        assert_eq!(kimi.send(name), Value::Null, "{name}");
    }
    assert_names_error(&kimi.send("Stop"), "/hookSpecificOutput/permissionDecisionReason");
}

#[needs(TypeScript7)]
#[test]
fn cursors_subagent_joins_the_open_turn() {
    let project = harbour();
    let cursor = Recorded { project: &project, harness: "cursor" };
    let subagent = json!({"conversation_id": "subagent"});
    cursor.send("beforeSubmitPrompt");
    assert_eq!(cursor.send_with("preToolUse", &subagent), json!({"permission": "allow"}));
    project.write(EDITED, BAD);
    assert_names_error(&cursor.send_with("postToolUse", &subagent), "/additional_context");
    cursor.send("subagentStop");
    assert_names_error(&cursor.send("stop"), "/followup_message");
}
