//! The project's `package.json` files, and the packages of its own that a name can mean.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use lspsteer_core::{RelPath, Snapshot};
use serde_json::Value;

use crate::plan::config::read;

const DEPENDENCY_LISTS: [&str; 7] = [
    "/dependencies",
    "/devDependencies",
    "/peerDependencies",
    "/optionalDependencies",
    "/overrides",
    "/resolutions",
    "/pnpm/overrides",
];

#[derive(Default)]
pub(crate) struct Manifests {
    /// Null for one that does not parse.
    pub(crate) by_folder: BTreeMap<RelPath, Value>,
    folders_by_name: BTreeMap<String, Vec<RelPath>>,
}

pub(super) struct Dependency<'a> {
    /// Of the manifest that lists it.
    pub(super) folder: &'a RelPath,
    pub(super) name: &'a str,
    pub(super) version: &'a str,
}

impl Manifests {
    pub(crate) fn read(snapshot: &Snapshot) -> Self {
        let paths = snapshot.files().keys().filter(|path| path.file_name() == "package.json");
        let by_folder = paths.filter_map(|path| Some((path.parent()?, read(snapshot, path)))).collect();
        let manifests = Self { by_folder, ..Self::default() };
        let named = manifests
            .by_folder
            .iter()
            .filter_map(|(folder, manifest)| Some((manifest["name"].as_str()?, folder.clone())));
        let linked = manifests
            .dependencies()
            .filter_map(|dependency| Some((dependency.name, dependency.linked_folder()?)));
        let mut folders_by_name: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (name, folder) in named.chain(linked) {
            folders_by_name.entry(name.to_owned()).or_default().push(folder);
        }
        Self { folders_by_name, ..manifests }
    }

    /// The folders that `node_modules` may link to under this name.
    pub(super) fn folders_named(&self, name: &str) -> &[RelPath] {
        self.folders_by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The folder of the manifest that speaks for a file.
    pub(crate) fn nearest(&self, file: &RelPath) -> Option<&RelPath> {
        file.ancestors().skip(1).find_map(|above| Some(self.by_folder.get_key_value(&above)?.0))
    }

    /// What an install of the package in `folder` brings.
    pub(super) fn needed(&self, folder: &RelPath) -> impl Iterator<Item = &str> {
        let lists = ["dependencies", "devDependencies"]
            .into_iter()
            .filter_map(|list| self.by_folder.get(folder)?[list].as_object());
        Vec::from_iter(lists.flat_map(|list| list.keys()).map(String::as_str)).into_iter()
    }

    /// Those of them that are in no `node_modules` at or above it.
    pub(crate) fn missing(&self, root: &Utf8Path, folder: &RelPath) -> Vec<&str> {
        let place = folder.to_absolute(root);
        let is_installed =
            |name: &&str| place.ancestors().any(|above| above.join("node_modules").join(name).exists());
        self.needed(folder).filter(|name| !is_installed(name)).collect()
    }

    pub(crate) fn declares(&self, folder: &RelPath, package: &str) -> bool {
        self.needed(folder).any(|name| name == package)
    }

    /// Whether `folder` has the package from its own manifest, or from that of a workspace around it.
    pub(super) fn provides(&self, folder: &RelPath, package: &str) -> bool {
        folder.ancestors().any(|above| self.declares(&above, package))
    }

    /// The workspace's packages that an install links for the one in `folder`, directly or not.
    pub(crate) fn linked_from(&self, folder: &RelPath) -> BTreeSet<RelPath> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![folder]);
        while let Some(user) = pending.pop() {
            let peers =
                self.by_folder.get(user).and_then(|manifest| manifest["peerDependencies"].as_object());
            let names =
                self.needed(user).chain(peers.into_iter().flat_map(|peers| peers.keys()).map(String::as_str));
            let linked = names
                .flat_map(|name| self.folders_named(name))
                .filter(|other| self.by_folder.contains_key(*other));
            pending.extend(linked.filter(|&other| other != user && found.insert(other.clone())));
        }
        found
    }

    pub(super) fn dependencies(&self) -> impl Iterator<Item = Dependency<'_>> {
        self.by_folder.iter().flat_map(|(folder, manifest)| {
            let lists = DEPENDENCY_LISTS.iter().filter_map(|list| manifest.pointer(list)?.as_object());
            lists.flatten().map(move |(name, version)| Dependency {
                folder,
                name,
                version: version.as_str().unwrap_or_default(),
            })
        })
    }
}

impl Dependency<'_> {
    pub(super) fn is_link(&self) -> bool {
        self.path().is_some() || self.version.starts_with("workspace:")
    }

    pub(super) fn linked_folder(&self) -> Option<RelPath> {
        self.folder.join(self.path()?)
    }

    fn path(&self) -> Option<&str> {
        let explicit =
            ["file:", "link:", "portal:"].iter().find_map(|start| self.version.strip_prefix(start));
        let rest = self.version.trim_start_matches("workspace:");
        explicit.or(rest.starts_with(['.', '/']).then_some(rest)).filter(|path| !path.ends_with("gz"))
    }
}

/// `@scope/name` and `/sub`, for `@scope/name/sub`.
pub(super) fn split_package(specifier: &str) -> (&str, &str) {
    let end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    specifier.split_at(end.map_or(specifier.len(), |(at, _)| at))
}

/// Every string in a value, however deep.
pub(super) fn nested_strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(values) => values.iter().flat_map(nested_strings).collect(),
        Value::Object(members) => members.values().flat_map(nested_strings).collect(),
        _ => Vec::new(),
    }
}

/// What the `*` of a pattern of `paths` or `exports` stands for in `name`, if the two match.
pub(super) fn match_star<'a>(pattern: &str, name: &'a str) -> Option<&'a str> {
    match pattern.split_once('*') {
        Some((before, after)) => name.strip_prefix(before)?.strip_suffix(after),
        None => (pattern == name).then_some(""),
    }
}
