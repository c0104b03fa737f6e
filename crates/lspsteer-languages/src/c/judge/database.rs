//! Reads `compile_commands.json` or `compile_flags.txt` into one command for each translation unit.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Gap, GapKind, without_bom};
use serde::Deserialize;

use super::paths::{Roots, read_lossy};

const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "icecc", "buildcache", "env"];
const SHELL_OPERATORS: &[&str] = &["&&", "||", ";", "|", ">", ">>", "2>", "2>&1"];
const MOST_RESPONSE_FILES: usize = 100;

/// One run of a compiler. Paths are absolute, and spelled as in the project.
pub(super) struct Entry {
    pub(super) folder: Utf8PathBuf,
    pub(super) source: Utf8PathBuf,
    /// The compiler and its arguments. Empty if the command has a quote that is never closed.
    pub(super) words: Vec<String>,
}

#[derive(Deserialize)]
struct WrittenEntry {
    directory: Utf8PathBuf,
    file: Utf8PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

pub(super) fn commands(database: &Utf8Path, text: &str, roots: &Roots<'_>) -> Result<Vec<Entry>, Gap> {
    let written: Vec<WrittenEntry> = serde_json::from_str(without_bom(text))
        .map_err(|error| unusable(database, &format!("is not valid at line {}", error.line())))?;
    let entry = |written: WrittenEntry| {
        let folder = roots.resolve(database.parent().unwrap_or(database), &written.directory);
        let words =
            written.arguments.or_else(|| lspsteer_os::split_command(&written.command?)).unwrap_or_default();
        let is_launcher = |word: &String| {
            LAUNCHERS.contains(&Utf8Path::new(word).file_name().unwrap_or_default().trim_end_matches(".exe"))
                || word.split_once('=').is_some_and(|(name, _)| !name.contains('/'))
        };
        let words = words.into_iter().skip_while(is_launcher);
        let words = words.take_while(|word| !SHELL_OPERATORS.contains(&word.as_str())).collect();
        Entry { source: roots.resolve(&folder, &written.file), folder, words }
    };
    // Bear also records the process that clang starts for itself.
    let is_inner = |entry: &Entry| entry.words.get(1).is_some_and(|word| word.starts_with("-cc1"));
    Ok(written.into_iter().map(entry).filter(|entry| !is_inner(entry)).collect())
}

/// The sources in the text of a `compile_commands.json`, by spelling alone. Empty for any other text.
pub(crate) fn named_files(text: &str) -> Vec<Utf8PathBuf> {
    let written: Vec<WrittenEntry> = serde_json::from_str(without_bom(text)).unwrap_or_default();
    let plain = |entry: WrittenEntry| {
        entry.directory.join(entry.file).iter().fold(Utf8PathBuf::new(), |mut path, name| {
            if name != ".." || !path.pop() {
                path.push(name);
            }
            path
        })
    };
    written.into_iter().map(plain).collect()
}

/// `compile_flags.txt` has one argument on each line, for every source.
pub(super) fn with_flags(database: &Utf8Path, text: &str, compiler: &str, source: Utf8PathBuf) -> Entry {
    let flags = without_bom(text).lines().map(str::trim).filter(|line| !line.is_empty());
    let words = [compiler].into_iter().chain(flags).map(str::to_owned).collect();
    Entry { folder: database.parent().unwrap_or(database).to_owned(), source, words }
}

pub(super) fn unusable(database: &Utf8Path, cause: &str) -> Gap {
    let reason = format!("{} {cause}", database.file_name().unwrap_or_default());
    Gap::new(GapKind::Setup, reason, "have the build system write it again")
}

impl Entry {
    /// The arguments, with each `@file` replaced by what it holds. Those files are added to `read`.
    pub(super) fn arguments(
        &self,
        roots: &Roots<'_>,
        read: &mut Vec<Utf8PathBuf>,
    ) -> Result<Vec<String>, Gap> {
        let mut pending: Vec<_> = self.words.iter().skip(1).rev().cloned().collect();
        let mut arguments = Vec::new();
        while let Some(word) = pending.pop() {
            match word.strip_prefix('@') {
                // CMake names one for every C++20 source, and writes it only during the build.
                Some(name) if name.ends_with(".modmap") => {}
                Some(name) => {
                    let file = roots.resolve(&self.folder, name.into());
                    let text =
                        read_lossy(&roots.in_workspace(&file)).filter(|_| read.len() < MOST_RESPONSE_FILES);
                    let words = text.and_then(|text| shlex::split(&without_bom(&text).replace('\r', "")));
                    pending.extend(words.ok_or_else(|| unusable(&file, "cannot be read"))?.into_iter().rev());
                    read.push(file);
                }
                None => arguments.push(word),
            }
        }
        Ok(arguments)
    }
}
