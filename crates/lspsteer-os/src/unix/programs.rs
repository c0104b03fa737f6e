//! Which files are programs, and how one is run under limits.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use rustix::fs::{Access, access};
use rustix::process::{Resource, getrlimit};

use crate::{Command, RealPath};

/// The program that `path` names, if there is one. On Windows its name may be longer by an extension.
pub fn program_at(path: &Utf8Path) -> Option<Utf8PathBuf> {
    (access(path.as_std_path(), Access::EXEC_OK).is_ok() && path.is_file()).then(|| path.to_owned())
}

/// The file behind a program that a package manager has linked or wrapped.
pub fn real_program(path: &Utf8Path) -> Option<Utf8PathBuf> {
    path.real().ok()
}

pub(super) fn prepare(command: &Command) -> io::Result<tokio::process::Command> {
    let program = command.locate()?;
    let address_space = command.address_space_mb.map(|mb| format!("ulimit -v {}", mb.saturating_mul(1024)));
    let cpu = command.cpu_seconds.map(|seconds| format!("ulimit -t {seconds}"));
    let core = (getrlimit(Resource::Core).maximum != Some(0)).then(|| "ulimit -c 0".to_owned());
    // macOS refuses a limit below what the shell has mapped already, which any useful one is.
    let address_space = address_space.filter(|_| cfg!(not(target_os = "macos")));
    let limits: Vec<String> = [address_space, cpu, core].into_iter().flatten().collect();

    let mut prepared = tokio::process::Command::new(&program);
    if !limits.is_empty() {
        // Only `unsafe` code can run between fork and exec, so a shell sets the limits and then
        // becomes the program.
        prepared = tokio::process::Command::new("/bin/sh");
        let tidy = if command.environment.contains_key("PWD") { "" } else { "unset PWD; " };
        prepared.arg("-c").arg(format!(r#"{tidy}{} && exec "$0" "$@""#, limits.join(" && "))).arg(program);
    }
    prepared.args(&command.arguments).env_clear().envs(&command.environment).current_dir(&command.folder);
    Ok(prepared)
}
