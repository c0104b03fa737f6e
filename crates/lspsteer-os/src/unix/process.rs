//! Signals to this process, and control over others by their ids.

use std::io;

use rustix::process::{Pid, Resource, Rlimit, Signal};
use tokio::signal::unix::{SignalKind, signal};

const BACKGROUND_NICENESS: i32 = 10;

/// A process that is not our child. It may have exited already, so no signal fails.
#[derive(Debug)]
pub struct OtherProcess(Pid);

impl OtherProcess {
    pub(crate) fn with_id(id: i32) -> Option<Self> {
        Pid::from_raw(id).map(Self)
    }

    pub fn ask_to_end(&self) {
        let _ = rustix::process::kill_process(self.0, Signal::TERM);
    }

    /// Lets it go on, if it was stopped.
    pub fn resume(&self) {
        let _ = rustix::process::kill_process(self.0, Signal::CONT);
    }

    pub fn kill(&self) {
        let _ = rustix::process::kill_process(self.0, Signal::KILL);
    }

    /// It is listed until its parent has reaped it.
    pub fn is_listed(&self) -> bool {
        rustix::process::test_kill_process(self.0).is_ok()
    }
}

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

/// For this process and its children: a core would hold the user's source. A program that does not call this still
/// starts its children without.
pub fn turn_core_dumps_off() {
    // Lowering a limit is always allowed.
    let _ = rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
}
