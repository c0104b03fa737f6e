//! The steering tools, with previews of unsaved text.

use lspsteer_testkit::mcp::McpClient;
use lspsteer_testkit::needs;
use lspsteer_testkit::project::assert_has;
use serde_json::json;

use crate::typescript_project;

const WAIT_MS: u32 = 120_000;
const TIDES: &str = "export function tideAt(hour: number): number {\n  return hour;\n}\n";
const FILES: &[(&str, &str)] = &[
    ("tides.ts", TIDES),
    (
        "chart.ts",
        "import { tideAt } from \"./tides\";\nconst port = \"Brest\";\nexport const noon = tideAt(port.length);\n",
    ),
    ("old.ts", "export const old: string = 1;\n"),
];

#[needs(TypeScript7)]
#[test]
fn typecheck_scope_tells_what_broke_since_the_server_started() {
    let project = typescript_project(FILES);
    project.write("earlier.ts", "export const earlier: string = 1;\n");
    let mut client = McpClient::start(&project);
    assert_has(&client.call("typecheck_scope", json!({"wait_ms": WAIT_MS})), &["clean"]);

    project.write("tides.ts", TIDES.replace("hour: number", "hour: number, port: string"));
    let note = client.call("typecheck_scope", json!({"file": "tides.ts", "wait_ms": WAIT_MS}));
    assert_has(
        &note,
        &["1 new error", "chart.ts:3:21 ts2554", "now: tideAt(hour: number, port: string): number"],
    );
    assert!(!note.contains("earlier.ts") && !note.contains("old.ts"), "{note}");

    let ranges = json!({"file": "chart.ts", "changedRanges": [{"start": 3, "end": 3}], "wait_ms": WAIT_MS});
    assert_has(&client.call("typecheck_scope", ranges), &["port: \"Brest\"", "chart.ts:3:21"]);
    assert_has(
        &client.call("typecheck_scope", json!({"since": "head", "wait_ms": WAIT_MS})),
        &["earlier.ts:1:14"],
    );
}

#[needs(TypeScript7)]
#[test]
fn typecheck_scope_is_not_clean_about_a_file_that_nothing_checks() {
    let project = typescript_project(FILES);
    project.write("tsconfig.json", r#"{"compilerOptions": {"types": []}, "files": ["tides.ts"]}"#);
    let note =
        McpClient::start(&project).call("typecheck_scope", json!({"file": "old.ts", "wait_ms": WAIT_MS}));
    assert_has(&note, &["incomplete", "old.ts: it is outside what the project's checker covers"]);
}

#[needs(TypeScript7)]
#[test]
fn the_tree_at_the_servers_start_outlives_the_daemon() {
    let project = typescript_project(FILES);
    project.write("earlier.ts", "export const earlier: string = 1;\n");
    let mut client = McpClient::start(&project);
    assert_has(&client.call("typecheck_scope", json!({"wait_ms": WAIT_MS})), &["clean"]);
    project.lspsteer(&["stop"]).succeeded();
    project.write("later.ts", "export const later: string = 1;\n");
    assert_has(&client.call("typecheck_scope", json!({"wait_ms": WAIT_MS})), &["1 new error", "later.ts:1"]);
}

#[needs(TypeScript7)]
#[test]
fn a_preview_touches_neither_the_disk_nor_the_next_answer() {
    let project = typescript_project(FILES);
    let mut client = McpClient::start(&project);
    let draft = json!({"file": "tides.ts", "content": TIDES.replace("hour: number", "hour: string"), "wait_ms": WAIT_MS});
    assert_has(&client.call("typecheck_scope", draft.clone()), &["tides.ts:2:3 ts2322"]);
    assert_has(&client.call("get_diagnostics", draft), &["tides.ts: 1 error\n  2:3 ts2322"]);
    assert_eq!(project.shell("git status --porcelain"), "");
    assert_has(&client.call("lsp_hover", json!({"symbol": "tideAt"})), &["tideAt(hour: number): number"]);
    assert_has(&client.call("typecheck_scope", json!({"wait_ms": WAIT_MS})), &["clean"]);
}

#[needs(TypeScript7)]
#[test]
fn diagnostics_status_restart_and_the_bug_report() {
    let project = typescript_project(FILES);
    let mut client = McpClient::start(&project);
    let listed = client.call("get_diagnostics", json!({"files": ["old.ts", "chart.ts"], "wait_ms": WAIT_MS}));
    assert_has(&listed, &["old.ts: 1 error\n  1:14 ts2322", "chart.ts: clean"]);
    assert_has(&client.call("lspsteer_status", json!({})), &[project.root.as_str(), "typescript in ."]);

    let server = || project.status()["servers"][0]["pid"].as_u64();
    let before = server().unwrap();
    client.call("lsp_restart", json!({"language": "typescript"}));
    assert_has(&client.call("lsp_hover", json!({"symbol": "tideAt"})), &["tideAt(hour: number)"]);
    assert_ne!(server().unwrap(), before);

    assert_has(&client.call("lsp_export_debug_report", json!({})), &[project.lspsteer_home.as_str()]);
    assert_eq!(project.shell("git status --porcelain"), "");
}
