//! Which files lie in the packages that a unit builds from source: Go modules, or Cargo packages.

use std::collections::BTreeSet;
use std::sync::Arc;

use lspsteer_core::RelPath;

use super::folders_above;

pub(crate) struct PackageFolders {
    /// Every folder with a manifest, whichever unit's it is.
    pub(crate) all: Arc<BTreeSet<RelPath>>,
    /// The unit's packages, and those that it depends on by path. A manifest may be missing.
    pub(crate) own: BTreeSet<RelPath>,
}

impl PackageFolders {
    /// Whether the nearest package above the path is one of the unit's.
    pub(crate) fn contains(&self, path: &RelPath) -> bool {
        let mut above = folders_above(path).chain([""]);
        let nearest = above.find(|&folder| self.own.contains(folder) || self.all.contains(folder));
        nearest.is_some_and(|folder| self.own.contains(folder))
    }
}
