//! `get_diagnostics`: everything that the checker says about some files, old errors included.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use lspsteer_core::note::{AFTER_EDIT_BYTES, FileListing, Note, list_files};
use lspsteer_core::{Gap, GapKind, Observation, Observations, Origin, RelPath, Snapshot, View};
use lspsteer_ipc::DiagnosticsRequest;
use lspsteer_lsp::Unit;
use tokio::time::{Instant, timeout_at};

use super::project_path;
use super::scope::{IF_SAVED, previewed};
use crate::check::{Breadth, Check, Moved, Question, Stage, Station, unreadable};
use crate::context::Context;
use crate::ledger::LedgerKind;
use crate::worker::Urgency;

pub(super) async fn list(context: &Context, request: DiagnosticsRequest) -> anyhow::Result<String> {
    let deadline = Instant::now() + request.wait;
    let files = request.files.iter().map(|path| project_path(path)).collect::<Result<Vec<_>, _>>()?;
    let preview = files.first().cloned().zip(request.content.as_deref().map(Arc::<str>::from));
    loop {
        let view = match preview.clone() {
            Some((path, text)) => context.blocking(|context| previewed(context, path, text)).await?.0,
            None => View::of(context.scan().await?),
        };
        let current = view.snapshot();
        let units = context.units(&current);
        let mut by_unit: BTreeMap<usize, Vec<RelPath>> = BTreeMap::new();
        for path in &files {
            if let Some(index) = units.iter().position(|unit| unit.has(path)) {
                by_unit.entry(index).or_default().push(path.clone());
            }
        }
        let answers = join_all(
            by_unit
                .iter()
                .map(|(&index, files)| observe(context, &units[index], &view, &current, files, deadline)),
        )
        .await;
        if answers.iter().any(Result::is_err) && Instant::now() < deadline {
            continue;
        }
        let observed: Observations = answers.into_iter().flatten().flatten().collect();
        let listing = |path: &RelPath| {
            let is_in_unit = by_unit.values().flatten().any(|known| known == path);
            let observation = observed
                .get(path)
                .cloned()
                .unwrap_or_else(|| Observation::Missing(why_missing(context, &current, path, is_in_unit)));
            FileListing { path: path.clone(), observation }
        };
        let mut text = list_files(&files.iter().map(listing).collect::<Vec<_>>());
        if preview.is_some()
            && observed.values().any(|observation| !matches!(observation, Observation::Missing(_)))
        {
            text.push_str(&format!("\n\n{}", what_else_breaks(context, view, deadline).await?));
        }
        return Ok(text);
    }
}

async fn observe(
    context: &Context,
    unit: &Unit,
    view: &View,
    current: &Arc<Snapshot>,
    files: &[RelPath],
    deadline: Instant,
) -> Result<Observations, Moved> {
    let station = match Station::live(context, unit, view) {
        Ok(station) => station,
        Err(gap) => {
            return Ok(files.iter().map(|path| (path.clone(), Observation::Missing(gap.clone()))).collect());
        }
    };
    let kind = if view.overlays.is_empty() { LedgerKind::Exact } else { LedgerKind::Preview };
    let (opener, snapshot) = (station.clone(), current.clone());
    let ledger = context.blocking(move |_| Ok(opener.ledger(&snapshot, kind))).await.map_err(|_| Moved)?;
    ledger.drop_failures();
    let claim = station.worker.claim(Urgency::Foreground);
    timeout_at(deadline, station.observe(&claim, view, &ledger, files)).await.unwrap_or(Ok(()))?;
    let known = ledger.observations();
    Ok(files.iter().filter_map(|path| Some((path.clone(), known.get(path)?.clone()))).collect())
}

fn why_missing(context: &Context, snapshot: &Snapshot, path: &RelPath, is_in_unit: bool) -> Gap {
    if let Some(gap) = unreadable(context, snapshot, path) {
        return gap;
    }
    if is_in_unit {
        Gap::new(
            GapKind::Deadline,
            "the checker had not answered when the time ran out",
            "ask again, or raise `wait_ms`",
        )
    } else if snapshot.contains(path) {
        Gap::new(
            GapKind::NotInstalled,
            "no checker is set up for this kind of file",
            "`lspsteer doctor` lists the languages",
        )
    } else if path.to_absolute(context.root()).exists() {
        Gap::new(
            GapKind::Unreadable,
            "it is a folder, ignored or an installed package",
            "name a source file of the project",
        )
    } else {
        Gap::new(GapKind::Unreadable, "there is no such file", "paths are relative to the project's root")
    }
}

/// The note for a preview's effect on the other files.
async fn what_else_breaks(context: &Context, view: View, deadline: Instant) -> anyhow::Result<String> {
    let question = Question::new(Some(view.disk.clone()), view.clone(), Breadth::Change);
    let mut check = Check::start(context, question).await?;
    let waited = check.wait_for(Stage::Proved, deadline).await;
    let mut findings = check.assess(waited);
    let shown = findings
        .select(|finding| finding.origin == Origin::Introduced && !view.overlays.contains_key(&finding.path));
    Ok(Note { since: Some(IF_SAVED), ..findings.note(&shown, AFTER_EDIT_BYTES) }.render())
}
