//! What lspsteer 0.1.0 wrote, and what users wrote for it, still works. `fixtures/stored` has the files.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use lspsteer_testkit::mcp::McpClient;
use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, findings, run};
use lspsteer_testkit::tools::Tool;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::session::{BAD, GOOD, harbour, merged};
use crate::{FIXTURES, PROGRAM};

fn with_every_key() -> Project {
    let project =
        Project::new(PROGRAM).with_variable("STORED", &format!("{FIXTURES}/stored/0.1.0/every-key"));
    // The folder's name is part of the format, so it is not asked of the code under test.
    let name = format!("project-{:.16x}", Sha256::digest(project.root.as_str()));
    project.shell(&format!(
        r#". "$STORED/project.sh"; cp "$STORED/lspsteer.toml" .; mkdir -p "$LSPSTEER_HOME/data/projects"
        cp "$STORED/config.toml" "$LSPSTEER_HOME"; cp -R "$STORED/data" "$LSPSTEER_HOME/data/projects/{name}""#
    ));
    project
}

/// Writes what `init` wrote, and gives those files' paths.
fn wire(project: &Project) -> Vec<Utf8PathBuf> {
    let files: BTreeMap<String, String> =
        toml::from_str(&project.read(format!("{FIXTURES}/stored/0.1.0/init.toml"))).unwrap();
    // This marks the project as one that a user-level hook acts in.
    project.shell(
        r#"mkdir -p "$LSPSTEER_HOME/data/wired"
        printf %s "$PWD" >"$LSPSTEER_HOME/data/wired/$(printf %s "$PWD" | git hash-object --stdin)""#,
    );
    let write = |(path, text): (String, String)| {
        let path = path.strip_prefix("~/").map_or(project.root.join(&path), |below| project.home.join(below));
        project.write(&path, text);
        path
    };
    files.into_iter().map(write).collect()
}

fn parsed(project: &Project, path: &str) -> Value {
    let text = project.read(path);
    if path.ends_with(".toml") {
        toml::from_str(&text).unwrap()
    } else {
        serde_json::from_str(&text).unwrap()
    }
}

#[test]
fn every_key_keeps_its_value_and_its_trust() {
    let project = with_every_key();
    let output = project.lspsteer(&["config", "--json"]).succeeded();
    assert_eq!(output.stderr, "");
    let expected = project.read(format!("{FIXTURES}/stored/0.1.0/every-key/values.json"));
    let expected: BTreeMap<String, Value> =
        serde_json::from_str(&expected.replace('~', project.home.as_str())).unwrap();
    let actual = output.json();
    for (key, value) in expected {
        assert_eq!(actual[&key]["value"], value, "{key}");
    }
}

#[needs(TypeScript7)]
#[test]
fn a_baseline_with_every_kind_of_file_tells_old_errors_from_new() {
    let project = with_every_key().with_tool(&Tool::TypeScript7.installed());
    assert_eq!(project.check(&[])["verdict"], "clean");
    project.write("src/tides.ts", "export const tide = 'high';\n");
    let report = project.check(&[]);
    assert_eq!(findings(&report, "introduced"), ["src/chart.ts:1:46 2322"], "{report:#}");
    assert!(report["baseline"]["kind"] == "saved" && report["existing"] == 1, "{report:#}");
}

#[needs(TypeScript7)]
#[test]
fn each_harnesss_hook_command_still_blocks_a_stop() {
    let usual = "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop";
    for (harness, file, events, block) in [
        ("claude", ".claude/settings.json", usual, "/reason"),
        ("codex", ".codex/hooks.json", usual, "/reason"),
        ("kimi", "../home/.kimi-code/config.toml", usual, "/hookSpecificOutput/permissionDecisionReason"),
        (
            "gemini",
            ".gemini/settings.json",
            "SessionStart BeforeAgent BeforeTool AfterTool AfterAgent",
            "/reason",
        ),
        (
            "cursor",
            ".cursor/hooks.json",
            "sessionStart beforeSubmitPrompt preToolUse postToolUse stop",
            "/followup_message",
        ),
    ] {
        let project = harbour();
        wire(&project);
        project.write("src/a.ts", GOOD);
        let hooks = &parsed(&project, file)["hooks"];
        let mut reply = String::new();
        for (index, event) in events.split(' ').enumerate() {
            let listed = hooks.as_array().and_then(|hooks| hooks.iter().find(|hook| hook["event"] == event));
            let hook = listed.unwrap_or(&hooks[event][0]);
            let command = hook["command"].as_str().or(hook["hooks"][0]["command"].as_str()).unwrap();
            if index == 3 {
                project.write("src/a.ts", BAD);
            }
            let payload = project.read(format!("{FIXTURES}/payloads/{harness}/{event}.json"));
            let payload = payload.replace("\"/project", &format!("\"{}", project.root));
            reply = run(project.command("/bin/sh").args(["-c", command]), payload).succeeded().stdout;
        }
        let reason =
            serde_json::from_str::<Value>(&reply).ok().and_then(|reply| reply.pointer(block).cloned());
        assert!(reason.is_some_and(|reason| reason.to_string().contains("src/a.ts:1")), "{harness}: {reply}");
    }
}

/// The script stays in a project until `init` is run again, so what it sends is a format too.
#[needs(TypeScript7)]
#[test]
fn opencodes_plugin_still_gets_a_note() {
    let project = harbour();
    wire(&project);
    project.write("src/a.ts", GOOD).write("../plugin.mjs", project.read(".opencode/plugins/lspsteer.js"));
    let call = json!({"tool": "write", "sessionID": "one", "callID": "1"});
    let arguments = json!({"args": {"filePath": project.root.join("src/a.ts"), "content": BAD}});
    let after = merged(call.clone(), &arguments);
    let script = format!(
        r#"import fs from "node:fs";
        const [plugin] = Object.values(await import("./plugin.mjs"));
        const hooks = await plugin({{ directory: process.cwd(), client: {{ session: {{ get: async () => ({{}}) }} }} }});
        await hooks["chat.message"]({call}, {{ message: {{ id: "1" }}, parts: [{{ type: "text", text: "Go." }}] }});
        await hooks["tool.execute.before"]({call}, {arguments});
        fs.writeFileSync("src/a.ts", {BAD:?});
        const result = {{ output: "" }};
        await hooks["tool.execute.after"]({after}, result);
        console.log(result.output);"#
    );
    let note = project.write("../turn.mjs", script).shell("node ../turn.mjs");
    assert!(note.contains("src/a.ts:1"), "{note}");
}

#[needs(TypeScript7)]
#[test]
fn pis_extension_still_gets_a_note() {
    let project = harbour();
    wire(&project);
    project.write("src/a.ts", GOOD).write("../extension.mts", project.read(".pi/extensions/lspsteer.ts"));
    let call = json!({"toolName": "write", "toolCallId": "1", "input": {"path": "src/a.ts"}, "content": []});
    let script = format!(
        r#"import fs from "node:fs";
        import extension from "./extension.mjs";
        const handlers = {{}};
        extension({{ on: (type, handler) => (handlers[type] = handler), registerCommand() {{}} }});
        const context = {{ cwd: process.cwd(), sessionManager: {{ getSessionId: () => "one" }} }};
        const send = (type, event) => handlers[type]({{ type, ...event }}, context);
        await send("before_agent_start", {{ prompt: "Go." }});
        await send("tool_call", {call});
        fs.writeFileSync("src/a.ts", {BAD:?});
        console.log((await send("tool_result", {call})).content[0].text);"#
    );
    let note =
        project.write("../turn.mjs", script).shell("(cd ..; tsc --noCheck extension.mts); node ../turn.mjs");
    assert!(note.contains("src/a.ts:1"), "{note}");
}

#[test]
fn each_harnesss_mcp_command_still_serves_tools() {
    let project = Project::new(PROGRAM);
    wire(&project);
    let usual =
        [".mcp.json", ".cursor/mcp.json", ".gemini/settings.json", ".kimi-code/mcp.json", ".pi/mcp.json"];
    let others = [(".codex/config.toml", "mcp_servers"), ("opencode.json", "mcp")];
    for (file, key) in usual.map(|file| (file, "mcpServers")).into_iter().chain(others) {
        let entry = &parsed(&project, file)[key]["lspsteer"];
        let words = [&entry["command"], &entry["args"]]
            .into_iter()
            .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
            .filter_map(|word| Some(word.as_str()?.replace("${workspaceFolder}", project.root.as_str())));
        let words: Vec<_> = words.collect();
        let mut client = McpClient::spawn(project.command(&words[0]).args(&words[1..])).initialized();
        assert!(client.request("tools/list", json!({}))["result"]["tools"][0]["name"].is_string(), "{file}");
    }
}

#[test]
fn init_knows_what_it_wrote_then() {
    let project = Project::new(PROGRAM);
    let paths = wire(&project);
    project.lspsteer(&["init", "--remove"]).succeeded();
    // Its hooks are shared by all of a user's projects, so they go only when it is named.
    project.lspsteer(&["init", "--remove", "--kimi"]).succeeded();
    for path in paths.iter().filter(|path| path.exists()) {
        assert!(!project.read(path).contains("lspsteer"), "{path} is still wired");
    }
}
