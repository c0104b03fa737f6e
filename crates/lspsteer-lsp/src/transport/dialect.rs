//! The seam for a server that has a protocol of its own. All above the transport still sees LSP.

use serde_json::Value;

/// Translates for a server that reads one JSON message a line, and writes them in LSP's frames.
///
/// It sees every message, in order, with the connection locked. So it never waits.
pub trait Dialect: Send {
    /// What the server is to be sent for this message of LSP.
    fn outgoing(&mut self, message: Value) -> Vec<Value>;

    /// The message of LSP that this one of the server comes to. An error says what the server did, and ends the
    /// connection.
    fn incoming(&mut self, message: Value) -> Result<Option<Value>, String>;
}
