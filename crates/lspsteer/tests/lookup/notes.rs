//! The types and the quick fix that a note gives at an error.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, assert_has};
use lspsteer_testkit::tools::Tool;

use crate::crlf;
use crate::programs::{GO, PYTHON, RUST, TYPESCRIPT};

/// Adds a file, and gives the type lines of its errors, one string for each error.
fn types(project: &Project, path: &str, text: &str) -> Vec<String> {
    project.write(path, crlf(text));
    let report = project.check(&[]);
    assert_eq!(report["verdict"], "errors", "{report:#}");
    let lines = |finding: &serde_json::Value| {
        let lines = finding["types"].as_array().into_iter().flatten();
        lines.map(|line| line.as_str().unwrap()).collect::<Vec<_>>().join("\n")
    };
    report["introduced"].as_array().unwrap().iter().map(lines).collect()
}

fn typescript(tool: Tool) {
    let project = TYPESCRIPT.project(tool);
    let remote = "import { Berth } from \"./berth\";\nexport type Boat = { size: number };\n\
        export async function findBerth(id: string): Promise<Berth> { return new Berth(); }\n\
        export async function findBoat(): Promise<Boat | undefined> { return; }\n";
    project.write("remote.ts", remote).commit();
    let source = "import { findBerth, findBoat } from \"./remote\";\nimport { locate } from \"./berth\";\n\
        const berth = findBerth(\"é\");\n\"🍜\" + berth.depth;\nfindBoat().size;\nlocate(\"é\", 1).fees;\nlocate(1, 2);\nvoid tide;\n";
    let found = types(&project, "new.ts", source);
    assert_has(
        &found[0],
        &[
            "calls: findBerth(id: string): Promise<Berth>\ntype: Berth { depth: number; fee(nights: number): number }",
        ],
    );
    assert_has(&found[1], &["type: Boat { size: number }"]);
    assert_has(&found[2], &["type: Berth { fee(nights: number): number; depth: number }"]);
    assert_eq!(found[3], "calls: locate(port: string, size: number): Berth");
    assert_eq!(found[4], "quick fix: Update import from \"./berth\"");
}

#[needs(TypeScript7)]
#[test]
fn typescript_7() {
    typescript(Tool::TypeScript7);
}

#[needs(TypeScript6)]
#[test]
fn typescript_6() {
    typescript(Tool::TypeScript6);
}

#[needs(TypeScript7)]
#[test]
fn a_call_with_too_few_arguments_is_not_about_the_call_around_it() {
    let project = TYPESCRIPT.project(Tool::TypeScript7);
    let source = "import { locate } from \"./berth\";\nString(locate(\"é\"));\n";
    assert_eq!(types(&project, "new.ts", source), ["calls: locate(port: string, size: number): Berth"]);
}

#[needs(TypeScript7)]
#[test]
fn two_possible_imports_are_no_clear_fix() {
    let project = TYPESCRIPT.project(Tool::TypeScript7);
    project.write("sea.ts", "export const tide = 3;\n").commit();
    assert_eq!(types(&project, "new.ts", "export const level = tide;\n"), [""]);
}

#[needs(Pyright)]
#[test]
fn pyright() {
    let project = PYTHON.project(Tool::Pyright);
    project
        .write(
            "remote.py",
            "from berth import Berth\nasync def find(id: str) -> Berth:\n    return Berth()\n",
        )
        .commit();
    let source = "from berth import locate\nfrom remote import find\nberth = find(\"é\")\nprint(\"🍜\", berth.depth)\n\
        other = locate(\"é\", 1)\nother.dept\nlocate(\"é\")\n";
    let found = types(&project, "new.py", source);
    assert_has(&found[0], &["calls: find(id: str) -> ", "type: Berth { depth: int; fee("]);
    assert_eq!(
        found[1..],
        [
            "type: Berth { depth: int; fee(nights: int) -> int }",
            "calls: locate(port: str, size: int) -> Berth"
        ]
    );
}

#[needs(Pyright)]
#[test]
fn a_built_in_class_gets_no_signature_and_a_method_of_its_name_does() {
    let project = PYTHON.project(Tool::Pyright);
    let source = "class Tide:\n    def set(self, hour: int) -> None: ...\nset(1)\nTide().set(\"é\")\n";
    assert_eq!(types(&project, "new.py", source), ["", "calls: set(hour: int) -> None"]);
}

#[needs(Go)]
#[test]
fn gopls() {
    let project = GO.project(Tool::Go);
    let source = "package harbor\n\nfunc moor(berth Berth) {\n\t_ = berth.fees\n\tlocate(\"é\")\n\t_ = utf8.UTFMax\n}\n";
    assert_eq!(
        types(&project, "new.go", source),
        [
            "type: Berth { fee(nights int) int; depth: int }\nin: func moor(berth Berth)",
            "calls: locate(port string, size int) Berth\nin: func moor(berth Berth)",
            "in: func moor(berth Berth)\nquick fix: Add import: \"unicode/utf8\"",
        ]
    );
}

#[needs(Go)]
#[test]
fn members_of_members_are_left_out() {
    let project = GO.project(Tool::Go);
    let source = "package harbor\n\ntype Quay struct{ berth Berth }\n\nvar _ = Quay{}.dept\n";
    assert_eq!(types(&project, "new.go", source), ["type: members { berth: Berth }"]);
}

#[needs(RustAnalyzer)]
#[test]
fn rust_analyzer() {
    let project = RUST.project(Tool::RustAnalyzer);
    project.lspsteer(&["hover", "locate"]).succeeded();
    let source = "use crate::berth::locate;\npub fn clearance() -> usize {\n    locate(\"é\", 1).dept\n}\n";
    assert_has(
        &types(&project, "src/port.rs", source)[0],
        &["type: Berth { depth: usize; fee(", "in: pub fn clearance() -> usize"],
    );
}
