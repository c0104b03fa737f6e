//! What each git repository in a project says about ignoring files, kept until its config or index changes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::RelPath;
use lspsteer_os::{FileStamp, file_stamp};

use crate::git::Git;
use crate::root::common_git_folder;
use crate::rules::IgnoreRules;

/// By the folder of each repository's worktree.
#[derive(Default)]
pub(crate) struct Repositories(BTreeMap<RelPath, Watched>);

/// The rules that hold in a whole repository, besides its `.gitignore` files.
#[derive(Clone, Default)]
pub(crate) struct RepositoryRules {
    pub(crate) ignored: IgnoreRules,
    /// Files that git tracks although a rule ignores them, and the folders above them.
    pub(crate) tracked: Arc<BTreeSet<RelPath>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RepositoryChange {
    Nothing,
    Index,
    Rules,
}

struct Watched {
    git: Git,
    rules: RepositoryRules,
    index: Option<FileStamp>,
    /// The config files and the files of patterns, whether or not they exist.
    sources: Vec<(Utf8PathBuf, Option<FileStamp>)>,
}

impl Repositories {
    /// `None` if `folder` is no git worktree.
    pub(crate) fn rules_of(&mut self, root: &Utf8Path, folder: &RelPath) -> Option<RepositoryRules> {
        if !self.0.contains_key(folder) {
            self.0.insert(folder.clone(), Watched::read(&folder.to_absolute(root), folder)?);
        }
        self.0.get(folder).map(|watched| watched.rules.clone())
    }

    /// Tells what has changed since the last call, and forgets the rules that may have.
    pub(crate) fn refresh(&mut self) -> RepositoryChange {
        let mut greatest = RepositoryChange::Nothing;
        self.0.retain(|folder, watched| {
            let change = watched.change(folder);
            greatest = greatest.max(change);
            change != RepositoryChange::Rules
        });
        greatest
    }
}

impl Watched {
    fn read(worktree: &Utf8Path, folder: &RelPath) -> Option<Self> {
        let git = Git::at(worktree)?;
        let (index, config) = (git.index_stamp(), git.ignore_config());
        let own_patterns = common_git_folder(worktree).map(|common| common.join("info/exclude"));
        let patterns: Vec<_> = config.excludes_file.into_iter().chain(own_patterns).collect();
        let sources =
            config.sources.iter().chain(&patterns).map(|path| (path.clone(), file_stamp(path))).collect();
        let ignored = patterns
            .iter()
            .fold(IgnoreRules::new(config.ignores_case), |rules, file| rules.with_file(worktree, file));
        let rules = RepositoryRules { ignored, tracked: Arc::new(tracked_although_ignored(&git, folder)) };
        Some(Self { git, rules, index, sources })
    }

    fn change(&mut self, folder: &RelPath) -> RepositoryChange {
        let index = self.git.index_stamp();
        if self.sources.iter().any(|(path, stamp)| file_stamp(path) != *stamp) {
            RepositoryChange::Rules
        } else if std::mem::replace(&mut self.index, index) == index {
            RepositoryChange::Nothing
        } else if tracked_although_ignored(&self.git, folder) == *self.rules.tracked {
            RepositoryChange::Index
        } else {
            RepositoryChange::Rules
        }
    }
}

fn tracked_although_ignored(git: &Git, folder: &RelPath) -> BTreeSet<RelPath> {
    git.tracked_although_ignored(folder).iter().flat_map(RelPath::ancestors).collect()
}
