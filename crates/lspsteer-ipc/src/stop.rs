//! Ends a daemon, whatever its build and however stuck it is.
//!
//! The process to signal is the one that the system names as the socket's listener, never a stored id.

use std::fs::File;
use std::time::Duration;

use anyhow::bail;
use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use tokio::net::UnixStream;
use tokio::time::{sleep, timeout};

use crate::Envelope;
use crate::address::Address;
use crate::wire::{self, LARGEST_REQUEST};

/// Longer than a daemon gives its own servers.
const TIME_TO_LEAVE: Duration = Duration::from_secs(10);
/// A process that has exited is listed until its parent reaps it, which in a container may be never.
const TIME_TO_VANISH: Duration = Duration::from_millis(300);

/// Only a daemon of our own build can read a `request`. Any other gets SIGTERM, which means the same.
pub(crate) async fn stop(
    mut stream: UnixStream,
    address: &Address,
    request: Option<Envelope>,
) -> anyhow::Result<()> {
    // There is no id for a daemon outside our process namespace.
    let pid = stream.peer_cred()?.pid().and_then(Pid::from_raw);
    let signal = |signal| pid.map(|pid| kill_process(pid, signal));
    let lock = File::open(&address.lock).ok();
    let has_freed_lock = || lock.as_ref().is_some_and(|lock| lock.try_lock_shared().is_ok());
    let has_vanished = || pid.is_some_and(|pid| test_kill_process(pid).is_err());
    let has_left = || has_freed_lock() || has_vanished();

    match request {
        Some(request) if wire::write(&mut stream, &request, LARGEST_REQUEST).await.is_ok() => {}
        _ => drop(signal(Signal::TERM)),
    }
    signal(Signal::CONT);
    if !wait_until(has_left, TIME_TO_LEAVE).await {
        signal(Signal::KILL);
        if !wait_until(has_left, TIME_TO_LEAVE).await {
            bail!("the daemon at {} does not stop", address.socket);
        }
    }
    wait_until(has_vanished, TIME_TO_VANISH).await;
    Ok(())
}

async fn wait_until(is_done: impl Fn() -> bool, longest: Duration) -> bool {
    let wait = async {
        while !is_done() {
            sleep(Duration::from_millis(5)).await;
        }
    };
    timeout(longest, wait).await.is_ok()
}
