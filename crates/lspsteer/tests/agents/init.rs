//! What `lspsteer init` writes, keeps and removes.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_testkit::mcp::McpClient;
use lspsteer_testkit::project::{Project, run};
use serde_json::{Value, json};

pub(crate) const EVERY: [&str; 9] =
    ["init", "--both", "--codex", "--gemini", "--kimi", "--pi", "--opencode", "--copilot", "--qwen"];

pub(crate) fn project() -> Project {
    Project::new(crate::PROGRAM)
}

/// Every file and folder of the project and of the home folder, with its bytes.
pub(crate) fn tree(project: &Project) -> BTreeMap<Utf8PathBuf, String> {
    let mut found = BTreeMap::new();
    let mut pending = vec![project.root.clone(), project.home.clone()];
    while let Some(path) = pending.pop() {
        let entries = path.read_dir_utf8().into_iter().flatten().map(|entry| entry.unwrap().into_path());
        pending.extend(entries.filter(|entry| entry.file_name() != Some(".git")));
        found.insert(path.clone(), std::fs::read(path).unwrap_or_default().escape_ascii().to_string());
    }
    found
}

fn json_in(project: &Project, path: impl AsRef<Utf8Path>) -> Value {
    serde_json::from_str(&project.read(path)).unwrap()
}

fn untracked(project: &Project) -> Vec<String> {
    project.shell("git ls-files --others").lines().map(str::to_owned).collect()
}

#[test]
fn by_default_it_wires_claude_code_and_cursor_and_says_what_to_approve() {
    let project = project();
    let output = project.lspsteer(&["init"]).succeeded();
    let files = ".claude/rules/lspsteer.md .claude/settings.json .cursor/hooks.json .cursor/mcp.json \
                 .cursor/rules/lspsteer.mdc .mcp.json";
    assert_eq!(untracked(&project).join(" "), files);
    assert!(
        output.stdout.contains("Created .mcp.json") && output.stdout.contains("trust the folder"),
        "{output:#?}"
    );
    assert_eq!(output.stderr, "");
    let (claude, cursor) =
        (json_in(&project, ".claude/settings.json"), json_in(&project, ".cursor/hooks.json"));
    assert_eq!(claude["hooks"]["Stop"][0]["hooks"][0]["command"], cursor["hooks"]["stop"][0]["command"]);
    assert_eq!(cursor["version"], 1);
    assert!(project.read(".cursor/rules/lspsteer.mdc").starts_with("---\n"));
}

#[test]
fn it_adds_configured_harnesses_but_edits_user_config_only_when_named() {
    let project = project();
    project.shell("mkdir .codex .kimi-code; echo '{}' > opencode.jsonc");
    let output = project.lspsteer(&["init"]).succeeded();
    for path in [".codex/hooks.json", ".kimi-code/mcp.json", ".opencode/plugins/lspsteer.js"] {
        assert!(project.root.join(path).exists(), "{path}");
    }
    for path in [".gemini", ".pi", "opencode.json", "../home/.kimi-code"] {
        assert!(!project.root.join(path).exists(), "{path}");
    }
    assert!(output.stdout.contains("lspsteer init --kimi"), "{output:#?}");
    project.lspsteer(&["init", "--kimi"]).succeeded();
    assert!(project.read("../home/.kimi-code/config.toml").contains("lspsteer hook --user"));
}

#[test]
fn a_second_run_changes_no_byte_and_removal_leaves_nothing() {
    let project = project();
    project.write("../home/.kimi-code/config.toml", "model = 'k2'\n");
    let before = tree(&project);
    project.lspsteer(&EVERY).succeeded();
    let wired = tree(&project);
    assert!(
        wired.values().all(|text| !text.contains(project.scratch.as_str()) && !text.contains(crate::PROGRAM))
    );
    assert!(project.lspsteer(&EVERY).succeeded().stdout.starts_with("Nothing to change."));
    assert_eq!(tree(&project), wired);
    project.lspsteer(&[&EVERY[..], &["--remove"]].concat()).succeeded();
    assert_eq!(tree(&project), before);
}

#[test]
fn the_users_entries_comments_order_and_line_ends_survive_adding_and_removing() {
    let settings = r#"{
	// Ours.
	"zeta": 1.50,
	"hooks": {
		"Stop": [
			{"hooks": [{"type": "command", "command": "fmt && lspsteer hook"}]}, // Last.
		],
	},
	"permissions": {
		"allow": ["Bash(ls)"],
	},
}
"#;
    let files = [
        (".claude/settings.json", settings),
        (".mcp.json", "{\n  \"mcpServers\": {\n    \"other\": {\"command\": \"é\"}\n  }\n}\n"),
        (
            ".codex/config.toml",
            "model = 'x' # Ours.\n\n[mcp_servers.other]\ncommand = 'y'\n\n[tui]\n# theme = 'z'\n",
        ),
        (
            "../home/.kimi-code/config.toml",
            "[[hooks]]\nevent = 'Stop'\ncommand = 'bell'\n\n[models]\n# The end.\n",
        ),
        ("AGENTS.md", "# Rules\n\nBe kind."),
    ];
    for (bom, newline) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let project = project();
        for (path, text) in files {
            project.write(path, format!("{bom}{}", text.replace('\n', newline)));
        }
        let before = tree(&project);
        let output = project.lspsteer(&EVERY).succeeded();
        assert!(output.stderr.contains(".claude/settings.json:2: Claude Code ignores"), "{output:#?}");
        for (path, old) in files {
            let text = project.read(path);
            assert!(
                text.starts_with(bom) && text.contains("lspsteer") && text.len() > old.len() + 50,
                "{text}"
            );
            assert_eq!(text.matches('\n').count(), text.matches(newline).count(), "{text:?}");
        }
        let text = project.read(".claude/settings.json");
        assert!(text.find("fmt &&").unwrap() < text.find("exit 0").unwrap());
        assert!(project.read(".codex/config.toml").contains(&format!("[tui]{newline}# theme")));
        assert!(project.lspsteer(&EVERY).succeeded().stdout.starts_with("Nothing to change."));
        project.lspsteer(&[&EVERY[..], &["--remove"]].concat()).succeeded();
        assert_eq!(tree(&project), before);
    }
}

#[test]
fn wiring_done_by_hand_is_kept_and_not_doubled() {
    let project = project();
    let server = json!({"type": "stdio", "command": "/opt/lspsteer", "args": ["mcp"], "env": {"A": "1"}});
    let stop = json!([{"hooks": [{"type": "command", "command": "bell"}, {"type": "command", "command": "lspsteer hook"}]}]);
    project
        .write(".mcp.json", json!({"mcpServers": {"lspsteer": server}}).to_string())
        .write(".claude/settings.json", json!({"hooks": {"Stop": stop}}).to_string())
        .write(".claude/rules/lspsteer.md", "My own words.\n");
    project.lspsteer(&["init", "--claude"]).succeeded();
    assert_eq!(json_in(&project, ".mcp.json")["mcpServers"]["lspsteer"], server);
    assert_eq!(json_in(&project, ".claude/settings.json")["hooks"]["Stop"], stop);
    project.lspsteer(&["init", "--remove"]).succeeded();
    let left = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "bell"}]}]}});
    assert_eq!(json_in(&project, ".claude/settings.json"), left);
    assert_eq!(project.read(".claude/rules/lspsteer.md"), "My own words.\n");
}

#[test]
fn only_the_tools_that_the_server_marks_read_only_are_approved() {
    let project = project();
    project.lspsteer(&["init", "--claude"]).succeeded();
    let listed = McpClient::start(&project).request("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap().iter();
    let read_only = tools.filter(|tool| tool["annotations"]["readOnlyHint"] == true);
    let mut expected: Vec<_> =
        read_only.map(|tool| format!("mcp__lspsteer__{}", tool["name"].as_str().unwrap())).collect();
    let allowed = json_in(&project, ".claude/settings.json")["permissions"]["allow"].take();
    let mut allowed: Vec<String> = serde_json::from_value(allowed).unwrap();
    expected.sort();
    allowed.sort();
    assert_eq!(allowed, expected);
    assert!(!allowed.iter().any(|name| name.ends_with("lsp_rename") || name.ends_with("lsp_code_action")));
}

#[test]
fn a_dry_run_prints_a_diff_without_the_users_secrets_and_writes_nothing() {
    let project = project();
    project.write("../home/.kimi-code/config.toml", "api_key = 'SECRET'\n");
    let before = tree(&project);
    let diff = project.lspsteer(&[&EVERY[..], &["--dry-run"]].concat()).succeeded().stdout;
    assert!(diff.contains("--- /dev/null\n+++ .mcp.json\n") && diff.contains("\n+[[hooks]]\n"), "{diff}");
    assert!(!diff.contains("SECRET"));
    assert_eq!(tree(&project), before);
    assert!(!project.lspsteer_home.exists());
}

#[test]
fn no_hooks_writes_only_the_tools_and_the_rule() {
    let project = project();
    project.lspsteer(&[&EVERY[..], &["--no-hooks"]].concat()).succeeded();
    let files = tree(&project);
    assert!(files.values().all(|text| !text.contains("hook")), "{files:#?}");
    assert!(project.read("AGENTS.md").contains("`incomplete` is not a pass"));
}

#[test]
fn what_another_harness_or_project_still_needs_is_not_removed() {
    let project = project();
    project.shell("git init -q '../my other'");
    project.lspsteer(&["init", "--codex", "--pi", "--kimi"]).succeeded();
    project.lspsteer(&["init", "../my other", "--kimi"]).succeeded();
    project.lspsteer(&["init", "--remove", "--pi", "--kimi"]).succeeded();
    assert_eq!(untracked(&project), [".codex/config.toml", ".codex/hooks.json", "AGENTS.md"]);
    assert!(project.read("../home/.kimi-code/config.toml").contains("lspsteer hook"));
    project.lspsteer(&["init", "../my other", "--remove", "--kimi"]).succeeded();
    assert!(!project.home.join(".kimi-code/config.toml").exists());
}

#[test]
fn a_rule_goes_where_it_is_read_and_hides_none_of_the_users() {
    let project = project();
    project
        .write("CLAUDE.md", "Be kind.\n")
        .write(".gemini/settings.json", r#"{"context": {"fileName": ["TEAM.md"]}}"#);
    project.lspsteer(&["init", "--claude", "--pi", "--opencode", "--kimi", "--gemini"]).succeeded();
    assert!(!project.root.join("AGENTS.md").exists() && !project.root.join("GEMINI.md").exists());
    assert!(project.read("CLAUDE.md").contains("lspsteer") && project.read("TEAM.md").contains("lspsteer"));
}

#[test]
fn it_says_how_to_put_lspsteer_on_path_and_the_hooks_are_harmless_until_then() {
    let project = project().without_servers();
    std::fs::remove_file(project.scratch.join("bin/lspsteer")).unwrap();
    let output = project.lspsteer(&["init"]).succeeded();
    let folder = project.program.parent().unwrap();
    assert!(output.stderr.contains(&format!("add {folder} to PATH")), "{output:#?}");
    let command = json_in(&project, ".cursor/hooks.json")["hooks"]["stop"][0]["command"].take();
    let output = run(project.command("/bin/sh").args(["-c", command.as_str().unwrap()]), "{}");
    assert_eq!(output.succeeded().stdout, "{}\n");
}

#[test]
fn doctor_names_wiring_that_has_lost_a_part() {
    let project = project();
    project.lspsteer(&["init", "--claude", "--gemini"]).succeeded();
    project.lspsteer(&["init", "--cursor", "--no-hooks"]).succeeded();
    let said = || {
        let output = project.lspsteer(&["doctor"]);
        output.stdout + &output.stderr
    };
    let healthy = said();
    assert!(
        healthy.contains("Cursor") && !healthy.contains("Codex") && !healthy.contains("init --"),
        "{healthy}"
    );
    project.shell("rm .mcp.json; echo '}' >> .gemini/settings.json");
    let broken = said();
    assert!(
        broken.contains("lspsteer init --claude") && broken.contains(".gemini/settings.json:"),
        "{broken}"
    );
}
