//! The errors that MSBuild prints. Those of restoring and of project files are nowhere else.

use std::sync::LazyLock;

use camino::Utf8PathBuf;
use lspsteer_core::{Diagnostic, Position};
use regex::Regex;

use crate::generic::tool::diagnostic;

pub(super) struct ConsoleError {
    /// The file that it names, or the tool that it comes from.
    pub(super) origin: Utf8PathBuf,
    /// The project or solution that was being built.
    pub(super) project: Option<Utf8PathBuf>,
    pub(super) diagnostic: Diagnostic,
}

impl ConsoleError {
    /// Whether it is about a package that is not in the cache, in the version that is asked for.
    pub(super) fn lacks_package(&self) -> bool {
        let code = &self.diagnostic.code;
        ["NU1100", "NU1101", "NU1102", "NU1103", "NU1301", "NU1601", "NU1603"].contains(&code.as_str())
    }
}

pub(super) fn errors(printed: &str) -> Vec<ConsoleError> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        let place = r"(?<origin>.+?)(?:\((?<line>\d+)(?:,(?<column>\d+))?[\d,]*\))?";
        let project = r"(?: \[(?<project>[^\[]+?(?:proj|\.slnx?))(?:::.*)?\])?";
        Regex::new(&format!(r"^\s*{place} ?: (?:\w+ )*?error (?<code>\w*) ?: (?<message>.*?){project}\s*$"))
            .expect("the pattern is valid")
    });
    let read = |line| {
        let parts = LINE.captures(line)?;
        let number = |name| parts.name(name).and_then(|digits| digits.as_str().parse().ok()).unwrap_or(1);
        let start = Position { line: number("line"), column: number("column") };
        Some(ConsoleError {
            origin: parts["origin"].into(),
            project: parts.name("project").map(|project| project.as_str().into()),
            diagnostic: diagnostic("dotnet", &parts["code"], &parts["message"], start),
        })
    };
    printed.lines().filter_map(read).collect()
}
