//! Child processes that never outlive lspsteer, and every call that differs between platforms.

use std::collections::BTreeMap;
use std::process::ExitStatus;

use camino::Utf8PathBuf;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

/// A program to run. It sees `environment` and no other variable.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Command {
    pub program: Utf8PathBuf,
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub folder: Utf8PathBuf,
    pub address_space_mb: Option<u64>,
    pub cpu_seconds: Option<u64>,
}

/// A child in a process group of its own, without core dumps. The group is killed when this is
/// dropped, and also if lspsteer itself is killed.
pub struct Child {}

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

impl Child {
    pub fn spawn(_command: &Command) -> std::io::Result<(Self, Pipes)> {
        todo!()
    }

    pub fn pid(&self) -> u32 {
        todo!()
    }

    /// Waits for the child to exit. Cancel-safe, and may be called again.
    pub async fn wait(&mut self) -> std::io::Result<ExitStatus> {
        todo!()
    }

    /// SIGTERM to the group, then SIGKILL once the child has exited or 3 s have passed.
    pub async fn terminate(self) {
        todo!()
    }
}

/// The resident size of each process together with its descendants.
pub fn tree_resident_bytes(_pids: &[u32]) -> Vec<u64> {
    todo!()
}

/// The resident size of this process alone.
pub fn own_resident_bytes() -> u64 {
    todo!()
}

/// The memory that this machine or container allows.
pub fn machine_memory_bytes() -> u64 {
    todo!()
}
