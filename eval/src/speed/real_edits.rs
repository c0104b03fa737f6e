//! Times fifteen edits to real code: the after-edit note, the bare server, `check` and the batch checker.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::bare::{self, BareServer};
use super::median;
use super::turn::{self, timed};
use crate::checker::Checker;
use crate::process::{output, stdout};
use crate::project::{Files, Project};
use crate::{Places, corpus};

/// One note of 100 ms can take half as long again as the next.
const NOTE_RUNS: usize = 7;
/// A batch check takes as long after any edit, so one that is slower than this runs only once.
const SLOW_BATCH_MILLISECONDS: f64 = 15_000.0;

#[derive(Deserialize)]
pub(super) struct Group {
    pub(super) corpus: String,
    pub(super) checker: Checker,
    edits: Vec<Edit>,
}

#[derive(Deserialize)]
struct Edit {
    name: String,
    file: String,
    old: Option<String>,
    new: Option<String>,
    prepend: Option<String>,
    append: Option<String>,
    #[serde(default)]
    delete: bool,
    introduced: Vec<Place>,
}

#[derive(Deserialize)]
struct Place {
    path: String,
    line: u64,
}

/// Times are in milliseconds.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Timing {
    pub(super) edit: String,
    pub(super) errors: usize,
    /// The fewest of them that a note had.
    pub(super) errors_in_note: usize,
    pub(super) note_bytes: usize,
    pub(super) note: f64,
    pub(super) bare: f64,
    pub(super) warm: f64,
    pub(super) cold: f64,
    pub(super) batch: f64,
    pub(super) batch_bytes: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Measured {
    pub(super) corpus: String,
    pub(super) checker: Checker,
    pub(super) timings: Vec<Timing>,
    pub(super) daemon_bytes: u64,
    pub(super) source_bytes: u64,
}

pub(super) fn groups() -> Result<Vec<Group>> {
    Ok(serde_json::from_str(include_str!("../../real-edits.json"))?)
}

pub(super) fn measure(places: &Places, group: Group) -> Result<Measured> {
    let copy = || Project::of_corpus(places, &group.corpus, group.checker);
    let (mut project, mut bare) = (copy()?, bare::start(copy()?)?);
    project.warm_up()?;
    // Each cold run starts from this state, which knows the baseline and nothing else.
    let stored = project.scratch.path().join("stored");
    corpus::copy(&project.home(), &stored)?;

    let mut timings = Vec::new();
    for edit in &group.edits {
        let text = fs::read_to_string(project.root.join(edit.numbered_file()))?;
        let files = |run| edit.files(&text, group.checker, run);
        let mut timing = notes(&mut project, &mut *bare, edit, files)?;
        project.set(&files(NOTE_RUNS))?;
        timing.warm = check(&project, edit)?;
        project.set(&Files::new())?;
        project.warm_up()?;
        println!("{}, {}: measured warm", group.corpus, edit.name);
        timings.push((timing, files(0)));
    }
    drop(bare);

    let status: Value = serde_json::from_str(&stdout(&mut project.lspsteer("status --json"))?)?;
    let daemon_bytes = status["daemon"]["rss_bytes"].as_u64().context("the status has no memory figure")?;
    let sources =
        stdout(project.command("git ls-files -z").arg(format!("*{}", group.checker.language().extension())))?;
    let sizes = sources.split_terminator('\0').map(|path| Ok(fs::metadata(project.root.join(path))?.len()));
    let source_bytes = sizes.sum::<Result<u64>>()?;

    let mut slow_batch = None;
    stdout(&mut project.lspsteer("stop"))?;
    for (edit, (timing, files)) in group.edits.iter().zip(&mut timings) {
        fs::remove_dir_all(project.home())?;
        corpus::copy(&stored, &project.home())?;
        project.set(files)?;
        timing.cold = check(&project, edit)?;
        stdout(&mut project.lspsteer("stop"))?;
        let batch =
            || timed(|| Ok(output(&mut project.command(group.checker.usual_command()), "")?.stdout.len()));
        (timing.batch_bytes, timing.batch) = slow_batch.map_or_else(batch, Ok)?;
        slow_batch = (timing.batch > SLOW_BATCH_MILLISECONDS).then_some((timing.batch_bytes, timing.batch));
        println!("{}, {}: measured cold", group.corpus, edit.name);
    }
    let timings = timings.into_iter().map(|(timing, _)| timing).collect();
    Ok(Measured { corpus: group.corpus.clone(), checker: group.checker, timings, daemon_bytes, source_bytes })
}

fn notes(
    project: &mut Project<'_>,
    bare: &mut dyn BareServer,
    edit: &Edit,
    files: impl Fn(usize) -> Files,
) -> Result<Timing> {
    let broken = edit.introduced.iter().map(|place| place.path.clone());
    bare.open(broken.chain((!edit.delete).then(|| edit.file.clone())).collect())?;
    let errors = edit.introduced.len();
    let mut timing = Timing { edit: edit.name.clone(), errors, errors_in_note: errors, ..Timing::default() };
    let (mut notes, mut floors) = (Vec::new(), Vec::new());
    for files in (0..NOTE_RUNS).map(files) {
        bare.diagnostics()?;
        let (found, floor) = timed(|| bare.set(&files, &edit.file).and_then(|()| bare.diagnostics()))?;
        let expected: BTreeSet<_> =
            edit.introduced.iter().map(|place| (place.path.clone(), place.line)).collect();
        ensure!(found.is_superset(&expected), "the bare server missed errors of \"{}\"", edit.name);
        floors.push(floor);
        bare.set(&Files::new(), &edit.file)?;
        bare.diagnostics()?;

        turn::begin(project)?;
        let reply = turn::edit(project, &files)?;
        let held =
            edit.introduced.iter().filter(|place| turn::mentions(&reply.for_model, &place.path, place.line));
        let held = held.count();
        if held < errors {
            println!(
                "after {:.0} ms, the note had {held} of {errors} errors:\n{}",
                reply.milliseconds, reply.for_model
            );
        }
        timing.errors_in_note = timing.errors_in_note.min(held);
        timing.note_bytes = timing.note_bytes.max(reply.for_model.len());
        notes.push(reply.milliseconds);
        turn::edit(project, &Files::new())?;
        turn::stop(project)?;
    }
    Ok(Timing { note: median(notes), bare: median(floors), ..timing })
}

/// A time counts only for the right answer.
fn check(project: &Project<'_>, edit: &Edit) -> Result<f64> {
    let (report, milliseconds) = timed(|| project.check("check"))?;
    let is_right = report.verdict != "incomplete" && report.introduced.len() == edit.introduced.len();
    ensure!(is_right, "\"{}\" should give {} errors, not: {}", edit.name, edit.introduced.len(), report.note);
    Ok(milliseconds)
}

impl Edit {
    /// The edited file or, for a deletion, one that it breaks.
    fn numbered_file(&self) -> &str {
        self.introduced.first().filter(|_| self.delete).map_or(&self.file, |place| &place.path)
    }

    /// A comment with the number of the run makes each tree new, so that no cache can answer for it.
    fn files(&self, text: &str, checker: Checker, run: usize) -> Files {
        let part = |part: &Option<String>| part.clone().unwrap_or_default();
        let text =
            self.old.as_ref().map_or_else(|| text.to_owned(), |old| text.replace(old, &part(&self.new)));
        let marker = if checker == Checker::Pyright { "#" } else { "//" };
        let edited = format!("{}{text}{}{marker} {run}\n", part(&self.prepend), part(&self.append));
        let deleted = self.delete.then(|| (self.file.clone(), None));
        deleted.into_iter().chain([(self.numbered_file().to_owned(), Some(edited))]).collect()
    }
}
