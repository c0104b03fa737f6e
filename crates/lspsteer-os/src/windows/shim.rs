//! Reads the `.cmd` files that npm, pnpm and Yarn put in place of links to a package's programs.

use camino::{Utf8Path, Utf8PathBuf};

use crate::{native, split_path_list};

pub(super) struct Shim {
    pub(super) target: Utf8PathBuf,
    /// What pnpm puts before `NODE_PATH`.
    pub(super) node_path: Vec<Utf8PathBuf>,
}

impl Shim {
    /// `None` for a batch file that may do more than run one file with its arguments.
    pub(super) fn read(path: &Utf8Path) -> Option<Self> {
        let text = std::fs::read_to_string(path).ok()?;
        let (calls, others): (Vec<_>, Vec<_>) = text
            .lines()
            .map(|line| line.trim().trim_start_matches('@'))
            .partition(|line| line.ends_with("%*"));
        let (runner, target) =
            calls.last()?.strip_suffix("%*")?.trim_end().strip_suffix('"')?.rsplit_once('"')?;
        let below = ["%dp0%", "%~dp0"].iter().find_map(|folder| target.strip_prefix(folder))?;
        let is_plain = matches!(runner.split_whitespace().last(), None | Some("node" | r#""%_prog%""#));
        let node_path =
            others.iter().find_map(|line| line.strip_prefix(r#"SET "NODE_PATH="#)?.strip_suffix('"'));
        (is_plain && others.iter().all(|line| is_boilerplate(line))).then_some(Self {
            target: native(camino::absolute_utf8(format!(r"{}\{below}", path.parent()?)).ok()?),
            node_path: node_path.into_iter().flat_map(split_path_list).collect(),
        })
    }
}

fn is_boilerplate(line: &str) -> bool {
    let starts = [
        "echo off",
        "goto start",
        ":",
        "set dp0=",
        "exit /b",
        "setlocal",
        "call :find_dp0",
        "if exist ",
        ")",
        "if not defined node_path",
        "set \"node_path=",
        "set \"_prog=",
        "set pathext=",
    ];
    line.is_empty() || starts.iter().any(|start| line.to_lowercase().starts_with(start))
}
