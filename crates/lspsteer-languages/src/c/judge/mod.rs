//! The judge of C and C++: the commands of the compilation database, run with the project's own compilers.

mod cache;
mod compiler;
mod database;
mod diagnostics;
mod options;
mod output;
mod paths;
mod translation;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use futures_util::{StreamExt, stream};
use lspsteer_checker::{Inputs, Launch, Report, Unit, async_trait};
use lspsteer_core::{ContentHash, Gap, GapKind, Observation, RelPath};
use lspsteer_os::Command;

pub(crate) use self::cache::Cache;
use self::cache::{Disk, stamp};
use self::compiler::Compiler;
use self::database::Entry;
pub(crate) use self::database::named_files;
use self::options::Options;
use self::paths::{Roots, read_lossy};
use self::translation::{Outcome, Translation};
use crate::generic::batch::{self, Batch, Diagnostics, Extent, Run};

const NAME: &str = "cc";
const SEARCH_VARIABLES: [&str; 5] =
    ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "OBJC_INCLUDE_PATH", "SDKROOT"];

struct CompileCommands {
    /// As the project spells it.
    database: Utf8PathBuf,
    environment: BTreeMap<String, String>,
    cache: Arc<Cache>,
}

/// What became of one entry.
struct Compiled {
    source: Utf8PathBuf,
    /// Without the system's headers.
    inputs: Vec<Utf8PathBuf>,
    outcome: Result<Arc<Outcome>, Gap>,
}

pub(crate) fn locate(
    unit: &Unit,
    root: &Utf8Path,
    database: Utf8PathBuf,
    mut environment: BTreeMap<String, String>,
    cache: Arc<Cache>,
) -> Result<Launch, Gap> {
    // These make a compiler write a file.
    environment.retain(|name, _| {
        !name.ends_with("_DEPENDENCIES") && name != "DEPENDENCIES_OUTPUT" && !name.starts_with("CC_")
    });
    // Messages are read in English. `cc` may be a link to ccache, whose folder may be in the project.
    environment
        .extend([("LC_ALL", "C"), ("CCACHE_DISABLE", "1")].map(|(name, value)| (name.into(), value.into())));
    let judge = CompileCommands { database, environment, cache };
    let entries = judge.entries(unit, &Roots { live: root, workspace: root })?;
    let by_word: BTreeMap<_, _> = entries.iter().map(|entry| (entry.words.first(), entry)).collect();
    let programs: Vec<_> =
        by_word.values().map(|entry| compiler::program(entry, &judge.environment)).collect();
    let found: Vec<_> = programs.iter().flatten().map(|program| (program, stamp(program))).collect();
    if let (None, Some(Err(gap))) = (found.first(), programs.first()) {
        return Err(gap.clone());
    }
    let search = SEARCH_VARIABLES.map(|name| judge.environment.get(name));
    let identity = ContentHash::of(format!("{NAME} {} {found:?} {search:?}", judge.database).as_bytes());
    let program = found.first().map_or(NAME.into(), |&(program, _)| program.clone());
    let command = Command {
        program,
        environment: judge.environment.clone(),
        folder: root.to_owned(),
        ..Command::default()
    };
    Ok(batch::launch(NAME, unit, command, identity, judge))
}

#[async_trait]
impl Batch for CompileCommands {
    async fn check(&self, run: &Run<'_>) -> Result<Report, Gap> {
        let roots = Roots::of(run.workspace);
        let disk = Disk::new(roots, run.snapshot);
        let (entries, absent): (Vec<_>, Vec<_>) = self
            .entries(run.unit, &roots)?
            .into_iter()
            .partition(|entry| roots.in_workspace(&entry.source).is_file());
        let mut compilers = BTreeMap::new();
        let mut programs = Vec::new();
        for entry in &entries {
            let program = compiler::program(entry, &self.environment);
            if let Ok(program) = &program
                && !compilers.contains_key(program)
            {
                let (environment, folder) = (self.environment.clone(), run.workspace.private.clone());
                let command = Command { program: program.clone(), environment, folder, ..Command::default() };
                compilers.insert(program.clone(), Compiler::identify(run, command).await);
            }
            programs.push(program);
        }
        let compile = |(entry, program): (_, &Result<Utf8PathBuf, Gap>)| {
            let compiler =
                program.as_ref().and_then(|program| compilers[program].as_ref()).map_err(Gap::clone);
            self.compile(run, &disk, entry, compiler)
        };
        let pending: Vec<_> = entries.iter().zip(&programs).map(compile).collect();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut compiled: Vec<_> = stream::iter(pending).buffer_unordered(cores).collect().await;
        compiled.sort_by(|one, other| one.source.cmp(&other.source));

        let inputs = compiled.iter().all(|one| one.outcome.is_ok()).then(|| {
            let read = compiled.iter().flat_map(|one| &one.inputs);
            let files = read.chain(absent.iter().map(|entry| &entry.source)).chain([&self.database]);
            Inputs { files: files.map(|path| roots.in_workspace(path)).collect(), folders: BTreeSet::new() }
        });
        Ok(report(run, &compiled, inputs))
    }
}

impl CompileCommands {
    fn entries(&self, unit: &Unit, roots: &Roots<'_>) -> Result<Vec<Entry>, Gap> {
        let unusable = |cause| database::unusable(&self.database, cause);
        // A baseline from before there was a database borrows today's.
        let text = read_lossy(&roots.in_workspace(&self.database))
            .or_else(|| read_lossy(&self.database))
            .ok_or_else(|| unusable("cannot be read"))?;
        if self.database.extension() == Some("json") {
            let entries = database::commands(&self.database, &text, roots)?;
            let is_ours = entries.iter().any(|entry| entry.source.starts_with(roots.live));
            return if is_ours { Ok(entries) } else { Err(unusable("names no file of this project")) };
        }
        let choose = |names: [&'static str; 3]| {
            names
                .into_iter()
                .find(|name| compiler::on_path(name, &self.environment).is_some())
                .unwrap_or(names[0])
        };
        let (c, cpp) = (choose(["cc", "gcc", "clang"]), choose(["c++", "g++", "clang"]));
        let entry = |file: &RelPath| {
            let compiler = match file.extension() {
                "c" | "m" => c,
                "cc" | "cpp" | "cxx" | "c++" | "C" | "mm" => cpp,
                _ => return None,
            };
            Some(database::with_flags(&self.database, &text, compiler, file.to_absolute(roots.live)))
        };
        let entries: Vec<_> = unit.files.iter().filter_map(entry).collect();
        if entries.is_empty() {
            let reason = "there are only headers, and the compiler judges those through a source";
            return Err(Gap::new(
                GapKind::Setup,
                reason,
                "install clangd, or add a source that includes them",
            ));
        }
        Ok(entries)
    }

    async fn compile(
        &self,
        run: &Run<'_>,
        disk: &Disk<'_>,
        entry: &Entry,
        compiler: Result<&Compiler, Gap>,
    ) -> Compiled {
        // A long row of answers from the cache must not hold up the daemon's other work.
        tokio::task::yield_now().await;
        let roots = Roots::of(run.workspace);
        let mut inputs = Vec::new();
        let outcome = async {
            let compiler = compiler?;
            let options = Options::of(entry, entry.arguments(&roots, &mut inputs)?, &roots);
            let translation = Translation { run, compiler, entry, options: &options };
            let identity = translation.identity();
            let outcome = match self.cache.find(identity, disk) {
                Some(known) => known,
                None => {
                    let outcome = Arc::new(translation.compile(&self.cache).await?);
                    // These may have read more than they say.
                    if !outcome.has_stopped_early && !translation.is_assembly() {
                        self.cache.keep(identity, &outcome, disk);
                    }
                    outcome
                }
            };
            let is_the_systems = |path: &Utf8Path| {
                let mut folders = compiler.system_folders.iter().chain(&options.sysroot);
                !path.starts_with(roots.live) && folders.any(|folder| path.starts_with(folder))
            };
            let own = outcome.read.iter().filter(|path| !is_the_systems(path));
            inputs.extend(own.chain(&outcome.looked_for).map(|path| path.to_path_buf()));
            Ok(outcome)
        }
        .await;
        Compiled { source: entry.source.clone(), inputs, outcome }
    }
}

/// A header is judged through the sources that include it.
fn report(run: &Run<'_>, compiled: &[Compiled], inputs: Option<Inputs>) -> Report {
    let live = &run.workspace.live_root;
    let masked = Gap::new(
        GapKind::Masked,
        "the compiler stopped at a fatal error, such as a missing header",
        "fix that error, or install or generate the header",
    );
    let mut diagnostics = Diagnostics::default();
    let (mut whole, mut partly_read, mut unfinished) = (BTreeSet::new(), BTreeSet::new(), BTreeMap::new());
    for Compiled { source, outcome, inputs } in compiled {
        let gap = match outcome {
            Ok(outcome) => {
                for (path, diagnostic) in &outcome.diagnostics {
                    run.add(&mut diagnostics, Some(path), diagnostic.clone());
                }
                let read = if outcome.has_stopped_early { &mut partly_read } else { &mut whole };
                read.extend(inputs.iter().map(Utf8PathBuf::as_path));
                outcome.has_stopped_early.then_some(&masked)
            }
            Err(gap) => Some(gap),
        };
        unfinished.extend(gap.map(|gap| (source.as_path(), gap)));
    }
    // The server can stand in for a command on C or C++, and then it must be asked about the headers too.
    let is_plain =
        |one: &&Compiled| RelPath::below(live, &one.source).is_none_or(|file| run.unit.is_source(&file));
    let failure = compiled.iter().filter(is_plain).find_map(|one| one.outcome.as_ref().err());
    let mut report = run.report(diagnostics, inputs, |file| {
        let path = file.to_absolute(live);
        match unfinished.get(path.as_path()) {
            Some(&gap) => Extent::Partial(gap.clone()),
            None if whole.contains(path.as_path()) => Extent::Whole,
            None if partly_read.contains(path.as_path()) => Extent::Partial(masked.clone()),
            // A command that failed may have included it.
            None => failure.map_or(Extent::Outside, |gap| Extent::Partial(gap.clone())),
        }
    });
    // A source of any kind that the database names is owed an answer. Asking again may mend a failure.
    for (source, gap) in unfinished {
        if let Some(file) = RelPath::below(live, source).filter(|_| gap.kind != GapKind::Masked) {
            report.files.insert(file, Observation::Missing(gap.clone()));
        }
    }
    report
}
