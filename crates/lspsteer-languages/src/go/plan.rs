//! One subproject for each Go workspace, and for each module outside any.

use lspsteer_core::{RelPath, Snapshot};

use crate::plan::{Drafts, Members, folder_of};

pub(super) fn subprojects(snapshot: &Snapshot, members: &Members<'_>) -> Drafts<()> {
    let mut subprojects = Drafts::new();
    for &config in &members.landmarks {
        let folder = folder_of(config);
        let workspace = folder.ancestors().find(|above| uses(snapshot, above, &folder));
        subprojects.entry(workspace.unwrap_or(folder)).or_default().configs.insert(config.clone());
    }
    subprojects
}

/// Whether `workspace` has a `go.work` that names the module in `module`.
fn uses(snapshot: &Snapshot, workspace: &RelPath, module: &RelPath) -> bool {
    let Some(text) = workspace.join("go.work").and_then(|path| snapshot.text(&path)) else { return false };
    let lines =
        text.lines().map(|line| line.split("//").next().unwrap_or(line)).filter(|line| !line.contains("=>"));
    let mut words =
        lines.flat_map(|line| line.split([' ', '\t', '(', ')', '"'])).filter(|word| !word.is_empty());
    words.any(|word| workspace.join(word).as_ref() == Some(module))
}

/// What a `//go:embed` line names. A pattern stands for the folder that its first wildcard is in.
pub(super) fn embed_targets(rest: &str) -> Vec<&str> {
    let patterns = rest.lines().next().unwrap_or_default().split_whitespace();
    let patterns = patterns.map(|pattern| pattern.trim_matches(['"', '`']).trim_start_matches("all:"));
    patterns
        .map(|pattern| {
            pattern
                .find(['*', '?', '['])
                .map_or(pattern, |at| &pattern[..pattern[..at].rfind('/').unwrap_or(0)])
        })
        .collect()
}
