//! The tasks that own a server's process and pipes, from the handshake to its end.

use std::process::ExitStatus;
use std::time::Duration;

use camino::Utf8Path;
use lsp_types::{
    DidChangeConfigurationNotification, DidChangeConfigurationParams, ExitNotification, InitializeParams,
    InitializeRequest, InitializedNotification, InitializedParams, ShutdownRequest,
};
use lspsteer_core::quote;
use lspsteer_os::{Child, Command};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::process::ChildStderr;
use tokio::sync::{mpsc, oneshot};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::timeout;

use super::{Connection, Dialect, RequestError, State, framing};

/// How long a process has between closing its pipes and exiting, in either order.
const LAST_WORDS: Duration = Duration::from_millis(300);

/// What we say to a new server.
pub(crate) struct Greeting {
    pub(crate) initialize: InitializeParams,
    pub(crate) settings: Value,
    pub(crate) push_settings: bool,
}

/// Dropping this kills the server's process group.
pub(crate) struct Process {
    pub(crate) pid: u32,
    connection: Connection,
    stop: oneshot::Sender<()>,
    supervisor: JoinHandle<()>,
}

/// A second connection to a server, through a socket that it offered. Dropping this closes it.
pub struct SideChannel {
    pub connection: Connection,
    _tasks: JoinSet<()>,
}

impl SideChannel {
    pub async fn connect(main: &Connection, socket: &Utf8Path) -> Result<Self, RequestError> {
        let refused = |error: std::io::Error| RequestError::Refused { code: 0, message: error.to_string() };
        let (input, output) = tokio::io::split(lspsteer_os::connect_server(socket).await.map_err(refused)?);
        let (connection, frames) =
            Connection::new(&main.0.name, State::new(Value::Null, Value::Null), main.0.message_bytes);
        let mut tasks = JoinSet::new();
        tasks.spawn(write(output, frames));
        tasks.spawn(read(input, connection.clone()));
        Ok(Self { connection, _tasks: tasks })
    }
}

impl Process {
    pub(crate) fn start(
        name: &str,
        command: &Command,
        greeting: Greeting,
        dialect: Option<Box<dyn Dialect>>,
        message_bytes: usize,
    ) -> std::io::Result<(Self, Connection)> {
        let (child, pipes) = Child::spawn(command)?;
        let folders = json!(greeting.initialize.workspace_folders_initialize_params.workspace_folders);
        let mut state = State::new(greeting.settings.clone(), folders);
        state.dialect = dialect;
        let (connection, frames) = Connection::new(name, state, message_bytes);

        let mut speakers = JoinSet::new();
        speakers.spawn(write(pipes.stdin, frames));
        speakers.spawn(greet(connection.clone(), greeting));
        let mut listeners = JoinSet::new();
        listeners.spawn(drain(pipes.stderr, connection.clone()));
        listeners.spawn(read(pipes.stdout, connection.clone()));

        let (stop, stopped) = oneshot::channel();
        let pid = child.pid();
        let supervisor = tokio::spawn(supervise(child, connection.clone(), stopped, listeners, speakers));
        Ok((Self { pid, connection: connection.clone(), stop, supervisor }, connection))
    }

    /// Asks the server to exit, then ends its process group.
    pub(crate) async fn stop(self) {
        let has_greeted = self.connection.state().capabilities.is_some();
        let shutdown = self.connection.call::<ShutdownRequest>(());
        if has_greeted && matches!(timeout(Duration::from_millis(500), shutdown).await, Ok(Ok(_))) {
            self.connection.notify::<ExitNotification>(());
            let _ = timeout(LAST_WORDS, self.connection.closed()).await;
        }
        let _ = self.stop.send(());
        let _ = self.supervisor.await;
    }
}

async fn supervise(
    mut child: Child,
    connection: Connection,
    stopped: oneshot::Receiver<()>,
    mut listeners: JoinSet<()>,
    _speakers: JoinSet<()>,
) {
    tokio::select! {
        status = child.wait() => {
            // What is left of the group may hold the pipes open.
            drop(child);
            let _ = timeout(LAST_WORDS, async { while listeners.join_next().await.is_some() {} }).await;
            let deed = exit_deed(status.ok(), &connection.state());
            connection.close(connection.failure(&deed));
        }
        // The connection broke while the process lives. Dropping the child ends it.
        _ = connection.closed() => {}
        order = stopped => {
            connection.close(connection.failure("was stopped"));
            if order.is_ok() {
                child.terminate().await;
            }
        }
    }
}

/// Stderr may hold secrets, so it is quoted only for a server that never started, where it names the cause.
fn exit_deed(status: Option<ExitStatus>, state: &State) -> String {
    let deed = match status.map(|status| (status, status.code())) {
        Some((_, Some(code))) => format!("exited with status {code}"),
        Some((status, None)) => format!("was ended by {}", status.to_string().replace(':', "")),
        None => "exited".to_owned(),
    };
    if state.capabilities.is_some() {
        return deed;
    }
    let stderr = state.record.stderr();
    let mut lines = stderr.lines().filter(|line| !line.trim().is_empty());
    let cause =
        lines.clone().find(|line| line.to_lowercase().contains("error:")).or_else(|| lines.next_back());
    match cause {
        Some(cause) => format!("{deed} as it started: {}", quote(cause, 200)),
        None => deed,
    }
}

async fn greet(connection: Connection, greeting: Greeting) {
    let mut reply = match connection.call::<InitializeRequest>(greeting.initialize).await {
        Ok(reply) => reply,
        Err(error) => return connection.close(connection.gap(error)),
    };
    connection.notify::<InitializedNotification>(InitializedParams {});
    if greeting.push_settings {
        connection.notify::<DidChangeConfigurationNotification>(DidChangeConfigurationParams {
            settings: greeting.settings,
        });
    }
    let capabilities = reply.get_mut("capabilities").map(Value::take).unwrap_or_default();
    connection.state().capabilities = Some(capabilities);
    connection.0.changed.notify_waiters();
}

async fn read(stdout: impl AsyncRead + Unpin, connection: Connection) {
    let mut reader = BufReader::with_capacity(64 << 10, stdout);
    let deed = loop {
        match framing::read_frame(&mut reader, connection.0.message_bytes).await {
            Ok(Some(body)) => {
                if let Err(deed) = connection.receive(&body) {
                    break deed;
                }
            }
            Err(error) => break error.to_string(),
            Ok(None) => {
                // An exit usually follows, and its status is the better reason.
                tokio::spawn(async move {
                    let _ = timeout(LAST_WORDS * 4, connection.closed()).await;
                    connection.close(connection.failure("closed its output"));
                });
                return;
            }
        }
    };
    connection.close(connection.failure(&deed));
}

async fn write(mut stdin: impl AsyncWrite + Unpin, mut frames: mpsc::UnboundedReceiver<String>) {
    let mut batch = Vec::new();
    while frames.recv_many(&mut batch, 64).await > 0
        && stdin.write_all(batch.concat().as_bytes()).await.is_ok()
    {
        batch.clear();
    }
}

async fn drain(mut stderr: ChildStderr, connection: Connection) {
    let mut buffer = vec![0; 16 << 10];
    while let Ok(count @ 1..) = stderr.read(&mut buffer).await {
        connection.state().record.add_stderr(&buffer[..count]);
    }
}
