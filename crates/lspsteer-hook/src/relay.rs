//! Takes an event to the daemons that it concerns, and keeps the session's record on the way.

use std::time::SystemTime;

use lspsteer_config::{Environment, Folders};
use lspsteer_core::ContentHash;
use lspsteer_ipc::hook::HookReply;
use lspsteer_tree::find_root;

use crate::conclude::conclude;
use crate::event::{Event, Kind};
use crate::exchange::Exchange;
use crate::payload::Payload;
use crate::record::Store;
use crate::route::route;
use crate::source::Source;
use crate::wording;

/// One hook's copy of an event. A harness gives the same payload to each hook that it has for the event.
pub(crate) struct Delivery {
    payload: String,
    hook: String,
}

impl Delivery {
    pub(crate) fn new(payload: &Payload, source: Source, environment: &Environment) -> Self {
        // Copilot runs both its own hook and Claude Code's, and sets this for its own.
        let file = if environment.get("COPILOT_HOOK_DIR").is_some() { "copilot" } else { "" };
        let payload = ContentHash::of(payload.fingerprint().as_bytes()).to_string();
        Self { payload, hook: format!("{file}{}", source.option()) }
    }
}

pub(crate) fn relay(event: &Event, delivery: &Delivery, environment: &Environment) -> HookReply {
    let folders = match Folders::locate(environment) {
        Ok(folders) => folders,
        Err(error) => return wording::unremembered_failure(&event.kind, &format!("{error:#}")),
    };
    let user_home = environment.home();
    let existing = event.possible_homes().iter().filter(|folder| folder.is_dir());
    let homes: Vec<_> = existing.filter_map(|folder| find_root(folder, user_home).ok()).collect();

    let mut store = Store::open(&event.session, &folders);
    let fresh_id = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos().to_string();
    let routed = store.update(|record| {
        if !record.claim_event(&delivery.payload, &delivery.hook) {
            return None;
        }
        // The first folder that a session shows is where it began, unless the harness says otherwise.
        if record.homes.is_empty() || !event.launch_folders.is_empty() {
            record.homes.retain(|home| !homes.contains(home));
            record.homes.extend(homes);
        }
        Some((route(event, record, user_home, fresh_id), record.slow.clone()))
    });
    let Some((messages, slow)) = routed else { return HookReply::default() };

    let outcomes = Exchange { kind: &event.kind, slow: &slow, folders: &folders, environment }.run(&messages);
    if event.kind == Kind::SessionEnd {
        store.remove();
        return HookReply::default();
    }
    // A record that does not last would have every call tell of a failure.
    let keeps_quiet = !store.is_lasting() && !wording::is_rare(&event.kind);
    store.update(|record| {
        record.has_told_failure |= keeps_quiet;
        conclude(&event.kind, &outcomes, record)
    })
}
