//! Checks a TypeScript file in every project that includes it, as the compiler does, and not only its own.
//!
//! LSP cannot name a project. tsserver's requests can, and so can the API that TypeScript 7.1 serves beside LSP.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lspsteer_core::{Change, ChangeKind, Gap, RelPath};
use serde_json::{Value, json};

use super::{Answer, Answers, pipelined};
use crate::Server;
use crate::catalog::Signal;
use crate::transport::{RequestError, SideChannel};

#[derive(Default)]
pub(super) struct Programs {
    /// The project's files in each config's program, as of the latest change.
    members: HashMap<RelPath, BTreeSet<RelPath>>,
    api: Option<Api>,
    /// The server is a TypeScript 7 without that API.
    lacks_api: bool,
}

struct Api {
    channel: SideChannel,
    /// The server's state as the API holds it, and each config's handle there.
    snapshot: Value,
    projects: BTreeMap<RelPath, Value>,
    is_current: bool,
}

impl Programs {
    pub(super) fn has_api(&self) -> bool {
        self.api.is_some()
    }

    pub(super) fn note(&mut self, changes: &[Change]) {
        let may_reach = |members: &BTreeSet<RelPath>, change: &Change| {
            change.kind != ChangeKind::Modified
                || change.path.file_name() == "package.json"
                || members.contains(&change.path)
        };
        self.members.retain(|_, members| !changes.iter().any(|change| may_reach(members, change)));
        if let Some(api) = &mut self.api {
            api.is_current &= changes.is_empty();
        }
    }
}

impl Server {
    /// Adds to each file's answer what projects other than its owner find in it.
    pub(super) async fn check_as_guests(
        &mut self,
        owners: &BTreeMap<RelPath, RelPath>,
        answers: &mut Answers,
    ) -> Result<(), Gap> {
        let found = match self.visits(owners).await {
            Ok(visits) => {
                pipelined(visits.iter().map(|(config, file)| self.check_in(config, file)).collect()).await
            }
            Err(error) => Err(error),
        };
        match found {
            Err(RequestError::Closed(gap)) => return Err(gap),
            Err(error) => {
                let gap = self.gap(error);
                for answer in answers.values_mut() {
                    if let Answer::Sent(sent) = answer {
                        *answer = Answer::Unconfirmed(sent.take(), gap.clone());
                    }
                }
            }
            Ok(found) => {
                for (file, more) in found {
                    let Some(Answer::Sent(Value::Array(items))) = answers.get_mut(&file) else { continue };
                    // The owner's hint can be another project's error.
                    let key = |item: &Value| {
                        ["/range/start/line", "/range/start/character", "/code", "/severity"]
                            .map(|field| item.pointer(field).and_then(Value::as_i64))
                    };
                    let known: BTreeSet<_> = items.iter().map(key).collect();
                    items.extend(more.into_iter().filter(|item| !known.contains(&key(item))));
                }
            }
        }
        Ok(())
    }

    /// Each config, with each of these files that its program has and another config owns.
    async fn visits(
        &mut self,
        owners: &BTreeMap<RelPath, RelPath>,
    ) -> Result<Vec<(RelPath, RelPath)>, RequestError> {
        let configs = match self.profile.signal {
            Signal::Tsserver => self.memory.typescript.loaded(),
            _ => self.memory.programs.api.iter().flat_map(|api| api.projects.keys().cloned()).collect(),
        };
        let mut visits = Vec::new();
        for config in configs.iter().filter(|config| owners.values().any(|owner| owner != *config)) {
            if !self.memory.programs.members.contains_key(config) {
                let names = self.program_files(config).await?;
                let names =
                    names.as_array().ok_or(RequestError::Undecodable)?.iter().filter_map(Value::as_str);
                let members = names
                    .filter(|name| !name.contains("/node_modules/"))
                    .filter_map(|name| RelPath::below(&self.root, name.into()));
                self.memory.programs.members.insert(config.clone(), members.collect());
            }
            let members = &self.memory.programs.members[config];
            let guests = owners.iter().filter(|(file, owner)| *owner != config && members.contains(*file));
            visits.extend(guests.map(|(file, _)| (config.clone(), file.clone())));
        }
        Ok(visits)
    }

    async fn program_files(&self, config: &RelPath) -> Result<Value, RequestError> {
        match &self.memory.programs.api {
            Some(api) => api.request("getSourceFileNames", config, json!({})).await,
            None => self.tsserver_files(config).await,
        }
    }

    async fn check_in(
        &self,
        config: &RelPath,
        file: &RelPath,
    ) -> Result<(RelPath, Vec<Value>), RequestError> {
        let path = file.to_absolute(&self.root);
        let items = match &self.memory.programs.api {
            Some(api) => match api.request("getSemanticDiagnostics", config, json!({"files": [path]})).await?
            {
                Value::Null => Vec::new(),
                items => items.as_array().ok_or(RequestError::Undecodable)?.iter().map(to_lsp).collect(),
            },
            None => self.tsserver_list("semanticDiagnosticsSync", file, Some(config)).await?,
        };
        Ok((file.clone(), items))
    }

    /// Loads every project through the API, as of the server's last reply. Gives whether that took any work,
    /// or `None` for a server without the API.
    pub(super) async fn load_through_api(&mut self) -> Result<Option<bool>, RequestError> {
        if self.profile.signal != Signal::Typescript {
            return Ok(None);
        }
        let was_current = self.memory.programs.api.as_ref().is_some_and(|api| api.is_current);
        if self.memory.programs.api.is_none() && !self.memory.programs.lacks_api {
            match self.open_api().await {
                Ok(api) => self.memory.programs.api = Some(api),
                Err(RequestError::Refused { .. }) => self.memory.programs.lacks_api = true,
                Err(error) => return Err(error),
            }
        }
        let Some(api) = &mut self.memory.programs.api else { return Ok(None) };
        if !api.is_current {
            api.update(&self.root, json!({"ensurePrograms": true})).await?;
        }
        self.connection.mark_heard();
        Ok(Some(!was_current))
    }

    async fn open_api(&self) -> Result<Api, RequestError> {
        let session = self.request("custom/initializeAPISession", json!({})).await?;
        let socket = session["pipe"].as_str().ok_or(RequestError::Undecodable)?;
        let channel = SideChannel::connect(&self.connection, socket.into()).await?;
        channel.connection.request("initialize", Value::Null).await?;
        let mut api = Api { channel, snapshot: Value::Null, projects: BTreeMap::new(), is_current: false };
        let roots: Vec<_> =
            self.unit.subproject.typescript.roots.iter().map(|root| root.to_absolute(&self.root)).collect();
        api.update(&self.root, json!({"openProjects": roots, "ensurePrograms": true})).await?;
        Ok(api)
    }
}

impl Api {
    async fn update(&mut self, root: &camino::Utf8Path, changes: Value) -> Result<(), RequestError> {
        // It runs to its end even if we stop waiting, so that the server never keeps a snapshot unknown to us.
        let connection = self.channel.connection.clone();
        let (sender, receiver) = tokio::sync::oneshot::channel();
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
                RelPath::below(root, project["configFileName"].as_str()?.into())?,
                project["handle"].clone(),
            ))
        };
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
