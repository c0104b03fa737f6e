//! `lspsteer hook`: one command for every event of every harness.
//!
//! A harness's module turns its payload into a neutral event. `relay` takes that through `route` (which
//! daemons hear what), `exchange` (the sockets) and `conclude` (one reply of their answers), and the
//! harness's module gives the reply its shape. What to say, and whether to block, is the daemon's
//! decision. This crate only makes sure that the agent always goes on.

use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{panic, thread};

use lspsteer_config::Environment;
use lspsteer_ipc::hook::HookReply;

use crate::event::{Event, Kind};
use crate::payload::Payload;
use crate::relay::Delivery;
use crate::source::Source;

mod conclude;
mod deadline;
mod event;
mod exchange;
mod harness;
mod payload;
pub mod piece;
#[cfg(test)]
mod plugins;
pub mod program;
mod record;
mod relay;
mod route;
mod shell;
mod source;
#[cfg(test)]
mod tests;
mod tools;
mod trust;
mod wording;

pub use harness::Harness;
pub use source::{hand_over, may_plugin_serve};

/// Runs `lspsteer hook` with the arguments that follow that word. It never fails.
///
/// A thread may still be blocked when it returns, so the caller must exit.
pub fn run(arguments: &[OsString]) {
    // Gemini reads stderr as the reply when stdout is empty.
    panic::set_hook(Box::new(|_| {}));
    let payload = within(deadline::INPUT, || Payload::read(io::stdin().lock()));
    let Some(payload) = payload.flatten().map(Arc::new) else { return };
    let Some(harness) = Harness::detect(&payload) else { return };
    let Some(reply) = answer(harness, &payload, arguments) else { return };
    if let Some(text) = &reply.user
        && !harness.shows_user_text()
    {
        print(io::stderr(), text);
    }
    if let Some(output) = harness.render(&payload, &reply) {
        print(io::stdout(), &in_ascii(&output.to_string()));
    }
}

/// `None` if the project's own lspsteer has answered.
fn answer(harness: Harness, payload: &Arc<Payload>, arguments: &[OsString]) -> Option<HookReply> {
    let environment = Environment::current();
    let Ok(Some(event)) = panic::catch_unwind(|| harness.parse(payload, &environment)) else {
        return Some(HookReply::default());
    };
    let mut source = Source::Project;
    for word in arguments {
        let Some(named) = word.to_str().and_then(Source::of_option) else {
            let cause = format!("`lspsteer hook` takes no argument {}", word.display());
            return Some(wording::unremembered_failure(&event.kind, &cause));
        };
        source = named;
    }
    let (kind, payload) = (event.kind.clone(), payload.clone());
    within(deadline::last_resort(&kind), move || act(harness, &payload, event, source, &environment))
        .unwrap_or_else(|| Some(wording::unremembered_failure(&kind, "the hook crashed or ran out of time")))
}

/// All that may wait for a disk, a daemon or another program.
fn act(
    harness: Harness,
    payload: &Payload,
    mut event: Event,
    source: Source,
    environment: &Environment,
) -> Option<HookReply> {
    let is_start = event.kind == Kind::SessionStart;
    if !event.keep_to(|folder| source.may_act_in(folder, harness, payload, environment)) {
        let user = (is_start && source == Source::Plugin).then(|| wording::untrusted(harness.name()));
        return Some(HookReply { model: None, user });
    }
    let home = event.possible_homes()[0].clone();
    let input = || serde_json::to_vec(payload).unwrap_or_default();
    if source.fires_anywhere()
        && hand_over(&home, &["hook", Source::HandedOver.option()], Some(&input())).is_some()
    {
        return None;
    }
    let mut reply = relay::relay(&event, &Delivery::new(payload, source, environment), environment);
    if is_start && matches!(source, Source::Plugin | Source::HandedOver) && harness.lacks_rule_in(&home) {
        reply.model = Some(piece::RULE.to_owned());
    }
    Some(reply)
}

/// Gives `None` if `work` panics or takes too long.
fn within<T: Send + 'static>(limit: Duration, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || drop(sender.send(work()))).ok()?;
    receiver.recv_timeout(limit).ok()
}

/// Windows PowerShell passes a program's output on in an old code page.
fn in_ascii(json: &str) -> String {
    let escaped = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(escaped).collect()
}

/// A harness that has stopped listening is no failure of ours.
fn print(mut stream: impl Write, text: &str) {
    let _ = writeln!(stream, "{text}").and_then(|()| stream.flush());
}
