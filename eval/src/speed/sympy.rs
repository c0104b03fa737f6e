//! The stress run: one wrong call in a project whose batch check takes minutes.

use std::fs;

use anyhow::Result;

use super::turn::{self, Reply, timed};
use super::{Target, duration};
use crate::Places;
use crate::checker::Checker;
use crate::project::{Files, Project};

const FILE: &str = "sympy/utilities/misc.py";
/// The default wait for a note, and time for the process around it.
const NOTE_LIMIT: f64 = 1500.0 + 300.0;

pub(super) fn measure(places: &Places) -> Result<Vec<Target>> {
    let mut project = Project::of_corpus(places, "sympy", Checker::Pyright)?;
    let text = fs::read_to_string(project.root.join(FILE))?;
    let line = text.lines().count() as u64 + 1;
    let wrong_turn = |project: &mut Project<'_>, when: &str, must_name: bool| -> Result<[Target; 2]> {
        turn::begin(project)?;
        let edited = format!("{text}PROBE = as_int(1, True, {when:?})\n");
        let note = turn::edit(project, &Files::from([(FILE.to_owned(), Some(edited))]))?;
        let gate = turn::stop(project)?;
        turn::edit(project, &Files::new())?;
        let names = |reply: &Reply| turn::mentions(&reply.for_model, FILE, line);
        let result = |reply: &Reply| {
            let said = match (names(reply), reply.for_model.is_empty() && reply.for_user.is_empty()) {
                (true, _) => "names the error",
                (false, false) => "says that the work is not verified",
                (false, true) => "says nothing",
            };
            println!("{}{}", reply.for_model, reply.for_user);
            format!("{}, {said}", duration(reply.milliseconds))
        };
        Ok([
            Target {
                measure: format!("After-edit note, {when}"),
                result: result(&note),
                target: format!(
                    "within {}{}",
                    duration(NOTE_LIMIT),
                    if must_name { ", with the error" } else { "" }
                ),
                holds: note.milliseconds <= NOTE_LIMIT && (names(&note) || !must_name),
            },
            Target {
                measure: format!("Stop gate, {when}"),
                result: result(&gate),
                target: "blocks for that one error, or admits a gap".into(),
                holds: names(&gate) && gate.for_model.contains(" 1 new error")
                    || gate.for_model.is_empty() && !gate.for_user.is_empty(),
            },
        ])
    };
    let cold = wrong_turn(&mut project, "server cold", false)?;
    let (report, milliseconds) = timed(|| project.check("check --all"))?;
    let sweep = Target {
        measure: "`check --all` with no edit".into(),
        result: format!("{}, `{}`", duration(milliseconds), report.verdict),
        target: "blames nothing".into(),
        holds: report.introduced.is_empty(),
    };
    let warm = wrong_turn(&mut project, "server warm", true)?;
    Ok(cold.into_iter().chain([sweep]).chain(warm).collect())
}
