//! Every look-up against each real server, on one small program with CRLF and non-ASCII text.

use lspsteer_testkit::mcp::McpClient;
use lspsteer_testkit::needs;
use lspsteer_testkit::project::{Project, assert_has};
use lspsteer_testkit::tools::Tool;
use serde_json::json;

use crate::crlf;
use crate::programs::{GO, PYTHON, Program, RUST, TYPESCRIPT};

impl Program {
    /// The column of `text` on line 3 of the user's file, in characters.
    fn column(&self, text: &str) -> usize {
        self.user.1.lines().nth(2).unwrap().split(text).next().unwrap().chars().count() + 1
    }

    /// What every server can do. It leaves the files as they were.
    fn exercise(&self, project: &Project) -> McpClient {
        let ((library, _), (user, _)) = (self.library, self.user);
        let column = self.column("locate");
        let mut client = McpClient::start(project);

        let references = client.call("lsp_references", json!({"symbol": "locate"}));
        assert_has(
            &references,
            &[
                "references to `locate` in 2 files",
                "definition: ",
                &format!("  3:{column} "),
                "locate(\"é\", 2)",
            ],
        );
        let callers = client.call("lsp_references", json!({"symbol": "Berth.fee", "kind": "callers"}));
        assert_has(&callers, &["1 call of `fee` in 1 file", user, "in clearance: ", "berth.fee(größe)"]);
        let callees = client.call("lsp_references", json!({"symbol": "clearance", "kind": "callees"}));
        assert_has(&callees, &[library, "locate(port", "fee("]);

        for place in [json!({"symbol": "locate"}), json!({"file": user, "line": 3, "column": column})] {
            assert_has(
                &client.call("lsp_hover", place.clone()),
                &["locate(", "port", "Berth", "Trouve le poste à quai."],
            );
            assert_has(
                &client.call("lsp_definition", place),
                &["1 definition of `locate`", library, "locate(port", "Berth"],
            );
        }
        assert_has(&client.call("lsp_hover", json!({"symbol": "größe"})), &["`größe` at", user]);
        let of_type = client
            .call("lsp_definition", json!({"file": user, "line": 4, "symbol": "berth", "kind": "type"}));
        assert_has(&of_type, &[library, "Berth", "depth"]);

        let outline = client.call("lsp_symbols", json!({"file": library}));
        assert_has(&outline, &["Berth", "depth", "fee(", "locate(port"]);
        assert_has(
            &client.call("lsp_symbols", json!({"query": "clear"})),
            &["1 declaration", user, "clearance()"],
        );

        let second = json!({"file": user, "line": 3, "column": self.column("2)")});
        assert_has(&client.call("lsp_signature", second), &["locate(port", "active parameter: size"]);
        assert_has(&client.call("lsp_signature", json!({"symbol": "locate"})), &["locate(", "size"]);
        assert_has(
            &client.call("lsp_complete", json!({"file": user, "line": 4, "symbol": "berth."})),
            &["  depth: ", "  fee("],
        );
        assert_has(
            &client.call("lsp_complete", json!({"file": user, "line": 4, "symbol": "grö"})),
            &["  größe"],
        );
        assert_has(
            &client.call("lsp_complete", json!({"file": user, "line": 4, "symbol": "berth.dep"})),
            &["1 completion", "  depth"],
        );

        let diff = client.call("lsp_rename", json!({"symbol": "locate", "new_name": "repère"}));
        assert_has(&diff, &["2 files would change", &format!("+++ b/{user}"), "repère(\"é\", 2)"]);
        assert_eq!(project.shell("git status --porcelain"), "");
        for (old, new) in [("locate", "repère"), ("repère", "locate")] {
            let applied = client.call("lsp_rename", json!({"symbol": old, "new_name": new, "apply": true}));
            assert_has(&applied, &["applied to 2 files", "lspsteer: clean"]);
            for (path, text) in [self.library, self.user] {
                assert_eq!(project.read(path), crlf(&text.replace("locate", new)));
            }
        }
        client
    }

    fn assert_implementations(&self, client: &mut McpClient) {
        let found = client.call("lsp_definition", json!({"symbol": "Priced", "kind": "implementations"}));
        assert_has(&found, &["implementation", self.library.0, "Berth"]);
    }

    /// Adds `line` above line 4, then lists, shows and applies the action whose title has `title`.
    fn apply_action(&self, project: &Project, client: &mut McpClient, line: &str, title: &str) -> String {
        let (user, text) = self.user;
        let mut lines: Vec<_> = text.split('\n').collect();
        lines.insert(3, line);
        project.write(user, crlf(&lines.join("\n")));
        assert_has(&client.call("lsp_code_action", json!({"file": user, "line": 4})), &[title]);
        assert_has(
            &client.call("lsp_code_action", json!({"file": user, "line": 4, "action": title})),
            &["@@", "would change"],
        );
        let applied =
            client.call("lsp_code_action", json!({"file": user, "line": 4, "action": title, "apply": true}));
        assert_has(&applied, &["applied to 1 file", "lspsteer: clean"]);
        let edited = project.read(user);
        assert_eq!(edited.matches('\n').count(), edited.matches("\r\n").count());
        edited
    }

    fn assert_cannot_move(&self, project: &Project, client: &mut McpClient) {
        let moved =
            client.call("lsp_rename", json!({"file": self.library.0, "new_path": "quay", "apply": true}));
        assert_has(&moved, &["cannot update importers", "Move the file yourself"]);
        assert!(project.root.join(self.library.0).exists());
    }
}

fn typescript(tool: Tool) {
    let project = TYPESCRIPT.project(tool);
    let mut client = TYPESCRIPT.exercise(&project);
    TYPESCRIPT.assert_implementations(&mut client);
    assert_has(
        &TYPESCRIPT.apply_action(&project, &mut client, "  void tide;", "Update import"),
        &["{ locate, tide }"],
    );
    let moved =
        client.call("lsp_rename", json!({"file": "berth.ts", "new_path": "quai é/berth.ts", "apply": true}));
    assert_has(&moved, &["quai é/berth.ts (moved from berth.ts)", "lspsteer: clean"]);
    assert_has(&project.read("port.ts"), &["from \"./quai é/berth\";\r\n"]);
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

#[needs(Pyright)]
#[test]
fn pyright() {
    let project = PYTHON.project(Tool::Pyright);
    let mut client = PYTHON.exercise(&project);
    let implementations =
        client.call("lsp_definition", json!({"symbol": "Berth", "kind": "implementations"}));
    assert_eq!(
        implementations,
        "pyright cannot find implementations. Ask for references, which include them."
    );
    assert_has(
        &client.call("lsp_code_action", json!({"file": "port.py", "line": 4})),
        &["offers no quick fix"],
    );
    PYTHON.assert_cannot_move(&project, &mut client);
}

#[needs(Go)]
#[test]
fn gopls() {
    let project = GO.project(Tool::Go);
    let mut client = GO.exercise(&project);
    GO.assert_implementations(&mut client);
    assert_has(
        &GO.apply_action(&project, &mut client, "\t_ = utf8.UTFMax", "Add import"),
        &["import \"unicode/utf8\""],
    );
    GO.assert_cannot_move(&project, &mut client);
}

#[needs(RustAnalyzer)]
#[test]
fn rust_analyzer() {
    let project = RUST.project(Tool::RustAnalyzer);
    let mut client = RUST.exercise(&project);
    RUST.assert_implementations(&mut client);
    assert_has(
        &RUST.apply_action(&project, &mut client, "    tide();", "Import"),
        &["use crate::berth::{locate, tide};"],
    );
    let moved =
        client.call("lsp_rename", json!({"file": "src/berth.rs", "new_path": "src/quay.rs", "apply": true}));
    assert_has(&moved, &["applied to 3 files", "lspsteer: clean"]);
    assert_eq!(project.read("src/lib.rs"), "pub mod quay;\r\npub mod port;\r\n");
}
