//! Which packages differ between two versions of a project's lockfiles. Each ecosystem reads its own formats.

use std::collections::{BTreeSet, HashMap};

use lspsteer_core::{RelPath, Snapshot};
use serde_json::Value;

/// One thing that a lockfile says of a package, such as its version or what it depends on. Installing an
/// unrelated package must leave it as it is.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pin {
    pub(crate) package: String,
    pub(crate) fact: String,
}

pub(crate) struct PackageChange {
    /// The packages that are known to differ, and those that depend on one, directly or not.
    pub(crate) packages: BTreeSet<String>,
    /// Every lockfile was understood, and all that it said still holds. Otherwise any package may differ,
    /// since one can use another that it does not list.
    pub(crate) is_only_gain: bool,
    pub(crate) other_packages: BTreeSet<String>,
}

impl Pin {
    /// One for each of `keys` that the package's entry has.
    pub(crate) fn of_members(package: &str, place: &str, entry: &Value, keys: &[&str]) -> Vec<Self> {
        let facts = keys.iter().filter_map(|key| Some(format!("{key}={}", entry.get(key)?)));
        let facts = facts.chain([String::new()]).map(|fact| format!("{fact} at:{}", place.replace(' ', "")));
        facts.map(|fact| Self { package: package.to_owned(), fact }).collect()
    }
}

impl PackageChange {
    /// `read` gives no pins for a text that it does not understand. `spell` gives the one spelling of a
    /// package's name. `declared` are the pins of the old and of the new manifests.
    pub(crate) fn new(
        [old, new]: [&Snapshot; 2],
        is_lockfile: impl Fn(&RelPath) -> bool,
        read: impl Fn(&RelPath, &str) -> Vec<Pin>,
        spell: impl Fn(&str) -> String,
        declared: [Vec<Pin>; 2],
    ) -> Self {
        let [mut before, mut after] =
            declared.map(|pins| BTreeSet::from_iter(pins.into_iter().map(|pin| (None, pin))));
        let mut is_understood = true;
        let changes = new.changes_since(old);
        for path in changes.iter().map(|change| &change.path).filter(|path| is_lockfile(path)) {
            for (snapshot, all) in [(old, &mut before), (new, &mut after)] {
                let pins = snapshot.text(path).map(|text| read(path, text)).unwrap_or_default();
                is_understood &= !pins.is_empty();
                all.extend(pins.into_iter().map(|pin| (Some(path), pin)));
            }
        }

        let mut users: HashMap<String, Vec<&Pin>> = HashMap::new();
        for (_, pin) in before.union(&after) {
            names_in(&pin.fact).for_each(|name| users.entry(spell(name)).or_default().push(pin));
        }
        let mut packages = BTreeSet::new();
        let mut pending: Vec<_> = before.symmetric_difference(&after).map(|(_, pin)| pin).collect();
        while let Some(pin) = pending.pop() {
            let name = spell(&pin.package);
            pending.extend(users.remove(&name).unwrap_or_default());
            packages.insert(name);
        }
        let names = after.iter().map(|(_, pin)| spell(&pin.package));
        let other_packages = names.filter(|name| !packages.contains(name)).collect();
        Self { packages, is_only_gain: is_understood && before.is_subset(&after), other_packages }
    }
}

/// Whatever could be a package's name, without a version after `@`.
fn names_in(fact: &str) -> impl Iterator<Item = &str> {
    let words = fact.split(|character: char| !character.is_alphanumeric() && !"._-/@".contains(character));
    words.filter(|word| !word.is_empty()).map(without_version)
}

/// `@scope/name`, for `@scope/name@1.0.0`.
pub(crate) fn without_version(text: &str) -> &str {
    text.match_indices('@').find(|(at, _)| *at > 0).map_or(text, |(at, _)| &text[..at])
}
