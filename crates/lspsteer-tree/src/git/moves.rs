//! What git has done lately: how `HEAD` moved, which commits are new, and what other branches hold.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{ContentHash, RelPath};
use lspsteer_os::file_stamp;

use super::{Git, is_id};
use crate::root::{common_git_folder, git_folder};

/// How far back in the reflog the last known commit is looked for, and how many commits are listed.
const MOST_COMMITS: &str = "500";
/// More paths than this are not given to git, but picked from its answer.
const MOST_NAMED_PATHS: usize = 100;

/// One move of `HEAD`, from one commit to another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeadStep {
    pub from: String,
    pub to: String,
    pub kind: StepKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// A commit of work done here.
    Commit,
    /// The commit that ends a merge which had stopped.
    ResolvedMerge,
    /// The same for a rebase or a cherry-pick.
    ResolvedPick,
    /// A copy of another commit.
    Pick,
    /// A checkout, pull, merge or reset.
    Move,
}

/// One file's change in one commit, by the ids of its blobs. `None` is a file that does not exist.
pub(crate) struct BlobChange {
    pub(crate) commit: String,
    pub(crate) path: RelPath,
    pub(crate) ids: [Option<String>; 2],
}

impl Git {
    /// The moves of `HEAD` since it was last at `from`, oldest first. `None` if the reflog does not tell.
    pub fn steps_since(&self, from: &str) -> Option<Vec<HeadStep>> {
        let log = self.lines(&[
            "log",
            "-g",
            "--no-show-signature",
            "--format=%H %gs",
            "-n",
            MOST_COMMITS,
            "HEAD",
            "--",
        ]);
        let entries: Vec<_> = log.iter().map(|line| line.split_once(' ').unwrap_or((line, ""))).collect();
        let known = entries.iter().position(|(commit, _)| *commit == from)?;
        let step = |pair: &[(&str, &str)]| HeadStep {
            from: pair[1].0.to_owned(),
            to: pair[0].0.to_owned(),
            kind: kind_of(pair[0].1),
        };
        Some(entries[..=known].windows(2).rev().map(step).collect())
    }

    /// The commit from which a stopped or concluded merge, rebase or cherry-pick takes `parent`'s changes into `head`.
    pub fn base_of(&self, head: &str, parent: &str, is_merge: bool) -> Option<String> {
        if is_merge {
            self.lines(&["merge-base", head, parent]).pop()
        } else {
            self.resolve(&format!("{parent}^")).ok()?
        }
    }

    /// Whether what has stopped is a merge, and not a rebase or a cherry-pick.
    pub fn is_merging(&self) -> bool {
        git_folder(&self.root).is_some_and(|git| git.join("MERGE_HEAD").exists())
    }

    /// Differs after any git command that wrote to this worktree. Costs no process.
    pub fn activity(&self) -> String {
        let index = git_folder(&self.root).and_then(|git| file_stamp(&git.join("index")));
        ContentHash::of(format!("{:?}", (self.head_token(), index.map(|stamp| stamp.digest))).as_bytes())
            .to_string()
    }

    /// Differs whenever `tips` may. Costs no process.
    pub(crate) fn tips_token(&self) -> Option<String> {
        let common = common_git_folder(&self.root)?;
        let mut places = vec![common.join("refs/heads")];
        for index in 0.. {
            let Some(folder) = places.get(index) else { break };
            places.extend(folders_in(folder));
        }
        places.extend([common.join("packed-refs"), common.join("reftable/tables.list")]);
        places.extend(self.heads_of_worktrees());
        let changed = |place: &Utf8PathBuf| place.metadata().and_then(|about| about.modified()).ok();
        Some(format!("{:?}", Vec::from_iter(places.iter().map(changed))))
    }

    /// The commits of the local branches, and of each worktree that is on none.
    pub(crate) fn tips(&self) -> Vec<String> {
        let heads = self.heads_of_worktrees().into_iter().filter_map(|head| fs::read_to_string(head).ok());
        let mut tips = self.lines(&["rev-parse", "--branches"]);
        tips.extend(heads.map(|head| head.trim().to_owned()).filter(|head| is_id(head)));
        tips.sort();
        tips.dedup();
        tips
    }

    pub fn has_other_worktrees(&self) -> bool {
        self.heads_of_worktrees().len() > 1
    }

    /// Costs a process only if there is a stash.
    pub fn stashes(&self) -> Vec<String> {
        let has = |name| common_git_folder(&self.root).is_some_and(|common| common.join(name).exists());
        if has("logs/refs/stash") || has("reftable") {
            self.lines(&["rev-list", "-g", "refs/stash", "--"])
        } else {
            Vec::new()
        }
    }

    /// The commits, other than merges, that `new` has and `old` lacks, oldest first. Each has the time at which it
    /// was first written, and whether it is known only here.
    pub fn commits_between(&self, old: &[String], new: &[String]) -> Vec<(String, u64, bool)> {
        let list = |fetched: &[String]| {
            let options = [
                "rev-list",
                "--no-merges",
                "--reverse",
                "--ignore-missing",
                "--format=%H %at",
                "-n",
                MOST_COMMITS,
            ];
            let not = ["--not"].into_iter().chain(old.iter().chain(fetched).map(String::as_str));
            self.lines(&Vec::from_iter(
                options.into_iter().chain(new.iter().map(String::as_str)).chain(not).chain(["--"]),
            ))
        };
        let all = list(&[]);
        let local = if all.is_empty() { Vec::new() } else { list(&self.fetched()) };
        let commit = |line: &String| {
            let (id, time) = line.split_once(' ')?;
            Some((id.to_owned(), time.parse().ok().filter(|_| is_id(id))?, local.contains(line)))
        };
        all.iter().filter_map(commit).collect()
    }

    /// The changes to `paths` in the commits that `tips` or a remote has and `head` lacks, newest first.
    pub(crate) fn unmerged_changes(&self, tips: &[String], head: &str, paths: &[RelPath]) -> Vec<BlobChange> {
        let options = "--literal-pathspecs log -z --raw --no-abbrev --no-renames --no-show-signature --root --topo-order \
                       --full-history --diff-merges=first-parent --ignore-missing --format=%H -n";
        let fetched = self.fetched();
        let mut arguments: Vec<_> = options.split_whitespace().chain([MOST_COMMITS]).collect();
        arguments.extend(tips.iter().chain(&fetched).map(String::as_str).chain(["--not", head, "--"]));
        arguments.extend(paths.iter().map(RelPath::as_str).filter(|_| paths.len() <= MOST_NAMED_PATHS));
        let output = self.run(&arguments).unwrap_or_default();
        let (mut records, mut commit, mut changes) = (super::records(&output), "", Vec::new());
        while let Some(record) = records.next() {
            let [.., old, new, _] = record.split_whitespace().collect::<Vec<_>>()[..] else {
                commit = record.trim();
                continue;
            };
            let ids = [old, new].map(|id| (!id.trim_start_matches('0').is_empty()).then(|| id.to_owned()));
            let path = records.next().and_then(RelPath::new).filter(|path| paths.binary_search(path).is_ok());
            changes.extend(path.map(|path| BlobChange { commit: commit.to_owned(), path, ids }));
        }
        changes
    }

    /// The revisions for all that came from other repositories.
    fn fetched(&self) -> Vec<String> {
        let last = git_folder(&self.root).and_then(|git| fs::read_to_string(git.join("FETCH_HEAD")).ok());
        // `git pull . BRANCH` fetches from this repository.
        let lines = last.iter().flat_map(|text| text.lines()).filter(|line| !line.ends_with(" of ."));
        let ids = lines.filter_map(|line| line.split('\t').next()).filter(|id| is_id(id));
        ids.chain(["--remotes"]).map(str::to_owned).collect()
    }

    fn heads_of_worktrees(&self) -> Vec<Utf8PathBuf> {
        let Some(common) = common_git_folder(&self.root) else { return Vec::new() };
        folders_in(&common.join("worktrees")).iter().chain([&common]).map(|git| git.join("HEAD")).collect()
    }

    /// Empty if git fails.
    fn lines(&self, arguments: &[&str]) -> Vec<String> {
        String::from_utf8_lossy(&self.run(arguments).unwrap_or_default()).lines().map(str::to_owned).collect()
    }
}

/// `action` is git's own words in the reflog, which it does not translate.
fn kind_of(action: &str) -> StepKind {
    let verb = action.split(':').next().unwrap_or_default();
    let ends = |endings: &[&str]| endings.iter().any(|ending| verb.ends_with(ending));
    match verb {
        "commit" | "commit (amend)" | "revert" | "am" => StepKind::Commit,
        "commit (merge)" => StepKind::ResolvedMerge,
        _ if ends(&["(continue)", "(cherry-pick)", "(rebase)"]) => StepKind::ResolvedPick,
        _ if ends(&["cherry-pick", "(pick)", "(squash)", "(fixup)", "(reword)", "(edit)"]) => StepKind::Pick,
        _ => StepKind::Move,
    }
}

fn folders_in(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let entries = folder.read_dir_utf8().into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.into_path())
        .collect()
}
