//! Local sockets, and who is at their other end.

use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};
use rustix::io::Errno;
use tokio::net::{UnixListener, UnixStream};

use super::files::inode_at;
use super::permissions::{PRIVATE_FILE, user_id};
use super::process::OtherProcess;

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
        std::fs::set_permissions(path, PermissionsExt::from_mode(PRIVATE_FILE))?;
        Ok(Self { listener, path: path.to_owned(), inode: inode_at(path) })
    }

    /// Cancel-safe.
    pub async fn accept(&self) -> io::Result<Socket> {
        loop {
            let socket = match self.listener.accept().await {
                Err(error) if error.kind() == ErrorKind::ConnectionAborted => continue,
                accepted => accepted?.0,
            };
            // macOS does not name a client that has left, whose event still counts. The file's mode has let it in.
            if check_peer(&socket).err().is_none_or(|error| error.kind() == ErrorKind::NotConnected) {
                return Ok(socket);
            }
        }
    }

    /// Whether the socket's file is still the one that was bound.
    pub fn is_reachable(&self) -> bool {
        self.inode.is_some() && inode_at(&self.path) == self.inode
    }
}

/// Connects to a [`SocketListener`] of this same user.
pub async fn connect_socket(path: &Utf8Path) -> io::Result<Socket> {
    let socket = connect_server(path).await?;
    check_peer(&socket).map(|()| socket)
}

/// Connects to where a server says that it listens. A file that is no socket refuses, as a dead socket does.
pub async fn connect_server(path: &Utf8Path) -> io::Result<Socket> {
    UnixStream::connect(path).await.map_err(|error| match Errno::from_io_error(&error) {
        // Only macOS tells the two apart.
        Some(Errno::NOTSOCK) => io::Error::new(ErrorKind::ConnectionRefused, error),
        _ => error,
    })
}

/// Fails unless this same user is at the other end.
fn check_peer(socket: &Socket) -> io::Result<()> {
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
/// `None` where a socket's path may have any length.
pub fn shared_socket_folder() -> Option<Utf8PathBuf> {
    Some(format!("/tmp/lspsteer-{}", user_id()).into())
}
