//! A child's pipes, and a run of one to its end.

use std::io;
use std::process::ExitStatus;

use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

use crate::system::names::printed_text;
use crate::{Child, Command};

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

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
    Ok(Output { status, stdout: printed_text(&stdout), stderr: printed_text(&stderr) })
}
