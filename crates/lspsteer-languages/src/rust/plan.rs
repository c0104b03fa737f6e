//! One subproject for each Cargo workspace, and the files that concern it before cargo has said what it reads.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lspsteer_core::{RelPath, Snapshot};
use serde_json::Value;

use crate::plan::{Drafts, Layout, Members, PackageFolders, config, folder_of};

/// Every `Cargo.toml`, by its folder.
pub(super) struct Manifests<'a> {
    parsed: BTreeMap<RelPath, (&'a RelPath, Value)>,
    folders: Arc<BTreeSet<RelPath>>,
}

pub(super) struct Reads {
    pub(super) packages: PackageFolders,
    /// The manifests that those packages may inherit from.
    manifests: BTreeSet<RelPath>,
    /// The files and folders that a string in a source names through `..`, as for `include_str!` or `#[path]`.
    named: BTreeSet<RelPath>,
}

impl<'a> Manifests<'a> {
    pub(super) fn read(snapshot: &Snapshot, members: &Members<'a>) -> Self {
        let parse = |&path: &&'a RelPath| (folder_of(path), (path, config::read(snapshot, path)));
        let parsed: BTreeMap<_, _> = members.landmarks.iter().map(parse).collect();
        Self { folders: Arc::new(parsed.keys().cloned().collect()), parsed }
    }

    pub(super) fn subprojects(&self, snapshot: &Snapshot) -> Drafts<()> {
        let mut subprojects = Drafts::new();
        for (folder, (path, _)) in &self.parsed {
            let workspace = self.workspace_of(snapshot, folder).unwrap_or_else(|| folder.clone());
            subprojects.entry(workspace).or_default().configs.insert((*path).clone());
        }
        subprojects
    }

    pub(super) fn reads(&self, snapshot: &Snapshot, layout: &Layout, sources: &[RelPath]) -> Reads {
        let (mut own, mut manifests) = (BTreeSet::new(), BTreeSet::new());
        let mut pending: Vec<RelPath> = layout.configs.iter().map(folder_of).collect();
        let mut seen = BTreeSet::new();
        while let Some(folder) = pending.pop() {
            if !seen.insert(folder.clone()) {
                continue;
            }
            let manifest = self.parsed.get(&folder).map(|(_, manifest)| manifest);
            // A workspace's own folder is no package, unless its manifest says so.
            if manifest.is_none_or(|manifest| manifest.is_null() || manifest["package"].is_object()) {
                own.insert(folder.clone());
            }
            manifests.extend(folder.join("Cargo.toml"));
            pending
                .extend(manifest.into_iter().flat_map(dependency_paths).filter_map(|path| folder.join(path)));
            pending.extend(self.workspace_of(snapshot, &folder));
        }

        let mut named = BTreeSet::new();
        for source in sources {
            let package = source.ancestors().find(|folder| self.folders.contains(folder));
            for path in upward_paths(snapshot.text(source).map_or("", |text| text)) {
                named.extend(
                    package.iter().chain([&folder_of(source)]).filter_map(|folder| folder.join(path)),
                );
            }
        }
        Reads { packages: PackageFolders { all: self.folders.clone(), own }, manifests, named }
    }

    fn workspace_of(&self, snapshot: &Snapshot, package: &RelPath) -> Option<RelPath> {
        package.ancestors().find(|workspace| {
            self.parsed.get(workspace).is_some_and(|(path, manifest)| {
                // A workspace keeps its members while its manifest is broken.
                let is_broken_workspace =
                    manifest.is_null() && snapshot.text(path).is_some_and(|text| text.contains("[workspace"));
                let mut excluded = config::strings(&manifest["workspace"]["exclude"])
                    .filter_map(|name| workspace.join(name));
                (is_broken_workspace || manifest["workspace"].is_object())
                    && (workspace == package || !excluded.any(|excluded| package.is_in(&excluded)))
            })
        })
    }
}

impl Reads {
    /// Cargo looks for its settings in the folder that it runs in, and above.
    pub(super) fn is_setup(&self, layout: &Layout, path: &RelPath) -> bool {
        let folder = layout.definition.language.folder_set_up_by(path).and_then(RelPath::new);
        self.manifests.contains(path) || folder.is_some_and(|folder| layout.folder.is_in(&folder))
    }

    pub(super) fn is_named(&self, path: &RelPath) -> bool {
        !self.named.is_empty() && path.ancestors().any(|above| self.named.contains(&above))
    }
}

/// The `path` of every dependency, patch and replacement, in whichever table.
fn dependency_paths(manifest: &Value) -> Vec<&str> {
    let (mut paths, mut tables) = (Vec::new(), vec![manifest]);
    while let Some(table) = tables.pop() {
        paths.extend(table["path"].as_str().filter(|path| !path.ends_with(".rs")));
        let entries = table.as_object().into_iter().flatten();
        tables.extend(
            entries.filter(|(key, value)| value.is_object() && *key != "metadata").map(|(_, value)| value),
        );
    }
    paths
}

/// The strings that start with `../` or `/../`, and end in a name.
fn upward_paths(text: &str) -> impl Iterator<Item = &str> {
    memchr::memmem::find_iter(text.as_bytes(), "../").filter_map(|at| {
        let is_start = text[..at].ends_with('"') || text[..at].ends_with("\"/");
        let path = text[at..].split(['"', '\n', '{', '*']).next().filter(|_| is_start)?;
        Some(path).filter(|path| !path.trim_end_matches('/').ends_with(".."))
    })
}
