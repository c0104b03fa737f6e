//! Takes one server through one project's changes, and compares each verdict with the batch checker's.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_testkit::project::{Project, is_running, run, wait_until};
use lspsteer_testkit::tools::Tool;
use serde_json::Value;

use crate::fixture::{Change, Fixture};

pub(crate) struct Trial {
    name: &'static str,
    fixture: Fixture,
    server: &'static str,
    /// The server's own tool comes first.
    tools: Vec<Tool>,
    /// A script that prints a line for each error, with its path and then its line number.
    oracle: &'static str,
    is_chosen: bool,
    checks_types: bool,
}

/// What is compared. Places are `path:line`, since checkers disagree on columns and on counts in a line.
#[derive(Debug, PartialEq, Eq)]
struct Outcome {
    verdict: String,
    introduced: BTreeSet<String>,
    unattributed: BTreeSet<String>,
}

impl Trial {
    pub(crate) fn new(name: &'static str, server: &'static str, tool: Tool, oracle: &'static str) -> Self {
        Self {
            name,
            fixture: Fixture::read(name),
            server,
            tools: vec![tool],
            oracle,
            is_chosen: false,
            checks_types: true,
        }
    }

    /// Names the server in the settings, where the machine may have one that discovery prefers.
    pub(crate) fn chosen(self) -> Self {
        Self { is_chosen: true, ..self }
    }

    /// In place of the project's own file of that name.
    pub(crate) fn with_file(mut self, path: &str, text: &str) -> Self {
        self.fixture.files.insert(path.to_owned(), text.to_owned());
        self
    }

    pub(crate) fn beside(mut self, tool: Tool) -> Self {
        self.tools.push(tool);
        self
    }

    /// The server must answer `incomplete` wherever another would answer `clean`.
    pub(crate) fn without_types(self) -> Self {
        Self { checks_types: false, ..self }
    }

    pub(crate) fn run(&self) {
        let mut project = self.project();
        let fixture = &self.fixture;
        let mut failures = Vec::new();
        assert_eq!(self.oracle(&project), [fixture.old_error.clone()].into(), "the oracle, at the start");

        // The daemon has never seen the baseline, yet must tell the old error from the new.
        let cold = fixture.deleted_file.with(&fixture.shifted_old_error);
        cold.apply(&project);
        failures.extend(self.compare(
            &project,
            "a deleted file, with a cold baseline",
            &cold,
            &["--no-daemon"],
        ));
        restore(&project);
        project.variables.insert("LSPSTEER_HOME".into(), project.scratch.join("other-state").into());
        if matches!(self.name, "typescript" | "python" | "dart") && self.tools[0] != Tool::OldestPyright {
            // The judge would answer everything in a project this small, and the server would go untested.
            project.variables.insert("LSPSTEER_JUDGES".into(), "false".into());
        }
        let cold = fixture.broken_dependent.with(&fixture.shifted_old_error);
        cold.apply(&project);
        failures.extend(self.compare(&project, "a broken dependent, with a cold baseline", &cold, &[]));

        let daemon = project.daemon_pid().expect("a daemon is running");
        for (kind, change) in fixture.changes() {
            restore(&project);
            failures.extend(self.compare_all(
                &project,
                &format!("before {kind}"),
                &[fixture.old_error.clone()].into(),
            ));
            change.apply(&project);
            let errors = &self.introduced(change) | &self.old_errors(change);
            assert_eq!(self.oracle(&project), errors, "the oracle, after {kind}");
            failures.extend(self.compare(&project, kind, change, &[]));
            failures.extend(self.compare_all(&project, kind, &errors));
        }
        assert!(failures.is_empty(), "{}", failures.join("\n\n"));

        let status = project.status();
        assert_eq!(status["daemon"]["pid"], daemon, "one daemon served the whole sequence");
        let servers = status["servers"].as_array().unwrap();
        assert!(servers.iter().any(|server| server["name"] == self.server), "{status:#}");
        project.lspsteer(&["stop"]).succeeded();
        for pid in servers.iter().filter_map(|server| server["pid"].as_u64()) {
            wait_until("the server has ended", || !is_running(pid as u32));
        }
    }

    fn project(&self) -> Project {
        let tools: Vec<_> = self.tools.iter().map(|tool| tool.installed()).collect();
        let mut project =
            tools.iter().rfold(Project::new(env!("CARGO_BIN_EXE_lspsteer")), Project::with_tool);
        if self.is_chosen {
            project = project.with_variable(
                &format!("LSPSTEER_LANGUAGES_{}_SERVER", self.name.to_uppercase()),
                self.server,
            );
        }
        self.fixture.write(&project);
        if self.fixture.links_node_modules {
            std::os::unix::fs::symlink(
                tools[0].folder.join("node_modules"),
                project.root.join("node_modules"),
            )
            .unwrap();
            project.write(".gitignore", "node_modules\n");
        }
        project.commit();
        project
    }

    fn introduced(&self, change: &Change) -> BTreeSet<String> {
        change.introduced.iter().filter(|_| self.checks_types || !change.needs_types).cloned().collect()
    }

    fn old_errors(&self, change: &Change) -> BTreeSet<String> {
        change
            .old_errors
            .clone()
            .unwrap_or_else(|| vec![self.fixture.old_error.clone()])
            .into_iter()
            .collect()
    }

    /// Describes how the verdict on a change is wrong, if it is.
    fn compare(&self, project: &Project, kind: &str, change: &Change, options: &[&str]) -> Option<String> {
        let report = check(project, options);
        let introduced = self.introduced(change);
        let verdict = match (introduced.is_empty(), self.checks_types) {
            (false, _) => "errors",
            (true, true) => "clean",
            (true, false) => "incomplete",
        };
        let expected = Outcome { verdict: verdict.into(), introduced, unattributed: BTreeSet::new() };
        let found = Outcome {
            verdict: report["verdict"].as_str().unwrap().into(),
            introduced: places(&report["introduced"]),
            unattributed: places(&report["unattributed"]),
        };
        let fixed = u64::from(self.old_errors(change).is_empty());
        (found != expected || report["fixed"] != fixed)
            .then(|| format!("{kind}: expected {expected:?} with {fixed} fixed, but got\n{}", note(&report)))
    }

    /// Describes how the server's errors, old and new, differ from the batch checker's, if they do.
    fn compare_all(&self, project: &Project, kind: &str, errors: &BTreeSet<String>) -> Option<String> {
        let report = check(project, &["--all"]);
        let found = &places(&report["introduced"]) | &places(&report["existing_errors"]);
        (found != *errors)
            .then(|| format!("{kind}, with --all: expected {errors:?}, but got\n{}", note(&report)))
    }

    /// Runs in a copy, since batch checkers write into the project.
    fn oracle(&self, project: &Project) -> BTreeSet<String> {
        let copy = "rm -rf ../copy; cp -R . ../copy; cd ../copy";
        let output = run(project.command("/bin/sh").arg("-c").arg(format!("{copy}; {}", self.oracle)), "");
        let files = project.shell("git ls-files --cached --others --exclude-standard");
        let place = |line: &str| {
            let named = files.lines().filter_map(|file| Some((line.find(file)?, file)));
            let (at, file) = named.min_by_key(|&(at, file)| (at, usize::MAX - file.len()))?;
            let after = line[at + file.len()..].trim_start_matches([':', '(', '"', ' ']);
            let number: u32 = after.split(|next: char| !next.is_ascii_digit()).next()?.parse().ok()?;
            Some(format!("{file}:{number}"))
        };
        output.stdout.lines().filter_map(place).collect()
    }
}

/// Also asserts that nothing was written to the project or to `.git`.
pub(crate) fn check(project: &Project, options: &[&str]) -> Value {
    let before = modification_times(&project.root);
    let report = project.check(options);
    let after = modification_times(&project.root);
    let paths = before.keys().chain(after.keys());
    let written: BTreeSet<_> = paths.filter(|path| before.get(*path) != after.get(*path)).collect();
    assert!(written.is_empty(), "the check wrote {written:?}");
    report
}

pub(crate) fn note(report: &Value) -> &str {
    report["note"].as_str().unwrap()
}

fn restore(project: &Project) {
    project.shell("git checkout -q . && git clean -qfd");
}

pub(crate) fn places(findings: &Value) -> BTreeSet<String> {
    let place = |finding: &Value| format!("{}:{}", finding["path"].as_str().unwrap(), finding["line"]);
    findings.as_array().into_iter().flatten().map(place).collect()
}

/// A folder's own time shows a file that was made and removed again.
fn modification_times(root: &Utf8Path) -> BTreeMap<Utf8PathBuf, SystemTime> {
    let (mut times, mut pending) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(path) = pending.pop() {
        let metadata = path.symlink_metadata().unwrap();
        if metadata.is_dir() {
            pending.extend(path.read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path()));
        }
        times.insert(path, metadata.modified().unwrap());
    }
    times
}
