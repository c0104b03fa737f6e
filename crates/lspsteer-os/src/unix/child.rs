//! Starts, awaits and ends one child together with whatever it starts.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{ExitStatus, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rustix::process::{Pid, Signal};

use super::guard::Guard;
use super::programs::prepare;
use crate::measure::ProcessTable;
use crate::{Command, Pipes};

const GRACE: Duration = Duration::from_secs(3);

/// macOS marks a pipe close-on-exec only after it has made it. A child started in between would
/// hold another child's guard open.
static SPAWNING: Mutex<()> = Mutex::new(());

/// A child in a process group of its own, without core dumps. The group is killed when this is
/// dropped, and also if lspsteer itself is killed.
pub struct Child {
    process: tokio::process::Child,
    pid: u32,
    guard: Guard,
}

impl Child {
    /// Must be called inside a Tokio runtime.
    pub fn spawn(command: &Command) -> io::Result<(Self, Pipes)> {
        let mut prepared = prepare(command)?;
        let _spawning = SPAWNING.lock().unwrap_or_else(PoisonError::into_inner);
        let guard = Guard::spawn()?;
        let mut process = prepared
            .process_group(guard.group().expect("the guard has not been reaped").as_raw_pid())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let pipes = Pipes {
            stdin: process.stdin.take().expect("stdin is piped"),
            stdout: process.stdout.take().expect("stdout is piped"),
            stderr: process.stderr.take().expect("stderr is piped"),
        };
        let pid = process.id().expect("the child has not been reaped");
        Ok((Self { process, pid, guard }, pipes))
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Waits for the child to exit, then kills what it left in its group, so that its pipes close.
    /// Cancel-safe, and may be called again.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.process.wait().await?;
        self.guard.end_group().await?;
        Ok(status)
    }

    /// SIGTERM to the group, then SIGKILL once the child has exited or 3 s have passed.
    pub async fn terminate(mut self) {
        // The child's exit cuts the only link to descendants in other groups, so they go first.
        self.kill_strays();
        self.guard.signal_group(Signal::TERM);
        self.guard.signal_group(Signal::CONT);
        if tokio::time::timeout(GRACE, self.wait()).await.is_err() {
            self.kill_strays();
            self.guard.signal_group(Signal::KILL);
            // A process in uninterruptible sleep does not die even of SIGKILL.
            let _ = tokio::time::timeout(GRACE, self.wait()).await;
        }
    }

    /// Kills the descendants that left the group, as the cargo that rust-analyzer starts does.
    fn kill_strays(&self) {
        let Some(running) = self.process.id() else { return };
        for pid in ProcessTable::read().tree(running).filter_map(|pid| Pid::from_raw(pid as i32)) {
            if rustix::process::getpgid(Some(pid)).ok() != self.guard.group() {
                let _ = rustix::process::kill_process(pid, Signal::KILL);
            }
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill_strays();
    }
}

/// Blocks, and needs no runtime. After `limit`, it kills the program's whole group and fails with `TimedOut`.
pub fn output_within(
    command: &mut std::process::Command,
    limit: Duration,
) -> io::Result<std::process::Output> {
    let child = command
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let group = Pid::from_child(&child);
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait_with_output()));
    receiver.recv_timeout(limit).unwrap_or_else(|_| {
        // The child has not been reaped, so the group's id is still its own.
        let _ = rustix::process::kill_process_group(group, Signal::KILL);
        Err(io::ErrorKind::TimedOut.into())
    })
}
