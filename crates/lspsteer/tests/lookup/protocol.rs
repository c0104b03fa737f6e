//! The MCP server as harnesses meet it: handshakes, the tool list, bad arguments, roots and exits.

use lspsteer_testkit::mcp::McpClient;
use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, assert_has, run};
use lspsteer_testkit::tools::Tool;
use serde_json::{Value, json};

use crate::{PROGRAM, typescript_project};

const SOURCE: (&str, &str) = ("src/a.ts", "export const depth = 1;\n");

fn tools(client: &mut McpClient, is_wanted: fn(&Value) -> bool) -> Vec<String> {
    let list = client.request("tools/list", json!({}));
    let wanted = list["result"]["tools"].as_array().unwrap().iter().filter(|tool| is_wanted(tool));
    wanted.map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_tool_list_is_small_and_only_two_tools_write() {
    let project = Project::new(PROGRAM);
    let mut client = McpClient::start(&project);
    let bytes = client.request("tools/list", json!({})).to_string().len();
    assert!(bytes <= 7_000, "tools/list has {bytes} bytes");
    assert_eq!(tools(&mut client, |_| true).len(), 13);
    let writing = tools(&mut client, |tool| tool["annotations"]["readOnlyHint"] != true);
    assert_eq!(writing, ["lsp_rename", "lsp_code_action"]);
}

#[test]
fn a_setting_leaves_only_the_steering_tools() {
    let project = Project::new(PROGRAM);
    project.write("lspsteer.toml", "mcp_tools = \"steering\"\n");
    let mut client = McpClient::start(&project);
    assert_eq!(tools(&mut client, |_| true), ["typecheck_scope", "get_diagnostics", "lspsteer_status"]);
    let refused = client.request("tools/call", json!({"name": "lsp_rename"}));
    assert_has(refused["error"]["message"].as_str().unwrap(), &["no tool `lsp_rename`", "typecheck_scope"]);
}

#[needs(TypeScript7)]
#[test]
fn every_request_that_a_harness_sent_is_answered() {
    let project = typescript_project(&[SOURCE]);
    for harness in ["claude", "codex", "gemini", "kimi", "opencode", "pi"] {
        let recording =
            project.read(format!("{}/../../fixtures/mcp/{harness}.json", env!("CARGO_MANIFEST_DIR")));
        let mut client = McpClient::spawn(project.command(PROGRAM).arg("mcp"));
        for message in serde_json::from_str::<Vec<Value>>(&recording).unwrap() {
            client.send(&message);
            let (Some(method), Some(id)) = (message["method"].as_str(), message.get("id")) else { continue };
            let result = &client.reply_to(id)["result"];
            let is_right = match method {
                "server/discover" => result["supportedVersions"].is_array(),
                "initialize" => result["protocolVersion"] == message["params"]["protocolVersion"],
                "tools/list" => result["tools"][0]["name"] == "typecheck_scope",
                _ => result["content"][0]["text"].is_string(),
            };
            assert!(is_right, "{harness}: {method} gave {result}");
        }
        assert!(client.close().success(), "{harness}");
    }
}

#[needs(TypeScript7)]
#[test]
fn the_newest_protocol_needs_no_handshake() {
    let project = typescript_project(&[SOURCE]);
    let mut client = McpClient::spawn(project.command(PROGRAM).arg("mcp"));
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let call = json!({"name": "lsp_hover", "arguments": {"symbol": "depth"}, "_meta": meta});
    assert_has(&client.request("tools/call", call).to_string(), &["const depth: 1"]);
    assert_eq!(client.request("no/such", json!({"_meta": meta}))["error"]["code"], -32601);
}

#[needs(McpSdk, TypeScript7)]
#[test]
fn the_official_client_lists_and_calls_tools() {
    let (project, sdk) = (typescript_project(&[SOURCE]), Tool::McpSdk.installed());
    let script = r#"
        const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
        const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
        (async () => {
            const client = new Client({ name: "test", version: "1" });
            await client.connect(new StdioClientTransport({ command: "lspsteer", args: ["mcp"], env: process.env }));
            const { tools } = await client.listTools();
            const call = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;
            const hover = await call("lsp_hover", { symbol: "depth" });
            require("fs").writeFileSync("src/b.ts", "export const name: string = 1;");
            console.log(JSON.stringify({ tools: tools.length, hover, note: await call("typecheck_scope", { wait_ms: 50000 }) }));
            await client.close();
        })();"#;
    let mut node = project.command("node");
    let seen = run(node.args(["-e", script]).env("NODE_PATH", sdk.folder.join("node_modules")), "")
        .succeeded()
        .json();
    assert_eq!(seen["tools"], 13);
    assert_has(&seen.to_string(), &["const depth: 1", "src/b.ts:1:14 ts2322"]);
}

#[needs(TypeScript7)]
#[test]
fn a_bad_argument_is_told_what_to_send() {
    let project = typescript_project(&[SOURCE, ("notes.md", "x")]);
    let mut client = McpClient::start(&project);
    for (tool, arguments, expected) in [
        ("lsp_hover", json!({}), r#"send, for example, {"symbol""#),
        (
            "lsp_hover",
            json!({"file": "src/a.ts", "line": 0}),
            "`line` must be a whole number, counted from 1",
        ),
        ("lsp_hover", json!({"file": "src/a.ts", "line": 9}), "its lines are 1 to 1"),
        ("lsp_hover", json!({"file": "a.ts", "line": 1}), "did you mean src/a.ts?"),
        ("lsp_hover", json!({"file": "../a.ts", "line": 1}), "outside this project"),
        ("lsp_symbols", json!({"file": "notes.md"}), "no language server reads notes.md"),
        ("lsp_references", json!({"symbol": "depth", "kind": "uses"}), "one of references, callers, callees"),
        ("lsp_rename", json!({"symbol": "depth"}), "send `new_name`"),
        ("lsp_rename", json!({"symbol": "depth", "new_name": "a b"}), "give one identifier"),
        (
            "typecheck_scope",
            json!({"contents": "x"}),
            "it takes file, changedRanges, since, content, wait_ms",
        ),
        ("typecheck_scope", json!({"content": "x"}), "need `file`"),
        ("typecheck_scope", json!({"file": "src/a.ts", "changedRanges": [[3, 1]]}), "start <= end"),
        ("get_diagnostics", json!({}), "send `file` or `files`"),
    ] {
        assert_has(&client.try_call(tool, arguments).unwrap_err(), &[expected]);
    }
}

#[needs(TypeScript7)]
#[test]
fn a_worktree_is_served_and_another_repository_is_not() {
    let project = typescript_project(&[SOURCE]);
    project.shell("git worktree add -q .claude/worktrees/w && git clone -q . ../other");
    let (worktree, other) = (project.root.join(".claude/worktrees/w"), project.scratch.join("other"));
    let mut client = McpClient::start(&project);
    project.write(worktree.join("src/a.ts"), "export const depth: string = 1;\n");
    let note = client.call("typecheck_scope", json!({"file": worktree, "wait_ms": 120_000}));
    assert_has(&note, &[&format!("In {worktree}:"), "src/a.ts:1:14 ts2322"]);
    assert_has(
        &client.call("typecheck_scope", json!({"wait_ms": 120_000})),
        &["clean", "For another worktree"],
    );
    let refused = client.try_call("get_diagnostics", json!({"file": other.join("src/a.ts")}));
    assert_has(&refused.unwrap_err(), &["outside this project"]);
    assert!(project.lspsteer(&["status", "--json", other.as_str()]).json()["daemon"].is_null());
    run(project.command(PROGRAM).arg("stop").current_dir(&worktree), "").succeeded();
}

#[needs(TypeScript7)]
#[test]
fn the_project_is_found_from_a_subfolder_or_an_unexpanded_root() {
    let project = typescript_project(&[SOURCE]);
    let mut command = project.command(PROGRAM);
    command.args(["mcp", "--root", "${workspaceFolder}"]).current_dir(project.root.join("src"));
    let mut client = McpClient::spawn(&mut command).initialized();
    for file in ["a.ts", "src/a.ts", project.root.join("src/a.ts").as_str()] {
        assert_has(
            &client.call("lsp_hover", json!({"file": file, "line": 1})),
            &["`depth` at src/a.ts:1:14"],
        );
    }
}

#[needs(TypeScript7)]
#[test]
fn from_the_home_folder_only_a_project_that_was_wired_is_served() {
    let project = typescript_project(&[SOURCE]);
    let mut client =
        McpClient::spawn(project.command(PROGRAM).arg("mcp").current_dir(&project.home)).initialized();
    let arguments = json!({"file": project.root.join("src/a.ts"), "symbol": "depth"});
    assert_has(&client.try_call("lsp_hover", arguments.clone()).unwrap_err(), &["home folder", "--root"]);
    assert_eq!(project.daemon_pid(), None);
    project.lspsteer(&["init", "--cursor"]).succeeded();
    assert_has(&client.call("lsp_hover", arguments), &["const depth: 1"]);
}

#[test]
fn the_server_exits_at_the_end_of_input_with_a_call_pending() {
    let project = Project::new(PROGRAM);
    let silent = "[servers.silent]\npath = \"sleep\"\nargs = [\"900\"]\nextensions = [\"quiet\"]\n";
    project.write_user_config(silent).write("a.quiet", "x").commit();
    assert!(McpClient::spawn(project.command(PROGRAM).arg("mcp")).close().success());
    let mut client = McpClient::start(&project);
    let call = json!({"name": "get_diagnostics", "arguments": {"file": "a.quiet", "wait_ms": 600_000}});
    client.send(&json!({"jsonrpc": "2.0", "id": "pending", "method": "tools/call", "params": call}));
    assert_eq!(client.request("ping", json!({}))["result"], json!({}));
    assert!(client.close().success());
}
