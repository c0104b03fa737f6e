//! The short note after a tool. It states facts, says only what is new, and never blocks.

use std::collections::{BTreeMap, HashMap, HashSet};

use lspsteer_core::note::{AFTER_EDIT_BYTES, Note, describe_gap};
use lspsteer_core::{ContentHash, Finding, Gap, GapKind, Owner, RelPath, counted};
use tokio::time::{Instant, timeout_at};

use super::session::Session;
use super::view::TurnView;
use super::wording::{is_for_model, joined, signed};
use crate::check::{Breadth, Check, Findings, Goal, Waited};

/// The share of the time in which the quick stage is awaited. The rest is for types.
const QUICK_SHARE: f64 = 0.85;

/// All that could be told, whether or not the session has heard it.
struct Draft {
    findings: Findings,
    /// Indexes of findings.
    visible: Vec<usize>,
    owners: HashMap<ContentHash, Vec<Owner>>,
    /// The session's edited files that cannot be checked.
    unchecked: Vec<(Gap, Vec<RelPath>)>,
    /// The assessment's own remarks, which are said once.
    remarks: Vec<String>,
    /// Every file with an error that was told has been judged again.
    is_settled: bool,
}

/// What the session has not heard yet.
struct News {
    findings: Findings,
    /// Indexes of findings.
    fresh: Vec<usize>,
    repeated: usize,
    unchecked: Vec<String>,
    /// About files that the verdict leaves out, and about others' errors.
    asides: Vec<String>,
    remarks: Vec<String>,
    is_all_fixed: bool,
}

pub(super) async fn note(
    turn: &TurnView,
    reaches_model: bool,
    arrived: Instant,
) -> anyhow::Result<Option<String>> {
    let settings = turn.context.settings();
    if !turn.history.may_have_changed() {
        return Ok(None);
    }
    if !reaches_model || turn.is_too_early || !settings.after_edit {
        turn.check_in_background(Breadth::Change);
        return Ok(None);
    }
    let time = settings.timeouts.after_edit;
    let deadline = arrived + time;
    let Ok(check) = timeout_at(deadline, turn.check_for_note()).await else {
        return Ok(None);
    };
    let mut check = check?;
    let waited = check.wait_for(Goal::Quick, arrived + time.mul_f64(QUICK_SHARE)).await;
    if waited == Waited::TreeMoved {
        return Ok(None);
    }
    let draft = draft(turn, &check, waited, deadline).await;
    let Some(updated) = turn.update(|session| take_news(session, draft)).await? else { return Ok(None) };
    let mut news = updated.result;
    if news.fresh.is_empty() {
        return Ok(word_without_errors(news));
    }
    check.attach_types(&mut news.findings, &news.fresh, deadline).await;
    Ok(Some(word_errors(turn, news)))
}

async fn draft(turn: &TurnView, check: &Check, waited: Waited, deadline: Instant) -> Draft {
    let mut findings = check.assess(Waited::Reached);
    let owners = turn.attribute(check, &mut findings, deadline).await;
    let remarks = std::mem::take(&mut findings.assessment.remarks);
    let visible = findings.select(is_for_model);
    let is_settled = waited == Waited::Reached && !has_unjudged_open_file(turn, &findings);
    let unchecked = unchecked_edits(turn, check, &findings);
    Draft { findings, visible, owners, unchecked, remarks, is_settled }
}

fn has_unjudged_open_file(turn: &TurnView, findings: &Findings) -> bool {
    let assessment = &findings.assessment;
    let unattributed = assessment.findings.iter().filter(|finding| finding.origin.is_unattributed());
    let unobserved = assessment.coverage.gaps.values().flatten();
    unattributed.map(|finding| &finding.path).chain(unobserved).any(|path| turn.open_files.contains(path))
}

fn unchecked_edits(turn: &TurnView, check: &Check, findings: &Findings) -> Vec<(Gap, Vec<RelPath>)> {
    let is_edited =
        |path: &&RelPath| check.difference.is_changed(path) && turn.history.is_changed_by_session(path);
    let mut unchecked = Vec::new();
    for (gap, paths) in &findings.assessment.coverage.gaps {
        if matches!(gap.kind, GapKind::Deadline | GapKind::Masked) {
            continue;
        }
        // The agent can end such a gap, whichever of its edits led there.
        let is_told = |path: &&RelPath| gap.kind == GapKind::Unready || is_edited(path);
        let edited: Vec<_> = paths.iter().filter(is_told).cloned().collect();
        if !edited.is_empty() {
            unchecked.push((gap.clone(), edited));
        }
    }
    unchecked
}

/// Leaves out what the session has heard. The rest counts as told from now on.
fn take_news(session: &mut Session, draft: Draft) -> News {
    let Draft { findings, visible, owners, mut unchecked, remarks, is_settled } = draft;
    let (turn, assessment) = (&mut session.turn, &findings.assessment);
    let (mut counts, mut fresh) = (BTreeMap::<ContentHash, usize>::new(), Vec::new());
    for &index in &visible {
        let key = assessment.findings[index].key();
        let count = counts.entry(key).or_default();
        *count += 1;
        if *count > turn.told.get(&key).copied().unwrap_or(0) {
            fresh.push(index);
        }
    }
    let is_all_fixed = is_settled
        && turn.left.keys().any(|key| turn.told.contains_key(key))
        && assessment.introduced().next().is_none();
    if is_settled {
        // What a passing syntax error hides is no news when it shows again.
        let present: HashSet<_> = assessment.introduced().map(Finding::key).collect();
        turn.told.retain(|key, _| present.contains(key));
        turn.told.extend(counts);
        turn.set_left(assessment.introduced());
    } else {
        turn.told.extend(counts);
        turn.left.extend(assessment.introduced().map(|finding| (finding.key(), finding.path.clone())));
    }
    turn.owners.extend(owners);
    // They only save tracing again, and most are by now those of errors that are gone.
    if turn.owners.len() > assessment.findings.len() * 2 + 100 {
        turn.owners.clear();
    }

    unchecked.retain(|(gap, _)| session.says_first_time(&format!("after a tool: {}", gap.reason)));
    News {
        unchecked: unchecked.iter().map(|(gap, paths)| describe_gap(gap, paths)).collect(),
        asides: session.not_yet_said(findings.files_left_out().chain(findings.others())),
        remarks: if fresh.is_empty() { Vec::new() } else { session.not_yet_said(remarks) },
        repeated: visible.len() - fresh.len(),
        fresh,
        is_all_fixed,
        findings,
    }
}

fn word_without_errors(news: News) -> Option<String> {
    let coverage = &news.findings.assessment.coverage;
    let fixed = news.is_all_fixed.then(|| {
        format!(
            "the errors reported earlier in this turn are fixed ({} of {} checked).",
            coverage.checked,
            counted(coverage.total(), "file")
        )
    });
    let (mut lines, mut bytes) = (Vec::new(), 0);
    for line in fixed.into_iter().chain(news.unchecked).chain(news.asides).map(signed) {
        bytes += line.len() + 1;
        if bytes > AFTER_EDIT_BYTES {
            break;
        }
        lines.push(line);
    }
    joined(lines)
}

/// A note names the unchecked files by itself.
fn word_errors(turn: &TurnView, news: News) -> String {
    let News { mut findings, fresh, repeated, asides, remarks, .. } = news;
    let repeated = (repeated > 0)
        .then(|| format!("Reported earlier, still there and not repeated: {}.", counted(repeated, "error")));
    let about_turn = turn.remarks(&findings);
    findings.assessment.remarks.extend(repeated.into_iter().chain(asides).chain(about_turn).chain(remarks));
    Note { since: turn.since(), ..findings.note(&fresh, AFTER_EDIT_BYTES) }.render()
}
