//! Chooses what a request compares the tree with, and saves a baseline for a project without commits.

use std::sync::Arc;

use lspsteer_core::{Gap, Problem, Snapshot, counted, quote};
use lspsteer_tree::Git;

use crate::context::Context;
use crate::state::baseline::SavedBaseline;

/// What a report compares the tree with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BaselineKind {
    Git {
        revision: String,
    },
    Saved,
    Turn,
    /// The tree at a mark, or just before an edit that was applied or previewed.
    Snapshot,
    None,
}

pub(crate) struct Baseline {
    pub(crate) snapshot: Option<Arc<Snapshot>>,
    pub(crate) name: BaselineKind,
    /// The other commits that the tree comes from, while a merge waits for its commit.
    pub(crate) other_parents: Vec<Arc<Snapshot>>,
    /// Why the saved baseline could not be used.
    pub(crate) damage: Option<Gap>,
}

impl Baseline {
    /// Blocks. `revision`, or else `HEAD`, or else what was saved, or else none.
    pub(crate) fn find(context: &Context, revision: Option<&str>, live: &Snapshot) -> anyhow::Result<Self> {
        let commit = match revision {
            None => context.with_commits(|commits| commits.head())?,
            Some(revision) => {
                let shown = quote(revision, 100);
                let git = Git::at(context.root()).ok_or_else(|| {
                    Problem::new(format!(
                        "cannot compare with `{shown}`: {} is not a git repository",
                        context.root()
                    ))
                })?;
                Some(
                    git.resolve(revision)
                        .ok()
                        .flatten()
                        .ok_or_else(|| Problem::new(format!("unknown revision `{shown}`")))?,
                )
            }
        };
        if let Some(commit) = commit {
            let snapshot = context.with_commits(|commits| commits.baseline(&commit, live))?;
            let git = Git::at(context.root()).filter(|_| revision.is_none());
            let parents = git.map(|git| git.merge_parents()).unwrap_or_default();
            let other_parents =
                parents.iter().map(|parent| context.with_commits(|commits| commits.baseline(parent, live)));
            let other_parents = other_parents.collect::<Result<_, _>>()?;
            return Ok(Self {
                name: BaselineKind::Git { revision: commit },
                other_parents,
                ..Self::of(snapshot)
            });
        }
        Ok(match SavedBaseline::of(context.root(), &context.project.folders).load(live) {
            Ok(Some(saved)) => {
                Self { name: BaselineKind::Saved, ..Self::of(Arc::new(saved).as_unreadable_as(live)) }
            }
            missing => Self {
                snapshot: None,
                name: BaselineKind::None,
                other_parents: Vec::new(),
                damage: missing.err(),
            },
        })
    }

    pub(crate) fn of(snapshot: Arc<Snapshot>) -> Self {
        Self {
            snapshot: Some(snapshot),
            name: BaselineKind::Snapshot,
            other_parents: Vec::new(),
            damage: None,
        }
    }
}

/// Blocks.
pub(crate) fn save(context: &Context) -> anyhow::Result<String> {
    let snapshot = context.scan_here()?;
    SavedBaseline::of(context.root(), &context.project.folders).save(&snapshot)?;
    let saved = format!("saved a baseline of {}", counted(snapshot.files().len(), "file"));
    Ok(match context.with_commits(|commits| commits.head()) {
        Ok(Some(_)) => {
            format!("{saved}; while this project has a commit, `lspsteer check` compares with that instead")
        }
        _ => format!("{saved}; `lspsteer check` now reports what changes after this"),
    })
}
