//! What the model is told after a tool.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::wait_until;
use serde_json::json;

use crate::session::{
    BAD, BAD_TIDES, BLAMED_CALLER, CALLER, GOOD, GOOD_TIDES, Session, TIDES, harbour, merged,
};

#[needs(TypeScript7)]
#[test]
fn the_note_after_an_edit_names_the_broken_caller_once_and_then_the_fix() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    let note = session.edit(TIDES, BAD_TIDES);
    note.says("1 new error").says(CALLER).says("port: string").omits("old.ts");
    assert!(!note.blocks);
    session.edit("src/depth.ts", GOOD).is_silent();
    session.edit(TIDES, GOOD_TIDES).says("lspsteer:").omits(CALLER);
    session.edit("src/depth.ts", &format!("// Metres.\n{GOOD}")).is_silent();
    session.stop().is_silent();
}

#[needs(TypeScript7)]
#[test]
fn a_passing_syntax_error_is_told_alone_and_its_repair_repeats_nothing() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit("src/depth.ts", BAD).says("src/depth.ts:1");
    session.edit(TIDES, BAD_TIDES).says(CALLER);
    session
        .edit(TIDES, &format!("function open() {{\n{BAD_TIDES}"))
        .says("'}' expected")
        .omits("was:")
        .omits(CALLER);
    session.edit(TIDES, BAD_TIDES).omits("src/depth.ts");
    session.edit(TIDES, &format!("{BAD_TIDES}const tides = [1 2];\n")).says("',' expected");
    session.edit(TIDES, BAD_TIDES).is_silent();
}

#[needs(TypeScript7)]
#[test]
fn a_prompt_starts_the_server_although_the_baseline_is_recorded() {
    let project = harbour();
    assert_eq!(project.check(&[])["verdict"], "clean");
    project.lspsteer(&["stop"]).succeeded();
    Session::begin(&project, "one");
    wait_until("the server has loaded", || {
        project.lspsteer(&["status", "--json"]).json()["servers"][0]["state"] == "ready"
    });
}

#[needs(TypeScript7)]
#[test]
fn a_shell_command_that_edits_and_then_fails_gets_a_note() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.shell("ls").is_silent();
    session.shell("rm src/tides.ts; exit 3").says("src/chart.ts:1");
    session.stop().blocks_for("src/chart.ts:1");
}

#[needs(TypeScript7)]
#[test]
fn an_unknown_tool_may_write_anywhere() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    let call = json!({"tool_name": "mcp__files__save", "tool_use_id": "call", "tool_input": {}});
    session.send("PreToolUse", &call).is_silent();
    project.write(TIDES, BAD_TIDES);
    session.send("PostToolUse", &call).says(CALLER);
}

#[needs(TypeScript7)]
#[test]
fn the_edits_of_a_batch_are_reported_once_against_their_final_contents() {
    let project = harbour();
    project.lspsteer(&["init", "--claude"]).succeeded();
    let root = project.root.clone();
    let project = project.with_variable("CLAUDE_PROJECT_DIR", root.as_str());
    let mut session = Session::begin(&project, "one");
    session.common["prompt_id"] = json!("1");
    let fixed_chart = "import { tideAt } from './tides';\nexport const noon = tideAt(12, 'Hull');\n";
    let mut calls = Vec::new();
    for (path, text) in [(TIDES, BAD_TIDES), ("src/depth.ts", BAD), ("src/chart.ts", fixed_chart)] {
        let call = session.edit_call(path);
        session.send("PreToolUse", &call).is_silent();
        project.write(path, text);
        session.send("PostToolUse", &call).is_silent();
        calls.push(call);
    }
    let batch = json!({"tool_calls": calls});
    session.send("PostToolBatch", &batch).says("1 new error").says("src/depth.ts:1").omits(CALLER);
    session.send("PostToolBatch", &batch).is_silent();
}

#[needs(TypeScript7)]
#[test]
fn a_batchs_end_closes_its_open_calls_and_owns_those_that_had_no_event() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    project.write("src/depth.ts", BAD).write("src/width.ts", BAD);
    let calls = [session.edit_call("src/depth.ts"), session.edit_call("src/width.ts")];
    session.send("PostToolBatch", &json!({"tool_calls": calls})).says("2 new errors");
    session.send("PreToolUse", &session.shell_call("a command that the user denies"));
    session.send("PostToolBatch", &json!({"tool_calls": []})).is_silent();
    project.write(TIDES, BAD_TIDES);
    session.stop().blocks_for("2 new errors").omits(BLAMED_CALLER);
}

#[needs(TypeScript7)]
#[test]
fn an_edit_that_was_refused_does_not_take_over_the_users_change() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    project.write(TIDES, BAD_TIDES);
    let refusal =
        json!({"tool_response": "<tool_use_error>File has been modified since read</tool_use_error>"});
    let batch = json!({"tool_calls": [merged(session.edit_call(TIDES), &refusal)]});
    session.send("PostToolBatch", &batch).is_silent();
    session.stop().lets_go();
}

#[needs(TypeScript7)]
#[test]
fn every_event_twice_gives_one_note_and_leaves_both_blocks() {
    let project = harbour();
    let mut session = Session::unannounced(&project, "one");
    session.stutters = true;
    session.start().is_silent();
    session.prompt().is_silent();
    assert_eq!(session.edit(TIDES, BAD_TIDES).model.matches(CALLER).count(), 1);
    session.stop().blocks_for(CALLER);
    assert_eq!(
        session.shell(&format!("echo \"{BAD}\" > src/depth.ts")).model.matches("depth.ts:1").count(),
        1
    );
    session.stop().blocks_for("src/depth.ts:1");
    session.send("SessionEnd", &json!({})).is_silent();
}

#[needs(TypeScript7)]
#[test]
fn after_edit_false_leaves_only_the_gate() {
    let project = harbour();
    project.write("lspsteer.toml", "after_edit = false\n");
    let session = Session::begin(&project, "one");
    session.edit(TIDES, BAD_TIDES).is_silent();
    session.stop().blocks_for(CALLER);
}

#[needs(TypeScript7)]
#[test]
fn a_file_that_cannot_be_checked_is_mentioned_once_and_never_blocks() {
    let project = harbour();
    let project = project.without_servers();
    let session = Session::unannounced(&project, "one");
    session.start();
    session.prompt();
    session.edit(TIDES, BAD_TIDES).says("lspsteer:");
    session.edit(TIDES, &format!("{BAD_TIDES}\n")).is_silent();
    session.stop().lets_go().tells_user("not verified");
}
