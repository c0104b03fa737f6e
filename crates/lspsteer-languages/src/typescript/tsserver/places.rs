//! Places in tsserver's form and in LSP's, and the answers that are made of them.
//!
//! A field that is missing stays missing, so that decoding fails later.

use camino::Utf8PathBuf;
use lspsteer_lsp::{items, uri};
use serde_json::{Value, json};

pub(super) fn path(uri: &Value) -> Utf8PathBuf {
    uri.as_str().and_then(uri::to_path).unwrap_or_default()
}

pub(super) fn uri(file: &Value) -> Option<String> {
    file.as_str().map(|file| uri::from_path(file.into()))
}

pub(super) fn from_one(number: &Value) -> Option<u64> {
    number.as_u64().map(|number| number + 1)
}

pub(super) fn from_zero(number: &Value) -> Option<u64> {
    number.as_u64().map(|number| number.saturating_sub(1))
}

pub(super) fn range(span: &Value) -> Value {
    let position =
        |at: &Value| json!({"line": from_zero(&at["line"]), "character": from_zero(&at["offset"])});
    json!({"start": position(&span["start"]), "end": position(&span["end"])})
}

pub(super) fn locations(spans: &Value) -> Value {
    items(spans).iter().map(|span| json!({"uri": uri(&span["file"]), "range": range(span)})).collect()
}

pub(super) fn function(item: &Value) -> Value {
    // The code at the top of a file goes by the file's whole path.
    let name = item["name"].as_str().map(|name| name.rsplit('/').next());
    json!({
        "name": name,
        "kind": symbol_kind(&item["kind"]),
        "uri": uri(&item["file"]),
        "range": range(&item["span"]),
        "selectionRange": range(&item["selectionSpan"]),
    })
}

/// `end` is the key of the function that was not asked about.
pub(super) fn calls(calls: &Value, end: &str) -> Value {
    let call = |call: &Value| {
        let sites: Value = items(&call["fromSpans"]).iter().map(range).collect();
        json!({end: function(&call[end]), "fromRanges": sites})
    };
    items(calls).iter().map(call).collect()
}

pub(super) fn outline(tree: &Value) -> Value {
    symbols(tree, None)
}

/// An item has a span for each of its declarations, and the children of them all. Imports are left out.
fn symbols(parent: &Value, within: Option<&Value>) -> Value {
    let mut found = Vec::new();
    for item in items(&parent["childItems"]).iter().filter(|item| item["kind"] != "alias") {
        let spans = items(&item["spans"]);
        // A method that is assigned to a prototype lies outside every span of its class.
        let is_stray = |span: &Value| !items(&parent["spans"]).iter().any(|outer| holds(outer, span));
        let belongs = |span: &&Value| {
            within.is_none_or(|outer| holds(outer, span) || (is_stray(span) && *outer == parent["spans"][0]))
        };
        for span in spans.iter().filter(belongs) {
            let name = item.get("nameSpan").filter(|name| holds(span, name)).unwrap_or(span);
            found.push(json!({
                "name": item["text"],
                "kind": symbol_kind(&item["kind"]),
                "range": range(span),
                "selectionRange": range(name),
                "children": symbols(item, Some(span)),
            }));
        }
    }
    found.into()
}

fn holds(outer: &Value, inner: &Value) -> bool {
    let at = |place: &Value| (place["line"].as_u64(), place["offset"].as_u64());
    at(&outer["start"]) <= at(&inner["start"]) && at(&inner["end"]) <= at(&outer["end"])
}

/// LSP's `SymbolKind`.
fn symbol_kind(kind: &Value) -> u8 {
    match kind.as_str().unwrap_or_default() {
        "script" => 1,
        "module" => 3,
        "class" | "local class" | "type" => 5,
        "method" | "getter" | "setter" => 6,
        "property" | "accessor" => 7,
        "constructor" => 9,
        "enum" => 10,
        "interface" => 11,
        "function" | "local function" => 12,
        "const" => 14,
        "enum member" => 22,
        _ => 13,
    }
}
