//! One subproject for each compilation database of C or C++.

use std::collections::{BTreeSet, HashMap};

use lspsteer_core::{RelPath, Snapshot};

use super::judge::named_files;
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

/// Makes a source of each file that a database names, such as one in CUDA or assembly. Gives all that are named.
pub(super) fn add_named_sources<'a>(
    snapshot: &'a Snapshot,
    subprojects: &Drafts<Setup>,
    members: &mut Members<'a>,
) -> BTreeSet<RelPath> {
    let texts = subprojects.values().filter_map(|draft| snapshot.text(draft.setup.database.as_ref()?));
    let mut by_name: HashMap<String, Vec<_>> = HashMap::new();
    for path in texts.flat_map(|text| named_files(text)) {
        by_name.entry(path.file_name().unwrap_or_default().to_owned()).or_default().push(path);
    }
    // A snapshot does not know its root, so a file is known by the end of its path.
    let is_named = |file: &&RelPath| {
        by_name
            .get(file.file_name())
            .is_some_and(|paths| paths.iter().any(|path| path.ends_with(file.as_str())))
    };
    let named: Vec<_> = snapshot.files().keys().filter(is_named).collect();
    members.sources.extend(&named);
    members.sources.sort();
    members.sources.dedup();
    named.into_iter().cloned().collect()
}
