//! The projects benchmark: edits to real projects, put through the hooks and compared with each
//! project's own type check and lint commands.

mod catalog;
mod edits;
mod failures;
mod installed;
mod measure;
mod score;
mod summary;
mod truth;
mod turn;

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use anyhow::{Context, Result, ensure};
use clap::Args;

use self::catalog::{Catalog, Recipe};
use self::installed::Installed;
use self::measure::Trial;
use self::score::Scores;
use crate::process::{digest, write};
use crate::{Places, readme};

#[derive(Args)]
pub(crate) struct Options {
    /// Only these projects, as named in eval/projects/catalog.toml.
    #[arg(long, value_delimiter = ',')]
    project: Vec<String>,
    /// Only these edits.
    #[arg(long, value_delimiter = ',', requires = "project")]
    edit: Vec<String>,
    /// Only the few edits that CI runs.
    #[arg(long, conflicts_with = "project")]
    slice: bool,
    /// How many projects to run side by side.
    #[arg(long, default_value = "1")]
    jobs: NonZeroUsize,
    /// Only install the projects, and list their edits with the truth of each.
    #[arg(long)]
    truth_only: bool,
    /// Then rewrite the tables in eval/README.md, with the saved results of any project that was left out.
    #[arg(long, conflicts_with_all = ["edit", "slice", "truth_only"])]
    publish: bool,
}

/// A project, and the names of its edits to run. With none, all are run.
struct Choice {
    recipe: Recipe,
    edits: Vec<String>,
}

pub(crate) fn run(places: &Places, options: &Options) -> Result<bool> {
    let catalog = Catalog::load()?;
    let choices = choose(&catalog, options)?;
    if options.truth_only {
        let listed = in_parallel(&choices, options.jobs, |Choice { recipe, edits }| {
            Trial::prepare(&Installed::find(places, &catalog, recipe)?, edits)
                .map(|trial| trial.print_truth())
        });
        ensure!(listed.len() == choices.len(), "some projects could not be run");
        return Ok(true);
    }
    let mut results = measure(places, &catalog, &choices, options.jobs)?;
    println!("\n{}", summary::render(&results));
    ensure!(results.len() == choices.len(), "some projects could not be run");
    if options.publish {
        results = catalog.projects.iter().map(|name| saved_scores(places, name)).collect::<Result<_>>()?;
        readme::publish("projects", &summary::render(&results))?;
    }
    Ok(score::holds(&summary::outcomes(&results)))
}

fn choose(catalog: &Catalog, options: &Options) -> Result<Vec<Choice>> {
    let choice =
        |name: &str, edits: &[String]| Ok(Choice { recipe: catalog.recipe(name)?, edits: edits.to_vec() });
    if options.slice {
        return catalog.slice.iter().map(|(name, edits)| choice(name, edits)).collect();
    }
    let names = if options.project.is_empty() { &catalog.projects } else { &options.project };
    names.iter().map(|name| choice(name, &options.edit)).collect()
}

/// Saves the scores of each project whose edits were all run.
fn measure(
    places: &Places,
    catalog: &Catalog,
    choices: &[Choice],
    jobs: NonZeroUsize,
) -> Result<Vec<Scores>> {
    let binary = fs::read(&places.lspsteer);
    let build = digest(binary.with_context(|| format!("cannot read {}", places.lspsteer.display()))?);
    let mut results = in_parallel(choices, jobs, |Choice { recipe, edits }| {
        Trial::prepare(&Installed::find(places, catalog, recipe)?, edits)?.score(&build)
    });
    // Notes are timed last, when no other job is running.
    for (choice, scores) in results.iter_mut().filter(|(choice, _)| choice.edits.is_empty()) {
        let timed = choice.recipe.edits.iter().filter(|edit| edit.timed);
        let names: Vec<_> = timed.map(|edit| edit.name.clone()).collect();
        if !names.is_empty() {
            let installed = Installed::find(places, catalog, &choice.recipe)?;
            scores.notes = Trial::prepare(&installed, &names)?.time_notes()?;
        }
        write(&scores_file(places, &scores.project), serde_json::to_vec(scores)?)?;
    }
    Ok(results.into_iter().map(|(_, scores)| scores).collect())
}

/// The results, in order. A project that fails is reported at once, and left out.
fn in_parallel<T: Send>(
    choices: &[Choice],
    jobs: NonZeroUsize,
    work: impl Fn(&Choice) -> Result<T> + Sync,
) -> Vec<(&Choice, T)> {
    let (next, (sender, receiver)) = (AtomicUsize::new(0), mpsc::channel());
    let job = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(choice) = choices.get(index) else { return };
            match work(choice) {
                Ok(result) => drop(sender.send((index, result))),
                Err(error) => eprintln!("error: in {}: {error:#}", choice.recipe.name),
            }
        }
    };
    std::thread::scope(|scope| (0..jobs.get()).for_each(|_| drop(scope.spawn(job))));
    let mut results: Vec<_> = receiver.try_iter().collect();
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(index, result)| (&choices[index], result)).collect()
}

fn scores_file(places: &Places, project: &str) -> PathBuf {
    installed::saved(places, project).join("scores.json")
}

fn saved_scores(places: &Places, project: &str) -> Result<Scores> {
    let bytes =
        fs::read(scores_file(places, project)).with_context(|| format!("{project} has not been run"))?;
    Ok(serde_json::from_slice(&bytes)?)
}
