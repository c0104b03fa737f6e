//! Where a project's daemon listens, and why that place can be believed.

use std::io::{self, ErrorKind};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Folders, short_hash};
use lspsteer_os::{Socket, build_identity, connect_socket, is_private_folder};

/// One build's socket and lock for one project.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub(crate) socket: Utf8PathBuf,
    pub(crate) lock: Utf8PathBuf,
}

impl Address {
    pub(crate) fn new(root: &Utf8Path, folders: &Folders) -> Self {
        let build = &short_hash(build_identity().unwrap_or_default())[..10];
        Self::of_socket(folders.sockets.join(format!("{}-{build}.sock", short_hash(root.as_str()))))
    }

    /// The addresses at which daemons of any build serve `root`, or once did.
    pub(crate) fn of_every_build(root: &Utf8Path, folders: &Folders) -> Vec<Self> {
        let project = short_hash(root.as_str());
        let entries = folders.sockets.read_dir_utf8().into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name().starts_with(&project) && entry.file_name().ends_with(".sock"))
            .map(|entry| Self::of_socket(entry.into_path()))
            .collect()
    }

    fn of_socket(socket: Utf8PathBuf) -> Self {
        Self { lock: socket.with_extension("lock"), socket }
    }

    /// Connects to a daemon of our own user.
    pub(crate) async fn connect(&self) -> io::Result<Socket> {
        check_folder(self.socket.parent().expect("a socket is in the socket folder"))?;
        connect_socket(&self.socket).await
    }
}

/// The folder may be in `/tmp`, where anyone could have made it first.
pub(crate) fn check_folder(folder: &Utf8Path) -> io::Result<()> {
    if is_private_folder(folder)? {
        return Ok(());
    }
    let message = format!("{folder} is not a folder for you alone; remove it, or set LSPSTEER_HOME");
    Err(io::Error::new(ErrorKind::PermissionDenied, message))
}
