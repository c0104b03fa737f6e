//! The way from cargo's paths to the project's.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{RelPath, Snapshot};
use lspsteer_os::{RealPath, replace_folder, top_of};

use crate::generic::batch::without_dots;

pub(crate) struct Paths<'a> {
    root: Utf8PathBuf,
    /// The folder that relative paths start from.
    base: Utf8PathBuf,
    mirror: Utf8PathBuf,
    snapshot: &'a Snapshot,
    asked: HashSet<&'a RelPath>,
}

impl<'a> Paths<'a> {
    pub(crate) fn new(
        root: Utf8PathBuf,
        base: Utf8PathBuf,
        mirror: Utf8PathBuf,
        snapshot: &'a Snapshot,
        asked: &'a [RelPath],
    ) -> Self {
        Self { root, base, mirror, snapshot, asked: asked.iter().collect() }
    }

    /// Cargo runs rustc in the workspace's root.
    pub(crate) fn set_workspace(&mut self, workspace: &Utf8Path) {
        workspace.clone_into(&mut self.base);
    }

    pub(crate) fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// The path outside the mirror, with no `..` in it.
    pub(crate) fn absolute(&self, path: &Utf8Path) -> Utf8PathBuf {
        let mirrored = path.strip_prefix(&self.mirror).map(|rest| top_of(&self.root).join(rest));
        let written = mirrored.unwrap_or_else(|_| self.base.join(path));
        let plain = without_dots(&written);
        // After a link, `..` leads elsewhere.
        if plain == written || plain.exists() { plain } else { written.real().unwrap_or(plain) }
    }

    /// The place in the project that cargo means. There may be no such file.
    pub(crate) fn place(&self, path: &Utf8Path) -> Option<RelPath> {
        let absolute = self.absolute(path);
        let written = RelPath::below(&self.root, &absolute)?;
        if self.snapshot.contains(&written) {
            return Some(written);
        }
        // A snapshot has a file below a linked folder only under its real name.
        let real = absolute.real().ok().and_then(|real| RelPath::below(&self.root, &real));
        Some(real.unwrap_or(written))
    }

    /// The file of the snapshot that cargo means.
    pub(crate) fn file(&self, path: &Utf8Path) -> Option<RelPath> {
        self.place(path).filter(|file| self.snapshot.contains(file))
    }

    /// Empty if the snapshot does not have it.
    pub(crate) fn text(&self, path: &Utf8Path) -> &str {
        self.place(path).and_then(|file| self.snapshot.text(&file)).map_or("", |text| text)
    }

    /// The file that cargo means, if the run answers for it. An error anywhere else would be lost.
    pub(crate) fn asked(&self, path: &Utf8Path) -> Option<RelPath> {
        self.place(path).filter(|file| self.is_asked(file))
    }

    pub(crate) fn is_asked(&self, file: &RelPath) -> bool {
        self.asked.contains(file)
    }

    /// Makes a message read the same in the project, its mirror and a shadow.
    pub(crate) fn without_root(&self, message: &str) -> String {
        lspsteer_lsp::without_root(&replace_folder(message, &self.mirror, top_of(&self.root)), &self.root)
    }
}
