//! The tree that a checker looks at, the project or a shadow of it, and the private folder that it works in.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::Inputs;
use lspsteer_config::Folders;
use lspsteer_core::{Gap, GapKind, RelPath, Snapshot};
use lspsteer_os::RealPath;
use lspsteer_tree::{AllToolFolders, write_shadow};

use crate::inputs::UnitInputs;
use crate::state::{SHADOW_FOLDER, Slot, StateFolder, file_name};

#[derive(Clone)]
pub(super) struct Tree {
    pub(super) live_root: Utf8PathBuf,
    pub(super) state: StateFolder,
    /// Set for a shadow: the live tree's snapshot, and what knows its packages. The shadow's own comes with each job.
    pub(super) shadow_beside: Option<(Arc<Snapshot>, AllToolFolders)>,
}

/// Dropping it blocks while a shadow is removed.
pub(super) struct PreparedTree {
    pub(super) root: Utf8PathBuf,
    slot: Slot,
}

impl Tree {
    /// Blocks.
    pub(super) fn prepare(
        &self,
        checker: &str,
        inputs: &UnitInputs,
        snapshot: &Snapshot,
    ) -> Result<PreparedTree, Gap> {
        let prepare = || {
            let kind = if self.shadow_beside.is_some() { "-shadow" } else { "" };
            let slot =
                Slot::take(&self.state.servers(), &format!("{}-{}{kind}", file_name(checker), inputs.name))?;
            let mut tree = PreparedTree { root: self.live_root.clone(), slot };
            Folders::create_private(&tree.private())?;
            if let Some((live, tools)) = &self.shadow_beside {
                let folder = tree.slot.folder.real()?.join(SHADOW_FOLDER);
                tree.root = write_shadow(&folder, &self.live_root, live, snapshot, tools, |path| {
                    inputs.contains(path)
                })?;
            }
            Ok(tree)
        };
        prepare().map_err(|error: std::io::Error| {
            Gap::new(
                GapKind::Setup,
                format!("cannot write to {}: {error}", self.state.servers()),
                "make room there, or set LSPSTEER_HOME to a folder that can be written",
            )
        })
    }

    /// Blocks. Spells what a checker read in `root` as the project does, and leaves out our own files.
    pub(super) fn in_project(&self, root: &Utf8Path, inputs: Inputs) -> Inputs {
        let own = self.state.servers();
        let own = own.real().unwrap_or(own);
        let translate = |path: Utf8PathBuf| match RelPath::below(root, &path) {
            Some(below) => Some(below.to_absolute(&self.live_root)),
            None if !path.starts_with(&own) => Some(path),
            // Beside a shadow lie links to the project's neighbours.
            None => path.real().ok(),
        };
        let translate = |path| translate(path).filter(|path: &Utf8PathBuf| !path.starts_with(&own));
        Inputs {
            files: inputs.files.into_iter().filter_map(translate).collect(),
            folders: inputs.folders.into_iter().filter_map(translate).collect(),
        }
    }
}

impl PreparedTree {
    pub(super) fn private(&self) -> Utf8PathBuf {
        self.slot.folder.join("private")
    }
}

impl Drop for PreparedTree {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(self.slot.folder.join(SHADOW_FOLDER));
    }
}
