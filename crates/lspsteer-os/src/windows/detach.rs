//! Starts this very program again, as a process that keeps nothing of the one that started it.

use std::io;
use std::os::windows::process::CommandExt;
use std::process::Command;
use std::sync::LazyLock;

use windows_spawn::{CreationFlags, SpawnOptions, Stdio};

use super::CREATE_NO_WINDOW;
use crate::file_stamp;

static BUILD: LazyLock<Option<String>> = LazyLock::new(identity);

pub fn build_identity() -> Option<&'static str> {
    BUILD.as_deref()
}

pub fn own_command(name: &str) -> io::Result<Command> {
    // A running program cannot be overwritten, but installers move it aside.
    if identity() != *BUILD {
        return Err(io::Error::other(format!("{name} was replaced; start it again")));
    }
    let mut command = Command::new(std::env::current_exe()?);
    command.creation_flags(CREATE_NO_WINDOW);
    Ok(command)
}

/// The standard library would pass on every handle that we inherited, and a harness reads a hook's pipes until the
/// last holder closes them.
pub fn start_detached(_name: &str, arguments: &[&str]) -> io::Result<()> {
    let mut command = windows_spawn::Command::new(std::env::current_exe()?);
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::inherit()).stderr(Stdio::inherit());
    // It gets a hidden console of its own, so neither Ctrl-C nor the closing of a terminal reaches it.
    let flags = CreationFlags::NO_WINDOW | CreationFlags::NEW_PROCESS_GROUP;
    let mut spawn = |flags| command.spawn_with(SpawnOptions::new().creation_flags(flags));
    // A harness's job may forbid leaving. The daemon then ends with that job, and the next client starts another.
    spawn(flags | CreationFlags::BREAKAWAY_FROM_JOB).or_else(|_| spawn(flags)).map(drop)
}

/// The handles stay, since the next file to be opened would take their numbers. Nobody waits for them to close.
pub fn release_output() {}

fn identity() -> Option<String> {
    let program = file_stamp(std::env::current_exe().ok()?.as_path().try_into().ok()?)?;
    Some(format!("{:?}", (env!("CARGO_PKG_VERSION"), program.inode, program.content_digest)))
}
