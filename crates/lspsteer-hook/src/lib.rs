//! `lspsteer hook`: one command for every event of every harness.
//!
//! A harness's module turns its payload into a neutral event, `relay` takes that to the right
//! daemons, and the same module puts the reply into the harness's shape. What to say, and whether
//! to block, is the daemon's decision. This crate only makes sure that the agent always goes on.

use std::ffi::OsString;
use std::io::Write;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use lspsteer_config::Environment;
use lspsteer_ipc::hook::HookReply;

use crate::event::Event;
use crate::harness::Harness;
use crate::payload::Payload;
use crate::relay::Reach;

mod deadline;
mod event;
mod harness;
mod payload;
mod record;
mod relay;
mod route;
#[cfg(test)]
mod tests;
mod tools;
mod wording;

pub use deadline::{END_TIMEOUT, EVENT_TIMEOUT, STOP_TIMEOUT};
pub use tools::OWN_READ_ONLY_TOOLS;

/// Runs `lspsteer hook` with the arguments that follow that word. It never fails.
///
/// A thread may still be blocked when it returns, so the caller must exit.
pub fn run(arguments: &[OsString]) {
    // Gemini reads stderr as the reply when stdout is empty.
    std::panic::set_hook(Box::new(|_| {}));
    let payload = within(deadline::INPUT, || Payload::read(std::io::stdin().lock()));
    let Some(payload) = payload.flatten() else { return };
    let harness = Harness::detect(&payload);
    let reply = answer(harness, &payload, arguments);
    if let Some(text) = reply.user.as_deref().filter(|_| !harness.shows_user_text()) {
        print(std::io::stderr(), text);
    }
    if let Some(output) = harness.render(&payload, &reply) {
        print(std::io::stdout(), &output.to_string());
    }
}

fn answer(harness: Harness, payload: &Payload, arguments: &[OsString]) -> HookReply {
    let environment = Environment::current();
    let event: Option<Event> =
        std::panic::catch_unwind(|| harness.parse(payload, &environment)).ok().flatten();
    let Some(event) = event else { return HookReply::default() };
    let kind = event.kind.clone();
    let reach = match arguments.iter().find(|word| *word != "--user") {
        Some(word) => {
            let cause = format!("`lspsteer hook` takes no argument {}", word.display());
            return wording::unremembered_failure(&kind, &cause);
        }
        None if arguments.is_empty() => Reach::AnyProject,
        None => Reach::WiredProjects,
    };
    within(deadline::last_resort(&kind), move || relay::relay(event, reach, &environment))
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
