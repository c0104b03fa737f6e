//! How this system spells paths, variables, command lines and text.

use camino::Utf8PathBuf;

/// It names the user's home folder.
pub const HOME_VARIABLE: &str = "HOME";
/// The variables that any program here may need, beyond those of toolchains. A final `*` matches any ending.
pub const SYSTEM_VARIABLES: &str =
    "USER LOGNAME TMPDIR LD_LIBRARY_PATH DYLD_LIBRARY_PATH DYLD_FALLBACK_LIBRARY_PATH";
/// What npm's packages call this system.
pub const NODE_PLATFORM: &str = if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS };
pub(crate) const LIST_SEPARATOR: &str = ":";

/// The system's usual spelling of a path, found without the disk.
pub fn native(path: Utf8PathBuf) -> Utf8PathBuf {
    path
}

/// Equal for any two names of one variable.
pub fn variable_name(name: String) -> String {
    name
}

/// The words of a command line that a build tool wrote down.
pub fn split_command(line: &str) -> Option<Vec<String>> {
    shlex::split(line)
}

/// Text that a program wrote in the machine's own encoding. On Windows, that is tried where UTF-8 does not fit.
pub fn local_text(bytes: Vec<u8>) -> Option<String> {
    String::from_utf8(bytes).ok()
}

/// What a program printed, with `\n` for the system's line ends.
pub(crate) fn printed_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
