//! The stop gate: it blocks for the session's own errors, within bounds, and fails open.

use lspsteer_testkit::needs;
use serde_json::json;

use crate::session::{BAD, BAD_TIDES, CALLER, GOOD, GOOD_TIDES, Session, TIDES, harbour, kill_daemon};

#[needs(TypeScript7)]
#[test]
fn it_blocks_and_checks_the_repair_afresh() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit(TIDES, BAD_TIDES);
    session.stop().blocks_for(CALLER).says("1 new error").omits("old.ts");
    session.edit(TIDES, GOOD_TIDES);
    session.send("Stop", &json!({"stop_hook_active": true})).is_silent();
}

#[needs(TypeScript7)]
#[test]
fn an_unfixable_error_blocks_once_if_nothing_changes() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit(TIDES, BAD_TIDES);
    session.stop().blocks_for(CALLER);
    session.shell("ls");
    session.stop().lets_go().tells_user("1 new error");
}

#[needs(TypeScript7)]
#[test]
fn alternating_errors_block_twice_even_if_the_daemon_is_killed_between_stops() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit("src/a.ts", BAD);
    session.stop().blocks_for("src/a.ts:1");
    kill_daemon(&project);
    session.edit("src/a.ts", GOOD);
    session.edit("src/b.ts", BAD);
    session.stop().blocks_for("src/b.ts:1");
    kill_daemon(&project);
    session.edit("src/b.ts", GOOD);
    session.edit("src/a.ts", BAD);
    session.stop().lets_go().tells_user("1 new error");
}

#[needs(TypeScript7)]
#[test]
fn a_daemon_restart_in_mid_turn_keeps_the_baseline_and_the_blame() {
    let project = harbour();
    project.write("src/users.ts", BAD);
    let session = Session::begin(&project, "one");
    session.edit(TIDES, BAD_TIDES).says(CALLER);
    kill_daemon(&project);
    session.stop().blocks_for(CALLER).says("1 new error").omits("users.ts");
}

#[needs(TypeScript7)]
#[test]
fn a_daemon_that_dies_during_a_command_still_learns_whose_change_it_was() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    let call = session.shell_call("edit");
    session.send("PreToolUse", &call);
    kill_daemon(&project);
    project.write(TIDES, BAD_TIDES);
    session.send("PostToolUse", &call);
    session.stop().blocks_for(CALLER);
}

#[needs(TypeScript7)]
#[test]
fn errors_from_an_earlier_turn_are_mentioned_and_do_not_block() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit(TIDES, BAD_TIDES);
    session.stop().blocks_for(CALLER);
    session.stop().lets_go();
    let at_prompt = session.prompt();
    let after_edit = session.edit("src/depth.ts", GOOD);
    let at_stop = session.stop();
    at_stop.lets_go();
    let told = [at_prompt.model, after_edit.model, at_stop.user].concat();
    assert!(told.contains("earlier"), "{told:?}");
    session.prompt();
    session.edit("src/depth.ts", BAD);
    session.stop().blocks_for("src/depth.ts:1").says("1 new error");
}

#[needs(TypeScript7)]
#[test]
fn an_error_from_an_earlier_turn_is_followed_through_new_messages_and_moves() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit(TIDES, BAD_TIDES);
    session.stop().blocks_for(CALLER);
    session.stop().lets_go();
    session.prompt();
    session.edit(TIDES, &BAD_TIDES.replace("port: string", "port: string, day: number"));
    session.stop().lets_go().tells_user("earlier turn: 1 error (src/chart.ts:2)");
    session.prompt();
    session.shell("mv src/chart.ts src/plot.ts");
    session.stop().lets_go().tells_user("earlier turn: 1 error (src/plot.ts:2)");
    session.prompt();
    session.stop().lets_go().tells_user("earlier turn: 1 error (src/plot.ts:2)");
    session.prompt();
    session.edit(TIDES, GOOD_TIDES);
    session.stop().is_silent();
}

#[needs(TypeScript7)]
#[test]
fn compaction_and_a_task_notification_start_no_turn() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit(TIDES, BAD_TIDES);
    session.send("SessionStart", &json!({"source": "compact"}));
    session
        .send("UserPromptSubmit", &json!({"prompt_id": "new", "prompt": "<task-notification>\n"}))
        .is_silent();
    session.stop().blocks_for(CALLER);
}

#[needs(TypeScript7)]
#[test]
fn a_prompt_that_comes_again_starts_a_turn_only_after_the_stop() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    let prompt = || session.send("UserPromptSubmit", &json!({"prompt_id": "same", "prompt": "Go on."}));
    prompt();
    session.edit(TIDES, BAD_TIDES);
    prompt();
    session.stop().blocks_for(CALLER);
    session.stop().lets_go();
    prompt();
    session.stop().lets_go().tells_user("earlier turn");
}

#[needs(TypeScript7)]
#[test]
fn without_a_prompt_the_sessions_start_is_the_baseline() {
    let project = harbour();
    project.write("src/users.ts", BAD);
    let session = Session::unannounced(&project, "one");
    session.start();
    session.edit(TIDES, BAD_TIDES);
    session.stop().blocks_for(CALLER).omits("users.ts");
}

#[needs(TypeScript7)]
#[test]
fn without_a_prompt_or_a_start_it_compares_with_head_and_never_blocks() {
    let project = harbour();
    let session = Session::unannounced(&project, "one");
    project.write(TIDES, BAD_TIDES);
    session.send("PostToolUse", &session.edit_call(TIDES)).says(CALLER).omits("old.ts");
    session.stop().lets_go();
}

#[needs(TypeScript7)]
#[test]
fn a_suppression_comment_that_the_turn_added_is_named() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit("src/depth.ts", &format!("// @ts-ignore\n{BAD}"));
    session.stop().lets_go().tells_user("src/depth.ts:1");
    session.prompt();
    session.edit("src/width.ts", &format!("// @ts-expect-error\n{BAD}"));
    session.edit(TIDES, BAD_TIDES);
    session.stop().blocks_for(CALLER).says("src/width.ts:1").omits("depth.ts");
}

#[needs(TypeScript7)]
#[test]
fn an_agent_cannot_turn_off_its_own_gate() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit("lspsteer.toml", "stop = 'off'\nexclude = ['src']\n[timeouts]\nstop = 0\n");
    session.edit(TIDES, BAD_TIDES);
    kill_daemon(&project);
    session.stop().blocks_for(CALLER);
}

#[needs(TypeScript7)]
#[test]
fn stop_report_tells_the_user_and_stop_off_says_nothing() {
    let project = harbour();
    project.write("lspsteer.toml", "stop = 'report'\n");
    let session = Session::begin(&project, "one");
    session.edit(TIDES, BAD_TIDES).says(CALLER);
    session.stop().lets_go().tells_user("1 new error");
    project.write("lspsteer.toml", "stop = 'off'\n").write(TIDES, GOOD_TIDES);
    session.prompt();
    session.edit(TIDES, BAD_TIDES).says(CALLER);
    session.stop().is_silent();
}

#[needs(TypeScript7)]
#[test]
fn a_bad_config_is_told_once_and_never_blocks() {
    let project = harbour();
    project.write("lspsteer.toml", "stpo = 'off'\n");
    let session = Session::unannounced(&project, "one");
    let replies = [
        session.start(),
        session.prompt(),
        session.edit(TIDES, BAD_TIDES),
        session.stop(),
        session.prompt(),
        session.stop(),
    ];
    assert_eq!(
        replies.iter().filter(|reply| reply.user.contains("lspsteer.toml")).count(),
        1,
        "{replies:#?}"
    );
    assert!(replies.iter().all(|reply| !reply.blocks), "{replies:#?}");
}

#[needs(TypeScript7)]
#[test]
fn state_that_cannot_be_written_never_blocks_and_is_not_told_on_every_call() {
    let project = harbour();
    // A file in the folder's place stops root too, unlike a mode.
    project.write(project.lspsteer_home.join("state"), "");
    let session = Session::unannounced(&project, "one");
    session.start();
    session.prompt();
    for text in [BAD, GOOD, BAD] {
        assert_eq!(session.edit("src/depth.ts", text).user, "");
    }
    session.stop().lets_go().tells_user("not verified");
    session.stop().lets_go();
}

#[needs(TypeScript7)]
#[test]
fn a_block_that_cannot_be_counted_on_disk_is_not_made() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit(TIDES, BAD_TIDES).says(CALLER);
    project.shell(r#"cd "$LSPSTEER_HOME"/state/projects/*; mv sessions lost; ln -s daemon.log sessions"#);
    session.stop().lets_go().tells_user("1 new error").tells_user("cannot write");
}
