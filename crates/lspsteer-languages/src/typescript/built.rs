//! Workspace packages that others see through what a build writes, such as `dist/index.d.ts`.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use lspsteer_checker::{Need, Unit};
use lspsteer_core::{Gap, GapKind, RelPath, Snapshot, quote};

use super::manifests::{Manifests, nested_strings};
use crate::generated::modified;
use crate::plan::{files_in, own_files};

const ENTRY_KEYS: [&str; 6] = ["types", "typings", "main", "module", "exports", "typesVersions"];
const OUTPUT_ENDINGS: [&str; 6] = [".d.ts", ".d.mts", ".d.cts", ".js", ".mjs", ".cjs"];
const SOURCE_ENDINGS: [&str; 6] = [".ts", ".tsx", ".mts", ".cts", "/index.ts", "/index.tsx"];

#[derive(Default)]
pub(crate) struct BuiltPackages {
    pub(super) by_folder: BTreeMap<RelPath, BuiltPackage>,
    /// By a package's folder, the built packages that it depends on, directly or not.
    used_by: BTreeMap<RelPath, BTreeSet<RelPath>>,
}

pub(super) struct BuiltPackage {
    /// Each path in its manifest that a build writes, as it is spelt there, with the source that it comes from.
    pub(super) entries: BTreeMap<String, RelPath>,
    /// It depends on itself, so there is no order to build it in.
    pub(super) is_in_circle: bool,
}

impl BuiltPackages {
    pub(super) fn find(snapshot: &Snapshot, manifests: &Manifests) -> Self {
        let mut used_by: BTreeMap<_, _> = manifests
            .by_folder
            .keys()
            .map(|folder| (folder.clone(), manifests.linked_from(folder)))
            .collect();
        let used: BTreeSet<_> = used_by.values().flatten().cloned().collect();
        let package = |folder: RelPath| {
            let targets =
                ENTRY_KEYS.iter().flat_map(|key| nested_strings(&manifests.by_folder[&folder][key]));
            let manifest = &manifests.by_folder[&folder];
            let main: Vec<_> = [&manifest["types"], &manifest["main"], &manifest["exports"]["."]]
                .into_iter()
                .flat_map(nested_strings)
                .collect();
            // A bundler can give the main entry any name.
            let index = |target: &str| {
                let is_built =
                    folder.join(target).is_some_and(|output| own_files(snapshot, &output).next().is_none());
                source_of(snapshot, &folder, "./index.js").filter(|_| {
                    is_built
                        && main.contains(&target)
                        && OUTPUT_ENDINGS.iter().any(|ending| target.ends_with(ending))
                })
            };
            let entry = |target: &str| {
                Some((target.to_owned(), source_of(snapshot, &folder, target).or_else(|| index(target))?))
            };
            let entries: BTreeMap<_, _> = targets.filter_map(entry).collect();
            let is_in_circle = used_by[&folder].contains(&folder);
            (!entries.is_empty()).then_some((folder, BuiltPackage { entries, is_in_circle }))
        };
        let by_folder: BTreeMap<_, _> = used.into_iter().filter_map(package).collect();
        used_by.values_mut().for_each(|used| used.retain(|folder| by_folder.contains_key(folder)));
        Self { by_folder, used_by }
    }

    /// The built packages whose declarations the check of this file or config may read.
    pub(super) fn seen_from(&self, path: &RelPath) -> impl Iterator<Item = &RelPath> {
        let nearest = path.ancestors().skip(1).find_map(|above| self.used_by.get(&above));
        nearest.into_iter().flatten().filter(|folder| !path.is_in(folder))
    }

    /// The packages whose build under `root` is not of their sources, in the baseline or now.
    pub(super) fn stale(&self, root: &Utf8Path, old: &Snapshot, new: &Snapshot) -> BTreeSet<&RelPath> {
        let changes = if self.by_folder.is_empty() { Vec::new() } else { new.changes_since(old) };
        let is_source = |path: &&RelPath| path.extension().contains("ts");
        let is_stale = |folder: &RelPath, package: &BuiltPackage| {
            let outputs = files_in(new, folder).filter(|path| new.is_generated(path)).cloned();
            let outputs = outputs.chain(package.entries.keys().filter_map(|target| folder.join(target)));
            let built = outputs.filter_map(|output| modified(&output.to_absolute(root))).max();
            // Of a pattern, the folder that it starts from.
            let is_missing = |target: &String| {
                !folder.to_absolute(root).join(target.split('*').next().unwrap_or(target)).exists()
            };
            package
                .entries
                .keys()
                .filter(|target| target.contains(".d.") || target.contains("/*"))
                .any(is_missing)
                || changes.iter().map(|change| &change.path).filter(is_source).any(|path| path.is_in(folder))
                || own_files(new, folder)
                    .filter(is_source)
                    .any(|source| modified(&source.to_absolute(root)) > built)
        };
        self.by_folder
            .iter()
            .filter(|(folder, package)| is_stale(folder, package))
            .map(|(folder, _)| folder)
            .collect()
    }

    /// The unit's files that may read one of these packages.
    pub(super) fn users(&self, unit: &Unit, packages: &BTreeSet<&RelPath>) -> BTreeSet<RelPath> {
        let files = unit.files.iter().filter(|_| !packages.is_empty());
        files.filter(|file| self.seen_from(file).any(|folder| packages.contains(folder))).cloned().collect()
    }

    /// For a checker that can read packages only as they were last built.
    pub(super) fn need(&self, unit: &Unit, stale: &BTreeSet<&RelPath>) -> Option<Need> {
        let files = self.users(unit, stale);
        let example = self.seen_from(files.first()?).find(|folder| stale.contains(folder))?;
        let folder = quote(example.as_str(), 120);
        let gap = Gap::new(
            GapKind::Unready,
            format!("the build of {folder} is not of its present sources"),
            format!("run the `build` script of {folder}"),
        );
        Some(Need { gap, files, is_apart: false, is_certain: |diagnostic| diagnostic.is_syntax })
    }
}

/// For a path that git does not have. A `*` in it stays in the source's path.
fn source_of(snapshot: &Snapshot, folder: &RelPath, target: &str) -> Option<RelPath> {
    let exists = |path: &RelPath| match path.as_str().split_once('*') {
        Some((start, end)) => own_files(snapshot, folder)
            .any(|file| file.as_str().starts_with(start) && file.as_str().ends_with(end)),
        None => snapshot.contains(path) && !snapshot.is_generated(path),
    };
    let stem = OUTPUT_ENDINGS.iter().find_map(|ending| target.strip_suffix(ending))?;
    folder.join(target).filter(|output| !exists(output))?;
    let names: Vec<_> = stem.split('/').filter(|name| *name != ".").collect();
    let rests = (0..names.len()).map(|skipped| names[skipped..].join("/"));
    let places = rests.flat_map(|rest| ["src/", "source/", "lib/", ""].map(|top| format!("{top}{rest}")));
    places
        .flat_map(|place| SOURCE_ENDINGS.map(|ending| folder.join(&format!("{place}{ending}"))))
        .flatten()
        .find(exists)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_output_is_led_to_its_source() {
        let files = ["ui/src/index.ts", "ui/src/forms/index.tsx", "ui/src/parts/a.tsx", "ui/types.d.ts"];
        let (snapshot, folder) =
            (Snapshot::of_texts(files.map(|path| (path, ""))), RelPath::new("ui").unwrap());
        let source = |target| source_of(&snapshot, &folder, target).map(|path| path.to_string());
        assert_eq!(source("./dist/esm/index.d.mts").unwrap(), "ui/src/index.ts");
        assert_eq!(source("build/forms.js").unwrap(), "ui/src/forms/index.tsx");
        assert_eq!(source("./dist/parts/*.d.ts").unwrap(), "ui/src/parts/*.tsx");
        assert_eq!(
            [source("./types.d.ts"), source("./src/index.ts"), source("./dist/a.css")],
            [None, None, None]
        );
    }
}
