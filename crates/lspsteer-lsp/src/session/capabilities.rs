//! What we tell a server that we can do.

use camino::Utf8Path;
use serde_json::{Map, Value, json};

use crate::uri;

/// The parameters of `initialize`. With our process id, a server can exit if we are killed.
pub(super) fn initialize_params(
    workspace: &Utf8Path,
    options: Value,
    experimental: &Map<String, Value>,
) -> Value {
    let uri = uri::from_path(workspace);
    json!({
        "processId": std::process::id(),
        "clientInfo": {"name": "lspsteer", "version": env!("CARGO_PKG_VERSION")},
        "locale": "en",
        "rootPath": workspace,
        "rootUri": uri,
        "workspaceFolders": [{"uri": uri, "name": workspace.file_name().unwrap_or("root")}],
        "initializationOptions": options,
        "capabilities": {
            "general": {"positionEncodings": ["utf-16"]},
            "window": {"workDoneProgress": true},
            "workspace": workspace_capabilities(),
            "textDocument": document_capabilities(),
            "experimental": experimental,
        },
    })
}

fn workspace_capabilities() -> Value {
    json!({
        "configuration": true,
        "workspaceFolders": true,
        "diagnostics": {"refreshSupport": true},
        "didChangeWatchedFiles": {"dynamicRegistration": true, "relativePatternSupport": true},
        "executeCommand": {},
        "workspaceEdit": {"documentChanges": true, "resourceOperations": ["create", "rename", "delete"]},
        "fileOperations": {"willRename": true},
    })
}

fn document_capabilities() -> Value {
    let formats = ["markdown", "plaintext"];
    json!({
        "synchronization": {"didSave": true},
        "publishDiagnostics": {"versionSupport": true, "relatedInformation": true, "dataSupport": true},
        "diagnostic": {"dynamicRegistration": true, "dataSupport": true},
        "hover": {"contentFormat": formats},
        "signatureHelp": {"signatureInformation": {
            "parameterInformation": {"labelOffsetSupport": true},
            "activeParameterSupport": true,
        }},
        "completion": {"completionItem": {
            "labelDetailsSupport": true,
            "documentationFormat": formats,
            "resolveSupport": {"properties": ["documentation"]},
        }},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
        "definition": {},
        "typeDefinition": {},
        "implementation": {},
        "references": {},
        "callHierarchy": {},
        "rename": {},
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["", "quickfix", "refactor", "source"]}},
            "isPreferredSupport": true,
            "disabledSupport": true,
            "dataSupport": true,
            "resolveSupport": {"properties": ["edit"]},
        },
    })
}
