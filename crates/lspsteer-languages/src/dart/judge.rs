//! `dart analyze`, with a cache of its own.

use camino::Utf8PathBuf;
use lspsteer_checker::{Launch, Report, Unit, async_trait};
use lspsteer_config::ColumnUnit;
use lspsteer_core::{ContentHash, Gap};
use lspsteer_os::Command;
use serde::Deserialize;

use super::finding::{Finding, Point, Strictness};
use crate::discover::{Found, Search};
use crate::generic::batch::{self, Batch, Extent, Run};
use crate::generic::printed::{self, Printed};
use crate::plan::{as_argument, folder_of};

struct Analyze {
    command: Command,
    strictness: Strictness,
}

#[derive(Deserialize)]
struct Output {
    diagnostics: Vec<Finding<Location>>,
}

#[derive(Deserialize)]
struct Location {
    file: Utf8PathBuf,
    range: Span,
}

#[derive(Deserialize)]
struct Span {
    start: Point,
    end: Point,
}

pub(super) fn launch(
    search: &Search<'_>,
    unit: &Unit,
    found: &Found,
    strictness: Strictness,
) -> Result<Launch, Gap> {
    let (mut command, identity) = search.command_and_identity(found, &Vec::new())?;
    command.arguments = ["--suppress-analytics", "analyze", "--format=json"].map(str::to_owned).into();
    let identity = ContentHash::of(format!("judge {identity} {strictness:?}").as_bytes());
    Ok(batch::launch("dart analyze", unit, command.clone(), identity, Analyze { command, strictness }))
}

#[async_trait]
impl Batch for Analyze {
    async fn check(&self, run: &Run<'_>) -> Result<Report, Gap> {
        let (unit, mut command) = (run.unit, self.command.clone());
        command.folder = unit.folder.to_absolute(&run.workspace.root);
        command.arguments.push(format!("--cache={}/cache", run.workspace.private));
        // A folder that is no package may hold much else.
        if !unit.files.iter().any(|file| file.file_name() == "pubspec.yaml" && folder_of(file) == unit.folder)
        {
            let sources = unit.files.iter().filter(|file| unit.is_source(file));
            command.arguments.extend(sources.filter_map(|file| as_argument(&unit.folder, file)));
        }
        let output = run.output(&command).await?;
        // The status is that of the gravest finding, or 4 after a crash.
        let is_complete = output.status.code().is_some_and(|code| code <= 3);
        let read = output.stdout.lines().rev().find_map(|line| serde_json::from_str::<Output>(line).ok());
        let Output { diagnostics } = read.filter(|_| is_complete).ok_or_else(|| run.failure(&output))?;
        let printed = diagnostics.into_iter().filter_map(|finding| {
            let Location { file, range: Span { start, end } } = &finding.location;
            let (path, range) = (Some(file.clone()), [*start, *end]);
            Some(Printed { path, diagnostic: finding.diagnostic(range, self.strictness)? })
        });
        Ok(run.report(printed::collect(run, printed.collect(), ColumnUnit::Utf16), None, |_| Extent::Whole))
    }
}
