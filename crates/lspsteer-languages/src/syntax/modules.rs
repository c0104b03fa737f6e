//! The sources of two snapshots side by side, and who may import whom in either.

use std::cell::OnceCell;
use std::sync::Arc;

use lspsteer_core::{Content, RelPath, Snapshot};

use super::graph::{Graph, Name};
use super::names::{Place, print};
use super::usage::Usage;
use super::{Import, Interface, Linker, Resolver, Syntax, Visibility};

pub(crate) struct Modules<'a> {
    /// The old one, then the new one.
    pub(crate) snapshots: [&'a Snapshot; 2],
    /// In path order. Sources beyond a unit's count too, since an import can pass through them.
    pub(crate) list: Vec<Module>,
    pub(crate) graph: Arc<Graph>,
    usage: OnceCell<Usage>,
}

pub(crate) struct Module {
    pub(crate) path: RelPath,
    /// In the old snapshot and in the new one. `None` where it is absent, unreadable or too large.
    pub(crate) sides: [Option<Arc<Interface>>; 2],
    /// It exists on a side where it has no interface.
    is_unread: bool,
}

impl<'a> Modules<'a> {
    /// `changed` holds each source that differs. `None` if any import may mean any file.
    pub(super) fn new(
        syntax: &Syntax,
        linker: &dyn Linker,
        snapshots @ [old, new]: [&'a Snapshot; 2],
        changed: &[RelPath],
    ) -> Option<Self> {
        syntax.interfaces.make_room(new.files().len());
        let same =
            new.files().keys().filter(|path| syntax.is_source(path) && changed.binary_search(path).is_err());
        let same = same.map(|path| {
            let interface = syntax.interface(new, path);
            Module {
                path: path.clone(),
                is_unread: interface.is_none(),
                sides: [interface.clone(), interface],
            }
        });
        let changed = changed.iter().map(|path| {
            let sides = snapshots.map(|snapshot| syntax.interface(snapshot, path));
            let is_unread = [old, new]
                .iter()
                .zip(&sides)
                .any(|(snapshot, side)| snapshot.contains(path) && side.is_none());
            Module { path: path.clone(), sides, is_unread }
        });
        let mut list: Vec<_> = same.chain(changed).collect();
        list.sort_by(|one, other| one.path.cmp(&other.path));
        let graph = syntax.graphs.get_or_make(shape(linker, new, &list), || {
            Some(Arc::new(connect(&*linker.resolver(new)?, &list)))
        })?;
        Some(Self { snapshots, list, graph, usage: OnceCell::new() })
    }

    pub(super) fn usage(&self) -> &Usage {
        self.usage.get_or_init(|| Usage::of(self))
    }

    pub(crate) fn find(&self, path: &RelPath) -> Option<usize> {
        self.list.binary_search_by(|module| module.path.cmp(path)).ok()
    }
}

impl Module {
    /// One for a file that is the same on both sides.
    pub(super) fn interfaces(&self) -> impl Iterator<Item = &Interface> {
        let is_same = matches!(&self.sides, [Some(old), Some(new)] if Arc::ptr_eq(old, new));
        self.sides.iter().skip(usize::from(is_same)).flatten().map(|interface| &**interface)
    }

    /// The widest of its sides. `None` if it is not known.
    pub(crate) fn known_visibility(&self) -> Option<Visibility> {
        (!self.is_unread)
            .then(|| self.interfaces().map(|interface| interface.visibility).max().unwrap_or_default())
    }

    pub(super) fn visibility(&self) -> Visibility {
        self.known_visibility().unwrap_or_default()
    }

    /// Those of both sides, each once. `None` if they are not all known.
    pub(super) fn imports(&self) -> Option<Vec<&str>> {
        let lists: Vec<_> =
            self.interfaces().map(|interface| interface.imports.as_deref()).collect::<Option<_>>()?;
        let mut names: Vec<_> = lists.into_iter().flatten().map(|Import { name, .. }| &**name).collect();
        names.sort_unstable();
        names.dedup();
        (!self.is_unread).then_some(names)
    }
}

/// A hash of all that the graph is built from. Most edits leave it as it was.
fn shape(linker: &dyn Linker, snapshot: &Snapshot, modules: &[Module]) -> u64 {
    let modules =
        modules.iter().map(|module| print((&module.path, module.imports(), module.known_visibility())));
    let files = snapshot.files().iter().map(|(path, entry)| {
        let content = linker.shapes_resolution(path).then_some(entry.hash);
        print((path, content, entry.is_generated, matches!(entry.content, Content::Link(_))))
    });
    modules.chain(files).fold(linker.identity(), |shape, next| print((shape, next)))
}

fn connect(resolver: &dyn Resolver, modules: &[Module]) -> Graph {
    let offers: Vec<_> =
        modules.iter().map(|module| resolver.offers(&module.path, module.known_visibility())).collect();
    let offered = offers.iter().flatten().copied().collect();
    let wants_of = |module: &Module| {
        let Some(imports) = module.imports() else { return vec![(Name::ANYTHING.key(), Place::ALL)] };
        let wants = imports.iter().flat_map(|import| {
            let place = if resolver.hides_uses(&module.path) { Place::ALL } else { Place::import(import) };
            resolver.wants(&offered, &module.path, import).into_iter().map(move |key| (key, place))
        });
        let implied = resolver.implied_wants(&module.path, module.visibility());
        wants.chain(implied.into_iter().map(|key| (key, Place::ALL))).collect()
    };
    Graph::new(offers, modules.iter().map(wants_of))
}
