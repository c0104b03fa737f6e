//! Who may import whom. Imports are not resolved to one file, as that would take each checker's whole
//! algorithm. A file wants some names and answers to others, and any match counts as an import.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

#[derive(Clone, Copy, Hash)]
pub(crate) enum Name<'a> {
    /// The module at this path, which has no extension.
    Exact(&'a str),
    /// Any module whose path ends with these names.
    Suffix(&'a str),
    /// Any file below this folder.
    Below(&'a str),
    /// Any file that an installed package could import in its turn.
    Published,
    /// Offered by a file that others see without importing it.
    Global,
}

/// A name's hash. A collision would add an import.
pub(crate) type Key = u64;

impl Name<'_> {
    pub(crate) const ANYTHING: Self = Self::Below("");

    pub(crate) fn key(self) -> Key {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(self)
    }
}

/// Files are numbered in the order they were added.
#[derive(Default)]
pub(crate) struct Graph {
    offers: Vec<Box<[Key]>>,
    /// Sorted.
    wants: Vec<(Key, u32)>,
}

impl Graph {
    pub(crate) fn new(offers: Vec<Vec<Key>>, wants: impl Iterator<Item = Vec<Key>>) -> Self {
        let numbered = wants.zip(0..).flat_map(|(keys, file)| keys.into_iter().map(move |key| (key, file)));
        let mut wants: Vec<_> = numbered.collect();
        wants.sort_unstable();
        wants.dedup();
        Self { offers: offers.into_iter().map(Into::into).collect(), wants }
    }

    pub(crate) fn offered(&self) -> HashSet<Key> {
        self.offers.iter().flatten().copied().collect()
    }

    /// `seeds`, and the files that import one, directly or not, in order. `None` if any of those is global.
    pub(crate) fn importers(&self, seeds: impl Iterator<Item = usize>) -> Option<Vec<usize>> {
        let mut reached = vec![false; self.offers.len()];
        let mut followed = HashSet::new();
        let mut pending: Vec<usize> = seeds.collect();
        while let Some(file) = pending.pop() {
            if std::mem::replace(&mut reached[file], true) {
                continue;
            }
            for &key in self.offers[file].iter().filter(|&&key| followed.insert(key)) {
                let first = self.wants.partition_point(|want| want.0 < key);
                let importers = self.wants[first..].iter().take_while(|want| want.0 == key);
                pending.extend(importers.map(|want| want.1 as usize));
            }
        }
        (!followed.contains(&Name::Global.key()))
            .then(|| (0..reached.len()).filter(|&file| reached[file]).collect())
    }
}

/// `a/b/c`, `b/c` and `c`.
pub(crate) fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.split_once('/')?.1))
}

/// `a/b`, `a` and the root, for `a/b/c`.
pub(crate) fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[..at]).chain([""])
}

pub(crate) fn joined(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() { format!("{folder}{name}") } else { format!("{folder}/{name}") }
}
