//! The blocking client: connects to a project's daemon, and starts it if need be.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow};
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Environment, Folders, Settings};
use lspsteer_core::Problem;
use lspsteer_os::Socket;
use tokio::io::BufReader;
use tokio::time::{sleep, timeout, timeout_at};

use crate::address::Address;
use crate::wire::{self, FromDaemon, LARGEST_REPLY, LARGEST_REQUEST};
use crate::{Envelope, Progress, Reply, Request, start, stop};

/// Nothing signals that another client's daemon has bound its socket, or that an old one has left.
const RETRY_PAUSE: Duration = Duration::from_millis(10);
const RETRIES_BETWEEN_STARTS: u32 = 25;
/// How long a daemon may hold the lock without listening.
const LONGEST_START: Duration = Duration::from_secs(60);
/// How many daemons may end under one request.
const MOST_LOSSES: u32 = 3;

/// Its methods block, so call them from a thread that runs no async tasks.
pub struct Client {
    root: Utf8PathBuf,
    folders: Folders,
    environment: Environment,
    /// A daemon is told no variable that it has no use for.
    daemon_environment: Environment,
    address: Address,
}

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("no daemon is running")]
    NotRunning,
    /// A sandbox refused the socket. Starting another daemon would not help.
    #[error("the daemon's socket cannot be used here: {0}")]
    Refused(io::Error),
    #[error("the daemon did not answer in time")]
    Deadline,
    #[error(transparent)]
    Other(#[from] anyhow::Error),
}

/// How one connection ended.
enum Exchange {
    Answered(Reply),
    /// The daemon was on its way out, and never read the request.
    Unheard,
    Lost,
}

impl Client {
    /// `root` is a real path, as `lspsteer_tree::find_root` gives.
    pub fn new(root: &Utf8Path, folders: &Folders, environment: &Environment) -> Self {
        let settings = lspsteer_config::load(root, folders, environment).settings;
        Self::with_settings(root, folders, environment, &settings)
    }

    /// For a caller that has loaded the project's settings already.
    pub fn with_settings(
        root: &Utf8Path,
        folders: &Folders,
        environment: &Environment,
        settings: &Settings,
    ) -> Self {
        Self {
            root: root.to_owned(),
            folders: folders.clone(),
            environment: environment.clone(),
            daemon_environment: environment.for_daemon(&settings.pass_environment),
            address: Address::new(root, folders),
        }
    }

    /// Starts the daemon if none is running.
    pub fn ask(
        &self,
        request: Request,
        deadline: Instant,
        on_progress: impl FnMut(Progress),
    ) -> Result<Reply, ClientError> {
        let connect = async || {
            timeout(LONGEST_START, self.connect_or_start()).await.unwrap_or_else(|_| {
                let message = format!("a daemon holds {} but does not listen", self.address.lock);
                Err(anyhow!(Problem::new(message).with_hint("remove that file, and try again")).into())
            })
        };
        block_until(deadline, self.converse(request, connect, on_progress))
    }

    /// Never starts a daemon.
    pub fn ask_running(&self, request: Request, deadline: Instant) -> Result<Reply, ClientError> {
        block_until(deadline, self.converse(request, async || connect(&self.address).await, |_| {}))
    }

    /// Ends the project's daemons of every build, by force if need be. Tells how many there were.
    pub fn stop_all(&self, deadline: Instant) -> Result<usize, ClientError> {
        block_until(deadline, async {
            let mut stopped = 0;
            for address in Address::of_every_build(&self.root, &self.folders) {
                let is_our_build = address == self.address;
                let request = is_our_build.then(|| self.envelope(Request::Stop));
                match connect(&address).await {
                    Err(ClientError::NotRunning) => continue,
                    stream => stop::stop(stream?, &address, request).await?,
                }
                stopped += 1;
            }
            Ok(stopped)
        })
    }

    fn envelope(&self, request: Request) -> Envelope {
        Envelope { environment: self.daemon_environment.clone(), request }
    }

    async fn converse(
        &self,
        request: Request,
        connect: impl AsyncFn() -> Result<Socket, ClientError>,
        mut on_progress: impl FnMut(Progress),
    ) -> Result<Reply, ClientError> {
        // A lookup may write to the project, as a rename does, and must not do so twice.
        let may_repeat = !matches!(request, Request::Lookup(_));
        let envelope = self.envelope(request);
        for _ in 0..MOST_LOSSES {
            let exchange = exchange(connect().await?, &envelope, &mut on_progress).await;
            match exchange.context("cannot talk to the daemon")? {
                Exchange::Answered(reply) => return Ok(reply),
                Exchange::Lost if !may_repeat => break,
                Exchange::Lost | Exchange::Unheard => sleep(RETRY_PAUSE).await,
            }
        }
        let problem = Problem::new("the daemon ended before it answered");
        Err(anyhow!(problem.with_hint("`lspsteer logs` may say why")).into())
    }

    async fn connect_or_start(&self) -> Result<Socket, ClientError> {
        let mut attempts = 0;
        loop {
            match connect(&self.address).await {
                Err(ClientError::NotRunning) if attempts % RETRIES_BETWEEN_STARTS == 0 => {
                    start::start(&self.root, &self.environment).await?;
                }
                Err(ClientError::NotRunning) => sleep(RETRY_PAUSE).await,
                connected => return connected,
            }
            attempts += 1;
        }
    }
}

fn block_until<T>(
    deadline: Instant,
    work: impl Future<Output = Result<T, ClientError>>,
) -> Result<T, ClientError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let bounded = async { timeout_at(deadline.into(), work).await };
    runtime.map_err(ClientError::Refused)?.block_on(bounded).unwrap_or(Err(ClientError::Deadline))
}

async fn connect(address: &Address) -> Result<Socket, ClientError> {
    loop {
        let error = match address.connect().await {
            Ok(stream) => return Ok(stream),
            Err(error) => error,
        };
        if is_gone(&error) {
            return Err(ClientError::NotRunning);
        }
        if error.kind() != ErrorKind::WouldBlock {
            return Err(ClientError::Refused(error));
        }
        // The daemon's queue of connections is full.
        sleep(RETRY_PAUSE).await;
    }
}

async fn exchange(
    stream: Socket,
    envelope: &Envelope,
    on_progress: &mut impl FnMut(Progress),
) -> io::Result<Exchange> {
    let mut stream = BufReader::new(stream);
    let mut ending = Exchange::Unheard;
    let talk = async {
        wire::write(&mut stream, envelope, LARGEST_REQUEST).await?;
        loop {
            match wire::read(&mut stream, LARGEST_REPLY).await? {
                FromDaemon::Received => ending = Exchange::Lost,
                FromDaemon::Progress(progress) => on_progress(progress),
                FromDaemon::Reply(reply) => return Ok(Exchange::Answered(reply)),
            }
        }
    };
    talk.await.or_else(|error| if is_gone(&error) { Ok(ending) } else { Err(error) })
}

fn is_gone(error: &io::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionRefused, ConnectionReset, NotConnected, NotFound, UnexpectedEof};
    matches!(
        error.kind(),
        NotFound | ConnectionRefused | ConnectionReset | NotConnected | BrokenPipe | UnexpectedEof
    )
}
