//! Runs `astro-check`, which is `astro check` without its generator.

use camino::Utf8Path;
use lspsteer_core::Severity;
use lspsteer_os::Output;

use super::pretty;
use super::unit::FrameworkProject;
use crate::discover::Search;
use crate::generic::tool::{Reading, Tool};

pub(super) fn tool(project: &FrameworkProject, search: &Search<'_>) -> Option<Tool> {
    let mut tool = Tool::find(search, "astro-check", "--minimumSeverity warning", read)?;
    // Up to 0.9.4, the script does not say what runs it.
    if lspsteer_os::real_program(&tool.command.program).is_some_and(|script| script.extension() == Some("js"))
    {
        let script = std::mem::replace(&mut tool.command.program, search.on_path("node")?);
        tool.command.arguments.insert(0, script.into_string());
    }
    if let Some(run) = &project.run {
        tool.command.arguments.extend(run.values("--tsconfig").map(|config| format!("--tsconfig={config}")));
        tool.fails_on_warnings = run.values("--minimumFailingSeverity").any(|severity| severity != "error");
    }
    Some(tool)
}

fn read(output: &Output, folder: &Utf8Path) -> Option<Reading> {
    let (findings, summary) = output.stdout.rsplit_once("Result (")?;
    let counted: usize = summary.lines().nth(1)?.split(' ').nth(1)?.parse().ok()?;
    let mut printed = pretty::findings(findings, folder, "astro");
    printed.retain(|printed| printed.path.is_some());
    let errors = printed.iter().filter(|printed| printed.diagnostic.severity == Severity::Error);
    (errors.count() == counted).then_some(Reading::Complete(printed))
}
