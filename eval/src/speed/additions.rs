//! Measures the processor time of a whole turn in which each edit adds an export, with its stop and its audit.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::{Target, duration, median, turn};
use crate::Places;
use crate::checker::Checker;
use crate::project::{Files, Project};

const EDITS: usize = 20;
/// A module that most of zod imports.
const FILE: &str = "src/v4/core/util.ts";
/// A model takes at least this long between two edits, which is time for work that the next one throws away.
const THINKING: Duration = Duration::from_secs(2);
const MOST_BATCH_RUNS: f64 = 3.0;

pub(super) fn measure(places: &Places) -> Result<Vec<Target>> {
    let mut project = Project::of_corpus(places, "zod", Checker::TypeScript7)?;
    let mut text = fs::read_to_string(project.root.join(FILE))?;
    let batches = (0..3).map(|_| processor_ticks(|| project.batch_check().map(drop)));
    let batch = median(batches.collect::<Result<_>>()?);
    project.warm_up()?;
    let mut notes = Vec::new();
    let whole = processor_ticks(|| {
        turn::begin(&project)?;
        for number in 0..EDITS {
            text += &format!(
                "export function added{number}(size: number): number {{\n  return size + {number};\n}}\n"
            );
            notes.push(
                turn::edit(&mut project, &Files::from([(FILE.to_owned(), Some(text.clone()))]))?.milliseconds,
            );
            std::thread::sleep(THINKING);
        }
        let reply = turn::stop(&project)?;
        ensure!(
            reply.for_model.is_empty() && reply.for_user.is_empty(),
            "the stop said: {}{}",
            reply.for_model,
            reply.for_user
        );
        std::thread::sleep(THINKING);
        project.wait_until_idle()
    })?;
    let (first, later) = (median(notes[..5].to_vec()), median(notes[EDITS - 5..].to_vec()));
    Ok(vec![
        Target {
            measure: "Processor time for a turn of twenty added exports, zod".into(),
            result: format!("{:.1} batch runs", whole / batch),
            target: format!("{MOST_BATCH_RUNS} batch runs"),
            holds: whole / batch <= MOST_BATCH_RUNS,
        },
        Target {
            measure: "The last five notes of that turn".into(),
            result: format!("{}; the first five take {}", duration(later), duration(first)),
            target: "twice the first five".into(),
            holds: later <= 2.0 * first,
        },
    ])
}

/// Of the whole machine, since a process that is killed may be in nobody's account.
fn processor_ticks(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let busy = || {
        let table = fs::read_to_string("/proc/stat").context("this part needs Linux")?;
        // User, low priority and system.
        anyhow::Ok(table.split_whitespace().skip(1).take(3).map(str::parse::<f64>).sum::<Result<f64, _>>()?)
    };
    let start = busy()?;
    work()?;
    Ok(busy()? - start)
}
