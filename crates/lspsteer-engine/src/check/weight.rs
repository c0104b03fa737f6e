//! What a unit's answers weigh: some are only advice, and some follow from what is not installed or generated.

use std::collections::BTreeSet;

use lspsteer_checker::{Duty, Need, Weight};
use lspsteer_core::{Assessment, CheckerShare, Coverage, Doubt, Finding, Observation, Origin, RelPath};

use super::run::CheckerRun;
use super::runs::{Pending, Purpose, Runs};

pub(super) fn assess_unit(runs: &Runs, assessment: &mut Assessment, purpose: Purpose, pending: Pending<'_>) {
    let input = &*runs.input;
    if input.is_advisory() {
        let mut own = Assessment::default();
        runs.assess(&mut own, purpose, pending);
        own.set_advice_aside(0, |_| true);
        return own.remarks.into_iter().for_each(|remark| assessment.remark(remark));
    }
    let (start, outside) = (assessment.findings.len(), assessment.coverage.outside.len());
    runs.assess(assessment, purpose, pending);
    if input.unit().subproject.duty() == Duty::Linter {
        // What a linter ignores is its type checker's to speak of.
        assessment.coverage.outside.truncate(outside);
    }
    let may_follow = |finding: &mut Finding| {
        let is_elsewhere = !input.unit().has(&finding.path);
        let explains = |need: &Need| {
            let is_in_doubt = || need.files.iter().any(|file| input.reach.contains(file));
            (need.files.contains(&finding.path) || (is_elsewhere && is_in_doubt()))
                && !(need.is_certain)(&finding.diagnostic)
                && (!need.is_apart || finding.origin == Origin::Existing)
        };
        input.readiness.needs.iter().any(explains)
    };
    assessment.findings.extract_if(start.., may_follow).for_each(drop);
    add_needs(runs, &mut assessment.coverage, |need, path| !need.is_apart && input.reach.contains(path));
    assessment.set_advice_aside(start, |finding| {
        let weight = input.unit().subproject.weight(finding, &input.difference);
        if weight == Weight::Unknown && finding.origin == Origin::Introduced {
            finding.origin = Origin::Unattributed(Doubt::MayBeAccepted);
        }
        weight == Weight::Advice
    });
    let has_answered = |run: &&CheckerRun| {
        run.current.observations().values().any(|found| !matches!(found, Observation::Missing(_)))
    };
    if let Some(run) = runs.all().filter(has_answered).last() {
        let existing =
            assessment.findings[start..].iter().filter(|finding| finding.origin == Origin::Existing).count();
        let (name, folder) = (run.checker.launch.checker.clone(), input.unit().folder.clone());
        assessment.coverage.checkers.push(CheckerShare { name, folder, existing });
    }
}

/// Gives the files that count the gaps of their needs.
pub(super) fn add_needs(runs: &Runs, coverage: &mut Coverage, counts: impl Fn(&Need, &RelPath) -> bool) {
    let observed: Vec<_> = runs.all().map(|run| run.current.observations()).collect();
    let is_outside = |path: &RelPath| {
        let observations = || observed.iter().filter_map(|observed| observed.get(path));
        observations().next().is_some()
            && observations().all(|observation| *observation == Observation::Outside)
    };
    for need in &runs.input.readiness.needs {
        let reached = runs.input.files.iter().filter(|path| need.files.contains(*path) && counts(need, path));
        let unsure: BTreeSet<_> = reached.filter(|path| !is_outside(path)).collect();
        coverage.replace_gaps(&need.gap, &unsure);
    }
}
