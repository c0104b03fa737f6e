//! A plugin's hook: where it acts, and how it gets on with the project's own.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Output, Project, assert_has, run};
use serde_json::json;

use crate::pinned::plant;
use crate::session::{BAD, Reply, Session, harbour};

fn through_plugin(project: &Project, payload: &str) -> Output {
    let launcher = format!("{}/claude/bin/lspsteer", crate::PLUGINS);
    run(project.command("/bin/sh").args([&launcher, "hook", "--plugin"]), payload).succeeded()
}

#[test]
fn it_runs_the_projects_own_lspsteer_only_where_the_user_trusts_that_agent() {
    let project = crate::init::project();
    plant(&project, ".venv/bin");
    let (root, scratch) = (&project.root, &project.scratch);
    let rules = |level: &str| json!({scratch.as_str(): "TRUST_FOLDER", root.as_str(): level}).to_string();
    let claude = |is_trusted: bool| {
        json!({"projects": {root.as_str(): {"hasTrustDialogAccepted": is_trusted}}}).to_string()
    };
    let copilot = |folder| format!("// Managed.\n{}", json!({"trustedFolders": [folder]}));
    project.write("../home/.qwen/settings.json", r#"{"security": {"folderTrust": {"enabled": true}}}"#);
    for (harness, file, untrusted, trusted) in [
        ("claude", ".claude.json", claude(false), claude(true)),
        ("copilot", ".copilot/config.json", copilot(&project.home), copilot(root)),
        ("gemini", ".gemini/trustedFolders.json", rules("DO_NOT_TRUST"), rules("TRUST_FOLDER")),
        ("qwen", ".qwen/trustedFolders.json", rules("DO_NOT_TRUST"), rules("TRUST_PARENT")),
    ] {
        let payload = project.read(format!("{}/payloads/{harness}/SessionStart.json", crate::FIXTURES));
        let answer = |record: &str| {
            project.write(project.home.join(file), record);
            through_plugin(&project, &payload.replace("\"/project", &format!("\"{root}"))).stdout
        };
        for record in ["", "{", &untrusted] {
            assert_has(&answer(record), &["until you trust"]);
        }
        assert_eq!(answer(&trusted), ".venv/bin hook --handed-over\n", "{harness}");
    }
    project
        .write("../home/.qwen/settings.json", "{\"security\": ")
        .write("../home/.qwen/trustedFolders.json", "{}");
    let payload = project.read(format!("{}/payloads/qwen/SessionStart.json", crate::FIXTURES));
    assert_has(
        &through_plugin(&project, &payload.replace("\"/project", &format!("\"{root}"))).stdout,
        &["until you trust"],
    );
    assert_eq!(project.daemon_pid(), None);
}

#[needs(TypeScript7)]
#[test]
fn an_event_that_both_hooks_bring_counts_once_whichever_is_first() {
    let project = harbour();
    project.lspsteer(&["init", "--claude"]).succeeded();
    let session = Session::begin(&project, "one");
    session.edit("src/depth.ts", BAD);
    let stop = session.payload("Stop", &json!({}));
    Reply::of(through_plugin(&project, &stop)).blocks_for("src/depth.ts:1");
    session.stop().is_silent();
    session.edit("src/more.ts", BAD);
    session.stop().blocks_for("src/more.ts:1");
    Reply::of(through_plugin(&project, &stop)).is_silent();
}

#[test]
fn with_no_program_it_tells_the_user_at_the_start_and_blocks_nothing() {
    let project = crate::init::project().without_servers();
    project.shell("rm ../bin/lspsteer");
    let session = Session::unannounced(&project, "one");
    Reply::of(through_plugin(&project, &session.payload("SessionStart", &json!({}))))
        .tells_user("found no program");
    Reply::of(through_plugin(&project, &session.payload("Stop", &json!({})))).is_silent();
}
