//! Dart and Flutter: `dart analyze` is the judge, and the analysis server that it is built on stays warm.

mod analyzer;
mod finding;
mod judge;
mod options;
mod packages;

use std::sync::Arc;

use lspsteer_checker::{Ecosystem, Host, Launch, Readiness, Role, Subproject, Unit};
use lspsteer_core::{Gap, RelPath, Snapshot};
use lspsteer_os::RealPath;

use self::finding::Strictness;
use crate::catalog::Definition;
use crate::discover::{Found, Search};
use crate::generic::Plain;
use crate::plan::{Drafts, Layout, commands, enclosing, reads_by_layout};

pub(crate) struct Dart {
    pub(crate) definition: Definition,
}

/// A package with those below it, which one analysis takes in together; or the files that are in no package.
struct DartFolder {
    layout: Arc<Layout>,
    strictness: Strictness,
}

impl Ecosystem for Dart {
    fn language(&self) -> &str {
        &self.definition.language.name
    }

    fn checker_names(&self) -> Vec<String> {
        self.definition.language.checker_names()
    }

    fn plan(&self, snapshot: &Snapshot) -> Vec<Unit> {
        let members = self.definition.members(snapshot);
        let packages = self.definition.marked(&members);
        let is_outermost =
            |folder: &&RelPath| !folder.ancestors().skip(1).any(|above| packages.contains_key(&above));
        let folders = packages.keys().filter(is_outermost).cloned().chain([RelPath::root()]);
        let mut drafts: Drafts<()> = folders.map(|folder| (folder, Default::default())).collect();
        drafts.values_mut().for_each(|draft| draft.skips_hidden = true);
        for &path in members.landmarks.iter().filter(|path| !snapshot.is_generated(path)) {
            let configs = &mut drafts.entry(enclosing(&drafts, path)).or_default().configs;
            configs.extend(options::included(snapshot, path).into_iter().chain([path.clone()]));
        }
        self.definition.units(snapshot, &members, drafts, |layout, (), _| DartFolder {
            strictness: Strictness::of(snapshot, &layout.folder),
            layout: layout.into(),
        })
    }

    fn shapes_plan(&self, path: &RelPath) -> bool {
        path.file_name() == options::OPTIONS || commands::holds_commands(path)
    }

    fn keeps_text(&self, path: &RelPath) -> bool {
        self.definition.language.reads(path) || commands::holds_commands(path)
    }

    fn keeps_ignored(&self, path: &RelPath) -> bool {
        self.definition.language.reads_ignored(path)
    }
}

impl Subproject for DartFolder {
    reads_by_layout!();

    fn locate(&self, unit: &Unit, role: Role, host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        let search = Search::new(&self.layout, host);
        let language = search.language;
        let is_own = search.catalog.profiles[&language.candidates()[0]].is_built_in("dart-analyzer");
        let found = || search.checker().map(with_sdk);
        Some(match (role, is_own) {
            (Role::Judge, true) => {
                found().and_then(|found| judge::launch(&search, unit, &found, self.strictness))
            }
            (Role::Server, true) => {
                found().and_then(|found| analyzer::launch(&search, &found, self.strictness))
            }
            (Role::Navigator, true) => {
                search.first_of(&language.question_servers).and_then(|found| search.launch(found, Plain))
            }
            (Role::Judge, false) => return None,
            (Role::Server | Role::Navigator, false) => found().and_then(|found| search.launch(found, Plain)),
        })
    }

    /// The server says nothing of the errors in configs.
    fn is_beyond_server(&self, _old: &Snapshot, _new: &Snapshot, changed: &[RelPath]) -> bool {
        !changed.iter().all(|path| self.is_source(path))
    }

    fn readiness(&self, unit: &Unit, _old: &Snapshot, new: &Snapshot, host: &Host<'_>) -> Readiness {
        Readiness { needs: packages::needs(unit, new, host.root), ..Readiness::default() }
    }
}

/// Flutter's `dart` is a script that stays the same when its SDK changes.
fn with_sdk(mut found: Found) -> Found {
    let script = found.program.real().ok();
    found.installed.extend(script.map(|script| script.with_file_name("cache/dart-sdk/version")));
    found
}
