//! Runs golangci-lint in each module. By default it would fix files if its config said so, and leave findings out.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::ColumnUnit;
use lspsteer_core::Position;
use lspsteer_os::Output;
use serde::Deserialize;

use super::{LintedFolder, Linter};
use crate::discover::Search;
use crate::generic::printed::Printed;
use crate::generic::tool::{Reading, Tool, diagnostic};

pub(super) const LINTER: Linter = Linter {
    name: "golangci-lint",
    language: "go",
    more_extensions: &[],
    configs: &[(".golangci.yml", ""), (".golangci.yaml", ""), (".golangci.toml", ""), (".golangci.json", "")],
    runs_beside: Some("go.mod"),
    tool,
};

const ARGUMENTS: &str = "run --fix=false --new=false --new-from-rev= --new-from-patch= --max-same-issues=0 \
    --max-issues-per-linter=0 --uniq-by-line=false --allow-parallel-runners --issues-exit-code=1 --timeout=1h";
/// It writes each report that its config names, unless an option takes that path away.
const OF_VERSION_2: &str = "--new-from-merge-base= --show-stats=false --path-mode=abs --output.json.path=stdout \
    --output.text.path= --output.tab.path= --output.html.path= --output.checkstyle.path= --output.code-climate.path= \
    --output.junit-xml.path= --output.teamcity.path= --output.sarif.path=";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Results {
    issues: Option<Vec<Issue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Issue {
    from_linter: String,
    text: String,
    pos: Place,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Place {
    filename: Utf8PathBuf,
    line: u32,
    column: u32,
}

fn tool(_folder: &LintedFolder, search: Search<'_>) -> Option<Tool> {
    let mut tool = Tool::find(&search, "golangci-lint", ARGUMENTS, read)?;
    // Some builds give no version.
    let is_old = search.ask(&tool.command.program, &["run", "--help"], &[])?.contains("--out-format");
    tool.command
        .arguments
        .extend(if is_old { "--out-format=json" } else { OF_VERSION_2 }.split(' ').map(str::to_owned));
    let environment = &mut tool.command.environment;
    environment.extend(search.catalog.profiles["gopls"].environment.clone());
    environment.insert("GOLANGCI_LINT_CACHE".into(), "{private}/cache".into());
    let flags = environment.entry("GOFLAGS".into()).or_default();
    *flags = format!("{} -buildvcs=false", flags.replace("-mod=mod", ""));
    Some(Tool { columns: ColumnUnit::Bytes, ..tool })
}

fn read(output: &Output, folder: &Utf8Path) -> Option<Reading> {
    let Some(Results { issues }) = output.stdout.lines().find_map(|line| serde_json::from_str(line).ok())
    else {
        let words = output
            .stderr
            .lines()
            .find(|line| line.contains("load config") || line.contains("unknown linters"))?;
        return Some(Reading::BrokenConfig(words.trim_start_matches("Error: ").to_owned()));
    };
    // An error of the compiler takes the place of all findings. Go's own judge has it.
    if issues.iter().flatten().any(|issue| issue.from_linter == "typecheck") {
        return Some(Reading::Stopped(Vec::new(), |_| true));
    }
    let printed = issues.into_iter().flatten().map(|Issue { from_linter, text, pos }| {
        let start = Position { line: pos.line.max(1), column: pos.column.max(1) };
        Printed {
            path: Some(folder.join(pos.filename)),
            diagnostic: diagnostic("golangci-lint", &from_linter, &text, start),
        }
    });
    matches!(output.status.code(), Some(0 | 1)).then(|| Reading::Complete(printed.collect()))
}
