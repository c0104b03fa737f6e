//! A turn, through the command that `init` wrote.

use std::os::windows::process::CommandExt;
use std::process::Command;

use lspsteer_testkit::project::{Project, assert_has, run};
use serde_json::{Value, json};

use crate::{BAD_TIDES, CALLER, GOOD_TIDES, TIDES, copy, harbour};

/// Gives a shell's command for a line.
pub(crate) type Shell = fn(&Project, &str) -> Command;

/// As Codex does.
pub(crate) fn cmd(project: &Project, line: &str) -> Command {
    let mut cmd = project.command("cmd");
    cmd.raw_arg(format!("/d /c \"{line}\""));
    cmd
}

/// As Qwen Code does, which quotes the line for a program and not for cmd.
fn cmd_from_node(project: &Project, line: &str) -> Command {
    let mut cmd = project.command("cmd");
    cmd.args(["/d", "/s", "/c", line]);
    cmd
}

fn powershell(project: &Project, line: &str) -> Command {
    let mut powershell = project.command("powershell");
    powershell.args(["-NoProfile", "-NonInteractive", "-Command", line]);
    powershell
}

/// Wine's PowerShell is an empty program.
fn shells(project: &Project) -> Vec<Shell> {
    let has_powershell = run(&mut powershell(project, "exit 7"), "").status == 7;
    [cmd as Shell, cmd_from_node].into_iter().chain(has_powershell.then_some(powershell as Shell)).collect()
}

fn written_command(project: &Project) -> String {
    let settings: Value = serde_json::from_str(&project.read(".claude/settings.json")).unwrap();
    settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap().to_owned()
}

/// Each call ends only when nothing holds its pipes, the daemon that it started included.
pub(crate) fn run_a_turn(project: &Project, shell: Shell, session: &str) {
    // An editor gives the drive in lower case, and a model gives any case at all.
    let folder = project.root.as_str().to_lowercase();
    let send = |event: &str, call: &str| {
        let payload = json!({
            "hook_event_name": event, "session_id": session, "cwd": folder, "prompt": "Go on.",
            "tool_name": "Edit", "tool_use_id": call, "tool_input": {"file_path": format!(r"{folder}\src\SEA\tides.ts")},
        });
        let output =
            run(&mut shell(project, &written_command(project)), format!("\u{feff}{payload}\r\n")).succeeded();
        assert!(output.stdout.is_ascii() && output.stderr.is_empty(), "{output:#?}");
        if output.stdout.is_empty() { Value::Null } else { output.json() }
    };
    let edit = |call: &str, text: &str| {
        assert_eq!(send("PreToolUse", call), Value::Null);
        project.write(TIDES, text);
        send("PostToolUse", call)
    };
    assert_eq!([send("SessionStart", ""), send("UserPromptSubmit", "")], [Value::Null, Value::Null]);
    assert_has(&edit("1", BAD_TIDES).to_string(), &["additionalContext", CALLER, "port: string"]);
    let stop = send("Stop", "");
    assert_eq!(stop["decision"], "block");
    assert!(stop.to_string().contains(CALLER) && !stop.to_string().contains("old.ts"), "{stop}");
    edit("2", GOOD_TIDES);
    assert_eq!(send("Stop", "")["decision"], Value::Null);
}

#[test]
fn a_turn_gets_a_note_and_a_block_in_each_shell() {
    let project = harbour("typescript-7");
    project.lspsteer(&["init", "--claude"]).succeeded();
    for (number, shell) in shells(&project).into_iter().enumerate() {
        run_a_turn(&project, shell, &number.to_string());
    }
}

#[test]
fn a_pinned_program_serves_with_none_on_path_and_a_colleague_with_none_at_all_goes_on() {
    let project = harbour("typescript-7");
    let pinned = project.root.join("node_modules/@lspsteer/win32-x64/bin/lspsteer.exe");
    project.lspsteer(&["init", "--claude"]).succeeded();
    let plain = written_command(&project);
    copy(&project.program, &pinned);
    project.lspsteer(&["init", "--claude"]).succeeded();
    std::fs::remove_file(project.scratch.join("bin/lspsteer.exe")).unwrap();
    for (number, shell) in shells(&project).into_iter().enumerate() {
        run_a_turn(&project, shell, &number.to_string());
    }
    run(project.command(&pinned).arg("stop"), "").succeeded();
    std::fs::remove_dir_all(project.root.join("node_modules")).unwrap();
    for shell in shells(&project) {
        for line in [&plain, &written_command(&project)] {
            assert!(matches!(run(&mut shell(&project, line), "{}").succeeded().stdout.trim(), "" | "{}"));
        }
    }
}

#[test]
fn what_a_colleague_committed_is_up_to_date_after_a_checkout_with_crlf() {
    let project = harbour("typescript-7");
    let init =
        ["init", "--claude", "--cursor", "--codex", "--gemini", "--copilot", "--qwen", "--pi", "--opencode"];
    project.lspsteer(&init).succeeded();
    project.commit();
    project.git(&["rm", "-rq", "."]);
    project.git(&["reset", "-q", "--hard"]);
    assert_has(&project.read(".claude/rules/lspsteer.md"), &["\r\n"]);
    assert_has(&project.lspsteer(&init).succeeded().stdout, &["Nothing to change"]);
    project.lspsteer(&["init", "--remove"]).succeeded();
    assert!(!project.root.join(".claude").exists());
}
