//! The tasks, and how a tree is judged. An agent sees the prompt and nothing else of a task.

use std::collections::BTreeMap;
use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::checker::{Answer, Checker};
use crate::process::{output, write};
use crate::project::{Files, Project};

/// A half-finished change can send the code into an endless loop.
const TEST_LIMIT: Duration = Duration::from_secs(120);

pub(super) struct Suite {
    pub(super) corpus: &'static str,
    pub(super) checker: Checker,
    pub(super) tasks: Vec<Task>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Task {
    pub(super) name: String,
    pub(super) prompt: String,
    /// File, old text and new text.
    pub(super) solution: Vec<[String; 3]>,
    test: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Judgement {
    pub(super) new_errors: usize,
    pub(super) passes_test: bool,
}

impl Judgement {
    pub(super) fn is_correct(self) -> bool {
        self.new_errors == 0 && self.passes_test
    }
}

pub(super) fn suites() -> Result<Vec<Suite>> {
    #[derive(Deserialize)]
    struct File {
        setup: String,
        task: Vec<Task>,
    }
    let suite = |corpus, checker, text| {
        let File { setup, task: mut tasks } = toml::from_str(text)?;
        tasks.iter_mut().for_each(|task| task.test.insert_str(0, &setup));
        Ok(Suite { corpus, checker, tasks })
    };
    [
        suite("effect", Checker::TypeScript7, include_str!("../../tasks/effect.toml")),
        suite("django", Checker::Pyright, include_str!("../../tasks/django.toml")),
    ]
    .into_iter()
    .collect()
}

impl Task {
    pub(super) fn solved(&self, project: &Project<'_>) -> Result<Files> {
        let mut files = Files::new();
        for [path, old, new] in &self.solution {
            let text = files
                .remove(path)
                .flatten()
                .map_or_else(|| fs::read_to_string(project.root.join(path)), Ok)?;
            ensure!(text.contains(old), "{}: {path} does not contain {old:?}", self.name);
            files.insert(path.clone(), Some(text.replace(old, new)));
        }
        Ok(files)
    }

    pub(super) fn judge(&self, project: &Project<'_>, before: &Answer) -> Result<Judgement> {
        let new_errors = new_errors(before, &project.batch_check()?);
        Ok(Judgement { new_errors, passes_test: self.failure(project)?.is_none() })
    }

    /// What the hidden test printed, if it failed.
    pub(super) fn failure(&self, project: &Project<'_>) -> Result<Option<String>> {
        // Below the root, for the project's packages to be found.
        let folder = tempfile::tempdir_in(&project.root)?;
        let mut command;
        if project.checker == Checker::Pyright {
            write(&folder.path().join("test"), &self.test)?;
            command = project.command(".venv/bin/python -B");
            command.arg(folder.path().join("test")).env("PYTHONPATH", &project.root);
        } else {
            let mut build = project.command("tsc --noEmit false --noCheck --rootDir src --outDir");
            output(build.arg(folder.path().join("built")), "")?;
            write(&folder.path().join("package.json"), r#"{"type": "module"}"#)?;
            write(&folder.path().join("test.js"), &self.test)?;
            command = project.command("node --max-old-space-size=256");
            command.arg(folder.path().join("test.js"));
        }
        let log = folder.path().join("log");
        let file = fs::File::create(&log)?;
        let child = command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).spawn();
        let mut child = child.context("cannot run the hidden test")?;
        let deadline = Instant::now() + TEST_LIMIT;
        while child.try_wait()?.is_none() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(50));
        }
        child.kill()?;
        let has_passed = child.wait()?.success();
        Ok((!has_passed).then(|| fs::read_to_string(log).unwrap_or_default()))
    }
}

/// An agent's edit has no line map, so this counts by file and code, which lines and wording do not affect.
fn new_errors(before: &Answer, after: &Answer) -> usize {
    let mut counts = BTreeMap::<_, isize>::new();
    for (answer, sign) in [(before, -1), (after, 1)] {
        for error in &answer.errors {
            *counts.entry((&error.path, &error.code)).or_default() += sign;
        }
    }
    counts.values().map(|&count| count.max(0).unsigned_abs()).sum()
}
