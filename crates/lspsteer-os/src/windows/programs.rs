//! Which files are programs, and how each kind is run.

use std::fs::File;
use std::io::{self, Read};

use camino::{Utf8Path, Utf8PathBuf};

use super::shim::Shim;
use crate::{Command, RealPath, join_path_list, native, split_path_list, variable_name};

/// What Windows starts by itself. `PATHEXT` also lists scripts for other hosts, such as `.js` for one that is not Node.
const EXTENSIONS: [&str; 4] = ["com", "exe", "bat", "cmd"];
const VARIABLES: [(&str, &str); 2] = [
    // Otherwise a batch file takes a `node.exe` in the project before the one on `PATH`.
    ("NODEFAULTCURRENTDIRECTORYINEXEPATH", "1"),
    // Otherwise Python writes to a pipe in the machine's old code page.
    ("PYTHONIOENCODING", "utf-8"),
];

pub fn program_at(path: &Utf8Path) -> Option<Utf8PathBuf> {
    let path = native(path.to_owned());
    if has_extension(&path, &EXTENSIONS) {
        return is_installed(&path).then_some(path);
    }
    let listed = std::env::var("PATHEXT").unwrap_or_default().to_lowercase();
    let mut extensions = EXTENSIONS;
    extensions.sort_by_key(|extension| {
        listed.split(';').position(|own| own.get(1..) == Some(extension)).unwrap_or(usize::MAX)
    });
    let mut longer = extensions.into_iter().map(|extension| Utf8PathBuf::from(format!("{path}.{extension}")));
    longer.find(|path| is_installed(path)).or_else(|| is_for_node(&path).then_some(path))
}

pub fn real_program(path: &Utf8Path) -> Option<Utf8PathBuf> {
    let program = program_at(path).unwrap_or_else(|| path.to_owned());
    shim(&program).map_or(program, |shim| shim.target).real().ok()
}

/// A package's shim is passed by. cmd.exe would take no more than 8191 characters, and no share as its folder.
pub(super) fn prepare(command: &Command) -> io::Result<tokio::process::Command> {
    let (mut program, folder) = (command.locate()?, native(command.folder.clone()));
    let named = command.environment.iter().map(|(name, value)| (variable_name(name.clone()), value.clone()));
    let defaults = VARIABLES.map(|(name, value)| (name.to_owned(), value.to_owned()));
    let mut environment: std::collections::BTreeMap<_, _> = defaults.into_iter().chain(named).collect();
    if let Some(shim) = shim(&program) {
        let own = environment.get("NODE_PATH").into_iter().flat_map(|list| split_path_list(list));
        if !shim.node_path.is_empty() {
            environment.insert("NODE_PATH".to_owned(), join_path_list(shim.node_path.into_iter().chain(own)));
        }
        program = shim.target;
    }
    let mut prepared = tokio::process::Command::new(&program);
    if !has_extension(&program, &EXTENSIONS) {
        prepared = tokio::process::Command::new(command.on_path("node")?);
        prepared.arg(&program);
    } else if has_extension(&program, &["bat", "cmd"]) && folder.as_str().starts_with(r"\\") {
        return Err(io::Error::other(format!("a batch file cannot run in the network folder {folder}")));
    }
    // For any other batch file, the standard library quotes each argument against cmd.exe, or refuses it.
    prepared.args(&command.arguments).env_clear().envs(environment).current_dir(folder);
    Ok(prepared)
}

fn shim(program: &Utf8Path) -> Option<Shim> {
    let is_usable = |shim: &Shim| has_extension(&shim.target, &["exe"]) || is_for_node(&shim.target);
    has_extension(program, &["cmd"]).then(|| Shim::read(program)).flatten().filter(is_usable)
}

fn has_extension(path: &Utf8Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// Windows puts a `python.exe` on `PATH` that only offers its Store. That one has no `pip.exe` beside it.
fn is_installed(path: &Utf8Path) -> bool {
    let is_offer = path.parent().is_some_and(|folder| folder.ends_with("WindowsApps"))
        && path.file_name().is_some_and(|name| name.starts_with("python"))
        && path.with_file_name("pip.exe").symlink_metadata().is_err();
    // The Store's programs are links of a kind that cannot be followed.
    !is_offer && path.symlink_metadata().is_ok_and(|about| !about.is_dir())
}

/// By its first line, as Unix would have it.
fn is_for_node(script: &Utf8Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(script).and_then(|file| file.take(64).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    start.lines().next().is_some_and(|line| line.starts_with("#!") && line.trim_end().ends_with("node"))
}
