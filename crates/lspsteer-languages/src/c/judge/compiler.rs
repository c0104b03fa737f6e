//! Tells gcc from clang, and knows the options that make each print every error plainly.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{ContentHash, Gap, GapKind, quote};
use lspsteer_os::{Command, RealPath};

use super::cache::stamp;
use super::database::Entry;
use crate::generic::batch::Run;

/// One of these is a part of the name, as in `arm-none-eabi-g++-12`. Other programs may take our options to
/// mean anything, so they are never run.
const DRIVERS: &[&str] =
    &["cc", "c++", "gcc", "g++", "clang", "clang++", "icx", "icpx", "mpicc", "mpicxx", "mpic++"];

/// The first gcc that counts columns by their width on a screen, and has an option for plain output.
const GCC_WITH_DISPLAY_COLUMNS: u32 = 11;

pub(super) struct Compiler {
    /// With no arguments.
    pub(super) command: Command,
    pub(super) is_clang: bool,
    pub(super) identity: ContentHash,
    pub(super) system_folders: Vec<Utf8PathBuf>,
    gcc_version: u32,
}

/// The compiler that an entry names.
pub(super) fn program(entry: &Entry, environment: &BTreeMap<String, String>) -> Result<Utf8PathBuf, Gap> {
    let written = entry.words.first().map_or("", String::as_str);
    let name = Utf8Path::new(written).file_name().unwrap_or_default().trim_end_matches(".exe");
    if !name.split('-').any(|part| DRIVERS.contains(&part)) || name.starts_with("clang-cl") {
        return Err(unknown(name));
    }
    let found = if written.contains(std::path::is_separator) {
        lspsteer_os::program_at(&entry.folder.join(written))
    } else {
        on_path(written, environment)
    };
    found.ok_or_else(|| {
        let reason = format!("the compiler `{}` is not installed", quote(written, 200));
        Gap::new(GapKind::NotInstalled, reason, "install it, or configure the build again")
    })
}

pub(super) fn on_path(name: &str, environment: &BTreeMap<String, String>) -> Option<Utf8PathBuf> {
    lspsteer_os::find_program(name, environment.get("PATH")?)
}

fn unknown(name: &str) -> Gap {
    let reason = match name {
        "" => "compile_commands.json has a command that cannot be read".to_owned(),
        _ => format!("the build uses `{}`, which is neither gcc nor clang", quote(name, 100)),
    };
    Gap::new(GapKind::Unprovable, reason, "run the project's build")
}

impl Compiler {
    /// Asks the program what it is: `cc` can be either, and so can `gcc` on macOS.
    pub(super) async fn identify(run: &Run<'_>, command: Command) -> Result<Self, Gap> {
        let ask = |language: &str| Command {
            arguments: ["-x", language, "-E", "-dM", "-v", "-"].map(str::to_owned).into(),
            ..command.clone()
        };
        let mut output = run.output(&ask("c++")).await?;
        if !output.status.success() {
            output = run.output(&ask("c")).await?;
        }
        if !output.status.success() {
            return Err(run.failure(&output));
        }
        let value = |name: &str| {
            output
                .stdout
                .lines()
                .find_map(|line| line.strip_prefix("#define ")?.strip_prefix(name)?.trim().parse().ok())
        };
        let (clang_version, gcc_version): (Option<u32>, Option<u32>) =
            (value("__clang_major__"), value("__GNUC__"));
        if clang_version.or(gcc_version).is_none() {
            return Err(unknown(command.program.file_name().unwrap_or_default()));
        }
        let listed = output.stderr.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
        let folders = listed.map_while(|line| line.strip_prefix(' '));
        let folders = folders.map(|line| Utf8Path::new(line.trim_end_matches(" (framework directory)")));
        // The compiler lists the user's own folders among the system's.
        let is_from_variable = |folder: &&Utf8Path| {
            let mut lists = command
                .environment
                .iter()
                .filter(|(name, _)| super::SEARCH_VARIABLES.contains(&name.as_str()));
            lists.any(|(_, list)| lspsteer_os::split_path_list(list).any(|listed| listed == *folder))
        };
        let system_folders = folders
            .filter(|folder| !is_from_variable(folder))
            .filter_map(|folder| folder.real().ok())
            .collect();
        let facts =
            format!("{} {:?} {clang_version:?} {gcc_version:?}", command.program, stamp(&command.program));
        Ok(Self {
            is_clang: clang_version.is_some(),
            identity: ContentHash::of(facts.as_bytes()),
            system_folders,
            gcc_version: gcc_version.unwrap_or_default(),
            command,
        })
    }

    pub(super) fn name(&self) -> &'static str {
        if self.is_clang { "clang" } else { "gcc" }
    }

    /// With these, columns count bytes.
    pub(super) fn plain_output(&self) -> &'static [&'static str] {
        if self.is_clang {
            &["-ferror-limit=0", "-fno-caret-diagnostics", "-fno-crash-diagnostics", "-Qunused-arguments"]
        } else if self.gcc_version >= GCC_WITH_DISPLAY_COLUMNS {
            &["-fdiagnostics-plain-output", "-fdiagnostics-column-unit=byte"]
        } else {
            &["-fno-diagnostics-show-caret"]
        }
    }
}
