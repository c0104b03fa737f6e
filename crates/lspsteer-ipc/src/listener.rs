//! The daemon's end of the socket. One lock decides who may bind it.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::time::Duration;

use camino::Utf8Path;
use lspsteer_config::Folders;
use lspsteer_os::{Socket, SocketListener, is_same_file, open_lock};
use tokio::io::BufReader;
use tokio::time::timeout;

use crate::address::{Address, check_folder};
use crate::wire::{self, FromDaemon, LARGEST_REPLY, LARGEST_REQUEST};
use crate::{ClientError, Envelope, Progress, Reply};

/// How long a client may take to send its request, or to read a message.
const CLIENT_PATIENCE: Duration = Duration::from_secs(30);

/// Holds the lock. Dropping it removes the socket, if that is still ours, and then frees the lock.
pub struct Listener {
    listener: SocketListener,
    address: Address,
    lock: File,
}

pub struct Connection {
    stream: BufReader<Socket>,
}

impl Listener {
    /// `None` if another daemon serves `root`.
    pub async fn bind(root: &Utf8Path, folders: &Folders) -> anyhow::Result<Option<Self>> {
        Self::bind_at(Address::new(root, folders), &folders.sockets).map_err(|error| {
            let error =
                io::Error::new(error.kind(), format!("cannot listen in {}: {error}", folders.sockets));
            ClientError::Refused(error).into()
        })
    }

    fn bind_at(address: Address, folder: &Utf8Path) -> io::Result<Option<Self>> {
        Folders::create_private(folder)?;
        check_folder(folder)?;
        let Some(lock) = take_lock(&address.lock)? else { return Ok(None) };
        match fs::remove_file(&address.socket) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        Ok(Some(Self { listener: SocketListener::bind(&address.socket)?, address, lock }))
    }

    /// The next connection from our own user. Cancel-safe.
    pub async fn accept(&self) -> io::Result<Connection> {
        Ok(Connection { stream: BufReader::new(self.listener.accept().await?) })
    }

    /// Whether the socket file is still the one that was bound.
    pub fn is_reachable(&self) -> bool {
        self.listener.is_reachable()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        // A file that stays is harmless: the next holder of the lock replaces it.
        if self.is_reachable() {
            let _ = fs::remove_file(&self.address.socket);
        }
        if is_same_file(&self.lock, &self.address.lock) {
            let _ = fs::remove_file(&self.address.lock);
        }
    }
}

impl Connection {
    /// Bounded in size and time.
    pub async fn receive(&mut self) -> anyhow::Result<Envelope> {
        let envelope = timeout(CLIENT_PATIENCE, wire::read(&mut self.stream, LARGEST_REQUEST)).await??;
        // An event still counts when the hook that sent it has stopped waiting.
        let _ = self.send(&FromDaemon::Received).await;
        Ok(envelope)
    }

    pub async fn send_progress(&mut self, progress: Progress) -> io::Result<()> {
        self.send(&FromDaemon::Progress(progress)).await
    }

    pub async fn send_reply(&mut self, reply: Reply) -> io::Result<()> {
        match self.send(&FromDaemon::Reply(reply)).await {
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                let hint = Some("ask about fewer files".to_owned());
                self.send(&FromDaemon::Reply(Reply::Failed { message: error.to_string(), hint })).await
            }
            sent => sent,
        }
    }

    /// Ends when the client has gone away. Cancel-safe.
    pub async fn closed(&mut self) {
        let _ = tokio::io::copy_buf(&mut self.stream, &mut tokio::io::sink()).await;
    }

    async fn send(&mut self, message: &FromDaemon) -> io::Result<()> {
        timeout(CLIENT_PATIENCE, wire::write(&mut self.stream, message, LARGEST_REPLY)).await?
    }
}

/// `None` if a live process holds the lock. The system frees it when its holder dies.
fn take_lock(path: &Utf8Path) -> io::Result<Option<File>> {
    loop {
        let file = open_lock(path)?;
        match file.try_lock() {
            Ok(()) if is_same_file(&file, path) => return Ok(Some(file)),
            // The last holder removed this file on its way out, so locking it excludes nobody.
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}
