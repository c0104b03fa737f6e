//! A rename reaches what a server alone would miss, and spares what is not the project's. A library's members have names.

use lspsteer_testkit::needs;
use lspsteer_testkit::project::assert_has;
use lspsteer_testkit::tools::Tool;

use crate::{project, typescript_project};

#[needs(TypeScript6)]
#[test]
fn a_commonjs_export_is_renamed_with_its_users() {
    let files = [
        ("package.json", "{}"),
        ("users.js", "const getUser = (id) => ({ id });\nmodule.exports = { getUser };\n"),
        ("show.js", "const users = require('./users');\nusers.getUser(1);\n"),
        ("list.js", "const { getUser } = require('./users');\ngetUser(2);\n"),
    ];
    let project = project(Tool::TypeScript6, &files);
    assert_has(&project.lspsteer(&["references", "getUser"]).stdout, &["show.js", "list.js"]);
    project.lspsteer(&["rename", "getUser", "findUser", "--apply"]).succeeded();
    project.shell("grep -q 'const findUser' users.js && node show.js && node list.js");
}

#[needs(Go)]
#[test]
fn every_build_of_a_go_package_is_renamed() {
    let files = [
        ("go.mod", "module harbour\n\ngo 1.22\n"),
        ("port.go", "//go:build !slow\n\npackage harbour\n\ntype Port struct{}\n"),
        ("slow.go", "//go:build slow\n\npackage harbour\n\ntype Port struct{ depth int }\n"),
        (
            "slow_test.go",
            "//go:build slow\n\npackage harbour\n\nvar _ Port\n\nfunc twice(Port int) int { return Port }\n",
        ),
    ];
    let project = project(Tool::Go, &files);
    project.lspsteer(&["rename", "port.go:5:6", "Dock", "--apply"]);
    project.shell("go vet -tags slow ./...");
    assert_has(&project.read("slow_test.go"), &["var _ Dock", "twice(Port int)"]);
}

#[needs(Pyright)]
#[test]
fn a_rename_goes_through_linked_folders_and_spares_an_ignored_copy() {
    let user = "from common.money import rate\n\nn: int = rate()\n";
    let files = [
        (".gitignore", "build\n"),
        (
            "pyrightconfig.json",
            r#"{"executionEnvironments": [{"root": "shop"}, {"root": "till"}, {"root": "."}]}"#,
        ),
        ("common/money.py", "def rate() -> int:\n    return 1\n"),
        ("shop/main.py", user),
        ("till/main.py", user),
        ("build/main.py", user),
    ];
    let project = project(Tool::Pyright, &files);
    project.shell("ln -s ../common shop/common; ln -s ../common till/common");
    project.lspsteer(&["rename", "rate", "ratio", "--apply"]);
    let renamed = ["common/money.py", "shop/main.py", "till/main.py", "build/main.py"];
    assert_eq!(renamed.map(|path| project.read(path).matches("ratio").count()), [1, 2, 2, 0]);
}

#[needs(TypeScript7)]
#[test]
fn a_reserved_word_is_refused_but_for_a_member() {
    let project =
        typescript_project(&[("a.ts", "export function drop() {}\nexport class Cart { remove() {} }\n")]);
    assert_has(&project.lspsteer(&["rename", "drop", "delete", "--apply"]).stderr, &["reserved word"]);
    project.lspsteer(&["rename", "remove", "delete", "--apply"]).succeeded();
    assert_has(&project.read("a.ts"), &["function drop", "{ delete() {} }"]);
}

#[needs(Pyright)]
#[test]
fn a_python_librarys_member_is_found_though_nothing_uses_it() {
    let project = project(Tool::Pyright, &[("pyrightconfig.json", "{}"), ("a.py", "pass\n")]);
    assert_has(&project.lspsteer(&["signature", "json.JSONDecoder.raw_decode"]).stdout, &["idx: int"]);
    assert_has(&project.lspsteer(&["definition", "json.JSONDecoder.raw_decode"]).stdout, &["decoder.py"]);
    assert_has(
        &project.lspsteer(&["hover", "json.JSONDecoder.rawdecode"]).stdout,
        &["most like it", "raw_decode"],
    );
}

#[needs(TypeScript7)]
#[test]
fn a_typescript_librarys_member_is_found_by_its_type() {
    let project = typescript_project(&[
        (".gitignore", "node_modules\n"),
        ("node_modules/wires/index.d.ts", "export declare class Client { stream(patience: number): void }\n"),
        ("a.ts", "import { Client } from 'wires';\nexport const client = new Client();\n"),
    ]);
    for name in ["Client.stream", "wires.Client.stream"] {
        assert_has(&project.lspsteer(&["signature", name]).stdout, &["patience: number"]);
    }
}
