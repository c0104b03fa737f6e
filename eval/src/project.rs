//! A scratch copy of a corpus, with lspsteer state of its own. Dropping it stops its daemon.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tempfile::TempDir;

use crate::checker::{Answer, Checker, Error};
use crate::process::{output, printed, stdout, write};
use crate::{Places, corpus};

/// Files by path. `None` is a file that does not exist.
pub(crate) type Files = BTreeMap<String, Option<String>>;

pub(crate) struct Project<'a> {
    pub(crate) places: &'a Places,
    pub(crate) checker: Checker,
    pub(crate) root: PathBuf,
    /// Variables for lspsteer, which is how its settings are chosen.
    pub(crate) settings: Vec<(&'static str, &'static str)>,
    /// Variables that replace the checker's own, for every program.
    pub(crate) environment: Vec<(&'static str, OsString)>,
    pub(crate) scratch: TempDir,
    /// For each file that differs from the commit, its committed and its present text.
    edited: BTreeMap<String, [Option<String>; 2]>,
}

/// The part of `lspsteer check --json` that is measured.
#[derive(Deserialize)]
pub(crate) struct Report {
    pub(crate) verdict: String,
    pub(crate) introduced: Vec<Error>,
    pub(crate) unattributed: Vec<Error>,
    pub(crate) note: String,
}

impl<'a> Project<'a> {
    pub(crate) fn of_corpus(places: &'a Places, name: &str, checker: Checker) -> Result<Self> {
        let source = corpus::find(places, name)?;
        let project = Self::empty(places, checker)?;
        corpus::copy(&source, &project.root)?;
        // The copy's index describes other inodes, which makes every `git status` read every file.
        stdout(&mut project.command("git update-index -q --refresh"))?;
        Ok(project)
    }

    /// A project whose root does not exist yet.
    pub(crate) fn empty(places: &'a Places, checker: Checker) -> Result<Self> {
        let scratch = tempfile::Builder::new().prefix("eval-").tempdir()?;
        let root = lspsteer_os::real_path(scratch.path().try_into()?).join("project").into();
        let (settings, environment, edited) = Default::default();
        Ok(Self { places, checker, root, settings, environment, scratch, edited })
    }

    /// Makes the tree the commit plus `files`, and writes only what that changes.
    pub(crate) fn set(&mut self, files: &Files) -> Result<()> {
        for path in files.keys() {
            self.edited.entry(path.clone()).or_insert_with(|| {
                let text = fs::read_to_string(self.root.join(path)).ok();
                [text.clone(), text]
            });
        }
        for (path, [committed, present]) in &mut self.edited {
            let wanted = files.get(path).unwrap_or(committed);
            if wanted != present {
                match wanted {
                    Some(text) => write(&self.root.join(path), text)?,
                    None => fs::remove_file(self.root.join(path))?,
                }
                present.clone_from(wanted);
            }
        }
        self.edited.retain(|path, _| files.contains_key(path));
        Ok(())
    }

    pub(crate) fn command(&self, words: &str) -> Command {
        self.checker.command(self.places, &self.root, words)
    }

    /// `program`, in the project and with its variables, which reach the hooks of an agent too.
    pub(crate) fn program(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        self.checker.prepare(self.places, &self.root, &mut command);
        command.env("LSPSTEER_HOME", self.home()).envs(self.settings.iter().copied());
        command.envs(self.environment.iter().cloned());
        command
    }

    pub(crate) fn lspsteer(&self, words: &str) -> Command {
        let mut command = self.program(&self.places.lspsteer);
        command.args(words.split(' '));
        command
    }

    pub(crate) fn check(&self, words: &str) -> Result<Report> {
        let output = output(self.lspsteer(words).arg("--json"), "")?;
        serde_json::from_slice(&output.stdout)
            .with_context(|| format!("lspsteer gave no report: {}", printed(&output)))
    }

    /// With no edit, `check` records the baseline. `--all` would ask for a checker of Django's JavaScript too.
    pub(crate) fn warm_up(&self) -> Result<()> {
        let report = self.check("check")?;
        ensure!(report.verdict == "clean", "the unedited corpus is not clean: {:.1000}", report.note);
        Ok(())
    }

    /// After a note, a quick judge runs in the background. That is part of the proof that a stop takes.
    pub(crate) fn wait_until_idle(&self) -> Result<()> {
        loop {
            let status: serde_json::Value =
                serde_json::from_str(&stdout(&mut self.lspsteer("status --json"))?)?;
            let mut states =
                status["servers"].as_array().into_iter().flatten().map(|server| &server["state"]);
            if !states.any(|state| state == "busy" || state == "loading") {
                return Ok(());
            }
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
    }

    pub(crate) fn batch_check(&self) -> Result<Answer> {
        self.checker.check(self.places, &self.root)
    }

    pub(crate) fn home(&self) -> PathBuf {
        self.scratch.path().join("state")
    }
}

impl Drop for Project<'_> {
    fn drop(&mut self) {
        if self.home().exists()
            && let Err(error) = stdout(&mut self.lspsteer("stop"))
        {
            eprintln!("warning: {error:#}");
        }
    }
}
