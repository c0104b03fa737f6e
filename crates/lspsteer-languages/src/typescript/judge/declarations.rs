//! The declarations that one config's build wrote, in a form that can be put into a later private copy.

use std::sync::Arc;
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{RelPath, Snapshot};
use lspsteer_os::{from_top, remove, with_slashes};

use super::layout::is_declaration_file;
use crate::generic::private_copy::PrivateCopy;
use crate::syntax::names::print;

/// Stands for the copy's root, which differs from run to run, in paths and in texts.
const ROOT: &str = "\0";
/// For the root without its drive, as it stands below the folder of fresh declarations.
const ROOT_FROM_TOP: &str = "\0top\0";

#[derive(Clone, Default)]
pub(super) struct Declarations {
    files: Arc<[(String, String)]>,
    /// Equal for two builds that wrote the same.
    pub(super) print: u64,
}

impl PrivateCopy {
    /// Those of `outputs` that were written, and those in the folder of a rebuilt `package`. `None` if one lies outside
    /// the root, or cannot be read.
    pub(super) fn read_declarations(
        &self,
        mut outputs: Vec<Utf8PathBuf>,
        package: Option<&RelPath>,
        snapshot: &Snapshot,
    ) -> Option<Declarations> {
        let folder = package.map(|package| self.declarations_of(package));
        let walk =
            |folder: &Utf8PathBuf| ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
        outputs.extend(folder.iter().flat_map(walk).filter_map(|entry| entry.into_path().try_into().ok()));
        outputs.retain(|path| is_declaration_file(path) && path.is_file());
        outputs.sort();
        outputs.dedup();
        let mut files = Vec::new();
        for path in outputs {
            let text = fs::read_to_string(&path).ok().filter(|_| path.starts_with(&self.root))?;
            let source = self.without_declaration_folders(path.as_str(), package.into_iter());
            let copied = RelPath::below(&self.root, source.as_str().into()).filter(|_| source != path);
            // Each copy gets the package's own declaration files anew.
            if copied.and_then(|source| snapshot.text(&source)).is_none_or(|own| **own != text) {
                let portable = |text: &str| {
                    text.replace(&*with_slashes(self.root.as_str()), ROOT)
                        .replace(&from_top(&self.root), ROOT_FROM_TOP)
                };
                files.push((portable(&with_slashes(path.as_str())), portable(&text)));
            }
        }
        Some(Declarations { print: print(&files), files: files.into() })
    }

    pub(super) fn write_declarations(&self, declarations: &Declarations) -> io::Result<()> {
        let here = |text: &str| {
            // The longer mark first, since it holds the shorter.
            text.replace(ROOT_FROM_TOP, &from_top(&self.root))
                .replace(ROOT, &with_slashes(self.root.as_str()))
        };
        declarations.files.iter().try_for_each(|(path, text)| {
            let path = self.open_path(Utf8Path::new(&here(path)))?;
            remove(&path)?;
            fs::write(path, here(text))
        })
    }
}
