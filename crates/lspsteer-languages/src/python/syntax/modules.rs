//! The names that a Python import may stand for, whatever the search path is.

use std::collections::HashSet;
use std::sync::LazyLock;

use lspsteer_core::{Content, RelPath, Snapshot};

use crate::syntax::graph::{Key, Name, folders, joined, suffixes};
use crate::syntax::{Interface, Resolver};

/// A name that is missing here counts as an installed package, which only adds imports.
pub(super) static STANDARD_LIBRARY: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("standard_library.txt").split_whitespace().collect());

const BUILD_FILES: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];

pub(super) struct Modules<'a> {
    snapshot: &'a Snapshot,
    /// Whether the project can be installed, so that an installed package may import it in its turn.
    is_distribution: bool,
    /// A link to a folder gives the modules in it a second name.
    has_links: bool,
}

impl<'a> Modules<'a> {
    pub(super) fn new(snapshot: &'a Snapshot) -> Self {
        let files = snapshot.files();
        Self {
            snapshot,
            is_distribution: files.keys().any(|path| BUILD_FILES.contains(&path.file_name())),
            has_links: files.values().any(|entry| matches!(entry.content, Content::Link(_))),
        }
    }

    /// Tests are not installed, unless a package has a folder of them for its users.
    fn is_published(&self, path: &RelPath) -> bool {
        let mut names = folders(path.as_str()).zip(path.as_str().rsplit('/'));
        let is_test = names.any(|(folder, name)| {
            name.starts_with("test_")
                || name == "tests"
                || name == "test" && !is_package(self.snapshot, folder)
        });
        self.is_distribution && !is_test
    }

    /// Whether the importer's own project has this top-level name, which then hides an installed package's.
    /// A folder without `__init__` does not, and neither does one that is on no search path.
    fn is_own(&self, importer: &RelPath, name: &str) -> bool {
        let has =
            |folder: &str, file: &str| self.snapshot.files().contains_key(joined(folder, file).as_str());
        let is_project = |folder: &&str| {
            folder.is_empty()
                || BUILD_FILES.iter().chain(&["pyrightconfig.json"]).any(|file| has(folder, file))
        };
        let project = folders(importer.as_str()).find(is_project).unwrap_or_default();
        [project, &joined(project, "src")]
            .iter()
            .any(|root| is_package(self.snapshot, &joined(root, name)) || has(root, &format!("{name}.py")))
    }

    /// Whether the file may stand in for the built-ins, for a part of the standard library, or, as a stub
    /// outside the project's own packages, for an installed package that any other may import.
    fn is_global(&self, path: &RelPath) -> bool {
        let (snapshot, module) = (self.snapshot, stem(path));
        let has_code = |folder| snapshot.files().contains_key(joined(folder, "__init__.py").as_str());
        let is_stub = path.extension() == "pyi";
        module.ends_with("__builtins__")
            || is_stub && !folders(module).any(has_code)
            || is_stub
                && module.split('/').any(|name| matches!(name, "stdlib" | "builtins" | "typings" | "stubs"))
            || folders(module).zip(module.rsplit('/')).any(|(folder, name)| {
                let is_module = name.len() + folder.len() + 1 >= module.len()
                    || is_package(snapshot, &joined(folder, name));
                STANDARD_LIBRARY.contains(name) && is_module && !is_package(snapshot, folder)
            })
    }
}

impl Resolver for Modules<'_> {
    /// `from package import *` can import any module in the package, through `__all__`.
    fn offers(&self, path: &RelPath, _interface: Option<&Interface>) -> Vec<Key> {
        let stem = stem(path);
        let module = stem.strip_suffix("__init__").map_or(stem, |folder| folder.trim_end_matches('/'));
        let star = joined(folders(module).next().unwrap_or_default(), "*");
        let names = [module, &star, &joined(module, "*")];
        let names =
            names.into_iter().flat_map(|name| suffixes(name).map(Name::Suffix).chain([Name::Exact(name)]));
        let roles = [
            self.is_published(path).then_some(Name::Published),
            self.is_global(path).then_some(Name::Global),
        ];
        let mut keys: Vec<_> =
            names.chain([Name::ANYTHING]).chain(roles.into_iter().flatten()).map(Name::key).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    fn wants(&self, _offered: &HashSet<Key>, path: &RelPath, import: &str) -> Vec<Key> {
        let mut wants = Vec::new();
        let name = import.trim_start_matches('.').replace('.', "/");
        // `import a.b` also runs `a`, and binds it.
        let packages = || folders(&name).filter(|package| !package.is_empty()).chain([&*name]);
        let first = name.split('/').next().unwrap_or_default();
        let dots = import.len() - name.len();
        if dots > 0 {
            match folders(path.as_str()).nth(dots - 1) {
                Some(base) => {
                    wants.extend(packages().chain([""]).map(|name| Name::Exact(&joined(base, name)).key()));
                    // mypy and ty make it absolute, and a namespace package may have parts in several folders.
                    let is_spread = !is_package(self.snapshot, base);
                    wants.extend(packages().filter(|_| is_spread).map(|name| Name::Suffix(name).key()));
                }
                None => wants.push(Name::ANYTHING.key()),
            }
        } else if STANDARD_LIBRARY.contains(first) {
            // Only a script's own folder, or one above it, comes before the standard library. A module
            // of such a name that is in no package is global.
            let bases = folders(path.as_str());
            wants.extend(
                bases.flat_map(|base| packages().map(move |name| Name::Exact(&joined(base, name)).key())),
            );
            return wants;
        } else {
            wants.extend(packages().map(|name| Name::Suffix(name).key()));
            wants.extend((!self.is_own(path, first)).then(|| Name::Published.key()));
        }
        wants.extend(self.has_links.then(|| Name::ANYTHING.key()));
        wants
    }
}

/// Whether creating or deleting the file changes the meaning of no name but its own.
pub(super) fn is_plain_submodule(old: &Snapshot, new: &Snapshot, path: &RelPath) -> bool {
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
