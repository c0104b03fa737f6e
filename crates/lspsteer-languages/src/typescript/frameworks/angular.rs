//! Runs `ngc`, which checks templates once the TypeScript has no errors.

use camino::Utf8Path;
use lspsteer_core::{RelPath, Severity, Snapshot};
use lspsteer_os::Output;

use super::pretty;
use super::unit::FrameworkProject;
use crate::discover::Search;
use crate::generic::printed::Printed;
use crate::generic::tool::{Reading, Tool};
use crate::plan::config;
use crate::typescript::TypeScriptProject;
use crate::typescript::manifests::nested_strings;

/// Those that `angular.json` names. Beside them, a `tsconfig.json` is only their base.
pub(super) fn configs(snapshot: &Snapshot, project: &TypeScriptProject) -> Vec<RelPath> {
    let folder = &project.layout.folder;
    let workspace = folder.join("angular.json").map(|path| config::read(snapshot, &path)).unwrap_or_default();
    let named = nested_strings(&workspace)
        .into_iter()
        .filter(|name| name.contains("tsconfig"))
        .filter_map(|name| folder.join(name));
    let mut configs: Vec<_> = named.filter(|config| snapshot.contains(config)).collect();
    if configs.is_empty() {
        let own = project
            .setup
            .projects
            .iter()
            .filter(|(config, project)| config.is_in(folder) && !project.is_solution);
        configs.extend(own.map(|(config, _)| config.clone()));
    }
    configs.sort();
    configs.dedup();
    configs
}

pub(super) fn tool(project: &FrameworkProject, search: &Search<'_>) -> Option<Tool> {
    let runs = project
        .configs
        .iter()
        .map(|config| vec!["-p".to_owned(), config.to_absolute(search.root).into_string()]);
    Some(Tool { runs: runs.collect(), ..Tool::find(search, "ngc", "--noEmit", read)? })
}

fn read(output: &Output, folder: &Utf8Path) -> Option<Reading> {
    let printed = pretty::findings(&format!("{}{}", output.stdout, output.stderr), folder, "angular");
    let errors: Vec<_> =
        printed.iter().filter(|printed| printed.diagnostic.severity == Severity::Error).collect();
    let is_in_template = |error: &&Printed| {
        error.diagnostic.code.starts_with("NG8")
            || error.path.as_ref().is_some_and(|path| path.extension() == Some("html"))
    };
    let is_early =
        |error: &&Printed| error.diagnostic.code.len() == 4 && error.diagnostic.code.starts_with(['1', '5']);
    match output.status.code()? {
        0 if errors.is_empty() => Some(Reading::Complete(printed)),
        1 if errors.iter().any(is_in_template) => Some(Reading::Complete(printed)),
        1 if errors.iter().any(is_early) => Some(Reading::Stopped(printed, |_| true)),
        1 if !errors.is_empty() => Some(Reading::Stopped(printed, |file| file.extension() == "html")),
        _ => None,
    }
}
