//! One subproject for each Cargo workspace.

use std::collections::BTreeMap;

use lspsteer_core::{RelPath, Snapshot};

use super::{Members, Subprojects, config, folder_of};

pub(super) fn subprojects(snapshot: &Snapshot, members: &Members<'_>) -> Subprojects {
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
    let mut subprojects = Subprojects::new();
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
