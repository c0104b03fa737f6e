//! Follows changed declarations to their users, from name to name, until nothing is added.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::Importer;
use super::modules::Modules;
use super::names::{Effect, Place, Word};
use super::rounds::Results;
use super::usage::IsImplicit;
use super::{Linker, Visibility};

/// Following a change through more places than this, for each file that may be spared, costs more than it can save.
const PLACES_FOR_A_FILE: usize = 100;
/// A change that has reached so many files, and half of all, is the judge's however it ends. A note waits meanwhile.
const MANY_FILES: usize = 200;

struct Spread<'a> {
    modules: &'a Modules<'a>,
    linker: &'a dyn Linker,
    /// Without it, a changed member changes its whole class.
    is_implicit: Option<IsImplicit<'a>>,
    importers: FxHashMap<usize, Vec<Importer>>,
    changed: FxHashSet<(usize, Place)>,
    changed_members: FxHashSet<Word>,
    /// The nearest to the change first.
    pending: VecDeque<(usize, Place)>,
    results: &'a mut Results,
    reached: FxHashSet<usize>,
}

/// For each module, whether it is among `candidates` and uses something that follows from `seeds`. `None` stands for
/// all of them.
pub(super) fn spread(
    modules: &Modules<'_>,
    linker: &dyn Linker,
    seeds: &[(usize, Place)],
    is_implicit: Option<IsImplicit<'_>>,
    candidates: Option<Vec<bool>>,
    results: &mut Results,
) -> Option<Vec<bool>> {
    let mut spread = Spread {
        modules,
        linker,
        is_implicit,
        importers: FxHashMap::default(),
        changed: FxHashSet::default(),
        changed_members: FxHashSet::default(),
        pending: VecDeque::new(),
        results,
        reached: FxHashSet::default(),
    };
    let is_candidate = |module: usize| candidates.as_ref().is_none_or(|candidates| candidates[module]);
    let most = seeds.len()
        + PLACES_FOR_A_FILE * (0..modules.list.len()).filter(|&module| is_candidate(module)).count();
    seeds.iter().for_each(|&(module, place)| spread.change(module, place));
    while let Some((module, place)) = spread.pending.pop_front() {
        let is_wide = modules.graph.is_global(module)
            || place == Place::GLOBAL
            || spread.changed.len() > most
            || spread.reached.len() > MANY_FILES.max(modules.list.len() / 2);
        if is_wide || spread.follow(module, place).is_none() {
            return candidates;
        }
    }
    Some(
        (0..modules.list.len())
            .map(|module| spread.reached.contains(&module) && is_candidate(module))
            .collect(),
    )
}

impl Spread<'_> {
    fn change(&mut self, module: usize, place: Place) {
        if place.cut(0) != Place::RESULTS || self.results.passes_on(module, place) {
            self.change_for_certain(module, place);
        }
    }

    fn change_for_certain(&mut self, module: usize, place: Place) {
        let is_path = place.names().len() > 1 && [Place::OWN, Place::EXPORTED].contains(&place.cut(0));
        let place =
            if is_path { self.modules.usage().as_spelt(place, self.is_implicit) } else { Some(place) };
        let Some(place) = place else { return };
        let is_covered = place.above().any(|above| self.changed.contains(&(module, above)));
        if !is_covered && self.changed.insert((module, place)) {
            self.pending.push_back((module, place));
        }
    }

    fn follow(&mut self, module: usize, place: Place) -> Option<()> {
        if place.is_imported() {
            return self.change_at_origin(module, place);
        }
        let is_whole = [Place::ALL, Place::EXISTENCE].contains(&place);
        if is_whole && self.modules.list[module].visibility() == Visibility::Augmenting {
            return None;
        }
        self.visit_uses(module, place);
        for (user, result) in self.results.holding(module, place) {
            self.change_for_certain(user, result);
        }
        match (place.cut(0), place.names()) {
            (Place::ALL | Place::EXPORTED, names) => self.export(module, names),
            (Place::EXISTENCE, _) => self.create_or_delete(module),
            (Place::CLASSES, &[class, member, ..]) => self.change_member(module, class, member),
            _ => {}
        }
        Some(())
    }

    fn visit_uses(&mut self, module: usize, place: Place) {
        let modules = self.modules;
        let mut is_reached = place == Place::ALL || place.is_imported() && place.names().is_empty();
        for (used, effect) in
            modules.list[module].interfaces().flat_map(|interface| interface.names.uses_of(place))
        {
            let rest = place.after(used);
            is_reached |= rest.is_empty() || !matches!(effect, Effect::Renames(_));
            match effect {
                Effect::Redefines(defined) => self.change(module, defined),
                Effect::Renames(other) => self.change(module, other.join(rest)),
                Effect::None => {}
            }
        }
        self.reached.extend(is_reached.then_some(module));
    }

    fn export(&mut self, module: usize, names: &[Word]) {
        let modules = self.modules;
        let known = self.importers.remove(&module);
        let is_first = known.is_none();
        let importers = known.unwrap_or_else(|| modules.graph.direct_importers(module));
        for importer in &importers {
            match importer.import {
                Some(import) if importer.is_by_name => self.visit_uses(importer.module, import.join(names)),
                Some(import) if is_first => self.visit_uses(importer.module, import),
                Some(_) => {}
                None => self.change(importer.module, Place::ALL),
            }
        }
        self.importers.insert(module, importers);
        self.change_in_packages(module, names);
    }

    /// An import that comes and goes with the file is a change of the importer's own, and is followed name by name.
    fn create_or_delete(&mut self, module: usize) {
        let modules = self.modules;
        for Importer { module: importer, import, .. } in modules.graph.direct_importers(module) {
            let outlasts_file = |import: Place| {
                let sides = modules.snapshots.iter().zip(&modules.list[importer].sides);
                let without = sides.filter(|(snapshot, _)| !snapshot.contains(&modules.list[module].path));
                let mut imports = without.filter_map(|(_, side)| side.as_ref()?.imports.as_ref()).flatten();
                imports.any(|other| Place::import(&other.name) == import)
            };
            match import {
                Some(import) if outlasts_file(import) => self.visit_uses(importer, import),
                Some(_) => {}
                None => self.change(importer, Place::ALL),
            }
        }
        self.change_in_packages(module, &[]);
    }

    fn change_in_packages(&mut self, module: usize, names: &[Word]) {
        for (package, name) in self.linker.packages_of(self.modules.list[module].path.as_str()) {
            if let Some(package) = self.modules.find(&package) {
                self.change(package, Place::EXPORTED.child(name).join(names));
            }
        }
    }

    fn change_member(&mut self, module: usize, class: Word, member: Word) {
        if self.is_implicit.is_none_or(|is_implicit| is_implicit(member)) {
            self.change(module, Place::EXPORTED.join(&[class]));
        } else if self.changed_members.insert(member) {
            // Not only in importers: a function's result is inferred anew from the arguments of each call.
            self.modules
                .usage()
                .users_of(member)
                .for_each(|user| self.visit_uses(user, Place::MEMBERS.join(&[member])));
        }
    }

    /// An augmentation changes a declaration where that is made. So does a re-export, since a compiler may need
    /// it to write the name of an inferred type.
    fn change_at_origin(&mut self, start: usize, place: Place) -> Option<()> {
        let modules = self.modules;
        let (mut pending, mut seen) = (vec![(start, place)], FxHashSet::default());
        while let Some((module, place)) = pending.pop() {
            if !seen.insert((module, place)) {
                continue;
            }
            if place.is_imported() {
                match modules.graph.imported(module, place.cut(0)) {
                    Some(found) => pending
                        .extend(found.into_iter().map(|found| (found, Place::EXPORTED.join(place.names())))),
                    None if modules.list[start].visibility() == Visibility::Augmenting => return None,
                    None => self.change(start, Place::EXPORTED),
                }
                continue;
            }
            if !place.names().is_empty() {
                self.change(module, place);
            }
            for names in modules.list[module].interfaces().map(|interface| &interface.names) {
                names
                    .defined()
                    .filter(|defined| place.covers(*defined) || *defined == Place::ALL)
                    .for_each(|defined| self.change(module, defined));
                pending.extend(names.uses_of(Place::ALL).filter_map(|(used, effect)| match effect {
                    Effect::Renames(other) if other.covers(place) || place.covers(other) => {
                        Some((module, used.join(place.after(other))))
                    }
                    _ => None,
                }));
            }
        }
        Some(())
    }
}
