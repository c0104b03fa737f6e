//! What the server has told us so far. Messages are applied here one by one, in the order they arrived.

use std::collections::{BTreeMap, HashMap};

use camino::Utf8PathBuf;
use lsp_types::{
    ApplyWorkspaceEditResult, ConfigurationItem, LogMessageParams, LspNotificationMethod, LspRequestMethod,
    MessageType, Registration, WorkDoneProgressBegin,
};
use lspsteer_core::Gap;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::record::Record;
use super::{Dialect, RequestError};
use crate::reply::{items, readable};
use crate::uri;

pub(super) const METHOD_NOT_FOUND: i64 = -32601;
const MOST_ERRORS: usize = 200;

pub struct State {
    /// Why no more messages will come.
    pub closed: Option<Gap>,
    /// From the reply to `initialize`; `None` until the handshake is over.
    pub capabilities: Option<Value>,
    /// The latest push for each file.
    pub pushes: HashMap<Utf8PathBuf, Push>,
    /// The number of pushes so far, to tell which came after a request.
    pub push_count: u64,
    /// A push named no file that we could read, so any file's list may be out of date.
    pub lost_a_push: bool,
    /// The work in progress, by token.
    pub progress: HashMap<String, Progress>,
    /// The latest notification of each method outside the protocol, under `method/type` if it has a type.
    pub statuses: HashMap<String, Value>,
    /// The first errors that the server logged or showed.
    pub errors: Vec<String>,

    pub(crate) record: Record,
    pub(super) dialect: Option<Box<dyn Dialect>>,
    pub(super) last_heard: Instant,
    pub(super) last_id: i32,
    pub(super) pending: HashMap<i32, oneshot::Sender<Result<Value, RequestError>>>,
    /// Dynamic registrations by id.
    registrations: BTreeMap<String, Registration>,
    settings: Value,
    folders: Value,
}

pub struct Push {
    /// The value of `push_count` after this push.
    pub number: u64,
    pub version: Option<i64>,
    /// As it was sent, so perhaps not a list.
    pub diagnostics: Value,
}

pub struct Progress {
    pub title: String,
    pub message: String,
}

impl State {
    pub(super) fn new(settings: Value, folders: Value) -> Self {
        Self {
            closed: None,
            capabilities: None,
            pushes: HashMap::new(),
            push_count: 0,
            lost_a_push: false,
            progress: HashMap::new(),
            statuses: HashMap::new(),
            errors: Vec::new(),
            record: Record::default(),
            dialect: None,
            last_heard: Instant::now(),
            last_id: 0,
            pending: HashMap::new(),
            registrations: BTreeMap::new(),
            settings,
            folders,
        }
    }

    /// The options of each registration of a method.
    pub fn registrations(&self, method: &str) -> impl Iterator<Item = &Value> {
        let registered =
            self.registrations.values().filter(move |registration| registration.method == method);
        registered.map(|registration| registration.register_options.as_ref().unwrap_or(&Value::Null))
    }

    /// Applies one message, and gives the reply that it needs.
    pub(super) fn receive(&mut self, mut message: Map<String, Value>) -> Option<Value> {
        let id = message.remove("id").filter(|id| !id.is_null());
        let params = message.remove("params").unwrap_or_default();
        match (message.remove("method"), id) {
            (Some(Value::String(method)), Some(id)) => Some(match self.answer(&method, params) {
                Some(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
                None => {
                    json!({"jsonrpc": "2.0", "id": id, "error": {"code": METHOD_NOT_FOUND, "message": "method not found"}})
                }
            }),
            (Some(Value::String(method)), None) => {
                self.note(&method, params);
                None
            }
            (_, id) => {
                self.take_reply(&id?, message);
                None
            }
        }
    }

    pub(super) fn close(&mut self, gap: Gap) {
        let gap = self.closed.get_or_insert(gap);
        for (_, waiter) in self.pending.drain() {
            let _ = waiter.send(Err(RequestError::Closed(gap.clone())));
        }
    }

    fn take_reply(&mut self, id: &Value, mut message: Map<String, Value>) {
        // Some servers give our numbers back as floats or strings.
        let id = id.as_f64().map(|id| id as i32).or_else(|| id.as_str()?.parse().ok());
        let Some(waiter) = id.and_then(|id| self.pending.remove(&id)) else { return };
        let reply = match message.remove("error").filter(|error| !error.is_null()) {
            None => Ok(message.remove("result").unwrap_or_default()),
            Some(error) => Err(RequestError::Refused {
                code: error["code"].as_i64().unwrap_or_default(),
                message: error["message"].as_str().unwrap_or_default().to_owned(),
            }),
        };
        // A server that cancels every request is making no headway.
        if !reply.as_ref().is_err_and(RequestError::asks_for_retry) {
            self.last_heard = Instant::now();
        }
        let _ = waiter.send(reply);
    }

    fn answer(&mut self, method: &str, params: Value) -> Option<Value> {
        match LspRequestMethod::from(method) {
            LspRequestMethod::WorkspaceConfiguration => {
                // Answers go by position, so an item that cannot be read gets one too.
                let asked = items(&params["items"]).iter().map(ConfigurationItem::deserialize);
                let answer = |item: ConfigurationItem| section(&self.settings, item.section.as_deref());
                return Some(asked.map(|item| item.map(answer).unwrap_or_default()).collect());
            }
            LspRequestMethod::WorkspaceWorkspaceFolders => return Some(self.folders.clone()),
            LspRequestMethod::WorkspaceApplyEdit => {
                return Some(json!(ApplyWorkspaceEditResult { applied: false, ..Default::default() }));
            }
            LspRequestMethod::ClientRegisterCapability => {
                let registrations = readable::<Registration>(&params["registrations"]);
                self.registrations
                    .extend(registrations.map(|registration| (registration.id.clone(), registration)));
            }
            LspRequestMethod::ClientUnregisterCapability => {
                // The protocol misspells this key, and some servers correct it.
                let named =
                    ["unregisterations", "unregistrations"].into_iter().flat_map(|key| items(&params[key]));
                for id in named.filter_map(|item| item["id"].as_str()) {
                    self.registrations.remove(id);
                }
            }
            LspRequestMethod::WindowWorkDoneProgressCreate | LspRequestMethod::WindowShowMessageRequest => {}
            _ if method.ends_with("/refresh") => {}
            _ => return None,
        }
        Some(Value::Null)
    }

    fn note(&mut self, method: &str, params: Value) {
        match LspNotificationMethod::from(method) {
            LspNotificationMethod::TextDocumentPublishDiagnostics => self.note_push(params),
            LspNotificationMethod::Progress => self.note_progress(&params),
            LspNotificationMethod::WindowLogMessage | LspNotificationMethod::WindowShowMessage => {
                if let Ok(LogMessageParams { kind: MessageType::Error, message }) =
                    serde_json::from_value(params)
                    && self.errors.len() < MOST_ERRORS
                {
                    self.errors.push(message);
                }
            }
            LspNotificationMethod::Custom(_) => {
                let key =
                    params["type"].as_str().map_or(method.to_owned(), |kind| format!("{method}/{kind}"));
                self.statuses.insert(key, params);
            }
            _ => {}
        }
    }

    /// Read field by field: a list that cannot be read must still replace the last one, and so become a gap.
    fn note_push(&mut self, mut params: Value) {
        self.push_count += 1;
        let Some(uri) = params["uri"].as_str() else {
            self.lost_a_push = true;
            return;
        };
        let Some(path) = uri::to_path(uri) else { return };
        let version = params["version"].as_i64();
        let diagnostics = params.get_mut("diagnostics").map(Value::take).unwrap_or_default();
        self.pushes.insert(path, Push { number: self.push_count, version, diagnostics });
    }

    fn note_progress(&mut self, params: &Value) {
        self.last_heard = Instant::now();
        let (token, value) = (params["token"].to_string(), &params["value"]);
        if let Ok(WorkDoneProgressBegin { title, message, .. }) = Deserialize::deserialize(value) {
            self.progress.insert(token, Progress { title, message: message.unwrap_or_default() });
        } else if value["kind"] == "end" {
            self.progress.remove(&token);
        }
    }
}

/// The part of the settings that a dotted name leads to; null if there is none.
fn section(settings: &Value, name: Option<&str>) -> Value {
    let Some(name) = name.filter(|name| !name.is_empty()) else { return settings.clone() };
    settings.get(name).unwrap_or_else(|| name.split('.').fold(settings, |value, key| &value[key])).clone()
}
