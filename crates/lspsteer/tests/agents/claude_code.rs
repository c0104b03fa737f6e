//! The real Claude Code CLI against a scripted model, in a project that `init` wired.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, assert_has};
use lspsteer_testkit::tools::Tool;
use serde_json::{Value, json};

use crate::driver::{self, RULE, stop, tool};
use crate::session::{BAD, BAD_TIDES, CALLER, GOOD_TIDES, TIDES, harbour};

/// Gives what the model was sent in answer to each step, and then what the user saw.
fn drive(project: &Project, steps: &[Value]) -> (Vec<String>, String) {
    let requests = play(project, &json!({"steps": steps}));
    // The last step ends the run, so one more request would mean one more block.
    assert_eq!(requests.len(), steps.len(), "{requests:#?}");
    (requests[1..].to_vec(), project.read("../out/stdout.txt"))
}

/// Gives each request to the model.
fn play(project: &Project, script: &Value) -> Vec<String> {
    project.lspsteer(&["init", "--claude"]).succeeded();
    project.commit();
    let requests = driver::play(project, Tool::ClaudeCode, script, &[]);
    assert!(requests[0].contains(RULE), "the rule was not sent");
    requests
}

fn write(path: &str, content: &str) -> Value {
    tool("Write", &json!({"file_path": format!("${{PROJECT}}/{path}"), "content": content}))
}

fn read(path: &str) -> Value {
    tool("Read", &json!({"file_path": format!("${{PROJECT}}/{path}")}))
}

#[needs(ClaudeCode, TypeScript7)]
#[test]
fn the_model_gets_notes_a_tool_result_and_a_block_and_is_let_go_after_the_fix() {
    let project = harbour();
    let edit =
        json!({"file_path": "${PROJECT}/src/tides.ts", "old_string": GOOD_TIDES, "new_string": BAD_TIDES});
    let steps = [
        read(TIDES),
        tool("Edit", &edit),
        tool("Bash", &json!({"command": format!("echo \"{BAD}\" > src/depth.ts; exit 3")})),
        tool("mcp__lspsteer__typecheck_scope", &json!({"wait_ms": 50_000})),
        stop(),
        tool("Bash", &json!({"command": "rm src/depth.ts; git checkout src/tides.ts"})),
        stop(),
    ];
    let (sent, shown) = drive(&project, &steps);
    assert_has(&sent[1], &["1 new error", CALLER]);
    assert_has(&sent[2], &["src/depth.ts:1"]);
    assert_has(&sent[3], &["tool_result", "2 new errors", CALLER, "src/depth.ts:1"]);
    assert_has(&sent[4], &["Stop hook", "2 new errors", CALLER]);
    assert!(!sent.concat().contains("old.ts") && !shown.contains("not verified"), "{shown}");
}

#[needs(ClaudeCode, TypeScript7)]
#[test]
fn a_batch_gets_one_note_and_a_model_that_never_fixes_is_let_go_after_two_blocks() {
    let project = harbour();
    let batch = [write("src/uses.ts", "export { depth } from './depth';\n"), write("src/depth.ts", BAD)];
    let steps =
        [json!({"tools": batch}), stop(), write("src/b.ts", BAD), stop(), write("src/c.ts", BAD), stop()];
    let (sent, shown) = drive(&project, &steps);
    assert_eq!(sent[0].matches("new error").count(), 1, "{}", sent[0]);
    assert!(sent[0].contains("src/depth.ts:1") && !sent[0].contains("src/uses.ts:1"), "{}", sent[0]);
    assert_has(&sent[1], &["Stop hook", "1 new error"]);
    assert_has(&sent[3], &["Stop hook", "2 new errors"]);
    assert_has(&shown, &["3 new errors"]);
}

#[needs(ClaudeCode, TypeScript7)]
#[test]
fn work_in_a_worktree_blocks_after_it_is_merged_and_removed() {
    let project = harbour();
    let bash = |command: &str| tool("Bash", &json!({"command": command}));
    let steps = [
        bash("git worktree add -q .claude/worktrees/task -b task"),
        write(".claude/worktrees/task/src/depth.ts", BAD),
        bash(
            "cd .claude/worktrees/task && git add -A && git -c user.name=a -c user.email=a@example.invalid commit -qm work",
        ),
        bash("cd ${PROJECT} && git merge -q task && git worktree remove .claude/worktrees/task"),
        stop(),
        stop(),
    ];
    let (sent, _) = drive(&project, &steps);
    assert_has(&sent[4], &["Stop hook", "1 new error", "src/depth.ts:1"]);
}

#[needs(ClaudeCode, TypeScript7)]
#[test]
fn an_error_blocks_after_a_background_subagents_message() {
    let project = harbour();
    let agent = json!({"description": "Look", "prompt": "LOOKOUT", "subagent_type": "general-purpose", "run_in_background": true});
    let mut late =
        tool("SendMessage", &json!({"to": "main", "summary": "Seen", "message": "Land is in sight."}));
    late["delay"] = json!(5);
    let steps = [write("src/depth.ts", BAD), tool("Agent", &agent), stop()];
    let sent = play(&project, &json!({"steps": steps, "threads": {"LOOKOUT": [late, stop()]}})).concat();
    let after = &sent[sent.find("<agent-message").expect(&sent)..];
    assert_has(after, &["Stop hook", "src/depth.ts:1"]);
}
