//! What to run, and under which limits.

use std::collections::BTreeMap;
use std::io;

use camino::Utf8PathBuf;
use rustix::fs::Access;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// A program to run. It sees `environment` and no other variable.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Command {
    /// A path, taken from `folder` if it is relative, or a name to find on the `PATH` of `environment`.
    pub program: Utf8PathBuf,
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub folder: Utf8PathBuf,
    pub address_space_mb: Option<u64>,
    pub cpu_seconds: Option<u64>,
}

impl Command {
    pub(crate) fn prepare(&self) -> io::Result<tokio::process::Command> {
        let program = self.locate()?;
        let address_space = self.address_space_mb.map(|mb| format!("ulimit -v {}", mb.saturating_mul(1024)));
        let cpu = self.cpu_seconds.map(|seconds| format!("ulimit -t {seconds}"));
        let core = (getrlimit(Resource::Core).maximum != Some(0)).then(|| "ulimit -c 0".to_owned());
        let limits: Vec<String> = [address_space, cpu, core].into_iter().flatten().collect();

        let mut prepared = tokio::process::Command::new(&program);
        if !limits.is_empty() {
            // Only `unsafe` code can run between fork and exec, so a shell sets the limits and then
            // becomes the program.
            prepared = tokio::process::Command::new("/bin/sh");
            let tidy = if self.environment.contains_key("PWD") { "" } else { "unset PWD; " };
            prepared
                .arg("-c")
                .arg(format!(r#"{tidy}{} && exec "$0" "$@""#, limits.join(" && ")))
                .arg(program);
        }
        prepared.args(&self.arguments).env_clear().envs(&self.environment).current_dir(&self.folder);
        Ok(prepared)
    }

    /// The shell that sets limits always starts, so a program that cannot must be found out first.
    fn locate(&self) -> io::Result<Utf8PathBuf> {
        if !self.program.as_str().contains('/') {
            let search_path = self.environment.get("PATH").map_or("", String::as_str);
            return find_program(self.program.as_str(), search_path).ok_or_else(|| {
                io::Error::new(io::ErrorKind::NotFound, format!("{} is not on PATH", self.program))
            });
        }
        let path = self.folder.join(&self.program);
        rustix::fs::access(path.as_std_path(), Access::EXEC_OK)?;
        if path.is_file() { Ok(path) } else { Err(io::ErrorKind::IsADirectory.into()) }
    }
}

/// For this process and its children: a core would hold the user's source. A program that does not call this still
/// starts its children without.
pub fn turn_core_dumps_off() {
    // Lowering a limit is always allowed.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
}

/// The first program of that name in a value of `PATH`. Relative folders are left out: they would lead into
/// the project.
pub fn find_program(name: &str, search_path: &str) -> Option<Utf8PathBuf> {
    let folders = std::env::split_paths(search_path).filter(|folder| folder.is_absolute());
    let search_path = std::env::join_paths(folders).ok().filter(|joined| !joined.is_empty())?;
    which::which_in_global(name, Some(search_path)).ok()?.find_map(|path| path.try_into().ok())
}
