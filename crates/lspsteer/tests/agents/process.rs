//! The hook as a process: it always ends, with status 0, and leaves no pipe open.

use std::fs::{self, File};
use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, is_running, run, wait_until};
use serde_json::json;

use crate::PROGRAM;
use crate::session::{BAD_TIDES, CALLER, Reply, Session, TIDES, harbour};

#[test]
fn junk_unknown_events_and_reading_tools_print_nothing_and_start_nothing() {
    let project = Project::new(PROGRAM);
    let session = Session::unannounced(&project, "one");
    let read =
        session.payload("PostToolUse", &json!({"tool_name": "Read", "tool_input": {"file_path": "a.ts"}}));
    let novel = session.payload("Novel", &json!({}));
    let junk: [&[u8]; 7] = [b"", b"junk", b"[1]", b"{", b"{}", b"\xff\xfe{\0", br#"{"hook_event_name": 7}"#];
    for input in junk.into_iter().chain([read.as_bytes(), novel.as_bytes()]) {
        Reply::of(project.lspsteer_with_input(&["hook"], input)).is_silent();
    }
    assert_eq!(project.daemon_pid(), None);
}

#[test]
fn an_unknown_flag_lets_the_agent_stop_and_says_so() {
    let project = Project::new(PROGRAM);
    let session = Session::unannounced(&project, "one");
    let send = |event, fields| {
        Reply::of(project.lspsteer_with_input(&["hook", "--usr"], session.payload(event, fields)))
    };
    let (call, none) = (session.edit_call("a.ts"), json!({}));
    send("PostToolUse", &call).is_silent();
    send("Stop", &none).lets_go().tells_user("not verified").tells_user("--usr");
    assert_eq!(project.daemon_pid(), None);
}

#[needs(TypeScript7)]
#[test]
fn a_cold_start_leaves_no_pipe_open_on_descriptors_1_2_and_3() {
    let project = harbour();
    let payload = Session::unannounced(&project, "one").payload("SessionStart", &json!({}));
    // `run` returns only at the end of file on both pipes. The daemon's own end would bring that too.
    run(project.command("/bin/sh").args(["-c", "lspsteer hook 3>&1"]), payload).succeeded();
    assert!(project.daemon_pid().is_some());
}

#[needs(TypeScript7)]
#[test]
fn it_ends_though_its_input_never_does() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit(TIDES, BAD_TIDES);
    for (input, expected) in [("{\"cwd\": ".to_owned(), ""), (session.payload("Stop", &json!({})), CALLER)] {
        let mut command = project.command(PROGRAM);
        let mut hook = command.arg("hook").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut stdin = hook.stdin.take().unwrap();
        stdin.write_all(input.as_bytes()).unwrap();
        let output = hook.wait_with_output().unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success() && printed.contains(expected), "{printed}");
        assert_eq!(printed.is_empty(), expected.is_empty());
    }
}

#[test]
fn a_closed_stdout_is_no_failure() {
    let project = Project::new(PROGRAM);
    let payload = Session::unannounced(&project, "one").payload("Stop", &json!({}));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    run(project.command(PROGRAM).args(["hook", "--usr"]).stdout(writer), payload).succeeded();
}

#[needs(TypeScript7)]
#[test]
fn a_stuck_daemon_is_told_once_and_leaves_the_work_unverified() {
    let mut project = harbour();
    Session::begin(&project, "one");
    project.variables.remove("LSPSTEER_TIMEOUTS_AFTER_EDIT");
    let session = Session::unannounced(&project, "one");
    let pid = project.daemon_pid().unwrap();
    project.shell(&format!("kill -STOP {pid}"));
    let call = session.edit_call("notes.txt");
    let (before, after) = (session.send("PreToolUse", &call), session.send("PostToolUse", &call));
    project.shell(&format!("kill -CONT {pid}"));
    before.lets_go().tells_user("did not answer in time");
    after.is_silent();
    session.stop().lets_go().tells_user("not verified");
}

#[needs(TypeScript7)]
#[test]
fn a_daemon_that_dies_in_mid_request_is_replaced() {
    let project = harbour();
    let session = Session::begin(&project, "one");
    session.edit(TIDES, BAD_TIDES);
    let pid = project.daemon_pid().unwrap();
    project.write("../stop.json", session.payload("Stop", &json!({})));
    // Whenever the kill lands, the stopped daemon cannot have answered.
    let script =
        format!("kill -STOP {pid}; lspsteer hook < ../stop.json & sleep 1; kill -KILL {pid}; wait $!");
    Reply::of(run(project.command("/bin/sh").args(["-c", &script]), "")).blocks_for(CALLER);
    wait_until("the first daemon has ended", || !is_running(pid));
}

#[test]
fn a_daemon_that_cannot_start_is_told_once_and_at_each_stop() {
    let project = Project::new(PROGRAM).with_variable("LSPSTEER_TIMEOUTS_AFTER_EDIT", "30");
    let home = lspsteer_config::Environment(project.variables.clone());
    let sockets = lspsteer_config::Folders::locate(&home).unwrap().sockets;
    project.write(&sockets, "");
    let session = Session::unannounced(&project, "one");
    session.start().tells_user("not being checked");
    session.prompt().is_silent();
    session.edit("a.ts", "").is_silent();
    session.stop().lets_go().tells_user("not verified");
    fs::remove_file(sockets).unwrap();
}

#[test]
fn a_sessions_record_is_private_and_goes_at_its_end_or_expires() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::new(PROGRAM);
    let records = || -> Vec<_> {
        fs::read_dir(project.lspsteer_home.join("state/sessions"))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect()
    };
    Session::unannounced(&project, "../../abandoned").start();
    let abandoned = records().remove(0);
    assert_eq!(abandoned.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    File::open(&abandoned)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(8 * 86_400))
        .unwrap();
    let session = Session::unannounced(&project, "next");
    session.start();
    assert!(records().len() == 1 && !abandoned.exists());
    session.send("SessionEnd", &json!({})).is_silent();
    assert!(records().is_empty());
}
