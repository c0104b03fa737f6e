//! One headless Claude Code session on one task, in a copy of the corpus.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::task::{Judgement, Suite, Task};
use crate::checker::Answer;
use crate::process::{output, printed, stdout, write};
use crate::project::Project;
use crate::{Places, in_repository};

/// Saves the tree when the agent first tries to stop, without touching the index or any branch.
const SAVE_FIRST_ATTEMPT: &str = "cd \"$CLAUDE_PROJECT_DIR\" && if [ ! -s ../first-attempt ]; then \
    export GIT_INDEX_FILE=\"$PWD/../index\"; git add -A && git write-tree > ../first-attempt; fi";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Arm {
    NoFeedback,
    BatchChecker,
    Lspsteer,
    LspsteerWithoutTypes,
}

impl Arm {
    pub(super) fn title(self) -> &'static str {
        ["No feedback", "Batch checker", "lspsteer", "lspsteer without types"][self as usize]
    }

    pub(super) fn uses_lspsteer(self) -> bool {
        self >= Self::Lspsteer
    }
}

pub(super) struct Agent<'a> {
    pub(super) program: &'a Path,
    /// `None` is the scripted model.
    pub(super) model: Option<&'a str>,
    pub(super) budget_usd: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Session {
    pub(super) task: String,
    pub(super) trial: usize,
    pub(super) arm: Arm,
    pub(super) first: Judgement,
    pub(super) last: Judgement,
    pub(super) turns: f64,
    pub(super) seconds: f64,
    pub(super) cost_usd: f64,
}

pub(super) fn run(
    places: &Places,
    agent: &Agent<'_>,
    (suite, before): (&Suite, &Answer),
    task: &Task,
    arm: Arm,
    trial: usize,
) -> Result<Session> {
    let mut project = Project::of_corpus(places, suite.corpus, suite.checker)?;
    project
        .settings
        .push(("LSPSTEER_NOTE_TYPES", if arm == Arm::LspsteerWithoutTypes { "false" } else { "true" }));
    if arm.uses_lspsteer() {
        stdout(project.lspsteer("init --claude").env("HOME", project.scratch.path()))?;
        project.check("check --all")?;
    }
    let arguments = arguments(&project, task, arm);
    let result = match agent.model {
        Some(model) => {
            let mut command = project.program(agent.program);
            command.args(arguments).args([
                "--model",
                model,
                "--max-budget-usd",
                &agent.budget_usd.to_string(),
            ]);
            String::from_utf8_lossy(&output(&mut command, "")?.stdout).into_owned()
        }
        None => run_scripted(&project, agent.program, task, arm, &arguments)?,
    };
    let result: Value =
        serde_json::from_str(&result).with_context(|| format!("the agent gave no result: {result}"))?;
    // Running out of budget is the agent's failure. Being refused by the API is not a result at all.
    ensure!(
        result["is_error"] != true || result["subtype"] != "success",
        "the agent failed: {}",
        result["result"]
    );
    if arm.uses_lspsteer() {
        stdout(&mut project.lspsteer("stop"))?;
    }

    stdout(&mut project.command("git add -A"))?;
    let last_tree = stdout(&mut project.command("git write-tree"))?;
    let last = task.judge(&project, before)?;
    let first = match fs::read_to_string(project.scratch.path().join("first-attempt")) {
        Ok(tree) if tree != last_tree => {
            stdout(project.command("git read-tree --reset -u").arg(tree.trim()))?;
            task.judge(&project, before)?
        }
        _ => last,
    };
    let number =
        |name: &str| result[name].as_f64().with_context(|| format!("the agent's result has no {name}"));
    let (turns, seconds, cost_usd) =
        (number("num_turns")?, number("duration_ms")? / 1000.0, number("total_cost_usd")?);
    Ok(Session { task: task.name.clone(), trial, arm, first, last, turns, seconds, cost_usd })
}

/// Every arm can read, search and edit. Only one has a shell, and only for the checker.
fn arguments(project: &Project<'_>, task: &Task, arm: Arm) -> Vec<String> {
    let checker = project.checker.usual_command();
    let (mut prompt, mut tools, mut allowed) =
        (task.prompt.clone(), "Read,Edit,Write,Grep,Glob".to_owned(), "mcp__lspsteer".to_owned());
    if arm == Arm::BatchChecker {
        prompt += &format!("\n\nCheck your work with `{checker}`. It reported some errors before you began.");
        tools += ",Bash";
        allowed = format!("Bash({}:*)", checker.split(' ').next().unwrap_or_default());
    }
    let hooks = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": SAVE_FIRST_ATTEMPT}]}]}})
        .to_string();
    let fixed = "--output-format json --permission-mode acceptEdits \
        --setting-sources project,local --strict-mcp-config";
    let servers = ["--mcp-config", ".mcp.json"].into_iter().filter(|_| arm.uses_lspsteer());
    let own = ["-p", &prompt, "--tools", &tools, "--allowedTools", &allowed, "--settings", &hooks];
    own.into_iter().chain(servers).chain(fixed.split(' ')).map(str::to_owned).collect()
}

/// The scripted model changes the declaration alone and tries to stop. It finishes the solution only if
/// it is sent back.
fn run_scripted(
    project: &Project<'_>,
    program: &Path,
    task: &Task,
    arm: Arm,
    arguments: &[String],
) -> Result<String> {
    let mut steps = Vec::new();
    for (index, [path, old, new]) in task.solution.iter().enumerate() {
        let path = project.root.join(path);
        let edit = json!({"file_path": path, "old_string": old, "new_string": new, "replace_all": true});
        steps.push(json!({"tool": "Read", "input": {"file_path": path, "limit": 1}}));
        steps.push(json!({"tool": "Edit", "input": edit}));
        if index == 0 {
            let check = json!({"tool": "Bash", "input": {"command": project.checker.usual_command()}});
            steps.extend((arm == Arm::BatchChecker).then_some(check));
            steps.push(json!({"text": "done"}));
        }
    }
    let (script, out) = (project.scratch.path().join("script.json"), project.scratch.path().join("session"));
    write(&script, json!({"steps": steps}).to_string())?;
    let mut command = project.program(Path::new("python3"));
    let variables = command
        .get_envs()
        .filter_map(|(name, value)| Some(format!("--env={}={}", name.display(), value?.display())));
    let variables: Vec<_> = variables.collect();
    command
        .args([in_repository("fixtures/agents/drive.py"), "claude", "--own-args", "--timeout=600"])
        .args(variables);
    for (option, path) in
        [("--cli", program), ("--project", &project.root), ("--script", &script), ("--out", &out)]
    {
        command.arg(option).arg(path);
    }
    let output = output(command.arg("--").args(arguments), "")?;
    // 3 means that the session ended with steps to spare.
    let said = |name| fs::read_to_string(out.join(name)).unwrap_or_default();
    ensure!(
        matches!(output.status.code(), Some(0 | 3)),
        "the scripted session failed: {}{}",
        printed(&output),
        said("stderr.txt")
    );
    ensure!(
        arm != Arm::BatchChecker || said("sent.txt").contains("Exit code"),
        "the agent could not run the checker"
    );
    Ok(said("stdout.txt"))
}
