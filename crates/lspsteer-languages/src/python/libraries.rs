//! What the installed packages can know of a project: the modules that they import, the members that they demand,
//! and the names that their own types share with its.
//!
//! Reading them all takes a while, so that is done in the background. Until then, they may know anything.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use camino::Utf8PathBuf;
use lspsteer_core::{RelPath, Snapshot, without_bom};
use regex::Regex;

use super::syntax::demands;
use crate::syntax::names::{Word, print, word};

/// What is known of one unit's environment.
pub(crate) struct Installed {
    /// Of the folders, as they were when they were read.
    pub(super) identity: u64,
    /// Top-level names.
    pub(super) imported: HashSet<Word>,
    pub(super) demanded: HashSet<Word>,
    types: HashSet<Word>,
}

#[derive(Clone, Default)]
pub(crate) struct Known {
    pub(super) installed: Option<Arc<Installed>>,
    /// The minor version of Python that the checker assumes.
    pub(super) version: Option<u8>,
}

/// By each unit's checker and folder, with a hash of the snapshot's packages at the time.
#[derive(Default)]
pub(crate) struct Libraries(Mutex<HashMap<(String, RelPath), (u64, Known)>>);

impl Libraries {
    pub(super) fn known(&self, unit: &(String, RelPath), snapshot: &Snapshot) -> Known {
        let units = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let current = units.get(unit).filter(|(packages, _)| *packages == print(snapshot.packages()));
        current.map(|(_, known)| known.clone()).unwrap_or_default()
    }

    /// Blocks.
    pub(super) fn read(
        &self,
        unit: (String, RelPath),
        snapshot: &Snapshot,
        folders: &[Utf8PathBuf],
        version: Option<u8>,
    ) {
        // Installing or removing a package changes its folder's time.
        let times = folders.iter().map(|folder| folder.metadata().and_then(|found| found.modified()).ok());
        let identity = print((folders, Vec::from_iter(times)));
        let units = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let same = units()
            .values()
            .filter_map(|(_, known)| known.installed.clone())
            .find(|same| same.identity == identity);
        let installed = same.unwrap_or_else(|| Arc::new(Installed::read(identity, folders)));
        units().insert(unit, (print(snapshot.packages()), Known { installed: Some(installed), version }));
    }
}

impl Installed {
    fn read(identity: u64, folders: &[Utf8PathBuf]) -> Self {
        let mut installed = Self::empty(identity);
        for folder in folders {
            let files =
                ignore::WalkBuilder::new(folder).standard_filters(false).follow_links(true).build().flatten();
            for file in
                files.filter(|file| file.path().extension().is_some_and(|it| it == "py" || it == "pyi"))
            {
                installed.add(&String::from_utf8_lossy(&std::fs::read(file.path()).unwrap_or_default()));
            }
        }
        installed
    }

    pub(super) fn empty(identity: u64) -> Self {
        Self {
            identity,
            imported: HashSet::new(),
            demanded: demands::in_typeshed().collect(),
            types: HashSet::new(),
        }
    }

    /// Whether a package or the standard library has a type of this name.
    pub(super) fn has_type(&self, name: &str) -> bool {
        self.types.contains(&word(name))
            || include_str!("standard_types.txt").split_whitespace().any(|known| known == name)
    }

    pub(super) fn add(&mut self, text: &str) {
        static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?-u)\b(?:from[ \t]+\w+[\w.]*[ \t\\\r\n]+import\b|import[ \t]+[\w., \t]+)")
                .expect("the expression is a constant")
        });
        for statement in IMPORT.find_iter(text).map(|found| found.as_str()) {
            let modules = statement.split_once([' ', '\t']).map_or("", |(_, rest)| rest).split(',');
            let names = modules.filter_map(|module| module.trim_start().split(['.', ' ', '\t', '\\']).next());
            self.imported.extend(names.map(word));
        }
        self.demanded.extend(demands::in_text(text));
        self.types.extend(type_names(text).map(|(name, _)| word(name)));
    }
}

/// The names under which the types that a text defines may be shown, each with whether it is a class at the top of the
/// file. It may find too many.
pub(super) fn type_names(text: &str) -> impl Iterator<Item = (&str, bool)> {
    without_bom(text).lines().filter_map(|line| {
        let code = line.trim_start();
        let declared = ["class ", "type "].into_iter().find_map(|keyword| code.strip_prefix(keyword));
        let (name, rest) = demands::split_word(declared.unwrap_or(code).trim_start());
        let is_alias = name.trim_start_matches('_').starts_with(char::is_uppercase)
            && name.contains(char::is_lowercase)
            && rest.trim_start().starts_with(['=', ':']);
        (declared.is_some() || is_alias).then_some((name, line.starts_with("class ")))
    })
}

#[cfg(test)]
mod tests {
    use lspsteer_testkit::needs;

    use super::*;

    #[needs(Pyright)]
    #[test]
    fn the_list_has_the_types_of_the_standard_library() {
        demands::assert_lists_typeshed(
            "stdlib",
            "src/python/standard_types.txt",
            ["Path", "Decimal"],
            |text| type_names(text).map(|(name, _)| name).collect(),
        );
    }
}
