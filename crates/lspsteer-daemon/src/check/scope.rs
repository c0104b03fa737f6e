//! Which of a unit's files a check is about, and which of those the change can reach.

use std::collections::BTreeSet;
use std::sync::Arc;

use lspsteer_core::{ChangeKind, Content, Difference, Gap, GapKind, Reach, RelPath, Snapshot, View};
use lspsteer_lsp::Unit;

use super::Question;
use crate::context::{Context, have_packages_changed};

pub(super) struct Scope {
    pub(super) context: Context,
    pub(super) difference: Arc<Difference>,
    pub(super) view: View,
    pub(super) has_baseline: bool,
    /// The unit's files that have text and are not excluded.
    pub(super) files: Vec<RelPath>,
    pub(super) unreadable: Vec<(RelPath, Gap)>,
    pub(super) reach: Reach,
    pub(super) first: BTreeSet<RelPath>,
    /// The tree at the last check of this same change, if it has grown since.
    pub(super) previous: Option<Arc<Snapshot>>,
}

impl Scope {
    /// Blocks.
    pub(super) fn new(
        context: &Context,
        unit: &Unit,
        difference: &Arc<Difference>,
        question: &Question,
        previous: Option<Arc<Snapshot>>,
    ) -> Self {
        let current = &difference.new;
        let included = || unit.files.iter().filter(|path| !context.setup.excluded.matches(path));
        Self {
            context: context.clone(),
            difference: difference.clone(),
            view: question.view.clone(),
            has_baseline: question.baseline.is_some(),
            files: included().filter(|path| current.text(path).is_some()).cloned().collect(),
            unreadable: included()
                .filter_map(|path| Some((path.clone(), unreadable(context, current, path)?)))
                .collect(),
            reach: if question.baseline.is_some() {
                reach(context, unit, &difference.old, current)
            } else {
                Reach::Everything
            },
            first: question.first.clone(),
            previous,
        }
    }
}

/// Blocks. The unit's files whose diagnostics may differ between two snapshots.
pub(super) fn reach(context: &Context, unit: &Unit, old: &Snapshot, new: &Snapshot) -> Reach {
    if have_packages_changed(unit, old, new) {
        return Reach::Everything;
    }
    let mut changes = new.changes_since(old);
    changes.retain(|change| unit.is_input(&change.path));
    if changes.is_empty() {
        return Reach::Only([].into());
    }
    let Some(dialect) = unit.dialect.filter(|_| context.settings().early_cutoff) else {
        return Reach::Everything;
    };
    // A config's errors depend on which files there are, and on no source's declarations.
    let has_same_files = changes.iter().all(|change| change.kind == ChangeKind::Modified);
    let files: Vec<_> =
        unit.files.iter().filter(|path| !has_same_files || unit.is_source(path)).cloned().collect();
    let changed: Vec<_> = changes.into_iter().map(|change| change.path).collect();
    context.syntax().reach(dialect, old, new, &changed, &files)
}

/// Why a file in the snapshot has no text for a checker, if it is one that should.
pub(crate) fn unreadable(context: &Context, snapshot: &Snapshot, path: &RelPath) -> Option<Gap> {
    let (reason, hint) = match snapshot.files().get(path)?.content {
        Content::NotUtf8 => ("the text is not UTF-8".into(), "save it as UTF-8"),
        Content::TooLarge => (
            format!("the file is over the size limit of {} bytes", context.settings().limits.file_bytes),
            "raise `limits.file_bytes`, or name it in `exclude`",
        ),
        Content::Unreadable => {
            ("the file cannot be read, or its name is not UTF-8".into(), "check its permissions and its name")
        }
        Content::Text(_) | Content::Unread | Content::Link(_) => return None,
    };
    Some(Gap::new(GapKind::Unreadable, reason, hint))
}
