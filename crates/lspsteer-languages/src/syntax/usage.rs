//! What the project's code spells, in any file.

use rustc_hash::FxHashSet;

use super::modules::Modules;
use super::names::{Effect, Place, Word, word};

const UNSPELT: &str = ".";

/// Tells whether a class or a module can be used through a member of this name by code that does not spell the name.
pub(super) type IsImplicit<'a> = &'a dyn Fn(Word) -> bool;

pub(super) struct Usage {
    /// Two names with a dot between them.
    pairs: FxHashSet<[Word; 2]>,
    /// Those that follow a name which something else may have been renamed to.
    after_renamed: FxHashSet<Word>,
    /// Each with a module that uses it, in order. `None` stands for any member.
    members: Vec<(Option<Word>, usize)>,
}

impl Usage {
    pub(super) fn of(modules: &Modules<'_>) -> Self {
        let (mut pairs, mut renamed, mut members) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
        for (index, module) in modules.list.iter().enumerate() {
            for (used, effect) in
                module.interfaces().flat_map(|interface| interface.names.uses_of(Place::ALL))
            {
                pairs.extend(used.names().array_windows().copied());
                if used.cut(0) == Place::MEMBERS {
                    members.push((used.names().first().copied(), index));
                }
                if let (Effect::Renames(other), Some(name)) = (effect, used.names().last()) {
                    renamed.extend(other.names().last().copied().filter(|other| other != name));
                }
            }
        }
        members.dedup();
        members.sort_unstable();
        let after_renamed =
            pairs.iter().filter(|[first, _]| renamed.contains(first)).map(|[_, next]| *next).collect();
        Self { pairs, after_renamed, members }
    }

    /// A module is a member of each module that imports it, so a changed name has paths without number. Of those that
    /// nobody spells, one stands for all: it matters only to code that takes a whole module for a value.
    ///
    /// `None` if even such code cannot come to it, since a name on the way is no member that anything uses.
    pub(super) fn as_spelt(&self, place: Place, is_implicit: Option<IsImplicit<'_>>) -> Option<Place> {
        let is_spelt =
            |pair @ [_, next]: &[Word; 2]| self.pairs.contains(pair) || self.after_renamed.contains(next);
        let Some(before) = place.names().array_windows().position(|pair| !is_spelt(pair)) else {
            return Some(place);
        };
        let is_used = |&name: &Word| {
            name == word(UNSPELT)
                || is_implicit.is_none_or(|is_implicit| is_implicit(name))
                || self.users(Some(name)).next().is_some()
        };
        place.names()[before + 1..].iter().all(is_used).then(|| place.cut(before + 1).child(UNSPELT))
    }

    pub(super) fn users_of(&self, member: Word) -> impl Iterator<Item = usize> {
        self.users(None).chain(self.users(Some(member)))
    }

    fn users(&self, wanted: Option<Word>) -> impl Iterator<Item = usize> {
        let rest = &self.members[self.members.partition_point(|(used, _)| *used < wanted)..];
        rest.iter().take_while(move |(used, _)| *used == wanted).map(|(_, module)| *module)
    }
}
