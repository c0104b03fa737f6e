//! What to run, and where to find it.

use std::collections::BTreeMap;
use std::io;
use std::path::is_separator;

use camino::{Utf8Path, Utf8PathBuf};

use crate::program_at;
use crate::system::names::LIST_SEPARATOR;

/// A program to run. It sees `environment`, and no other variable of ours.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Command {
    /// A path, taken from `folder` if it is relative, or a name to find on the `PATH` of `environment`.
    pub program: Utf8PathBuf,
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub folder: Utf8PathBuf,
    /// Only Linux is given the first of these, and Windows neither.
    pub address_space_mb: Option<u64>,
    pub cpu_seconds: Option<u64>,
}

impl Command {
    /// A shell or an interpreter may start in the program's place, so a program that cannot start is found out first.
    pub(crate) fn locate(&self) -> io::Result<Utf8PathBuf> {
        if !self.program.as_str().contains(is_separator) {
            return self.on_path(self.program.as_str());
        }
        let path = self.folder.join(&self.program);
        match program_at(&path) {
            Some(program) => Ok(program),
            None if path.metadata()?.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            None => Err(io::ErrorKind::PermissionDenied.into()),
        }
    }

    pub(crate) fn on_path(&self, name: &str) -> io::Result<Utf8PathBuf> {
        find_program(name, self.environment.get("PATH").map_or("", String::as_str))
            .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, format!("{name} is not on PATH")))
    }
}

/// The first program of that name in a value of `PATH`. Relative folders are left out: they would lead into
/// the project.
pub fn find_program(name: &str, search_path: &str) -> Option<Utf8PathBuf> {
    let mut folders = split_path_list(search_path).filter(|folder| folder.is_absolute());
    folders.find_map(|folder| program_at(&folder.join(name)))
}

/// The entries of a variable such as `PATH`.
pub fn split_path_list(list: &str) -> impl Iterator<Item = Utf8PathBuf> {
    std::env::split_paths(list).filter_map(|entry| entry.try_into().ok())
}

pub fn join_path_list(entries: impl IntoIterator<Item = impl AsRef<Utf8Path>>) -> String {
    Vec::from_iter(entries.into_iter().map(|entry| entry.as_ref().to_string())).join(LIST_SEPARATOR)
}
