//! Starts this very program again, as a process that keeps nothing of the one that started it.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

/// Variables for a process that lives long. By default, glibc keeps the largest syntax tree that each thread ever
/// built, and stops giving large blocks back once it has freed one. Other allocators ignore these.
const LEAN_ALLOCATOR: [(&str, &str); 2] = [("MALLOC_ARENA_MAX", "1"), ("MALLOC_MMAP_THRESHOLD_", "131072")];

/// On Linux this is the running program even after an upgrade has replaced its file.
const RUNNING_PROGRAM: &str = "/proc/self/exe";

static BUILD: LazyLock<Option<String>> =
    LazyLock::new(|| identity(RUNNING_PROGRAM.as_ref()).or_else(|| identity(&std::env::current_exe().ok()?)));

/// Stands for this build. Hashing the program's content would cost every hook tens of milliseconds.
pub fn build_identity() -> Option<&'static str> {
    BUILD.as_deref()
}

/// A command that starts this very build under `name`.
pub fn own_command(name: &str) -> io::Result<Command> {
    // The ordinary path comes first, because it gives the process its name.
    let mut candidates = std::env::current_exe().into_iter().chain([RUNNING_PROGRAM.into()]);
    let program = candidates.find(|path| identity(path) == *BUILD);
    let mut command = Command::new(
        program.ok_or_else(|| io::Error::other(format!("{name} was replaced; start it again")))?,
    );
    command.arg0(name);
    Ok(command)
}

/// Starts this very build with our environment and output. It has no part in our parent's session, nor any other
/// file that we were given. The caller should exit.
pub fn start_detached(name: &str, arguments: &[&str]) -> io::Result<()> {
    rustix::process::setsid()?;
    // A harness reads each pipe that it gave to a hook until the last holder closes it.
    close_fds::set_fds_cloexec(3, &[]);
    own_command(name)?.args(arguments).envs(LEAN_ALLOCATOR).spawn().map(drop)
}

/// Lets go of whatever standard output and standard error lead to.
pub fn release_output() {
    if let Ok(null) = File::options().write(true).open("/dev/null") {
        let _ = rustix::stdio::dup2_stdout(&null).and(rustix::stdio::dup2_stderr(&null));
    }
}

fn identity(program: &Path) -> Option<String> {
    let about = fs::metadata(program).ok()?;
    Some(format!(
        "{:?}",
        (env!("CARGO_PKG_VERSION"), about.ino(), about.len(), about.mtime(), about.mtime_nsec())
    ))
}
