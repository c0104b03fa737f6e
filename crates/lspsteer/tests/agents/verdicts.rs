//! A turn is owed a verdict, whatever cuts it short, and each subagent hears of its own errors.

use lspsteer_testkit::mcp::McpClient;
use lspsteer_testkit::needs;
use lspsteer_testkit::project::assert_has;
use serde_json::json;

use crate::session::{BAD, BAD_TIDES, BLAMED_CALLER, CALLER, GOOD, Session, TIDES, harbour};

#[needs(TypeScript7)]
#[test]
fn an_interrupt_does_not_make_an_error_old() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.send("PreToolUse", &session.shell_call("sh codemod.sh"));
    project.write(TIDES, BAD_TIDES);
    session.prompt();
    session.stop().blocks_for(CALLER);
    // Now it has had its verdict.
    session.prompt();
    session.stop().lets_go().tells_user(CALLER);
}

#[needs(TypeScript7)]
#[test]
fn a_stop_that_waits_for_a_workflow_says_so_and_the_next_one_blocks() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit(TIDES, BAD_TIDES);
    let tasks = json!({"background_tasks": [{"type": "workflow", "status": "running"}]});
    session.send("Stop", &tasks).lets_go().tells_user("not verified yet");
    session.send(
        "UserPromptSubmit",
        &json!({"prompt": "<agent-message from=\"a\">Done.", "prompt_id": "later"}),
    );
    session.send("Stop", &json!({"background_tasks": []})).blocks_for(CALLER);
}

#[needs(TypeScript7)]
#[test]
fn a_subagent_that_never_ends_does_not_turn_the_gate_off() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.subagent("lost").edit(TIDES, BAD_TIDES);
    session.edit("src/depth.ts", BAD);
    session.stop().blocks_for("1 new error").says("src/depth.ts:1");
    session.edit("src/depth.ts", GOOD);
    session.stop().lets_go().tells_user(CALLER);
    session.prompt();
    session.stop().blocks_for(CALLER);
}

#[needs(TypeScript7)]
#[test]
fn a_note_goes_to_the_subagent_whose_change_it_concerns() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    let (first, second) = (session.subagent("first"), session.subagent("second"));
    let call =
        json!({"tool_name": "Bash", "tool_use_id": "long", "tool_input": {"command": "sh codemod.sh"}});
    first.send("PreToolUse", &call);
    project.write(TIDES, BAD_TIDES);
    second.edit("src/depth.ts", BAD).says("1 new error").omits(CALLER);
    first.send("PostToolUse", &call).says(BLAMED_CALLER).omits("depth.ts");
}

#[needs(TypeScript7)]
#[test]
fn what_a_background_command_may_have_broken_is_told_to_the_user() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.shell("true &");
    project.write(TIDES, BAD_TIDES);
    session.stop().lets_go().tells_user(CALLER);
}

#[needs(TypeScript7)]
#[test]
fn a_gap_is_told_to_the_user_after_a_block_too() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit("task.swift", "print(1)\n");
    session.edit("src/depth.ts", BAD);
    session.stop().blocks_for("src/depth.ts").omits("enabled");
    session.edit("src/depth.ts", GOOD);
    session.stop().lets_go().tells_user("task.swift");
}

#[needs(TypeScript7)]
#[test]
fn a_dependency_that_the_turn_added_has_to_be_installed_and_an_older_one_does_not() {
    let manifest = |more: &str| format!(r#"{{"dependencies": {{"@types/moon": "1"{more}}}}}"#);
    let project = harbour();
    project.write("package.json", "{}").commit();
    let session = Session::begin(&project, "one");
    session.edit("package.json", &manifest(""));
    session.stop().blocks_for("npm install");
    session.stop().lets_go().tells_user("npm install");
    session.prompt();
    session.edit("package.json", &manifest(r#"}, "scripts": {"test": "true""#));
    session.stop().lets_go();
}

#[needs(TypeScript7)]
#[test]
fn an_mcp_client_with_no_hooks_is_not_passed_for_another_agents_turn() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    let mut client = McpClient::start(&project);
    project.write(TIDES, BAD_TIDES);
    assert_has(
        &client.call("typecheck_scope", json!({"wait_ms": 50_000})),
        &["lspsteer: incomplete", CALLER],
    );
    session.send("PreToolUse", &json!({"tool_name": "mcp__lspsteer__typecheck_scope", "tool_input": {}}));
    let own = client.call("typecheck_scope", json!({"wait_ms": 50_000}));
    assert_has(&own, &["lspsteer: clean", "Not from this session"]);
}
