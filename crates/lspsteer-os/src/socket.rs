//! Local sockets, and who is at their other end.

use std::io::{self, ErrorKind};

use camino::{Utf8Path, Utf8PathBuf};
use rustix::io::Errno;
use tokio::net::{UnixListener, UnixStream};

use crate::files::inode_at;
use crate::permissions::{private_permissions, user_id};
use crate::process::OtherProcess;

pub type Socket = UnixStream;

/// Takes connections from this user alone. Dropping it leaves the socket's file.
pub struct SocketListener {
    listener: UnixListener,
    path: Utf8PathBuf,
    inode: Option<(u64, u64)>,
}

impl SocketListener {
    pub fn bind(path: &Utf8Path) -> io::Result<Self> {
        let listener = UnixListener::bind(path)?;
        std::fs::set_permissions(path, private_permissions())?;
        Ok(Self { listener, path: path.to_owned(), inode: inode_at(path) })
    }

    /// Cancel-safe.
    pub async fn accept(&self) -> io::Result<Socket> {
        loop {
            let (socket, _) = self.listener.accept().await?;
            if check_peer(&socket).is_ok() {
                return Ok(socket);
            }
        }
    }

    /// Whether the socket's file is still the one that was bound.
    pub fn is_reachable(&self) -> bool {
        self.inode.is_some() && inode_at(&self.path) == self.inode
    }
}

/// A file that is no socket refuses the connection, as a dead socket does.
pub async fn connect_socket(path: &Utf8Path) -> io::Result<Socket> {
    UnixStream::connect(path).await.map_err(|error| match Errno::from_io_error(&error) {
        // Only macOS tells the two apart.
        Some(Errno::NOTSOCK) => io::Error::new(ErrorKind::ConnectionRefused, error),
        _ => error,
    })
}

/// Fails unless this same user is at the other end.
pub fn check_peer(socket: &Socket) -> io::Result<()> {
    if socket.peer_cred()?.uid() == user_id() {
        return Ok(());
    }
    Err(io::Error::new(ErrorKind::PermissionDenied, "another user is at the other end of the socket"))
}

/// `None` for one outside our process namespace.
pub fn peer_process(socket: &Socket) -> io::Result<Option<OtherProcess>> {
    Ok(socket.peer_cred()?.pid().and_then(OtherProcess::with_id))
}

/// A short place for this user's sockets, which no variable moves. Anyone could have made it first.
pub fn shared_socket_folder() -> Utf8PathBuf {
    format!("/tmp/lspsteer-{}", user_id()).into()
}
