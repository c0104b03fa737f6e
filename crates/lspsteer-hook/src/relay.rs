//! Takes an event to the daemons that it concerns, and keeps the session's record on the way.

use std::slice;
use std::time::SystemTime;

use camino::Utf8PathBuf;
use lspsteer_config::{Environment, Folders, wired};
use lspsteer_ipc::hook::HookReply;
use lspsteer_tree::find_root;

use crate::conclude::conclude;
use crate::event::{Event, Kind};
use crate::exchange::Exchange;
use crate::record::Store;
use crate::route::route;
use crate::wording;

/// Whose config holds the hook.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Level {
    Project,
    /// It fires everywhere, so it acts only in projects that are wired.
    User,
}

pub(crate) fn relay(event: &Event, level: Level, environment: &Environment) -> HookReply {
    let folders = match Folders::locate(environment) {
        Ok(folders) => folders,
        Err(error) => return wording::unremembered_failure(&event.kind, &format!("{error:#}")),
    };
    let user_home = environment.get("HOME");
    let mut homes = possible_homes(event, user_home);
    if level == Level::User {
        homes.retain(|root| wired::contains(root, &folders));
        if homes.is_empty() {
            return HookReply::default();
        }
    }

    let mut store = Store::open(&event.session, &folders);
    let fresh_id = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos().to_string();
    let (messages, slow) = store.update(|record| {
        // The first folder that a session shows is where it began, unless the harness says otherwise.
        if record.homes.is_empty() || !event.launch_folders.is_empty() {
            record.homes.retain(|home| !homes.contains(home));
            record.homes.extend(homes);
        }
        (route(event, record, user_home, fresh_id), record.slow.clone())
    });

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

/// The roots in which the harness was started or, if the event does not say, the one that the agent is in.
fn possible_homes(event: &Event, user_home: Option<&str>) -> Vec<Utf8PathBuf> {
    let folders =
        if event.launch_folders.is_empty() { slice::from_ref(&event.folder) } else { &event.launch_folders };
    let existing = folders.iter().filter(|folder| folder.is_dir());
    existing.filter_map(|folder| find_root(folder, user_home).ok()).collect()
}
