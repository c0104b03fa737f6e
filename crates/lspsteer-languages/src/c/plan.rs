//! One subproject for each compilation database of C or C++.

use lspsteer_core::{RelPath, Snapshot};

use crate::plan::{Drafts, Members, folder_of};

#[derive(Default)]
pub(super) struct Setup {
    /// The file that gives the flags of sources.
    pub(super) database: Option<RelPath>,
}

/// A database is often in a build folder, so it speaks for the nearest folder that has real sources.
pub(super) fn subprojects(snapshot: &Snapshot, members: &Members<'_>) -> Drafts<Setup> {
    let has_sources = |folder: &RelPath| {
        members.sources.iter().any(|source| source.is_in(folder) && !snapshot.is_generated(source))
    };
    let mut databases: Vec<_> = members
        .others
        .iter()
        .filter(|path| matches!(path.file_name(), "compile_commands.json" | "compile_flags.txt"))
        .collect();
    databases.sort_by_key(|path| path.ancestors().count());
    let mut subprojects = Drafts::<Setup>::new();
    for &database in databases {
        let folder = folder_of(database).ancestors().find(has_sources).unwrap_or_else(RelPath::root);
        subprojects.entry(folder).or_default().setup.database.get_or_insert_with(|| database.clone());
    }
    subprojects
}
