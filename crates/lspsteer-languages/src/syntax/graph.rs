//! Who may import whom. Imports are not resolved to one file, as that would take each checker's whole
//! algorithm. A file wants some names and answers to others, and any match counts as an import.

use std::collections::{BTreeSet, HashSet};
use std::mem::discriminant;
use std::sync::LazyLock;

use super::names::{Place, Word, print};

#[derive(Clone, Copy, Hash)]
pub(crate) enum Name<'a> {
    /// The module at this path, which has no extension.
    Exact(&'a str),
    /// Any module whose path ends with these names.
    Suffix(&'a str),
    /// Any file below this folder.
    Below(&'a str),
    /// Any module directly in a package whose path ends with these names.
    Star(&'a str),
    /// Any file that an installed package could import in its turn.
    Published,
    /// Offered by a file that others see without importing it.
    Global,
}

/// A name's hash. A collision would add an import.
pub(crate) type Key = u64;

impl Name<'_> {
    pub(crate) const ANYTHING: Self = Self::Below("");

    /// Where the disk ignores case, so may an import.
    pub(crate) fn key(self) -> Key {
        match self {
            Self::Exact(path) | Self::Suffix(path) | Self::Below(path) | Self::Star(path) => {
                print((discriminant(&self), lspsteer_os::comparable(path)))
            }
            Self::Published | Self::Global => print(self),
        }
    }
}

/// Modules are numbered in the order they were added.
pub(crate) struct Graph {
    offers: Vec<Box<[Key]>>,
    /// Sorted.
    wants: Vec<Want>,
    global: Vec<bool>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Want {
    key: Key,
    module: u32,
    /// The scope of the import's `Place`.
    import: Word,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Importer {
    pub(super) module: usize,
    /// `None` if it is not known which of the importer's code depends on the import.
    pub(super) import: Option<Place>,
    /// Whether it gets the names as they were exported, and not what an unseen file made of them.
    pub(super) is_by_name: bool,
}

impl Graph {
    /// Each want has its import, or `Place::ALL`.
    pub(super) fn new(offers: Vec<Vec<Key>>, wants: impl Iterator<Item = Vec<(Key, Place)>>) -> Self {
        let numbered = wants.zip(0..).flat_map(|(wants, module)| {
            wants.into_iter().map(move |(key, place)| Want {
                key,
                module,
                import: place.words().first().copied().unwrap_or(0),
            })
        });
        let mut wants: Vec<_> = numbered.collect();
        wants.sort_unstable();
        wants.dedup();
        // Most names that an import may stand for are nobody's.
        let offered: HashSet<_> = offers.iter().flatten().collect();
        wants.retain(|want| offered.contains(&want.key) || is_indirect(want.key));
        wants.shrink_to_fit();
        let global = offers.iter().map(|keys| keys.contains(&Name::Global.key())).collect();
        Self { offers: offers.into_iter().map(Into::into).collect(), wants, global }
    }

    pub(crate) fn offered(&self) -> HashSet<Key> {
        self.offers.iter().flatten().copied().collect()
    }

    pub(super) fn is_global(&self, module: usize) -> bool {
        self.global[module]
    }

    /// For each module, whether it is one of `seeds` or imports one, directly or not.
    pub(crate) fn importers(&self, seeds: impl Iterator<Item = usize>) -> Vec<bool> {
        let mut reached = vec![false; self.offers.len()];
        let mut followed = HashSet::new();
        let mut pending: Vec<usize> = seeds.collect();
        while let Some(module) = pending.pop() {
            if !std::mem::replace(&mut reached[module], true) {
                let keys = self.offers[module].iter().filter(|&&key| followed.insert(key));
                pending.extend(keys.flat_map(|key| self.wanting(*key)).map(|want| want.module as usize));
            }
        }
        reached
    }

    pub(super) fn direct_importers(&self, module: usize) -> Vec<Importer> {
        let importers = self.offers[module].iter().flat_map(|&key| {
            let is_by_name = !is_indirect(key);
            self.wanting(key).map(move |want| Importer {
                module: want.module as usize,
                import: (want.import != 0).then(|| Place::scope(want.import)),
                is_by_name,
            })
        });
        BTreeSet::from_iter(importers).into_iter().collect()
    }

    /// The modules that an import may mean. `None` if it may mean something else.
    pub(super) fn imported(&self, module: usize, import: Place) -> Option<Vec<usize>> {
        let own = self
            .wants
            .iter()
            .filter(|want| want.module as usize == module && Place::scope(want.import) == import);
        let keys: Vec<_> = own.map(|want| want.key).collect();
        let found =
            (0..self.offers.len()).filter(|&other| self.offers[other].iter().any(|key| keys.contains(key)));
        (!keys.is_empty() && !keys.iter().copied().any(is_indirect)).then(|| found.collect())
    }

    fn wanting(&self, key: Key) -> impl Iterator<Item = &Want> {
        self.wants[self.wants.partition_point(|want| want.key < key)..]
            .iter()
            .take_while(move |want| want.key == key)
    }
}

/// Whether an import with this key may lead through a file that is not in the graph.
pub(super) fn is_indirect(key: Key) -> bool {
    static KEYS: LazyLock<[Key; 2]> = LazyLock::new(|| [Name::Published.key(), Name::ANYTHING.key()]);
    KEYS.contains(&key)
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
