//! The short note after a tool. It states facts, says only what is new, and never blocks.

use std::collections::{HashMap, HashSet};

use lspsteer_core::note::{AFTER_EDIT_BYTES, Note, describe_gap};
use lspsteer_core::{ContentHash, Finding, Gap, GapKind, Origin, Owner, RelPath, counted};
use tokio::time::{Instant, timeout_at};

use super::session::{Session, Told};
use super::view::TurnView;
use super::wording::{is_for_model, joined, signed};
use crate::check::{Breadth, Check, Findings, Goal, Waited};

/// The share of the time in which errors are awaited. The rest is for types.
const QUICK_SHARE: f64 = 0.85;
/// The longest that errors which are known wait for their types, as a share of the time.
const TYPES_SHARE: f64 = 0.35;
/// Types are given up this far into the time, so that the note has arrived by its end.
const LAST_SHARE: f64 = 0.96;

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
    /// The tree that was checked.
    tree: ContentHash,
    listener: Option<String>,
    /// The errors of other agents in the session, which the listener does not hear of.
    of_others: Vec<Finding>,
    silencers: Vec<String>,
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
    is_all_gone: bool,
    silencers: Vec<String>,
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
    let checking_ends = arrived + time.mul_f64(QUICK_SHARE);
    let waited = check.wait_for(Goal::Quick, checking_ends).await;
    let has_errors = check.assess(Waited::Reached).assessment.introduced().next().is_some();
    if waited == Waited::TreeMoved
        || check.wait_for_rest(has_errors, checking_ends).await == Waited::TreeMoved
    {
        return Ok(None);
    }
    let draft = draft(turn, &check, waited, deadline).await;
    let Some(updated) = turn.update(|session| take_news(session, draft)).await? else { return Ok(None) };
    let mut news = updated.result;
    if news.fresh.is_empty() {
        return Ok(word_without_errors(news));
    }
    let types_end = (Instant::now() + time.mul_f64(TYPES_SHARE)).min(arrived + time.mul_f64(LAST_SHARE));
    check.attach_types(&mut news.findings, &news.fresh, types_end).await;
    Ok(Some(word_errors(turn, news)))
}

async fn draft(turn: &TurnView, check: &Check, waited: Waited, deadline: Instant) -> Draft {
    let mut findings = check.assess(Waited::Reached);
    let owners = turn.attribute(check, &mut findings, deadline).await;
    let remarks = std::mem::take(&mut findings.assessment.remarks);
    let Findings { assessment, causes, .. } = &mut findings;
    let is_of_others = |finding: &mut Finding| {
        let (authors, listener) = (turn.authors(finding, causes), turn.listener.as_deref());
        finding.origin == Origin::Introduced
            && !authors.is_empty()
            && !authors.contains(&listener)
            && (listener.is_some() || turn.is_unfinished(finding, causes))
    };
    let of_others = assessment.findings.extract_if(.., is_of_others).collect();
    let visible = findings.select(is_for_model);
    let is_settled = waited == Waited::Reached && !has_unjudged_open_file(turn, &findings);
    let unchecked = unchecked_edits(turn, check, &findings);
    // A file that is still to be looked at is no news: the stop answers for it.
    let coverage = &mut findings.assessment.coverage;
    coverage.has_unobserved |=
        coverage.gaps.extract_if(.., |gap, _| gap.kind == GapKind::Deadline).count() > 0;
    let may_be_gone = !turn.open_files.is_empty() && visible.is_empty();
    let silencers = if may_be_gone { turn.silencers(check) } else { Vec::new() };
    let (tree, listener) = (turn.history.latest.id(), turn.listener.clone());
    Draft { findings, visible, owners, unchecked, remarks, is_settled, tree, listener, of_others, silencers }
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
        let is_told = |path: &&RelPath| gap.kind.has_command() || is_edited(path);
        let edited: Vec<_> = paths.iter().filter(is_told).cloned().collect();
        if !edited.is_empty() {
            unchecked.push((gap.clone(), edited));
        }
    }
    unchecked
}

/// Leaves out what the session has heard. The rest counts as told from now on.
fn take_news(session: &mut Session, draft: Draft) -> News {
    let Draft { findings, visible, owners, mut unchecked, remarks, is_settled, .. } = draft;
    let (turn, assessment) = (&mut session.turn, &findings.assessment);
    let told = draft.listener.map_or(&mut turn.told, |name| turn.told_subagents.entry(name).or_default());
    let (mut counts, mut fresh) = (Told::new(), Vec::new());
    for &index in &visible {
        let key = assessment.findings[index].key();
        let count = counts.entry(key).or_default();
        *count += 1;
        if *count > told.get(&key).copied().unwrap_or(0) {
            fresh.push(index);
        }
    }
    let left = || assessment.introduced().chain(&draft.of_others);
    let is_all_gone = is_settled
        && turn.left.keys().any(|key| told.contains_key(key))
        && assessment.introduced().next().is_none();
    if is_settled {
        // What a passing syntax error hides is no news when it shows again.
        let present: HashSet<_> = assessment.introduced().map(Finding::key).collect();
        told.retain(|key, _| present.contains(key));
        told.extend(counts);
        turn.set_left(left());
        (turn.owners, turn.traced) = (owners, draft.tree);
    } else {
        told.extend(counts);
        turn.left.extend(left().map(|finding| (finding.key(), finding.path.clone())));
    }

    unchecked.retain(|(gap, _)| session.says_first_time(&format!("after a tool: {}", gap.reason)));
    News {
        unchecked: unchecked.iter().map(|(gap, paths)| describe_gap(gap, paths)).collect(),
        asides: session.not_yet_said(findings.files_left_out().chain(findings.others())),
        remarks: if fresh.is_empty() { Vec::new() } else { session.not_yet_said(remarks) },
        repeated: visible.len() - fresh.len(),
        fresh,
        is_all_gone,
        silencers: draft.silencers,
        findings,
    }
}

fn word_without_errors(news: News) -> Option<String> {
    let fixed = news.is_all_gone.then(|| match &news.silencers[..] {
        [] => "the errors reported earlier in this turn are fixed.".to_owned(),
        silencers => format!("the errors reported earlier no longer show. {}", silencers.join(" ")),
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
    Note {
        since: turn.since(),
        has_totals: !findings.assessment.coverage.has_unobserved,
        ..findings.note(&fresh, AFTER_EDIT_BYTES)
    }
    .render()
}
