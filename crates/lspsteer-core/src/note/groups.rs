//! Lays findings out by cause, and gives up detail, last group first, until they fit.

use std::collections::{BTreeSet, HashMap};

use super::{describe_fact, name_places, shown_path};
use crate::lookup::words::mentions;
use crate::{Cause, Diagnostic, Finding, Position, RelPath, Severity, TypeFact, counted, quote, shorten};

const MOST_IN_FULL: usize = 8;
const MOST_IN_BRIEF: usize = 30;
const MESSAGE_BYTES: usize = 300;
/// A value gets such a type from an error elsewhere.
const VAGUE_TYPES: [&str; 4] = ["'unknown'", "'any'", "\"Unknown\"", "invalid type"];

/// Each group is the places with one cause, code and message.
pub(super) struct Groups<'a, 'c> {
    groups: Vec<Vec<&'a Finding>>,
    /// The findings that start where an earlier one does, and so share its entry.
    companions: HashMap<(&'a RelPath, Position), Vec<&'a Finding>>,
    causes: &'c [Cause],
}

impl<'a, 'c> Groups<'a, 'c> {
    /// Keeps the order of `findings`, except that the groups of one cause follow each other, and that what may only
    /// follow from another error comes after it.
    pub(super) fn new(findings: &[&'a Finding], causes: &'c [Cause]) -> Self {
        let (mut firsts, mut companions) = (Vec::new(), HashMap::new());
        for &finding in findings {
            companions
                .entry(place(finding))
                .and_modify(|others: &mut Vec<_>| others.push(finding))
                .or_insert_with(|| {
                    firsts.push(finding);
                    Vec::new()
                });
        }
        let mut groups: Vec<Vec<&Finding>> = Vec::new();
        let (mut indexes, mut first_of_cause) = (HashMap::new(), HashMap::new());
        for finding in firsts {
            let codes: BTreeSet<_> =
                companions[&place(finding)].iter().map(|other| &other.diagnostic.code).collect();
            let key = (finding.cause, &finding.diagnostic.code, &finding.diagnostic.message, codes);
            let index = *indexes.entry(key).or_insert(groups.len());
            first_of_cause.entry(finding.cause).or_insert(index);
            match groups.get_mut(index) {
                Some(group) => group.push(finding),
                None => groups.push(vec![finding]),
            }
        }
        let has_own_errors =
            groups.iter().any(|group| group[0].cause.is_none() && group[0].is_in_changed_file);
        groups.sort_by_cached_key(|group| {
            let Finding { cause, diagnostic, source_line, .. } = group[0];
            let names_cause = cause.is_some_and(|cause| {
                [&diagnostic.message, source_line].iter().any(|text| mentions(text, &causes[cause].word))
            });
            let follows_another = VAGUE_TYPES.iter().any(|name| diagnostic.message.contains(name));
            (cause.is_none() && !has_own_errors, first_of_cause[cause], !names_cause, follows_another)
        });
        Self { groups, companions, causes }
    }

    pub(super) fn leaders(&self) -> impl Iterator<Item = &'a Finding> {
        self.groups.iter().map(|group| group[0])
    }

    /// Naming every place matters more than detail, and one error in full more than the last places.
    pub(super) fn render(&self, budget: usize) -> String {
        let count = self.groups.len();
        let most_in_full = count.min(MOST_IN_FULL);
        let some_in_full = most_in_full.min(3);
        let fewer_in_full = (some_in_full..=most_in_full).rev().map(|full| (full, count.min(MOST_IN_BRIEF)));
        let fewer_in_brief =
            (some_in_full..count.min(MOST_IN_BRIEF)).rev().map(|brief| (some_in_full, brief));
        let fewest = (1..some_in_full).rev().map(|full| (full, full));
        let total_places = self.groups.iter().map(Vec::len).sum::<usize>();
        let with_every_place =
            fewer_in_full.chain(fewer_in_brief).chain(fewest).map(|(full, brief)| (full, brief, usize::MAX));
        let cut = [(some_in_full, 6), (1, 4), (0, 4), (0, budget.max(1))]
            .map(|(full, share)| (full, full, budget / share));
        // A place takes two bytes at the least.
        let layouts = with_every_place.filter(|_| total_places * 2 <= budget).chain(cut);
        let mut text = String::new();
        for (full, brief, places) in layouts {
            text = self.lay_out(full, brief, places);
            if text.len() <= budget {
                break;
            }
        }
        text
    }

    /// The first `full` groups with source and types, up to `brief` with their message, and the rest as places.
    fn lay_out(&self, full: usize, brief: usize, places_budget: usize) -> String {
        let mut lines: Vec<String> = Vec::new();
        let mut previous: Option<&Finding> = None;
        let mut told: Vec<&TypeFact> = Vec::new();
        for (index, group) in self.groups.iter().enumerate().take(brief) {
            let leader = group[0];
            let cause = leader.cause.map(|cause| &self.causes[cause]);
            let starts_cause = previous.is_none_or(|previous| previous.cause != leader.cause);
            if previous.is_some() && (starts_cause || (cause.is_none() && index <= full)) {
                lines.push(String::new());
            }
            let (was, now) = cause.map_or((None, None), Cause::signatures);
            if let Some(cause) = cause.filter(|_| starts_cause) {
                lines.push(cause.title());
                lines.extend(was.iter().map(|was| format!("  was: {was}")));
                lines.extend(now.iter().map(|now| format!("  now: {now}")));
            }
            lines.push(head_line(leader, &self.companions[&place(leader)]));
            if index < full {
                let is_quoted = previous.is_some_and(|previous| {
                    is_on_same_line(previous, leader) && previous.source_line == leader.source_line
                });
                if !leader.source_line.is_empty() && !is_quoted {
                    lines.push(format!("  > {}", leader.source_line));
                }
                for fact in &leader.types {
                    let repeats_cause =
                        now.is_some() && cause.is_some_and(|cause| is_call_of(fact, &cause.word));
                    if !repeats_cause && !is_in_source(fact, leader) && !told.contains(&fact) {
                        lines.push(format!("  {}", describe_fact(fact)));
                        told.push(fact);
                    }
                }
            }
            let elsewhere: Vec<_> =
                group.iter().copied().filter(|other| !is_on_same_line(other, leader)).collect();
            if group.len() - elsewhere.len() > 1 {
                lines.push(format!("  {} times on this line", group.len() - elsewhere.len()));
            }
            if !elsewhere.is_empty() {
                lines.push(format!("  also at {}", name_places(&elsewhere, places_budget)));
            }
            previous = Some(leader);
        }
        let mut rest: Vec<&Finding> = self.groups.iter().skip(brief).flatten().copied().collect();
        rest.extend(rest.clone().into_iter().flat_map(|first| &self.companions[&place(first)]));
        if !rest.is_empty() {
            rest.sort_by_key(|finding| (&finding.path, finding.diagnostic.range));
            let what = counted(rest.len(), if brief == 0 { "error" } else { "more error" });
            lines.push(format!("{what} at {}", name_places(&rest, places_budget)));
        }
        lines.join("\n")
    }
}

/// "src/chart.ts:3:21 ts2554 Expected 2 arguments, but got 1."
fn head_line(finding: &Finding, companions: &[&Finding]) -> String {
    let (Finding { path, diagnostic, .. }, start) = (finding, finding.diagnostic.range.start);
    let mut line = format!("{}:{}:{} {}", shown_path(path), start.line, start.column, describe(diagnostic));
    let other = companions.iter().find(|other| other.diagnostic.code != diagnostic.code);
    line.extend(other.map(|other| format!(" | {}", describe(&other.diagnostic))));
    match companions.len() - usize::from(other.is_some()) {
        0 => line,
        more => format!("{line} (and {more} more here)"),
    }
}

fn place(finding: &Finding) -> (&RelPath, Position) {
    (&finding.path, finding.diagnostic.range.start)
}

fn is_on_same_line(first: &Finding, second: &Finding) -> bool {
    first.path == second.path && first.diagnostic.range.start.line == second.diagnostic.range.start.line
}

fn is_in_source(fact: &TypeFact, finding: &Finding) -> bool {
    let (TypeFact::Callee(text) | TypeFact::Binding(text) | TypeFact::Enclosing(text)) = fact else {
        return false;
    };
    finding.source_line.contains(text)
}

/// The code and the message, on one line.
pub(super) fn describe(diagnostic: &Diagnostic) -> String {
    let Diagnostic { source, code, .. } = diagnostic;
    let is_number = code.bytes().all(|byte| byte.is_ascii_digit());
    let label = if is_number { format!("{source}{code}") } else { code.clone() };
    let severity = if diagnostic.severity == Severity::Warning { "warning " } else { "" };
    let message = diagnostic
        .message
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join(" | ");
    format!("{severity}{} {}", quote(&label, 60), shorten::message(&message, MESSAGE_BYTES))
}

fn is_call_of(fact: &TypeFact, name: &str) -> bool {
    let TypeFact::Callee(signature) = fact else { return false };
    mentions(signature.split('(').next().unwrap_or(""), name)
}
