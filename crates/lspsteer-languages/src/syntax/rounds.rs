//! Ends a change's way at the functions whose inferred result a server has shown to be as it was.

use std::collections::{BTreeSet, HashMap};

use lspsteer_checker::{Inquiry, Probe, Unit};
use lspsteer_core::RelPath;

use super::modules::Modules;
use super::names::Place;
use super::{Edit, Syntax};

/// What is known of a function whose result is inferred, on both sides of a change.
pub(crate) struct Inference {
    pub(crate) path: RelPath,
    /// In `Place::RESULTS`.
    pub(crate) result: Place,
    /// Set if its result is the same: the project's classes in it, each after its file. It still changes with those.
    pub(crate) steady_with: Option<Vec<(RelPath, String)>>,
}

/// A place in a module.
type Spot = (usize, Place);

/// What one search takes the inferred results to be. The default lets a change pass through all.
#[derive(Default)]
pub(super) struct Results {
    /// Whether each that was asked about is steady.
    known: HashMap<Spot, bool>,
    /// Each class with a steady result that holds it.
    classes: Vec<(Spot, Spot)>,
    /// Set if the change is to halt at the others. It gets those that it came to.
    pub(super) frontier: Option<BTreeSet<Spot>>,
}

impl Syntax {
    /// A function that is no file's of the unit, or that cannot be found on both sides, is taken to have changed.
    pub(crate) fn inquire(&self, unit: &Unit, edit: &Edit<'_>, mut known: Vec<Inference>) -> Inquiry {
        loop {
            let mut frontier = Vec::new();
            let unaffected = self.all_but(self.reach_beside(edit, Some((&known, &mut frontier))), unit, edit);
            let (mut probes, count) = (Vec::new(), known.len());
            for (path, result) in frontier {
                match self.probes(edit, &path, result).filter(|_| unit.has(&path)) {
                    Some(more) => probes.extend(more),
                    None => known.push(Inference { path, result, steady_with: None }),
                }
            }
            if known.len() == count {
                return Inquiry { unaffected, probes };
            }
        }
    }

    /// One for each definition of that name. `None` unless both sides have as many.
    fn probes(&self, edit: &Edit<'_>, path: &RelPath, result: Place) -> Option<Vec<Probe>> {
        let [Some(old), Some(new)] = edit.snapshots.map(|snapshot| self.declarations(snapshot, path)) else {
            return None;
        };
        let [old, new] = [&old, &new].map(|declarations| {
            Vec::from_iter(declarations.iter().filter(|found| Place::RESULTS.child(&found.name) == result))
        });
        let probes = old.iter().zip(&new).map(|(old, new)| Probe {
            path: path.clone(),
            name: new.name.clone(),
            positions: [old.position, new.position],
        });
        (old.len() == new.len() && !old.is_empty()).then(|| probes.collect())
    }
}

impl Results {
    pub(super) fn new(modules: &Modules<'_>, inferences: &[Inference]) -> Self {
        let mut results = Self { frontier: Some(BTreeSet::new()), ..Self::default() };
        for Inference { path, result, steady_with } in inferences {
            let Some(result) = modules.find(path).map(|module| (module, *result)) else { continue };
            let spot =
                |(path, name): &(RelPath, String)| Some((modules.find(path)?, Place::EXPORTED.child(name)));
            let held: Option<Vec<_>> =
                steady_with.as_ref().and_then(|classes| classes.iter().map(spot).collect());
            results.known.insert(result, held.is_some());
            results.classes.extend(held.into_iter().flatten().map(|class| (class, result)));
        }
        results
    }

    /// For a result whose body, or something that it uses, has changed.
    pub(super) fn passes_on(&mut self, module: usize, result: Place) -> bool {
        match (self.known.get(&(module, result)), &mut self.frontier) {
            (Some(is_steady), _) => !is_steady,
            (None, Some(frontier)) => {
                frontier.insert((module, result));
                false
            }
            (None, None) => true,
        }
    }

    /// The steady results that change with this place all the same.
    pub(super) fn holding(&self, module: usize, place: Place) -> Vec<Spot> {
        let is_concerned =
            |(home, class): Spot| home == module && (place.covers(class) || class.covers(place));
        self.classes.iter().filter(|(class, _)| is_concerned(*class)).map(|(_, result)| *result).collect()
    }
}
