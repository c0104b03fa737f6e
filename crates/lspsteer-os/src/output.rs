//! Runs a program to its end.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal};
use tokio::io::AsyncReadExt;

use crate::{Child, Command};

pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// The program gets no input. Dropping the future ends it.
pub async fn output(command: &Command, on_spawn: impl FnOnce(u32)) -> io::Result<Output> {
    let (mut child, mut pipes) = Child::spawn(command)?;
    on_spawn(child.pid());
    drop(pipes.stdin);
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let (status, _, _) = tokio::try_join!(
        child.wait(),
        pipes.stdout.read_to_end(&mut stdout),
        pipes.stderr.read_to_end(&mut stderr)
    )?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(Output { status, stdout: text(&stdout), stderr: text(&stderr) })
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
