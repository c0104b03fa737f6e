//! Ends a question whose answer is an edit. An edit is shown, or applied whole.

use std::sync::Arc;
use std::time::Duration;

use lspsteer_core::lookup::File;
use lspsteer_core::lookup::edits::{Clash, Edit, FileChange};
use lspsteer_core::{Position, Problem, RelPath, counted, quote};
use lspsteer_ipc::lookup::{Outcome, Reader};
use lspsteer_ipc::report::Report;
use tokio::time::Instant;

use crate::answer::{Answer, NoAnswer, spell};
use crate::lookup::Lookup;
use crate::page::Row;

/// The least time that the check of an applied edit gets.
const LEAST_CHECK_TIME: Duration = Duration::from_secs(5);
/// A harness that abandons the call never tells the model that its files were changed.
const MOST_MODEL_CHECK_TIME: Duration = Duration::from_secs(20);

pub(crate) struct Proposal {
    pub(crate) title: String,
    pub(crate) edit: Edit,
}

/// Adds another answer to the edit. One that contradicts it is left out, which makes the edit partial.
pub(crate) fn merge(lookup: &Lookup<'_>, edit: &mut Edit, mut more: Edit) {
    // A file in a linked folder is edited once, under its own path.
    let (linked, own): (Vec<_>, Vec<_>) = std::mem::take(&mut more.texts)
        .into_iter()
        .partition(|(path, _)| lookup.snapshot.original(path).is_some());
    more.texts.extend(own);
    for (path, texts) in linked {
        more.texts.entry(lookup.snapshot.original(&path).unwrap_or(path)).or_insert(texts);
    }
    if let Err(Clash(path)) = edit.merge(more) {
        let path = quote(path.as_str(), 200);
        lookup
            .remark(format!("Two answers edit {path} in different ways, so all of the second is left out."));
        lookup.mark_partial();
    }
}

/// Takes the files that git ignores out of the edit. A build wrote them, or the user keeps them apart.
pub(crate) fn spare_ignored(lookup: &Lookup<'_>, edit: &mut Edit) {
    edit.texts.retain(|path, _| !lookup.snapshot.is_generated(path));
}

/// Shows the edit, or writes it and checks the result.
pub(crate) async fn finish(
    lookup: &Lookup<'_>,
    Proposal { title, edit }: Proposal,
    apply: bool,
) -> Result<Answer, NoAnswer> {
    let changes = edit.changes(&lookup.snapshot)?;
    if changes.is_empty() {
        return Ok(Answer::new(format!("{title}: the server's edit changes nothing."), Vec::new()));
    }
    let diffs: Vec<_> = changes.iter().map(FileChange::diff).collect();
    let diff = Some(diffs.iter().map(|(header, hunks)| format!("{header}{}", hunks.concat())).collect());
    let files = counted(changes.len(), "file");
    if !apply || lookup.is_partial() {
        let rows = changes.iter().zip(&diffs).flat_map(|(change, (header, hunks))| {
            let hunks = hunks.iter().map(String::as_str).chain(hunks.is_empty().then_some(""));
            hunks.map(|hunk| Row::hunk(File::Project(change.path()), header, hunk))
        });
        let next = if lookup.is_partial() {
            "Nothing was written, and lspsteer applies no edit that may be incomplete.".to_owned()
        } else {
            let how = spell(lookup.request.reader, "apply", "");
            format!("Nothing was written; to write it, ask again with {how}.")
        };
        return Ok(Answer {
            diff,
            ..Answer::new(format!("{title}: {files} would change. {next}"), rows.collect())
        });
    }
    ensure_unchanged(lookup, &changes).await?;
    // Without an await in it, the write cannot be dropped half way when the client goes away.
    tokio::task::block_in_place(|| {
        lspsteer_tree::apply(lookup.codebase.root(), lookup.codebase.journal(), &changes)
    })?;
    let report = check_result(lookup).await;
    let rows = changes.iter().map(|change| Row {
        place: Some((File::Project(change.path()), Position::START)),
        ..Row::plain(describe(change))
    });
    let answer = Answer::new(
        format!("{title}: applied to {files}. Read them again before you edit them."),
        rows.collect(),
    );
    Ok(Answer { diff, report: report.map(Box::new), ..answer.with_outcome(Outcome::Applied) })
}

async fn check_result(lookup: &Lookup<'_>) -> Option<Report> {
    let left = lookup.deadline.saturating_duration_since(Instant::now()).max(LEAST_CHECK_TIME);
    let time = if lookup.request.reader == Reader::Model { left.min(MOST_MODEL_CHECK_TIME) } else { left };
    let report = lookup.codebase.check_since(Arc::clone(&lookup.snapshot), Instant::now() + time).await;
    report.inspect_err(|error| lookup.remark(format!("The result was not checked: {error:#}"))).ok()
}

/// A source file that changed meanwhile may have gained a use that the edit lacks.
async fn ensure_unchanged(lookup: &Lookup<'_>, changes: &[FileChange]) -> Result<(), NoAnswer> {
    let now = lookup.codebase.scan().await.map_err(|error| Problem::new(format!("{error:#}")))?;
    let units: Vec<_> = changes.iter().filter_map(|change| lookup.unit_of(change.from.as_ref()?)).collect();
    let changed = now.changes_since(&lookup.snapshot);
    match changed.iter().find(|change| units.iter().any(|unit| unit.is_source(&change.path))) {
        Some(change) => {
            let message =
                format!("{} changed while the edit was worked out", quote(change.path.as_str(), 300));
            Err(NoAnswer::problem(message, "nothing was written; ask again"))
        }
        None => Ok(()),
    }
}

fn describe(change: &FileChange) -> String {
    let path = |path: &RelPath| quote(path.as_str(), 300);
    match (&change.from, &change.to) {
        (Some(from), Some(to)) if from != to => format!("{} (moved from {})", path(to), path(from)),
        (None, _) => format!("{} (new)", path(&change.path())),
        (_, None) => format!("{} (deleted)", path(&change.path())),
        _ => path(&change.path()),
    }
}
