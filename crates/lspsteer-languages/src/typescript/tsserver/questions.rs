//! For each request of LSP, tsserver's command and the way to read its answer.

use lspsteer_lsp::items;
use serde_json::{Value, json};

use super::places::{self, from_one, path};
use super::{edits, prose};

/// Makes LSP's result from the body of a response and the request's parameters. An error is a refusal.
pub(super) type Reading = fn(Value, &Value) -> Result<Value, String>;

/// The command, its arguments and the reading.
pub(super) fn translate<'a>(method: &'a str, params: &Value) -> (&'a str, Value, Reading) {
    let uri = &params["textDocument"]["uri"];
    let here = || place(uri, &params["position"]);
    let function = || place(&params["item"]["uri"], &params["item"]["selectionRange"]["start"]);
    match method {
        "initialize" => ("status", json!({}), |_, _| Ok(json!({"capabilities": capabilities()}))),
        "shutdown" => ("status", json!({}), |_, _| Ok(Value::Null)),
        "textDocument/hover" => ("quickinfo", here(), |body, _| Ok(prose::hover(&body))),
        "textDocument/signatureHelp" => ("signatureHelp", here(), |body, _| Ok(prose::signatures(&body))),
        "textDocument/completion" => ("completionInfo", here(), |body, params| {
            Ok(prose::completions(&body, &place(&params["textDocument"]["uri"], &params["position"])))
        }),
        "completionItem/resolve" => ("completionEntryDetails", params["data"].clone(), |body, item| {
            Ok(prose::with_detail(item.clone(), &body[0]))
        }),
        "textDocument/definition" => ("definition", here(), |body, _| Ok(places::locations(&body))),
        "textDocument/typeDefinition" => ("typeDefinition", here(), |body, _| Ok(places::locations(&body))),
        "textDocument/implementation" => ("implementation", here(), |body, _| Ok(places::locations(&body))),
        "textDocument/references" => ("references", here(), |body, _| Ok(places::locations(&body["refs"]))),
        "textDocument/prepareCallHierarchy" => ("prepareCallHierarchy", here(), |body, _| {
            Ok(items(&body).iter().map(places::function).collect())
        }),
        "callHierarchy/incomingCalls" => {
            ("provideCallHierarchyIncomingCalls", function(), |body, _| Ok(places::calls(&body, "from")))
        }
        "callHierarchy/outgoingCalls" => {
            ("provideCallHierarchyOutgoingCalls", function(), |body, _| Ok(places::calls(&body, "to")))
        }
        "textDocument/documentSymbol" => {
            ("navtree", json!({"file": path(uri)}), |body, _| Ok(places::outline(&body)))
        }
        "textDocument/rename" => ("rename", here(), |body, params| edits::rename(&body, &params["newName"])),
        "workspace/willRenameFiles" => {
            let [old, new] = ["oldUri", "newUri"].map(|key| path(&params["files"][0][key]));
            let arguments = json!({"oldFilePath": old, "newFilePath": new});
            ("getEditsForFileRename", arguments, |body, _| Ok(edits::workspace_edit(&body)))
        }
        "textDocument/codeAction" => ("getCodeFixes", errors(params), |body, _| Ok(edits::fixes(&body))),
        own => (own, params.clone(), |body, _| Ok(body)),
    }
}

fn capabilities() -> Value {
    json!({
        "callHierarchyProvider": true,
        "codeActionProvider": true,
        "completionProvider": {"resolveProvider": true},
        "definitionProvider": true,
        "documentSymbolProvider": true,
        "hoverProvider": true,
        "implementationProvider": true,
        "referencesProvider": true,
        "renameProvider": true,
        "signatureHelpProvider": {},
        "typeDefinitionProvider": true,
        "workspace": {"fileOperations": {"willRename": {"filters": []}}},
    })
}

fn place(uri: &Value, position: &Value) -> Value {
    json!({"file": path(uri), "line": from_one(&position["line"]), "offset": from_one(&position["character"])})
}

/// The errors that a request for code actions is about.
fn errors(params: &Value) -> Value {
    let (start, end) = (&params["range"]["start"], &params["range"]["end"]);
    let codes = items(&params["context"]["diagnostics"]).iter().filter_map(|error| error["code"].as_u64());
    json!({
        "file": path(&params["textDocument"]["uri"]),
        "startLine": from_one(&start["line"]),
        "startOffset": from_one(&start["character"]),
        "endLine": from_one(&end["line"]),
        "endOffset": from_one(&end["character"]),
        "errorCodes": Value::from_iter(codes),
    })
}
