//! Whose error it is: never the agent's for what the user, git or another session did.

use lspsteer_testkit::needs;
use serde_json::json;

use crate::session::{BAD, BAD_TIDES, BLAMED_CALLER, CALLER, GOOD, Session, TIDES, harbour};

#[needs(TypeScript7)]
#[test]
fn the_users_edit_between_turns_is_part_of_the_baseline() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit("src/depth.ts", GOOD).is_silent();
    session.stop().is_silent();
    project.write(TIDES, BAD_TIDES);
    session.prompt().is_silent();
    session.edit("src/width.ts", GOOD).is_silent();
    session.stop().is_silent();
}

#[needs(TypeScript7)]
#[test]
fn the_users_edit_after_an_interrupted_command_is_not_the_agents() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.send("PreToolUse", &session.shell_call("sleep 100"));
    project.write(TIDES, BAD_TIDES);
    session.prompt().is_silent();
    session.edit("src/depth.ts", BAD).says("1 new error").omits(BLAMED_CALLER);
    session.stop().blocks_for("src/depth.ts:1").omits(BLAMED_CALLER);
}

#[needs(TypeScript7)]
#[test]
fn the_users_edit_in_mid_turn_does_not_block() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit("src/depth.ts", GOOD);
    project.write(TIDES, BAD_TIDES);
    session.shell("touch notes.txt").omits(BLAMED_CALLER);
    session.stop().lets_go();
    session.edit("src/depth.ts", BAD);
    session.stop().blocks_for("src/depth.ts:1").says("1 new error").omits(BLAMED_CALLER);
}

#[needs(TypeScript7)]
#[test]
fn the_users_edit_while_an_editing_tool_runs_does_not_block() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    let call = session.edit_call("src/depth.ts");
    session.send("PreToolUse", &call);
    project.write(TIDES, BAD_TIDES).write("src/depth.ts", GOOD);
    session.send("PostToolUse", &call).omits(BLAMED_CALLER);
    session.stop().lets_go();
}

#[needs(TypeScript7)]
#[test]
fn two_sessions_in_one_tree_each_answer_for_their_own_errors() {
    let project = harbour();
    let [first, second, reader] = ["first", "second", "reader"].map(|id| Session::begin(&project, id));
    first.edit(TIDES, BAD_TIDES).says(CALLER);
    second.edit("src/depth.ts", BAD).says("src/depth.ts:1").omits(BLAMED_CALLER);
    reader.shell("ls").omits(BLAMED_CALLER);
    reader.stop().lets_go();
    first.stop().blocks_for(BLAMED_CALLER).omits("src/depth.ts:1:");
    second.stop().blocks_for("src/depth.ts:1").omits(BLAMED_CALLER);
}

#[needs(TypeScript7)]
#[test]
fn where_two_sessions_calls_overlap_only_named_files_have_an_owner() {
    let project = harbour();
    let [editor, runner] = ["editor", "runner"].map(|id| Session::begin(&project, id));
    let command = runner.shell_call("npm test");
    runner.send("PreToolUse", &command);
    editor.edit(TIDES, BAD_TIDES).says(CALLER);
    runner.send("PostToolUse", &command).omits(BLAMED_CALLER);
    runner.stop().lets_go();
    editor.stop().blocks_for(CALLER);
}

#[needs(TypeScript7)]
#[test]
fn a_read_only_subagent_is_not_blocked_for_its_parents_error() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit(TIDES, BAD_TIDES);
    let subagent = session.subagent("explorer");
    subagent.shell("ls").omits(BLAMED_CALLER);
    subagent.send("SubagentStop", &json!({})).is_silent();
    session.stop().blocks_for(CALLER);
}

#[needs(TypeScript7)]
#[test]
fn a_subagent_gets_notes_and_its_parent_is_blocked_once_it_has_ended() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    let subagent = session.subagent("writer");
    subagent.edit(TIDES, BAD_TIDES).says(CALLER);
    session.send("Stop", &json!({"background_tasks": [{"type": "subagent", "status": "running"}]})).lets_go();
    subagent.send("SubagentStop", &json!({})).is_silent();
    session.send("Stop", &json!({"background_tasks": []})).blocks_for(CALLER);
}

#[needs(TypeScript7)]
#[test]
fn a_new_branch_and_a_commit_do_not_excuse_a_bad_edit() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit(TIDES, BAD_TIDES);
    session.shell("git checkout -q -b topic").is_silent();
    session.shell("git commit -q -am change").is_silent();
    session.stop().blocks_for(CALLER);
}

#[needs(TypeScript7)]
#[test]
fn a_pull_brings_no_blame_and_excuses_no_earlier_edit() {
    let project = harbour();
    project.shell("git clone -q . ../upstream");
    project
        .write("../upstream/src/pulled.ts", BAD)
        .shell("cd ../upstream; git add -A; git commit -q -m theirs");
    let session = Session::begin(&project, "one");
    session.edit(TIDES, BAD_TIDES);
    session.shell("git pull -q --ff-only ../upstream main").omits("pulled.ts:1");
    session.stop().blocks_for(CALLER).says("1 new error").omits("pulled.ts:1");
}

#[needs(TypeScript7)]
#[test]
fn checking_out_a_broken_branch_brings_no_blame() {
    let project = harbour();
    project.shell("git checkout -q -b broken");
    project.write(TIDES, BAD_TIDES).commit();
    project.shell("git checkout -q main");
    let session = Session::begin(&project, "one");
    session.shell("git checkout -q broken").omits(BLAMED_CALLER);
    session.stop().lets_go();
}

#[needs(TypeScript7)]
#[test]
fn a_package_that_the_agent_removes_is_never_clean() {
    let project = harbour();
    project
        .write("package.json", r#"{"dependencies": {"buoy": "1"}}"#)
        .write(
            "node_modules/buoy/package.json",
            r#"{"name": "buoy", "version": "1.0.0", "types": "index.d.ts"}"#,
        )
        .write("node_modules/buoy/index.d.ts", "export const height: number;\n")
        .write("src/swell.ts", "export { height } from 'buoy';\n")
        .commit();
    let session = Session::begin(&project, "one");
    // A finished proof records what the tree was like with the package.
    session.edit("src/depth.ts", GOOD);
    project.check(&["--all"]);
    session.stop().is_silent();
    session.prompt();
    assert!(session.shell("rm -r node_modules/buoy").model.contains("run `npm install`"));
    session.shell("echo {} > package.json");
    session.stop().blocks_for("src/swell.ts:1").omits("old.ts");
}
