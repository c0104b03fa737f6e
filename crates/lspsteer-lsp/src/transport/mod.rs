//! JSON-RPC with one server process. Reading, writing and stderr never wait for each other, so a full
//! pipe cannot deadlock us, and sending never waits at all, so no dropped future leaves half a message.

mod dialect;
mod framing;
mod process;
mod record;
mod state;

use std::borrow::Cow;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lsp_types::{CancelNotification, CancelParams, Id, Notification, Request};
use lspsteer_core::{Gap, GapKind, quote};
use serde_json::{Map, Value, json};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::Instant;

pub use dialect::Dialect;
pub use process::SideChannel;
pub(crate) use process::{Greeting, Process};
pub use record::Sender;
pub use state::{Progress, Push, State};

/// Cancelled, content modified, server cancelled.
const RETRY_CODES: [i64; 3] = [-32800, -32801, -32802];

#[derive(Clone)]
pub struct Connection(Arc<Shared>);

struct Shared {
    name: String,
    message_bytes: usize,
    state: Mutex<State>,
    changed: Notify,
    outgoing: mpsc::UnboundedSender<String>,
}

#[derive(Clone, Debug)]
pub enum RequestError {
    /// The server is gone.
    Closed(Gap),
    /// The server answered with an error.
    Refused { code: i64, message: String },
    /// The reply does not have the form that the protocol gives it.
    Undecodable,
}

/// Cancels a request whose future is dropped before the reply.
struct InFlight<'a> {
    connection: &'a Connection,
    id: i32,
}

impl RequestError {
    pub fn is_method_not_found(&self) -> bool {
        matches!(self, Self::Refused { code: state::METHOD_NOT_FOUND, .. })
    }

    fn asks_for_retry(&self) -> bool {
        matches!(self, Self::Refused { code, .. } if RETRY_CODES.contains(code))
    }
}

impl Connection {
    /// Also gives the frames that are to be written.
    fn new(name: &str, state: State, message_bytes: usize) -> (Self, mpsc::UnboundedReceiver<String>) {
        let (outgoing, frames) = mpsc::unbounded_channel();
        let shared = Shared {
            name: name.to_owned(),
            message_bytes,
            state: Mutex::new(state),
            changed: Notify::new(),
            outgoing,
        };
        (Self(Arc::new(shared)), frames)
    }

    /// The reply is left for the caller to read as leniently as it must.
    pub(crate) async fn call<R: Request>(&self, params: R::Params) -> Result<Value, RequestError> {
        self.request(R::METHOD.as_str(), json!(params)).await
    }

    /// Sends a request of any method, and again for as long as the server cancels it.
    pub async fn request(&self, method: &str, params: Value) -> Result<Value, RequestError> {
        let mut pause = Duration::from_millis(1);
        loop {
            match self.request_once(method, &params).await {
                Err(error) if error.asks_for_retry() => tokio::time::sleep(pause).await,
                reply => return reply,
            }
            pause = (pause * 2).min(Duration::from_millis(200));
        }
    }

    pub(crate) fn notify<N: Notification>(&self, params: N::Params) {
        self.send(&mut self.state(), notification::<N>(params));
    }

    /// The first value that `probe` gives. It is asked again after each message.
    pub async fn wait_for<T>(&self, mut probe: impl FnMut(&State) -> Option<T>) -> Result<T, Gap> {
        loop {
            let changed = self.0.changed.notified();
            {
                let state = self.state();
                if let Some(gap) = &state.closed {
                    return Err(gap.clone());
                }
                if let Some(value) = probe(&state) {
                    return Ok(value);
                }
            }
            changed.await;
        }
    }

    /// Waits until no more messages can come, and gives the reason.
    pub async fn closed(&self) -> Gap {
        let Err(gap) = self.wait_for(|_| None::<Infallible>).await;
        gap
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// When the server last replied to a request or reported progress; at first, when it started.
    pub fn last_heard(&self) -> Instant {
        self.state().last_heard
    }

    /// Records headway that did not come as a reply.
    pub fn mark_heard(&self) {
        self.state().last_heard = Instant::now();
    }

    pub fn gap(&self, error: RequestError) -> Gap {
        match error {
            RequestError::Closed(gap) => gap,
            RequestError::Refused { message, .. } => {
                self.failure(&format!("answered with an error: {}", quote(&message, 200)))
            }
            RequestError::Undecodable => self.failure("sent an answer that lspsteer cannot read"),
        }
    }

    /// A gap that says what the server did.
    pub fn failure(&self, deed: &str) -> Gap {
        let hint = "run `lspsteer doctor`; `lspsteer report` saves the server's output";
        Gap::new(GapKind::Failed, format!("{} {deed}", self.0.name), hint)
    }

    async fn request_once(&self, method: &str, params: &Value) -> Result<Value, RequestError> {
        let (sender, receiver) = oneshot::channel();
        let _in_flight = {
            let mut state = self.state();
            if let Some(gap) = &state.closed {
                return Err(RequestError::Closed(gap.clone()));
            }
            state.last_id += 1;
            let id = state.last_id;
            state.pending.insert(id, sender);
            self.send(&mut state, envelope(Some(id), method, params.clone()));
            InFlight { connection: self, id }
        };
        receiver.await.unwrap_or(Err(RequestError::Undecodable))
    }

    fn send(&self, state: &mut State, message: Value) {
        let (messages, frame): (_, fn(&str) -> String) = match &mut state.dialect {
            Some(dialect) => (dialect.outgoing(message), framing::line),
            None => (vec![message], framing::frame),
        };
        for body in messages.iter().map(Value::to_string) {
            state.record.add_message(Sender::Client, &body);
            // If the writer has ended, the server's exit is about to fail every request.
            let _ = self.0.outgoing.send(frame(&body));
        }
    }

    /// An error says what the server did. The message may have been a push, so nothing that follows can be trusted.
    fn receive(&self, body: &[u8]) -> Result<(), String> {
        let body = String::from_utf8_lossy(body);
        let message: Map<_, _> = serde_json::from_str(&without_lone_surrogates(&body))
            .map_err(|_| "sent a message that is not JSON-RPC")?;
        let mut state = self.state();
        state.record.add_message(Sender::Server, &body);
        let message = match &mut state.dialect {
            Some(dialect) => dialect.incoming(message.into()).map_err(|deed| quote(&deed, 200))?,
            None => Some(message.into()),
        };
        if let Some(Value::Object(message)) = message
            && let Some(reply) = state.receive(message)
        {
            self.send(&mut state, reply);
        }
        drop(state);
        self.0.changed.notify_waiters();
        Ok(())
    }

    fn close(&self, gap: Gap) {
        self.state().close(gap);
        self.0.changed.notify_waiters();
    }
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        let mut state = self.connection.state();
        if state.pending.remove(&self.id).is_some() {
            let cancel = CancelParams { id: Id::Int(self.id) };
            self.connection.send(&mut state, notification::<CancelNotification>(cancel));
        }
    }
}

fn notification<N: Notification>(params: N::Params) -> Value {
    envelope(None, N::METHOD.as_str(), json!(params))
}

fn envelope(id: Option<i32>, method: &str, params: Value) -> Value {
    let mut message = json!({"jsonrpc": "2.0", "method": method});
    if let Some(id) = id {
        message["id"] = id.into();
    }
    if !params.is_null() {
        message["params"] = params;
    }
    message
}

/// Servers written in JavaScript cut long type names in the middle of a character. The half that is left
/// is valid JSON, but not a Rust string.
fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    let unit_at = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = Cow::Borrowed(json);
    let mut at = 0;
    while let Some(found) = json.get(at..).and_then(|rest| rest.find('\\')) {
        at += found;
        match unit_at(at) {
            Some(0xd800..0xdc00) if matches!(unit_at(at + 6), Some(0xdc00..0xe000)) => at += 6,
            Some(0xd800..0xe000) => mended.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
        at += 2;
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_character_does_not_spoil_a_message() {
        let mended = without_lone_surrogates(r#""\ud83c\udf5c \ud83c... \\ud83c \udf5c""#);
        assert_eq!(serde_json::from_str::<String>(&mended).unwrap(), "🍜 \u{fffd}... \\ud83c \u{fffd}");
    }
}
