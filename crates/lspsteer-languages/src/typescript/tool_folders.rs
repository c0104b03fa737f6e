//! Where npm and its like install packages.

use camino::Utf8Path;
use lspsteer_checker::{PackageLayout, ToolFolders};

pub(crate) struct NodeFolders;

impl ToolFolders for NodeFolders {
    fn holds_packages(&self, folder: &Utf8Path) -> bool {
        folder.file_name() == Some("node_modules")
    }

    fn layout(&self, folder: &Utf8Path) -> PackageLayout {
        let entries = folder.read_dir_utf8().into_iter().flatten().flatten();
        let scopes =
            entries.filter(|entry| entry.file_name().starts_with('@')).map(|entry| entry.into_path());
        PackageLayout {
            lists: std::iter::once(folder.to_owned()).chain(scopes).collect(),
            manifest_name: Some("package.json"),
            ..PackageLayout::default()
        }
    }
}
