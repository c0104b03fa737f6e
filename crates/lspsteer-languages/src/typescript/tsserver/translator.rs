//! Turns LSP's messages into tsserver's, and back. A request of any other method is one of tsserver's own.

use std::collections::HashMap;

use camino::Utf8PathBuf;
use lspsteer_lsp::Dialect;
use serde_json::{Value, json};

use super::documents::Documents;
use super::questions::{self, Reading};
use super::watchers::Watchers;

const REQUEST_FAILED: i64 = -32803;
const SERVER_CANCELLED: i64 = -32802;

pub(super) struct Translator {
    documents: Documents,
    watchers: Watchers,
    last_number: u64,
    /// By the number that tsserver knows each by.
    pending: HashMap<u64, Pending>,
    /// tsserver gives up a request while this folder has a file named by its number.
    cancelled: Utf8PathBuf,
}

struct Pending {
    id: Value,
    params: Value,
    read: Reading,
    is_cancelled: bool,
}

impl Translator {
    pub(super) fn new(root: Utf8PathBuf, cancelled: Utf8PathBuf) -> Self {
        Self {
            documents: Documents::new(root),
            watchers: Watchers::default(),
            last_number: 0,
            pending: HashMap::new(),
            cancelled,
        }
    }

    fn request(&mut self, id: Value, method: &str, params: Value) -> Vec<Value> {
        let mut messages = Vec::new();
        // Each option is a command, with its arguments.
        let options = params["initializationOptions"].as_object().filter(|_| method == "initialize");
        for (command, arguments) in options.into_iter().flatten() {
            messages.push(self.command(command, arguments.clone()));
        }
        if let Some(update) = self.documents.take_update() {
            messages.push(self.command("updateOpen", update));
        }
        let (command, arguments, read) = questions::translate(method, &params);
        messages.push(self.command(command, arguments));
        self.pending.insert(self.last_number, Pending { id, params, read, is_cancelled: false });
        messages
    }

    fn notification(&mut self, method: &str, params: &Value) -> Vec<Value> {
        let document = &params["textDocument"];
        match method {
            "textDocument/didOpen" => self.documents.set(document, &document["text"]),
            "textDocument/didChange" => self.documents.set(document, &params["contentChanges"][0]["text"]),
            "textDocument/didClose" => self.documents.close(document),
            "workspace/didChangeWatchedFiles" => {
                let events = self.watchers.events(&params["changes"]).into_iter();
                return events.map(|event| self.command("watchChange", event)).collect();
            }
            "$/cancelRequest" => self.cancel(&params["id"]),
            "exit" => return vec![self.command("exit", json!({}))],
            _ => {}
        }
        Vec::new()
    }

    fn cancel(&mut self, id: &Value) {
        if let Some((number, pending)) = self.pending.iter_mut().find(|(_, pending)| pending.id == *id) {
            pending.is_cancelled = std::fs::write(self.cancelled.join(number.to_string()), "").is_ok();
        }
    }

    fn command(&mut self, command: &str, arguments: Value) -> Value {
        self.last_number += 1;
        json!({"seq": self.last_number, "type": "request", "command": command, "arguments": arguments})
    }

    fn response(&mut self, mut response: Value) -> Result<Option<Value>, String> {
        let failure = failure(&response);
        let number = response["request_seq"].as_u64().unwrap_or_default();
        let Some(Pending { id, params, read, is_cancelled }) = self.pending.remove(&number) else {
            // It has missed a text, a file event or a setting, so no later answer can be trusted.
            let command = response["command"].as_str().unwrap_or_default();
            return failure.map_or(Ok(None), |cause| Err(format!("failed at `{command}`: {cause}")));
        };
        if is_cancelled {
            let _ = std::fs::remove_file(self.cancelled.join(number.to_string()));
        }
        let body = response["body"].take();
        let result = match failure {
            Some(cause) => Err((REQUEST_FAILED, cause)),
            None if body["canceled"] == true => Err((SERVER_CANCELLED, String::new())),
            None => read(body, &params).map_err(|cause| (REQUEST_FAILED, cause)),
        };
        Ok(Some(match result {
            Ok(result) => json!({"id": id, "result": result}),
            Err((code, message)) => json!({"id": id, "error": {"code": code, "message": message}}),
        }))
    }
}

impl Dialect for Translator {
    fn outgoing(&mut self, mut message: Value) -> Vec<Value> {
        let (id, params) = (message["id"].take(), message["params"].take());
        let method = message["method"].as_str().unwrap_or_default();
        if id.is_null() { self.notification(method, &params) } else { self.request(id, method, params) }
    }

    fn incoming(&mut self, message: Value) -> Result<Option<Value>, String> {
        if message["type"] == "response" {
            return self.response(message);
        }
        self.watchers.note(message["event"].as_str().unwrap_or_default(), &message["body"]);
        Ok(None)
    }
}

/// The cause, without its stack trace. To tsserver, having nothing to say about a place is a failure too.
fn failure(response: &Value) -> Option<String> {
    let message = response["message"].as_str().unwrap_or_default();
    let cause = message.trim_start_matches("Error processing request. ").lines().next().unwrap_or_default();
    (response["success"] != true && cause != "No content available.").then(|| cause.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translator(cancelled: &tempfile::TempDir) -> Translator {
        Translator::new("/p".into(), cancelled.path().to_owned().try_into().unwrap())
    }

    #[test]
    fn a_text_that_tsserver_fails_to_take_ends_the_connection() {
        let mut translator = translator(&tempfile::tempdir().unwrap());
        let params = json!({"textDocument": {"uri": "file:///p/a.ts", "text": ""}});
        translator.outgoing(json!({"method": "textDocument/didOpen", "params": params}));
        let sent = translator.outgoing(json!({"id": 1, "method": "status"}));
        let response = json!({
            "type": "response", "request_seq": sent[0]["seq"], "command": sent[0]["command"],
            "success": false, "message": "Error processing request. Debug Failure.\n  at open",
        });
        assert_eq!(translator.incoming(response), Err("failed at `updateOpen`: Debug Failure.".into()));
    }

    #[test]
    fn a_cancelled_request_has_its_file_until_the_response_and_gives_no_result() {
        let folder = tempfile::tempdir().unwrap();
        let mut translator = translator(&folder);
        let sent = translator.outgoing(json!({"id": 7, "method": "semanticDiagnosticsSync"}));
        translator.outgoing(json!({"method": "$/cancelRequest", "params": {"id": 7}}));
        let file = folder.path().join(sent[0]["seq"].to_string());
        assert!(file.exists());
        let response = json!({"type": "response", "request_seq": sent[0]["seq"], "success": true, "body": {"canceled": true}});
        let reply = translator.incoming(response).unwrap().unwrap();
        assert_eq!((reply["error"]["code"].as_i64(), file.exists()), (Some(SERVER_CANCELLED), false));
    }
}
