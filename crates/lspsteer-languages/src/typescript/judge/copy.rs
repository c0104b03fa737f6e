//! A private copy of the workspace, in which referenced projects get fresh declarations.
//!
//! It starts as a shadow, which is mostly links to the project. tsc would write through those, so every path that
//! it can write is first made the copy's own.

use std::{fs, io};

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use lspsteer_checker::Unit;
use lspsteer_core::{RelPath, Snapshot};

use super::layout::{Layout, is_declaration_file};

use crate::typescript::tool_folders::NodeFolders;

#[derive(Clone)]
pub(super) struct PrivateCopy {
    pub(super) root: Utf8PathBuf,
    /// It holds `root`, and stand-ins for some of the folders above the workspace.
    top: Utf8PathBuf,
    /// What `top` stands for.
    original_top: Utf8PathBuf,
}

impl PrivateCopy {
    /// `top` is a real path. Blocks.
    pub(super) fn write(
        top: Utf8PathBuf,
        original: &Utf8Path,
        snapshot: &Snapshot,
        unit: &Unit,
    ) -> io::Result<Self> {
        let is_input = |path: &RelPath| unit.subproject.may_read(path) || unit.subproject.always_reads(path);
        let tools = lspsteer_tree::AllToolFolders([Box::new(NodeFolders) as _].into());
        let root = lspsteer_tree::write_shadow(&top, original, snapshot, snapshot, &tools, is_input)?;
        let depth = root.components().count() - top.components().count();
        let original_top = original.ancestors().nth(depth).unwrap_or(original).to_owned();
        Ok(Self { root, top, original_top })
    }

    /// Spells the copy's paths in `text` as the workspace does.
    pub(super) fn as_original(&self, text: &str) -> String {
        text.replace(self.top.as_str(), self.original_top.as_str().trim_end_matches('/'))
    }

    /// Takes out what an earlier build of the project left, as a fresh checkout would lack it.
    pub(super) fn remove_old_outputs(&self, layout: &Layout, snapshot: &Snapshot) -> io::Result<()> {
        let outputs = layout.files.iter().flat_map(|source| layout.outputs(source));
        for output in outputs.chain(layout.orphans()) {
            let is_tracked = RelPath::below(&self.root, &output)
                .is_some_and(|path| snapshot.contains(&path) && !snapshot.is_generated(&path));
            if !is_tracked {
                remove(&self.open_path(&output)?)?;
            }
        }
        // Declarations import the JSON files that only a full build copies.
        for source in layout.files.iter().filter(|source| source.extension() == Some("json")) {
            for output in layout.outputs(source).iter().filter(|output| !output.exists()) {
                fs::write(self.open_path(output)?, fs::read(source)?)?;
            }
        }
        Ok(())
    }

    /// Makes it safe to emit a program of these files. Fails if tsc might write outside the copy.
    pub(super) fn own_outputs(&self, layout: &Layout, program: &[Utf8PathBuf]) -> io::Result<()> {
        // tsc emits nothing for what it finds in a package, which it knows by its real path.
        let is_in_package = |source: &Utf8Path| source.iter().any(|name| name == "node_modules");
        let imported =
            program.iter().filter(|source| source.starts_with(&self.top) || !is_in_package(source));
        let sources = layout.files.iter().chain(imported).filter(|source| !is_declaration_file(source));
        for output in sources.flat_map(|source| layout.outputs(source)) {
            let output = self.open_path(&output)?;
            if output.is_symlink() {
                let bytes = fs::read(&output);
                fs::remove_file(&output)?;
                bytes.map_or(Ok(()), |bytes| fs::write(&output, bytes))?;
            }
        }
        Ok(())
    }

    /// Makes the folders on the way to `path` the copy's own, and gives its path without links.
    fn open_path(&self, path: &Utf8Path) -> io::Result<Utf8PathBuf> {
        let outside = || io::Error::other(format!("{path} is outside the copy"));
        let mut opened = self.top.clone();
        for name in path.strip_prefix(&self.top).map_err(|_| outside())?.components() {
            let Utf8Component::Normal(name) = name else { return Err(outside()) };
            opened = self.open_folder(opened)?.join(name);
        }
        Ok(opened)
    }

    fn open_folder(&self, folder: Utf8PathBuf) -> io::Result<Utf8PathBuf> {
        if !folder.is_symlink() {
            return fs::create_dir_all(&folder).map(|()| folder);
        }
        let target = folder.canonicalize_utf8().ok();
        if let Some(inside) = target.as_ref().filter(|target| target.starts_with(&self.top)) {
            return Ok(inside.clone());
        }
        fs::remove_file(&folder)?;
        fs::create_dir(&folder)?;
        for entry in target.iter().flat_map(|target| target.read_dir_utf8()).flatten().flatten() {
            lspsteer_os::link(entry.path(), &folder.join(entry.file_name()))?;
        }
        Ok(folder)
    }
}

fn remove(file: &Utf8Path) -> io::Result<()> {
    fs::remove_file(file)
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
