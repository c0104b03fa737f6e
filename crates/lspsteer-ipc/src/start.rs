//! Starts a daemon that keeps nothing of the client that needed it.
//!
//! The client runs `lspsteer daemon --stage detach`, which runs `lspsteer daemon --stage serve` and exits
//! at once. So the daemon is nobody's child, leads no session and can gain no terminal. Its output is a
//! pipe to the client until it has said how its start went.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::Stdio;

use anyhow::{Context, anyhow};
use camino::Utf8Path;
use lspsteer_config::Environment;
use lspsteer_core::{Problem, quote};
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use crate::ClientError;

const NAME: &str = "lspsteer";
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
    lspsteer_os::start_detached(NAME, &stage("serve", root)).context("cannot start a session")
}

/// Tells the client how the start went, and lets go of its pipe.
pub fn announce(outcome: &Outcome) {
    // The client may have stopped waiting, and the daemon is still of use to the next one.
    let _ = writeln!(io::stdout(), "{}", serde_json::json!(outcome));
    lspsteer_os::release_output();
}

/// Returns once a daemon listens, or has found that another holds the lock.
pub(crate) async fn start(root: &Utf8Path, environment: &Environment) -> Result<(), ClientError> {
    let (outcome, said) = launch(root, environment).await.context("cannot start the daemon")?;
    let problem = match outcome {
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

/// Gives the outcome, and whatever was printed before it.
async fn launch(root: &Utf8Path, environment: &Environment) -> io::Result<(Option<Outcome>, String)> {
    let (reader, writer) = io::pipe()?;
    let mut command = lspsteer_os::own_command(NAME)?;
    command.args(stage("detach", root)).env_clear().envs(&environment.for_daemon(&[]).0);
    // No folder of the project is kept busy.
    command.current_dir(lspsteer_os::top_of(root));
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let mut first_stage = tokio::process::Command::from(command).spawn()?;
    first_stage.wait().await?;
    // Tokio cannot wait for such a pipe on Windows, and would not end while one of its own threads does.
    let (sender, heard) = oneshot::channel();
    std::thread::Builder::new().spawn(move || sender.send(listen(reader)))?;
    heard.await.map_err(io::Error::other)
}

fn listen(pipe: impl Read) -> (Option<Outcome>, String) {
    let mut said = String::new();
    let outcome =
        BufReader::new(pipe.take(LONGEST_ANNOUNCEMENT)).split(b'\n').map_while(Result::ok).find_map(|line| {
            said.extend([&String::from_utf8_lossy(&line), "\n"]);
            serde_json::from_slice(&line).ok()
        });
    (outcome, said)
}

fn stage<'a>(name: &'a str, root: &'a Utf8Path) -> [&'a str; 4] {
    ["daemon", "--stage", name, root.as_str()]
}
