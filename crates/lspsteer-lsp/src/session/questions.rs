//! What questions and signals build on: requests, capabilities, and the conversion of places.

use lsp_types::{DocumentSymbolParams, DocumentSymbolRequest, ExecuteCommandParams, ExecuteCommandRequest};
use lspsteer_core::{Gap, Lines, Position, Range, RelPath};
use serde_json::Value;

use super::Session;
use crate::reply::readable;
use crate::transport::RequestError;

impl Session {
    /// For a method outside the protocol. Many may be in flight at once. `gap` turns the error into one for a reader.
    pub async fn request(&self, method: &str, params: Value) -> Result<Value, RequestError> {
        self.connection.request(method, params).await
    }

    pub async fn execute_command(&self, command: &str, arguments: Vec<Value>) -> Result<Value, RequestError> {
        let params = ExecuteCommandParams {
            command: command.to_owned(),
            arguments: Some(arguments),
            ..Default::default()
        };
        self.connection.call::<ExecuteCommandRequest>(params).await
    }

    /// Asks a cheap question about an open file, to wait for whatever the server does before it answers any.
    pub async fn await_file(&self, path: &RelPath) -> Result<(), RequestError> {
        self.connection.call::<DocumentSymbolRequest>(self.symbol_params(path)).await.map(drop)
    }

    pub(crate) fn symbol_params(&self, path: &RelPath) -> DocumentSymbolParams {
        DocumentSymbolParams::new(self.documents.identifier(path), Default::default(), Default::default())
    }

    pub fn gap(&self, error: RequestError) -> Gap {
        self.connection.gap(error)
    }

    /// The options of a feature that the server has: from the JSON `pointer` into its capabilities, such as
    /// `/renameProvider`, or from its registration of `method`.
    pub(crate) fn capability(&self, pointer: &str, method: &str) -> Option<Value> {
        let state = self.connection.state();
        let declared = state.capabilities.as_ref()?.pointer(pointer);
        declared
            .filter(|value| !matches!(value, Value::Null | Value::Bool(false)))
            .or_else(|| state.registrations(method).next())
            .cloned()
    }

    /// The diagnostics that the file had when it was last observed, as the server sent them.
    pub(crate) fn raw_diagnostics(&self, path: &RelPath) -> Vec<lsp_types::Diagnostic> {
        let sent = self.raw_diagnostics.get(path).and_then(|text| serde_json::from_str(text).ok());
        readable(&sent.unwrap_or_default()).collect()
    }

    /// `uri::to_path` and `RelPath::below` lead back.
    pub fn uri(&self, path: &RelPath) -> String {
        self.documents.uri(path)
    }

    pub fn to_lsp(&self, lines: &Lines<'_>, position: Position) -> lsp_types::Position {
        self.habits.columns.to_lsp(lines, position)
    }

    pub(crate) fn to_core(&self, lines: &Lines<'_>, range: lsp_types::Range) -> Range {
        self.habits.columns.range_to_core(lines, range)
    }
}
