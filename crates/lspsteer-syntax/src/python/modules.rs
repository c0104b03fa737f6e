//! The names that a Python import may stand for, whatever the search path is.

use std::collections::HashSet;
use std::sync::LazyLock;

use lspsteer_core::{Content, RelPath, Snapshot};

use crate::graph::{Key, Name, folders, joined, suffixes};

/// A name that is missing here counts as an installed package, which only adds imports.
static STANDARD_LIBRARY: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("standard_library.txt").split_whitespace().collect());

pub(crate) struct Modules {
    /// Whether the project can be installed, so that an installed package may import it in its turn.
    is_distribution: bool,
    /// A link to a folder gives the modules in it a second name.
    has_links: bool,
}

impl Modules {
    pub(crate) fn new(snapshot: &Snapshot) -> Self {
        let files = snapshot.files();
        Self {
            is_distribution: files
                .keys()
                .any(|path| matches!(path.file_name(), "pyproject.toml" | "setup.py" | "setup.cfg")),
            has_links: files.values().any(|entry| matches!(entry.content, Content::Link(_))),
        }
    }

    pub(crate) fn is_published(&self, path: &RelPath) -> bool {
        let is_test = path
            .as_str()
            .split('/')
            .any(|name| matches!(name, "test" | "tests") || name.starts_with("test_"));
        self.is_distribution && !is_test
    }

    pub(crate) fn wants(&self, offered: &HashSet<Key>, path: &RelPath, imports: &[Box<str>]) -> Vec<Key> {
        let mut wants = Vec::new();
        for import in imports {
            let name = import.trim_start_matches('.').replace('.', "/");
            // `import a.b` also runs `a`, and binds it.
            let packages = || folders(&name).filter(|package| !package.is_empty()).chain([&*name]);
            let first = name.split('/').next().unwrap_or_default();
            let dots = import.len() - name.len();
            if dots > 0 {
                match folders(path.as_str()).nth(dots - 1) {
                    Some(base) => wants
                        .extend(packages().chain([""]).map(|name| Name::Exact(&joined(base, name)).key())),
                    None => wants.push(Name::ANYTHING.key()),
                }
            } else if STANDARD_LIBRARY.contains(first) {
                // Only a script's own folder, or one above it, comes before the standard library. A module
                // of such a name that is in no package is global.
                let bases = folders(path.as_str());
                wants.extend(
                    bases.flat_map(|base| packages().map(move |name| Name::Exact(&joined(base, name)).key())),
                );
            } else {
                wants.extend(packages().map(|name| Name::Suffix(name).key()));
                if !offered.contains(&Name::Suffix(&joined(first, "*")).key()) {
                    wants.push(Name::Published.key());
                }
            }
            if self.has_links && !STANDARD_LIBRARY.contains(first) {
                wants.push(Name::ANYTHING.key());
            }
        }
        wants
    }
}

/// The names that the file at `path` answers to. `from package import *` can import any module in the
/// package, through `__all__`.
pub(crate) fn offers(path: &RelPath) -> Vec<Key> {
    let stem = stem(path);
    let module = stem.strip_suffix("__init__").map_or(stem, |folder| folder.trim_end_matches('/'));
    let real = module.replace("-stubs", "");
    let star = |module| joined(folders(module).next().unwrap_or_default(), "*");
    let names = [module, &real, &star(module), &star(&real), &joined(&real, "*")];
    let names =
        names.into_iter().flat_map(|name| suffixes(name).map(Name::Suffix).chain([Name::Exact(name)]));
    let mut keys: Vec<_> = names.chain([Name::ANYTHING]).map(Name::key).collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// Whether the file may stand in for the built-ins or for a part of the standard library.
pub(crate) fn is_global(snapshot: &Snapshot, path: &RelPath) -> bool {
    let module = stem(path);
    module.ends_with("__builtins__")
        || path.extension() == "pyi" && module.split('/').any(|name| matches!(name, "stdlib" | "builtins"))
        || folders(module).zip(module.rsplit('/')).any(|(folder, name)| {
            let is_module =
                name.len() + folder.len() + 1 >= module.len() || is_package(snapshot, &joined(folder, name));
            STANDARD_LIBRARY.contains(name) && is_module && !is_package(snapshot, folder)
        })
}

/// Whether creating or deleting the file changes the meaning of no name but its own.
pub(crate) fn is_plain_submodule(old: &Snapshot, new: &Snapshot, path: &RelPath) -> bool {
    let folder = folders(path.as_str()).next().unwrap_or_default();
    !folder.is_empty()
        && !path.file_name().starts_with("__")
        && is_package(old, folder)
        && is_package(new, folder)
}

fn is_package(snapshot: &Snapshot, folder: &str) -> bool {
    ["__init__.py", "__init__.pyi"]
        .iter()
        .any(|name| snapshot.files().contains_key(joined(folder, name).as_str()))
}

fn stem(path: &RelPath) -> &str {
    path.as_str().rsplit_once('.').map_or(path.as_str(), |(stem, _)| stem)
}
