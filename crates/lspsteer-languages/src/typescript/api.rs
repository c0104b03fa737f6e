//! The API that TypeScript 7.1 serves beside LSP, on a socket of its own. Unlike LSP, it can name a project.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use lspsteer_core::RelPath;
use lspsteer_lsp::{RequestError, Session, SideChannel};
use serde_json::{Value, json};
use tokio::sync::oneshot;

pub(super) struct Api {
    channel: SideChannel,
    root: Utf8PathBuf,
    /// The server's state as the API holds it, and each config's handle there.
    snapshot: Value,
    projects: BTreeMap<RelPath, Value>,
    /// The configs that ask for declarations.
    declaring: BTreeSet<RelPath>,
    /// No change has come since that state was taken.
    pub(super) is_current: bool,
}

impl Api {
    /// Connects, and loads these projects.
    pub(super) async fn open(
        server: &Session,
        roots: impl Iterator<Item = &RelPath>,
    ) -> Result<Self, RequestError> {
        let session = server.request("custom/initializeAPISession", json!({})).await?;
        let socket = session["pipe"].as_str().ok_or(RequestError::Undecodable)?;
        let channel = SideChannel::connect(&server.connection, socket.into()).await?;
        channel.connection.request("initialize", Value::Null).await?;
        let root = server.root.clone();
        let configs: Vec<_> = roots.map(|config| config.to_absolute(&root)).collect();
        let mut api = Self {
            channel,
            root,
            snapshot: Value::Null,
            projects: BTreeMap::new(),
            declaring: BTreeSet::new(),
            is_current: false,
        };
        api.update(json!({"openProjects": configs, "ensurePrograms": true})).await?;
        Ok(api)
    }

    /// Takes the server's state as of its last reply.
    pub(super) async fn catch_up(&mut self) -> Result<(), RequestError> {
        self.update(json!({"ensurePrograms": true})).await
    }

    /// The configs that are loaded.
    pub(super) fn configs(&self) -> impl Iterator<Item = &RelPath> {
        self.projects.keys()
    }

    /// The absolute paths of the files in the config's program, as they were sent.
    pub(super) async fn file_names(&self, config: &RelPath) -> Result<Value, RequestError> {
        self.request("getSourceFileNames", config, json!({})).await
    }

    /// What the config's program finds in the file, in the form of LSP.
    pub(super) async fn diagnostics(
        &self,
        config: &RelPath,
        file: &RelPath,
    ) -> Result<Vec<Value>, RequestError> {
        let declarations = self.declaring.contains(config).then_some("getDeclarationDiagnostics");
        let mut found = Vec::new();
        for method in std::iter::once("getSemanticDiagnostics").chain(declarations) {
            match self.request(method, config, json!({"files": [file.to_absolute(&self.root)]})).await? {
                Value::Null => {}
                Value::Array(items) => found.extend(items.iter().map(to_lsp)),
                _ => return Err(RequestError::Undecodable),
            }
        }
        Ok(found)
    }

    async fn update(&mut self, changes: Value) -> Result<(), RequestError> {
        // It runs to its end even if we stop waiting, so that the server never keeps a snapshot unknown to us.
        let connection = self.channel.connection.clone();
        let (sender, receiver) = oneshot::channel();
        tokio::spawn(async move {
            let reply =
                connection.request("getCurrentLanguageServerSnapshot", json!({"changes": changes})).await;
            if let Err(Ok(unwanted)) = sender.send(reply) {
                let _ = connection.request("release", json!({"snapshot": unwanted["snapshot"]})).await;
            }
        });
        let reply = receiver.await.map_err(|_| RequestError::Undecodable)??;
        let projects = reply["projects"].as_array().ok_or(RequestError::Undecodable)?.iter();
        let handle = |project: &Value| {
            Some((
                RelPath::below(&self.root, &lspsteer_os::on_disk(project["configFileName"].as_str()?))?,
                project["handle"].clone(),
            ))
        };
        let declares = |project: &&Value| {
            ["declaration", "composite"]
                .iter()
                .any(|name| project["parsedCommandLine"]["options"][name] == true)
        };
        self.declaring =
            projects.clone().filter(declares).filter_map(handle).map(|(config, _)| config).collect();
        self.projects = projects.filter_map(handle).collect();
        self.is_current = true;
        let old = std::mem::replace(&mut self.snapshot, reply["snapshot"].clone());
        if !old.is_null() {
            self.channel.connection.request("release", json!({"snapshot": old})).await?;
        }
        Ok(())
    }

    async fn request(
        &self,
        method: &str,
        config: &RelPath,
        mut params: Value,
    ) -> Result<Value, RequestError> {
        params["snapshot"] = self.snapshot.clone();
        params["project"] = self.projects.get(config).cloned().unwrap_or_default();
        self.channel.connection.request(method, params).await
    }
}

/// A field that is missing stays missing, so that decoding fails later.
fn to_lsp(item: &Value) -> Value {
    let severity = match item["category"].as_u64() {
        Some(0) => 2,
        Some(2 | 3) => 4,
        _ => 1,
    };
    json!({
        "range": {"start": item["startPosition"], "end": item["endPosition"]},
        "severity": severity,
        "code": item["code"],
        "source": "ts",
        "message": message(item, 1),
    })
}

fn message(item: &Value, depth: usize) -> Option<String> {
    let causes =
        item["messageChain"].as_array().into_iter().flatten().filter_map(|cause| message(cause, depth + 1));
    Some(causes.fold(item["text"].as_str()?.to_owned(), |text, cause| {
        format!("{text}\n{}{cause}", "  ".repeat(depth))
    }))
}
