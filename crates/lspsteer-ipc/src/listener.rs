//! The daemon's end of the socket. One lock decides who may bind it.

use camino::Utf8Path;
use lspsteer_config::Folders;

use crate::{Envelope, Progress, Reply};

/// Holds the lock. Dropping it removes the socket, if that is still ours, and then frees the lock.
pub struct Listener {}

pub struct Connection {}

impl Listener {
    /// `None` if another daemon serves `root`.
    pub async fn bind(_root: &Utf8Path, _folders: &Folders) -> anyhow::Result<Option<Self>> {
        todo!()
    }

    /// The next connection from our own user. Cancel-safe.
    pub async fn accept(&self) -> std::io::Result<Connection> {
        todo!()
    }

    /// Whether the socket file is still the one that was bound.
    pub fn is_reachable(&self) -> bool {
        todo!()
    }
}

impl Connection {
    /// Bounded in size and time.
    pub async fn receive(&mut self) -> anyhow::Result<Envelope> {
        todo!()
    }

    pub async fn send_progress(&mut self, _progress: Progress) -> std::io::Result<()> {
        todo!()
    }

    pub async fn send_reply(&mut self, _reply: Reply) -> std::io::Result<()> {
        todo!()
    }

    /// Ends when the client has gone away. Cancel-safe.
    pub async fn closed(&mut self) {
        todo!()
    }
}
