//! Which of a unit's files a proof is about, and which of those the change can reach.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lspsteer_checker::{Duty, Hovers, Inquiry, Readiness, Unaffected, Unit};
use lspsteer_config::LinterMode;
use lspsteer_core::{Content, Difference, Gap, GapKind, Reach, RelPath, Snapshot, View};

use super::question::Question;
use crate::context::Context;
use crate::inputs::UnitInputs;

pub(super) struct ProofInput {
    pub(super) context: Context,
    pub(super) inputs: UnitInputs,
    pub(super) difference: Arc<Difference>,
    pub(super) view: View,
    pub(super) has_baseline: bool,
    /// The unit's files that are not excluded.
    pub(super) files: Vec<RelPath>,
    /// Those of them that have no text.
    pub(super) unreadable: BTreeMap<RelPath, Gap>,
    pub(super) reach: Reach,
    /// The change touches nothing that the checker reads.
    pub(super) is_unchanged: bool,
    /// The change can cause errors that only the judge reports.
    pub(super) is_beyond_server: bool,
    pub(super) readiness: Readiness,
    pub(super) first: BTreeSet<RelPath>,
}

impl ProofInput {
    /// Blocks.
    pub(super) fn new(
        context: &Context,
        inputs: UnitInputs,
        difference: &Arc<Difference>,
        question: &Question,
    ) -> Self {
        let (old, new, unit) = (&difference.old, &difference.new, &inputs.unit);
        let excluded = &context.configuration.excluded;
        let files: Vec<_> = unit.files.iter().filter(|path| !excluded.matches(path)).cloned().collect();
        let changed: Vec<_> = inputs.changes(old, new).into_iter().map(|change| change.path).collect();
        // A server is sent decoded text, and only the judge shows what the compiler makes of the bytes.
        let is_decoded = |path: &RelPath| new.files().get(path).is_some_and(|entry| entry.encoded.is_some());
        let has_baseline = question.baseline.is_some();
        let is_changed = !has_baseline || !changed.is_empty() || inputs.have_stamps_changed(old, new);
        Self {
            context: context.clone(),
            difference: difference.clone(),
            view: question.view.clone(),
            has_baseline,
            unreadable: files
                .iter()
                .filter_map(|path| Some((path.clone(), unreadable(context, new, path)?)))
                .collect(),
            files,
            reach: if has_baseline { reach(context, &inputs, old, new) } else { Reach::Everything },
            is_unchanged: !is_changed,
            is_beyond_server: is_changed
                && (changed.iter().any(is_decoded) || unit.subproject.is_beyond_server(old, new, &changed)),
            readiness: unit.subproject.readiness(unit, old, new, &context.host()),
            first: question.first.clone(),
            inputs,
        }
    }

    pub(super) fn unit(&self) -> &Unit {
        &self.inputs.unit
    }

    /// Whether nothing that it finds, or fails to find, is in the verdict.
    pub(super) fn is_advisory(&self) -> bool {
        self.unit().subproject.duty() == Duty::Linter && self.context.settings().linters == LinterMode::Advice
    }

    pub(super) fn is_for_server(&self, path: &RelPath) -> bool {
        !self.readiness.beyond_server.contains(path)
    }

    pub(super) fn is_concerned(&self, path: &RelPath) -> bool {
        self.reach.contains(path) || self.first.contains(path)
    }

    /// Blocks.
    pub(super) fn inquire(&self, hovers: &Hovers) -> Inquiry {
        let (Difference { old, new, .. }, unit) = (&*self.difference, self.unit());
        let changed: Vec<_> = self.inputs.changes(old, new).into_iter().map(|change| change.path).collect();
        unit.subproject.inquire(unit, [old, new], &changed, hovers)
    }

    /// Whether the unit has anything to say about the change.
    pub(super) fn is_needed(&self) -> bool {
        let unit = self.unit();
        let is_deleted_source = |path: &RelPath| {
            unit.is_source(path) && path.is_in(&unit.folder) && !self.difference.new.contains(path)
        };
        self.files.iter().any(|path| self.is_concerned(path))
            || self.difference.changes.iter().any(|change| is_deleted_source(&change.path))
    }
}

/// Blocks. The unit's files whose diagnostics may differ between two snapshots.
pub(super) fn reach(context: &Context, inputs: &UnitInputs, old: &Snapshot, new: &Snapshot) -> Reach {
    let unaffected = unaffected(context, inputs, old, new);
    let reached = inputs.unit.files.iter().filter(|path| !unaffected.contains(*path));
    if unaffected.is_empty() { Reach::Everything } else { Reach::Only(reached.cloned().collect()) }
}

/// Blocks. The unit's files that provably have the same diagnostics in both snapshots.
pub(super) fn unaffected(
    context: &Context,
    inputs: &UnitInputs,
    old: &Snapshot,
    new: &Snapshot,
) -> Unaffected {
    let unit = &inputs.unit;
    let changed: Vec<_> = inputs.changes(old, new).into_iter().map(|change| change.path).collect();
    let mut unaffected = match changed[..] {
        _ if inputs.have_stamps_changed(old, new) => Unaffected::new(),
        [] => unit.files.iter().cloned().collect(),
        _ if context.settings().early_cutoff => unit.subproject.unaffected(unit, old, new, &changed),
        _ => Unaffected::new(),
    };
    changed.iter().for_each(|path| _ = unaffected.remove(path));
    unaffected
}

/// Why a file in the snapshot has no text.
pub(crate) fn unreadable(context: &Context, snapshot: &Snapshot, path: &RelPath) -> Option<Gap> {
    let (reason, hint) = match snapshot.files().get(path)?.content {
        Content::TooLarge => (
            format!("the file is over the size limit of {} bytes", context.settings().limits.file_bytes),
            "raise `limits.file_bytes`",
        ),
        Content::Unreadable => (
            "the file cannot be read, or its name is not UTF-8".into(),
            "check its name, its permissions and those of its folders",
        ),
        Content::NotUtf8 => ("the file holds binary data".into(), "save it as UTF-8"),
        Content::Text(_) | Content::Unread | Content::Link(_) => return None,
    };
    Some(Gap::new(GapKind::Unreadable, reason, hint))
}
