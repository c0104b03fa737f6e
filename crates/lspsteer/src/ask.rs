//! The ways in which a command asks a project's daemon. `Reply::Failed` comes back as an error.

use std::time::{Duration, Instant};

use anyhow::{anyhow, bail};
use lspsteer_core::Problem;
use lspsteer_ipc::{CheckRequest, Client, ClientError, Reply, Request};

use crate::project::{Project, ecosystems};
use crate::{output, progress};

/// How long after a request's own time limit the daemon may take to say that the time ran out.
const GRACE: Duration = Duration::from_secs(10);
/// For a request that waits for no server's answer.
const LONGEST_ERRAND: Duration = Duration::from_secs(30);
const LONGEST_STOP: Duration = Duration::from_secs(120);

impl Project {
    pub(crate) fn client(&self) -> Client {
        Client::new(&self.root, &self.folders, &self.environment)
    }

    /// Asks the daemon, and starts it if need be. Where a sandbox refuses the socket, says so and does
    /// the work here.
    pub(crate) fn ask(&self, request: Request) -> anyhow::Result<Reply> {
        let configured = self.settings()?.timeouts.check;
        let limit = match &request {
            Request::Check(CheckRequest { timeout: Some(timeout), .. }) => *timeout,
            _ => configured,
        };
        let deadline = Instant::now() + limit + GRACE;
        match progress::with_bar(|show| self.client().ask(request.clone(), deadline, show)) {
            Err(ClientError::Refused(reason)) => {
                output::warn(&Problem::new(format!(
                    "working in this process, with cold servers, since the daemon's socket is refused: {reason}"
                )));
                self.answer_in_process(request)
            }
            reply => Ok(reply.map_err(with_cause)?.succeeded()?),
        }
    }

    /// As [`Self::ask`], for a request that `Reply::Text` answers.
    pub(crate) fn ask_text(&self, request: Request) -> anyhow::Result<String> {
        text(self.ask(request)?)
    }

    /// Asks the daemon only if it runs already.
    pub(crate) fn ask_running(&self, request: Request) -> anyhow::Result<Option<Reply>> {
        match self.client().ask_running(request, Instant::now() + LONGEST_ERRAND) {
            Err(ClientError::NotRunning) => Ok(None),
            Err(error @ ClientError::Deadline) => {
                bail!(Problem::new(error.to_string()).with_hint("`lspsteer stop` ends it"))
            }
            reply => Ok(Some(reply.map_err(with_cause)?.succeeded()?)),
        }
    }

    pub(crate) fn answer_in_process(&self, request: Request) -> anyhow::Result<Reply> {
        let reply = progress::with_bar(|show| {
            lspsteer_daemon::answer_in_process(
                &self.root,
                &self.folders,
                &self.environment,
                ecosystems(),
                request,
                show,
            )
        })?;
        Ok(reply.succeeded()?)
    }

    /// Ends the project's daemons of every build, and tells how many there were.
    pub(crate) fn stop_daemons(&self) -> anyhow::Result<usize> {
        Ok(self.client().stop_all(Instant::now() + LONGEST_STOP)?)
    }
}

pub(crate) fn text(reply: Reply) -> anyhow::Result<String> {
    match reply {
        Reply::Text(text) => Ok(text),
        _ => Err(wrong_reply()),
    }
}

pub(crate) fn wrong_reply() -> anyhow::Error {
    anyhow!("the daemon's reply does not fit the request")
}

/// A transparent error hides the `Problem` inside it, and with that the hint.
pub(crate) fn with_cause(error: ClientError) -> anyhow::Error {
    match error {
        ClientError::Other(cause) => cause,
        error => error.into(),
    }
}
