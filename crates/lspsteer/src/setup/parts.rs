//! What `doctor` says of each part of a project: its checker, its old errors, and whether its gate can block.

use std::time::Duration;

use lspsteer_checker::{Duty, Launch, Unit};
use lspsteer_config::{LinterMode, StopMode};
use lspsteer_core::{counted, quote};
use lspsteer_ipc::report::Report;
use lspsteer_ipc::{CheckRequest, Request};

use super::survey::Survey;

const LONGEST_CHECK: Duration = Duration::from_secs(180);
const LONGEST_VERSION_QUERY: Duration = Duration::from_secs(20);

/// The project's own check, as a turn would have it, with no daemon.
pub(super) fn check(survey: &Survey) -> anyhow::Result<Report> {
    let timeout = Some(LONGEST_CHECK.min(survey.settings.timeouts.check));
    crate::check::report(survey.project.answer_in_process(Request::Check(CheckRequest {
        all: true,
        timeout,
        ..CheckRequest::default()
    })))
}

/// "python in api", or only the language for the root.
pub(super) fn title(unit: &Unit) -> String {
    if unit.folder.is_root() {
        unit.language.clone()
    } else {
        format!("{} in {}", unit.language, unit.folder)
    }
}

/// `None` for a unit that has no part in verdicts, or whose checker gave no answer.
pub(super) fn describe(survey: &Survey, unit: &Unit, report: &Report) -> Option<String> {
    let launch = survey.checker(unit).filter(|_| unit.subproject.duty() != Duty::Notes)?;
    let share = report
        .coverage
        .checkers
        .iter()
        .find(|share| share.name == launch.checker && share.folder == unit.folder.to_string())?;
    let mut facts = vec![counted(unit.files.iter().filter(|file| unit.is_source(file)).count(), "file")];
    facts.extend(survey.environment_of(&launch).map(|environment| format!("with {environment}")));
    facts.push(counted(share.existing, "old error"));
    // It gives the version of the compiler that it runs.
    let of = if launch.checker == "vue-tsc" { " on TypeScript" } else { "" };
    let version = version(survey, &launch).map(|version| format!("{of} {version}")).unwrap_or_default();
    Some(format!("{}{version}: {}; {}", launch.checker, facts.join(", "), gate(survey, unit)))
}

pub(super) fn gate(survey: &Survey, unit: &Unit) -> &'static str {
    match survey.settings.stop {
        _ if unit.subproject.duty() == Duty::Linter && survey.settings.linters == LinterMode::Advice => {
            "its findings are advice"
        }
        StopMode::Block if survey.need(unit).is_some() => "the gate cannot block until it is set up",
        StopMode::Block => "the gate can block",
        StopMode::Report | StopMode::Off => "the `stop` setting keeps the gate from blocking",
    }
}

/// Only of a built-in batch command: a server, or a script of the user's, may do anything with the option.
fn version(survey: &Survey, launch: &Launch) -> Option<String> {
    if !launch.capabilities.is_batch || survey.settings.checkers.contains_key(&launch.name) {
        return None;
    }
    let command = &launch.command;
    let arguments = match launch.name.as_str() {
        "go" => vec!["version"],
        "clippy" => vec!["clippy", "--version"],
        _ if command.program.file_name() == Some("node") => {
            command.arguments.iter().map(String::as_str).chain(["--version"]).collect()
        }
        _ => vec!["--version"],
    };
    let mut query = std::process::Command::new(&command.program);
    query
        .args(arguments)
        .env_clear()
        .envs(command.environment.iter().filter(|(_, value)| !value.contains("{private}")))
        .current_dir(&command.folder);
    let output = lspsteer_os::output_within(&mut query, LONGEST_VERSION_QUERY)
        .ok()
        .filter(|output| output.status.success())?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let mut numbers = printed.split(|character: char| !character.is_ascii_digit() && character != '.');
    numbers.find(|number| number.trim_matches('.').contains('.')).map(|number| quote(number, 40))
}
