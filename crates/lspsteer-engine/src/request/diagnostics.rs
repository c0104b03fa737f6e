//! `get_diagnostics`: everything that the checker says about some files, old errors included.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use lspsteer_checker::{Duty, Unit};
use lspsteer_core::note::{AFTER_EDIT_BYTES, FileListing, Note, list_files};
use lspsteer_core::{Gap, GapKind, Observation, Observations, Origin, RelPath, Snapshot, View};
use tokio::time::{Instant, timeout_at};

use super::client::Client;
use super::typecheck::{IF_SAVED, previewed};
use crate::check::{Breadth, Check, Goal, Moved, Question, UnitChecker, unreadable};
use crate::context::Context;
use crate::worker::Urgency;

#[derive(Clone, Debug)]
pub struct DiagnosticsRequest {
    pub files: Vec<RelPath>,
    /// Unsaved text for the one file.
    pub content: Option<Arc<str>>,
    pub wait: Duration,
}

impl Client {
    pub async fn list_diagnostics(&self, request: DiagnosticsRequest) -> anyhow::Result<String> {
        let (context, files, deadline) = (&self.context, &request.files, Instant::now() + request.wait);
        let preview = files.first().cloned().zip(request.content);
        loop {
            let view = match preview.clone() {
                Some((path, text)) => context.blocking(|context| previewed(context, path, text)).await?.0,
                None => View::of(context.scan().await?),
            };
            let current = view.snapshot();
            let mut units = context.units(&current).to_vec();
            units.retain(|unit| files.iter().any(|path| unit.has(path)));
            let is_preview = !view.overlays.is_empty();
            let units = context
                .blocking(move |context| {
                    units.retain(|unit| match unit.subproject.duty() {
                        Duty::Checker => true,
                        Duty::Notes => is_preview,
                        Duty::Linter => !is_preview && context.is_installed(unit),
                    });
                    Ok(units)
                })
                .await?;
            let answers =
                join_all(units.iter().map(|unit| observe(context, unit, &view, &current, files, deadline)))
                    .await;
            if answers.iter().any(Result::is_err) && Instant::now() < deadline {
                continue;
            }
            let listing = |path: &RelPath| {
                let of_unit = |(unit, observed): (&Unit, &Result<Observations, Moved>)| {
                    let observed = observed.as_ref().ok().and_then(|observed| observed.get(path)).cloned();
                    unit.has(path).then(|| {
                        observed.unwrap_or_else(|| {
                            Observation::Missing(why_missing(context, &current, path, true))
                        })
                    })
                };
                let observation = units.iter().zip(&answers).filter_map(of_unit).reduce(combine);
                let observation = observation
                    .unwrap_or_else(|| Observation::Missing(why_missing(context, &current, path, false)));
                FileListing { path: path.clone(), observation }
            };
            let listings: Vec<_> = files.iter().map(listing).collect();
            let mut text = list_files(&listings);
            if preview.is_some()
                && listings.iter().any(|listing| !matches!(listing.observation, Observation::Missing(_)))
            {
                text.push_str(&format!("\n\n{}", self.what_else_breaks(view, deadline).await?));
            }
            return Ok(text);
        }
    }

    /// The note for a preview's effect on the other files.
    async fn what_else_breaks(&self, view: View, deadline: Instant) -> anyhow::Result<String> {
        let question = Question::new(Some(view.disk.clone()), view.clone(), Breadth::Change);
        let mut check = Check::start(&self.context, &self.proofs, question).await?;
        let waited = check.wait_for(Goal::Proved, deadline).await;
        let mut findings = check.assess(waited);
        let shown = findings.select(|finding| {
            finding.origin == Origin::Introduced && !view.overlays.contains_key(&finding.path)
        });
        Ok(Note { since: Some(IF_SAVED), ..findings.note(&shown, AFTER_EDIT_BYTES) }.render())
    }
}

/// The server answers, and the judge for the files on which that fails.
async fn observe(
    context: &Context,
    unit: &Unit,
    view: &View,
    current: &Arc<Snapshot>,
    files: &[RelPath],
    deadline: Instant,
) -> Result<Observations, Moved> {
    let (inputs, seen, current) = (context.inputs(unit), view.clone(), current.clone());
    let checkers = context.blocking(move |context| {
        let checkers = UnitChecker::locate(context, &inputs, &seen).into_iter().flatten();
        Ok(checkers
            .map(|checker| checker.map(|checker| (checker.ledger_of_view(&seen, &current), checker)))
            .collect::<Vec<_>>())
    });
    let mut observed = Observations::new();
    for checker in checkers.await.map_err(|_| Moved)? {
        let is_open =
            |path: &&RelPath| unit.has(path) && !observed.get(*path).is_some_and(Observation::is_settled);
        let open: Vec<_> = files.iter().filter(is_open).cloned().collect();
        let known = match checker {
            _ if open.is_empty() => break,
            Ok((ledger, checker)) => {
                timeout_at(deadline, checker.observe(Urgency::Foreground, view, &ledger, &open))
                    .await
                    .unwrap_or(Ok(()))?;
                ledger.observations()
            }
            Err(gap) => {
                Arc::new(open.iter().map(|path| (path.clone(), Observation::Missing(gap.clone()))).collect())
            }
        };
        for (path, observation) in
            open.into_iter().filter_map(|path| Some((path.clone(), known.get(&path)?.clone())))
        {
            if observation.is_settled() || !observed.contains_key(&path) {
                observed.insert(path, observation);
            }
        }
    }
    Ok(observed)
}

/// What two checkers say about one file.
fn combine(first: Observation, second: Observation) -> Observation {
    let mut diagnostics = [first.diagnostics(), second.diagnostics()].concat();
    diagnostics.sort();
    match (first, second) {
        (Observation::Outside, other) | (other, Observation::Outside) => other,
        (missing @ Observation::Missing(_), Observation::Missing(_)) => missing,
        (first, second) => match first.gap().or(second.gap()) {
            Some(gap) => Observation::Partial(diagnostics.into(), gap.clone()),
            None => Observation::Final(diagnostics.into()),
        },
    }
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
