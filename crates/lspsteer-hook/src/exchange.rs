//! Sends each daemon its events and gathers the answers, within the hook's deadline.

use std::collections::BTreeSet;
use std::thread;
use std::time::Instant;

use anyhow::anyhow;
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Environment, Folders, StopMode};
use lspsteer_ipc::hook::{EventKind, HookEvent, HookReply};
use lspsteer_ipc::{Client, ClientError, Reply, Request};

use crate::deadline;
use crate::event::Kind;
use crate::route::Messages;

/// What the talks with all of one event's daemons share.
pub(crate) struct Exchange<'a> {
    pub(crate) kind: &'a Kind,
    /// The roots whose daemons missed their last deadline.
    pub(crate) slow: &'a BTreeSet<Utf8PathBuf>,
    pub(crate) folders: &'a Folders,
    pub(crate) environment: &'a Environment,
}

/// What came of talking to one root's daemon.
pub(crate) struct Outcome {
    pub(crate) root: Utf8PathBuf,
    pub(crate) replies: Vec<HookReply>,
    /// The events that it answered.
    pub(crate) heard: Vec<EventKind>,
    pub(crate) failure: Option<ClientError>,
    pub(crate) is_gate_off: bool,
}

impl Exchange<'_> {
    /// Talks to all the daemons at once: at a stop, each may need the whole deadline.
    pub(crate) fn run(&self, messages: &Messages) -> Vec<Outcome> {
        thread::scope(|scope| {
            let talks: Vec<_> =
                messages.iter().map(|(root, events)| scope.spawn(move || self.talk(root, events))).collect();
            talks.into_iter().map(|talk| talk.join().expect("a talk does not panic")).collect()
        })
    }

    fn talk(&self, root: &Utf8Path, events: &[HookEvent]) -> Outcome {
        let settings = lspsteer_config::load(root, self.folders, self.environment).settings;
        let mut wait = deadline::for_daemon(self.kind, &settings.timeouts);
        if self.slow.contains(root) && !self.kind.is_stop() {
            wait = wait.min(deadline::AFTER_A_MISS);
        }
        let deadline = Instant::now() + wait;
        let client = Client::with_settings(root, self.folders, self.environment, &settings);
        let mut outcome = Outcome {
            root: root.to_owned(),
            replies: Vec::new(),
            heard: Vec::new(),
            failure: None,
            is_gate_off: settings.stop == StopMode::Off,
        };
        for event in events {
            match ask(&client, event, deadline) {
                Ok(reply) => outcome.replies.push(reply),
                Err(error) => return Outcome { failure: Some(error), ..outcome },
            }
            outcome.heard.push(event.kind.clone());
        }
        outcome
    }
}

fn ask(client: &Client, event: &HookEvent, deadline: Instant) -> Result<HookReply, ClientError> {
    let request = Request::Hook(event.clone());
    let reply = match event.kind {
        EventKind::Abort | EventKind::SessionEnd => client.ask_running(request, deadline)?,
        _ => client.ask(request, deadline, |_| {})?,
    };
    let Reply::Hook(mut reply) = reply.succeeded().map_err(anyhow::Error::new)? else {
        return Err(anyhow!("the daemon answered another question").into());
    };
    if !event.reaches_model {
        reply.model = None;
    }
    Ok(reply)
}
