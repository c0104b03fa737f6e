//! The names in the project's `node_modules`, whether or not a manifest declares them.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::ToolFolders;
use lspsteer_core::Snapshot;
use lspsteer_os::RealPath;

use super::tool_folders::NodeFolders;
use crate::syntax::names::print;

/// The default knows of none, so an import that no manifest explains may mean any file.
#[derive(Default)]
pub(crate) struct Installed {
    /// Of the snapshot's packages when they were listed.
    pub(super) identity: u64,
    pub(super) packages: HashSet<String>,
    /// Those that lead back to the project's own files.
    pub(super) links: BTreeSet<String>,
}

/// The last listing.
#[derive(Default)]
pub(crate) struct Installation(Mutex<Arc<Installed>>);

impl Installation {
    pub(super) fn known(&self, snapshot: &Snapshot) -> Arc<Installed> {
        let last = self.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        if last.identity == print(snapshot.packages()) { last } else { Arc::default() }
    }

    /// Blocks.
    pub(super) fn read(&self, root: &Utf8Path, snapshot: &Snapshot) {
        let mut installed = Installed { identity: print(snapshot.packages()), ..Installed::default() };
        if self.known(snapshot).identity == installed.identity {
            return;
        }
        let is_own = |real: Utf8PathBuf| {
            root.starts_with(&real)
                || real.strip_prefix(root).is_ok_and(|own| own.iter().all(|name| name != "node_modules"))
        };
        let folders = snapshot.packages().keys().map(|folder| folder.to_absolute(root));
        for folder in folders.filter(|folder| NodeFolders.holds_packages(folder)) {
            let lists = NodeFolders.layout(&folder).lists;
            for entry in lists.iter().flat_map(|list| list.read_dir_utf8()).flatten().flatten() {
                let name = entry.path().strip_prefix(&folder).map(ToString::to_string).unwrap_or_default();
                match entry.path().real().map_or(true, is_own) {
                    true => installed.links.insert(name),
                    false => installed.packages.insert(name),
                };
            }
        }
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Arc::new(installed);
    }
}
