//! tsserver's own requests, through typescript-language-server, whose pushes have no signal.

use lspsteer_core::{Change, ChangeKind, Gap, GapKind, RelPath, quote};
use serde_json::{Value, json};

use crate::Server;
use crate::catalog::Signal;
use crate::transport::RequestError;

impl Server {
    /// The config of the file's project, as an absolute path; empty if it is in none.
    pub(super) async fn tsserver_config(&self, file: &RelPath) -> Result<String, RequestError> {
        let arguments = json!({"file": file.to_absolute(&self.root), "needFileNameList": false});
        match self.tsserver("projectInfo", arguments).await {
            Err(RequestError::Refused { message, .. }) if message.contains("No Project") => Ok(String::new()),
            // Its lists are then empty.
            Ok(info) if info["languageServiceDisabled"] == true => Err(RequestError::Refused {
                code: 0,
                message: "the project has too much JavaScript; exclude some, or set `disableSizeLimit`"
                    .to_owned(),
            }),
            reply => {
                let name = reply?["configFileName"].as_str().ok_or(RequestError::Undecodable)?.to_owned();
                // The name of an inferred project ends with `*`.
                Ok(if name.ends_with('*') { String::new() } else { name })
            }
        }
    }

    /// The file's diagnostics, in the form of LSP.
    pub(super) async fn tsserver_diagnostics(&self, file: &RelPath) -> Result<Value, RequestError> {
        let arguments = json!({"file": file.to_absolute(&self.root)});
        let (syntactic, semantic) = tokio::try_join!(
            self.tsserver("syntacticDiagnosticsSync", arguments.clone()),
            self.tsserver("semanticDiagnosticsSync", arguments),
        )?;
        let mut items = Vec::new();
        for (body, is_syntax) in [(syntactic, true), (semantic, false)] {
            // Only editor plugins name a source, and tsc does not run them.
            let own = body
                .as_array()
                .ok_or(RequestError::Undecodable)?
                .iter()
                .filter(|item| !item["source"].is_string());
            items.extend(own.map(|item| to_lsp(item, is_syntax)));
        }
        Ok(items.into())
    }

    /// Without `useClientFileWatcher` (5.1.2, or TypeScript before 5.4), tsserver ignores our events, and its
    /// own watcher lags. It can read a file again, but takes a restart to notice a new or deleted one.
    pub(crate) fn is_unwatched_tsserver(&self) -> bool {
        self.profile.signal == Signal::Tsserver
            && self.connection.state().registration("workspace/didChangeWatchedFiles").is_none()
    }

    /// Waits until tsserver has done what it was asked before. It asks to watch a file only after it has read
    /// it, so an event that is sent during a load can be lost.
    pub(crate) async fn await_tsserver(&self) -> Result<(), Gap> {
        self.tsserver("status", json!({})).await.map(drop).map_err(|error| self.gap(error))
    }

    pub(super) async fn reload_changed_files(&self) -> Result<(), Gap> {
        for Change { path, kind } in &self.memory.unsettled {
            if *kind == ChangeKind::Modified && !self.documents.open.contains_key(path) {
                match self.tsserver_command(json!(["reload", {"file": path.to_absolute(&self.root)}])).await {
                    // It has not read the file yet.
                    Err(RequestError::Refused { message, .. }) if message.contains("No Project") => {}
                    reply => drop(reply.map_err(|error| self.gap(error))?),
                }
            }
        }
        Ok(())
    }

    /// typescript-language-server loads a TypeScript of its own choice when it cannot load ours.
    pub(super) fn wrong_typescript(&self) -> Option<Gap> {
        let state = self.connection.state();
        let loaded = state.statuses.get("$/typescriptVersion")?["version"].as_str()?;
        let wanted = self.tools.typescript_version.as_ref().filter(|wanted| !wanted.starts_with(loaded))?;
        Some(Gap::new(
            GapKind::Setup,
            format!(
                "{} loaded TypeScript {}, but the project uses {}",
                self.profile.name,
                quote(loaded, 40),
                quote(wanted, 40)
            ),
            "install TypeScript in the project with `npm install --save-dev typescript`",
        ))
    }

    async fn tsserver(&self, command: &str, arguments: Value) -> Result<Value, RequestError> {
        let mut reply = self.tsserver_command(json!([command, arguments])).await?;
        reply.get_mut("body").map(Value::take).ok_or(RequestError::Undecodable)
    }

    async fn tsserver_command(&self, arguments: Value) -> Result<Value, RequestError> {
        self.request(
            "workspace/executeCommand",
            json!({"command": "typescript.tsserverRequest", "arguments": arguments}),
        )
        .await
    }
}

/// A field that is missing stays missing, so that decoding fails later.
fn to_lsp(item: &Value, is_syntax: bool) -> Value {
    let from_zero = |number: &Value| number.as_u64().map(|number| number.saturating_sub(1));
    let position =
        |place: &Value| json!({"line": from_zero(&place["line"]), "character": from_zero(&place["offset"])});
    let severity = match item["category"].as_str() {
        Some("warning") => 2,
        Some("suggestion" | "message") => 4,
        _ => 1,
    };
    json!({
        "range": {"start": position(&item["start"]), "end": position(&item["end"])},
        "severity": severity,
        "code": item["code"],
        "source": "typescript",
        "message": item["text"],
        "isSyntax": is_syntax,
    })
}
