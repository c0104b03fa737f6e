//! Renames are complete across subprojects, and are written whole or not at all.

use lspsteer_testkit::mcp::McpClient;
use lspsteer_testkit::needs;
use lspsteer_testkit::project::{assert_has, run};
use lspsteer_testkit::tools::Tool;
use serde_json::json;

use crate::programs::TYPESCRIPT;
use crate::{TSCONFIG, crlf, project};

const MONOREPO: &[(&str, &str)] = &[
    ("core/tsconfig.json", TSCONFIG.1),
    ("core/tide.ts", "\u{feff}export function tide() { return 1; }\n"),
    ("core/index.ts", "\u{feff}export { tide } from \"./tide\";\n"),
    ("app/tsconfig.json", TSCONFIG.1),
    (
        "app/main.ts",
        "import { tide } from \"../core\";\nexport const api = { tide };\napi.tide();\ntide(); // a tide\n",
    ),
    ("app/namesake.ts", "const tide = 1;\nexport default tide;\n"),
    ("tool/tsconfig.json", TSCONFIG.1),
    (
        "tool/run.ts",
        "import * as core from \"../core\";\nimport { tide as ebb } from \"../core/tide\";\ncore.tide() + ebb();\n",
    ),
];

fn rename_across_tsconfigs(tool: Tool) {
    let project = project(tool, MONOREPO);
    project.shell("chmod 755 tool/run.ts");
    let mut client = McpClient::start(&project);
    let references = client.call("lsp_references", json!({"symbol": "tide", "file": "core"}));
    assert_has(&references, &["core/index.ts\n  1:10 ", "app/main.ts", "  4:1 tide();", "  3:6 core.tide()"]);
    assert!(!references.contains("namesake"), "{references}");

    client.call("lsp_restart", json!({}));
    let applied = client
        .call("lsp_rename", json!({"symbol": "tide", "file": "core", "new_name": "flood", "apply": true}));
    assert_has(&applied, &["applied to 4 files", "`tide` stays in", "lspsteer: clean"]);
    for (path, text) in [
        ("core/tide.ts", "\u{feff}export function flood() { return 1; }\n"),
        ("core/index.ts", "\u{feff}export { flood } from \"./tide\";\n"),
        (
            "app/main.ts",
            "import { flood } from \"../core\";\nexport const api = { tide: flood };\napi.tide();\nflood(); // a tide\n",
        ),
        (
            "tool/run.ts",
            "import * as core from \"../core\";\nimport { flood as ebb } from \"../core/tide\";\ncore.flood() + ebb();\n",
        ),
    ] {
        assert_eq!(project.read(path), crlf(text));
    }
    project.shell("test -x tool/run.ts");

    client.call("lsp_restart", json!({}));
    let moved = client
        .call("lsp_rename", json!({"file": "core/tide.ts", "new_path": "core/flood.ts", "apply": true}));
    assert_has(&moved, &["applied to 3 files", "lspsteer: clean"]);
}

#[needs(TypeScript7)]
#[test]
fn a_cold_typescript_7_renames_across_tsconfigs() {
    rename_across_tsconfigs(Tool::TypeScript7);
}

#[needs(TypeScript6)]
#[test]
fn a_cold_typescript_6_renames_across_tsconfigs() {
    rename_across_tsconfigs(Tool::TypeScript6);
}

#[needs(Pyright)]
#[test]
fn a_python_rename_reaches_another_subproject() {
    let files = [
        ("core/pyrightconfig.json", "{}"),
        ("core/tides.py", "__all__ = [\"tide\"]\ndef tide() -> int:\n    return 1\n"),
        ("app/pyrightconfig.json", r#"{"extraPaths": ["../core"]}"#),
        ("app/main.py", "import tides\nfrom tides import tide\nprint(tide(), tides.tide())\n"),
    ];
    let project = project(Tool::Pyright, &files);
    let mut client = McpClient::start(&project);
    assert_has(
        &client.call("lsp_references", json!({"symbol": "tide"})),
        &["5 references to `tide` in 2 files"],
    );
    assert_has(
        &client.call("lsp_rename", json!({"symbol": "tide", "new_name": "flood", "apply": true})),
        &["lspsteer: clean"],
    );
    assert_eq!(
        project.read("app/main.py"),
        crlf("import tides\nfrom tides import flood\nprint(flood(), tides.flood())\n")
    );
}

#[needs(TypeScript7)]
#[test]
fn uses_through_another_packages_build_output_are_found_and_renamed() {
    let files = [
        (".gitignore", "node_modules\ndist\n"),
        ("core/package.json", r#"{"name": "core", "types": "dist/index.d.ts"}"#),
        ("core/tsconfig.json", r#"{"include": ["src"]}"#),
        ("core/src/tide.ts", "export function tide() { return 1; }\n"),
        ("core/dist/index.d.ts", "export declare function tide(): number;\n"),
        ("app/tsconfig.json", TSCONFIG.1),
        (
            "app/main.ts",
            "import * as core from \"core\";\nimport { tide } from \"core\";\ntide() + core.tide();\n",
        ),
    ];
    let project = project(Tool::TypeScript7, &files);
    project.shell("mkdir node_modules && ln -s ../core node_modules/core");
    let mut client = McpClient::start(&project);
    for place in [json!({"symbol": "tide"}), json!({"symbol": "tide", "file": "app/main.ts"})] {
        assert_has(&client.call("lsp_references", place.clone()), &["4 references to `tide` in 2 files"]);
        assert_has(&client.call("lsp_definition", place), &["core/src/tide.ts:1:17"]);
    }
    let applied = client.call("lsp_rename", json!({"symbol": "tide", "new_name": "flood", "apply": true}));
    assert_has(&applied, &["applied to 2 files", "core/dist/index.d.ts, keep `tide` until they are rebuilt"]);
    assert_eq!(project.read("app/main.ts"), crlf(&files[6].1.replace("tide", "flood")));
}

#[needs(TypeScript7)]
#[test]
fn the_diff_is_what_applying_would_do() {
    let project = TYPESCRIPT.project(Tool::TypeScript7);
    for change in [["locate", "find"], ["berth.ts", "lib/quay.ts"]] {
        let rename = |flag| project.lspsteer(&["rename", change[0], change[1], flag]).succeeded();
        let diff = rename("--json").json()["diff"].as_str().unwrap().to_owned();
        run(project.command("git").args(["apply", "--index"]), diff).succeeded();
        let patched = project.shell("git write-tree; git reset -q --hard");
        rename("--apply");
        assert_eq!(project.shell("git add -A; git write-tree; git reset -q --hard"), patched);
    }
}

#[needs(TypeScript7)]
#[test]
fn an_edit_that_fails_part_way_leaves_every_file_as_it_was() {
    let project = TYPESCRIPT.project(Tool::TypeScript7);
    let mut client = McpClient::start(&project);
    // Not even root can create this name, and by then the importer has been replaced.
    let too_long = format!("quay/{}.ts", "z".repeat(300));
    let failed =
        client.try_call("lsp_rename", json!({"file": "berth.ts", "new_path": too_long, "apply": true}));
    assert_has(&failed.unwrap_err(), &["cannot write quay/zzz", "every file is as it was"]);

    project.shell("chmod a-w port.ts");
    let rename = json!({"symbol": "locate", "new_name": "find", "apply": true});
    assert_has(&client.try_call("lsp_rename", rename).unwrap_err(), &["port.ts is read-only"]);
    assert_eq!(project.shell("git status --porcelain; ls -A"), ".git\nberth.ts\nport.ts\ntsconfig.json\n");
}

#[needs(TypeScript7)]
#[test]
fn nothing_outside_the_project_is_edited() {
    let project = TYPESCRIPT.project(Tool::TypeScript7);
    project.shell("mv port.ts .. && ln -s ../port.ts port.ts && ln -s .. up");
    let mut client = McpClient::start(&project);
    for arguments in [
        json!({"symbol": "locate", "new_name": "find", "apply": true}),
        json!({"symbol": "length", "new_name": "size", "apply": true}),
        json!({"file": "berth.ts", "new_path": "up/berth.ts", "apply": true}),
    ] {
        assert_has(&client.try_call("lsp_rename", arguments).unwrap_err(), &["outside the project"]);
    }
    assert_eq!(project.read("../port.ts"), crlf(TYPESCRIPT.user.1));
    assert_eq!(project.read("berth.ts"), crlf(TYPESCRIPT.library.1));
}

#[needs(TypeScript7)]
#[test]
fn a_rename_that_may_be_incomplete_is_shown_but_not_applied() {
    let project = TYPESCRIPT.project(Tool::TypeScript7);
    project.write("Map.vue", "<script>import { locate } from './berth';</script>\n").commit();
    let output = project.lspsteer(&["rename", "locate", "find", "--apply"]);
    assert_has(
        &output.stdout,
        &["Partial answer.", "Nothing was written", "Not searched: Map.vue", "+++ b/port.ts"],
    );
    assert_eq!((output.status, project.shell("git status --porcelain")), (3, String::new()));
}

#[needs(TypeScript7)]
#[test]
fn an_applied_edit_returns_what_it_broke() {
    let project = TYPESCRIPT.project(Tool::TypeScript7);
    let output = project.lspsteer(&["rename", "locate", "tide", "--apply"]);
    assert_has(&output.stdout, &["applied to 2 files", "new errors", "berth.ts:11:17"]);
    assert_eq!(output.status, 1);
}
