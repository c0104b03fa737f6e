//! A toy ecosystem for tests of the engine. Its checkers run in this process.
//!
//! Each top folder with `.toy` files has two units: a type checker with a server and a judge, and a linter that
//! is only a judge. The server has the faults of real ones: it never rereads a file that the scan does not list,
//! and it reports no error that has no file.

mod checkers;
pub mod language;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lspsteer_config::Settings;
use lspsteer_core::{ContentHash, Gap, GapKind, Problem, RelPath, Snapshot};
use lspsteer_os::Command;

use self::checkers::{Kind, ToyProgram};
use crate::{Capabilities, Ecosystem, Ecosystems, Host, Launch, Role, Subproject, Unaffected, Unit};

/// Clones share their `Controls`.
#[derive(Clone, Default)]
pub struct Toy(Arc<Mutex<Controls>>);

/// What a test sets, and what it can observe.
#[derive(Default)]
pub struct Controls {
    /// So many of the server's next answers are a crash.
    pub server_crashes: u32,
    /// So many of its next answers leave a file out.
    pub server_skips: u32,
    pub judge_crashes: u32,
    pub is_server_missing: bool,
    pub is_judge_missing: bool,
    /// Early cutoff forgets the importers of a changed declaration.
    pub is_cutoff_wrong: bool,
    /// The server finds this file wrong, and the judge does not.
    pub false_error_in: Option<RelPath>,
    pub judge_time: Duration,
    pub server_time: Duration,
    /// Each checker that was started, as `NAME in FOLDER`, with ` (shadow)` after it if it saw a baseline.
    pub starts: Vec<String>,
    pub server_answers: u32,
    /// How many judges are at work now, and the most that ever were.
    pub at_work: u32,
    pub most_at_work: u32,
}

struct ToyFolder {
    toy: Toy,
    folder: RelPath,
    is_linter: bool,
}

impl Toy {
    pub fn controls(&self) -> MutexGuard<'_, Controls> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ecosystems for Toy {
    fn configure(&self, _settings: &Settings) -> Result<Vec<Arc<dyn Ecosystem>>, Problem> {
        Ok(vec![Arc::new(self.clone())])
    }
}

impl Ecosystem for Toy {
    fn language(&self) -> &str {
        "toy"
    }

    fn checker_names(&self) -> Vec<String> {
        [Kind::Server, Kind::Judge, Kind::Linter].map(|kind| kind.name().to_owned()).into()
    }

    fn plan(&self, snapshot: &Snapshot) -> Vec<Unit> {
        let mut folders: BTreeMap<RelPath, Vec<RelPath>> = BTreeMap::new();
        for path in snapshot.files().keys().filter(|path| is_toy(path)) {
            let top = path.as_str().split_once('/').and_then(|(top, _)| RelPath::new(top));
            folders.entry(top.unwrap_or_else(RelPath::root)).or_default().push(path.clone());
        }
        let units = folders.iter().flat_map(|(folder, files)| {
            ["toy", "lint"].map(|checker| Unit {
                language: "toy".to_owned(),
                checker: checker.to_owned(),
                folder: folder.clone(),
                files: files[..].into(),
                subproject: Arc::new(ToyFolder {
                    toy: self.clone(),
                    folder: folder.clone(),
                    is_linter: checker == "lint",
                }),
            })
        });
        units.collect()
    }

    fn shapes_plan(&self, _path: &RelPath) -> bool {
        false
    }

    fn keeps_text(&self, path: &RelPath) -> bool {
        is_toy(path)
    }
}

impl Subproject for ToyFolder {
    fn is_source(&self, path: &RelPath) -> bool {
        is_toy(path)
    }

    fn always_reads(&self, path: &RelPath) -> bool {
        is_toy(path) && path.is_in(&self.folder)
    }

    fn may_read(&self, path: &RelPath) -> bool {
        if self.is_linter { self.always_reads(path) } else { is_toy(path) }
    }

    fn locate(&self, unit: &Unit, role: Role, _host: &Host<'_>) -> Option<Result<Launch, Gap>> {
        let controls = self.toy.controls();
        let (kind, is_missing) = match (role, self.is_linter) {
            (Role::Judge, true) => (Kind::Linter, false),
            (Role::Judge, false) => (Kind::Judge, controls.is_judge_missing),
            (Role::Server | Role::Navigator, false) => (Kind::Server, controls.is_server_missing),
            (Role::Server | Role::Navigator, true) => return None,
        };
        let name = kind.name();
        if is_missing {
            return Some(Err(Gap::new(
                GapKind::NotInstalled,
                format!("{name} is not installed"),
                "install it",
            )));
        }
        let of_server = Capabilities { takes_unsaved_text: true, ..Capabilities::default() };
        let of_batch = Capabilities { uses_one_core: kind == Kind::Judge, ..Capabilities::BATCH };
        Some(Ok(Launch {
            name: name.to_owned(),
            command: Command { program: name.into(), ..Command::default() },
            interpreter: None,
            identity: ContentHash::of(name.as_bytes()),
            memory_mb: None,
            capabilities: if kind == Kind::Server { of_server } else { of_batch },
            checker: "toy".into(),
            remarks: Vec::new(),
            program: Arc::new(ToyProgram { toy: self.toy.clone(), unit: unit.clone(), kind }),
        }))
    }

    /// As in TypeScript, a file or an import that comes or goes reaches everything.
    fn unaffected(&self, unit: &Unit, old: &Snapshot, new: &Snapshot, changed: &[RelPath]) -> Unaffected {
        let mut redeclared = BTreeSet::new();
        for path in changed {
            let Some((before, after)) = old.text(path).zip(new.text(path)) else { return Unaffected::new() };
            let imports = |text| language::imports(text).collect::<BTreeSet<_>>();
            if imports(before) != imports(after) {
                return Unaffected::new();
            }
            if language::declarations(before).ne(language::declarations(after))
                && !self.toy.controls().is_cutoff_wrong
            {
                redeclared.insert(path.as_str());
            }
        }
        let is_unaffected = |path: &&RelPath| {
            new.text(path)
                .is_some_and(|text| !language::imports(text).any(|import| redeclared.contains(import)))
        };
        unit.files.iter().filter(is_unaffected).cloned().collect()
    }

    fn is_beyond_server(&self, old: &Snapshot, new: &Snapshot, changed: &[RelPath]) -> bool {
        let has_global =
            |snapshot: &Snapshot, path| snapshot.text(path).is_some_and(|text| language::has_global(text));
        changed.iter().any(|path| has_global(old, path) != has_global(new, path))
    }
}

fn is_toy(path: &RelPath) -> bool {
    path.extension() == "toy"
}
