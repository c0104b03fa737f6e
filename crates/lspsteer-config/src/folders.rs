//! Where lspsteer keeps things: always private to the user, and outside the project.

use camino::{Utf8Path, Utf8PathBuf};

use crate::Environment;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folders {
    /// The user's `lspsteer.toml`.
    pub config: Utf8PathBuf,
    /// What the user saved, which never expires: trust records and `lspsteer baseline`.
    pub data: Utf8PathBuf,
    /// What can be rebuilt or may expire: logs, turns, observations, shadows, build folders, reports.
    pub state: Utf8PathBuf,
    /// Servers that `lspsteer install` put there, one folder each.
    pub servers: Utf8PathBuf,
    /// Sockets and locks. Short, and the same for every client of one user.
    pub sockets: Utf8PathBuf,
}

impl Folders {
    /// Works the folders out. Creates nothing.
    pub fn locate(_environment: &Environment) -> anyhow::Result<Self> {
        todo!()
    }

    /// `state/projects/<name>-<hash of root>`.
    pub fn project_state(&self, _root: &Utf8Path) -> Utf8PathBuf {
        todo!()
    }

    /// `data/projects/<name>-<hash of root>`.
    pub fn project_data(&self, _root: &Utf8Path) -> Utf8PathBuf {
        todo!()
    }

    /// Creates `folder` and its missing parents with mode 0700.
    pub fn create_private(_folder: &Utf8Path) -> std::io::Result<()> {
        todo!()
    }
}

/// Replaces `path` atomically with a file of mode 0600, creating its folders.
pub fn write_private(_path: &Utf8Path, _bytes: &[u8]) -> std::io::Result<()> {
    todo!()
}
