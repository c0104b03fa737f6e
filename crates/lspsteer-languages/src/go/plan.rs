//! One subproject for each Go workspace, and for each module outside any.

use std::collections::BTreeSet;
use std::sync::Arc;

use lspsteer_core::{RelPath, Snapshot};

use super::module_file::named_folders;
use crate::plan::{Drafts, Layout, Members, PackageFolders, folder_of};

pub(super) fn subprojects(snapshot: &Snapshot, members: &Members<'_>) -> Drafts<()> {
    let mut subprojects = Drafts::new();
    for &config in &members.landmarks {
        let folder = folder_of(config);
        let workspace = folder.ancestors().find(|above| uses(snapshot, above, &folder));
        subprojects.entry(workspace.unwrap_or(folder)).or_default().configs.insert(config.clone());
    }
    subprojects
}

pub(super) fn module_folders(members: &Members<'_>) -> Arc<BTreeSet<RelPath>> {
    let modules = members.landmarks.iter().filter(|config| config.file_name() == "go.mod");
    Arc::new(modules.map(|config| folder_of(config)).collect())
}

/// The unit's modules, and those that it takes by path. Go obeys no `replace` in a module that is only depended on.
pub(super) fn modules(snapshot: &Snapshot, layout: &Layout, all: &Arc<BTreeSet<RelPath>>) -> PackageFolders {
    let mut own: BTreeSet<_> =
        layout.configs.iter().map(folder_of).filter(|folder| all.contains(folder)).collect();
    // A workspace can use a module that is not below it.
    let work_file = layout.folder.join("go.work");
    let used = work_file.iter().flat_map(|file| named_in(snapshot, file)).filter(|(_, is_used)| *is_used);
    let used: Vec<_> = used.filter_map(|(folder, _)| folder.join("go.mod")).collect();
    own.extend(
        layout
            .configs
            .iter()
            .chain(&used)
            .flat_map(|file| named_in(snapshot, file))
            .map(|(folder, _)| folder),
    );
    PackageFolders { all: all.clone(), own }
}

/// Whether `workspace` has a `go.work` that names the module in `module`.
fn uses(snapshot: &Snapshot, workspace: &RelPath, module: &RelPath) -> bool {
    let named = workspace.join("go.work").map(|file| named_in(snapshot, &file));
    named.is_some_and(|named| named.contains(&(module.clone(), true)))
}

/// Each folder, and whether it is used rather than a replacement.
fn named_in(snapshot: &Snapshot, file: &RelPath) -> Vec<(RelPath, bool)> {
    let named = named_folders(snapshot.text(file).map_or("", |text| text));
    named.into_iter().filter_map(|named| Some((folder_of(file).join(&named.path)?, named.is_used))).collect()
}
