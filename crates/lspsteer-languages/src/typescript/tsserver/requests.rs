//! The requests that LSP has no words for. Unlike its own, they can name a project.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Change, ChangeKind, Gap, RelPath};
use lspsteer_lsp::{RequestError, unicode_line_starts};
use serde_json::{Value, json};

use super::places::from_zero;
use crate::server::Server;
use crate::typescript::server::{Flavor, TypeScriptServer};

impl Server<TypeScriptServer> {
    /// The config of the file's project, as an absolute path; empty if it is in none.
    pub(in crate::typescript) async fn tsserver_config(
        &self,
        file: &RelPath,
    ) -> Result<String, RequestError> {
        let arguments = json!({"file": file.to_absolute(&self.session.root), "needFileNameList": false});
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

    pub(in crate::typescript) async fn tsserver_files(
        &self,
        config: &RelPath,
    ) -> Result<Value, RequestError> {
        let path = config.to_absolute(&self.session.root);
        let mut info = self
            .tsserver("projectInfo", json!({"file": path, "projectFileName": path, "needFileNameList": true}))
            .await?;
        info.get_mut("fileNames").map(Value::take).ok_or(RequestError::Undecodable)
    }

    /// Loads these configs, and keeps them whether or not any file of theirs is open.
    pub(in crate::typescript) async fn hold_tsserver_projects(
        &self,
        configs: &BTreeSet<RelPath>,
    ) -> Result<(), Gap> {
        let paths: Vec<_> = configs.iter().map(|config| config.to_absolute(&self.session.root)).collect();
        self.hold_tsserver_files("lspsteer".into(), &paths, json!({})).await
    }

    /// Makes a project of these files, in the folder that its name is in. It replaces any other of that name.
    pub(in crate::typescript) async fn hold_tsserver_files(
        &self,
        name: &Utf8Path,
        paths: &[Utf8PathBuf],
        options: Value,
    ) -> Result<(), Gap> {
        let project = json!({
            "projectFileName": name,
            "rootFiles": Value::from_iter(paths.iter().map(|path| json!({"fileName": path}))),
            "options": options,
            // Or else it leaves out the files whose names look like those of known libraries.
            "typeAcquisition": {"enable": false},
        });
        self.tsserver("openExternalProject", project).await.map(drop).map_err(|error| self.session.gap(error))
    }

    /// tsserver updates a project only when it is asked about it. Until then, a file that the project has begun
    /// to import is in no project.
    pub(in crate::typescript) async fn update_tsserver_projects(
        &self,
        configs: BTreeSet<RelPath>,
    ) -> Result<(), Gap> {
        for path in configs.iter().map(|config| config.to_absolute(&self.session.root)) {
            let info = self.tsserver(
                "projectInfo",
                json!({"file": path, "projectFileName": path, "needFileNameList": false}),
            );
            info.await.map_err(|error| self.session.gap(error))?;
        }
        Ok(())
    }

    /// The file's diagnostics, in the form of LSP.
    pub(in crate::typescript) async fn tsserver_diagnostics(
        &self,
        file: &RelPath,
    ) -> Result<Value, RequestError> {
        let (mut items, semantic) = tokio::try_join!(
            self.tsserver_list("syntacticDiagnosticsSync", file, None),
            self.tsserver_list("semanticDiagnosticsSync", file, None),
        )?;
        items.iter_mut().for_each(|item| item["isSyntax"] = true.into());
        items.extend(semantic);
        Ok(items.into())
    }

    /// Without a config, the file's own project is meant.
    pub(in crate::typescript) async fn tsserver_list(
        &self,
        command: &str,
        file: &RelPath,
        config: Option<&RelPath>,
    ) -> Result<Vec<Value>, RequestError> {
        let mut arguments = json!({"file": file.to_absolute(&self.session.root)});
        if let Some(config) = config {
            arguments["projectFileName"] = json!(config.to_absolute(&self.session.root));
        }
        let body = self.tsserver(command, arguments).await?;
        let text = self.session.documents.view.text(file).filter(|_| body.get(0).is_some());
        let line_starts = text.map(|text| unicode_line_starts(text)).unwrap_or_default();
        // Only editor plugins name a source, and tsc does not run them.
        let own = body
            .as_array()
            .ok_or(RequestError::Undecodable)?
            .iter()
            .filter(|item| !item["source"].is_string());
        Ok(own.map(|item| to_lsp(item, &line_starts)).collect())
    }

    /// An old tsserver takes no file events, and its own watcher lags. It can read a file again, but takes a
    /// restart to notice a new or deleted one.
    pub(in crate::typescript) fn is_unwatched_tsserver(&self) -> bool {
        self.state.flavor == Flavor::Tsserver && !super::takes_watch_events(&self.state.tools)
    }

    /// Waits until tsserver has done what it was asked before. It asks to watch a file only after it has read
    /// it, so an event that is sent during a load can be lost.
    pub(in crate::typescript) async fn await_tsserver(&self) -> Result<(), Gap> {
        self.tsserver("status", json!({})).await.map(drop).map_err(|error| self.session.gap(error))
    }

    pub(in crate::typescript) async fn reload_changed_files(&self) -> Result<(), Gap> {
        for Change { path, kind } in &self.unsettled {
            if *kind == ChangeKind::Modified && !self.session.documents.open.contains_key(path) {
                match self.tsserver("reload", json!({"file": path.to_absolute(&self.session.root)})).await {
                    // It has not read the file yet.
                    Err(RequestError::Refused { message, .. }) if message.contains("No Project") => {}
                    reply => drop(reply.map_err(|error| self.session.gap(error))?),
                }
            }
        }
        Ok(())
    }

    async fn tsserver(&self, command: &str, arguments: Value) -> Result<Value, RequestError> {
        self.session.request(command, arguments).await
    }
}

/// A field that is missing stays missing, so that decoding fails later.
fn to_lsp(item: &Value, line_starts: &[(u64, u64)]) -> Value {
    let position = |place: &Value| {
        let (line, offset) = (from_zero(&place["line"])?, from_zero(&place["offset"])?);
        let (line, column) = line_starts.get(line as usize).copied().unwrap_or((line, 0));
        Some(json!({"line": line, "character": column + offset}))
    };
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
    })
}
