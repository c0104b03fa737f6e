//! The agent benchmark: the same tasks with four kinds of feedback.

mod session;
mod summary;
mod task;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args, ValueEnum};

use self::session::{Agent, Arm, Session};
use self::task::{Suite, Task};
use crate::Places;
use crate::checker::Answer;
use crate::process::{append_record, records};
use crate::project::{Files, Project};

#[derive(Args)]
#[command(group = ArgGroup::new("mode").required(true))]
pub(crate) struct Options {
    /// Run Claude Code with this model, on your own account. This costs money.
    #[arg(long, group = "mode")]
    model: Option<String>,
    /// Test the runner and the scoring against a scripted model, with no network.
    #[arg(long, group = "mode")]
    scripted: bool,
    /// Check that each task's reference solution passes, and that its starting state fails.
    #[arg(long, group = "mode")]
    verify_tasks: bool,
    /// Only these tasks.
    #[arg(long, value_delimiter = ',')]
    task: Vec<String>,
    /// Only these arms.
    #[arg(long, value_delimiter = ',')]
    arm: Vec<Arm>,
    /// Sessions for each task and arm.
    #[arg(long, default_value_t = 1)]
    trials: usize,
    /// The most that one session may spend, in US dollars.
    #[arg(long, default_value_t = 2.0)]
    budget: f64,
    /// The Claude Code program. The default is the pinned one among the tools.
    #[arg(long)]
    claude: Option<PathBuf>,
}

pub(crate) fn run(places: &Places, options: &Options) -> Result<bool> {
    let mut suites = task::suites()?;
    let names: Vec<_> = suites.iter().flat_map(|suite| &suite.tasks).map(|task| task.name.clone()).collect();
    ensure!(options.task.iter().all(|name| names.contains(name)), "the tasks are {}", names.join(", "));
    for suite in &mut suites {
        suite.tasks.retain(|task| options.task.is_empty() || options.task.contains(&task.name));
    }
    let program =
        options.claude.clone().unwrap_or_else(|| places.tools.join("claude-code/node_modules/.bin/claude"));
    let agent = Agent { program: &program, model: options.model.as_deref(), budget_usd: options.budget };
    // Only paid sessions are saved, so that an interrupted run goes on where it stopped.
    let saved =
        agent.model.map(|model| places.results.join(format!("agents/{}.jsonl", model.replace('/', "-"))));
    let mut sessions: Vec<Session> = saved.as_deref().map(records).unwrap_or_default();
    let arms = if options.arm.is_empty() { Arm::value_variants() } else { &options.arm };
    let mut holds = true;
    for suite in suites.iter().filter(|suite| !suite.tasks.is_empty()) {
        let mut project = Project::of_corpus(places, suite.corpus, suite.checker)?;
        let before = project.batch_check()?;
        for task in &suite.tasks {
            if options.verify_tasks {
                holds &= verify(&mut project, suite, task, &before)?;
                continue;
            }
            for (trial, &arm) in
                (0..options.trials).flat_map(|trial| arms.iter().map(move |arm| (trial, arm)))
            {
                if sessions.iter().any(|done| (&done.task, done.trial, done.arm) == (&task.name, trial, arm))
                {
                    continue;
                }
                let name = format!("{}, {}", task.name, arm.title());
                let session =
                    session::run(places, &agent, (suite, &before), task, arm, trial).context(name.clone())?;
                println!("{name}: first {:?}, last {:?}", session.first, session.last);
                match &saved {
                    Some(path) => append_record(path, &session)?,
                    None => {
                        holds &=
                            !session.first.is_correct() && session.last.is_correct() == arm.uses_lspsteer()
                    }
                }
                sessions.push(session);
            }
        }
    }
    if !options.verify_tasks {
        println!("\n{}", summary::render(&sessions));
    }
    if options.scripted {
        let verdict = if holds { "went" } else { "did NOT go" };
        println!(
            "The sessions {verdict} as scripted. These figures test the runner, and say nothing about any model."
        );
    }
    Ok(holds)
}

fn verify(project: &mut Project<'_>, suite: &Suite, task: &Task, before: &Answer) -> Result<bool> {
    project.set(&Files::new())?;
    let fails_at_start = task.failure(project)?.is_some();
    let solution = task.solved(project)?;
    project.set(&solution)?;
    let judgement = task.judge(project, before)?;
    println!("{} {}: fails at the start: {fails_at_start}; solved: {judgement:?}", suite.corpus, task.name);
    if !judgement.passes_test {
        println!("{}", task.failure(project)?.unwrap_or_default());
    }
    Ok(fails_at_start && judgement.is_correct())
}
