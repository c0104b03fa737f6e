//! The speed benchmark. Whole processes are timed, and what is compared takes turns within one run.

mod additions;
mod authors;
mod bare;
mod body;
mod chart;
mod real_edits;
mod sympy;
mod trees;
mod turn;
mod workspace;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::PossibleValuesParser;
use serde::{Deserialize, Serialize};

use self::real_edits::{Measured, Timing};
use crate::checker::Checker;
use crate::process::{append_record, records, write};
use crate::readme::{publish, table};
use crate::{Places, in_repository};

/// The slowest is last.
const PARTS: [&str; 14] = [
    "tree-5000",
    "tree-50000",
    "workspace",
    "body-zod",
    "body-effect",
    "body-rich",
    "rxjs-strict",
    "effect",
    "django",
    "additions-zod",
    "authors-zod",
    "authors-effect",
    "authors-rich",
    "authors-django",
];

#[derive(Args)]
pub(crate) struct Options {
    /// Only these parts.
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(PARTS), conflicts_with = "sympy")]
    part: Vec<String>,
    /// Run only the stress test on sympy, which takes many minutes and several gigabytes.
    #[arg(long)]
    sympy: bool,
    /// Rewrite the results and the chart in eval/ after each part. Other parts keep their last published
    /// figures. Use a quiet machine.
    #[arg(long)]
    publish: bool,
}

/// One figure, and what it should be.
#[derive(Serialize, Deserialize)]
struct Target {
    measure: String,
    result: String,
    target: String,
    holds: bool,
}

#[derive(Serialize, Deserialize)]
struct Part {
    name: String,
    machine: String,
    targets: Vec<Target>,
    edits: Option<Measured>,
}

pub(crate) fn run(places: &Places, options: &Options) -> Result<bool> {
    let machine = machine(places)?;
    let is_chosen = |name: &&str| options.part.is_empty() || options.part.iter().any(|chosen| chosen == name);
    let names = if options.sympy { vec!["sympy"] } else { PARTS.into_iter().filter(is_chosen).collect() };
    let mut holds = true;
    for name in names {
        let (targets, edits) = match measure(places, name) {
            Ok(measured) => measured,
            Err(error) => {
                eprintln!("error: {name}: {error:#}");
                holds = false;
                continue;
            }
        };
        holds &= targets.iter().all(|target| target.holds);
        let part = Part { name: name.to_owned(), machine: machine.clone(), targets, edits };
        println!("\n{}", render(&[&part]));
        if options.publish {
            publish_part(places, &part)?;
        }
    }
    Ok(holds)
}

fn measure(places: &Places, part: &str) -> Result<(Vec<Target>, Option<Measured>)> {
    if let Some(group) = real_edits::groups()?.into_iter().find(|group| group.corpus == part) {
        let measured = real_edits::measure(places, group)?;
        return Ok((targets_of(&measured), Some(measured)));
    }
    let targets = match part.split_once('-') {
        Some(("tree", size)) => trees::measure(places, size.parse()?)?.into(),
        Some(("additions", _)) => additions::measure(places)?,
        Some(("authors", corpus)) => {
            let release = authors::RELEASES.iter().find(|release| release.corpus == corpus);
            let release = release.context("there is no such part")?;
            let each = release.older.iter().map(|older| authors::measure(places, release, older));
            each.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()
        }
        Some((_, corpus)) => {
            let body =
                body::BODIES.iter().find(|body| body.corpus == corpus).context("there is no such part")?;
            vec![body::measure(places, body)?]
        }
        None if part == "workspace" => vec![workspace::measure(places)?],
        None => sympy::measure(places)?,
    };
    Ok((targets, None))
}

fn publish_part(places: &Places, part: &Part) -> Result<()> {
    if part.name == "sympy" {
        return publish("sympy", &render(&[part]));
    }
    let path = places.results.join("speed.jsonl");
    append_record(&path, part)?;
    let saved: Vec<Part> = records(&path);
    let latest = |name: &str| saved.iter().rfind(|part| part.name == name);
    let parts: Vec<_> = PARTS.into_iter().rev().filter_map(latest).collect();
    let mut text = render(&parts);
    let groups: Vec<_> = parts.iter().filter_map(|part| part.edits.as_ref()).collect();
    if !groups.is_empty() {
        write(Path::new(in_repository("eval/speed.svg")), chart::draw(&groups))?;
        text.insert_str(0, "![The time of each edit, as in the last table of this section](speed.svg)\n\n");
    }
    let missing: Vec<_> = PARTS.into_iter().filter(|name| latest(name).is_none()).collect();
    if !missing.is_empty() {
        text += &format!("\nParts not measured: {}.", missing.join(", "));
    }
    publish("speed", &text)
}

fn render(parts: &[&Part]) -> String {
    let machines: BTreeSet<_> = parts.iter().map(|part| part.machine.as_str()).collect();
    let rows = parts.iter().flat_map(|part| &part.targets).map(|target| {
        let holds = if target.holds { "yes" } else { "**no**" };
        vec![target.measure.clone(), target.result.clone(), target.target.clone(), holds.to_owned()]
    });
    let mut text =
        format!("{}\n\n{}", Vec::from_iter(machines).join("\n"), table("Measure|Result|Target|Holds", rows));
    let groups: Vec<_> = parts.iter().filter_map(|part| part.edits.as_ref()).collect();
    if !groups.is_empty() {
        text += &format!("\n{}", timings_table(&groups));
    }
    text
}

fn machine(places: &Places) -> Result<String> {
    let processors = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model =
        processors.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(": ")?.1));
    let versions =
        [Checker::TypeScript6, Checker::TypeScript7, Checker::Pyright].map(|checker| checker.version(places));
    Ok(format!(
        "Measured on {} with {} cores ({}); {}.",
        std::env::consts::OS,
        std::thread::available_parallelism()?,
        model.unwrap_or(std::env::consts::ARCH),
        versions.into_iter().collect::<Result<Vec<_>>>()?.join(", "),
    ))
}

fn targets_of(group: &Measured) -> Vec<Target> {
    let Measured { corpus, timings, daemon_bytes, source_bytes, .. } = group;
    let mut targets = Vec::new();
    let mut add = |measure: &str, result, target: &str, holds| {
        targets.push(Target {
            measure: format!("{measure}, {corpus}"),
            result,
            target: target.to_owned(),
            holds,
        });
    };
    let (found, errors) = timings
        .iter()
        .fold((0, 0), |(found, all), timing| (found + timing.errors_in_note, all + timing.errors));
    add("Errors in the after-edit notes", format!("{found} of {errors}"), "all", found == errors);
    let quick = timings.iter().filter(|timing| timing.note <= 1.3 * timing.bare + 30.0).count();
    let result = format!("{quick} of {} within the target", timings.len());
    add("Time of those notes", result, "1.3 times the bare server plus 30 ms", quick == timings.len());
    let factor = [("effect", 10.0), ("django", 30.0)]
        .into_iter()
        .find_map(|(name, factor)| (name == corpus).then_some(factor));
    if let Some((timing, factor)) = timings.iter().find(|timing| timing.edit == "new parameter").zip(factor) {
        let Timing { note, batch, note_bytes, batch_bytes, .. } = *timing;
        let is_whole = timing.errors_in_note == timing.errors;
        let result = format!("{}, {:.1} times faster than the batch check", duration(note), batch / note);
        add(
            "Note for the new parameter",
            result,
            &format!("{factor} times faster"),
            is_whole && batch / note >= factor,
        );
        if corpus == "django" {
            let result = format!("{note_bytes} bytes; pyright prints {} KB", batch_bytes / 1000);
            add("Size of that note", result, "1,500 bytes", is_whole && note_bytes <= 1500);
        }
    }
    let worst = timings.iter().map(|timing| timing.cold / timing.batch).fold(0.0, f64::max);
    add(
        "Cold `check` with a stored baseline",
        format!("at worst {worst:.2} times the batch check"),
        "1.3 times",
        worst <= 1.3,
    );
    let limit = 50_000_000 + 2 * source_bytes;
    let target = format!("50 MB plus twice the source: {} MB", limit / 1_000_000);
    add(
        "The daemon's own memory",
        format!("{} MB", daemon_bytes / 1_000_000),
        &target,
        *daemon_bytes <= limit,
    );
    targets
}

fn timings_table(groups: &[&Measured]) -> String {
    let rows = groups.iter().flat_map(|group| {
        group.timings.iter().map(|timing| {
            let names = [
                format!("{}, {}", group.corpus, group.checker.title()),
                timing.edit.clone(),
                format!("{} of {}", timing.errors_in_note, timing.errors),
            ];
            names
                .into_iter()
                .chain([timing.note, timing.bare, timing.warm, timing.cold, timing.batch].map(duration))
                .collect()
        })
    });
    table(
        "Corpus|Edit|>Errors in the note|>Note|>Bare server|>Warm `check`|>Cold `check`|>Batch checker",
        rows,
    )
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

fn duration(milliseconds: f64) -> String {
    if milliseconds < 1000.0 {
        format!("{milliseconds:.0} ms")
    } else {
        format!("{:.1} s", milliseconds / 1000.0)
    }
}
