//! Where lspsteer keeps things: always private to the user, and outside the project.
//!
//! Only `LSPSTEER_HOME` and the home folder count. Harnesses trim the `XDG_*` variables and `TMPDIR` from some of
//! their children and not from others, and all of them must find the same daemon, config and state.

use std::io::{self, Write};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::Problem;
use lspsteer_os::{HOME_VARIABLE, real_path};
use sha2::{Digest, Sha256};

use crate::Environment;

/// Leaves room for a socket's name within the 104 bytes that macOS allows.
const LONGEST_SOCKET_FOLDER: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folders {
    /// The user's config file.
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
    /// What the hooks and daemons of all worktrees know of agents' sessions. Its files expire.
    pub fn sessions(&self) -> Utf8PathBuf {
        self.state.join("sessions")
    }

    /// Works the folders out. Creates nothing.
    pub fn locate(environment: &Environment) -> anyhow::Result<Self> {
        let shared_sockets = lspsteer_os::shared_socket_folder();
        if let Some(home) = environment.get("LSPSTEER_HOME") {
            let home = real_path(&camino::absolute_utf8(home)?);
            let mut sockets = home.join("sockets");
            if let Some(shared) = shared_sockets.filter(|_| sockets.as_str().len() > LONGEST_SOCKET_FOLDER) {
                sockets = format!("{shared}-{}", short_hash(home.as_str())).into();
            }
            return Ok(Self {
                config: home.join("config.toml"),
                data: home.join("data"),
                state: home.join("state"),
                servers: home.join("servers"),
                sockets,
            });
        }
        let home = environment.home().map(Utf8PathBuf::from);
        let home = home.or_else(|| std::env::home_dir()?.try_into().ok()).filter(|home| home.is_absolute());
        let home = real_path(&home.ok_or_else(|| {
            Problem::new("there is no home folder for lspsteer's state")
                .with_hint(format!("set {HOME_VARIABLE} or LSPSTEER_HOME to an absolute path"))
        })?);
        let in_home = |path| lspsteer_os::native(home.join(path));
        Ok(Self {
            config: in_home(".config/lspsteer/config.toml"),
            data: in_home(".local/share/lspsteer"),
            state: in_home(".local/state/lspsteer"),
            servers: in_home(".cache/lspsteer/servers"),
            sockets: shared_sockets.unwrap_or_else(|| in_home(".cache/lspsteer/sockets")),
        })
    }

    /// `state/projects/<name>-<hash of root>`.
    pub fn project_state(&self, root: &Utf8Path) -> Utf8PathBuf {
        self.state.join("projects").join(project_name(root))
    }

    /// `data/projects/<name>-<hash of root>`.
    pub fn project_data(&self, root: &Utf8Path) -> Utf8PathBuf {
        self.data.join("projects").join(project_name(root))
    }

    /// Creates `folder` and its missing parents with mode 0700.
    pub fn create_private(folder: &Utf8Path) -> io::Result<()> {
        lspsteer_os::create_private_folder(folder)
    }
}

/// Replaces `path` atomically with a file of mode 0600, creating its folders.
pub fn write_private(path: &Utf8Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    Folders::create_private(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    lspsteer_os::persist(file, path)
}

/// Sixteen hexadecimal digits that stand for `text` in a file name, in every release.
pub fn short_hash(text: &str) -> String {
    sha256(text)[..16].to_owned()
}

/// In hexadecimal.
pub fn sha256(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}

/// Plain characters only: shadows live below this name, and servers read their paths as globs.
fn project_name(root: &Utf8Path) -> String {
    let is_plain = |character: &char| character.is_ascii_alphanumeric() || matches!(character, '-' | '_');
    let name: String = root.file_name().unwrap_or_default().chars().filter(is_plain).take(32).collect();
    format!("{name}-{}", short_hash(root.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sockets(variables: &[(&str, &str)]) -> Utf8PathBuf {
        let variables = variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()));
        Folders::locate(&Environment(variables.collect())).unwrap().sockets
    }

    #[test]
    fn the_socket_folder_is_short_and_follows_only_lspsteer_home() {
        let long = "/long".repeat(40);
        assert_eq!(
            sockets(&[("HOME", &long), ("TMPDIR", &long), ("XDG_RUNTIME_DIR", "/run/user/1")]),
            sockets(&[("HOME", "/short")])
        );
        assert_eq!(sockets(&[("LSPSTEER_HOME", "/short/")]), "/short/sockets");
        let moved = sockets(&[("LSPSTEER_HOME", &long)]);
        assert!(moved.as_str().len() <= LONGEST_SOCKET_FOLDER);
        assert_eq!(moved, sockets(&[("LSPSTEER_HOME", &format!("{long}/"))]));
        assert_ne!(moved, sockets(&[("LSPSTEER_HOME", &format!("{long}/other"))]));
    }
}
