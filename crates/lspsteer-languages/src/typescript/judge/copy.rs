//! Clears the way, in a private copy, for the declarations of a referenced project.

use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{RelPath, Snapshot};
use lspsteer_os::remove;

use super::layout::{Layout, is_declaration_file};
use crate::generic::private_copy::PrivateCopy;

impl PrivateCopy {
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

    /// Makes it safe to emit a program of these files, and gives what that may write. Fails if tsc might write outside
    /// the copy.
    pub(super) fn own_outputs(
        &self,
        layout: &Layout,
        program: &[Utf8PathBuf],
    ) -> io::Result<Vec<Utf8PathBuf>> {
        // tsc emits nothing for what it finds in a package, which it knows by its real path.
        let is_in_package = |source: &Utf8Path| source.iter().any(|name| name == "node_modules");
        let imported =
            program.iter().filter(|source| source.starts_with(&self.top) || !is_in_package(source));
        let sources = layout.files.iter().chain(imported).filter(|source| !is_declaration_file(source));
        let outputs: Vec<_> = sources.flat_map(|source| layout.outputs(source)).collect();
        for output in &outputs {
            let output = self.open_path(output)?;
            if output.is_symlink() {
                let bytes = fs::read(&output);
                fs::remove_file(&output)?;
                bytes.map_or(Ok(()), |bytes| fs::write(&output, bytes))?;
            }
        }
        Ok(outputs)
    }
}
