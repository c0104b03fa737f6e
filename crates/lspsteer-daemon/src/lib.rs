//! The engine of lspsteer and its listener. The engine also runs inside a client.

use camino::Utf8Path;
use lspsteer_config::{Environment, Folders};
use lspsteer_ipc::{Progress, Reply, Request};

/// How `serve` ended.
#[derive(Debug, PartialEq, Eq)]
pub enum Served {
    Stopped,
    AnotherDaemonRuns,
}

/// Serves the project at the real path `root` until it is stopped, idle or deleted. It logs to
/// `daemon.log` in the project's state folder, and calls `on_ready` once the socket is bound.
pub fn serve(
    _root: &Utf8Path,
    _folders: &Folders,
    _environment: &Environment,
    _on_ready: impl FnOnce(),
) -> anyhow::Result<Served> {
    todo!()
}

/// Answers one request without a daemon, and ends every server before it returns.
pub fn answer_in_process(
    _root: &Utf8Path,
    _folders: &Folders,
    _environment: &Environment,
    _request: Request,
    _on_progress: impl FnMut(Progress),
) -> anyhow::Result<Reply> {
    todo!()
}
