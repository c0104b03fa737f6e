//! Checks each config, after building the declarations of those that it refers to, as `tsc -b` does.
//!
//! `tsc -b` itself cannot be told where to write, and before 5.6 it stops at a reference's first error.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use futures_util::stream::{self, FuturesUnordered};
use futures_util::{StreamExt, TryStreamExt};
use lspsteer_core::{Gap, RelPath};

use super::compiler::{Compiler, has_crowded_line};
use super::layout::{Layout, join};
use super::output::{Error, Printed};
use super::{Tsc, rebuilt, unwritable};
use crate::generic::batch::Run;
use crate::generic::private_copy::PrivateCopy;
use crate::typescript::frameworks::Framework;

const MEMORY_FOR_EACH_COMPILER: u64 = 4 << 30;
const CIRCULAR_REFERENCES: u32 = 6202;
const OUTPUT_NOT_BUILT: u32 = 6305;

/// One config's result. Its paths are absolute, and the workspace's.
pub(super) struct Outcome {
    pub(super) printed: Printed,
    /// The declarations of a project that it refers to are missing, so errors in its sources are left out.
    pub(super) lacks_reference: bool,
    /// The files that were built for others to read.
    pub(super) outputs: Vec<Utf8PathBuf>,
    /// Those that refer to it can be checked.
    is_built: bool,
}

struct Build<'a> {
    tsc: &'a Tsc,
    run: &'a Run<'a>,
    scratch: &'a Utf8Path,
    has_crowded_line: bool,
    /// The configs that are to be built before another. `None` for one that has errors.
    layouts: BTreeMap<&'a RelPath, Option<Layout>>,
    copy: Option<PrivateCopy>,
}

pub(super) async fn check_all<'a>(
    tsc: &'a Tsc,
    run: &Run<'_>,
) -> Result<BTreeMap<&'a RelPath, Outcome>, Gap> {
    // A run that was killed leaves its folder.
    let runs = run.workspace.private.join("runs");
    let _ = std::fs::remove_dir_all(&runs);
    std::fs::create_dir_all(&runs).map_err(unwritable)?;
    let scratch = tempfile::tempdir_in(&runs).map_err(unwritable)?;
    let real = scratch.path().canonicalize().map_err(unwritable)?;
    let real = Utf8PathBuf::try_from(real).map_err(|error| unwritable(error.into_io_error()))?;

    let has_crowded_line = has_crowded_line(run);
    let mut build =
        Build { tsc, run, scratch: &real, has_crowded_line, layouts: BTreeMap::new(), copy: None };
    build.prepare_copy().await?;
    let mut outcomes: BTreeMap<&RelPath, Outcome> = BTreeMap::new();
    let mut waiting: Vec<_> = tsc.setup.projects.keys().collect();
    let (mut running, most) = (FuturesUnordered::new(), compilers_at_once());
    loop {
        let is_ready = |config: &&RelPath| {
            tsc.setup.is_in_circle(config)
                || tsc.setup.prerequisites(config).iter().all(|other| outcomes.contains_key(other))
        };
        if let Some(index) = waiting.iter().position(is_ready).filter(|_| running.len() < most) {
            let config = waiting.remove(index);
            let is_built = |other: &&RelPath| outcomes.get(other).is_some_and(|outcome| outcome.is_built);
            let (build, has_references) = (&build, tsc.setup.prerequisites(config).iter().all(is_built));
            running.push(async move { (config, build.check(config, has_references).await) });
            continue;
        }
        let Some((config, outcome)) = running.next().await else {
            // References and dependencies can form a circle together.
            let Some(config) = waiting.pop() else { return Ok(outcomes) };
            outcomes.insert(config, build.check(config, false).await?);
            continue;
        };
        outcomes.insert(config, outcome?);
    }
}

impl<'a> Build<'a> {
    /// Makes the copy if any config needs another's declarations.
    async fn prepare_copy(&mut self) -> Result<(), Gap> {
        let needed: BTreeSet<_> =
            self.tsc.setup.projects.keys().flat_map(|config| self.tsc.setup.needs(config)).collect();
        if needed.is_empty() && self.tsc.setup.rebuilt.is_empty() {
            return Ok(());
        }
        let (unit, original) = (self.run.unit.clone(), self.run.workspace.root.clone());
        let (top, snapshot) = (self.scratch.join("copy"), Arc::new(self.run.snapshot.clone()));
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
        let Some(resolved) = self.compiler(config, root).resolve().await? else { return Ok(Some(None)) };
        let is_built = resolved.compiler_options.composite && !resolved.compiler_options.no_emit;
        Ok(is_built.then(|| Some(Layout::new(join(&config.to_absolute(root), "..".into()), resolved))))
    }

    async fn check(&self, config: &RelPath, has_references: bool) -> Result<Outcome, Gap> {
        let (setup, layout) = (&self.tsc.setup, self.layouts.get(config));
        let package = setup.rebuilt.iter().find(|(_, own)| *own == config).map(|(folder, _)| folder);
        let copy = self
            .copy
            .as_ref()
            .filter(|_| layout.is_some() || package.is_some() || !setup.prerequisites(config).is_empty());
        let compiler = self.compiler(config, copy.map_or(&self.run.workspace.root, |copy| &copy.root));
        let mut printed = compiler.check().await?;
        let is_in_circle = self.tsc.setup.is_in_circle(config);
        let lacks_reference = is_in_circle
            || !has_references
            || printed.errors.iter().any(|error| error.code == OUTPUT_NOT_BUILT);
        let mut is_built = layout.is_none() && !lacks_reference;
        let mut outputs = Vec::new();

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
            && copy.own_outputs(layout, &printed.files).is_ok()
        {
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
        printed.files.retain(|file| !is_fresh(file));
        printed.errors.retain(|error| !error.place.as_ref().is_some_and(|(file, _)| is_fresh(file)));

        let in_workspace = |copy: &PrivateCopy, text: &str| {
            copy.as_original(&copy.without_declaration_folders(text, setup.rebuilt.keys()))
        };
        let as_original = |text: &str| copy.map_or_else(|| text.to_owned(), |copy| in_workspace(copy, text));
        let places = printed.errors.iter_mut().filter_map(|error| Some(&mut error.place.as_mut()?.0));
        for path in places.chain(&mut printed.files).chain(&mut outputs) {
            *path = as_original(join(compiler.root, path).as_str()).into();
        }
        printed.errors.iter_mut().for_each(|error| error.message = as_original(&error.message));
        Ok(Outcome { printed, lacks_reference, outputs, is_built })
    }

    fn compiler<'b>(&'b self, config: &'b RelPath, root: &'b Utf8Path) -> Compiler<'b> {
        let Self { tsc, run, scratch, has_crowded_line, .. } = *self;
        Compiler {
            run,
            command: &tsc.command,
            is_recent: tsc.is_recent(),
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
