//! Checks each config, after building the declarations of those that it refers to, as `tsc -b` does.
//!
//! `tsc -b` itself cannot be told where to write, and before 5.6 it stops at a reference's first error.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use futures_util::stream::{self, FuturesUnordered};
use futures_util::{StreamExt, TryStreamExt};
use lspsteer_checker::Parts;
use lspsteer_core::{Gap, RelPath, Snapshot};
use lspsteer_os::RealPath;

use super::compiler::{Compiler, has_crowded_line};
use super::declarations::Declarations;
use super::layout::{Layout, join};
use super::output::{Error, Printed};
use super::reuse::{self, Reuse};
use super::{Tsc, rebuilt, unwritable};
use crate::generic::batch::Run;
use crate::generic::private_copy::PrivateCopy;
use crate::syntax::names::print;
use crate::typescript::frameworks::Framework;

const MEMORY_FOR_EACH_COMPILER: u64 = 4 << 30;
const CIRCULAR_REFERENCES: u32 = 6202;
const OUTPUT_NOT_BUILT: u32 = 6305;

/// One config's result. Its paths are absolute, and the workspace's.
#[derive(Clone)]
pub(super) struct Outcome {
    pub(super) printed: Printed,
    /// The declarations of a project that it refers to are missing, so errors in its sources are left out.
    pub(super) lacks_reference: bool,
    /// The files that were built for others to read.
    pub(super) outputs: Vec<Utf8PathBuf>,
    /// Those that refer to it can be checked.
    is_built: bool,
    /// What it read among a rebuilt package's fresh declarations, as if that lay beside the sources.
    pub(super) copied_files: Vec<Utf8PathBuf>,
    /// What its build wrote. `None` if that cannot be kept.
    declarations: Option<Declarations>,
    /// A hash of what it depends on besides the snapshot: what was built before it, and what it had to build.
    pub(super) circumstances: Option<u64>,
    pub(super) is_reused: bool,
}

type Outcomes<'a> = BTreeMap<&'a RelPath, Outcome>;

struct Build<'a> {
    tsc: &'a Tsc,
    run: &'a Run<'a>,
    scratch: &'a Utf8Path,
    has_crowded_line: bool,
    reuse: Option<Reuse<'a>>,
    stand_in: Option<&'a Snapshot>,
    /// The configs that are to be built before another. `None` for one that has errors.
    layouts: BTreeMap<&'a RelPath, Option<Layout>>,
    copy: Option<PrivateCopy>,
}

/// With `stand_in`, a copy that holds this snapshot is checked in place of the workspace, and no parts are kept.
pub(super) async fn check_all<'a>(
    tsc: &'a Tsc,
    run: &Run<'_>,
    stand_in: Option<&Snapshot>,
) -> Result<(Outcomes<'a>, Option<Parts>), Gap> {
    // A run that was killed leaves its folder.
    let runs = run.workspace.private.join("runs");
    let _ = std::fs::remove_dir_all(&runs);
    std::fs::create_dir_all(&runs).map_err(unwritable)?;
    let scratch = tempfile::tempdir_in(&runs).map_err(unwritable)?;
    let made = Utf8PathBuf::try_from(scratch.path().to_owned())
        .map_err(|error| unwritable(error.into_io_error()))?;
    let real = made.real().map_err(unwritable)?;

    let (has_crowded_line, reuse) = (has_crowded_line(run), Reuse::new(&tsc.setup, run));
    let mut build = Build {
        tsc,
        run,
        scratch: &real,
        has_crowded_line,
        reuse,
        stand_in,
        layouts: BTreeMap::new(),
        copy: None,
    };
    build.prepare_copy().await?;
    let outcomes = build.check_in_order(tsc).await?;
    let parts = build.into_parts(&outcomes).await;
    Ok((outcomes, parts))
}

impl Outcome {
    pub(super) fn paths_mut(&mut self) -> impl Iterator<Item = &mut Utf8PathBuf> {
        let places = self.printed.errors.iter_mut().filter_map(|error| Some(&mut error.place.as_mut()?.0));
        places.chain(&mut self.printed.files).chain(&mut self.outputs).chain(&mut self.copied_files)
    }
}

impl<'a> Build<'a> {
    async fn check_in_order<'b>(&self, Tsc { setup, .. }: &'b Tsc) -> Result<Outcomes<'b>, Gap> {
        let (mut outcomes, mut waiting) = (Outcomes::new(), Vec::from_iter(setup.projects.keys()));
        let prerequisites: BTreeMap<_, _> =
            waiting.iter().map(|&config| (config, setup.prerequisites(config))).collect();
        let in_circles: BTreeSet<_> =
            waiting.iter().copied().filter(|config| setup.is_in_circle(config)).collect();
        let (mut running, most) = (FuturesUnordered::new(), compilers_at_once());
        loop {
            let is_ready = |config: &&RelPath| {
                in_circles.contains(config)
                    || prerequisites[config].iter().all(|other| outcomes.contains_key(other))
            };
            if let Some(index) = waiting.iter().position(is_ready).filter(|_| running.len() < most) {
                let config = waiting.remove(index);
                let before: Vec<_> =
                    prerequisites[config].iter().map(|&other| (other, outcomes.get(other))).collect();
                let has_references = before.iter().all(|(_, outcome)| outcome.is_some_and(|it| it.is_built));
                let circumstances =
                    self.circumstances(config, &before).filter(|_| !in_circles.contains(config));
                running
                    .push(async move { (config, self.outcome(config, has_references, circumstances).await) });
                continue;
            }
            let Some((config, outcome)) = running.next().await else {
                // References and dependencies can form a circle together.
                let Some(config) = waiting.pop() else { return Ok(outcomes) };
                outcomes.insert(config, self.outcome(config, false, None).await?);
                continue;
            };
            outcomes.insert(config, outcome?);
        }
    }

    /// `None` if they are not all known.
    fn circumstances(&self, config: &RelPath, before: &[(&RelPath, Option<&Outcome>)]) -> Option<u64> {
        let built = before
            .iter()
            .map(|&(other, outcome)| Some((other, outcome?.is_built, outcome?.declarations.as_ref()?.print)));
        let to_build = (self.layouts.get(config).map(Option::is_some), self.package_of(config));
        Some(print((built.collect::<Option<Vec<_>>>()?, to_build)))
    }

    async fn outcome(
        &self,
        config: &RelPath,
        has_references: bool,
        circumstances: Option<u64>,
    ) -> Result<Outcome, Gap> {
        let earlier = self.reuse.as_ref().zip(circumstances);
        let same = earlier.and_then(|(reuse, now)| reuse.outcome(config, now, &self.run.workspace.root));
        if let Some(outcome) = same
            && let Some(declarations) = outcome.declarations.clone()
        {
            if let Some(copy) = self.copy.clone() {
                blocking(move || copy.write_declarations(&declarations)).await?;
            }
            return Ok(outcome);
        }
        Ok(Outcome { circumstances, ..self.check(config, has_references).await? })
    }

    async fn into_parts(self, outcomes: &Outcomes<'_>) -> Option<Parts> {
        if outcomes.len() < 2 || self.run.workspace.is_shadow() || self.stand_in.is_some() {
            return None;
        }
        let outcomes = outcomes.iter().map(|(&config, outcome)| (config.clone(), outcome.clone())).collect();
        let layouts = self.layouts.into_iter().filter_map(|(config, layout)| Some((config.clone(), layout?)));
        let copy = (self.copy.map(|copy| copy.root).unwrap_or_default(), layouts.collect());
        let (root, snapshot) = (self.run.workspace.root.clone(), self.run.snapshot.clone());
        let earlier = self.run.earlier.map(|earlier| earlier.parts.clone());
        let parts = blocking(move || {
            let earlier = earlier.as_ref().and_then(|parts| parts.downcast_ref());
            Ok(reuse::Parts::of((&root, &snapshot), outcomes, copy, earlier))
        });
        Some(Arc::new(parts.await.ok()?))
    }

    /// Makes the copy if any config needs another's declarations.
    async fn prepare_copy(&mut self) -> Result<(), Gap> {
        let needed: BTreeSet<_> =
            self.tsc.setup.projects.keys().flat_map(|config| self.tsc.setup.needs(config)).collect();
        if needed.is_empty() && self.tsc.setup.rebuilt.is_empty() && self.stand_in.is_none() {
            return Ok(());
        }
        let (unit, original) = (self.run.unit.clone(), self.run.workspace.root.clone());
        let (top, snapshot) = (self.scratch.join("copy"), Arc::new(self.snapshot().clone()));
        let shared = snapshot.clone();
        let setup = self.tsc.setup.clone();
        let copy = blocking(move || {
            let copy = PrivateCopy::write(top, &original, &shared, &unit)?;
            let mut packages = setup.rebuilt.keys().map(|folder| (folder, &setup.built.by_folder[folder]));
            packages.try_for_each(|(folder, package)| {
                copy.point_at_fresh_declarations(&shared, folder, package)
            })?;
            Ok(copy)
        });
        let copy = copy.await?;

        let resolutions: Vec<_> = needed.iter().map(|config| self.layout(config, &copy.root)).collect();
        let layouts: Vec<_> = stream::iter(resolutions).buffered(compilers_at_once()).try_collect().await?;
        self.copy = Some(copy.clone());
        let cleared = blocking(move || {
            let clear = |layout: Layout| copy.remove_old_outputs(&layout, &snapshot).ok().map(|()| layout);
            Ok(Vec::from_iter(layouts.into_iter().map(|layout| layout.map(|layout| layout.and_then(clear)))))
        });
        let layouts = needed.into_iter().zip(cleared.await?);
        self.layouts = layouts.filter_map(|(config, layout)| Some((config, layout?))).collect();
        Ok(())
    }

    /// `None` for a config that builds nothing for others; tsc says so to any that refers to it.
    async fn layout(&self, config: &RelPath, root: &Utf8Path) -> Result<Option<Option<Layout>>, Gap> {
        if let Some(same) = self.reuse.as_ref().and_then(|reuse| reuse.layout(config, root)) {
            return Ok(Some(Some(same)));
        }
        let Some(resolved) = self.compiler(config, root).resolve().await? else { return Ok(Some(None)) };
        let is_built = resolved.compiler_options.composite && !resolved.compiler_options.no_emit;
        Ok(is_built.then(|| Some(Layout::new(join(&config.to_absolute(root), "..".into()), resolved))))
    }

    async fn check(&self, config: &RelPath, has_references: bool) -> Result<Outcome, Gap> {
        let (setup, layout) = (&self.tsc.setup, self.layouts.get(config));
        let package = self.package_of(config);
        let builds = layout.is_some() || package.is_some();
        let needs_copy = builds || self.stand_in.is_some() || !setup.prerequisites(config).is_empty();
        let copy = self.copy.as_ref().filter(|_| needs_copy);
        let compiler = self.compiler(config, copy.map_or(&self.run.workspace.root, |copy| &copy.root));
        let mut printed = compiler.check().await?;
        let is_in_circle = self.tsc.setup.is_in_circle(config);
        let lacks_reference = is_in_circle
            || !has_references
            || printed.errors.iter().any(|error| error.code == OUTPUT_NOT_BUILT);
        let mut is_built = layout.is_none() && !lacks_reference;
        let (mut outputs, mut written) = (Vec::new(), Vec::new());

        if lacks_reference {
            let is_in_config = |(file, _): &(Utf8PathBuf, _)| file.extension() == Some("json");
            printed.errors.retain(|error| error.place.as_ref().is_none_or(is_in_config));
            let message = "Project references may not form a circular graph.".to_owned();
            printed.errors.extend(is_in_circle.then_some(Error {
                is_plain: false,
                place: None,
                code: CIRCULAR_REFERENCES,
                message,
            }));
        } else if let (Some(Some(layout)), Some(copy)) = (layout, copy)
            && let Ok(owned) = copy.own_outputs(layout, &printed.files)
        {
            written = owned;
            let errors;
            (errors, is_built) = compiler.emit_declarations().await?;
            printed.errors.extend(errors.into_iter().filter(|error| super::is_declaration_code(error.code)));
            outputs = layout.files.iter().flat_map(|source| layout.outputs(source)).collect();
        } else {
            let errors = compiler.declaration_errors(&printed).await?;
            printed.errors.extend(errors);
        }

        if let Some((package, copy)) = package.zip(copy).filter(|_| is_built) {
            is_built = compiler.emit_declarations_to(&copy.declarations_of(package)).await?;
        }
        // Their sources are checked, and are the inputs.
        let is_fresh = |path: &Utf8Path| path.iter().any(|name| name == rebuilt::FOLDER);
        let copied_files = printed.files.extract_if(.., |file| is_fresh(file)).collect();
        printed.errors.retain(|error| !error.place.as_ref().is_some_and(|(file, _)| is_fresh(file)));

        let in_workspace = |copy: &PrivateCopy, text: &str| {
            copy.as_original(&copy.without_declaration_folders(text, setup.rebuilt.keys()))
        };
        let as_original = |text: &str| copy.map_or_else(|| text.to_owned(), |copy| in_workspace(copy, text));
        printed.errors.iter_mut().for_each(|error| error.message = as_original(&error.message));
        let declarations = match copy.filter(|_| builds) {
            Some(copy) => copy.read_declarations(written, package, self.snapshot()),
            None => Some(Declarations::default()),
        };
        let mut outcome = Outcome {
            printed,
            lacks_reference,
            outputs,
            is_built,
            copied_files,
            declarations,
            circumstances: None,
            is_reused: false,
        };
        outcome.paths_mut().for_each(|path| {
            *path = lspsteer_os::native(as_original(join(compiler.root, path).as_str()).into())
        });
        Ok(outcome)
    }

    /// The rebuilt package that this config builds.
    fn package_of(&self, config: &RelPath) -> Option<&RelPath> {
        self.tsc.setup.rebuilt.iter().find(|(_, own)| *own == config).map(|(folder, _)| folder)
    }

    fn snapshot(&self) -> &Snapshot {
        self.stand_in.unwrap_or(self.run.snapshot)
    }

    fn compiler<'b>(&'b self, config: &'b RelPath, root: &'b Utf8Path) -> Compiler<'b> {
        let Self { tsc, run, scratch, has_crowded_line, .. } = *self;
        Compiler {
            run,
            command: &tsc.command,
            is_recent: tsc.is_at_least(5, 6),
            is_native: tsc.is_at_least(7, 0),
            is_vue: tsc.setup.framework == Some(Framework::Vue),
            has_crowded_line,
            root,
            config,
            scratch,
        }
    }
}

fn compilers_at_once() -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    cores.min((lspsteer_os::machine_memory_bytes() / MEMORY_FOR_EACH_COMPILER) as usize).max(1)
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> std::io::Result<T> + Send + 'static,
) -> Result<T, Gap> {
    tokio::task::spawn_blocking(work).await.map_err(|error| unwritable(error.into()))?.map_err(unwritable)
}
