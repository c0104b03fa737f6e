//! What to run, and under which limits.

use std::collections::BTreeMap;
use std::io;

use camino::Utf8PathBuf;
use rustix::fs::Access;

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
        let limits: Vec<String> = address_space.into_iter().chain(cpu).collect();

        let mut prepared = tokio::process::Command::new(&program);
        if !limits.is_empty() {
            // Only `unsafe` code can run between fork and exec, so a shell sets the limits and then
            // becomes the program.
            prepared = tokio::process::Command::new("/bin/sh");
            prepared.arg("-c").arg(format!(r#"{} && exec "$0" "$@""#, limits.join(" && "))).arg(program);
        }
        prepared.args(&self.arguments).env_clear().envs(&self.environment).current_dir(&self.folder);
        Ok(prepared)
    }

    /// The shell that sets limits always starts, so a program that cannot must be found out first.
    fn locate(&self) -> io::Result<Utf8PathBuf> {
        let runnable = |path: Utf8PathBuf| {
            rustix::fs::access(path.as_std_path(), Access::EXEC_OK)?;
            if path.is_file() { Ok(path) } else { Err(io::Error::from(io::ErrorKind::IsADirectory)) }
        };
        if self.program.as_str().contains('/') {
            return runnable(self.folder.join(&self.program));
        }
        let folders = self.environment.get("PATH").into_iter().flat_map(|path| path.split(':'));
        folders
            .filter(|folder| folder.starts_with('/'))
            .find_map(|folder| runnable(Utf8PathBuf::from(folder).join(&self.program)).ok())
            .ok_or_else(|| {
                io::Error::new(io::ErrorKind::NotFound, format!("{} is not on PATH", self.program))
            })
    }
}
