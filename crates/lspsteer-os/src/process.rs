//! Signals to this process, and control over others by their ids.

use std::io;

use rustix::process::Pid;
use tokio::signal::unix::{SignalKind, signal};

const BACKGROUND_NICENESS: i32 = 10;

/// Ends when this process is told to stop. Must be called inside a Tokio runtime.
pub fn interruption() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {}, _ = hangup.recv() => {} }
    })
}

/// Makes the process group of a `Child` yield to other work, if the system allows it. It cannot be undone.
pub fn lower_priority(pid: u32) {
    let group = Pid::from_raw(pid as i32).and_then(|pid| rustix::process::getpgid(Some(pid)).ok());
    if let Some(group) = group.filter(|group| *group != rustix::process::getpgrp()) {
        let _ = rustix::process::setpriority_pgrp(Some(group), BACKGROUND_NICENESS);
    }
}
