//! A bare server that speaks LSP.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::{BareServer, Pipes};
use crate::checker::Checker;
use crate::project::{Files, Project};

pub(super) struct LanguageServer<'a> {
    project: Project<'a>,
    pipes: Pipes,
    /// Numbers requests and versions of documents.
    counter: u64,
    open: BTreeSet<String>,
}

impl<'a> LanguageServer<'a> {
    pub(super) fn start(project: Project<'a>, words: &str) -> Result<Self> {
        let pipes = Pipes::open(&project, words)?;
        let mut server = Self { project, pipes, counter: 0, open: BTreeSet::new() };
        let root = server.uri("")?;
        let initialize = json!({
            "processId": std::process::id(), "rootUri": root,
            "workspaceFolders": [{"uri": root, "name": "project"}],
            "capabilities": {
                "workspace": {
                    "workspaceFolders": true,
                    "didChangeWatchedFiles": {"dynamicRegistration": true, "relativePatternSupport": true},
                },
                "textDocument": {"diagnostic": {"dynamicRegistration": true}},
            },
        });
        server.request_all(&[("initialize", initialize)])?;
        server.notify("initialized", json!({}))?;
        Ok(server)
    }
}

impl BareServer for LanguageServer<'_> {
    fn open(&mut self, paths: BTreeSet<String>) -> Result<()> {
        let before = std::mem::replace(&mut self.open, paths.clone());
        for path in paths.difference(&before) {
            let language = if self.project.checker == Checker::Pyright { "python" } else { "typescript" };
            let text = std::fs::read_to_string(self.project.root.join(path))?;
            let document =
                json!({"uri": self.uri(path)?, "languageId": language, "version": 0, "text": text});
            self.notify("textDocument/didOpen", json!({"textDocument": document}))?;
        }
        for path in before.difference(&paths) {
            self.notify("textDocument/didClose", json!({"textDocument": {"uri": self.uri(path)?}}))?;
        }
        Ok(())
    }

    fn set(&mut self, files: &Files, path: &str) -> Result<()> {
        self.project.set(files)?;
        let (uri, text) = (self.uri(path)?, std::fs::read_to_string(self.project.root.join(path)).ok());
        self.counter += 1;
        if self.open.contains(path) {
            let change = json!({"textDocument": {"uri": uri, "version": self.counter}, "contentChanges": [{"text": text}]});
            return self.notify("textDocument/didChange", change);
        }
        let (created, deleted) = (1, 3);
        self.notify(
            "workspace/didChangeWatchedFiles",
            json!({"changes": [{"uri": uri, "type": if text.is_some() { created } else { deleted }}]}),
        )
    }

    fn diagnostics(&mut self) -> Result<BTreeSet<(String, u64)>> {
        let paths = self.open.clone();
        let pull = |path: &String| {
            Ok(("textDocument/diagnostic", json!({"textDocument": {"uri": self.uri(path)?}})))
        };
        let requests: Vec<_> = paths.iter().map(pull).collect::<Result<_>>()?;
        let mut found = BTreeSet::new();
        for (path, reply) in paths.iter().zip(self.request_all(&requests)?) {
            let items = reply["items"].as_array().into_iter().flatten();
            let lines = items.filter_map(|item| item["range"]["start"]["line"].as_u64());
            found.extend(lines.map(|line| (path.clone(), line + 1)));
        }
        Ok(found)
    }
}

impl LanguageServer<'_> {
    fn uri(&self, path: &str) -> Result<String> {
        let path = self.project.root.join(path);
        Ok(url::Url::from_file_path(&path)
            .ok()
            .context("the root is absolute")?
            .as_str()
            .trim_end_matches('/')
            .to_owned())
    }

    /// Sends all, then waits for all. One that the server cancels is sent again.
    fn request_all(&mut self, requests: &[(&str, Value)]) -> Result<Vec<Value>> {
        let first = self.counter;
        self.counter += requests.len() as u64;
        let request = |index: usize| json!({"id": first + index as u64, "method": requests[index].0, "params": requests[index].1});
        for index in 0..requests.len() {
            self.send(request(index))?;
        }
        let mut replies = vec![None; requests.len()];
        while replies.contains(&None) {
            let mut message = self.pipes.receive()?;
            match (message.get("method"), message.get("id")) {
                (Some(_), Some(id)) => {
                    let settings =
                        message["params"]["items"].as_array().map(|items| vec![Value::Null; items.len()]);
                    self.send(json!({"id": id, "result": settings}))?;
                }
                (None, Some(id)) => {
                    let index =
                        id.as_u64().and_then(|id| id.checked_sub(first)).context("a reply to no request")?
                            as usize;
                    match message["error"]["code"].as_i64() {
                        Some(-32802..=-32800) => self.send(request(index))?,
                        Some(_) => {
                            bail!("the bare server refused {}: {}", requests[index].0, message["error"])
                        }
                        None => replies[index] = Some(message["result"].take()),
                    }
                }
                _ => {}
            }
        }
        Ok(replies.into_iter().flatten().collect())
    }

    fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        self.send(json!({"method": method, "params": params}))
    }

    fn send(&mut self, mut message: Value) -> Result<()> {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        self.pipes.write(&format!("Content-Length: {}\r\n\r\n{body}", body.len()))
    }
}

impl Drop for LanguageServer<'_> {
    fn drop(&mut self) {
        // A launcher that is killed would leave the real server running, so it is asked to exit.
        if self.send(json!({"method": "exit"})).is_err() {
            let _ = self.pipes.child.kill();
        }
    }
}
