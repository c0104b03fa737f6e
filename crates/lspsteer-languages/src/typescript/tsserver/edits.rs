//! tsserver's answers that are edits, in LSP's form: renames, moves and quick fixes.

use lspsteer_lsp::items;
use serde_json::{Value, json};

use super::places::{range, uri};

/// Where one of these is offered, a name of like spelling is the less likely fix.
const PREFERRED_FIXES: [&str; 3] = ["import", "addMissingAwait", "fixAwaitInSyncFunction"];

pub(super) fn rename(body: &Value, new_name: &Value) -> Result<Value, String> {
    if body["info"]["canRename"] != true {
        return Err(body["info"]["localizedErrorMessage"].as_str().unwrap_or("nothing to rename").to_owned());
    }
    let edit = |place: &Value| {
        let parts = [&place["prefixText"], new_name, &place["suffixText"]];
        json!({"range": range(place), "newText": parts.into_iter().filter_map(Value::as_str).collect::<String>()})
    };
    let in_file =
        |file: &Value| document_edit(&file["file"], items(&file["locs"]).iter().map(edit).collect());
    Ok(json!({"documentChanges": Value::from_iter(items(&body["locs"]).iter().map(in_file))}))
}

pub(super) fn workspace_edit(files: &Value) -> Value {
    let mut changes = Vec::new();
    for file in items(files) {
        // Only a new file has a line 0.
        if file["textChanges"][0]["start"]["line"] == 0 {
            changes.push(json!({"kind": "create", "uri": uri(&file["fileName"])}));
        }
        let edit = |change: &Value| json!({"range": range(change), "newText": change["newText"]});
        changes
            .push(document_edit(&file["fileName"], items(&file["textChanges"]).iter().map(edit).collect()));
    }
    json!({"documentChanges": changes})
}

/// A fix with no changes is a command, such as to install a package.
pub(super) fn fixes(fixes: &Value) -> Value {
    let action = |fix: &Value| {
        json!({
            "title": fix["description"],
            "kind": "quickfix",
            "isPreferred": PREFERRED_FIXES.iter().any(|name| fix["fixName"] == *name),
            "edit": workspace_edit(&fix["changes"]),
        })
    };
    items(fixes).iter().filter(|fix| !items(&fix["changes"]).is_empty()).map(action).collect()
}

fn document_edit(file: &Value, edits: Value) -> Value {
    json!({"textDocument": {"uri": uri(file), "version": null}, "edits": edits})
}
