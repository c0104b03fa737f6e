//! The short note after a tool. It states facts, says only what is new, and never blocks.

use std::collections::BTreeMap;

use lspsteer_core::note::{AFTER_EDIT_BYTES, Note, describe_gap};
use lspsteer_core::{ContentHash, Doubt, Finding, GapKind, Origin, counted};
use lspsteer_ipc::hook::HookReply;
use tokio::time::{Instant, timeout_at};

use super::TurnView;
use super::session::Session;
use crate::check::{Check, Findings, Stage, Waited};

/// The share of the time in which the quick stage is awaited. The rest is for types.
const QUICK_SHARE: f64 = 0.85;

/// What a session has not heard yet.
struct News {
    /// Indexes of findings.
    fresh: Vec<usize>,
    repeated: usize,
    sentences: Vec<String>,
    is_all_fixed: bool,
}

pub(super) async fn answer(
    turn: &TurnView,
    reaches_model: bool,
    arrived: Instant,
) -> anyhow::Result<HookReply> {
    let (context, settings) = (&turn.context, turn.context.settings());
    if !turn.history.may_have_changed() {
        return Ok(HookReply::default());
    }
    if !reaches_model || turn.is_too_early || !settings.after_edit {
        // Whoever comes next finds the check under way.
        if settings.after_edit || settings.stop != lspsteer_config::StopMode::Off {
            Check::start_in_background(context, turn.question());
        }
        return Ok(HookReply::default());
    }
    let deadline = arrived + settings.timeouts.after_edit;
    let Ok(check) = timeout_at(deadline, Check::start(context, turn.question())).await else {
        return Ok(HookReply::default());
    };
    let mut check = check?;
    let waited =
        check.wait_for(Stage::Quick, arrived + settings.timeouts.after_edit.mul_f64(QUICK_SHARE)).await;
    if waited == Waited::TreeMoved {
        return Ok(HookReply::default());
    }
    let mut findings = check.assess(Waited::Reached);
    let owners = turn.attribute(&check, &mut findings, deadline).await;
    // These are most likely old errors. The stop tells the user about them.
    let is_worth_telling = |finding: &Finding| match finding.origin {
        Origin::Unattributed(doubt) => !matches!(doubt, Doubt::Pending | Doubt::PackagesChanged),
        origin => origin == Origin::Introduced,
    };
    let once = std::mem::take(&mut findings.assessment.remarks);
    let visible = findings.select(is_worth_telling);
    let is_unsure = |finding: &Finding| {
        turn.open_files.contains(&finding.path) && matches!(finding.origin, Origin::Unattributed(_))
    };
    let is_settled = waited == Waited::Reached
        && !findings.assessment.findings.iter().any(is_unsure)
        && !findings.assessment.coverage.gaps.values().flatten().any(|path| turn.open_files.contains(path));
    let notices = notices(turn, &check, &findings);

    let told = turn.update(move |session| {
        session.turn.owners.extend(owners);
        let news = take_news(session, &findings, &visible, notices, is_settled);
        let once = if news.fresh.is_empty() { Vec::new() } else { session.not_yet_said(once) };
        (findings, news, once)
    });
    let Some((mut findings, news, once)) = told.await? else { return Ok(HookReply::default()) };
    if news.fresh.is_empty() {
        let coverage = &findings.assessment.coverage;
        let fixed = format!(
            "the errors reported earlier in this turn are fixed ({} of {} checked).",
            coverage.checked,
            counted(coverage.total(), "file")
        );
        let lines: Vec<_> = news
            .is_all_fixed
            .then_some(fixed)
            .into_iter()
            .chain(news.sentences)
            .map(|line| format!("lspsteer: {line}"))
            .collect();
        let fitting = lines.iter().scan(0, |bytes, line| {
            *bytes += line.len() + 1;
            (*bytes <= AFTER_EDIT_BYTES).then_some(line.as_str())
        });
        return Ok(HookReply {
            model: Some(fitting.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty()),
            user: None,
        });
    }

    check.attach_types(&mut findings, &news.fresh, deadline).await;
    let repeated = (news.repeated > 0).then(|| {
        format!("Reported earlier, still there and not repeated: {}.", counted(news.repeated, "error"))
    });
    let others = news.sentences.into_iter().filter(|sentence| !sentence.starts_with("Not checked"));
    let remarks: Vec<_> =
        repeated.into_iter().chain(others).chain(turn.remarks(&findings)).chain(once).collect();
    findings.assessment.remarks.extend(remarks);
    Ok(HookReply {
        model: Some(Note { since: turn.since(), ..findings.note(&news.fresh, AFTER_EDIT_BYTES) }.render()),
        user: None,
    })
}

/// Sentences that are said once, each with its subject: edited files that cannot be checked, and others' errors.
fn notices(turn: &TurnView, check: &Check, findings: &Findings) -> Vec<(String, String)> {
    let is_edited = |path: &&lspsteer_core::RelPath| {
        check.difference.is_changed(path) && turn.history.is_changed_by_session(path)
    };
    let gaps = findings
        .assessment
        .coverage
        .gaps
        .iter()
        .filter(|(gap, _)| !matches!(gap.kind, GapKind::Deadline | GapKind::Masked));
    let unchecked = gaps.filter_map(|(gap, paths)| {
        let edited: Vec<_> = paths.iter().filter(is_edited).cloned().collect();
        (!edited.is_empty()).then(|| (format!("after a tool: {}", gap.reason), describe_gap(gap, &edited)))
    });
    let left_out =
        findings.files_left_out().chain(findings.others()).map(|sentence| (sentence.clone(), sentence));
    unchecked.chain(left_out).collect()
}

/// `is_settled`: every file with an error that was told has been judged again.
fn take_news(
    session: &mut Session,
    findings: &Findings,
    visible: &[usize],
    notices: Vec<(String, String)>,
    is_settled: bool,
) -> News {
    let sentences = notices
        .into_iter()
        .filter(|(subject, _)| session.says_first_time(subject))
        .map(|(_, sentence)| sentence)
        .collect();
    let (turn, assessment) = (&mut session.turn, &findings.assessment);
    let mut counts: BTreeMap<ContentHash, usize> = BTreeMap::new();
    let mut is_fresh = |&index: &usize| {
        let key = assessment.findings[index].key();
        let count = counts.entry(key).or_default();
        *count += 1;
        *count > turn.told.get(&key).copied().unwrap_or(0)
    };
    let fresh: Vec<_> = visible.iter().copied().filter(|index| is_fresh(index)).collect();
    let is_all_fixed = is_settled
        && turn.left.keys().any(|key| turn.told.contains_key(key))
        && assessment.introduced().next().is_none();
    if is_settled {
        turn.told = counts;
        turn.set_left(assessment.introduced());
    } else {
        turn.told.extend(counts);
        turn.left.extend(assessment.introduced().map(|finding| (finding.key(), finding.path.clone())));
    }
    if turn.owners.len() > assessment.findings.len() * 2 + 100 {
        turn.owners.clear();
    }
    News { repeated: visible.len() - fresh.len(), fresh, sentences, is_all_fixed }
}
