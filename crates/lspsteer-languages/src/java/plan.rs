//! One subproject for all Java, with the folders that its packages start from.

use std::collections::BTreeSet;

use lspsteer_core::{RelPath, Snapshot, without_bom};

use crate::plan::{Draft, Drafts, Members, folder_of};

#[derive(Default)]
pub(super) struct Setup {
    /// The folders that packages start from.
    pub(super) source_roots: BTreeSet<RelPath>,
    /// The outermost folder that Gradle builds.
    pub(super) gradle_build: Option<RelPath>,
    /// The folders that hold a `pom.xml`.
    pub(super) maven_modules: BTreeSet<RelPath>,
}

/// Without a build file, jdtls 1.57 takes the root for the only source folder.
pub(super) fn subprojects(snapshot: &Snapshot, members: &Members<'_>) -> Drafts<Setup> {
    let mut settled = BTreeSet::new();
    let mut source_roots = BTreeSet::new();
    for &source in &members.sources {
        let folder = folder_of(source);
        if !settled.contains(&folder)
            && let Some(root) = snapshot.text(source).and_then(|text| source_root(&folder, text))
        {
            source_roots.insert(root);
            settled.insert(folder);
        }
    }
    let scripts = members.others.iter().filter(|path| {
        matches!(path.file_name().trim_end_matches(".kts"), "build.gradle" | "settings.gradle")
    });
    let gradle_build =
        scripts.map(|script| folder_of(script)).min_by_key(|folder| folder.ancestors().count());
    let maven_modules = members
        .others
        .iter()
        .filter(|path| path.file_name() == "pom.xml")
        .map(|pom| folder_of(pom))
        .collect();
    let setup = Setup { source_roots, gradle_build, maven_modules };
    Drafts::from([(RelPath::root(), Draft { setup, ..Draft::default() })])
}

/// `None` if the file is not in the folder that its package names.
fn source_root(folder: &RelPath, text: &str) -> Option<RelPath> {
    let package = without_bom(text)
        .lines()
        .find_map(|line| line.trim_start().strip_prefix("package ")?.split_once(';'));
    let mut names = package.into_iter().flat_map(|(name, _)| name.trim().rsplit('.'));
    names.try_fold(folder.clone(), |folder, name| folder.parent().filter(|_| folder.file_name() == name))
}
