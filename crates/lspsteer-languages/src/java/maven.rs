//! Removes the empty output folders that jdtls makes when it imports a Maven project. No setting stops it.

use std::collections::BTreeSet;
use std::sync::Mutex;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::RelPath;

/// Each comes before the folder that holds it.
const OUTPUT_FOLDERS: [&str; 7] = [
    "target/classes",
    "target/test-classes",
    "target/generated-sources/annotations",
    "target/generated-sources",
    "target/generated-test-sources/test-annotations",
    "target/generated-test-sources",
    "target",
];

/// The output folders that did not exist before the import.
pub(super) struct NewFolders(Mutex<Vec<Utf8PathBuf>>);

impl NewFolders {
    pub(super) fn before_import(root: &Utf8Path, modules: &BTreeSet<RelPath>) -> Self {
        let folders =
            modules.iter().flat_map(|module| OUTPUT_FOLDERS.map(|name| module.to_absolute(root).join(name)));
        Self(Mutex::new(folders.filter(|folder| !folder.exists()).collect()))
    }

    /// Acts once, so that later builds are left alone. A folder that holds anything stays.
    pub(super) fn remove(&self) {
        if let Ok(mut folders) = self.0.lock() {
            for folder in folders.drain(..) {
                let _ = std::fs::remove_dir(folder);
            }
        }
    }
}

/// For a server that ends before its import does.
impl Drop for NewFolders {
    fn drop(&mut self) {
        self.remove();
    }
}
