//! Whether a new or lost import or file changes the globals of a program.
//!
//! A program is the closure of its imports, and any package or script in it can declare globals. Its roots are in it
//! whatever imports them. So it keeps its globals if the rest, listed as the compiler comes to it, stays the same.

use std::collections::{BTreeSet, HashSet};

use lspsteer_core::{RelPath, Snapshot};

use super::roots::{Roots, Target, is_relative};
use crate::plan::folder_of;
use crate::syntax::Visibility;
use crate::syntax::modules::Modules;
use crate::syntax::names::print;
use crate::typescript::manifests::Manifests;
use crate::typescript::tsconfig::{InSnapshot, Tsconfig};

/// What following imports from some files has come to.
#[derive(Default)]
struct Loaded {
    /// Hashes of what may declare globals, in order.
    unknown: Vec<u64>,
    modules: BTreeSet<usize>,
}

struct Loader<'a> {
    modules: &'a Modules<'a>,
    manifests: &'a Manifests,
    roots: &'a Roots<'a>,
    /// Whether to follow an import into this module.
    is_followed: &'a dyn Fn(&Snapshot, &RelPath) -> bool,
}

pub(super) fn entering(modules: &Modules<'_>, relinked: &[usize]) -> Option<Vec<usize>> {
    let snapshot = modules.snapshots[1];
    let manifests = Manifests::read(snapshot);
    let mut configs = InSnapshot { snapshot, manifests: &manifests }.all_configs();
    configs.retain(|config| !config.is_solution());
    let programs: Vec<_> = configs.iter().map(Roots::new).collect();
    let none = Tsconfig { chain: Vec::new(), outside_bases: Vec::new() };
    let is_some_root =
        |snapshot: &Snapshot, path: &RelPath| programs.iter().any(|roots| roots.has(snapshot, path));
    let mut entering = Vec::new();
    // A module that is not a root must bring in the same as before, wherever it is imported.
    let mut compare_from = |roots: &Roots<'_>, module: usize| {
        let loader = Loader { modules, manifests: &manifests, roots, is_followed: &is_some_root };
        let [old, new] = [0, 1].map(|side| loader.load(side, vec![module]));
        entering.extend(old.modules.symmetric_difference(&new.modules));
        (old.unknown == new.unknown).then_some(())
    };
    let is_root = |roots: &Roots<'_>, module: usize| {
        let path = &modules.list[module].path;
        modules.snapshots.iter().all(|snapshot| roots.has(snapshot, path))
    };
    let importers: Vec<_> =
        relinked.iter().map(|&module| modules.graph.importers([module].into_iter())).collect();
    for roots in &programs {
        let members: Vec<_> =
            (0..modules.list.len()).filter(|&module| roots.may_have(&modules.list[module].path)).collect();
        let mut has_relinked_root = false;
        for (&module, importers) in relinked.iter().zip(&importers) {
            if is_root(roots, module) {
                has_relinked_root = true;
            } else if members.iter().any(|&member| importers[member]) {
                compare_from(roots, module)?;
            }
        }
        if has_relinked_root {
            let loader = Loader {
                modules,
                manifests: &manifests,
                roots,
                is_followed: &|snapshot, path| roots.has(snapshot, path),
            };
            let mut starts: Vec<_> = members.into_iter().filter(|&member| is_root(roots, member)).collect();
            starts.sort_by_cached_key(|&start| listing_order(&modules.list[start].path));
            let [old, new] = [0, 1].map(|side| loader.load(side, starts.clone()).unknown);
            (old == new).then_some(())?;
        }
    }
    for &module in relinked.iter().filter(|&&module| !programs.iter().any(|roots| is_root(roots, module))) {
        compare_from(&Roots::new(&none), module)?;
    }
    Some(entering)
}

impl Loader<'_> {
    /// A file comes after all that it imports.
    fn load(&self, side: usize, starts: Vec<usize>) -> Loaded {
        let (mut loaded, mut seen) = (Loaded::default(), HashSet::new());
        let mut add = |unknown: &mut Vec<u64>, item: u64| unknown.extend(seen.insert(item).then_some(item));
        // Each with the number of its imports that have been followed.
        let mut stack: Vec<_> = starts.into_iter().rev().map(|start| (start, 0)).collect();
        let snapshot = self.modules.snapshots[side];
        while let Some((index, next)) = stack.pop() {
            let module = &self.modules.list[index];
            if next == 0 && (!snapshot.contains(&module.path) || !loaded.modules.insert(index)) {
                continue;
            }
            let interface = module.sides[side].as_ref();
            let Some(import) = interface.and_then(|interface| interface.imports.as_ref()?.get(next)) else {
                if interface.is_none_or(|it| it.visibility != Visibility::Imported || it.directives.is_some())
                {
                    add(&mut loaded.unknown, print(&module.path));
                }
                continue;
            };
            stack.push((index, next + 1));
            match self.roots.target(snapshot, &module.path, &import.name) {
                Target::Nowhere => {}
                Target::Files(files) if files.iter().all(|file| (self.is_followed)(snapshot, file)) => {
                    stack.extend(
                        files.iter().filter_map(|file| self.modules.find(file)).map(|found| (found, 0)),
                    );
                }
                target => {
                    let files = if let Target::Files(files) = target { files } else { Vec::new() };
                    let origin = self.origin(&module.path, &import.name);
                    add(&mut loaded.unknown, print((import.form, &import.name, origin, files)));
                }
            }
        }
        loaded
    }

    /// All of an importer that decides what an import means.
    fn origin<'a>(&self, importer: &'a RelPath, import: &str) -> (Option<RelPath>, Option<&'a str>) {
        let mut folders = folder_of(importer).ancestors();
        let folder =
            folders.find(|folder| is_relative(import) || self.manifests.by_folder.contains_key(folder));
        (folder, importer.extension().get(..1).filter(|format| matches!(*format, "c" | "m")))
    }
}

/// The compiler lists a folder's files before its folders.
fn listing_order(path: &RelPath) -> Vec<(bool, String)> {
    let mut names: Vec<_> = path.as_str().split('/').map(|name| (true, name.to_owned())).collect();
    names.last_mut().into_iter().for_each(|(is_folder, _)| *is_folder = false);
    names
}
