//! The tables of the projects benchmark.

use std::collections::BTreeSet;

use super::edits::Origin;
use super::score::{Fault, Outcome, Scores, count};
use crate::readme::table;

pub(super) fn render(results: &[Scores]) -> String {
    let all = outcomes(results);
    let from = |origin| all.iter().filter(|outcome| outcome.origin == origin).count();
    let rows = results.iter().map(|scores| {
        let Scores { project, title, checks, old_failures, .. } = scores;
        let about = vec![project.clone(), title.clone(), checks.join(", "), old_failures.to_string()];
        [about, totals(&Vec::from_iter(&scores.outcomes))].concat()
    });
    let total = [["**All**", "", "", ""].map(str::to_owned).to_vec(), totals(&all)].concat();
    let headings = "Project|Source|Truth|>Old failures|>Edits|>That break|>False cleans|>False blocks|\
        >Incomplete|>Median stop";
    let builds = results.iter().map(|scores| &scores.build).collect::<BTreeSet<_>>().len();
    format!(
        "{} edits: {} seeded, {} listed, and {} by the projects' authors.{}\n\n{}{}",
        all.len(),
        from(Origin::Seeded),
        from(Origin::Listed),
        from(Origin::Authors),
        if builds > 1 {
            format!(" The results come from {builds} builds of lspsteer.")
        } else {
            String::new()
        },
        table(headings, rows.chain([total])),
        notes(results),
    )
}

pub(super) fn outcomes(results: &[Scores]) -> Vec<&Outcome> {
    results.iter().flat_map(|scores| &scores.outcomes).collect()
}

fn totals(outcomes: &[&Outcome]) -> Vec<String> {
    let breaking = outcomes.iter().filter(|outcome| outcome.breaks).count();
    let faults =
        [Fault::FalseClean, Fault::FalseBlock, Fault::Incomplete].map(|fault| count(outcomes, fault));
    let mut seconds: Vec<_> = outcomes.iter().map(|outcome| outcome.stop_seconds).collect();
    seconds.sort_by(f64::total_cmp);
    let median = seconds.get(seconds.len() / 2).map(|median| format!("{median:.1} s"));
    let counts = [outcomes.len(), breaking].into_iter().chain(faults).map(|count| count.to_string());
    counts.chain(median).collect()
}

fn notes(results: &[Scores]) -> String {
    let mut rows = Vec::new();
    for Scores { project, notes, .. } in results {
        rows.extend(notes.iter().map(|note| {
            let has_error = if note.has_error { "yes" } else { "**no**" };
            vec![project.clone(), note.edit.clone(), has_error.to_owned(), format!("{:.2} s", note.seconds)]
        }));
    }
    if rows.is_empty() {
        return String::new();
    }
    format!("\nThe note after an edit:\n\n{}", table("Project|Edit|Has the error|>Time", rows))
}
