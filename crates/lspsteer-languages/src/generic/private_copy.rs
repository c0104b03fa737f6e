//! A private copy of a workspace, for a program that has to write.
//!
//! It starts as a shadow, which is mostly links to the project. A program would write through those, so every path
//! that it can write is first made the copy's own.

use std::{fs, io};

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use lspsteer_checker::Unit;
use lspsteer_core::{RelPath, Snapshot};
use lspsteer_os::RealPath;
use lspsteer_tree::AllToolFolders;

#[derive(Clone)]
pub(crate) struct PrivateCopy {
    pub(crate) root: Utf8PathBuf,
    /// It holds `root`, and stand-ins for some of the folders above the workspace.
    pub(crate) top: Utf8PathBuf,
    /// What `top` stands for.
    original_top: Utf8PathBuf,
}

impl PrivateCopy {
    /// `top` is a real path. Blocks.
    pub(crate) fn write(
        top: Utf8PathBuf,
        original: &Utf8Path,
        snapshot: &Snapshot,
        unit: &Unit,
    ) -> io::Result<Self> {
        let is_input = |path: &RelPath| unit.subproject.may_read(path) || unit.subproject.always_reads(path);
        let tools = AllToolFolders(crate::tool_folders().into());
        let root = lspsteer_tree::write_shadow(&top, original, snapshot, snapshot, &tools, is_input)?;
        let depth = root.components().count() - top.components().count();
        let original_top = original.ancestors().nth(depth).unwrap_or(original).to_owned();
        Ok(Self { root, top, original_top })
    }

    /// Spells the copy's paths in `text` as the workspace does.
    pub(crate) fn as_original(&self, text: &str) -> String {
        lspsteer_os::replace_folder(text, &self.top, &self.original_top)
    }

    /// Makes the folders on the way to `path` the copy's own, and gives its path without links.
    pub(crate) fn open_path(&self, path: &Utf8Path) -> io::Result<Utf8PathBuf> {
        let outside = || io::Error::other(format!("{path} is outside the copy"));
        let mut opened = self.top.clone();
        for name in path.strip_prefix(&self.top).map_err(|_| outside())?.components() {
            let Utf8Component::Normal(name) = name else { return Err(outside()) };
            opened = self.open_folder(opened)?.join(name);
        }
        Ok(opened)
    }

    pub(crate) fn open_folder(&self, folder: Utf8PathBuf) -> io::Result<Utf8PathBuf> {
        if !folder.is_symlink() {
            return fs::create_dir_all(&folder).map(|()| folder);
        }
        let target = folder.real().ok();
        if let Some(inside) = target.as_ref().filter(|target| target.starts_with(&self.top)) {
            return Ok(inside.clone());
        }
        lspsteer_os::remove(&folder)?;
        fs::create_dir(&folder)?;
        for entry in target.iter().flat_map(|target| target.read_dir_utf8()).flatten().flatten() {
            lspsteer_tree::stand_in(entry.path(), &folder.join(entry.file_name()))?;
        }
        Ok(folder)
    }
}
