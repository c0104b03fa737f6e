//! tsserver's answers that are text, in LSP's form: hover, signatures and completions.

use lspsteer_lsp::items;
use serde_json::{Value, json};

pub(super) fn hover(info: &Value) -> Value {
    let Some(declaration) = info["displayString"].as_str().filter(|text| !text.is_empty()) else {
        return Value::Null;
    };
    let tags =
        items(&info["tags"]).iter().map(|tag| format!("\n@{} {}", text(&tag["name"]), text(&tag["text"])));
    let documentation = text(&info["documentation"]) + &tags.collect::<String>();
    // As plain text, in which a blank line ends the declaration. Markdown would take a fence in a comment for it.
    json!({"contents": {"kind": "plaintext", "value": format!("{declaration}\n\n{documentation}")}})
}

pub(super) fn signatures(help: &Value) -> Value {
    let argument = help["argumentIndex"].as_u64().unwrap_or_default() as usize;
    let signature = |item: &Value| {
        let parameters: Vec<_> =
            items(&item["parameters"]).iter().map(|one| text(&one["displayParts"])).collect();
        let [prefix, separator, suffix] =
            ["prefixDisplayParts", "separatorDisplayParts", "suffixDisplayParts"].map(|key| text(&item[key]));
        let last = if item["isVariadic"] == true { parameters.len().saturating_sub(1) } else { usize::MAX };
        json!({
            "label": format!("{prefix}{}{suffix}", parameters.join(&separator)),
            "documentation": text(&item["documentation"]),
            "parameters": Value::from_iter(parameters.iter().map(|label| json!({"label": label}))),
            "activeParameter": argument.min(last),
        })
    };
    let signatures: Value = items(&help["items"]).iter().map(signature).collect();
    json!({"signatures": signatures, "activeSignature": help["selectedItemIndex"]})
}

/// Each item's data is the request for its details.
pub(super) fn completions(info: &Value, place: &Value) -> Value {
    let completion = |entry: &Value| {
        let known =
            ["name", "source", "data"].into_iter().filter_map(|key| Some((key, entry.get(key)?.clone())));
        let mut data = place.clone();
        data["entryNames"] = json!([Value::from_iter(known)]);
        let kind = completion_kind(&entry["kind"]);
        json!({"label": entry["name"], "kind": kind, "sortText": entry["sortText"], "data": data})
    };
    items(&info["entries"]).iter().map(completion).collect()
}

pub(super) fn with_detail(mut completion: Value, details: &Value) -> Value {
    completion["detail"] = text(&details["displayParts"]).into();
    completion
}

/// Of a string, or of a list of parts.
fn text(parts: &Value) -> String {
    items(parts).iter().filter_map(|part| part.as_str().or(part["text"].as_str())).collect()
}

/// LSP's `CompletionItemKind`.
fn completion_kind(kind: &Value) -> u8 {
    match kind.as_str().unwrap_or_default() {
        // Any word of a JavaScript file.
        "warning" => 1,
        "method" => 2,
        "function" | "local function" => 3,
        "property" | "getter" | "setter" | "accessor" | "JSX attribute" => 5,
        "class" | "local class" | "type" => 7,
        "interface" => 8,
        "module" | "external module name" => 9,
        "enum" => 13,
        "keyword" | "primitive type" => 14,
        "script" => 17,
        "directory" => 19,
        "enum member" => 20,
        "string" => 21,
        "type parameter" => 25,
        _ => 6,
    }
}
