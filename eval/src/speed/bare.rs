//! A language server with nothing in front of it: the least time that an answer can take.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::checker::Checker;
use crate::project::{Files, Project};

pub(super) struct BareServer<'a> {
    project: Project<'a>,
    child: Child,
    output: BufReader<ChildStdout>,
    /// Numbers requests and versions of documents.
    counter: u64,
    open: BTreeSet<String>,
}

impl<'a> BareServer<'a> {
    pub(super) fn start(project: Project<'a>) -> Result<Self> {
        let words = match project.checker {
            Checker::TypeScript7 => "tsc --lsp --stdio",
            Checker::TypeScript6 => "typescript-language-server --stdio",
            Checker::Pyright => "pyright-langserver --stdio",
            Checker::Cargo | Checker::Go => bail!("no bare server is set up for {}", project.checker.title()),
        };
        let mut command = project.command(words);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .context(words)?;
        let output = child.stdout.take().context("no pipe")?;
        let mut server =
            Self { project, child, output: BufReader::new(output), counter: 0, open: BTreeSet::new() };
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
            "initializationOptions": {
                "disableAutomaticTypingAcquisition": true,
                "tsserver": {"useSyntaxServer": "never", "useClientFileWatcher": true},
            },
        });
        server.request_all(&[("initialize", initialize)])?;
        server.notify("initialized", json!({}))?;
        Ok(server)
    }

    /// Opens exactly these files.
    pub(super) fn open(&mut self, paths: BTreeSet<String>) -> Result<()> {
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

    /// Makes the tree the commit plus `files`, where `path` is the one file that this changes.
    pub(super) fn set(&mut self, files: &Files, path: &str) -> Result<()> {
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

    /// The file and line of each diagnostic in the open files.
    pub(super) fn diagnostics(&mut self) -> Result<BTreeSet<(String, u64)>> {
        let (mut paths, mut requests) = (Vec::new(), Vec::new());
        for path in &self.open {
            let uri = self.uri(path)?;
            if self.project.checker == Checker::TypeScript6 {
                let ask = |kind| json!({"command": "typescript.tsserverRequest", "arguments": [kind, {"file": uri}]});
                requests.extend(
                    ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"]
                        .map(|kind| ("workspace/executeCommand", ask(kind))),
                );
            } else {
                requests.push(("textDocument/diagnostic", json!({"textDocument": {"uri": uri}})));
            }
            paths.resize(requests.len(), path.clone());
        }
        let mut found = BTreeSet::new();
        for (path, reply) in paths.iter().zip(self.request_all(&requests)?) {
            let items = reply["items"].as_array().or(reply["body"].as_array()).into_iter().flatten();
            let lines = items.filter_map(|item| {
                item["start"]["line"].as_u64().or_else(|| Some(item["range"]["start"]["line"].as_u64()? + 1))
            });
            found.extend(lines.map(|line| (path.clone(), line)));
        }
        Ok(found)
    }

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
            let mut message = self.receive()?;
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
        let input = self.child.stdin.as_mut().context("no pipe")?;
        Ok(input.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?)
    }

    fn receive(&mut self) -> Result<Value> {
        let mut body = Vec::new();
        loop {
            let mut line = String::new();
            ensure!(self.output.read_line(&mut line)? > 0, "the bare server exited");
            if let Some(length) = line.strip_prefix("Content-Length:") {
                body.resize(length.trim().parse()?, 0);
            } else if line.trim().is_empty() {
                self.output.read_exact(&mut body)?;
                return Ok(serde_json::from_slice(&body)?);
            }
        }
    }
}

impl Drop for BareServer<'_> {
    fn drop(&mut self) {
        // A launcher that is killed would leave the real server running, so it is asked to exit.
        if self.send(json!({"method": "exit"})).is_err() {
            let _ = self.child.kill();
        }
        drop(self.child.stdin.take());
        let _ = std::io::copy(&mut self.output, &mut std::io::sink());
        let _ = self.child.wait();
    }
}
