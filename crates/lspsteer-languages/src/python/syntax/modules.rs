//! The names that a Python import may stand for, whatever the search path is.

use std::collections::HashSet;
use std::sync::LazyLock;

use lspsteer_core::{Content, RelPath, Snapshot};

use crate::plan::files_in;
use crate::python::libraries::Installed;
use crate::syntax::graph::{Key, Name, folders, joined, suffixes};
use crate::syntax::names::word;
use crate::syntax::{Resolver, Visibility};

/// A name that is missing here counts as an installed package, which only adds imports.
pub(super) static STANDARD_LIBRARY: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("standard_library.txt").split_whitespace().collect());

const BUILD_FILES: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];

pub(super) struct ModuleNames<'a> {
    snapshot: &'a Snapshot,
    installed: Option<&'a Installed>,
    /// Whether the project can be installed, so that an installed package may import it in its turn.
    is_distribution: bool,
    /// A link to a folder gives the modules in it a second name.
    has_links: bool,
}

impl<'a> ModuleNames<'a> {
    pub(super) fn new(snapshot: &'a Snapshot, installed: Option<&'a Installed>) -> Self {
        let files = snapshot.files();
        Self {
            snapshot,
            installed,
            is_distribution: files.keys().any(|path| BUILD_FILES.contains(&path.file_name())),
            has_links: files.values().any(|entry| matches!(entry.content, Content::Link(_))),
        }
    }

    /// Whether an installed package may import the file. Tests are not installed, unless a package has a folder of
    /// them for its users.
    fn is_published(&self, path: &RelPath) -> bool {
        if let Some(installed) = self.installed {
            // Any name that is in no package can be at the top of a search path.
            let module = module_of(path.as_str());
            let mut names = folders(module).zip(module.rsplit('/'));
            return names.any(|(folder, name)| {
                !is_package(self.snapshot, folder) && installed.imported.contains(&word(name))
            });
        }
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
        let (snapshot, module) = (self.snapshot, stem(path.as_str()));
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

impl Resolver for ModuleNames<'_> {
    fn offers(&self, path: &RelPath, _visibility: Option<Visibility>) -> Vec<Key> {
        let module = module_of(path.as_str());
        let names = suffixes(module).map(Name::Suffix).chain([Name::Exact(module), Name::ANYTHING]);
        let roles = [
            self.is_published(path).then_some(Name::Published),
            self.is_global(path).then_some(Name::Global),
        ];
        // `from package import *` can import any module in the package, through `__all__`.
        let package = folders(module).next().unwrap_or_default();
        let stars = suffixes(package).map(|name| Name::Star(name).key());
        names.chain(roles.into_iter().flatten()).map(Name::key).chain(stars).collect()
    }

    fn wants(&self, _offered: &HashSet<Key>, path: &RelPath, import: &str) -> Vec<Key> {
        let mut wants = Vec::new();
        let name = import.trim_start_matches('.').replace('.', "/");
        let first = name.split('/').next().unwrap_or_default();
        let dots = import.len() - name.len();
        if let Some(package) = name.strip_suffix('*') {
            let base = dots.checked_sub(1).and_then(|steps| folders(path.as_str()).nth(steps));
            return vec![Name::Star(&joined(base.unwrap_or_default(), package.trim_end_matches('/'))).key()];
        } else if dots > 0 {
            match folders(path.as_str()).nth(dots - 1) {
                Some(base) => {
                    wants.push(Name::Exact(&joined(base, &name)).key());
                    // mypy and ty make it absolute, and a namespace package may have parts in several folders.
                    wants.extend((!is_package(self.snapshot, base)).then(|| Name::Suffix(&name).key()));
                }
                None => wants.push(Name::ANYTHING.key()),
            }
        } else if STANDARD_LIBRARY.contains(first) {
            // Only a script's own folder, or one above it, comes before the standard library. A module
            // of such a name that is in no package is global.
            return folders(path.as_str()).map(|base| Name::Exact(&joined(base, &name)).key()).collect();
        } else {
            wants.push(Name::Suffix(&name).key());
            wants.extend((!self.is_own(path, first)).then(|| Name::Published.key()));
        }
        wants.extend(self.has_links.then(|| Name::ANYTHING.key()));
        wants
    }
}

/// The namespace packages that exist only with the file. `None` if it may hide another module, or be hidden by one.
pub(super) fn comes_with(
    snapshots: [&Snapshot; 2],
    path: &RelPath,
    installed: Option<&Installed>,
) -> Option<Vec<RelPath>> {
    let is_in_both =
        |folder: &RelPath| snapshots.iter().all(|snapshot| files_in(snapshot, folder).next().is_some());
    let new_folders: Vec<_> =
        path.ancestors().skip(1).take_while(|folder| !folder.is_root() && !is_in_both(folder)).collect();
    let outermost = new_folders.last().map_or(stem(path.as_str()), RelPath::as_str);
    let (folder, name) = outermost.rsplit_once('/').unwrap_or(("", outermost));
    let has_namesake = snapshots.iter().any(|snapshot| {
        let is_other = |file: &String| *file != path.as_str() && snapshot.files().contains_key(file.as_str());
        let is_folder =
            RelPath::new(outermost).is_some_and(|folder| files_in(snapshot, &folder).next().is_some());
        ["py", "pyi"].map(|extension| format!("{outermost}.{extension}")).iter().any(is_other)
            || new_folders.is_empty() && is_folder
    });
    let is_submodule = !folder.is_empty() && snapshots.iter().all(|snapshot| is_package(snapshot, folder));
    let hides_nothing = installed.is_some_and(|installed| {
        !installed.imported.contains(&word(name)) && !STANDARD_LIBRARY.contains(name)
    });
    let packages =
        new_folders.iter().filter_map(|folder| folder.join("__init__.py")).filter(|package| package != path);
    (!has_namesake && !name.starts_with("__") && (is_submodule || hides_nothing)).then(|| packages.collect())
}

pub(super) fn packages_of(path: &str) -> Vec<(RelPath, &str)> {
    let Some((folder, name)) = module_of(path).rsplit_once('/') else { return Vec::new() };
    let files =
        ["py", "pyi"].iter().filter_map(|extension| RelPath::new(&format!("{folder}/__init__.{extension}")));
    files.map(|file| (file, name)).collect()
}

fn is_package(snapshot: &Snapshot, folder: &str) -> bool {
    ["__init__.py", "__init__.pyi"]
        .iter()
        .any(|name| snapshot.files().contains_key(joined(folder, name).as_str()))
}

fn stem(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(stem, _)| stem)
}

fn module_of(path: &str) -> &str {
    stem(path).strip_suffix("__init__").map_or(stem(path), |folder| folder.trim_end_matches('/'))
}
