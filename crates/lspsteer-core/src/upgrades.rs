//! The dependencies whose version a change to a manifest moved. Every manifest puts a version after its name.

use std::collections::BTreeMap;

use crate::{Cause, CauseKind, Difference, RelPath, Snapshot};

/// Words that stand between a name and its version, or before the project's own.
const NOT_NAMES: [&str; 5] = ["version", "v", "require", "tag", "npm"];

pub fn find_upgrades(difference: &Difference, manifest: &RelPath) -> Vec<Cause> {
    let (old, new) = (versions(&difference.old, manifest), versions(&difference.new, manifest));
    let cause = |(name, was): (&&str, &&str)| {
        let now = new.get(name).filter(|now| *now != was)?;
        let kind = CauseKind::Upgraded { was: (*was).to_owned(), now: (*now).to_owned() };
        Some(Cause { path: manifest.clone(), word: (*name).to_owned(), kind })
    };
    old.iter().filter_map(cause).collect()
}

fn versions<'a>(snapshot: &'a Snapshot, manifest: &RelPath) -> BTreeMap<&'a str, &'a str> {
    let mut versions = BTreeMap::new();
    for line in snapshot.text(manifest).into_iter().flat_map(|text| text.lines()) {
        let mut name = None;
        for word in line.split(|character: char| !character.is_alphanumeric() && !"@/._-".contains(character))
        {
            if word.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit()) {
                versions.extend(name.take().map(|name| (name, word)));
            } else if !word.is_empty() && !NOT_NAMES.contains(&word) {
                name = Some(word);
            }
        }
    }
    versions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_that_moved_is_found_in_each_kind_of_manifest() {
        for text in [
            r#""@a/zod": "^1.2", "b": "1""#,
            "@a/zod = { version = \"1.2\" }",
            "\t@a/zod v1.2",
            "'@a/zod>=1.2,<9'",
        ] {
            let snapshot = |text: &str| Snapshot::of_texts([("manifest", text)]).into();
            let difference = Difference::new(snapshot(text), snapshot(&text.replace("1.2", "2.0")));
            let titles: Vec<_> =
                find_upgrades(&difference, &difference.changes[0].path).iter().map(Cause::title).collect();
            assert_eq!(titles.join("").replace(" v", " "), "@a/zod went from 1.2 to 2.0 in manifest");
        }
    }
}
