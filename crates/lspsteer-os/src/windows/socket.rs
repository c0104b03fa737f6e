//! A named pipe that only its user can open. The socket's file holds the pipe's name.
//!
//! Pipes share one namespace with every other user's, so the name cannot be guessed, and a client checks who owns it.

use std::io::{self, ErrorKind, Write};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use interprocess::ConnectWaitMode;
use interprocess::os::windows::named_pipe::PipeListenerOptions;
use interprocess::os::windows::named_pipe::pipe_mode::Bytes;
use interprocess::os::windows::named_pipe::tokio::{DuplexPipeStream, PipeListener};
use interprocess::os::windows::security_descriptor::SecurityDescriptor;
use widestring::U16CString;
use windows_permissions::constants::{SeObjectType, SecurityInformation};
use windows_permissions::wrappers::GetSecurityInfo;

use super::permissions::user_id;
use super::process::OtherProcess;
use crate::{persist, temporary_file};

const NAME_START: &str = r"\\.\pipe\lspsteer-";
/// A hook that stops waiting must be able to leave its whole request behind.
const BUFFER_BYTES: u32 = 256 << 10;
const BUSY_WAIT: Duration = Duration::from_millis(100);

pub type Socket = DuplexPipeStream<Bytes>;

pub struct SocketListener {
    listener: PipeListener<Bytes, Bytes>,
    path: Utf8PathBuf,
    name: String,
}

impl SocketListener {
    pub fn bind(path: &Utf8Path) -> io::Result<Self> {
        let (user, name) =
            (user_id()?, format!("{NAME_START}{:016x}", getrandom::u64().map_err(io::Error::other)?));
        let access = U16CString::from_str_truncate(format!("O:{user}D:P(A;;GA;;;{user})"));
        let listener = PipeListenerOptions::new()
            .path(name.as_str())
            .security_descriptor(Some(SecurityDescriptor::deserialize(&access)?))
            .input_buffer_size_hint(BUFFER_BYTES)
            .output_buffer_size_hint(BUFFER_BYTES)
            .create_tokio_duplex()?;
        let mut file = temporary_file(path.parent().unwrap_or(path), true)?;
        file.write_all(name.as_bytes())?;
        persist(file, path)?;
        Ok(Self { listener, path: path.to_owned(), name })
    }

    pub async fn accept(&self) -> io::Result<Socket> {
        self.listener.accept().await
    }

    /// A file that a virus scanner holds for a moment is still there.
    pub fn is_reachable(&self) -> bool {
        std::fs::read(&self.path).map_or_else(|_| self.path.exists(), |name| name == self.name.as_bytes())
    }
}

pub async fn connect_socket(path: &Utf8Path) -> io::Result<Socket> {
    let name = String::from_utf8(std::fs::read(path)?).unwrap_or_default();
    if !name.strip_prefix(NAME_START).is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_hexdigit())) {
        return Err(ErrorKind::ConnectionRefused.into());
    }
    let socket = connect_server(name.as_str().into()).await?;
    let security = GetSecurityInfo(&socket, SeObjectType::SE_KERNEL_OBJECT, SecurityInformation::Owner)?;
    if security.owner().map(ToString::to_string).as_deref() == Some(user_id()?) {
        return Ok(socket);
    }
    Err(io::Error::new(ErrorKind::PermissionDenied, "another user is at the other end of the pipe"))
}

/// A pipe takes one new client at a time. Short waits let the caller give up.
pub async fn connect_server(path: &Utf8Path) -> io::Result<Socket> {
    loop {
        match Socket::connect_by_path_with_wait_mode(path.as_str(), ConnectWaitMode::Timeout(BUSY_WAIT)).await
        {
            Err(error) if error.kind() == ErrorKind::TimedOut => {}
            connected => return connected,
        }
    }
}

pub fn peer_process(socket: &Socket) -> io::Result<Option<OtherProcess>> {
    Ok(OtherProcess::with_id(socket.peer_process_id()?))
}

pub fn shared_socket_folder() -> Option<Utf8PathBuf> {
    None
}
