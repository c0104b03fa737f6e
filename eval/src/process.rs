//! Running other programs, and the files that hold results.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha1::{Digest, Sha1};

/// Runs to the end, whatever the exit status.
pub(crate) fn output(command: &mut Command, input: &str) -> Result<Output> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child =
        command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    child.stdin.take().context("no stdin")?.write_all(input.as_bytes())?;
    Ok(child.wait_with_output()?)
}

/// What a command that must succeed prints.
pub(crate) fn stdout(command: &mut Command) -> Result<String> {
    let output = output(command, "")?;
    let words: Vec<_> = [command.get_program()]
        .into_iter()
        .chain(command.get_args())
        .map(|word| word.to_string_lossy())
        .collect();
    ensure!(output.status.success(), "`{}` failed: {}", words.join(" "), printed(&output));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

pub(crate) fn printed(output: &Output) -> String {
    format!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr))
}

pub(crate) fn digest(bytes: impl AsRef<[u8]>) -> String {
    Sha1::digest(bytes)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn write(path: &Path, text: impl AsRef<[u8]>) -> Result<()> {
    fs::create_dir_all(path.parent().context("a file has a folder")?)?;
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}

/// Adds a line of JSON. It starts a new line, in case an interrupted run left half of one.
pub(crate) fn append_record(path: &Path, record: &impl Serialize) -> Result<()> {
    fs::create_dir_all(path.parent().context("a file has a folder")?)?;
    let mut file = OpenOptions::new().create(true).append(true).open(path)?;
    Ok(file.write_all(format!("\n{}", serde_json::to_string(record)?).as_bytes())?)
}

pub(crate) fn records<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    fs::read_to_string(path)
        .unwrap_or_default()
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}
