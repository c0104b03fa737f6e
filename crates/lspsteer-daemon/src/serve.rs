//! A daemon's life: it binds the socket, answers each connection, and ends every server before it exits.

use std::sync::Arc;
use std::time::Duration;

use camino::Utf8Path;
use lspsteer_checker::Ecosystems;
use lspsteer_config::{Environment, Folders};
use lspsteer_ipc::{Connection, Envelope, Listener, Progress, Reply, Request};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior};

use crate::answer::Responder;
use crate::log;

const TICK: Duration = Duration::from_secs(1);

/// How `serve` ended.
#[derive(Debug, PartialEq, Eq)]
pub enum Served {
    Stopped,
    AnotherDaemonRuns,
}

/// Serves the project at the real path `root` until it is stopped, idle or deleted. It logs to
/// `daemon.log` in the project's state folder, and calls `on_ready` once the socket is bound.
pub fn serve(
    root: &Utf8Path,
    folders: &Folders,
    environment: &Environment,
    ecosystems: Arc<dyn Ecosystems>,
    on_ready: impl FnOnce(),
) -> anyhow::Result<Served> {
    block_on(async {
        let interrupted = lspsteer_os::interruption()?;
        let Some(listener) = Listener::bind(root, folders).await? else {
            return Ok(Served::AnotherDaemonRuns);
        };
        let responder =
            Arc::new(Responder::new(root, folders.clone(), environment, ecosystems, Some(Instant::now())));
        log::start(lspsteer_engine::log_file(root, folders));
        on_ready();
        tracing::info!(
            "lspsteer {} serves {root} as process {}",
            env!("CARGO_PKG_VERSION"),
            std::process::id()
        );
        let mut connections = JoinSet::new();
        let (reason, asker) = tokio::select! {
            ending = listen(&responder, &listener, &mut connections) => ending,
            () = interrupted => ("a signal came", None),
        };
        tracing::info!("stopping, since {reason}");
        // Clients of open requests ask the next daemon. One that ran on could get our shutdown as its answer.
        connections.shutdown().await;
        responder.engine.shut_down().await;
        drop((responder, listener));
        if let Some(mut asker) = asker {
            let _ = asker.send_reply(Reply::Text(format!("stopped the daemon of {root}"))).await;
        }
        Ok(Served::Stopped)
    })
}

/// Answers one request without a daemon, and ends every server before it returns.
pub fn answer_in_process(
    root: &Utf8Path,
    folders: &Folders,
    environment: &Environment,
    ecosystems: Arc<dyn Ecosystems>,
    request: Request,
    mut on_progress: impl FnMut(Progress),
) -> anyhow::Result<Reply> {
    // A sandbox that refuses the socket often refuses the home folder too.
    let is_writable =
        Folders::create_private(&folders.state).is_ok() && tempfile::tempfile_in(&folders.state).is_ok();
    // A report in a scratch folder would be gone before anyone could read it.
    let is_report = matches!(request, Request::BugReport { .. });
    let scratch = if is_writable || is_report {
        None
    } else {
        Some(tempfile::Builder::new().prefix("lspsteer-").tempdir()?)
    };
    let state =
        scratch.as_ref().and_then(|scratch| Utf8Path::from_path(scratch.path())).unwrap_or(&folders.state);
    let folders = Folders { state: state.to_owned(), ..folders.clone() };
    block_on(async {
        let responder = Responder::new(root, folders, environment, ecosystems, None);
        let engine = &responder.engine;
        let (sender, mut progress) = mpsc::channel(1);
        let mut answer =
            std::pin::pin!(responder.answer(Envelope { environment: environment.clone(), request }, sender));
        let mut upkeep = tokio::time::interval(TICK);
        let reply = loop {
            tokio::select! {
                reply = &mut answer => break reply,
                Some(progress) = progress.recv() => on_progress(progress),
                _ = upkeep.tick() => engine.keep_up(),
            }
        };
        engine.shut_down().await;
        Ok(reply)
    })
}

fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let result = runtime.block_on(work);
    // A scan of a dead network mount must not keep the process alive.
    runtime.shutdown_background();
    result
}

/// Ends with the reason, and with the connection that asked for a stop.
async fn listen(
    responder: &Arc<Responder>,
    listener: &Listener,
    connections: &mut JoinSet<Option<Connection>>,
) -> (&'static str, Option<Connection>) {
    let engine = &responder.engine;
    let identity = || lspsteer_os::folder_identity(engine.root());
    let root = identity();
    let mut last_request = Instant::now();
    let mut upkeep = tokio::time::interval(TICK);
    upkeep.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok(connection) => drop(connections.spawn(converse(responder.clone(), connection))),
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    upkeep.tick().await;
                }
            },
            Some(ended) = connections.join_next() => {
                last_request = Instant::now();
                if let Ok(Some(asker)) = ended {
                    return ("a client asked", Some(asker));
                }
            }
            _ = upkeep.tick() => {
                let idle_limit = engine.settings().timeouts.daemon_idle;
                if identity() != root || root.is_none() {
                    return ("the project is gone", None);
                } else if !listener.is_reachable() {
                    return ("the socket is gone", None);
                } else if connections.is_empty() && !idle_limit.is_zero() && last_request.elapsed() >= idle_limit {
                    return ("it was idle", None);
                }
                engine.keep_up();
            }
        }
    }
}

/// Gives the connection back if it asked for a stop.
async fn converse(responder: Arc<Responder>, mut connection: Connection) -> Option<Connection> {
    let envelope =
        connection.receive().await.inspect_err(|error| tracing::debug!("a bad request: {error}")).ok()?;
    if matches!(envelope.request, Request::Stop) {
        return Some(connection);
    }
    let (sender, mut progress) = mpsc::channel(1);
    let mut answer = std::pin::pin!(responder.answer(envelope, sender));
    loop {
        tokio::select! {
            // The answer is begun even if the client has gone, since a hook's event still counts.
            biased;
            reply = &mut answer => {
                connection.send_reply(reply).await.ok()?;
                return None;
            }
            Some(progress) = progress.recv() => connection.send_progress(progress).await.ok()?,
            () = connection.closed() => return None,
        }
    }
}
