//! Spares the judge the configs for which tsc would read just what it read in an earlier run.
//!
//! This goes by tsc's own lists of files, and not by the reach, so the audit still tests that.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::Earlier;
use lspsteer_core::{RelPath, Snapshot};
use lspsteer_os::RealPath;

use super::build::Outcome;
use super::inputs::with_bases;
use super::layout::Layout;
use crate::generic::batch::Run;
use crate::plan::config;
use crate::typescript::plan::Setup;

/// The starts of the options that bear only on a project's own check, and on its declarations. tsc reads a referenced
/// project's other options to find and resolve those.
const OWN_OPTIONS: &str = "allowUnreachableCode allowUnusedLabels alwaysStrict erasableSyntaxOnly \
                           exactOptionalPropertyTypes isolatedDeclarations lib noFallthrough noImplicit \
                           noPropertyAccess noUnchecked noUnused skipLibCheck strict types useUnknownInCatch";

/// What one run leaves for the next, by config.
pub(super) struct Parts {
    /// The folder that the outcomes' paths are in.
    root: Utf8PathBuf,
    /// The one that the layouts' paths are in.
    copy_root: Utf8PathBuf,
    by_config: BTreeMap<RelPath, Arc<Part>>,
    layouts: BTreeMap<RelPath, Layout>,
}

struct Part {
    /// Without the files that lie beyond the snapshot and have no errors.
    outcome: Outcome,
    sources: BTreeSet<RelPath>,
    /// The config and its bases.
    configs: BTreeSet<RelPath>,
}

/// An earlier run, since which no file came or went.
pub(super) struct Reuse<'a> {
    parts: &'a Parts,
    setup: &'a Setup,
    changed: Vec<&'a RelPath>,
    /// The configs among those that changed in more than `OWN_OPTIONS`.
    changed_for_others: Vec<&'a RelPath>,
}

impl Parts {
    /// Blocks.
    pub(super) fn of(
        (root, snapshot): (&Utf8Path, &Snapshot),
        outcomes: Vec<(RelPath, Outcome)>,
        (copy_root, layouts): (Utf8PathBuf, BTreeMap<RelPath, Layout>),
        earlier: Option<&Self>,
    ) -> Self {
        let mut names = HashMap::new();
        let mut name_of = |path: &Utf8PathBuf| {
            let scanned = |path: &Utf8Path| RelPath::below(root, path).filter(|path| snapshot.contains(path));
            let find = || scanned(path).or_else(|| scanned(&path.real().ok()?));
            names.entry(path.clone()).or_insert_with(find).clone()
        };
        let mut by_config = BTreeMap::new();
        for (config, mut outcome) in outcomes {
            if let Some(same) =
                earlier.and_then(|earlier| earlier.by_config.get(&config)).filter(|_| outcome.is_reused)
            {
                by_config.insert(config, same.clone());
                continue;
            }
            let read = outcome.printed.files.iter().chain(&outcome.copied_files);
            let sources = read.filter_map(&mut name_of).collect();
            let configs =
                with_bases(vec![config.to_absolute(root)]).iter().filter_map(&mut name_of).collect();
            let wrong: BTreeSet<_> =
                outcome.printed.errors.iter().filter_map(|error| Some(&error.place.as_ref()?.0)).collect();
            outcome.printed.files.retain(|file| wrong.contains(file) || name_of(file).is_some());
            outcome.printed.files.shrink_to_fit();
            outcome.copied_files = Vec::new();
            by_config.insert(config, Arc::new(Part { outcome, sources, configs }));
        }
        Self { root: root.to_owned(), copy_root, by_config, layouts }
    }
}

impl<'a> Reuse<'a> {
    pub(super) fn new(setup: &'a Setup, run: &Run<'a>) -> Option<Self> {
        let Earlier { parts, snapshot, changes } = run.earlier?;
        let parts = parts.downcast_ref::<Parts>()?;
        let changed: Vec<_> = changes.iter().map(|change| &change.path).collect();
        // tsc does not list a manifest, nor the code of a plugin.
        let is_accounted_for = |path: &&RelPath| {
            [snapshot, run.snapshot].iter().all(|side| side.text(path).is_some())
                && path.file_name() != "package.json"
                && parts.by_config.values().any(|part| part.reads(path))
        };
        if !changed.iter().all(is_accounted_for) {
            return None;
        }
        let for_others = |side: &Snapshot, path: &RelPath| {
            let mut config = config::read(side, path);
            if let Some(options) =
                config.get_mut("compilerOptions").and_then(|options| options.as_object_mut())
            {
                options.retain(|name, _| !OWN_OPTIONS.split(' ').any(|start| name.starts_with(start)));
            }
            Some(config).filter(|config| config.is_object())
        };
        let matters_to_others = |path: &&RelPath| {
            parts.by_config.values().any(|part| part.configs.contains(*path))
                && for_others(snapshot, path).is_none_or(|old| Some(old) != for_others(run.snapshot, path))
        };
        let changed_for_others = changed.iter().copied().filter(matters_to_others).collect();
        Some(Self { parts, setup, changed, changed_for_others })
    }

    /// With its paths in `copy_root`.
    pub(super) fn layout(&self, config: &RelPath, copy_root: &Utf8Path) -> Option<Layout> {
        let part = self.parts.by_config.get(config)?;
        let is_same = !self.changed.iter().any(|path| part.configs.contains(*path));
        self.parts.layouts.get(config).filter(|_| is_same)?.moved(&self.parts.copy_root, copy_root)
    }

    /// With its paths in `root`. `circumstances` are those of the run that it would stand for.
    pub(super) fn outcome(&self, config: &RelPath, circumstances: u64, root: &Utf8Path) -> Option<Outcome> {
        let part = self.parts.by_config.get(config)?;
        let reads_the_same = |reference: &RelPath| {
            let configs = self.parts.by_config.get(reference).map(|part| &part.configs);
            configs.is_some_and(|configs| !self.changed_for_others.iter().any(|path| configs.contains(*path)))
        };
        if part.outcome.circumstances != Some(circumstances)
            || self.changed.iter().any(|path| part.reads(path))
            || !self.setup.referred_to(config).into_iter().all(reads_the_same)
        {
            return None;
        }
        let mut outcome = part.outcome.clone();
        outcome.is_reused = true;
        for path in outcome.paths_mut() {
            if let Ok(below) = path.strip_prefix(&self.parts.root) {
                *path = root.join(below);
            }
        }
        Some(outcome)
    }
}

impl Part {
    fn reads(&self, path: &RelPath) -> bool {
        self.sources.contains(path) || self.configs.contains(path)
    }
}
