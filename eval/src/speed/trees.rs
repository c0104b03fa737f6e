//! Times the hooks that have nothing to do but scan, beside `git status`, on generated trees.

use std::time::Duration;

use anyhow::{Result, ensure};

use super::turn::{self, timed};
use super::{Target, duration, median};
use crate::checker::Checker;
use crate::process::{stdout, write};
use crate::project::{Files, Project};
use crate::{Places, corpus};

const RUNS: usize = 11;

/// Folders of 25 files, one file in five a TypeScript module.
pub(super) fn measure(places: &Places, size: usize) -> Result<[Target; 2]> {
    let mut project = Project::empty(places, Checker::TypeScript7)?;
    let module = |value: usize| format!("export function value(): number {{\n  return {value};\n}}\n");
    for index in 0..size {
        let extension = if index % 5 == 0 { "ts" } else { "txt" };
        write(
            &project.root.join(format!("src/{}/{}/{index}.{extension}", index / 1000, index / 25)),
            module(index),
        )?;
    }
    write(&project.root.join("tsconfig.json"), r#"{"compilerOptions": {"strict": true, "types": []}}"#)?;
    // Neither git nor lspsteer trusts the time of a file that was written a moment ago.
    std::thread::sleep(Duration::from_secs(2));
    corpus::commit(&project.root)?;
    project.warm_up()?;

    let (mut statuses, mut idles, mut gates) = (Vec::new(), Vec::new(), Vec::new());
    for run in 1..=RUNS {
        let files = Files::from([("src/0/0/0.ts".to_owned(), Some(module(run)))]);
        turn::begin(&project)?;
        turn::edit(&mut project, &files)?;
        project.warm_up()?;
        project.wait_until_idle()?;
        statuses.push(timed(|| stdout(&mut project.command("git status --porcelain")))?.1);
        idles.push(turn::edit(&mut project, &files)?.milliseconds);
        let gate = turn::stop(&project)?;
        ensure!(
            gate.for_model.is_empty() && gate.for_user.is_empty(),
            "the gate said: {}{}",
            gate.for_model,
            gate.for_user
        );
        gates.push(gate.milliseconds);
    }
    let status = median(statuses);
    let limit = 2.0 * status + 5.0;
    Ok([("Stop gate after the proof", median(gates)), ("Hook when nothing changed", median(idles))].map(
        |(name, time)| Target {
            measure: format!("{name}, {},000 files", size / 1000),
            result: format!("{}; `git status` takes {}", duration(time), duration(status)),
            target: format!("twice `git status` plus 5 ms: {}", duration(limit)),
            holds: time <= limit,
        },
    ))
}
