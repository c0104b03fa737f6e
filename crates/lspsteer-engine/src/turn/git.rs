//! Tells what git brought into a turn from what the turn wrote. It goes by content, wherever commits travel.
//!
//! What git brought moves the baseline. The turn's own commits are kept as patches and taken out of that first,
//! so they stay the turn's through a merge, a rebase, a squash or a remote. Every method blocks.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use camino::Utf8PathBuf;
use lspsteer_config::{short_hash, write_private};
use lspsteer_core::{ChangeKind, ContentHash, History, Patch, RelPath, Snapshot, has_conflict_marks};
use lspsteer_tree::{Git, HeadStep, StepKind};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::state::seconds_since_epoch;

/// The tree and the repository at one moment.
pub(super) struct Moment {
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) head: Option<String>,
    activity: String,
    tips: Vec<String>,
}

/// What a turn knows of its repository, as of its last event.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Trail {
    pub(super) head: Option<String>,
    pub(super) took_in_commits: bool,
    activity: String,
    tips: Vec<String>,
    #[serde(default = "seconds_since_epoch")]
    began: u64,
    /// Those from before the turn.
    stashes: Vec<String>,
    /// The commits whose changes a stopped merge has brought already.
    merged: BTreeSet<String>,
    /// Commits that came to exist, but not at this worktree's `HEAD`. Each has whether it looks like the session's.
    appeared: Vec<(String, bool)>,
    /// The versions that the baseline had before git wrote to the files alone. An abort brings them back.
    replaced: BTreeSet<String>,
    /// The versions that git took off the disk, as a stash or a checkout does.
    put_away: BTreeSet<String>,
    /// What the session has committed, oldest first.
    #[serde(skip)]
    pub(super) own: Vec<Patch>,
}

/// One step of a turn, from `history.latest` to `now`.
pub(super) struct Following<'a> {
    pub(super) context: &'a Context,
    pub(super) session: &'a str,
    /// Whether a command of the session was running.
    pub(super) is_at_work: bool,
    /// Whether that command's text has git put other commits' content into files.
    pub(super) takes_from_git: bool,
    pub(super) now: &'a Moment,
    pub(super) trail: &'a mut Trail,
    pub(super) history: &'a mut History,
    /// Gets the files whose change may be git's or the session's.
    pub(super) mixed: &'a mut BTreeSet<RelPath>,
}

impl Moment {
    /// If git fails, turns do without it.
    pub(super) fn now(context: &Context) -> anyhow::Result<Self> {
        let snapshot = context.scan_here()?;
        let (head, tips) = context.with_commits(|commits| (commits.head().ok().flatten(), commits.tips()));
        Ok(Self {
            snapshot,
            head,
            tips,
            activity: Git::at(context.root()).map(|git| git.activity()).unwrap_or_default(),
        })
    }
}

impl Trail {
    pub(super) fn new(context: &Context, now: &Moment) -> Self {
        let git = Git::at(context.root());
        Self {
            head: now.head.clone(),
            activity: now.activity.clone(),
            tips: now.tips.clone(),
            began: seconds_since_epoch(),
            stashes: git.iter().flat_map(Git::stashes).collect(),
            merged: git.iter().flat_map(Git::merge_parents).collect(),
            ..Self::default()
        }
    }

    /// Whether one of the session's commits has come to the file between the two.
    pub(super) fn has_brought_own(&self, before: &Snapshot, now: &Snapshot, path: &RelPath) -> bool {
        let is_it = |patch: &Patch| {
            patch.path == *path
                && patch.after.as_ref().map(|entry| entry.hash) == now.hash(path)
                && !patch.is_in(before)
        };
        self.own.iter().any(is_it)
    }
}

impl Following<'_> {
    /// Takes into the baseline what git brought. Tells whether git's part of the change could be told from the rest.
    pub(super) fn follow(mut self) -> bool {
        let (git, now) = (Git::at(self.context.root()), self.now);
        self.note_conflicts();
        let is_understood = git.is_none_or(|git| self.follow_repository(&git).is_some());
        (self.trail.head, self.trail.activity) = (now.head.clone(), now.activity.clone());
        self.trail.tips.clone_from(&now.tips);
        self.follow_inner_repositories();
        is_understood
    }

    /// Conflict marks that came while git did nothing are their writer's.
    fn note_conflicts(&mut self) {
        let (now, latest) = (&self.now.snapshot, &self.history.latest);
        let has_git_run = self.trail.activity != self.now.activity;
        let is_conflict = |path: &RelPath| {
            has_conflict_marks(now, path) && (has_git_run || has_conflict_marks(latest, path))
        };
        self.mixed
            .extend(now.changes_since(latest).into_iter().map(|change| change.path).filter(is_conflict));
    }

    fn follow_repository(&mut self, git: &Git) -> Option<()> {
        let now = self.now;
        if self.trail.tips != now.tips {
            let is_own = |time, is_local| self.is_at_work && is_local && time >= self.trail.began;
            let new = git.commits_between(&self.trail.tips, &now.tips).into_iter();
            let new: Vec<_> = new.map(|(id, time, is_local)| (id, is_own(time, is_local))).collect();
            self.trail.appeared.extend(new);
        }
        let (Some(old), Some(head), true) =
            (self.trail.head.clone(), &now.head, self.trail.activity != now.activity)
        else {
            return Some(());
        };
        let steps = if old == *head { Vec::new() } else { git.steps_since(&old)? };
        let made_here: Vec<_> =
            steps.iter().filter(|step| step.kind != StepKind::Move).map(|step| &*step.to).collect();
        self.trail.appeared.retain(|(id, _)| !made_here.contains(&id.as_str()));
        let has_changed = self.history.latest.id() != now.snapshot.id();
        if has_changed {
            self.adopt_commits(git);
        }
        let brings = |step: &HeadStep| matches!(step.kind, StepKind::Move | StepKind::Pick);
        for run in steps.chunk_by(|first, second| brings(first) && brings(second)) {
            self.follow_step(git, &HeadStep { to: run.last()?.to.clone(), ..run[0].clone() }, &made_here)?;
        }
        if has_changed {
            for parent in git.merge_parents() {
                self.take_parent(git, head, &parent, git.is_merging())?;
            }
            self.take_unmerged(head, &now.snapshot, &made_here);
            self.take_restored(head)?;
            self.follow_returns();
        }
        if git.merge_parents().is_empty() {
            self.trail.merged.clear();
        }
        Some(())
    }

    fn follow_step(&mut self, git: &Git, step: &HeadStep, made_here: &[&str]) -> Option<()> {
        let (from, to) = (self.tree(&step.from)?, self.tree(&step.to)?);
        let mut patches = Patch::between(&from, &to);
        match step.kind {
            StepKind::Move | StepKind::Pick => {
                self.take(patches);
                return Some(());
            }
            StepKind::Commit => self.take_unmerged(&step.from, &to, made_here),
            StepKind::ResolvedMerge => {
                self.take_parent(git, &step.from, &git.resolve(&format!("{}^2", step.to)).ok()??, true)?;
            }
            StepKind::ResolvedPick => {
                let is_resolved = |patch: &mut Patch| has_conflict_marks(&self.history.latest, &patch.path);
                let resolved: Vec<_> = patches.extract_if(.., is_resolved).collect();
                self.take(patches.clone());
                patches.extend(resolved);
            }
        }
        let baseline = self.history.baseline();
        patches.retain(|patch| self.is_at_work || self.history.is_changed_by_session(&patch.path));
        patches.iter_mut().for_each(|patch| patch.before = self.history.without_session(&patch.path));
        patches.retain(|patch| !patch.is_empty() && !has_conflict_marks(&baseline, &patch.path));
        if !patches.is_empty() && git.has_other_worktrees() {
            let _ = write_private(&self.claim(&step.to), short_hash(self.session).as_bytes());
        }
        self.trail.own.extend(patches);
        Some(())
    }

    /// Makes patches of the commits that the session made in other worktrees.
    fn adopt_commits(&mut self, git: &Git) {
        for (commit, looks_own) in std::mem::take(&mut self.trail.appeared) {
            let claim = std::fs::read_to_string(self.claim(&commit));
            if claim.map_or(looks_own, |claim| claim == short_hash(self.session)) {
                let parent = git.base_of(&commit, &commit, false).and_then(|parent| self.tree(&parent));
                let trees = parent.zip(self.tree(&commit));
                self.trail.own.extend(trees.iter().flat_map(|(from, to)| Patch::between(from, to)));
            }
        }
    }

    /// Where a daemon notes whose a commit is, for the daemons of the other worktrees.
    fn claim(&self, commit: &str) -> Utf8PathBuf {
        self.context.project.folders.sessions().join(format!("commit-{commit}"))
    }

    /// Takes in the other side of a merge that stopped, but for the files that still show a conflict.
    fn take_parent(&mut self, git: &Git, head: &str, parent: &str, is_merge: bool) -> Option<()> {
        if self.trail.merged.insert(parent.to_owned()) {
            let base =
                git.base_of(head, parent, is_merge).and_then(|base| self.tree(&base)).unwrap_or_default();
            let mut patches = Patch::between(&base, &*self.tree(parent)?);
            patches.retain(|patch| !has_conflict_marks(&self.now.snapshot, &patch.path));
            self.take_loose(patches);
        }
        Some(())
    }

    /// Takes in what came to `target` from another branch or an older stash while `HEAD` stayed: a squash, a pop.
    fn take_unmerged(&mut self, head: &str, target: &Snapshot, made_here: &[&str]) {
        let (latest, now) = (&self.history.latest, &self.now.snapshot);
        let changes = now.changes_since(latest).into_iter().map(|change| change.path);
        let paths: Vec<_> = changes.filter(|path| !now.is_generated(path)).collect();
        if paths.is_empty() {
            return;
        }
        let tips = [&self.trail.tips[..], &self.now.tips, &self.trail.stashes].concat();
        let candidates = self.context.with_commits(|commits| {
            commits.unmerged_patches(&tips, head, &paths, |id| made_here.contains(&id))
        });
        // A branch that was squashed long ago still looks unmerged.
        let committed = LazyCell::new(|| self.tree(head).unwrap_or_default());
        let arrived = candidates.into_iter().filter_map(|patches| {
            let mut others = patches.into_iter().filter_map(|patch| patch.without(&self.trail.own));
            others.find(|patch| patch.is_in(target) && !patch.is_in(latest) && !patch.is_in(&committed))
        });
        let arrived: Vec<_> = arrived.collect();
        if self.is_at_work && !self.takes_from_git {
            // A script may have merged it, or the session made the same change by chance.
            self.mixed.extend(arrived.into_iter().map(|patch| patch.path));
        } else {
            self.take_loose(arrived);
        }
    }

    /// A file that git brings back has the owners that it had.
    fn follow_returns(&mut self) {
        let (now, latest) = (&self.now.snapshot, self.history.latest.clone());
        let (mut aborted, mut returned) = (Vec::new(), Vec::new());
        for path in now.changes_since(&latest).into_iter().map(|change| change.path) {
            let own = version(&path, now.hash(&path));
            if self.trail.put_away.remove(&own) {
                returned.push(path);
            } else if !self.is_in_steps(&path) && self.trail.replaced.remove(&own) {
                aborted.push(Patch::of_file(&path, &latest, now));
            } else {
                self.trail.put_away.insert(version(&path, latest.hash(&path)));
            }
        }
        self.history.take_back(now, &returned);
        self.history.take_in(now, aborted);
    }

    /// Takes in the committed files that were not on the disk before, as when a sparse checkout grows.
    fn take_restored(&mut self, head: &str) -> Option<()> {
        let now = &self.now.snapshot;
        let mut created = now.changes_since(&self.history.latest);
        created.retain(|change| change.kind == ChangeKind::Created && !self.is_in_steps(&change.path));
        if !created.is_empty() {
            let committed = self.tree(head)?;
            let restored =
                created.iter().map(|change| Patch::of_file(&change.path, &self.history.latest, &committed));
            self.take(restored.collect());
        }
        Some(())
    }

    /// Takes into the baseline what a clone, a pull or a submodule's update brought.
    fn follow_inner_repositories(&mut self) {
        let now = &self.now.snapshot;
        let mut changes = now.changes_since(&self.history.latest);
        changes.retain(|change| !self.is_in_steps(&change.path));
        if changes.is_empty() {
            return;
        }
        let fetched =
            self.context.with_commits(|commits| commits.fetched_by_inner_repositories(&changes, now));
        if !fetched.is_empty() {
            let entries = fetched.into_iter().map(|(path, entry)| (path, Some(entry)));
            self.history.latest = Arc::new(self.history.latest.with(entries));
            self.trail.took_in_commits = true;
        }
    }

    fn take_loose(&mut self, patches: Vec<Patch>) {
        if !patches.is_empty() {
            let baseline = self.history.baseline();
            self.trail
                .replaced
                .extend(patches.iter().map(|patch| version(&patch.path, baseline.hash(&patch.path))));
            self.take(patches);
        }
    }

    fn take(&mut self, patches: Vec<Patch>) {
        let others = patches.into_iter().filter_map(|patch| patch.without(&self.trail.own));
        self.trail.took_in_commits |= self.history.take_in(&self.now.snapshot, others) > 0;
    }

    fn is_in_steps(&self, path: &RelPath) -> bool {
        self.history.steps.iter().any(|step| step.before.contains_key(path))
    }

    fn tree(&self, commit: &str) -> Option<Arc<Snapshot>> {
        self.context.with_commits(|commits| commits.snapshot(commit, &self.now.snapshot)).ok()
    }
}

fn version(path: &RelPath, hash: Option<ContentHash>) -> String {
    short_hash(&format!("{path} {}", hash.unwrap_or_default()))
}
