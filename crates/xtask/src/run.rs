//! Runs programs from the workspace's root, and fails when they do.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};

pub(crate) trait Run {
    fn run(&mut self) -> Result<()>;
    /// Runs the program for its standard output.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        self.stdout(Stdio::inherit()).read().map(drop)
    }

    fn read(&mut self) -> Result<String> {
        let words: Vec<_> = [self.get_program()]
            .into_iter()
            .chain(self.get_args())
            .map(|word| word.to_string_lossy())
            .collect();
        let line = words.join(" ");
        let output =
            self.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run `{line}`"))?;
        ensure!(output.status.success(), "`{line}` failed ({})", output.status);
        Ok(String::from_utf8(output.stdout)?)
    }
}

pub(crate) fn cargo(arguments: &[&str]) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(arguments).current_dir(workspace_root());
    cargo
}

/// The standard library would not find npm on Windows, where it is a batch file.
pub(crate) fn on_path(name: &str) -> Result<Command> {
    let program = lspsteer_os::find_program(name, &std::env::var("PATH")?);
    Ok(Command::new(program.with_context(|| format!("`{name}` is not on PATH"))?))
}

/// Builds the release program, unless `LSPSTEER_BIN` names one.
pub(crate) fn release_program() -> Result<Utf8PathBuf> {
    if let Ok(program) = std::env::var("LSPSTEER_BIN") {
        return Ok(camino::absolute_utf8(program)?);
    }
    cargo(&["build", "--locked", "--release", "--package", "lspsteer"]).run()?;
    Ok(target_folder().join(format!("release/lspsteer{}", std::env::consts::EXE_SUFFIX)))
}

pub(crate) fn workspace_root() -> &'static Utf8Path {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("xtask is in crates/")
}

pub(crate) fn target_folder() -> Utf8PathBuf {
    workspace_root().join(std::env::var("CARGO_TARGET_DIR").as_deref().unwrap_or("target"))
}
