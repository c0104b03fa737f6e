//! Takes an event to the daemons that it concerns, and makes one reply of their answers.

use std::time::{Instant, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Environment, Folders, StopMode, wired};
use lspsteer_core::Problem;
use lspsteer_ipc::hook::{EventKind, HookEvent, HookReply};
use lspsteer_ipc::{Client, ClientError, Reply, Request};
use lspsteer_tree::find_root;

use crate::event::{Event, Kind};
use crate::record::{Record, Store};
use crate::route::route;
use crate::{deadline, wording};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    AnyProject,
    /// The hook is in user-level config, so it fires everywhere.
    WiredProjects,
}

/// What came of talking to one root's daemon.
struct Outcome {
    root: Utf8PathBuf,
    replies: Vec<HookReply>,
    /// The events that it answered.
    heard: Vec<EventKind>,
    failure: Option<ClientError>,
    is_gate_off: bool,
}

pub(crate) fn relay(event: Event, reach: Reach, environment: &Environment) -> HookReply {
    let folders = match Folders::locate(environment) {
        Ok(folders) => folders,
        Err(error) => return wording::unremembered_failure(&event.kind, &format!("{error:#}")),
    };
    let user_home = environment.get("HOME");
    let allowed_roots = |paths: &[Utf8PathBuf]| -> Vec<Utf8PathBuf> {
        let roots =
            paths.iter().filter(|path| path.is_dir()).filter_map(|path| find_root(path, user_home).ok());
        roots.filter(|root| reach == Reach::AnyProject || wired::contains(root, &folders)).collect()
    };
    let launched = allowed_roots(&event.launch_folders);
    // The first folder that a session shows is where it began, unless the harness says otherwise.
    let first_seen = || {
        if event.launch_folders.is_empty() {
            allowed_roots(std::slice::from_ref(&event.folder))
        } else {
            Vec::new()
        }
    };
    if reach == Reach::WiredProjects && launched.is_empty() && first_seen().is_empty() {
        return HookReply::default();
    }

    let mut store = Store::open(&event.session, &folders);
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let (messages, slow) = store.update(|record| {
        record.homes.retain(|home| !launched.contains(home));
        record.homes.extend(launched);
        if record.homes.is_empty() {
            record.homes = first_seen();
        }
        (route(&event, record, user_home, now.as_nanos().to_string()), record.slow.clone())
    });

    let talk = |(root, events): (&Utf8PathBuf, &Vec<HookEvent>)| {
        exchange(root, events, &event.kind, slow.contains(root), &folders, environment)
    };
    // At a stop each daemon may need the whole deadline.
    let outcomes: Vec<Outcome> = std::thread::scope(|scope| {
        let others: Vec<_> =
            messages.iter().skip(1).map(|message| scope.spawn(move || talk(message))).collect();
        let first = messages.iter().next().map(talk);
        first
            .into_iter()
            .chain(others.into_iter().map(|other| other.join().expect("an exchange ends")))
            .collect()
    });
    if event.kind == Kind::SessionEnd {
        store.remove();
        return HookReply::default();
    }
    let is_lasting = store.is_lasting();
    store.update(|record| {
        record.has_told_failure |= !is_lasting && !wording::is_rare(&event.kind);
        conclude(&event, &outcomes, record)
    })
}

fn exchange(
    root: &Utf8Path,
    events: &[HookEvent],
    kind: &Kind,
    is_slow: bool,
    folders: &Folders,
    environment: &Environment,
) -> Outcome {
    let settings = lspsteer_config::load(root, folders, environment).settings;
    let mut wait = deadline::for_daemon(kind, &settings.timeouts);
    if is_slow && !matches!(kind, Kind::Stop { .. }) {
        wait = wait.min(deadline::AFTER_A_MISS);
    }
    let deadline = Instant::now() + wait;
    let client = Client::new(root, folders, environment);
    let mut outcome = Outcome {
        root: root.to_owned(),
        replies: Vec::new(),
        heard: Vec::new(),
        failure: None,
        is_gate_off: settings.stop == StopMode::Off,
    };
    for event in events {
        match ask(&client, event, deadline) {
            Ok(reply) => {
                outcome
                    .replies
                    .push(HookReply { model: reply.model.filter(|_| event.reaches_model), ..reply });
                outcome.heard.push(event.kind.clone());
            }
            Err(error) => return Outcome { failure: Some(error), ..outcome },
        }
    }
    outcome
}

fn ask(client: &Client, event: &HookEvent, deadline: Instant) -> Result<HookReply, ClientError> {
    let request = Request::Hook(event.clone());
    let reply = match event.kind {
        EventKind::Abort | EventKind::SessionEnd => client.ask_running(request, deadline)?,
        _ => client.ask(request, deadline, |_| {})?,
    };
    match reply {
        Reply::Hook(reply) => Ok(reply),
        Reply::Failed { message, hint } => Err(anyhow::Error::new(Problem { message, hint }).into()),
        _ => Err(anyhow::anyhow!("the daemon answered another question").into()),
    }
}

fn conclude(event: &Event, outcomes: &[Outcome], record: &mut Record) -> HookReply {
    let is_stop = matches!(event.kind, Kind::Stop { .. });
    let (mut for_model, mut for_user) = (Vec::new(), Vec::new());
    for outcome in outcomes {
        remember(&event.kind, outcome, record);
        // Paths in a note are relative to its root, which the reader takes to be the project.
        let is_elsewhere = outcomes.len() > 1 || record.homes != [outcome.root.clone()];
        let place = is_elsewhere.then_some(outcome.root.as_path());
        for reply in &outcome.replies {
            for_model.extend(reply.model.as_deref().map(|text| wording::placed(text, place)));
            for_user.extend(reply.user.as_deref().map(|text| wording::placed(text, place)));
        }
        let has_unwatched_call =
            record.turn.roots.get(&outcome.root).is_some_and(|visit| visit.has_unwatched_call);
        match &outcome.failure {
            _ if event.kind == Kind::Abort || (is_stop && outcome.is_gate_off) => {}
            Some(error) if is_stop => for_user.push(wording::not_verified(&format!("{error:#}"))),
            None if is_stop && has_unwatched_call => {
                for_user.push(wording::not_verified("the daemon was not watching some of the tool calls"));
            }
            Some(error) if !std::mem::replace(&mut record.has_told_failure, true) => {
                for_user.push(wording::failure(&format!("{error:#}")));
            }
            _ => {}
        }
    }
    if record.homes.is_empty() && !std::mem::replace(&mut record.has_told_failure, true) {
        for_user.push(wording::NO_PROJECT.to_owned());
    }
    let reply = HookReply { model: wording::joined(&for_model), user: wording::joined(&for_user) };
    if is_stop || event.kind == Kind::Abort {
        let turn = &mut record.turn;
        turn.was_just_blocked = reply.model.is_some();
        match reply.model.as_deref().and_then(|reason| reason.trim_start().lines().next()) {
            Some(line) => turn.block_headline = Some(line.to_owned()),
            None => turn.prompt_id = None,
        }
    }
    reply
}

fn remember(kind: &Kind, outcome: &Outcome, record: &mut Record) {
    if matches!(outcome.failure, Some(ClientError::Deadline)) {
        record.slow.insert(outcome.root.clone());
    } else {
        record.slow.remove(&outcome.root);
    }
    let turn = &mut record.turn;
    if turn.opening.as_ref().is_some_and(|opening| outcome.heard.contains(opening)) {
        turn.roots.entry(outcome.root.clone()).or_default().has_opening = true;
    }
    if outcome.failure.is_some() && matches!(kind, Kind::BeforeTool(_)) {
        turn.roots.entry(outcome.root.clone()).or_default().has_unwatched_call = true;
    }
}
