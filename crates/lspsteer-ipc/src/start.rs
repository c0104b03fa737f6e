//! Starts a daemon that keeps nothing of the client that needed it.
//!
//! The client runs `lspsteer daemon --stage detach`, which runs `lspsteer daemon --stage serve` and exits
//! at once. So the daemon is nobody's child, leads no session and can gain no terminal. Its output is a
//! pipe to the client until it has said how its start went.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, anyhow};
use camino::Utf8Path;
use lspsteer_config::Environment;
use lspsteer_core::{Problem, quote};
use serde::{Deserialize, Serialize};
use tokio::io::AsyncReadExt;

use crate::ClientError;

const LONGEST_ANNOUNCEMENT: u64 = 64 << 10;

/// How a daemon's start went.
#[derive(Debug, Serialize, Deserialize)]
pub enum Outcome {
    Ready,
    AnotherDaemonRuns,
    Refused(String),
    Failed { message: String, hint: Option<String> },
}

impl From<&anyhow::Error> for Outcome {
    fn from(error: &anyhow::Error) -> Self {
        if let Some(ClientError::Refused(reason)) = error.downcast_ref() {
            return Self::Refused(reason.to_string());
        }
        let hint = error.downcast_ref::<Problem>().and_then(|problem| problem.hint.clone());
        Self::Failed { message: format!("{error:#}"), hint }
    }
}

/// The first stage: leaves the client's session and descriptors behind, and starts the second.
pub fn detach(root: &Utf8Path) -> anyhow::Result<()> {
    lspsteer_os::leave_parent().context("cannot start a session")?;
    stage("serve", root)?.envs(lspsteer_os::LEAN_ALLOCATOR).spawn()?;
    Ok(())
}

/// Tells the client how the start went, and lets go of its pipe.
pub fn announce(outcome: &Outcome) {
    // The client may have stopped waiting, and the daemon is still of use to the next one.
    let _ = writeln!(io::stdout(), "{}", serde_json::json!(outcome));
    lspsteer_os::release_output();
}

/// Returns once a daemon listens, or has found that another holds the lock.
pub(crate) async fn start(root: &Utf8Path, environment: &Environment) -> Result<(), ClientError> {
    let said = launch(root, environment).await.context("cannot start the daemon")?;
    let problem = match said.lines().find_map(|line| serde_json::from_str(line).ok()) {
        Some(Outcome::Ready | Outcome::AnotherDaemonRuns) => return Ok(()),
        Some(Outcome::Refused(reason)) => return Err(ClientError::Refused(io::Error::other(reason))),
        Some(Outcome::Failed { message, hint }) => Problem { message, hint },
        None if said.is_empty() => Problem::new("it exited without a word"),
        None => Problem::new(quote(&said, 500)),
    };
    let hint = problem.hint.unwrap_or_else(|| "run `lspsteer daemon` to watch it start".to_owned());
    Err(anyhow!(Problem::new(format!("the daemon did not start: {}", problem.message)).with_hint(hint))
        .into())
}

async fn launch(root: &Utf8Path, environment: &Environment) -> io::Result<String> {
    let (reader, writer) = io::pipe()?;
    let mut command = stage("detach", root)?;
    command.env_clear().envs(&environment.for_daemon(&[]).0).current_dir("/");
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let mut first_stage = tokio::process::Command::from(command).spawn()?;
    first_stage.wait().await?;
    let mut said = Vec::new();
    lspsteer_os::pipe_reader(reader)?.take(LONGEST_ANNOUNCEMENT).read_to_end(&mut said).await?;
    Ok(String::from_utf8_lossy(&said).into_owned())
}

fn stage(name: &str, root: &Utf8Path) -> io::Result<Command> {
    let mut command = lspsteer_os::own_command("lspsteer")?;
    command.args(["daemon", "--stage", name, root.as_str()]);
    Ok(command)
}
