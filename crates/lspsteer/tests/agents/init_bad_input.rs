//! Files that `lspsteer init` must not damage.

use lspsteer_testkit::project::Project;

use crate::init::{EVERY, project, tree};

#[track_caller]
fn assert_refused(project: &Project, message: &str) {
    let before = tree(project);
    let output = project.lspsteer(&EVERY);
    assert!(output.status == 2 && output.stderr.contains(message), "expected {message:?}: {output:#?}");
    assert_eq!(tree(project), before);
}

#[test]
fn a_config_that_does_not_parse_is_named_with_its_line_and_nothing_changes() {
    let cases: [(&str, &[u8], &str); 12] = [
        (".mcp.json", b"{\n  \"a\": 1\n  \"b\": 2\n}", ".mcp.json:2"),
        ("opencode.json", b"{\r\n\r\n  'a': 1}", "opencode.json:3"),
        (".gemini/settings.json", b"{\n<<<<<<< HEAD\n}", ".gemini/settings.json:2"),
        (".cursor/mcp.json", b"\n[]", ".cursor/mcp.json:2: the file must be an object"),
        (
            ".cursor/hooks.json",
            b"{\n\"hooks\": {\n\"stop\": {}}}",
            ".cursor/hooks.json:3: `hooks.stop` must be a list",
        ),
        (
            ".claude/settings.json",
            b"{\n\"permissions\": 1,\n\"z\": 1}",
            "settings.json:2: `permissions` must be an object",
        ),
        (
            ".claude/settings.json",
            b"{\"hooks\": {},\n\"permissions\": 1}",
            "settings.json:2: `permissions` must be",
        ),
        (".codex/config.toml", b"a = 1\nb = \n", ".codex/config.toml:2"),
        (".codex/config.toml", b"\nmcp_servers = 1\n", ".codex/config.toml:2: `mcp_servers` must be a table"),
        ("../home/.kimi-code/config.toml", b"\n\n[hooks]\n", "config.toml:3: `hooks` must be a list"),
        ("AGENTS.md", b"a\n<!-- lspsteer:start -->\nmine\n", "AGENTS.md:2"),
        (".pi/mcp.json", b"\xff\xfe{\0}\0", ".pi/mcp.json is not UTF-8"),
    ];
    for (path, bytes, message) in cases {
        assert_refused(project().write(path, bytes), message);
    }
}

#[test]
fn empty_files_repeated_keys_and_inline_tables_are_ordinary() {
    let project = project();
    project
        .write(".mcp.json", "")
        .write(".cursor/mcp.json", r#"{"mcpServers": {}, "mcpServers": {"other": {}}}"#)
        .write(".codex/config.toml", "mcp_servers = { other = { command = 'x' } }\n# Mine.\n")
        .write("../home/.kimi-code/config.toml", "hooks = []\n");
    project.lspsteer(&EVERY).succeeded();
    for path in [".mcp.json", ".cursor/mcp.json"] {
        let config: serde_json::Value = serde_json::from_str(&project.read(path)).unwrap();
        assert_eq!(config["mcpServers"]["lspsteer"]["command"], "lspsteer");
    }
    let toml = |path| project.read(path).parse::<toml_edit::DocumentMut>().unwrap();
    assert_eq!(toml(".codex/config.toml")["mcp_servers"]["lspsteer"]["command"].as_str(), Some("lspsteer"));
    assert!(project.read(".codex/config.toml").contains("# Mine."));
    assert_eq!(toml("../home/.kimi-code/config.toml")["hooks"][0]["event"].as_str(), Some("SessionStart"));
    assert!(project.lspsteer(&EVERY).succeeded().stdout.starts_with("Nothing to change."));
}

#[test]
fn a_read_only_file_or_a_folder_in_a_files_place_changes_nothing() {
    let project = project();
    project.write("opencode.json", "{}").shell("chmod 444 opencode.json");
    assert_refused(&project, "opencode.json is read-only");
    project.shell("rm opencode.json; mkdir opencode.json");
    assert_refused(&project, "opencode.json: it is not a regular file");
}

#[test]
fn modes_and_links_inside_the_project_are_kept() {
    let project = project();
    project.write("shared/mcp.json", "{}\n").write("AGENTS.md", "Be kind.\n");
    project.shell("chmod 640 shared/mcp.json; ln -s shared/mcp.json .mcp.json; ln -s AGENTS.md GEMINI.md");
    let before = tree(&project);
    project.lspsteer(&EVERY).succeeded();
    assert!(project.root.join(".mcp.json").is_symlink() && project.root.join("GEMINI.md").is_symlink());
    assert!(project.shell("ls -l shared/mcp.json").starts_with("-rw-r-----"));
    assert!(project.read("shared/mcp.json").contains("lspsteer"));
    assert_eq!(project.read("AGENTS.md").matches("## lspsteer").count(), 1);
    project.lspsteer(&["init", "--remove"]).succeeded();
    project.shell("rm -r ../home/.kimi-code");
    assert_eq!(tree(&project), before);
}

#[test]
fn a_link_out_of_the_project_needs_consent() {
    for link in
        ["../home/notes.md AGENTS.md", "../home/new.md AGENTS.md", "../home .pi", ".git/HEAD AGENTS.md"]
    {
        let project = project();
        project.write("../home/notes.md", "Mine.\n").shell(&format!("ln -s {link}"));
        assert_refused(&project, "outside the project");
    }
    let project = project();
    project.shell("ln -s ../home/notes.md AGENTS.md");
    project.lspsteer(&["init", "--codex", "--follow-links"]).succeeded();
    assert!(project.read("../home/notes.md").contains("lspsteer"));
}

#[test]
fn the_home_folder_and_a_missing_folder_are_refused() {
    let project = project();
    let before = tree(&project);
    for (folder, message) in [("../home", "home folder"), ("missing", "does not exist")] {
        let output = project.lspsteer(&["init", folder]);
        assert!(output.status == 2 && output.stderr.contains(message), "{output:#?}");
    }
    assert_eq!(tree(&project), before);
}
