//! Trees that are remembered under a name, such as the tree when an MCP server started. They stand in for a
//! turn's baseline where no hook reports turns. Every method blocks.

use std::collections::VecDeque;
use std::sync::Arc;

use camino::Utf8PathBuf;
use lspsteer_config::{short_hash, write_private};
use lspsteer_core::Snapshot;
use lspsteer_tree::{StoredSnapshot, TextStore};
use serde::{Deserialize, Serialize};

use super::git::Moment;
use crate::context::Context;
use crate::state::{self, StateFolder};

const FORMAT: u32 = 1;
const MOST_IN_MEMORY: usize = 8;

pub(super) struct Marks {
    newest_first: VecDeque<(String, Arc<Snapshot>)>,
    state: StateFolder,
}

#[derive(Serialize, Deserialize)]
struct StoredMark {
    /// The commit that `tree` is a difference from. Without one, `tree` lists every file.
    base: Option<String>,
    tree: StoredSnapshot,
}

impl Marks {
    pub(super) fn new(state: &StateFolder) -> Self {
        Self { newest_first: VecDeque::new(), state: state.clone() }
    }

    /// A name keeps the first tree that it is given.
    pub(super) fn remember(&mut self, context: &Context, name: &str) -> anyhow::Result<()> {
        if self.find(context, name).is_some() {
            return Ok(());
        }
        let now = Moment::now(context)?;
        if let Err(error) = self.save(context, name, &now) {
            tracing::warn!("cannot store a mark: {error:#}");
        }
        self.keep(name, now.snapshot);
        Ok(())
    }

    pub(super) fn find(&mut self, context: &Context, name: &str) -> Option<Arc<Snapshot>> {
        if let Some((_, tree)) = self.newest_first.iter().find(|(known, _)| known == name) {
            return Some(tree.clone());
        }
        let loaded = self.load(context, name);
        let tree =
            loaded.inspect_err(|error| tracing::warn!("a stored mark cannot be used: {error}")).ok()??;
        self.keep(name, tree.clone());
        Some(tree)
    }

    fn keep(&mut self, name: &str, tree: Arc<Snapshot>) {
        self.newest_first.truncate(MOST_IN_MEMORY - 1);
        self.newest_first.push_front((name.to_owned(), tree));
    }

    fn save(&self, context: &Context, name: &str, now: &Moment) -> anyhow::Result<()> {
        let commit = |head: &String| {
            Some((head.clone(), context.with_commits(|commits| commits.snapshot(head, &now.snapshot)).ok()?))
        };
        let (base, committed_tree) = now.head.as_ref().and_then(commit).unzip();
        let tree = self.texts().save(&now.snapshot, &committed_tree.unwrap_or_default())?;
        state::save(&self.file(name), FORMAT, &StoredMark { base, tree })
    }

    fn load(&self, context: &Context, name: &str) -> anyhow::Result<Option<Arc<Snapshot>>> {
        let Some(stored) = state::load::<StoredMark>(&self.file(name), FORMAT)? else { return Ok(None) };
        let live = context.scan_here()?;
        let base = stored.base.map(|commit| context.with_commits(|commits| commits.snapshot(&commit, &live)));
        let base = base.transpose()?.unwrap_or_default();
        Ok(Some(Arc::new(self.texts().load(&stored.tree, &base, &live)?)))
    }

    fn texts(&self) -> TextStore {
        TextStore::new(self.state.texts(), write_private)
    }

    fn file(&self, name: &str) -> Utf8PathBuf {
        self.state.marks().join(format!("{}.json", short_hash(name)))
    }
}
