//! Harmless for a colleague without lspsteer, and for a user's secrets and data.

use lspsteer_hook::program::Program;
use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, assert_has, run};
use lspsteer_testkit::tools::Tool;
use serde_json::{Value, json};

use crate::session::{BAD, Session, harbour};

/// With lspsteer, the hook gets its payload and is run once. Without it, the status is 0 too.
fn runs_the_command(shell: &[&str], form: &str) {
    let payload = r#"{"cursor_version":"3","hook_event_name":"preToolUse","cwd":"/é"}"#;
    let input = if form.contains("PAYLOAD") { "" } else { payload };
    let hook = |project: &Project, program: Program, path: &str| {
        let line = form.replace("PAYLOAD", payload).replace("COMMAND", &program.hook_command());
        let mut command = project.command(shell[0]);
        command.current_dir(project.root.join("src")).env("PATH", path).args(&shell[1..]).arg(line);
        run(&mut command, input).succeeded()
    };
    for program in [Program::OnPath, Program::Pinned] {
        let project = Project::new(crate::PROGRAM);
        project.write("src/a.ts", "");
        let found = hook(&project, program, &project.variables["PATH"]);
        assert_eq!((found.json(), found.stderr), (json!({"permission": "allow"}), String::new()));
        assert_eq!(hook(&project, program, "/usr/bin:/bin").json(), json!({}));
        // The second name is the one that PowerShell looks for.
        project.shell(&format!(
            "mkdir -p .venv/Scripts; for name in lspsteer lspsteer.exe; do ln -s '{}' .venv/Scripts/$name; done",
            project.program
        ));
        let expected = if program == Program::Pinned { json!({"permission": "allow"}) } else { json!({}) };
        assert_eq!(hook(&project, program, "/usr/bin:/bin").json(), expected);
        assert_eq!(project.git(&["status", "--short"]), "?? .venv/\n?? src/\n");
        assert_eq!(project.shell("ls -A src"), "a.ts\n");
    }
}

#[test]
fn the_hook_command_runs_in_sh_and_bash_and_takes_a_here_document() {
    for shell in ["/bin/sh", "/bin/bash"] {
        runs_the_command(&[shell, "-c"], "COMMAND");
        runs_the_command(&[shell, "-c"], "COMMAND <<'END'\nPAYLOAD\nEND");
    }
}

#[needs(Shells)]
#[test]
fn the_hook_command_runs_in_fish() {
    runs_the_command(&[Tool::Shells.installed().program("fish").as_str(), "-c"], "COMMAND");
}

#[needs(Shells)]
#[test]
fn the_hook_command_runs_in_powershell_as_codex_gemini_and_cursor_start_it() {
    let powershell = Tool::Shells.installed().program("pwsh");
    for form in [
        "COMMAND",
        "COMMAND; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }",
        "$OutputEncoding = [System.Text.Encoding]::UTF8; 'PAYLOAD' | & { $input | COMMAND }",
    ] {
        runs_the_command(&[powershell.as_str(), "-NoProfile", "-NonInteractive", "-Command"], form);
    }
}

#[test]
fn init_rewrites_the_old_command_and_doctor_points_it_out() {
    let project = Project::new(crate::PROGRAM);
    project.lspsteer(&["init", "--claude"]).succeeded();
    let fresh = project.read(".claude/settings.json");
    project.write(
        ".claude/settings.json",
        fresh.replace(&json!(Program::OnPath.hook_command()).to_string(), r#""{ lspsteer hook || true; }""#),
    );
    assert_has(&project.lspsteer(&["doctor"]).stdout, &["out of date"]);
    project.lspsteer(&["init", "--claude"]).succeeded();
    assert_eq!(project.read(".claude/settings.json"), fresh);
}

#[test]
fn a_payload_from_an_unknown_agent_starts_nothing() {
    let project = Project::new(crate::PROGRAM);
    let mut session = Session::unannounced(&project, "one");
    session.common["lspsteer_adapter"] = json!("novel");
    session.send("SessionStart", &json!({"source": "new"})).is_silent();
    session.prompt().is_silent();
    assert_eq!(project.daemon_pid(), None);
}

#[needs(TypeScript7)]
#[test]
fn an_ignored_files_values_stay_out_of_notes_and_reports() {
    let project = harbour();
    project.write(".gitignore", "secrets.ts\n").commit();
    project.write("src/secrets.ts", "export const key = 'made-up-secret';\n");
    let session = Session::begin(&project, "one");
    let text = "import { key } from './secrets';\nexport const mode: 'on' = key;\nMath.abs(key);\n";
    session.edit("src/use.ts", text).says("src/use.ts:3").omits("made-up");
    session.stop().blocks_for("src/use.ts:2").omits("made-up");
    project.lspsteer(&["hover", "key"]).succeeded();
    project.lspsteer(&["report", "-o", "../bug"]).succeeded();
    project.shell("grep -rq Math.abs ../bug && ! grep -r made-up ../bug");
}

#[needs(TypeScript7)]
#[test]
fn data_is_not_copied_to_the_state_unless_a_checker_reads_it() {
    let project = harbour();
    let data = |key: &str| json!({key: vec![12_345_678; 20_000]}).to_string();
    project.shell(
        r#"sed -i 's/"strict": true/&, "resolveJsonModule": true, "module": "preserve"/' tsconfig.json"#,
    );
    project.write("data/unread.json", data("unread")).write("data/read.json", data("read"));
    project
        .write("src/use.ts", "import data from '../data/read.json';\nexport const { read } = data;\n")
        .check(&["--all"]);
    let session = Session::begin(&project, "one");
    session.edit("data/read.json", &data("renamed"));
    session.stop().blocks_for("src/use.ts:2");
    project.shell(r#"! grep -rl '"unread":' "$LSPSTEER_HOME""#);
}

#[needs(TypeScript7)]
#[test]
fn a_fifo_named_gitignore_does_not_hang_a_turn() {
    let project = harbour();
    project.shell("mkfifo src/.gitignore");
    let session = Session::begin(&project, "one");
    session.edit("src/depth.ts", BAD);
    session.stop().blocks_for("src/depth.ts:1");
}

#[needs(TypeScript7)]
#[test]
fn sarif_doubles_braces_and_its_fingerprints_hold_while_lines_move() {
    let project = harbour();
    let run_of = |before: &str| {
        project.write("src/a.ts", format!("{before}export const a = {{ x: 1 }}.y;\n"));
        project.lspsteer(&["check", "--format", "sarif"]).json()["runs"][0].take()
    };
    let (first, moved) = (run_of(""), run_of("\n\n"));
    assert_has(first["results"][0]["message"]["text"].as_str().unwrap(), &["'{{ x: number; }}'"]);
    assert_eq!(first["tool"]["driver"]["rules"][0]["shortDescription"]["text"], "Rule 2339 of ts");
    let fingerprint =
        |run: &Value| run["results"][0]["partialFingerprints"]["lspsteer/v1"].as_str().unwrap().to_owned();
    assert_eq!(fingerprint(&first), fingerprint(&moved));
}
