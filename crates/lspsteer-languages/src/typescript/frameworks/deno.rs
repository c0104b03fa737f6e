//! Runs `deno check`, so that it downloads nothing and writes neither a lockfile nor `node_modules`.

use std::sync::LazyLock;

use camino::Utf8Path;
use lspsteer_core::Position;
use lspsteer_lsp::uri;
use lspsteer_os::Output;
use regex::Regex;

use crate::discover::Search;
use crate::generic::printed::Printed;
use crate::generic::tool::{Reading, Tool, diagnostic};

/// A heading, the lines that continue its message, quoted source, and the place.
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?mx)
        ^ (?: TS (?<code> \d+ ) \ \[ERROR\] | error ) :\ (?<message> .*? (?: \n\ +[A-Z].* )* )
        (?: \n .* )*? \s+ at\ (?<uri> file://\S+? ) : (?<line> \d+ ) : (?<column> \d+ ) $";
    Regex::new(pattern).expect("the expression is a constant")
});

pub(super) fn tool(search: &Search<'_>) -> Option<Tool> {
    let mut tool = Tool::find(search, "deno", "check --cached-only --no-lock", read)?;
    let packages = if search.folder().join("node_modules").exists() { "manual" } else { "none" };
    tool.command.arguments.extend([format!("--node-modules-dir={packages}"), ".".to_owned()]);
    Some(tool)
}

fn read(output: &Output, _folder: &Utf8Path) -> Option<Reading> {
    if output.stderr.contains("--cached-only") {
        return Some(Reading::Unready(
            "the project's dependencies are not in Deno's cache",
            "run `deno install`",
        ));
    }
    let errors = ERROR.captures_iter(&output.stderr).map(|groups| {
        let number = |name: &str| groups[name].parse().unwrap_or(1);
        let code = groups.name("code").map_or("", |code| code.as_str());
        let message = groups["message"].replace("file://", "");
        let mut diagnostic =
            diagnostic("ts", code, &message, Position { line: number("line"), column: number("column") });
        diagnostic.is_syntax = code.is_empty();
        Printed { path: uri::to_path(&groups["uri"]), diagnostic }
    });
    let errors: Vec<_> = errors.collect();
    match output.status.code()? {
        0 => Some(Reading::Complete(errors)),
        1 if errors.is_empty() => output
            .stderr
            .lines()
            .find(|line| line.contains("deno.json"))
            .map(|line| Reading::BrokenConfig(line.replace("file://", ""))),
        1 if output.stderr.contains("Type checking failed") => Some(Reading::Complete(errors)),
        1 => Some(Reading::Stopped(errors, |_| true)),
        _ => None,
    }
}
