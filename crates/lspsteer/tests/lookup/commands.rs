//! The command-line twins: how they name a place, their JSON and their exit statuses.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{assert_has, run};
use lspsteer_testkit::tools::Tool;
use serde_json::json;

use crate::PROGRAM;
use crate::programs::TYPESCRIPT;

#[needs(TypeScript7)]
#[test]
fn each_command_answers_as_text_and_as_json() {
    let project = TYPESCRIPT.project(Tool::TypeScript7);
    project.write("extra.ts", "export const level = tide;\n");
    for (command, status, outcome, expected) in [
        ("hover Berth.fee", 0, "answered", "fee(nights: number): number"),
        ("hover port.ts:4:16", 0, "answered", "fee(nights: number): number"),
        ("hover fee --file berth.ts --line 2", 0, "answered", "Priced.fee"),
        ("hover fee", 1, "ambiguous", "Priced.fee"),
        ("hover port.ts:4", 1, "ambiguous", "größe"),
        ("hover locat", 1, "not_found", "locate(port"),
        ("definition locate", 0, "answered", "return new Berth();"),
        ("definition berth --file port.ts --type", 0, "answered", "class Berth"),
        ("definition Priced --implementations", 0, "answered", "class Berth"),
        ("references locate --callers", 0, "answered", "in clearance"),
        ("references clearance --callees", 0, "answered", "function locate"),
        ("references locate --offset 2", 0, "answered", "Shown: 3 to 3 of 3."),
        ("symbols berth.ts", 0, "answered", "class Berth"),
        ("symbols LOC", 0, "answered", "function locate"),
        ("signature port.ts:4", 0, "answered", "active parameter: nights"),
        ("complete berth. --file port.ts --line 4", 0, "answered", "depth: number"),
        ("rename port.ts:3:10 size", 0, "answered", "ask again with `--apply`"),
        ("rename --file port.ts --line 2 room", 0, "answered", "+export function room()"),
        ("code-action extra.ts:1", 0, "answered", "1. Add import"),
        ("code-action extra.ts:1 --action 1", 0, "answered", "+import { tide }"),
        ("code-action extra.ts:1 --action nothing --apply", 1, "ambiguous", "Nothing was changed"),
    ] {
        let arguments: Vec<_> = command.split(' ').collect();
        let (text, json) =
            (project.lspsteer(&arguments), project.lspsteer(&[&arguments[..], &["--json"]].concat()));
        assert_eq!(
            (text.status, json.status, &json.json()["outcome"]),
            (status, status, &json!(outcome)),
            "{command}: {text:#?}"
        );
        assert_has(&text.stdout, &[expected]);
    }
    let references = project.lspsteer(&["references", "Berth.depth", "--json"]).json();
    assert_eq!(
        references["items"],
        json!([{"path": "berth.ts", "line": 5, "column": 3, "kind": "definition", "text": "depth = 3;"}])
    );
    assert_eq!(project.lspsteer(&["hover", "missing.ts:1:1"]).status, 2);

    project.shell("mkdir sub");
    let from_below = run(
        project.command(PROGRAM).args(["hover", "../port.ts:2"]).current_dir(project.root.join("sub")),
        "",
    );
    assert_has(&from_below.stdout, &["`clearance` at port.ts:2:17"]);
}

#[needs(TypeScript7)]
#[test]
fn from_a_folder_that_is_no_project_the_file_says_which_one_is_meant() {
    let project = TYPESCRIPT.project(Tool::TypeScript7);
    let from_outside = |command: &str| {
        run(project.command(PROGRAM).args(command.split(' ')).current_dir(&project.scratch), "")
    };
    for command in ["hover project/port.ts:2", "hover clearance --file project"] {
        assert_has(&from_outside(command).succeeded().stdout, &["`clearance` at port.ts:2:17"]);
    }
    from_outside("rename project/berth.ts project/quay.ts --apply").succeeded();
    assert_has(&project.read("port.ts"), &["from \"./quay\""]);
}
