//! `lspsteer doctor`: a line for the config, the daemon, each part of the project and each agent.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use lspsteer_checker::{Duty, Launch, Role, Unit};
use lspsteer_config::Settings;
use lspsteer_core::{Gap, Problem, counted, quote};
use lspsteer_ipc::Request;

use super::survey::Survey;
use super::{install, parts, probe};
use crate::output::{BOLD, GREEN, LONGEST_LINE, RED, YELLOW, print_styled, problem_in};
use crate::project::Project;
use crate::{ask, init};

const LONGEST_DAEMON_START: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    Ok,
    /// A limit that the user should know of.
    Note,
    Failed,
}

/// Prints each result as it comes. Subprojects often share one, which is told once.
#[derive(Default)]
struct Results {
    told: BTreeSet<(Mark, String)>,
    has_broken_server: bool,
}

/// Tells whether nothing failed.
pub(super) fn run(project: &Project) -> anyhow::Result<bool> {
    let mut results = Results::default();
    let settings = examine_config(project, &mut results)?;
    examine_daemon(project, &mut results)?;
    match Survey::take(project, settings) {
        Ok(survey) => examine_languages(&survey, &mut results)?,
        Err(error) => results.fail("project", &error)?,
    }
    examine_agents(project, &mut results)?;

    let failures = results.told.iter().filter(|(mark, _)| *mark == Mark::Failed).count();
    print_styled(match failures {
        0 => "\nNothing needs fixing.".to_owned(),
        1 => "\n1 thing needs fixing.".to_owned(),
        _ => format!("\n{failures} things need fixing."),
    })?;
    Ok(failures == 0)
}

/// Gives the settings that hooks would work with.
fn examine_config(project: &Project, results: &mut Results) -> anyhow::Result<Settings> {
    let loaded = project.config();
    for problem in loaded.error.iter().chain(&loaded.untrusted) {
        results.tell(Mark::Failed, "config", problem)?;
    }
    Ok(loaded.settings)
}

fn examine_daemon(project: &Project, results: &mut Results) -> anyhow::Result<()> {
    match greet_daemon(project) {
        Ok(()) => results.tell(Mark::Ok, "daemon", &Problem::new("it answers on its socket")),
        Err(error) => results.fail("daemon", &error),
    }
}

/// Leaves a daemon running only if one was.
fn greet_daemon(project: &Project) -> anyhow::Result<()> {
    if project.ask_running(Request::Status)?.is_none() {
        let deadline = Instant::now() + LONGEST_DAEMON_START;
        project.client().ask(Request::Status, deadline, |_| {}).map_err(ask::with_cause)?;
        project.ask_running(Request::Stop)?;
    }
    Ok(())
}

fn examine_languages(survey: &Survey, results: &mut Results) -> anyhow::Result<()> {
    install::install_if_agreed(survey)?;
    if survey.units.is_empty() {
        results.tell(Mark::Note, "project", &Problem::new("it has no source file that lspsteer checks"))?;
    }
    let mut probed = BTreeSet::new();
    for unit in &survey.units {
        let launch = match survey.resolve(unit) {
            Ok(launch) => launch,
            Err(gap) => {
                let is_spare = unit.subproject.duty() != Duty::Checker
                    || survey.locate(unit, Role::Judge).is_some_and(|judge| judge.is_ok());
                results.tell(
                    if is_spare { Mark::Note } else { Mark::Failed },
                    &unit.language,
                    &lack(survey, unit, gap),
                )?;
                continue;
            }
        };
        if probed.insert((unit.checker.clone(), launch.command.program.clone(), launch.interpreter.clone())) {
            examine_server(survey, unit, &launch, results)?;
        }
        for remark in &launch.remarks {
            results.tell(Mark::Note, &unit.language, &Problem::new(remark))?;
        }
        if launch.capabilities.is_batch
            && let Some(Err(gap)) = survey.locate(unit, Role::Navigator)
        {
            let reason = format!("notes will have no types, and lookups will not work: {}", gap.reason);
            results.tell(Mark::Note, &unit.language, &problem(Gap { reason, ..gap }))?;
        }
    }
    examine_parts(survey, results)
}

fn lack(survey: &Survey, unit: &Unit, gap: Gap) -> Problem {
    if let Some(need) = survey.need(unit) {
        return problem(need);
    }
    if !survey.catalog.servers_of(&unit.language).is_empty() {
        return problem(gap);
    }
    Problem::new(gap.reason)
        .with_hint(format!("{}, or set `languages.{}.enabled = false`", gap.hint, unit.language))
}

/// A check takes long where a server does not work, so it is made only if all of them do.
fn examine_parts(survey: &Survey, results: &mut Results) -> anyhow::Result<()> {
    if results.has_broken_server || survey.units.is_empty() {
        return Ok(());
    }
    let report = match parts::check(survey) {
        Ok(report) => report,
        Err(error) => return results.fail("project", &error),
    };
    for unit in &survey.units {
        if let Some(line) = parts::describe(survey, unit, &report) {
            results.tell(Mark::Ok, &parts::title(unit), &Problem::new(line))?;
        }
    }
    let untold: Vec<_> = report
        .coverage
        .gaps
        .iter()
        .filter(|gap| !results.told.iter().any(|(_, text)| text.contains(&quote(&gap.reason, LONGEST_LINE))))
        .collect();
    untold.into_iter().try_for_each(|gap| {
        let unchecked =
            Problem::new(format!("{} would go unchecked: {}", counted(gap.files, "file"), gap.reason));
        results.tell(Mark::Failed, "project", &unchecked.with_hint(&gap.hint))
    })
}

fn examine_server(
    survey: &Survey,
    unit: &Unit,
    launch: &Launch,
    results: &mut Results,
) -> anyhow::Result<()> {
    let program = &launch.command.program;
    let server =
        format!("{} ({})", launch.name, program.strip_prefix(&survey.project.root).unwrap_or(program));
    // The check of the project itself shows whether any other works.
    let has_profile = survey.catalog.server_names().any(|name| name == launch.name);
    let Some(probe) = survey.catalog.probe(&unit.checker).filter(|_| has_profile) else { return Ok(()) };
    match probe::run(survey, unit, launch, probe) {
        Ok(limits) => {
            results.tell(Mark::Ok, &unit.language, &Problem::new(format!("{server} found a known error")))?;
            limits.iter().try_for_each(|limit| results.tell(Mark::Note, &unit.language, limit))
        }
        Err(error) => {
            results.has_broken_server = true;
            results.fail(&unit.language, &error.context(server))
        }
    }
}

fn examine_agents(project: &Project, results: &mut Results) -> anyhow::Result<()> {
    let wirings = init::inspect(&project.root, &project.environment);
    if wirings.is_empty() {
        let unwired = Problem::new("none is wired to lspsteer").with_hint("run `lspsteer init`");
        results.tell(Mark::Note, "agents", &unwired)?;
    }
    wirings.into_iter().try_for_each(|wiring| match wiring.problem {
        Some(problem) => results.tell(Mark::Failed, wiring.harness, &problem),
        None => results.tell(Mark::Ok, wiring.harness, &Problem::new("it is wired to lspsteer")),
    })
}

fn problem(gap: Gap) -> Problem {
    Problem::new(gap.reason).with_hint(gap.hint)
}

impl Results {
    fn tell(&mut self, mark: Mark, subject: &str, result: &Problem) -> anyhow::Result<()> {
        let (style, label) = match mark {
            Mark::Ok => (GREEN, "ok"),
            Mark::Note => (YELLOW, "note"),
            Mark::Failed => (RED, "FAIL"),
        };
        let (subject, message) = (quote(subject, 80), quote(&result.message, LONGEST_LINE));
        let mut text = format!("{style}{label:4}{style:#} {BOLD}{subject}:{BOLD:#} {message}");
        text.extend(result.hint.iter().map(|hint| format!("\n     hint: {}", quote(hint, LONGEST_LINE))));
        if self.told.insert((mark, text.clone())) { print_styled(text) } else { Ok(()) }
    }

    fn fail(&mut self, subject: &str, error: &anyhow::Error) -> anyhow::Result<()> {
        self.tell(Mark::Failed, subject, &problem_in(error))
    }
}
