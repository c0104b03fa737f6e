//! What we tell a server that we can do.

use camino::Utf8Path;
use lsp_types::{
    ClientCapabilities, ClientInfo, InitializeParams, RootPath, WorkspaceFolder, WorkspaceFolders,
    WorkspaceFoldersInitializeParams,
};
use serde_json::{Value, json};

use crate::{Habits, uri};

/// With our process id, a server can exit if we are killed.
#[expect(deprecated, reason = "servers that know no workspace folders read the root's path or URI")]
pub(super) fn initialize_params(workspace: &Utf8Path, options: Value, habits: &Habits) -> InitializeParams {
    let mut capabilities = capabilities();
    capabilities["textDocument"]["publishDiagnostics"]["relatedInformation"] =
        (!habits.rewords_with_related_information).into();
    let uri = lsp_types::Uri::from(uri::from_path(workspace));
    let folder =
        WorkspaceFolder { uri: uri.clone(), name: workspace.file_name().unwrap_or("root").to_owned() };
    InitializeParams {
        process_id: std::process::id().try_into().ok(),
        client_info: Some(ClientInfo {
            name: "lspsteer".into(),
            version: Some(env!("CARGO_PKG_VERSION").into()),
        }),
        locale: Some("en".into()),
        root_path: Some(RootPath::String(workspace.to_string())),
        root_uri: Some(uri),
        initialization_options: Some(options),
        capabilities: ClientCapabilities {
            experimental: Some(habits.experimental_capabilities.clone().into()),
            ..serde_json::from_value(capabilities).expect("the capabilities are checked by a test")
        },
        workspace_folders_initialize_params: WorkspaceFoldersInitializeParams {
            workspace_folders: Some(WorkspaceFolders::WorkspaceFolderList(vec![folder])),
        },
        ..InitializeParams::default()
    }
}

/// As JSON, which is far shorter than the nested types.
fn capabilities() -> Value {
    json!({
        "general": {"positionEncodings": ["utf-16"]},
        "window": {"workDoneProgress": true},
        "workspace": workspace_capabilities(),
        "textDocument": document_capabilities(),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_protocol_knows_every_capability() {
        let typed: ClientCapabilities = serde_json::from_value(capabilities()).unwrap();
        assert_eq!(json!(typed), capabilities());
    }
}
