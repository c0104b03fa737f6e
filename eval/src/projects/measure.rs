//! Puts one project's edits through the hooks, beside their truth.

use anyhow::{Context, Result, ensure};

use super::edits::{self, Edit};
use super::installed::Installed;
use super::score::{Fault, Outcome, Scores, TimedNote};
use super::truth::{Breakage, Truth};
use super::turn::{self, Turn};

/// The chosen edits, each with what it breaks.
pub(super) struct Trial<'a> {
    installed: &'a Installed<'a>,
    old_failures: usize,
    edits: Vec<(Edit, Option<Breakage>)>,
}

impl<'a> Trial<'a> {
    /// With no `names`, it has every edit.
    pub(super) fn prepare(installed: &'a Installed<'a>, names: &[String]) -> Result<Self> {
        let mut planned = edits::plan(installed)?;
        for name in names {
            ensure!(planned.iter().any(|edit| edit.name == *name), "there is no edit {name}");
        }
        planned.retain(|edit| names.is_empty() || names.contains(&edit.name));
        let mut truth = Truth::new(installed)?;
        let mut edits = Vec::new();
        for edit in planned {
            let breakage = truth.breakage(&edit).with_context(|| format!("in the edit {}", edit.name))?;
            edits.push((edit, breakage));
        }
        Ok(Self { installed, old_failures: truth.old_failures(), edits })
    }

    pub(super) fn print_truth(&self) {
        let name = &self.installed.recipe.name;
        println!("{name}: {} edits, {} old failures", self.edits.len(), self.old_failures);
        for (edit, breakage) in &self.edits {
            println!("{name} {}: {}", edit.name, describe(breakage.as_ref()));
        }
    }

    pub(super) fn score(&self, build: &str) -> Result<Scores> {
        let recipe = self.installed.recipe;
        let mut project = turn::warm_copy(self.installed)?;
        let mut outcomes = Vec::new();
        for (edit, breakage) in &self.edits {
            let turn =
                turn::take(&mut project, edit).with_context(|| format!("in the edit {}", edit.name))?;
            let Turn { ending, stop_seconds, .. } = turn;
            let outcome = Outcome { origin: edit.origin, breaks: breakage.is_some(), ending, stop_seconds };
            println!("{} {}: {ending:?} in {stop_seconds:.1} s", recipe.name, edit.name);
            if let Some(fault) = outcome.fault() {
                println!("{}", explain(fault, &recipe.name, edit, breakage.as_ref(), &turn));
            }
            outcomes.push(outcome);
        }
        Ok(Scores {
            project: recipe.name.clone(),
            title: recipe.title.clone(),
            checks: recipe.checks.iter().map(|check| check.name.clone()).collect(),
            build: build.to_owned(),
            old_failures: self.old_failures,
            outcomes,
            notes: Vec::new(),
        })
    }

    /// In a new copy, so that no cache has seen the edits.
    pub(super) fn time_notes(&self) -> Result<Vec<TimedNote>> {
        let mut project = turn::warm_copy(self.installed)?;
        let mut notes = Vec::new();
        for (edit, breakage) in &self.edits {
            let breakage = breakage.as_ref().with_context(|| format!("{} breaks nothing", edit.name))?;
            project.wait_until_idle()?;
            let Turn { note, note_seconds, .. } = turn::take(&mut project, edit)?;
            let has_error = breakage.failures.iter().any(|new| mentions(&note, &new.path, new.line));
            notes.push(TimedNote { edit: edit.name.clone(), has_error, seconds: note_seconds });
        }
        Ok(notes)
    }
}

fn describe(breakage: Option<&Breakage>) -> String {
    breakage.map_or("no new failure".to_owned(), |Breakage { check, failures }| {
        format!("{} new from {check}, such as {}", failures.len(), failures[0])
    })
}

fn explain(fault: Fault, project: &str, edit: &Edit, breakage: Option<&Breakage>, turn: &Turn) -> String {
    let title = ["FALSE CLEAN", "FALSE BLOCK", "INCOMPLETE"][fault as usize];
    let said = if turn.said.is_empty() { "nothing".to_owned() } else { turn.said.replace('\n', "\n      ") };
    format!(
        "  {title}: {:.200}\n    truth: {}\n    lspsteer: {said:.1200}\n    \
         replay: cargo xtask eval projects --project {project} --edit '{}'",
        edit.description,
        describe(breakage),
        edit.name
    )
}

fn mentions(note: &str, path: &str, line: usize) -> bool {
    note.contains(&format!("{path}:{line}:"))
}
