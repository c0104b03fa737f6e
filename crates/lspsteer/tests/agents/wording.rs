//! What a note says, and what it leaves out.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, assert_has};
use lspsteer_testkit::tools::Tool;

use crate::session::{Session, harbour};

/// The note after the last file is written again, with one replacement.
fn note(project: &Project, files: &[(&str, &str)], [old, new]: [&str; 2]) -> String {
    files.iter().for_each(|(path, text)| _ = project.write(path, text));
    project.commit();
    project.check(&[]);
    let (session, (path, text)) = (Session::begin(project, "one"), files[files.len() - 1]);
    session.edit(path, &text.replace(old, new)).model
}

fn with_tool(tool: Tool) -> Project {
    Project::new(crate::PROGRAM)
        .with_tool(&tool.installed())
        .with_variable("LSPSTEER_TIMEOUTS_AFTER_EDIT", "60")
}

#[needs(TypeScript7)]
#[test]
fn a_cause_comes_before_what_follows_from_it() {
    let files = [
        ("src/about.ts", "import { posts } from './store';\nexport const count = posts.length;\n"),
        ("src/store.ts", "import { api, query } from './api';\nexport const posts = query(api.all);\n"),
        (
            "src/api.ts",
            "export const api = { all: () => [1] };\nexport declare function query<T>(load: () => T): T;\n",
        ),
    ];
    let note = note(&harbour(), &files, ["all", "list"]);
    assert!(note.find("src/store.ts:2").unwrap() < note.find("src/about.ts:2").unwrap(), "{note}");
}

#[needs(TypeScript7)]
#[test]
fn was_and_now_show_what_differs_and_a_file_that_does_not_name_it_is_waited_for() {
    let keys: String = (0..40).map(|number| format!("column{number}: 1, ")).collect();
    let row = format!(
        "const row = Object.freeze({{ {keys}nickname: 1 }});\nexport function pick(key: keyof typeof row) {{}}\n"
    );
    let project = harbour();
    for number in 0..60 {
        let key = if number == 59 { "nickname" } else { "column1" };
        project.write(
            format!("src/m{number}.ts"),
            format!("import {{ pick }} from './keys';\npick('{key}');\n"),
        );
    }
    let note = note(&project, &[("src/keys.ts", &row)], ["nickname", "displayName"]);
    assert_has(&note, &["src/m59.ts:2", "nickname: 1 });\n  now: ", "displayName: 1 });\n"]);
}

#[needs(TypeScript7)]
#[test]
fn a_new_member_of_an_interface_is_a_cause() {
    let files = [
        ("src/boat.ts", "import type { Hull } from './hull';\nexport const boat: Hull = { size: 1 };\n"),
        ("src/hull.ts", "export interface Hull {\n  size: number;\n}\n"),
    ];
    let note = note(&harbour(), &files, ["}", "  float(depth: number): void;\n}"]);
    assert_has(
        &note,
        &["Hull.float was added in src/hull.ts:3\n  now: float(depth: number): void\nsrc/boat.ts:2"],
    );
}

#[needs(TypeScript7)]
#[test]
fn a_strings_members_and_a_place_on_the_same_line_are_left_out() {
    let files =
        [("src/name.ts", "const word: string = 'a';\nexport const both = word.length + word.length;\n")];
    let note = note(&harbour(), &files, ["length", "given"]);
    assert!(note.ends_with("word.given + word.given;\n  2 times on this line"), "{note}");
}

#[needs(Pyright)]
#[test]
fn one_place_is_one_entry_a_long_signature_keeps_its_parameter_and_an_import_names_its_environment() {
    let options: String = (0..20).map(|number| format!("column_option_{number}: int = 0, ")).collect();
    let fields = format!("def field({options}default: bytes = b'') -> int | float | bytes: ...\n");
    let files = [
        ("pyproject.toml", "[tool.pyright]\n"),
        ("fields.py", &fields),
        ("models.py", "from fields import field\npass\n"),
    ];
    let note =
        note(&with_tool(Tool::Pyright), &files, ["pass", "field(default=False)\nfield().reset\nimport moon"]);
    assert_has(&note, &["…, default: bytes", "(and 2 more here)", "looked for in the environment of "]);
    assert_eq!(note.matches("models.py:3:").count(), 1, "{note}");
}

#[needs(Go)]
#[test]
fn a_go_function_is_a_cause() {
    let files = [
        ("go.mod", "module shop\ngo 1.21\n"),
        ("cart.go", "package shop\nvar Total = Price(1)\n"),
        ("price.go", "package shop\nfunc Price(net int) int { return net }\n"),
    ];
    let note = note(&with_tool(Tool::Go), &files, ["net int", "net int, rate int"]);
    assert_has(&note, &["was: Price(net int) int\n  now: Price(net int, rate int) int\ncart.go:2"]);
}
