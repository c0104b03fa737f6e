//! What `dotnet build` is given: each folder's solution, and each project that its solution leaves out.

use std::collections::BTreeMap;

use lspsteer_core::{RelPath, Snapshot};

use crate::plan::{Drafts, Members, commands, folder_of};

#[derive(Clone, Debug, Default)]
pub(super) struct Setup {
    pub(super) targets: Vec<RelPath>,
    /// The project's own command fails on a warning, whatever the project files say.
    pub(super) fails_on_warnings: bool,
}

pub(super) fn is_solution(path: &RelPath) -> bool {
    matches!(path.extension(), "sln" | "slnx")
}

pub(super) fn builds(snapshot: &Snapshot, members: &Members<'_>) -> Drafts<Setup> {
    let (solutions, projects): (Vec<&RelPath>, Vec<_>) =
        members.landmarks.iter().partition(|path| is_solution(path));
    // Of several in one folder, the one with the most projects.
    let mut chosen: BTreeMap<RelPath, (&RelPath, Vec<RelPath>)> = BTreeMap::new();
    for solution in solutions {
        let named = projects_in(snapshot, solution);
        if named.len() > chosen.get(&folder_of(solution)).map_or(0, |(_, others)| others.len()) {
            chosen.insert(folder_of(solution), (solution, named));
        }
    }
    let mut drafts = Drafts::<Setup>::new();
    for project in projects {
        let nearest = project.ancestors().find_map(|above| chosen.get(&above));
        let target =
            nearest.filter(|(_, named)| named.contains(project)).map_or(project, |(solution, _)| solution);
        let draft = drafts.entry(folder_of(target)).or_default();
        if !draft.setup.targets.contains(target) {
            draft.setup.targets.push(target.clone());
        }
        draft.configs.extend([project.clone(), target.clone()]);
    }
    for (folder, draft) in &mut drafts {
        let runs = commands::invocations(snapshot, folder, "dotnet");
        let mut words = runs.iter().flat_map(|run| &run.words).map(|word| word.to_lowercase());
        draft.setup.fails_on_warnings = words.any(|word| {
            word.trim_start_matches(['-', '/']) == "warnaserror"
                || word.ends_with("treatwarningsaserrors=true")
        });
    }
    drafts
}

/// Both formats give each project's path between double quotes.
fn projects_in(snapshot: &Snapshot, solution: &RelPath) -> Vec<RelPath> {
    let quoted = snapshot.text(solution).into_iter().flat_map(|text| text.split('"'));
    let paths = quoted.filter(|text| text.ends_with(".csproj"));
    paths.filter_map(|path| folder_of(solution).join(&path.replace('\\', "/"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_is_built_alone_only_if_its_solution_leaves_it_out() {
        let texts = [
            (
                "all.sln",
                "Project(\"{F}\") = \"a\", \"src\\a\\a.csproj\", \"{1}\"\r\nProject(\"{F}\") = \"b\", \"b\\b.csproj\"",
            ),
            ("few.slnx", "<Solution><Project Path=\"b/b.csproj\" /></Solution>"),
            ("src/a/a.csproj", ""),
            ("b/b.csproj", ""),
            ("tool/tool.csproj", ""),
        ];
        let snapshot = Snapshot::of_texts(texts);
        let members = Members { landmarks: snapshot.files().keys().collect(), ..Members::default() };
        let targets = builds(&snapshot, &members).into_values().flat_map(|draft| draft.setup.targets);
        assert_eq!(Vec::from_iter(targets.map(|target| target.to_string())), ["all.sln", "tool/tool.csproj"]);
    }
}
