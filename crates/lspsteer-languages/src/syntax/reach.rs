//! Early cutoff: the files that a change can affect. Throughout, `None` means all of them.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use lspsteer_checker::{Unaffected, Unit};
use lspsteer_core::{Content, RelPath, Snapshot};

use super::graph::{Graph, Key, Name};
use super::{Interface, Resolver, Syntax};

/// A file in the import graph.
struct Module<'a> {
    path: &'a RelPath,
    interface: Option<Arc<Interface>>,
}

impl Syntax {
    /// The unit's files that provably have the same diagnostics in `new` as in `old`, at the same positions.
    ///
    /// `changed` holds every input of the checker that was created, modified or deleted, sources or not.
    /// Installed packages are the same in both.
    pub(crate) fn unaffected(
        &self,
        unit: &Unit,
        old: &Snapshot,
        new: &Snapshot,
        changed: &[RelPath],
    ) -> Unaffected {
        let Some(reached) = self.reach(old, new, changed) else { return Unaffected::new() };
        // A config's errors depend on which files there are, and on no source's declarations.
        let has_same_files = changed.iter().all(|path| old.contains(path) && new.contains(path));
        let is_unaffected = |path: &&RelPath| match unit.is_source(path) {
            true => self.is_source(path) && !reached.contains(*path),
            false => has_same_files,
        };
        unit.files.iter().filter(is_unaffected).cloned().collect()
    }

    /// The sources that cannot see an installed package that `may_differ`, directly or through other files.
    /// That is asked about each import that may lead to a package, and about `""` for a file that sees one
    /// without an import.
    pub(crate) fn apart_from_packages(
        &self,
        snapshot: &Snapshot,
        may_differ: impl Fn(&str) -> bool,
    ) -> Option<Unaffected> {
        let (modules, resolver) = (self.modules(snapshot, [].iter()), self.language.resolver(snapshot)?);
        let graph = self.graph(snapshot, &modules)?;
        let offered = graph.offered();
        let outside = [Name::Published.key(), Name::ANYTHING.key()];
        let leads_outside = |wants: Vec<Key>| wants.iter().any(|key| outside.contains(key));
        let sees_difference = |Module { path, interface }: &Module<'_>| {
            let interface = interface.as_ref()?;
            let mut imports = interface.imports.as_ref()?.iter();
            let is_imported = imports
                .any(|import| may_differ(import) && leads_outside(resolver.wants(&offered, path, import)));
            Some(is_imported || may_differ("") && leads_outside(resolver.implied_wants(path, interface)))
        };
        let seeds = (0..modules.len()).filter(|&index| sees_difference(&modules[index]) != Some(false));
        let reached = graph.importers(seeds)?;
        let apart = (0..modules.len()).filter(|index| reached.binary_search(index).is_err());
        Some(apart.map(|index| modules[index].path.clone()).collect())
    }

    /// The sources that may have other diagnostics.
    pub(super) fn reach(
        &self,
        old: &Snapshot,
        new: &Snapshot,
        changed: &[RelPath],
    ) -> Option<BTreeSet<RelPath>> {
        if !changed.iter().all(|path| self.is_source(path)) {
            return None;
        }
        let mut seeds = HashSet::new();
        for path in changed.iter().filter(|path| old.hash(path) != new.hash(path)) {
            if self.is_seen_by_importers(old, new, path)? {
                seeds.insert(path);
            }
        }
        let mut reached: HashSet<&RelPath> = changed.iter().collect();
        if !seeds.is_empty() {
            // The new snapshot's imports are enough: a file whose imports changed is a seed itself.
            let deleted = changed.iter().filter(|path| !new.contains(path));
            let modules = self.modules(new, deleted);
            let seeds = (0..modules.len()).filter(|&index| seeds.contains(modules[index].path));
            reached.extend(
                self.graph(new, &modules)?.importers(seeds)?.into_iter().map(|index| modules[index].path),
            );
        }
        Some(reached.into_iter().cloned().collect())
    }

    pub(crate) fn is_source(&self, path: &RelPath) -> bool {
        self.language.grammar(path).is_some()
    }

    fn is_seen_by_importers(&self, old: &Snapshot, new: &Snapshot, path: &RelPath) -> Option<bool> {
        if !old.contains(path) || !new.contains(path) {
            return self.language.comes_and_goes_alone(old, new, path).then_some(true);
        }
        let (before, after) = (self.interface(old, path)?, self.interface(new, path)?);
        if before.fingerprint == after.fingerprint {
            return Some(false);
        }
        (before.program == after.program && !before.is_global && !after.is_global).then_some(true)
    }

    /// Sources beyond the unit's count too, since an import can pass through them.
    fn modules<'a>(
        &self,
        snapshot: &'a Snapshot,
        deleted: impl Iterator<Item = &'a RelPath>,
    ) -> Vec<Module<'a>> {
        self.interfaces.make_room(snapshot.files().len());
        let sources = snapshot.files().keys().filter(|path| self.is_source(path));
        sources
            .chain(deleted)
            .map(|path| Module { path, interface: self.interface(snapshot, path) })
            .collect()
    }

    fn graph(&self, snapshot: &Snapshot, modules: &[Module<'_>]) -> Option<Arc<Graph>> {
        self.graphs.get_or_make(self.shape(snapshot, modules), || {
            Some(Arc::new(connect(&*self.language.resolver(snapshot)?, modules)))
        })
    }

    /// A hash of all that the graph is built from. Most edits leave it as it was.
    fn shape(&self, snapshot: &Snapshot, modules: &[Module<'_>]) -> u64 {
        let mut hasher = DefaultHasher::new();
        for Module { path, interface } in modules {
            (path, interface.as_ref().map(|interface| (&interface.imports, interface.is_global)))
                .hash(&mut hasher);
        }
        for (path, entry) in snapshot.files() {
            let content = self.language.shapes_resolution(path).then_some(entry.hash);
            (path, content, entry.is_generated, matches!(entry.content, Content::Link(_))).hash(&mut hasher);
        }
        hasher.finish()
    }
}

fn connect(resolver: &dyn Resolver, modules: &[Module<'_>]) -> Graph {
    let offers: Vec<_> =
        modules.iter().map(|module| resolver.offers(module.path, module.interface.as_deref())).collect();
    let offered = offers.iter().flatten().copied().collect();
    let wants_of = |Module { path, interface }: &Module<'_>| {
        let interface = interface.as_ref()?;
        let imports = interface.imports.as_ref()?.iter();
        let wants = imports.flat_map(|import| resolver.wants(&offered, path, import));
        Some(wants.chain(resolver.implied_wants(path, interface)).collect())
    };
    Graph::new(
        offers,
        modules.iter().map(|module| wants_of(module).unwrap_or_else(|| vec![Name::ANYTHING.key()])),
    )
}
