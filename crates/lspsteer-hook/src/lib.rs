//! `lspsteer hook`: one command for every event of every harness.
//!
//! A harness's module turns its payload into a neutral event. `relay` takes that through `route` (which
//! daemons hear what), `exchange` (the sockets) and `conclude` (one reply of their answers), and the
//! harness's module gives the reply its shape. What to say, and whether to block, is the daemon's
//! decision. This crate only makes sure that the agent always goes on.

use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::mpsc;
use std::time::Duration;
use std::{panic, thread};

use lspsteer_config::Environment;
use lspsteer_ipc::hook::HookReply;

use crate::payload::Payload;
use crate::relay::Level;

mod conclude;
mod deadline;
mod event;
mod exchange;
mod harness;
mod payload;
pub mod piece;
mod record;
mod relay;
mod route;
mod shell;
#[cfg(test)]
mod tests;
mod tools;
mod wording;

pub use harness::Harness;

/// Runs `lspsteer hook` with the arguments that follow that word. It never fails.
///
/// A thread may still be blocked when it returns, so the caller must exit.
pub fn run(arguments: &[OsString]) {
    // Gemini reads stderr as the reply when stdout is empty.
    panic::set_hook(Box::new(|_| {}));
    let payload = within(deadline::INPUT, || Payload::read(io::stdin().lock()));
    let Some(payload) = payload.flatten() else { return };
    let Some(harness) = Harness::detect(&payload) else { return };
    let reply = answer(harness, &payload, arguments);
    if let Some(text) = &reply.user
        && !harness.shows_user_text()
    {
        print(io::stderr(), text);
    }
    if let Some(output) = harness.render(&payload, &reply) {
        print(io::stdout(), &output.to_string());
    }
}

fn answer(harness: Harness, payload: &Payload, arguments: &[OsString]) -> HookReply {
    let environment = Environment::current();
    let Ok(Some(event)) = panic::catch_unwind(|| harness.parse(payload, &environment)) else {
        return HookReply::default();
    };
    if let Some(word) = arguments.iter().find(|word| *word != "--user") {
        let cause = format!("`lspsteer hook` takes no argument {}", word.display());
        return wording::unremembered_failure(&event.kind, &cause);
    }
    let level = if arguments.is_empty() { Level::Project } else { Level::User };
    let kind = event.kind.clone();
    within(deadline::last_resort(&kind), move || relay::relay(&event, level, &environment))
        .unwrap_or_else(|| wording::unremembered_failure(&kind, "the hook crashed or ran out of time"))
}

/// Gives `None` if `work` panics or takes too long.
fn within<T: Send + 'static>(limit: Duration, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || drop(sender.send(work()))).ok()?;
    receiver.recv_timeout(limit).ok()
}

/// A harness that has stopped listening is no failure of ours.
fn print(mut stream: impl Write, text: &str) {
    let _ = writeln!(stream, "{text}").and_then(|()| stream.flush());
}
