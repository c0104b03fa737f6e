//! The changes that other branches and stashes hold. Git can put them into the files and leave `HEAD` where it is.

use std::collections::{BTreeMap, HashMap};

use lspsteer_core::{Patch, RelPath};

use super::Commits;
use crate::git::{Blob, Git};

/// For each file.
const MOST_COMMITS: usize = 16;

impl Commits {
    /// For each of the sorted `paths`, the patches of the commits that `tips` or a remote has and `head` lacks,
    /// newest first. Each commit gives its branch's changes up to there, and then its own.
    pub fn unmerged_patches(
        &self,
        tips: &[String],
        head: &str,
        paths: &[RelPath],
        is_left_out: impl Fn(&str) -> bool,
    ) -> Vec<Vec<Patch>> {
        let Some(git) = Git::at(&self.root) else { return Vec::new() };
        let mut by_path: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for change in git.unmerged_changes(tips, head, paths) {
            by_path
                .entry(change.path)
                .or_default()
                .extend((!is_left_out(&change.commit)).then_some(change.ids));
        }
        let pairs: Vec<_> = by_path.iter().map(|(path, changes)| (path, with_branches(changes))).collect();
        let mut blobs = BTreeMap::new();
        for (path, pairs) in &pairs {
            for id in pairs.iter().flatten().copied().flatten() {
                blobs.insert(
                    (*path, id),
                    Blob { path: (*path).clone(), id: id.clone(), size: None, is_link: false },
                );
            }
        }
        let mut entries = HashMap::new();
        // A partial clone may lack some. Their patches are left out.
        let _ = git.read(&Vec::from_iter(blobs.values()), |blob, bytes| {
            entries.insert((&blob.path, &blob.id), self.interest.entry_of_bytes(&blob.path, bytes));
        });
        let patch = |path: &RelPath, ids: &[&Option<String>; 2]| {
            let [before, after] = ids
                .map(|id| id.as_ref().map_or(Some(None), |id| entries.get(&(path, id)).cloned().map(Some)));
            Some(Patch { path: path.clone(), before: before?, after: after? })
        };
        pairs.iter().map(|(path, pairs)| pairs.iter().filter_map(|ids| patch(path, ids)).collect()).collect()
    }
}

fn with_branches(changes: &[[Option<String>; 2]]) -> Vec<[&Option<String>; 2]> {
    let mut pairs = Vec::new();
    for (index, [old, new]) in changes.iter().enumerate().take(MOST_COMMITS) {
        let first =
            changes[index + 1..].iter().fold(old, |first, [old, new]| if new == first { old } else { first });
        pairs.extend([[first, new], [old, new]]);
    }
    pairs.dedup();
    pairs
}
