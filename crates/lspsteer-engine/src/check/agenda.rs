//! The order in which a proof observes the files that a change can reach.

use std::collections::BTreeSet;
use std::sync::Arc;

use lspsteer_core::lookup::words::mentions;
use lspsteer_core::{
    Cause, ChangeKind, Difference, RelPath, Snapshot, Suspects, find_causes, find_suspects, find_upgrades,
};

use super::input::ProofInput;

/// With no more files than this to observe, the quick stage takes them all.
pub(super) const FEW_FILES: usize = 12;

const LARGE_SOURCE: usize = 20_000;

pub(super) struct Agenda {
    /// The part of the quick stage that the latest edit concerns. It is observed on its own, so that it
    /// is in the note even if earlier edits take too long to check again.
    pub(super) lead: Vec<RelPath>,
    pub(super) quick: Vec<RelPath>,
    pub(super) rest: Vec<RelPath>,
    /// The words by which other files name what changed.
    changed_names: Vec<String>,
    /// The change has grown since it was last checked, so it is likely to grow again.
    pub(super) is_growing: bool,
}

impl Agenda {
    pub(super) fn files(&self) -> Vec<RelPath> {
        [&self.quick[..], &self.rest].concat()
    }

    /// Whether the file is unchanged, and names nothing that changed.
    pub(super) fn is_unrelated(&self, difference: &Difference, path: &RelPath) -> bool {
        let Some(text) = difference.new.text(path) else { return false };
        !difference.is_changed(path) && !self.changed_names.iter().any(|name| mentions(text, name))
    }

    /// Blocks. `previous` is the tree at the last check of this same change, if it has grown since.
    pub(super) fn new(input: &ProofInput, causes: &[Cause], previous: Option<Arc<Snapshot>>) -> Self {
        let files: Vec<_> = input.files.iter().filter(|path| input.is_concerned(path)).cloned().collect();
        let declarations =
            |snapshot: &Snapshot, path: &RelPath| input.context.configuration.declarations(snapshot, path);
        let (mut lead, is_growing) = (Vec::new(), previous.is_some());
        if let Some(previous) = previous {
            let latest = Difference::new(previous, input.difference.new.clone());
            let causes = causes_in(input, &latest);
            lead = find_suspects(&latest, &causes, &declarations, &BTreeSet::new(), files.clone()).quick;
        }
        let first = input.first.iter().chain(&lead).cloned().collect();
        let Suspects { mut quick, mut rest } =
            find_suspects(&input.difference, causes, &declarations, &first, files);
        // A changed declaration can break a file that never names it. An added one seldom does.
        let observed = if causes.is_empty() { input.files.len() } else { quick.len() + rest.len() };
        if observed <= FEW_FILES {
            // The errors of a config can take a parse of its whole program, and a change of sources seldom causes one.
            let is_quick =
                |path: &mut RelPath| input.unit().is_source(path) || input.files.len() <= FEW_FILES;
            quick.extend(rest.extract_if(.., is_quick));
        }
        let changed_names = causes.iter().map(|cause| cause.word.clone()).collect();
        Self { lead, quick, rest, changed_names, is_growing }
    }
}

/// Blocks.
pub(super) fn causes_in(input: &ProofInput, difference: &Difference) -> Vec<Cause> {
    let (context, unit) = (&input.context, input.unit());
    let ecosystems = &context.project.configurations.ecosystems;
    let declarations = |snapshot: &Snapshot, path: &RelPath| {
        context.configuration.declarations(snapshot, path).or_else(|| ecosystems.outline(snapshot, path))
    };
    let modified = difference.changes.iter().filter(|change| change.kind == ChangeKind::Modified);
    let modified = modified
        .map(|change| &change.path)
        .filter(|path| input.inputs.contains(path) && unit.is_source(path));
    // The two sides of a large file are parsed at once, and the results are cached.
    for path in modified
        .filter(|path| difference.new.text(path).is_some_and(|text| text.len() > LARGE_SOURCE))
        .take(FEW_FILES)
    {
        std::thread::scope(|scope| {
            scope.spawn(|| declarations(&difference.old, path));
            declarations(&difference.new, path)
        });
    }
    let mut causes =
        find_causes(difference, |path| input.inputs.contains(path) && unit.is_source(path), &declarations);
    let changed = difference.changes.iter().map(|change| &change.path);
    let manifests = changed.filter(|path| ecosystems.is_manifest(path) && input.inputs.contains(path));
    causes.extend(manifests.flat_map(|manifest| find_upgrades(difference, manifest)));
    causes
}
