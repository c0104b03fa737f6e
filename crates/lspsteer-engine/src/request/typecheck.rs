//! `typecheck_scope`: the note for the whole change, as soon as there is something to tell.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use lspsteer_core::note::{describe_fact, shown_path};
use lspsteer_core::{Doubt, Gap, GapKind, Origin, Problem, RelPath, Verdict, View};
use tokio::time::Instant;

use super::check::{excuse_other_parents, scan_and_find_baseline};
use super::client::Client;
use crate::baseline::{Baseline, BaselineKind};
use crate::check::{Breadth, Check, Findings, Goal, Presentation, Question, Report, Waited};
use crate::context::Context;
use crate::turn::{Reference, TurnView, Turns};

/// Types are fetched after the wait, and for no longer than this.
const TYPES_TIME: Duration = Duration::from_secs(1);
const MOST_RANGES: usize = 4;
const SCOPE_TYPES_BYTES: usize = 1_200;
pub(super) const IF_SAVED: &str = "if this content were saved";

#[derive(Clone, Debug)]
pub struct TypecheckRequest {
    pub since: Since,
    /// What to show first, with the types in scope on `lines`.
    pub file: Option<RelPath>,
    pub lines: Vec<RangeInclusive<u32>>,
    /// Unsaved text for `file`.
    pub content: Option<Arc<str>>,
    pub wait: Duration,
}

#[derive(Clone, Debug)]
pub enum Since {
    /// The one open turn, or else the tree that `Client::mark` remembered under this name.
    Turn {
        mark: String,
    },
    /// The turn of this session. The report waits for the whole proof, and not only for the first errors.
    Session(String),
    Head,
}

/// What the tree is compared with, and how the note says so.
struct Comparison {
    view: View,
    baseline: Baseline,
    since: Option<&'static str>,
    /// With whether the client is known to be its agent.
    turn: Option<(Box<TurnView>, bool)>,
}

impl Client {
    pub async fn typecheck(&self, request: TypecheckRequest) -> anyhow::Result<Report> {
        let (context, deadline) = (&self.context, Instant::now() + request.wait);
        let TypecheckRequest { file, content, .. } = &request;
        let is_for_note = !matches!(request.since, Since::Session(_));
        loop {
            let (turns, since, preview) =
                (self.turns.clone(), request.since.clone(), file.clone().zip(content.clone()));
            let Comparison { view, baseline, since, turn } =
                context.blocking(move |context| compare(context, &turns, &since, preview)).await?;
            let open_files = turn.iter().flat_map(|(turn, _)| &turn.open_files);
            let first = file.iter().chain(open_files).cloned().collect();
            let question = Question {
                first,
                is_for_note,
                ..Question::new(baseline.snapshot.clone(), view, Breadth::Change)
            };
            let mut check = Check::start(context, &self.proofs, question).await?;
            let mut waited =
                check.wait_for(if is_for_note { Goal::Quick } else { Goal::Proved }, deadline).await;
            if waited == Waited::Reached && check.assess(waited).assessment.verdict() != Verdict::Errors {
                waited = check.wait_for(Goal::Proved, deadline).await;
            }
            if waited.calls_for_another_try(deadline) {
                continue;
            }
            let (mut findings, types_deadline) = (check.assess(waited), Instant::now() + TYPES_TIME);
            if let Some((turn, is_known)) = &turn {
                turn.attribute(&check, &mut findings, deadline.max(types_deadline)).await;
                // A client with no hooks is, to this turn, one of the others.
                for finding in &mut findings.assessment.findings {
                    if finding.origin == Origin::Foreign && !is_known {
                        finding.origin = Origin::Unattributed(Doubt::MixedChange);
                    }
                }
                findings.assessment.remarks.extend(turn.remarks(&findings));
            }
            excuse_other_parents(&check, &baseline, &mut findings, deadline.max(types_deadline)).await;
            self.note_problems(&mut findings, &baseline);
            let mut closing = None;
            if let Some(file) = file {
                note_if_unchecked(&check, &mut findings, file);
                closing = types_in_scope(&check, file, &request.lines, types_deadline).await;
            }
            let (since, first) = (since.map(Into::into), file.clone());
            let presentation = Presentation { since, first, closing, ..Presentation::against(baseline.name) };
            return Ok(check.report(findings, presentation, Instant::now() + TYPES_TIME).await);
        }
    }
}

/// `clean` would be taken for a claim about the file that was asked about.
fn note_if_unchecked(check: &Check, findings: &mut Findings, file: &RelPath) {
    let coverage = &mut findings.assessment.coverage;
    let is_source = check.context.units(&check.difference.new).iter().any(|unit| unit.is_source(file));
    if is_source && check.difference.new.contains(file) && !coverage.has(file) {
        let (reason, hint) =
            ("it is outside what the project's checker covers", "no result here says anything about it");
        coverage.outside.retain(|path| path != file);
        coverage.add_gap(&Gap::new(GapKind::Setup, reason, hint), file);
    }
}

/// Blocks.
fn compare(
    context: &Context,
    turns: &Turns,
    since: &Since,
    preview: Option<(RelPath, Arc<str>)>,
) -> anyhow::Result<Comparison> {
    if let Some((path, text)) = preview {
        let (view, baseline) = previewed(context, path, text)?;
        return Ok(Comparison { view, baseline, since: Some(IF_SAVED), turn: None });
    }
    let reference = match since {
        Since::Turn { mark } => turns.reference(context, mark)?,
        Since::Session(id) => Some(turns.of_session(context, id)?),
        Since::Head => None,
    };
    Ok(match reference {
        Some(Reference::Turn(turn, is_known)) => {
            let baseline = Baseline { name: BaselineKind::Turn, ..Baseline::of(turn.history.baseline()) };
            Comparison {
                view: View::of(turn.history.latest.clone()),
                baseline,
                since: None,
                turn: Some((turn, is_known)),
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
                BaselineKind::Git { .. } => Some("since HEAD"),
                BaselineKind::Saved => Some("since the saved baseline"),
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
    ranges: &[RangeInclusive<u32>],
    deadline: Instant,
) -> Option<String> {
    let mut facts = Vec::new();
    for lines in ranges.iter().take(MOST_RANGES).filter(|_| check.context.settings().note_types) {
        facts.extend(check.types_in_scope(file, lines.clone(), deadline).await);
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
