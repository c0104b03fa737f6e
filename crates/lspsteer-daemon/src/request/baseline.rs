//! Chooses what a request compares the tree with, and saves a baseline for a project without commits.

use std::sync::Arc;

use lspsteer_core::{Gap, Problem, Snapshot, counted, quote};
use lspsteer_ipc::report;
use lspsteer_tree::Git;

use crate::context::Context;
use crate::state::baseline::SavedBaseline;

pub(crate) struct Baseline {
    pub(crate) snapshot: Option<Arc<Snapshot>>,
    pub(crate) name: report::Baseline,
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
            return Ok(Self {
                snapshot: Some(snapshot),
                name: report::Baseline::Git { revision: commit },
                damage: None,
            });
        }
        Ok(match SavedBaseline::of(context.root(), &context.engine.folders).load(live) {
            Ok(Some(saved)) => {
                Self { snapshot: Some(Arc::new(saved)), name: report::Baseline::Saved, damage: None }
            }
            missing => Self { snapshot: None, name: report::Baseline::None, damage: missing.err() },
        })
    }

    pub(crate) fn of(snapshot: Arc<Snapshot>) -> Self {
        Self { snapshot: Some(snapshot), name: report::Baseline::Snapshot, damage: None }
    }
}

/// Blocks.
pub(super) fn save(context: &Context) -> anyhow::Result<String> {
    let snapshot = context.scan_here()?;
    SavedBaseline::of(context.root(), &context.engine.folders).save(&snapshot)?;
    let saved = format!("saved a baseline of {}", counted(snapshot.files().len(), "file"));
    Ok(match context.with_commits(|commits| commits.head()) {
        Ok(Some(_)) => {
            format!("{saved}; while this project has a commit, `lspsteer check` compares with that instead")
        }
        _ => format!("{saved}; `lspsteer check` now reports what changes after this"),
    })
}
