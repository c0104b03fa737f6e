//! Real agents against a scripted model: Copilot and Qwen Code after `init`, and the others with a plugin alone.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, assert_has};
use lspsteer_testkit::tools::Tool;
use serde_json::{Value, json};

use crate::PLUGINS;
use crate::driver::{RULE, play, stop, tool};
use crate::pinned::pin;
use crate::session::{BAD, harbour};

const DEPTH: &str = "${PROJECT}/src/depth.ts";
const PLACE: &str = "src/depth.ts:1:14";

/// A wrong file, a question, a stop that is blocked, the fix and a stop that is not. Nothing is told twice.
fn shows_a_note_and_a_block(project: &Project, agent: Tool, scope_tool: &str, options: &[&str]) {
    let shell = |command: &str| match agent {
        Tool::ClaudeCode => tool("Bash", &json!({"command": command})),
        Tool::Gemini | Tool::QwenCode => tool("run_shell_command", &json!({"command": command})),
        _ => tool("bash", &json!({"command": command, "description": "Remove it"})),
    };
    let steps = [
        write(agent),
        tool(scope_tool, &json!({"wait_ms": 50_000})),
        stop(),
        shell("rm src/depth.ts"),
        stop(),
    ];
    let sent = play(project, agent, &json!({"steps": steps}), options);
    assert_eq!(sent.len(), steps.len(), "{sent:#?}");
    assert_eq!(sent[0].matches(RULE).count(), 1, "{}", sent[0]);
    assert_eq!(
        [&sent[1], &sent[2]].map(|request| request.matches(PLACE).count()),
        [1, 1],
        "{:#?}",
        &sent[1..]
    );
    assert_has(&sent[3], &[PLACE, "before you finish"]);
    assert!(!sent[1..].concat().contains("old.ts"), "{sent:#?}");
}

fn write(agent: Tool) -> Value {
    match agent {
        Tool::ClaudeCode => tool("Write", &json!({"file_path": DEPTH, "content": BAD})),
        Tool::Copilot => tool("create", &json!({"path": DEPTH, "file_text": BAD})),
        Tool::Pi => tool("write", &json!({"path": DEPTH, "content": BAD})),
        _ => tool("write_file", &json!({"file_path": DEPTH, "content": BAD})),
    }
}

fn does_nothing(project: &Project, agent: Tool, options: &[&str]) {
    let sent = play(
        project,
        agent,
        &json!({"steps": [write(agent), stop()]}),
        &[&["--untrusted"], options].concat(),
    );
    assert!(sent.len() == 2 && !sent.concat().contains(PLACE), "{sent:#?}");
    assert!(project.root.join("src/depth.ts").exists());
    assert_eq!(project.daemon_pid(), None);
}

fn wired(project: Project, flags: &[&str]) -> Project {
    project.lspsteer(&[&["init"], flags].concat()).succeeded();
    project.commit();
    project
}

#[needs(Copilot, TypeScript7)]
#[test]
fn copilot_with_a_pinned_lspsteer() {
    shows_a_note_and_a_block(
        &wired(pin(harbour()), &["--copilot"]),
        Tool::Copilot,
        "lspsteer-typecheck_scope",
        &[],
    );
}

#[needs(Copilot, TypeScript7)]
#[test]
fn copilot_runs_claude_codes_hooks_too_and_a_subagents_error_blocks_its_parent_once() {
    let project = wired(harbour(), &["--copilot", "--claude"]);
    let task = json!({"description": "Sound", "prompt": "SOUNDER", "agent_type": "general-purpose", "name": "sounder"});
    let script = json!({"steps": [tool("task", &task), stop(), stop()], "threads": {"SOUNDER": [write(Tool::Copilot), stop()]}});
    let sent = play(&project, Tool::Copilot, &script, &[]);
    let told: Vec<_> = sent.iter().map(|request| request.matches(PLACE).count()).collect();
    assert_eq!(told, [0, 0, 1, 0, 1], "{sent:#?}");
}

#[needs(QwenCode, TypeScript7)]
#[test]
fn qwen_code_with_a_pinned_lspsteer() {
    shows_a_note_and_a_block(
        &wired(pin(harbour()), &["--qwen"]),
        Tool::QwenCode,
        "mcp__lspsteer__typecheck_scope",
        &[],
    );
}

#[needs(ClaudeCode, TypeScript7)]
#[test]
fn claude_code_with_the_plugin_from_its_marketplace() {
    let (project, scope_tool) = (harbour(), "mcp__plugin_lspsteer_lspsteer__typecheck_scope");
    // A marketplace is copied whole, so it gets a folder without the rest of the repository.
    project.shell(&format!("mkdir ../market; cp -R '{PLUGINS}' '{PLUGINS}/../.claude-plugin' ../market"));
    let market = project.scratch.join("market");
    let (add, install) = (format!("plugin marketplace add {market}"), "plugin install lspsteer@lspsteer");
    let options = ["--env", "npm_config_offline=true", "--before", &add, "--before", install];
    does_nothing(&project, Tool::ClaudeCode, &options);
    project.shell("rm src/depth.ts");
    shows_a_note_and_a_block(
        &project,
        Tool::ClaudeCode,
        scope_tool,
        &[&options[..], &["--", "--allowedTools", scope_tool]].concat(),
    );
}

#[needs(ClaudeCode, TypeScript7)]
#[test]
fn claude_code_with_the_plugin_and_a_pinned_lspsteer_from_init() {
    let project = wired(pin(harbour()), &["--claude"]);
    let options = ["--", "--plugin-dir", &format!("{PLUGINS}/claude")];
    shows_a_note_and_a_block(&project, Tool::ClaudeCode, "mcp__lspsteer__typecheck_scope", &options);
}

#[needs(ClaudeCode, TypeScript7)]
#[test]
fn claude_code_finds_the_plugin_and_the_marketplace_valid() {
    let project = harbour();
    for folder in ["claude", ".."] {
        let options = ["--own-args", "--", "plugin", "validate", "--strict", &format!("{PLUGINS}/{folder}")];
        play(&project, Tool::ClaudeCode, &json!({"steps": []}), &options);
        assert_has(&project.read("../out/stdout.txt"), &["Validation passed"]);
    }
}

#[needs(Pi, TypeScript7)]
#[test]
fn pi_with_the_package_alone_and_beside_init() {
    let (project, install) = (harbour(), format!("install {PLUGINS}/pi"));
    let options = ["--before", &install];
    does_nothing(&project, Tool::Pi, &[&options[..], &["--", "--no-approve"]].concat());
    project.shell("rm src/depth.ts");
    shows_a_note_and_a_block(&project, Tool::Pi, "mcp__lspsteer__typecheck_scope", &options);
    shows_a_note_and_a_block(
        &wired(pin(project), &["--pi"]),
        Tool::Pi,
        "mcp__lspsteer__typecheck_scope",
        &options,
    );
}

#[needs(Gemini, TypeScript7)]
#[test]
fn gemini_with_the_extension() {
    let install = format!("extensions install --consent {PLUGINS}/gemini");
    shows_a_note_and_a_block(
        &harbour(),
        Tool::Gemini,
        "mcp_lspsteer_typecheck_scope",
        &["--before", &install],
    );
}
