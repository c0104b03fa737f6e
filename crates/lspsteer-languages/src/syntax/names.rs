//! What one file defines, and which names each definition depends on. It holds hashes and no text.
//!
//! Two names with one hash count as one name, which only adds dependencies.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::ops::RangeInclusive;

/// A name's hash.
pub(crate) type Word = u32;

/// A scope and up to four names in it, as in `ns.Shape.Round`. It stands for all that is below it too, so cutting
/// a longer one short is safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place([Word; 5]);

/// The versions of the language under which a definition exists.
pub(crate) type Versions = RangeInclusive<u8>;

/// A stretch of code, as far as it can show outside its file.
#[derive(Clone, Default)]
pub(crate) struct Part {
    /// Equal for two stretches that differ only in layout.
    pub(crate) print: u64,
    pub(crate) uses: Vec<Place>,
}

/// What a change at a used place does. The file has to be checked again, unless it only passes the change on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    Redefines(Place),
    /// This is another name for the used place, so a change below one is the same change below the other.
    Renames(Place),
    /// The use is in a body that no type is inferred from.
    None,
}

pub(crate) struct Names {
    /// In source order.
    definitions: Box<[Definition]>,
    /// Sorted. The number is an index of `effects`.
    uses: Box<[(Place, u32)]>,
    effects: Box<[Effect]>,
    /// The members that its protocols and abstract classes demand of other classes.
    pub(crate) demands: Box<[Word]>,
}

#[derive(Clone, PartialEq)]
struct Definition {
    place: Place,
    print: u64,
    versions: Versions,
}

pub(crate) struct NamesBuilder {
    /// Of the definitions that come next.
    pub(crate) versions: Versions,
    definitions: Vec<Definition>,
    uses: Vec<(Place, Effect)>,
    /// How often each name has been defined so far.
    counts: HashMap<Place, u32>,
    junctions: Word,
}

/// Smaller words are the scopes that every file has.
const FIRST_WORD: Word = 9;

pub(crate) fn print(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

pub(crate) fn word(name: &str) -> Word {
    (print(name) as Word).max(FIRST_WORD)
}

impl Place {
    /// The whole file.
    pub(crate) const ALL: Self = Self::scope(0);
    /// The names at the top of the file, as its own code sees them.
    pub(crate) const OWN: Self = Self::scope(1);
    pub(crate) const EXPORTED: Self = Self::scope(2);
    pub(crate) const GLOBAL: Self = Self::scope(3);
    /// The members of this file's classes, by class and then by name.
    pub(crate) const CLASSES: Self = Self::scope(4);
    /// The members of any class of the project, by name alone.
    pub(crate) const MEMBERS: Self = Self::scope(5);
    const JUNCTIONS: Self = Self::scope(6);
    /// That there is such a file.
    pub(super) const EXISTENCE: Self = Self::scope(7);
    /// What is inferred from the body of a function, by the name that its `Declaration` has.
    pub(crate) const RESULTS: Self = Self::scope(8);

    /// What the file imports under this module name.
    pub(crate) fn import(module: &str) -> Self {
        Self::scope(word(module))
    }

    pub(super) const fn scope(word: Word) -> Self {
        Self([word, 0, 0, 0, 0])
    }

    pub(crate) fn child(self, name: &str) -> Self {
        self.join(&[word(name)])
    }

    pub(super) fn join(mut self, names: &[Word]) -> Self {
        let free = self.words().len();
        self.0.iter_mut().skip(free).zip(names).for_each(|(slot, name)| *slot = *name);
        self
    }

    /// The same names in another scope.
    pub(crate) fn moved_to(self, scope: Self) -> Self {
        scope.join(self.names())
    }

    /// Its scope and its first `count` names.
    pub(crate) fn cut(self, count: usize) -> Self {
        self.start(count + 1)
    }

    pub(super) fn words(&self) -> &[Word] {
        &self.0[..self.0.iter().take_while(|word| **word != 0).count()]
    }

    pub(super) fn names(&self) -> &[Word] {
        self.after(self.cut(0))
    }

    /// The names that follow `start`. None if `start` is longer.
    pub(super) fn after(&self, start: Self) -> &[Word] {
        self.words().get(start.words().len()..).unwrap_or_default()
    }

    pub(super) fn is_imported(self) -> bool {
        self.0[0] >= FIRST_WORD
    }

    pub(super) fn covers(self, other: Self) -> bool {
        other.words().starts_with(self.words())
    }

    /// The places that cover this one, but for itself.
    pub(super) fn above(self) -> impl Iterator<Item = Self> {
        (0..self.words().len()).map(move |length| self.start(length))
    }

    fn start(mut self, length: usize) -> Self {
        self.0.iter_mut().skip(length).for_each(|slot| *slot = 0);
        self
    }
}

impl Part {
    pub(crate) fn of(value: impl Hash) -> Self {
        Self { print: print(value), uses: Vec::new() }
    }

    pub(crate) fn and(&self, other: &Self) -> Self {
        Self { print: print((self.print, other.print)), uses: [&self.uses[..], &other.uses].concat() }
    }
}

impl Names {
    /// For text that is not understood: all of it depends on all that it imports.
    pub(crate) fn opaque(text: &str) -> Self {
        let mut names = NamesBuilder::default();
        names.define(&[Place::ALL], &Part { print: print(text), uses: vec![Place::ALL] });
        names.build(Vec::new())
    }

    /// The places that the two define differently, under one version of the language or under any.
    pub(super) fn differences(&self, other: &Self, version: Option<u8>) -> Vec<Place> {
        let [own, others] = [self, other].map(|names| {
            let mut by_place: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for Definition { place, print, versions } in &names.definitions {
                if version.is_none_or(|version| versions.contains(&version)) {
                    by_place.entry(*place).or_default().push((*print, version.is_none().then_some(versions)));
                }
            }
            by_place
        });
        // Of two modules that are passed on whole and have one name in common, the first counts.
        let passed_on = |names: &Self| {
            let places = names.definitions.iter().map(|definition| definition.place);
            let whole = places.filter(|place| place.is_imported() && place.names().is_empty());
            Vec::from_iter(whole.filter(|place| own.contains_key(place) && others.contains_key(place)))
        };
        let places = own.keys().chain(others.keys().filter(|place| !own.contains_key(place)));
        let different = places.filter(|place| own.get(place) != others.get(place)).copied();
        different.chain((passed_on(self) != passed_on(other)).then_some(Place::EXPORTED)).collect()
    }

    /// The uses of `place`, of what it covers and of what covers it.
    pub(super) fn uses_of(&self, place: Place) -> impl Iterator<Item = (Place, Effect)> {
        let from = |start: Place| self.uses[self.uses.partition_point(|(used, _)| *used < start)..].iter();
        let above =
            place.above().flat_map(move |above| from(above).take_while(move |(used, _)| *used == above));
        let below = from(place).take_while(move |(used, _)| place.covers(*used));
        above.chain(below).map(|(used, effect)| (*used, self.effects[*effect as usize]))
    }

    pub(super) fn defined(&self) -> impl Iterator<Item = Place> {
        self.definitions.iter().map(|definition| definition.place)
    }
}

impl Default for NamesBuilder {
    fn default() -> Self {
        Self {
            versions: 0..=u8::MAX,
            definitions: Vec::new(),
            uses: Vec::new(),
            counts: HashMap::new(),
            junctions: 0,
        }
    }
}

impl NamesBuilder {
    pub(crate) fn define(&mut self, places: &[Place], part: &Part) {
        // What a variable holds depends on which of its assignments come before the use.
        let counts = part.uses.iter().map(|used| self.counts.get(&used.cut(1)));
        let print = print((part.print, Vec::from_iter(counts)));
        for &place in places {
            self.mark(place, print);
            *self.counts.entry(place).or_default() += 1;
        }
        let first = if let [only] = places { *only } else { self.junction(&[]) };
        self.uses.extend(part.uses.iter().map(|used| (*used, Effect::Redefines(first))));
        self.uses.extend(
            places.iter().filter(|place| **place != first).map(|place| (first, Effect::Redefines(*place))),
        );
    }

    /// A definition that uses nothing.
    pub(crate) fn mark(&mut self, place: Place, value: impl Hash) {
        self.definitions.push(Definition { place, print: print(value), versions: self.versions.clone() });
    }

    /// One place that changes when any of `places` does.
    pub(crate) fn junction(&mut self, places: &[Place]) -> Place {
        self.junctions += 1;
        let junction = Place::JUNCTIONS.join(&[self.junctions]);
        self.uses.extend(places.iter().map(|used| (*used, Effect::Redefines(junction))));
        junction
    }

    pub(crate) fn add_use(&mut self, used: Place, effect: Effect) {
        self.uses.push((used, effect));
    }

    pub(crate) fn build(mut self, demands: Vec<Word>) -> Names {
        // A name that the file neither defines nor imports is a local or a global, and no change arrives there.
        let targets = self.uses.iter().filter_map(|(_, effect)| match effect {
            Effect::Renames(place) => Some(*place),
            Effect::Redefines(_) | Effect::None => None,
        });
        let named = self
            .definitions
            .iter()
            .map(|definition| definition.place)
            .filter(|place| !place.names().is_empty());
        let known: HashSet<_> = named.chain(targets).map(|place| place.cut(1)).collect();
        self.uses.retain(|(used, _)| {
            let is_own = [Place::OWN, Place::EXPORTED, Place::CLASSES].contains(&used.cut(0));
            !is_own || used.names().is_empty() || known.contains(&used.cut(1)) || known.contains(&used.cut(0))
        });
        self.uses.sort_unstable();
        self.uses.dedup();
        let redefining = self.uses.iter().filter(|(_, effect)| matches!(effect, Effect::Redefines(_)));
        let checked: HashSet<_> = redefining.map(|(used, _)| *used).collect();
        self.uses.retain(|(used, effect)| *effect != Effect::None || !checked.contains(used));
        let mut effects: Vec<_> = self.uses.iter().map(|(_, effect)| *effect).collect();
        effects.sort_unstable();
        effects.dedup();
        let index = |effect| effects.partition_point(|other| other < effect) as u32;
        Names {
            definitions: self.definitions.into(),
            uses: self.uses.iter().map(|(used, effect)| (*used, index(effect))).collect(),
            effects: effects.into(),
            demands: demands.into(),
        }
    }
}
