//! A bare tsserver, in its own protocol.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{BareServer, Pipes};
use crate::project::{Files, Project};

const COMMAND: &str =
    "tsserver --disableAutomaticTypingAcquisition --suppressDiagnosticEvents --canUseWatchEvents";

pub(super) struct Tsserver<'a> {
    project: Project<'a>,
    pipes: Pipes,
    last_number: u64,
    open: BTreeSet<String>,
    /// The file or folder of each watcher, by its id.
    watchers: BTreeMap<u64, PathBuf>,
}

impl<'a> Tsserver<'a> {
    pub(super) fn start(project: Project<'a>) -> Result<Self> {
        let pipes = Pipes::open(&project, COMMAND)?;
        Ok(Self { project, pipes, last_number: 0, open: BTreeSet::new(), watchers: BTreeMap::new() })
    }

    /// Opening a file again replaces its text.
    fn with_text(&self, path: &str) -> Result<Value> {
        let file = self.project.root.join(path);
        Ok(json!({"file": file, "fileContent": std::fs::read_to_string(&file)?}))
    }

    fn send(&mut self, command: &str, arguments: Value) -> Result<u64> {
        self.last_number += 1;
        let request =
            json!({"seq": self.last_number, "type": "request", "command": command, "arguments": arguments});
        self.pipes.write(&format!("{request}\n"))?;
        Ok(self.last_number)
    }

    /// Responses come in the order of their requests.
    fn response(&mut self, number: u64) -> Result<Value> {
        loop {
            let mut message = self.pipes.receive()?;
            ensure!(
                message["success"] != false,
                "tsserver refused {}: {}",
                message["command"],
                message["message"]
            );
            let body = message["body"].take();
            if message["request_seq"] == number {
                return Ok(body);
            }
            match (body["id"].as_u64(), body["path"].as_str()) {
                (Some(id), Some(path)) => drop(self.watchers.insert(id, path.into())),
                (Some(id), None) => drop(self.watchers.remove(&id)),
                (None, _) => {}
            }
        }
    }
}

impl BareServer for Tsserver<'_> {
    fn open(&mut self, paths: BTreeSet<String>) -> Result<()> {
        let opened: Vec<_> =
            paths.difference(&self.open).map(|path| self.with_text(path)).collect::<Result<_>>()?;
        let closed: Vec<_> = self.open.difference(&paths).map(|path| self.project.root.join(path)).collect();
        self.open = paths;
        let number = self.send("updateOpen", json!({"openFiles": opened, "closedFiles": closed}))?;
        self.response(number).map(drop)
    }

    fn set(&mut self, files: &Files, path: &str) -> Result<()> {
        self.project.set(files)?;
        if self.open.contains(path) {
            return self.send("updateOpen", json!({"openFiles": [self.with_text(path)?]})).map(drop);
        }
        let file = self.project.root.join(path);
        let kind = if file.exists() { "created" } else { "deleted" };
        let watching = self.watchers.iter().filter(|(_, watched)| file.starts_with(watched));
        let events: Value = watching.map(|(id, _)| json!({"id": id, kind: [file]})).collect();
        self.send("watchChange", events).map(drop)
    }

    fn diagnostics(&mut self) -> Result<BTreeSet<(String, u64)>> {
        let mut asked = Vec::new();
        for path in self.open.clone() {
            for command in ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"] {
                asked.push((
                    self.send(command, json!({"file": self.project.root.join(&path)}))?,
                    path.clone(),
                ));
            }
        }
        let mut found = BTreeSet::new();
        for (number, path) in asked {
            let items = self.response(number)?;
            let lines =
                items.as_array().into_iter().flatten().filter_map(|item| item["start"]["line"].as_u64());
            found.extend(lines.map(|line| (path.clone(), line)));
        }
        Ok(found)
    }
}
