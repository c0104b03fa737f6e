//! Ends a daemon, whatever its build and however stuck it is.
//!
//! The process to signal is the one that the system names as the socket's listener, never a stored id.

use std::fs::File;
use std::time::Duration;

use anyhow::bail;
use lspsteer_os::{OtherProcess, Socket, peer_process};
use tokio::time::{sleep, timeout};

use crate::Envelope;
use crate::address::Address;
use crate::wire::{self, LARGEST_REQUEST};

/// Longer than a daemon gives its own servers.
const TIME_TO_LEAVE: Duration = Duration::from_secs(10);
/// A process that has exited is listed until its parent reaps it, which in a container may be never.
const TIME_TO_VANISH: Duration = Duration::from_millis(300);

/// Only a daemon of our own build can read a `request`. Any other gets SIGTERM, which means the same, or on
/// Windows is killed.
pub(crate) async fn stop(
    mut stream: Socket,
    address: &Address,
    request: Option<Envelope>,
) -> anyhow::Result<()> {
    let daemon = Daemon { process: peer_process(&stream)?, lock: File::open(&address.lock).ok() };
    let was_asked = match request {
        Some(request) => wire::write(&mut stream, &request, LARGEST_REQUEST).await.is_ok(),
        None => false,
    };
    if !was_asked {
        daemon.signal(OtherProcess::ask_to_end);
    }
    daemon.signal(OtherProcess::resume);
    if !wait_until(|| daemon.has_left(), TIME_TO_LEAVE).await {
        daemon.signal(OtherProcess::kill);
        if !wait_until(|| daemon.has_left(), TIME_TO_LEAVE).await {
            bail!("the daemon at {} does not stop", address.socket);
        }
    }
    wait_until(|| daemon.has_vanished(), TIME_TO_VANISH).await;
    Ok(())
}

struct Daemon {
    /// There is no id for a daemon outside our process namespace.
    process: Option<OtherProcess>,
    lock: Option<File>,
}

impl Daemon {
    fn signal(&self, send: fn(&OtherProcess)) {
        self.process.iter().for_each(send);
    }

    fn has_left(&self) -> bool {
        self.lock.as_ref().is_some_and(|lock| lock.try_lock_shared().is_ok()) || self.has_vanished()
    }

    fn has_vanished(&self) -> bool {
        self.process.as_ref().is_some_and(|process| !process.is_listed())
    }
}

async fn wait_until(is_done: impl Fn() -> bool, longest: Duration) -> bool {
    let wait = async {
        while !is_done() {
            sleep(Duration::from_millis(5)).await;
        }
    };
    timeout(longest, wait).await.is_ok()
}
