//! Splits a snapshot into units: one language in one subproject. Pure; it reads only the snapshot.

pub(crate) mod commands;
pub(crate) mod config;
mod layout;
mod packages;
mod pre_commit;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lspsteer_checker::{Subproject, Unit};
use lspsteer_core::{Content, RelPath, Snapshot};

pub(crate) use layout::{Layout, reads_by_layout};
pub(crate) use packages::PackageFolders;

use crate::catalog::Definition;

/// The files of one language.
#[derive(Default)]
pub(crate) struct Members<'a> {
    pub(crate) sources: Vec<&'a RelPath>,
    /// Configs and markers.
    pub(crate) landmarks: Vec<&'a RelPath>,
    /// Every file that could be a config.
    pub(crate) others: Vec<&'a RelPath>,
}

/// A subproject before it has its files.
#[derive(Default)]
pub(crate) struct Draft<Setup> {
    /// The folder that the server runs in, if that is not the subproject's.
    pub(crate) workspace: Option<RelPath>,
    pub(crate) configs: BTreeSet<RelPath>,
    pub(crate) ignores_data: bool,
    pub(crate) skips_hidden: bool,
    /// It is a unit even with no sources.
    pub(crate) is_needed_empty: bool,
    /// What only its ecosystem knows.
    pub(crate) setup: Setup,
}

/// By folder. The root has one whether or not it is named here.
pub(crate) type Drafts<Setup> = BTreeMap<RelPath, Draft<Setup>>;

impl Definition {
    /// Empty if the language has no sources and no configs.
    pub(crate) fn members<'a>(&self, snapshot: &'a Snapshot) -> Members<'a> {
        let language = &self.language;
        let files = || {
            let files =
                snapshot.files().iter().filter(|(_, entry)| !matches!(entry.content, Content::Link(_)));
            files.map(|(path, _)| path)
        };
        let sources: Vec<_> =
            files().filter(|path| language.is_source(path) && !is_in_node_modules(path)).collect();
        if sources.is_empty() && !files().any(|path| language.configs.matches(path)) {
            return Members::default();
        }
        // Some markers are sources, such as `svelte.config.js`.
        let could_be_config = |path: &RelPath| {
            !self.catalog.extensions.contains(path.extension()) || path.as_str().contains(".config.")
        };
        let others: Vec<_> =
            files().filter(|path| could_be_config(path) && !is_in_node_modules(path)).collect();
        let is_landmark = |path: &&RelPath| language.configs.matches(path) || language.markers.matches(path);
        Members { sources, landmarks: others.iter().copied().filter(is_landmark).collect(), others }
    }

    /// A file belongs to the nearest folder with a marker, or else to the root.
    pub(crate) fn marked(&self, members: &Members<'_>) -> Drafts<()> {
        let mut drafts = Drafts::new();
        for &path in &members.landmarks {
            if let Some(folder) = self.language.markers.folder_of(path).and_then(RelPath::new) {
                let configs = &mut drafts.entry(folder).or_default().configs;
                configs.extend(self.language.configs.matches(path).then(|| path.clone()));
            }
        }
        drafts
    }

    /// Gives each source to the nearest draft. `finish` gets a unit's layout, setup and sources.
    pub(crate) fn units<Setup: Default, Finished: Subproject + 'static>(
        &self,
        snapshot: &Snapshot,
        members: &Members<'_>,
        mut drafts: Drafts<Setup>,
        finish: impl Fn(Layout, Setup, &[RelPath]) -> Finished,
    ) -> Vec<Unit> {
        drafts.entry(RelPath::root()).or_default();
        let mut files: BTreeMap<RelPath, Vec<RelPath>> = BTreeMap::new();
        for &source in &members.sources {
            files.entry(enclosing(&drafts, source)).or_default().push(source.clone());
        }
        let folders: Arc<BTreeSet<_>> = Arc::new(drafts.keys().cloned().collect());
        let mut claimed = BTreeSet::new();
        let mut units = Vec::new();
        for (folder, draft) in drafts {
            let layout = Layout {
                definition: self.clone(),
                workspace: draft.workspace.unwrap_or_else(|| folder.clone()),
                folder: folder.clone(),
                configs: draft.configs,
                ignores_data: draft.ignores_data,
                skips_hidden: draft.skips_hidden,
                packages: Vec::new(),
                subproject_folders: folders.clone(),
            };
            let mut files = files.remove(&folder).unwrap_or_default();
            files.retain(|source| !layout.skips(source));
            if files.is_empty() && !draft.is_needed_empty {
                continue;
            }
            let configs = layout.configs.iter().filter(|config| snapshot.contains(config));
            let configs: Vec<_> = configs.filter(|&config| claimed.insert(config.clone())).cloned().collect();
            let subproject = Arc::new(finish(layout, draft.setup, &files));
            files.extend(configs);
            files.sort();
            let name = &self.language.name;
            units.push(Unit {
                language: name.clone(),
                checker: name.clone(),
                folder,
                files: files.into(),
                subproject,
            });
        }
        units
    }
}

/// The files of `folder` that git tracks, or would.
pub(crate) fn own_files<'a>(
    snapshot: &'a Snapshot,
    folder: &'a RelPath,
) -> impl Iterator<Item = &'a RelPath> {
    files_in(snapshot, folder).filter(|path| !snapshot.is_generated(path))
}

/// The file at `path`, or those below it.
pub(crate) fn files_in<'a>(snapshot: &'a Snapshot, path: &'a RelPath) -> impl Iterator<Item = &'a RelPath> {
    let from_there = snapshot.files().range(path.clone()..).map(|(file, _)| file);
    from_there.take_while(|file| file.as_str().starts_with(path.as_str())).filter(|file| file.is_in(path))
}

pub(crate) fn is_in_node_modules(path: &RelPath) -> bool {
    path.as_str().starts_with("node_modules/") || path.as_str().contains("/node_modules/")
}

/// The folder of the nearest subproject above `path`, or else the root.
pub(crate) fn enclosing<Setup>(subprojects: &Drafts<Setup>, path: &RelPath) -> RelPath {
    let nearest = folders_above(path).find_map(|folder| subprojects.get_key_value(folder));
    nearest.map_or_else(RelPath::root, |(folder, _)| folder.clone())
}

/// Nearest first, and without the root. Unlike `RelPath::ancestors`, it allocates nothing.
fn folders_above(path: &RelPath) -> impl Iterator<Item = &str> {
    let path = path.as_str();
    path.rmatch_indices('/').map(|(at, _)| &path[..at])
}

/// `path` as an argument of a command that runs in `folder`. `None` if it is not in there.
pub(crate) fn as_argument(folder: &RelPath, path: &RelPath) -> Option<String> {
    path.is_in(folder).then(|| format!("./{}", below(folder, path)))
}

/// What follows `folder` in a path that is in it.
fn below<'a>(folder: &RelPath, path: &'a RelPath) -> &'a str {
    path.as_str()[folder.as_str().len()..].trim_start_matches('/')
}

/// The folder of a file.
pub(crate) fn folder_of(file: &RelPath) -> RelPath {
    file.parent().unwrap_or_else(RelPath::root)
}
