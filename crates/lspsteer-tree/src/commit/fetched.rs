//! What git brought into the submodules and nested repositories of a project, as opposed to work done there.

use std::collections::BTreeMap;

use lspsteer_core::{Change, ChangeKind, Entry, RelPath, Snapshot};

use super::Commits;
use super::tree::CommitTree;
use crate::git::Git;

impl Commits {
    /// For those of the `changes` up to `live` that came from a remote of an inner repository, the entry that came.
    /// A file that was cloned and then edited gives the cloned one.
    pub fn fetched_by_inner_repositories(
        &self,
        changes: &[Change],
        live: &Snapshot,
    ) -> Vec<(RelPath, Entry)> {
        // By folder, what the repository there has from its remotes. The outer `None` is a plain folder.
        let mut fetched = BTreeMap::new();
        let read = |folder: &RelPath| {
            let commit = Git::at(&folder.to_absolute(&self.root))?.last_commit_of_remotes();
            let tree = commit.and_then(|commit| CommitTree::list(&self.root, folder, &commit).ok());
            Some(tree.and_then(|mut tree| tree.snapshot(&self.interest, live).ok()))
        };
        let entry_of = |Change { path, kind }: &Change| {
            let mut folders = path.ancestors().skip(1).filter(|folder| !folder.is_root());
            let snapshot =
                folders.find_map(|folder| fetched.entry(folder).or_insert_with_key(read).clone())??;
            let entry = snapshot.files().get(path)?;
            (*kind == ChangeKind::Created || live.hash(path) == Some(entry.hash))
                .then(|| (path.clone(), entry.clone()))
        };
        changes.iter().filter_map(entry_of).collect()
    }
}
