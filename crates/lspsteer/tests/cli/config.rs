//! `config` and `trust`, and what a config does to a check.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{findings, run};
use lspsteer_testkit::tools::Tool;
use serde_json::json;

use crate::{PROGRAM, broken_project, empty_project};

#[test]
fn config_shows_each_value_with_its_origin_and_hides_variables() {
    let project = empty_project().with_variable("LSPSTEER_STOP", "report");
    project.write_user_config("stop = 'off'\nservers.pyright.environment.TOKEN = 'hunter2'\n");
    project.write("lspsteer.toml", "warnings = true\n");
    let values = project.lspsteer(&["config", "--json"]).succeeded().json();
    assert_eq!(values["stop"], json!({"value": "report", "from": "LSPSTEER_STOP"}));
    assert_eq!(values["warnings"], json!({"value": true, "from": project.root.join("lspsteer.toml")}));
    assert_eq!(values["background"], json!({"value": true, "from": "default"}));

    let text = project.lspsteer(&["config"]).succeeded().stdout;
    assert!(text.contains("servers.pyright.environment.TOKEN = \"(hidden)\""), "{text}");
    project.write_user_config(&text).write("lspsteer.toml", "");
    assert_eq!(project.lspsteer(&["config", "--json"]).succeeded().json()["warnings"]["value"], true);
}

#[test]
fn a_bad_config_fails_a_check_and_never_a_stop() {
    let project = empty_project();
    project.lspsteer(&["check"]).succeeded();
    project.write("lspsteer.toml", "[timeouts]\nchek = 5\n");
    let error = format!(
        "error: {}/lspsteer.toml:2: unknown key `chek`; the nearest valid key is `check`\n",
        project.root
    );
    for arguments in [&["check"][..], &["check", "--no-daemon"], &["config"], &["trust"]] {
        let output = project.lspsteer(arguments);
        assert_eq!(output.status, 2);
        assert!(
            output.stderr.strip_prefix(&error).is_some_and(|rest| rest.starts_with("hint: ")),
            "{output:#?}"
        );
    }
    assert!(project.status()["problems"][0].as_str().unwrap().contains("chek"));
    assert_eq!(project.lspsteer(&["stop"]).succeeded().stdout, "Stopped the daemon.\n");

    project.write("lspsteer.toml", "languages.pyton.enabled = false\n");
    for command in ["check", "config"] {
        let output = project.lspsteer(&[command]);
        assert!(output.status == 2 && output.stderr.contains("python"), "{output:#?}");
    }
}

#[needs(TypeScript7)]
#[test]
fn each_client_of_one_daemon_gets_its_own_settings() {
    let project = broken_project();
    let excluding =
        run(project.command(PROGRAM).args(["check", "--json"]).env("LSPSTEER_EXCLUDE", "web*/"), "");
    assert_eq!(findings(&excluding.json(), "introduced").len(), 1);
    assert_eq!(findings(&project.check(&[]), "introduced").len(), 2);
}

#[needs(Pyright)]
#[test]
fn a_project_chooses_a_program_only_once_trusted_and_its_worktrees_inherit_that() {
    let pyright = Tool::Pyright.installed();
    let project = empty_project().with_tool(&pyright);
    let (wrapper, marker) = (project.scratch.join("wrapper"), project.scratch.join("ran"));
    project.write(&wrapper, format!("#!/bin/sh\ntouch '{marker}'\nexec pyright-langserver \"$@\"\n"));
    project.shell("chmod +x ../wrapper");
    project.write("lspsteer.toml", format!("[servers.pyright]\npath = '{wrapper}'\n")).commit();
    project.write("a.py", "SIZE: int = 'large'\n");

    let untrusted = project.lspsteer(&["check"]);
    assert!(format!("{untrusted:?}").contains("lspsteer trust") && !marker.exists(), "{untrusted:#?}");

    assert!(project.lspsteer(&["trust"]).succeeded().stdout.contains(wrapper.as_str()));
    assert_eq!(project.check(&[])["verdict"], "errors");
    assert!(marker.exists());

    project.shell("git worktree add -q ../worktree && git clone -q . ../clone");
    let is_trusted = |root| project.lspsteer(&["config", root]).succeeded().stderr.is_empty();
    assert_eq!([".", "../worktree", "../clone"].map(is_trusted), [true, true, false]);
    project.lspsteer(&["trust", "--revoke", "../worktree"]).succeeded();
    assert_eq!([".", "../worktree"].map(is_trusted), [false, false]);
}
