//! Plays one scenario in a scratch project, and compares what lspsteer says with what it should.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use lspsteer_testkit::project::{Project, findings};
use lspsteer_testkit::tools::{Tool, rust_toolchain};
use serde_json::{Value, json};

use crate::scenario::{Change, Scenario, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// A server that is warm before the first change, and a recorded baseline.
    Daemon,
    /// The same with no judge, which would answer for a project this small.
    ServerAlone,
    /// No daemon, so the judge answers, with a baseline from a shadow.
    InProcess,
    /// The first step as one Claude Code turn, from a cold start.
    Turn,
}

/// A project that fails the test if anything but the scenario writes to it.
struct Stage {
    project: Project,
    listing: BTreeMap<PathBuf, (i64, i64)>,
}

pub(crate) fn run(scenario: &Scenario, tools: &[Tool], mode: Mode, is_update: bool) -> Result<(), String> {
    let mut stage = Stage::new(scenario, tools);
    if mode == Mode::ServerAlone {
        stage.project = stage.project.with_variable("LSPSTEER_JUDGES", "0");
    }
    match mode {
        Mode::Turn => play_turn(&mut stage, &scenario.steps[0])?,
        _ => play_checks(&mut stage, scenario, mode, is_update)?,
    }
    stage.project.lspsteer(&["stop"]).succeeded();
    stage.ensure_untouched()
}

fn play_checks(stage: &mut Stage, scenario: &Scenario, mode: Mode, is_update: bool) -> Result<(), String> {
    if mode != Mode::InProcess {
        stage.project.check(&["--all"]);
    }
    let mut updates = Vec::new();
    for (index, step) in scenario.steps.iter().enumerate() {
        stage.apply(&step.changes)?;
        let flag = (mode == Mode::InProcess).then_some("--no-daemon");
        let report =
            stage.project.check(&step.arguments.iter().map(String::as_str).chain(flag).collect::<Vec<_>>());
        let note = format!("{}\n", report["note"].as_str().unwrap().trim_end());
        let expected_note = step.note.as_ref().map(|block| (block, note.clone()));
        for (block, actual) in [(&step.result, result(&report))].into_iter().chain(expected_note) {
            if block.text != actual && !is_update {
                let number = index + 1;
                return Err(format!(
                    "check {number} should give\n{}\nbut gave\n{actual}\nwith\n{note}",
                    block.text
                ));
            }
            updates.push((block, actual));
        }
    }
    if is_update {
        scenario.update(&updates);
    }
    Ok(())
}

/// A report as a `check` block writes it.
fn result(report: &Value) -> String {
    let mut lines = vec![report["verdict"].as_str().unwrap().to_owned()];
    for (label, key) in [("new", "introduced"), ("unattributed", "unattributed"), ("old", "existing_errors")]
    {
        lines.extend(findings(report, key).iter().map(|finding| format!("{label} {finding}")));
    }
    let gaps = report["coverage"]["gaps"].as_array().unwrap();
    let paths = gaps.iter().flat_map(|gap| gap["paths"].as_array().unwrap());
    lines.extend(paths.map(|path| format!("gap {}", path.as_str().unwrap())).collect::<BTreeSet<_>>());
    lines.join("\n") + "\n"
}

fn play_turn(stage: &mut Stage, step: &Step) -> Result<(), String> {
    let shell = json!({"tool_name": "Bash", "tool_use_id": "1", "tool_input": {"command": "make"}, "tool_response": {}});
    stage.hook("SessionStart", &json!({"source": "startup"}));
    stage.hook("UserPromptSubmit", &json!({"prompt": "Make the change."}));
    stage.hook("PreToolUse", &shell);
    stage.apply(&step.changes)?;
    let early = stage.hook("PostToolUse", &shell);
    let stop = stage.hook("Stop", &json!({"stop_hook_active": false}));

    let expected = &step.result.text;
    let new: Vec<_> = expected.lines().filter_map(|line| line.strip_prefix("new ")).collect();
    let reason = stop["reason"].as_str().unwrap_or_default();
    let early_note = early["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default();
    let is_right = match expected.lines().next() {
        Some("errors") => {
            reason.contains(&format!(" {} new error", new.len()))
                && new.iter().all(|finding| names(reason, finding))
        }
        Some("incomplete") => reason.is_empty() && stop["systemMessage"].is_string(),
        _ => stop == json!({}) && !(1..10).any(|count| early_note.contains(&format!("{count} new error"))),
    };
    let failure = || {
        format!(
            "the turn should give\n{expected}\nbut after the tool it gave {early:#}\nand at stop {stop:#}"
        )
    };
    is_right.then_some(()).ok_or_else(failure)
}

/// Whether a note has the finding's place, alone (`a.ts:8:3`) or in a list of lines (`a.ts:2,8`).
fn names(note: &str, finding: &str) -> bool {
    let [_, line, path] = finding.rsplitn(3, ':').collect::<Vec<_>>()[..] else { panic!("{finding}") };
    note.split(&format!("{path}:")).skip(1).any(|rest| {
        let lines = rest.split(|character: char| !character.is_ascii_digit() && character != ',').next();
        lines.is_some_and(|lines| lines.split(',').any(|listed| listed == line))
    })
}

impl Stage {
    fn new(scenario: &Scenario, tools: &[Tool]) -> Self {
        let program = env!("CARGO_BIN_EXE_lspsteer");
        let has_git = !scenario.has_option("no-git");
        let mut project = if has_git { Project::new(program) } else { Project::without_git(program) };
        if scenario.has_option("no-server") {
            project = project.without_servers();
        } else if tools.is_empty() || scenario.language() == "rs" {
            let (folder, variables) = rust_toolchain();
            project.variables.extend(variables);
            project = project.with_path(&folder);
        }
        project = tools.iter().rfold(project, |project, tool| project.with_tool(&tool.installed()));
        if scenario.has_option("packages") {
            link_packages(&project, &tools[0].installed().folder);
        }
        scenario.setup.iter().for_each(|change| apply(&project, change));
        if has_git && !scenario.has_option("no-commit") {
            project.commit();
            project.shell("git tag before");
        }
        if scenario.has_option("trusted") {
            project.lspsteer(&["trust"]).succeeded();
        }
        if scenario.has_option("linked-root") {
            let link = project.scratch.join("link");
            symlink(&project.root, &link).unwrap();
            project.root = link;
        }
        Self { listing: listing(project.root.as_ref()), project }
    }

    fn apply(&mut self, changes: &[Change]) -> Result<(), String> {
        self.ensure_untouched()?;
        changes.iter().for_each(|change| apply(&self.project, change));
        self.listing = listing(self.project.root.as_ref());
        Ok(())
    }

    fn ensure_untouched(&self) -> Result<(), String> {
        let now = listing(self.project.root.as_ref());
        let paths = now.keys().chain(self.listing.keys());
        let touched: BTreeSet<_> = paths.filter(|path| now.get(*path) != self.listing.get(*path)).collect();
        touched.is_empty().then_some(()).ok_or_else(|| format!("lspsteer or a server wrote to {touched:#?}"))
    }

    fn hook(&self, event: &str, fields: &Value) -> Value {
        let mut payload = json!({
            "session_id": "scenario", "prompt_id": "1", "transcript_path": "",
            "cwd": self.project.root, "hook_event_name": event,
        });
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let output = self.project.lspsteer_with_input(&["hook"], payload.to_string()).succeeded();
        if output.stdout.trim().is_empty() { json!({}) } else { output.json() }
    }
}

/// Gives the project a `node_modules` of its own, with a link to each package of a tool.
fn link_packages(project: &Project, tool: &camino::Utf8Path) {
    let own = project.root.join("node_modules");
    fs::create_dir(&own).unwrap();
    for package in tool.join("node_modules").read_dir_utf8().unwrap().map(Result::unwrap) {
        symlink(package.path(), own.join(package.file_name())).unwrap();
    }
    project.write(".gitignore", "node_modules/\n");
}

fn apply(project: &Project, change: &Change) {
    match change {
        Change::Write { path, text } => drop(project.write(path, text)),
        Change::Delete(paths) => {
            paths.iter().for_each(|path| fs::remove_file(project.root.join(path)).unwrap())
        }
        Change::Shell(script) => drop(project.shell(script)),
    }
}

/// When each file and folder last changed, `.git` included. A folder's time shows a file that came and went.
fn listing(root: &Path) -> BTreeMap<PathBuf, (i64, i64)> {
    let mut listing = BTreeMap::new();
    let mut pending = vec![lspsteer_os::real_path(root.try_into().unwrap()).into_std_path_buf()];
    while let Some(path) = pending.pop() {
        let metadata = path.symlink_metadata().unwrap();
        if metadata.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        }
        listing.insert(path, (metadata.ctime(), metadata.ctime_nsec()));
    }
    listing
}
