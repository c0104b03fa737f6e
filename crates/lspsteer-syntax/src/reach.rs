//! Early cutoff: the files that a change can affect. Throughout, `None` means all of them.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use lspsteer_core::{Content, Dialect, RelPath, Snapshot};

use crate::graph::{Graph, Key, Name};
use crate::source::Grammar;
use crate::{Interface, Syntax, python, typescript};

/// A file in the import graph. It has no interface if it is deleted, unreadable or in another language.
struct Module<'a> {
    path: &'a RelPath,
    interface: Option<Arc<Interface>>,
}

pub(crate) fn reach(
    syntax: &Syntax,
    dialect: Dialect,
    old: &Snapshot,
    new: &Snapshot,
    changed: &[RelPath],
    files: &[RelPath],
) -> Option<BTreeSet<RelPath>> {
    if !changed.iter().all(|path| is_source(dialect, path)) {
        return None;
    }
    let mut seeds = HashSet::new();
    for path in changed.iter().filter(|path| old.hash(path) != new.hash(path)) {
        if is_seen_by_importers(syntax, dialect, old, new, path)? {
            seeds.insert(path);
        }
    }
    let mut reached: HashSet<&RelPath> = changed.iter().collect();
    if !seeds.is_empty() {
        reached.extend(importers(syntax, dialect, new, &seeds, files)?);
    }
    Some(files.iter().filter(|path| reached.contains(path)).cloned().collect())
}

fn is_source(dialect: Dialect, path: &RelPath) -> bool {
    Grammar::of(path).is_some_and(|grammar| grammar.dialect() == dialect)
}

fn is_seen_by_importers(
    syntax: &Syntax,
    dialect: Dialect,
    old: &Snapshot,
    new: &Snapshot,
    path: &RelPath,
) -> Option<bool> {
    // TypeScript's program is the closure of its imports, and any file or package in it can declare
    // globals. So a file or an import that comes or goes can change every file.
    if !old.contains(path) || !new.contains(path) {
        return (dialect == Dialect::Python && python::is_plain_submodule(old, new, path)).then_some(true);
    }
    let (before, after) = (syntax.interface(old, path)?, syntax.interface(new, path)?);
    if before.fingerprint == after.fingerprint {
        return Some(false);
    }
    let keeps_program = dialect == Dialect::Python || before.dependencies == after.dependencies;
    (keeps_program && !before.is_global && !after.is_global).then_some(true)
}

/// The new snapshot's imports are enough: a file whose imports changed is a seed itself.
fn importers<'a>(
    syntax: &Syntax,
    dialect: Dialect,
    snapshot: &'a Snapshot,
    seeds: &HashSet<&'a RelPath>,
    files: &'a [RelPath],
) -> Option<Vec<&'a RelPath>> {
    syntax.interfaces.make_room(snapshot.files().len());
    // Sources beyond `files` count too, since an import can pass through them.
    let sources = snapshot.files().keys().filter(|path| is_source(dialect, path));
    let foreign = files.iter().filter(|path| !is_source(dialect, path));
    let deleted: BTreeSet<_> = seeds.iter().copied().filter(|path| !snapshot.contains(path)).collect();
    let modules: Vec<_> = sources
        .map(|path| Module { path, interface: syntax.interface(snapshot, path) })
        .chain(foreign.chain(deleted).map(|path| Module { path, interface: None }))
        .collect();
    let graph = syntax.graphs.get_or_make(shape(dialect, snapshot, &modules), || {
        graph(dialect, snapshot, &modules).map(Arc::new)
    })?;
    let reached = graph.importers((0..modules.len()).filter(|&index| seeds.contains(modules[index].path)));
    let reached = modules.iter().zip(reached).filter_map(|(module, is_reached)| is_reached.then_some(module));
    reached.map(|module| (!is_global(dialect, snapshot, module)).then_some(module.path)).collect()
}

fn is_global(dialect: Dialect, snapshot: &Snapshot, module: &Module<'_>) -> bool {
    match (dialect, &module.interface) {
        (Dialect::Python, _) => python::is_global(snapshot, module.path),
        // The compiler imports these by itself.
        (_, Some(interface)) => {
            interface.is_global
                || ["jsx-runtime", "jsx-dev-runtime", "tslib"]
                    .iter()
                    .any(|name| module.path.as_str().contains(name))
        }
        (_, None) => {
            is_source(dialect, module.path)
                || snapshot.text(module.path).is_none_or(|text| text.contains("declare "))
        }
    }
}

/// A hash of all that the graph is built from. Most edits leave it as it was.
fn shape(dialect: Dialect, snapshot: &Snapshot, modules: &[Module<'_>]) -> u64 {
    let mut hasher = DefaultHasher::new();
    dialect.hash(&mut hasher);
    for Module { path, interface } in modules {
        (path, interface.as_ref().map(|interface| (interface.dependencies, interface.is_global)))
            .hash(&mut hasher);
    }
    for (path, entry) in snapshot.files() {
        let content = (dialect == Dialect::TypeScript && typescript::is_config(path)).then_some(entry.hash);
        (path, content, entry.is_generated, matches!(entry.content, Content::Link(_))).hash(&mut hasher);
    }
    hasher.finish()
}

fn graph(dialect: Dialect, snapshot: &Snapshot, modules: &[Module<'_>]) -> Option<Graph> {
    Some(match dialect {
        Dialect::TypeScript => {
            let rules = typescript::Modules::new(snapshot)?;
            connect(
                modules,
                typescript::offers,
                |_, offers| rules.is_published(offers),
                |offered, path, interface| {
                    Some(rules.wants(
                        snapshot,
                        offered,
                        path,
                        interface.imports.as_ref()?,
                        interface.is_global,
                    ))
                },
            )
        }
        Dialect::Python => {
            let rules = python::Modules::new(snapshot);
            connect(
                modules,
                python::offers,
                |path, _| rules.is_published(path),
                |offered, path, interface| Some(rules.wants(offered, path, interface.imports.as_ref()?)),
            )
        }
    })
}

fn connect(
    modules: &[Module<'_>],
    offers: impl Fn(&RelPath) -> Vec<Key>,
    is_published: impl Fn(&RelPath, &[Key]) -> bool,
    wants: impl Fn(&HashSet<Key>, &RelPath, &Interface) -> Option<Vec<Key>>,
) -> Graph {
    let offers_of = |module: &Module<'_>| {
        let mut keys = offers(module.path);
        keys.extend(is_published(module.path, &keys).then(|| Name::Published.key()));
        keys
    };
    let offers: Vec<_> = modules.iter().map(offers_of).collect();
    let offered = offers.iter().flatten().copied().collect();
    let wants_of = |module: &Module<'_>| {
        let known = module.interface.as_ref().and_then(|interface| wants(&offered, module.path, interface));
        known.unwrap_or_else(|| vec![Name::ANYTHING.key()])
    };
    Graph::new(offers, modules.iter().map(wants_of))
}
