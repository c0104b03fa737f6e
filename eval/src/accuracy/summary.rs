//! The accuracy tables.

use std::collections::BTreeSet;

use clap::ValueEnum;

use super::score::{RIVALS, Score};
use super::{Outcome, Target};
use crate::readme::table;
use crate::seeded::edits::Kind;

const SCORES: &str = ">Exact edits|>False cleans|>Missed errors|>False errors|>Incomplete";

pub(super) fn render(results: &[(&Target, Vec<Outcome>)]) -> String {
    let all: Vec<_> = results.iter().flat_map(|(_, outcomes)| outcomes).collect();
    let method = |name: &str, score: &dyn Fn(&Outcome) -> Score| {
        [vec![name.to_owned()], totals(all.iter().map(|outcome| score(outcome)).collect())].concat()
    };
    let rivals =
        RIVALS.iter().enumerate().map(|(index, name)| method(name, &|outcome| outcome.rivals[index]));
    let methods = table(
        &format!("Method|{SCORES}"),
        [method("**lspsteer**", &|outcome| outcome.lspsteer)].into_iter().chain(rivals),
    );
    let corpora = results.iter().map(|(target, outcomes)| {
        let checker = outcomes.first().map_or("not run", |outcome| &outcome.checker);
        let introduced: usize = outcomes.iter().map(|outcome| outcome.introduced).sum();
        let edits = format!("{} of {}", outcomes.len(), target.rounds * 13);
        let about = vec![target.corpus.to_owned(), checker.to_owned(), edits, introduced.to_string()];
        [about, totals(outcomes.iter().map(|outcome| outcome.lspsteer).collect())].concat()
    });
    let count = |test: &dyn Fn(&Outcome) -> bool| all.iter().filter(|outcome| test(outcome)).count();
    let kinds: Vec<_> = Kind::value_variants()
        .iter()
        .map(|&kind| format!("{} {}", count(&|outcome| outcome.kind == kind), kind.name()))
        .collect();
    let builds = all.iter().map(|outcome| &outcome.build).collect::<BTreeSet<_>>().len();
    format!(
        "{} edits, of which {} introduce {} errors in all.\n\n{methods}\nlspsteer on each corpus:\n\n{}\n\
         Edits of each kind: {}.\n\n\
         With early cutoff turned off, {} of the {} edits that were checked both ways gave the same verdict and errors.{}\n",
        all.len(),
        count(&|outcome| outcome.introduced > 0),
        all.iter().map(|outcome| outcome.introduced).sum::<usize>(),
        table(&format!("Corpus|Checker|>Edits run|>New errors|{SCORES}"), corpora),
        kinds.join(", "),
        count(&|outcome| outcome.same_without_cutoff == Some(true)),
        count(&|outcome| outcome.same_without_cutoff.is_some()),
        if builds > 1 {
            format!("\nThe results come from {builds} builds of lspsteer.")
        } else {
            String::new()
        },
    )
}

fn totals(scores: Vec<Score>) -> Vec<String> {
    let parts: [fn(&Score) -> usize; 5] = [
        |score| score.is_exact().into(),
        |score| score.false_clean.into(),
        |score| score.missed,
        |score| score.false_errors,
        |score| score.incomplete.into(),
    ];
    parts.iter().map(|part| scores.iter().map(part).sum::<usize>().to_string()).collect()
}
