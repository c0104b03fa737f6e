//! The blocking client: connects to a project's daemon, and starts it if need be.

use std::time::Instant;

use camino::Utf8Path;
use lspsteer_config::{Environment, Folders};

use crate::{Progress, Reply, Request};

pub struct Client {}

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("no daemon is running")]
    NotRunning,
    /// A sandbox refused the socket. Starting another daemon would not help.
    #[error("the daemon's socket cannot be used here: {0}")]
    Refused(std::io::Error),
    #[error("the daemon did not answer in time")]
    Deadline,
    #[error(transparent)]
    Other(#[from] anyhow::Error),
}

impl Client {
    /// `root` is a real path, as `lspsteer_tree::find_root` gives.
    pub fn new(_root: &Utf8Path, _folders: &Folders, _environment: &Environment) -> Self {
        todo!()
    }

    /// Starts the daemon if none is running.
    pub fn ask(
        &self,
        _request: Request,
        _deadline: Instant,
        _on_progress: impl FnMut(Progress),
    ) -> Result<Reply, ClientError> {
        todo!()
    }

    /// Never starts a daemon.
    pub fn ask_running(&self, _request: Request, _deadline: Instant) -> Result<Reply, ClientError> {
        todo!()
    }
}
