//! The accuracy benchmark: seeded edits, checked by one warm daemon and by the batch checker.

mod oracle;
mod score;
mod summary;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use self::oracle::Oracle;
use self::score::{Score, Truth};
use crate::checker::{Checker, Error, Language};
use crate::process::{append_record, digest, records};
use crate::project::{Project, Report};
use crate::seeded::change::Change;
use crate::seeded::edits::{self, Kind};
use crate::{Places, readme};

struct Target {
    name: &'static str,
    corpus: &'static str,
    checker: Checker,
    /// A round is one edit of each kind and one sequence: thirteen checks.
    rounds: usize,
}

/// Cheapest first.
const TARGETS: [Target; 9] = [
    Target { name: "rxjs-strict", corpus: "rxjs-strict", checker: Checker::TypeScript7, rounds: 26 },
    Target { name: "rxjs", corpus: "rxjs", checker: Checker::TypeScript7, rounds: 25 },
    Target { name: "go-std", corpus: "go-std", checker: Checker::Go, rounds: 4 },
    Target { name: "zod", corpus: "zod", checker: Checker::TypeScript7, rounds: 4 },
    Target { name: "rxjs-strict-ts6", corpus: "rxjs-strict", checker: Checker::TypeScript6, rounds: 4 },
    Target { name: "regex-automata", corpus: "regex-automata", checker: Checker::Cargo, rounds: 4 },
    Target { name: "rich", corpus: "rich", checker: Checker::Pyright, rounds: 4 },
    Target { name: "effect", corpus: "effect", checker: Checker::TypeScript7, rounds: 4 },
    Target { name: "django", corpus: "django", checker: Checker::Pyright, rounds: 2 },
];

#[derive(Args)]
pub(crate) struct Options {
    /// Only these corpora. Runs on different ones can go side by side.
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(TARGETS.map(|target| target.name)))]
    corpus: Vec<String>,
    /// Only these kinds of edit.
    #[arg(long, value_delimiter = ',')]
    kind: Vec<Kind>,
    /// Only the first rounds. A round is 13 edits.
    #[arg(long, conflicts_with = "round")]
    rounds: Option<usize>,
    /// Only this round, counted from 0. It is run again even if it has a saved result.
    #[arg(long)]
    round: Option<usize>,
    /// Also keep the exact results of other builds of lspsteer, and run only the rest.
    #[arg(long)]
    keep_exact: bool,
    /// Leave out the second daemon, which has early cutoff turned off.
    #[arg(long)]
    one_daemon: bool,
    /// Only compute and save the batch checker's answers.
    #[arg(long, conflicts_with = "publish")]
    oracle_only: bool,
    /// Run nothing; rewrite the tables in eval/README.md from the saved results.
    #[arg(long)]
    publish: bool,
}

/// The result of one check.
#[derive(Serialize, Deserialize)]
struct Outcome {
    kind: Kind,
    round: usize,
    step: usize,
    /// Identifies the edited text.
    edit: String,
    build: String,
    checker: String,
    introduced: usize,
    lspsteer: Score,
    /// Whether the verdict and the errors were the same without early cutoff, where there is one.
    same_without_cutoff: Option<bool>,
    rivals: [Score; 3],
}

impl Outcome {
    fn is_exact(&self) -> bool {
        self.lspsteer.is_exact() && self.same_without_cutoff != Some(false)
    }
}

type Outcomes = BTreeMap<(usize, Kind, usize), Outcome>;

pub(crate) fn run(places: &Places, options: &Options) -> Result<bool> {
    let mut results = Vec::new();
    for target in TARGETS
        .iter()
        .filter(|target| options.corpus.is_empty() || options.corpus.iter().any(|name| name == target.name))
    {
        if !options.publish {
            run_target(places, options, target).with_context(|| format!("on {}", target.name))?;
        }
        let is_chosen = |outcome: &Outcome| plan(options, target).contains(&(outcome.round, outcome.kind));
        results.push((target, saved(places, target).into_values().filter(is_chosen).collect::<Vec<_>>()));
    }
    if options.oracle_only {
        return Ok(true);
    }
    let outcomes = || results.iter().flat_map(|(_, outcomes)| outcomes);
    ensure!(outcomes().next().is_some(), "there are no results in {}", places.results.display());
    let summary = summary::render(&results);
    println!("\n{summary}");
    if options.publish {
        readme::publish("accuracy", &summary)?;
    }
    Ok(outcomes().all(Outcome::is_exact))
}

fn plan(options: &Options, target: &Target) -> Vec<(usize, Kind)> {
    let rounds = options.round.map_or(0..options.rounds.unwrap_or(target.rounds), |round| round..round + 1);
    let kinds = if options.kind.is_empty() { Kind::value_variants() } else { &options.kind };
    rounds.flat_map(|round| kinds.iter().map(move |kind| (round, *kind))).collect()
}

fn results_file(places: &Places, target: &Target) -> PathBuf {
    places.results.join(format!("accuracy/{}.jsonl", target.name))
}

/// The latest result of each check.
fn saved(places: &Places, target: &Target) -> Outcomes {
    let outcomes = records::<Outcome>(&results_file(places, target)).into_iter();
    outcomes.map(|outcome| ((outcome.round, outcome.kind, outcome.step), outcome)).collect()
}

fn run_target(places: &Places, options: &Options, target: &Target) -> Result<()> {
    let mut oracle = Oracle::new(Project::of_corpus(places, target.corpus, target.checker)?)?;
    let committed = oracle.committed()?;
    let before = oracle.answer(&BTreeMap::new())?;
    let binary = (!options.oracle_only).then(|| std::fs::read(&places.lspsteer)).transpose();
    let build = binary.with_context(|| format!("cannot read {}", places.lspsteer.display()))?.map(digest);
    let saved = saved(places, target);
    let has_cutoff = matches!(target.checker.language(), Language::TypeScript | Language::Python);
    let cutoffs: &[&str] = if has_cutoff && !options.one_daemon { &["true", "false"] } else { &["true"] };
    let mut daemons = Vec::new();
    for (round, kind) in plan(options, target) {
        let name = format!("--corpus {} --kind {} --round {round}", target.name, kind.name());
        let steps = edits::steps(target.checker.language(), kind, &name, Change::none(&committed));
        ensure!(!steps.is_empty(), "found no place for {name}");
        let is_done = |(step, (_, change)): (usize, &(String, Change<'_>))| {
            saved.get(&(round, kind, step)).is_some_and(|outcome| {
                let is_kept = Some(&outcome.build) == build.as_ref() || options.keep_exact;
                is_kept
                    && (cutoffs.len() == 1 || outcome.same_without_cutoff.is_some())
                    && outcome.is_exact()
                    && outcome.checker == oracle.version
                    && outcome.edit == oracle::key(&change.files)
            })
        };
        if options.round.is_none() && steps.iter().enumerate().all(is_done) {
            continue;
        }
        for (step, (description, change)) in steps.iter().enumerate() {
            let after = oracle.answer(&change.files).with_context(|| format!("{name}: {description}"))?;
            let truth = Truth::new(change, &before, &after);
            println!("{name}: {description:.160} ({} new)", truth.introduced.len());
            let Some(build) = &build else { continue };
            if daemons.is_empty() {
                daemons = cutoffs
                    .iter()
                    .map(|cutoff| warm_daemon(places, target, cutoff))
                    .collect::<Result<_>>()?;
            }
            let mut reports = Vec::new();
            for project in &mut daemons {
                project.set(&change.files)?;
                reports.push(project.check("check")?);
            }
            let outcome = Outcome {
                kind,
                round,
                step,
                edit: oracle::key(&change.files),
                build: build.clone(),
                checker: oracle.version.clone(),
                introduced: truth.introduced.len(),
                lspsteer: score(&truth, &reports[0]),
                same_without_cutoff: reports.get(1).map(|other| essence(other) == essence(&reports[0])),
                rivals: truth.rivals(),
            };
            if !outcome.is_exact() {
                let shown = if outcome.same_without_cutoff == Some(false) { 2 } else { 1 };
                reports
                    .iter()
                    .zip(["", " without early cutoff"])
                    .take(shown)
                    .for_each(|(report, how)| explain(&truth, report, how));
                println!("  replay: cargo xtask eval accuracy {name}");
            }
            append_record(&results_file(places, target), &outcome)?;
        }
    }
    Ok(())
}

fn warm_daemon<'a>(places: &'a Places, target: &Target, cutoff: &'static str) -> Result<Project<'a>> {
    let mut project = Project::of_corpus(places, target.corpus, target.checker)?;
    project.settings.push(("LSPSTEER_EARLY_CUTOFF", cutoff));
    project.warm_up()?;
    Ok(project)
}

fn score(truth: &Truth<'_>, report: &Report) -> Score {
    if report.verdict == "incomplete" {
        return Score { incomplete: true, ..Score::default() };
    }
    truth.score(&report.introduced, report.verdict == "clean")
}

fn essence(report: &Report) -> (&str, Vec<(&str, usize, usize, &str)>) {
    let mut errors: Vec<_> = report
        .introduced
        .iter()
        .map(|error| (&*error.path, error.line, error.column, &*error.code))
        .collect();
    errors.sort_unstable();
    (&report.verdict, errors)
}

fn explain(truth: &Truth<'_>, report: &Report, how: &str) {
    let (missed, false_errors) = truth.compare(&report.introduced);
    println!("  DISAGREES{how}: {}", report.note.lines().next().unwrap_or(&report.verdict));
    for (label, errors) in
        [("missed", missed), ("false", false_errors), ("unattributed", report.unattributed.iter().collect())]
    {
        for Error { path, line, column, code, message } in errors.iter().take(4) {
            let message = message.lines().next().unwrap_or_default();
            println!("    {label} (of {}): {path}:{line}:{column} {code} {message:.160}", errors.len());
        }
    }
}
