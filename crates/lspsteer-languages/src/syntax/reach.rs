//! Early cutoff: the files that a change can affect. Throughout, `None` means all of them.

use std::collections::{BTreeSet, HashSet};

use lspsteer_checker::{Unaffected, Unit};
use lspsteer_core::{RelPath, Snapshot};

use super::graph::{Key, is_indirect};
use super::modules::{Module, Modules};
use super::names::Place;
use super::rounds::{Inference, Results};
use super::spread::spread;
use super::{Linker, Syntax, Visibility};

/// How closely a change is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Grain {
    /// For a type checker.
    Declaration,
    /// For a tool whose rules may look at anything that a file imports.
    File,
}

/// A change, as one checker sees it.
pub(crate) struct Edit<'a> {
    pub(crate) linker: &'a dyn Linker,
    pub(crate) grain: Grain,
    /// The old one, then the new one. Installed packages are the same in both.
    pub(crate) snapshots: [&'a Snapshot; 2],
    /// Every input of the checker that was created, modified or deleted, sources or not.
    pub(crate) changed: &'a [RelPath],
}

type Frontier = Vec<(RelPath, Place)>;

/// What differs, in the changed files alone.
#[derive(Default)]
struct Seeds {
    places: Vec<(RelPath, Place)>,
    /// The files that came or went, or that import other things.
    relinked: Vec<RelPath>,
}

impl Syntax {
    /// The unit's files that provably have the same diagnostics on both sides, at the same positions.
    pub(crate) fn unaffected(&self, unit: &Unit, edit: &Edit<'_>) -> Unaffected {
        self.all_but(self.reach(edit), unit, edit)
    }

    pub(super) fn all_but(
        &self,
        reached: Option<BTreeSet<RelPath>>,
        unit: &Unit,
        edit: &Edit<'_>,
    ) -> Unaffected {
        let Some(reached) = reached else { return Unaffected::new() };
        // A config's errors depend on which files its program has, and on no source's declarations.
        let has_same_files = self.seeds(edit).is_some_and(|seeds| seeds.relinked.is_empty());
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
        linker: &dyn Linker,
        snapshot: &Snapshot,
        may_differ: impl Fn(&str) -> bool,
    ) -> Option<Unaffected> {
        let (modules, resolver) =
            (Modules::new(self, linker, [snapshot; 2], &[])?, linker.resolver(snapshot)?);
        let offered = modules.graph.offered();
        let leads_outside = |wants: Vec<Key>| wants.into_iter().any(is_indirect);
        let sees_difference = |module: &Module| {
            let Some(imports) = module.imports() else { return true };
            let is_changed = |import: &&str| {
                may_differ(import) && leads_outside(resolver.wants(&offered, &module.path, import))
            };
            imports.iter().any(is_changed)
                || may_differ("") && leads_outside(resolver.implied_wants(&module.path, module.visibility()))
        };
        let seeds = (0..modules.list.len()).filter(|&index| sees_difference(&modules.list[index]));
        let reached = importers(&modules, seeds)?;
        let apart = modules.list.iter().zip(reached).filter(|(_, is_reached)| !is_reached);
        Some(apart.map(|(module, _)| module.path.clone()).collect())
    }

    /// The sources that may have other diagnostics.
    pub(super) fn reach(&self, edit: &Edit<'_>) -> Option<BTreeSet<RelPath>> {
        self.reach_beside(edit, None)
    }

    /// With `known`, the change halts at the inferred results that are not among those, and the list gets them.
    pub(super) fn reach_beside(
        &self,
        edit: &Edit<'_>,
        known: Option<(&[Inference], &mut Frontier)>,
    ) -> Option<BTreeSet<RelPath>> {
        let Seeds { places, relinked } = self.seeds(edit)?;
        let mut reached: BTreeSet<_> = edit.changed.iter().cloned().collect();
        if places.is_empty() && relinked.is_empty() {
            return Some(reached);
        }
        let changed: BTreeSet<_> = reached.iter().chain(&relinked).cloned().collect();
        let modules = Modules::new(self, edit.linker, edit.snapshots, &Vec::from_iter(changed))?;
        if !relinked.is_empty() {
            let relinked: Vec<_> = relinked.iter().filter_map(|path| modules.find(path)).collect();
            let entering =
                edit.linker.entering(&modules, &relinked).filter(|_| edit.grain == Grain::Declaration)?;
            reached.extend(entering.into_iter().map(|module| modules.list[module].path.clone()));
        }
        let seeds: Vec<_> =
            places.iter().filter_map(|(path, place)| Some((modules.find(path)?, *place))).collect();
        let mut results = known.as_ref().map(|(known, _)| Results::new(&modules, known)).unwrap_or_default();
        let users = users(&modules, edit, &seeds, &mut results);
        if let Some(((_, frontier), spots)) = known.zip(results.frontier) {
            frontier
                .extend(spots.into_iter().map(|(module, place)| (modules.list[module].path.clone(), place)));
        }
        let users = modules.list.iter().zip(users?).filter(|(_, is_user)| *is_user);
        reached.extend(users.map(|(module, _)| module.path.clone()));
        reached.retain(|path| edit.snapshots.iter().any(|snapshot| snapshot.contains(path)));
        Some(reached)
    }

    pub(crate) fn is_source(&self, path: &RelPath) -> bool {
        self.language.grammar(path).is_some()
    }

    fn seeds(&self, edit: &Edit<'_>) -> Option<Seeds> {
        let ([old, new], mut seeds) = (edit.snapshots, Seeds::default());
        if !edit.changed.iter().all(|path| self.is_source(path)) {
            return None;
        }
        for path in edit.changed.iter().filter(|path| old.hash(path) != new.hash(path)) {
            if !old.contains(path) || !new.contains(path) {
                for module in edit.linker.comes_with(edit.snapshots, path)?.into_iter().chain([path.clone()])
                {
                    seeds.places.push((module.clone(), Place::EXISTENCE));
                    seeds.relinked.push(module);
                }
                continue;
            }
            let (before, after) = (self.interface(old, path)?, self.interface(new, path)?);
            if (before.visibility, before.directives) != (after.visibility, after.directives) {
                return None;
            }
            let places = before.names.differences(&after.names, edit.linker.version());
            seeds.places.extend(places.into_iter().map(|place| (path.clone(), place)));
            seeds.relinked.extend((before.imports != after.imports).then(|| path.clone()));
        }
        Some(seeds)
    }
}

/// Each way of following a change finds all that it affects, and some more. So only what all of them find is reached.
fn users(
    modules: &Modules<'_>,
    edit: &Edit<'_>,
    seeds: &[(usize, Place)],
    results: &mut Results,
) -> Option<Vec<bool>> {
    let by_file = importers(modules, seeds.iter().map(|(module, _)| *module));
    if edit.grain == Grain::File {
        return by_file;
    }
    let narrow = |users, is_implicit, results: &mut _| {
        spread(modules, edit.linker, seeds, is_implicit, users, results)
    };
    let Some(outside) = edit.linker.implicit_members() else { return narrow(by_file, None, results) };
    let interfaces = modules.list.iter().flat_map(Module::interfaces);
    let own: HashSet<_> = interfaces.flat_map(|interface| &interface.names.demands).collect();
    let is_implicit = |member| own.contains(&member) || outside.contains(&member);
    let by_member = narrow(by_file, Some(&is_implicit), results);
    // The second search would halt at other results, which nobody is going to ask about.
    let frontier = results.frontier.take();
    let users = narrow(by_member, None, results);
    results.frontier = frontier;
    users
}

fn importers(modules: &Modules<'_>, seeds: impl Iterator<Item = usize>) -> Option<Vec<bool>> {
    let reached = modules.graph.importers(seeds);
    let is_seen_by_all = |module: usize| {
        modules.graph.is_global(module) || modules.list[module].visibility() != Visibility::Imported
    };
    (!(0..reached.len()).any(|module| reached[module] && is_seen_by_all(module))).then_some(reached)
}
