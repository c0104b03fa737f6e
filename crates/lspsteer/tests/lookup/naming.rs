//! Naming a symbol loosely, and reading a long answer.

use lspsteer_testkit::mcp::McpClient;
use lspsteer_testkit::needs;
use lspsteer_testkit::project::assert_has;
use lspsteer_testkit::tools::Tool;
use serde_json::json;

use crate::{project, typescript_project};

#[needs(TypeScript7)]
#[test]
fn a_name_is_narrowed_by_its_container_its_file_or_its_line() {
    let cart = "export class Cart {\n  total(tax: number) { return Math.round(tax); }\n}\nexport function findUser(tax: string) { return tax; }\n";
    let order = "export class Order {\n  total() { return \"none\"; }\n}\n";
    let project = typescript_project(&[("cart.ts", cart), ("order.ts", order)]);
    let mut client = McpClient::start(&project);
    let mut hover = |arguments| client.call("lsp_hover", arguments);
    assert_eq!(
        hover(json!({"symbol": "total"})),
        "2 symbols are named `total`. Ask again with the file and line of one:\n\
         cart.ts\n  2:3 Cart.total: total(tax: number)\norder.ts\n  2:3 Order.total: total()"
    );
    for narrowed in [
        json!({"symbol": "Order.total"}),
        json!({"symbol": "total()", "file": "order.ts"}),
        json!({"file": "order.ts", "line": 2}),
    ] {
        assert_eq!(hover(narrowed), "`total` at order.ts:2:3\n  (method) Order.total(): string");
    }
    assert_has(&hover(json!({"symbol": "tax"})), &["2 symbols are named `tax`"]);
    assert_has(
        &hover(json!({"symbol": "tax", "file": "cart.ts", "line": 5})),
        &["tax: string", "the one on line 4"],
    );
    assert_has(&hover(json!({"symbol": "Math.round"})), &["Math.round(x: number): number"]);
    assert_has(
        &hover(json!({"symbol": "find_usr"})),
        &["No `find_usr` was found. The nearest names:", "findUser(tax: string)"],
    );
    assert_has(&hover(json!({"symbol": "Order.sum"})), &["No `Order.sum`", "Order.total"]);
    assert_eq!(hover(json!({"symbol": "zzz"})), "No `zzz` was found. No declaration has a name like it.");

    project.write("order.ts", order.replace("\"none\"", "true"));
    assert_has(&hover(json!({"symbol": "Order.total"})), &["total(): boolean"]);
}

#[needs(TypeScript7)]
#[test]
fn a_required_name_and_overloads_are_one_symbol_each() {
    let files = [
        ("a.js", "function tide() {}\nmodule.exports = { tide };\n"),
        ("b.js", "const { tide } = require(\"./a\");\ntide();\n"),
        ("c.js", "require(\"./a\").tide();\n"),
        (
            "d.ts",
            "export function ebb(a: string): void;\nexport function ebb(a: number): void;\nexport function ebb(a: unknown) {}\n",
        ),
    ];
    let project = project(Tool::TypeScript7, &files);
    let mut client = McpClient::start(&project);
    assert_has(
        &client.call("lsp_references", json!({"symbol": "tide"})),
        &["5 references to `tide` in 3 files"],
    );
    assert_has(
        &client.call("lsp_signature", json!({"symbol": "ebb"})),
        &["ebb(a: string): void\n  ebb(a: number): void"],
    );
}

#[needs(TypeScript7)]
#[test]
fn a_long_answer_is_cut_and_the_offset_gives_the_rest() {
    let source =
        format!("export function tick() {{}}\n{}", "tick(); // one of very many calls\n".repeat(299));
    let project = typescript_project(&[("clock.ts", &source)]);
    let mut client = McpClient::start(&project);
    let (mut offset, mut lines) = (Some(0), Vec::new());
    while let Some(from) = offset {
        let page = client.call("lsp_references", json!({"symbol": "tick", "offset": from}));
        assert!(page.starts_with("300 references") && page.len() <= 6_000, "{page}");
        lines.extend(
            page.lines().filter_map(|line| line.strip_prefix("  ")?.split(':').next()?.parse::<u32>().ok()),
        );
        offset = page
            .split_once("`offset: ")
            .map(|(_, rest)| rest.trim_end_matches(['`', '.']).parse::<u32>().unwrap());
    }
    assert_eq!(lines, (1..=300).collect::<Vec<_>>());
}
