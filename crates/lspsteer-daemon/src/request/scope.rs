//! `typecheck_scope`: the note for the whole change, as soon as there is something to tell.

use std::sync::Arc;
use std::time::Duration;

use lspsteer_core::note::{describe_fact, shown_path};
use lspsteer_core::{Position, Problem, RelPath, Verdict, View};
use lspsteer_ipc::report::{self, Report};
use lspsteer_ipc::{LineRange, ScopeRequest, Since};
use tokio::time::Instant;

use super::check::{note_problems, scan_and_find_baseline};
use super::{Baseline, ConfigProblems, project_path};
use crate::check::{Breadth, Check, Presentation, Question, Stage, Waited};
use crate::context::Context;
use crate::turn::{self, Reference, TurnView};

/// Types are fetched after the wait, and for no longer than this.
const TYPES_TIME: Duration = Duration::from_secs(1);
const MOST_RANGES: usize = 4;
const SCOPE_TYPES_BYTES: usize = 1_200;
pub(super) const IF_SAVED: &str = "if this content were saved";

/// What the tree is compared with, and how the note says so.
struct Comparison {
    view: View,
    baseline: Baseline,
    since: Option<&'static str>,
    turn: Option<Box<TurnView>>,
}

pub(super) async fn scope(
    context: &Context,
    config: &ConfigProblems,
    request: ScopeRequest,
) -> anyhow::Result<Report> {
    let deadline = Instant::now() + request.wait;
    let file = request.file.as_deref().map(project_path).transpose()?;
    let preview = file.clone().zip(request.content.as_deref().map(Arc::from));
    loop {
        let (since, preview) = (request.since.clone(), preview.clone());
        let Comparison { view, baseline, since, turn } =
            context.blocking(move |context| compare(context, &since, preview)).await?;
        let first = file
            .iter()
            .cloned()
            .chain(turn.iter().flat_map(|turn| turn.open_files.iter().cloned()))
            .collect();
        let mut check = Check::start(
            context,
            Question { first, ..Question::new(baseline.snapshot.clone(), view, Breadth::Change) },
        )
        .await?;
        let mut waited = check.wait_for(Stage::Quick, deadline).await;
        if waited == Waited::Reached && check.assess(waited).assessment.verdict() != Verdict::Errors {
            waited = check.wait_for(Stage::Proved, deadline).await;
        }
        if waited == Waited::TreeMoved && Instant::now() < deadline {
            continue;
        }
        let mut findings = check.assess(waited);
        let types_deadline = Instant::now() + TYPES_TIME;
        if let Some(turn) = &turn {
            turn.attribute(&check, &mut findings, deadline.max(types_deadline)).await;
            findings.assessment.remarks.extend(turn.remarks(&findings));
        }
        note_problems(&mut findings, &baseline, config);
        let closing = match &file {
            Some(file) if context.settings().note_types => {
                types_in_scope(&check, file, &request.ranges, types_deadline).await
            }
            _ => None,
        };
        let presentation = Presentation {
            since: since.map(Into::into),
            first: file,
            closing,
            ..Presentation::against(baseline.name)
        };
        return Ok(check.report(findings, presentation, Instant::now() + TYPES_TIME).await);
    }
}

/// Blocks.
fn compare(
    context: &Context,
    since: &Since,
    preview: Option<(RelPath, Arc<str>)>,
) -> anyhow::Result<Comparison> {
    if let Some((path, text)) = preview {
        let (view, baseline) = previewed(context, path, text)?;
        return Ok(Comparison { view, baseline, since: Some(IF_SAVED), turn: None });
    }
    let reference = match since {
        Since::Turn { mark } => turn::reference(context, mark)?,
        Since::Head => None,
    };
    Ok(match reference {
        Some(Reference::Turn(turn)) => {
            let baseline = Baseline { name: report::Baseline::Turn, ..Baseline::of(turn.history.baseline()) };
            Comparison {
                view: View::of(turn.history.latest.clone()),
                baseline,
                since: None,
                turn: Some(turn),
            }
        }
        Some(Reference::Mark(marked)) => Comparison {
            view: View::of(context.scan_here()?),
            baseline: Baseline::of(marked),
            since: Some("since this MCP server started"),
            turn: None,
        },
        None => {
            let (disk, baseline) = scan_and_find_baseline(context, None)?;
            let since = match baseline.name {
                report::Baseline::Git { .. } => Some("since HEAD"),
                report::Baseline::Saved => Some("since the saved baseline"),
                _ => None,
            };
            Comparison { view: View::of(disk), baseline, since, turn: None }
        }
    })
}

/// Blocks. The disk with one file's text replaced, to be compared with the disk itself.
pub(super) fn previewed(
    context: &Context,
    path: RelPath,
    text: Arc<str>,
) -> anyhow::Result<(View, Baseline)> {
    let limit = context.settings().limits.file_bytes;
    if text.len() as u64 > limit {
        return Err(Problem::new(format!("`content` is over the size limit of {limit} bytes")).into());
    }
    let disk = context.scan_here()?;
    Ok((View { disk: disk.clone(), overlays: [(path, text)].into() }, Baseline::of(disk)))
}

async fn types_in_scope(
    check: &Check,
    file: &RelPath,
    ranges: &[LineRange],
    deadline: Instant,
) -> Option<String> {
    let proof = check.proof_of(file)?;
    let mut facts = Vec::new();
    for &LineRange { start, end } in ranges.iter().take(MOST_RANGES) {
        facts.extend(check.enclosing(file, Position { line: start, column: 1 }));
        let path = file.clone();
        let asked = check.context.ask(
            &proof.unit,
            proof.view().clone(),
            deadline + TYPES_TIME / 10,
            move |server, view| {
                let path = path.clone();
                Box::pin(async move { server.types_in_scope(view, &path, start..=end, deadline).await })
            },
        );
        facts.extend(asked.await.unwrap_or_default());
    }
    let mut text = format!("Types at the given lines of {}:", shown_path(file));
    let heading = text.len();
    for line in facts.iter().map(|fact| format!("\n  {}", describe_fact(fact))) {
        if !text.contains(&line) && text.len() + line.len() <= SCOPE_TYPES_BYTES {
            text.push_str(&line);
        }
    }
    (text.len() > heading).then_some(text)
}
