//! Times a proof of `clean` after an edit inside an annotated function body.

use std::fs;

use anyhow::{Result, ensure};

use super::turn::timed;
use super::{Target, duration, median};
use crate::Places;
use crate::checker::Checker;
use crate::process::output;
use crate::project::{Files, Project};

const RUNS: usize = 3;

pub(super) struct Body {
    pub(super) corpus: &'static str,
    checker: Checker,
    /// A module that most of the project imports.
    file: &'static str,
    /// A line of the body, above which a new local variable goes.
    line: &'static str,
    statement: &'static str,
    /// Added to the batch checker's command.
    flags: &'static str,
    times_faster: f64,
}

pub(super) const BODIES: [Body; 3] = [
    Body {
        corpus: "zod",
        checker: Checker::TypeScript7,
        file: "src/v4/core/util.ts",
        line: "  const numericValues = Object.values(entries)",
        statement: "  const probe =",
        flags: "",
        times_faster: 10.0,
    },
    Body {
        corpus: "rich",
        checker: Checker::Pyright,
        file: "rich/cells.py",
        line: "    if len(text) < 512:",
        statement: "    probe =",
        flags: "",
        times_faster: 20.0,
    },
    Body {
        corpus: "effect",
        checker: Checker::TypeScript7,
        file: "src/Inspectable.ts",
        line: "    return date.toISOString()",
        statement: "    const probe =",
        flags: " --incremental",
        times_faster: 1.0,
    },
];

pub(super) fn measure(places: &Places, body: &Body) -> Result<Target> {
    let mut project = Project::of_corpus(places, body.corpus, body.checker)?;
    let text = fs::read_to_string(project.root.join(body.file))?;
    ensure!(text.contains(body.line), "{} has no line {:?}", body.file, body.line);
    let batch_command = format!("{}{}", body.checker.usual_command(), body.flags);
    project.warm_up()?;
    let (mut proofs, mut batches) = (Vec::new(), Vec::new());
    // tsc needs one run to write its build info, and one more to learn the edited file's signature.
    let unmeasured = if body.flags.is_empty() { 0 } else { 2 };
    for run in 0..unmeasured + RUNS {
        let edited = text.replacen(body.line, &format!("{} {run}\n{}", body.statement, body.line), 1);
        project.set(&Files::from([(body.file.to_owned(), Some(edited))]))?;
        let (report, proof) = timed(|| project.check("check"))?;
        ensure!(report.verdict == "clean", "a harmless edit gave: {}", report.note);
        proofs.push(proof);
        batches.push(timed(|| output(&mut project.command(&batch_command), ""))?.1);
    }
    let (proof, batch) = (median(proofs.split_off(unmeasured)), median(batches.split_off(unmeasured)));
    let rival = if body.flags.is_empty() { "the batch check" } else { "`tsc --incremental`" };
    Ok(Target {
        measure: format!("Proved `clean` after an edit in a body, {}", body.corpus),
        result: format!(
            "{}, {:.1} times faster than {rival} ({})",
            duration(proof),
            batch / proof,
            duration(batch)
        ),
        target: if body.flags.is_empty() {
            format!("{} times faster", body.times_faster)
        } else {
            "faster".into()
        },
        holds: batch / proof >= body.times_faster,
    })
}
