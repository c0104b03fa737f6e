//! One subproject for each Cargo workspace.

use std::collections::BTreeMap;

use lspsteer_core::{RelPath, Snapshot};

use crate::plan::{Drafts, Members, config, folder_of};

pub(super) fn subprojects(snapshot: &Snapshot, members: &Members<'_>) -> Drafts<()> {
    let manifests: BTreeMap<_, _> = members
        .landmarks
        .iter()
        .map(|&path| (folder_of(path), (path, config::read(snapshot, path))))
        .collect();
    let is_workspace_of = |workspace: &RelPath, package: &RelPath| {
        manifests.get(workspace).is_some_and(|(path, manifest)| {
            // A workspace keeps its members while its manifest is broken.
            let is_broken_workspace =
                manifest.is_null() && snapshot.text(path).is_some_and(|text| text.contains("[workspace"));
            let mut excluded =
                config::strings(&manifest["workspace"]["exclude"]).filter_map(|name| workspace.join(name));
            (is_broken_workspace || manifest["workspace"].is_object())
                && (workspace == package || !excluded.any(|excluded| package.is_in(&excluded)))
        })
    };
    let mut subprojects = Drafts::new();
    for (folder, (path, _)) in &manifests {
        let workspace = folder.ancestors().find(|above| is_workspace_of(above, folder));
        subprojects
            .entry(workspace.unwrap_or_else(|| folder.clone()))
            .or_default()
            .configs
            .insert((*path).clone());
    }
    subprojects
}

/// The file that a macro such as `include_str!` names, from the text after `include`.
pub(super) fn included(rest: &str) -> Vec<&str> {
    let argument = ["!(", "_str!(", "_bytes!("].iter().find_map(|call| rest.strip_prefix(call));
    Vec::from_iter(argument.and_then(|argument| argument.trim_start().strip_prefix('"')?.split('"').next()))
}
