//! Where a project's daemon listens, and why that place can be believed.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Folders, short_hash};
use tokio::net::UnixStream;

/// On Linux this is the running program even after an upgrade has replaced its file.
const RUNNING_PROGRAM: &str = "/proc/self/exe";

/// Stands for this build. Hashing the program's content would cost every hook tens of milliseconds.
static BUILD: LazyLock<Option<String>> = LazyLock::new(|| {
    let program = fs::metadata(RUNNING_PROGRAM).or_else(|_| fs::metadata(std::env::current_exe()?));
    program.ok().as_ref().map(build_identity)
});

/// One build's socket and lock for one project.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub(crate) socket: Utf8PathBuf,
    pub(crate) lock: Utf8PathBuf,
}

impl Address {
    pub(crate) fn new(root: &Utf8Path, folders: &Folders) -> Self {
        let build = BUILD.as_deref().unwrap_or("unknown");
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
    pub(crate) async fn connect(&self) -> io::Result<UnixStream> {
        check_folder(self.socket.parent().expect("a socket is in the socket folder"))?;
        let stream = UnixStream::connect(&self.socket).await?;
        check_peer(&stream)?;
        Ok(stream)
    }
}

/// The folder may be in `/tmp`, where anyone could have made it first.
pub(crate) fn check_folder(folder: &Utf8Path) -> io::Result<()> {
    let metadata = fs::symlink_metadata(folder)?;
    if metadata.is_dir() && is_our_user(metadata.uid()) && metadata.mode() & 0o077 == 0 {
        return Ok(());
    }
    let message = format!("{folder} is not a folder for you alone; remove it, or set LSPSTEER_HOME");
    Err(io::Error::new(ErrorKind::PermissionDenied, message))
}

pub(crate) fn check_peer(stream: &UnixStream) -> io::Result<()> {
    if is_our_user(stream.peer_cred()?.uid()) {
        return Ok(());
    }
    Err(io::Error::new(ErrorKind::PermissionDenied, "another user is at the other end of the socket"))
}

/// A path that starts this very build.
pub(crate) fn own_program() -> io::Result<PathBuf> {
    let is_this_build = |path: &PathBuf| fs::metadata(path).ok().as_ref().map(build_identity) == *BUILD;
    // The ordinary path comes first, because it gives the process its name.
    let mut candidates = std::env::current_exe().into_iter().chain([RUNNING_PROGRAM.into()]);
    candidates.find(is_this_build).ok_or_else(|| io::Error::other("lspsteer was replaced; start it again"))
}

fn build_identity(program: &Metadata) -> String {
    let facts =
        (env!("CARGO_PKG_VERSION"), program.ino(), program.len(), program.mtime(), program.mtime_nsec());
    short_hash(&format!("{facts:?}"))[..10].to_owned()
}

fn is_our_user(user: u32) -> bool {
    user == rustix::process::geteuid().as_raw()
}
