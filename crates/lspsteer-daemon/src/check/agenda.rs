//! The order in which a proof observes the files that a change can reach.

use std::collections::BTreeSet;

use lspsteer_core::{Cause, Difference, RelPath, Snapshot, Suspects, find_causes, find_suspects};
use lspsteer_lsp::Unit;

use super::scope::Scope;
use crate::context::Context;

/// With no more files than this to observe, the quick stage is the whole proof.
const FEW_FILES: usize = 12;

pub(super) struct Agenda {
    /// The part of the quick stage that the latest edit concerns. It is observed on its own, so that it
    /// is in the note even if earlier edits take too long to check again.
    pub(super) lead: Vec<RelPath>,
    pub(super) quick: Vec<RelPath>,
    pub(super) rest: Vec<RelPath>,
    /// The words by which other files name what changed.
    pub(super) changed_names: Vec<String>,
}

impl Agenda {
    /// Blocks.
    pub(super) fn new(scope: &Scope, unit: &Unit, causes: &[Cause]) -> Self {
        let is_concerned = |path: &&RelPath| scope.reach.contains(path) || scope.first.contains(*path);
        let files: Vec<_> = scope.files.iter().filter(is_concerned).cloned().collect();
        let declarations =
            |snapshot: &Snapshot, path: &RelPath| scope.context.syntax().declarations(snapshot, path);

        let mut lead = Vec::new();
        if let Some(previous) = &scope.previous {
            let latest = Difference::new(previous.clone(), scope.difference.new.clone());
            let causes = causes_in(&scope.context, unit, &latest);
            lead = find_suspects(&latest, &causes, &declarations, &BTreeSet::new(), files.clone()).quick;
        }
        let first = scope.first.iter().chain(&lead).cloned().collect();
        let Suspects { mut quick, mut rest } =
            find_suspects(&scope.difference, causes, &declarations, &first, files);
        // A changed declaration can break a file that never names it. An added one seldom does.
        let observed = if causes.is_empty() { scope.files.len() } else { quick.len() + rest.len() };
        if observed <= FEW_FILES {
            quick.append(&mut rest);
        }
        Self { lead, quick, rest, changed_names: causes.iter().map(|cause| cause.word.clone()).collect() }
    }
}

/// Blocks.
pub(super) fn causes_in(context: &Context, unit: &Unit, difference: &Difference) -> Vec<Cause> {
    let declarations = |snapshot: &Snapshot, path: &RelPath| context.syntax().declarations(snapshot, path);
    find_causes(difference, |path| unit.is_input(path) && unit.is_source(path), &declarations)
}
