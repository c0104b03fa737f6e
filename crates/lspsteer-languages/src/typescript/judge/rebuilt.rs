//! Gives a built workspace package fresh declarations in the private copy, whichever tool really builds it.
//!
//! They go to a folder of ours in the package, and its manifest is pointed there.

use std::{fs, io};

use camino::Utf8PathBuf;
use lspsteer_core::{RelPath, Snapshot};
use lspsteer_os::{from_top, native, remove};
use serde_json::Value;

use super::layout::is_declaration_file;
use crate::generic::private_copy::PrivateCopy;
use crate::plan::own_files;
use crate::typescript::built::BuiltPackage;

pub(super) const FOLDER: &str = ".lspsteer-types";

impl PrivateCopy {
    /// Below it, each file has its whole path: tsc would write beside a source that is outside `rootDir`.
    pub(super) fn declarations_of(&self, package: &RelPath) -> Utf8PathBuf {
        package.to_absolute(&self.root).join(FOLDER)
    }

    pub(super) fn point_at_fresh_declarations(
        &self,
        snapshot: &Snapshot,
        folder: &RelPath,
        package: &BuiltPackage,
    ) -> io::Result<()> {
        let Some(path) = folder.join("package.json") else { return Ok(()) };
        let fresh = |source: &RelPath| format!("./{FOLDER}{}", from_top(&source.to_absolute(&self.root)));
        // The order of a manifest's conditions counts, so its text is edited.
        let mut text = snapshot.text(&path).map(ToString::to_string).unwrap_or_default();
        for (target, source) in &package.entries {
            let (stem, extension) = fresh(source)
                .rsplit_once('.')
                .map(|(stem, extension)| (stem.to_owned(), extension.replace('x', "")))
                .unwrap_or_default();
            text = text.replace(
                &Value::from(target.as_str()).to_string(),
                &Value::from(format!("{stem}.d.{extension}")).to_string(),
            );
        }
        let manifest = self.open_path(&path.to_absolute(&self.root))?;
        remove(&manifest)?;
        fs::write(manifest, text)?;
        // Declarations import these, and tsc does not copy them.
        let is_imported = |file: &&RelPath| {
            is_declaration_file(file.as_str().into())
                || (file.extension() == "json" && file.file_name() != "package.json")
        };
        for (file, text) in own_files(snapshot, folder)
            .filter(is_imported)
            .filter_map(|file| Some((file, snapshot.text(file)?)))
        {
            fs::write(self.open_path(&folder.to_absolute(&self.root).join(&fresh(file)[2..]))?, &**text)?;
        }
        Ok(())
    }

    /// Spells a path among the fresh declarations as if it lay beside its source.
    pub(super) fn without_declaration_folders<'a>(
        &self,
        text: &str,
        packages: impl Iterator<Item = &'a RelPath>,
    ) -> String {
        packages.fold(text.to_owned(), |text, package| {
            let inner = format!("/{FOLDER}{}/", from_top(&package.to_absolute(&self.root)));
            text.replace(&inner, "/").replace(native(inner.into()).as_str(), std::path::MAIN_SEPARATOR_STR)
        })
    }
}
