//! What a project's own commands say of an edit. They run in a copy that lspsteer never sees, and
//! what they print is kept by the content that it is about.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::catalog::{self, Check};
use super::edits::Edit;
use super::failures::{self, Failure};
use super::installed::{Installed, saved};
use crate::process::{digest, output, printed, write};
use crate::project::{Files, Project};

pub(super) struct Truth<'a> {
    installed: &'a Installed<'a>,
    /// Identifies the unedited project.
    key: String,
    /// Made when a command first has to run.
    copy: Option<Project<'a>>,
    /// For each check.
    before: Vec<Vec<Failure>>,
}

/// The new failures of the first check that has any.
pub(super) struct Breakage {
    pub(super) check: String,
    pub(super) failures: Vec<Failure>,
}

#[derive(Serialize, Deserialize)]
struct Run {
    passed: bool,
    printed: String,
}

impl<'a> Truth<'a> {
    pub(super) fn new(installed: &'a Installed<'a>) -> Result<Self> {
        let key = digest(serde_json::to_vec(&(&installed.committed, &installed.recipe.setup))?);
        let mut truth = Self { installed, key, copy: None, before: Vec::new() };
        for check in &installed.recipe.checks {
            let before = truth.failures(check, &Files::new())?;
            if let Some(failure) = before.iter().find(|failure| failure.path.is_empty()) {
                fs::remove_file(truth.saved_run(check, &Files::new())?)?;
                bail!("`{}` fails before any edit:\n{}", check.run, failure.message);
            }
            truth.before.push(before);
        }
        Ok(truth)
    }

    pub(super) fn old_failures(&self) -> usize {
        self.before.iter().map(Vec::len).sum()
    }

    pub(super) fn breakage(&mut self, edit: &Edit) -> Result<Option<Breakage>> {
        for (index, check) in self.installed.recipe.checks.iter().enumerate() {
            let after = self.failures(check, &edit.files)?;
            let failures = failures::introduced(&self.before[index], after, &edit.moves);
            if !failures.is_empty() {
                return Ok(Some(Breakage { check: check.name.clone(), failures }));
            }
        }
        Ok(None)
    }

    /// A command that fails and names no place, as a generator may, has one failure with no path.
    fn failures(&mut self, check: &Check, files: &Files) -> Result<Vec<Failure>> {
        let Run { passed, printed } = self.cached_run(check, files)?;
        let Installed { catalog, committed, .. } = self.installed;
        let format = catalog.formats.get(&check.format).context("the format is not in the catalog")?;
        let text = |path: &str| files.get(path).map_or(committed.get(path), Option::as_ref);
        let failures = failures::parse(format, &printed, text)?;
        ensure!(!passed || failures.is_empty(), "`{}` passed, yet seems to fail:\n{printed}", check.run);
        if !passed && failures.is_empty() {
            return Ok(vec![Failure { message: printed, ..Failure::default() }]);
        }
        Ok(failures)
    }

    fn cached_run(&mut self, check: &Check, files: &Files) -> Result<Run> {
        let path = self.saved_run(check, files)?;
        if let Some(run) = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            return Ok(run);
        }
        let run = self.run(check, files)?;
        write(&path, serde_json::to_vec(&run)?)?;
        Ok(run)
    }

    fn saved_run(&self, check: &Check, files: &Files) -> Result<PathBuf> {
        let script =
            check.script.as_deref().map(|name| fs::read_to_string(catalog::file(name))).transpose()?;
        let key = digest(serde_json::to_vec(&(&self.key, &check.run, script, files))?);
        Ok(saved(self.installed.places, &self.installed.recipe.name).join(format!("truth/{key}.json")))
    }

    fn run(&mut self, check: &Check, files: &Files) -> Result<Run> {
        let copy = match &mut self.copy {
            Some(copy) => copy,
            absent => absent.insert(self.installed.copy()?),
        };
        copy.set(files)?;
        let mut command = self.installed.shell(copy, &check.run)?;
        command.envs(check.script.as_deref().map(|name| ("SCRIPT", catalog::file(name))));
        let output = output(&mut command, "")?;
        let printed = printed(&output).replace(&format!("{}/", copy.root.display()), "");
        // The shell's statuses from 126 up mean a missing program or a signal.
        let has_finished = output.status.code().is_some_and(|code| code < 126);
        ensure!(has_finished, "`{}` did not finish:\n{printed}", check.run);
        Ok(Run { passed: output.status.success(), printed })
    }
}
