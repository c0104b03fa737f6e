//! `lspsteer check` and `lspsteer baseline`. The daemon decides everything; this only asks and prints.

use std::io::IsTerminal;
use std::process::ExitCode;
use std::time::Duration;

use camino::Utf8PathBuf;
use lspsteer_ipc::report::{Baseline, Coverage, Finding, Gap, Report, Verdict};
use lspsteer_ipc::{CheckRequest, ClientError, Reply, Request};

use crate::output;
use crate::project::{self, Project};

mod github;
mod sarif;
mod terminal;

const AFTER_HELP: &str = "\
Exit status:
  0  clean: no new error, and every file that could have changed was checked
  1  errors: the change introduced at least one
  2  a wrong argument or config, or a failure of lspsteer
  3  incomplete: no new error was found, but that is not proved

Examples:
  lspsteer check                    Compare with the last commit
  lspsteer check src/api            Show only what broke under src/api
  lspsteer check --base origin/main --no-daemon --format github";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(crate) struct Arguments {
    /// Show only errors in these files or folders; the verdict still covers the whole project
    #[arg(value_name = "PATH")]
    paths: Vec<Utf8PathBuf>,
    /// The commit to compare with [default: HEAD]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Show the old errors too
    #[arg(long)]
    all: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Short for `--format json`
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Do the work in this process, and leave nothing running
    #[arg(long)]
    no_daemon: bool,
    /// Give up, as incomplete, after this long [default: the `timeouts.check` setting]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    timeout: Option<Duration>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
    Sarif,
}

/// What is known about when an error appeared.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Age {
    New,
    Unattributed,
    Old,
}

pub(crate) fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let project = Project::find_for(arguments.paths.first().map(Utf8PathBuf::as_path))?;
    let mut paths = Vec::new();
    for path in &arguments.paths {
        paths.push(project.locate(path)?.as_str().to_owned());
        project::existing(path)?;
    }
    let Arguments { base, all, timeout, .. } = arguments;
    let request = Request::Check(CheckRequest { paths, base, all, timeout });
    let reply = if arguments.no_daemon {
        project.settings().and_then(|_| project.answer_in_process(request))
    } else {
        project.ask(request)
    };
    let report = report(reply)?;
    match if arguments.json { Format::Json } else { arguments.format } {
        Format::Text if std::io::stdout().is_terminal() => {
            output::print_styled(terminal::render(&report, &project.root))?;
        }
        Format::Text => output::print(&report.note)?,
        Format::Json => output::print_json(&report)?,
        Format::Github => output::print(github::render(&report))?,
        Format::Sarif => output::print_json(&sarif::render(&report))?,
    }
    Ok(ExitCode::from(match report.verdict {
        Verdict::Clean => 0,
        Verdict::Errors => 1,
        Verdict::Incomplete => 3,
    }))
}

pub(crate) fn save_baseline(project: &Project) -> anyhow::Result<()> {
    output::print(project.ask_text(Request::SaveBaseline)?)
}

/// The report in a reply. A daemon that stays silent makes a check incomplete, as a silent server does.
pub(crate) fn report(reply: anyhow::Result<Reply>) -> anyhow::Result<Report> {
    let reason = match reply {
        Ok(Reply::Report(report)) => return Ok(*report),
        Ok(_) => return Err(project::wrong_reply()),
        Err(error) if matches!(error.downcast_ref(), Some(ClientError::Deadline)) => error.to_string(),
        Err(error) => return Err(error),
    };
    let hint = "run `lspsteer stop`, and check again".to_owned();
    let summary = "lspsteer: incomplete (no file checked)".to_owned();
    Ok(Report {
        verdict: Verdict::Incomplete,
        baseline: Baseline::None,
        introduced: Vec::new(),
        unattributed: Vec::new(),
        existing: 0,
        existing_errors: None,
        fixed: 0,
        elsewhere: 0,
        note: format!("{summary}\n{reason}; {hint}"),
        summary,
        coverage: Coverage {
            checked: 0,
            total: 0,
            gaps: vec![Gap { reason, files: 0, hint, paths: Vec::new() }],
        },
        causes: Vec::new(),
        remarks: Vec::new(),
    })
}

/// Every finding that the report lists, the new ones first.
fn findings(report: &Report) -> impl Iterator<Item = (Age, &Finding)> {
    let old = report.existing_errors.as_deref().unwrap_or_default();
    [(Age::New, &*report.introduced), (Age::Unattributed, &*report.unattributed), (Age::Old, old)]
        .into_iter()
        .flat_map(|(age, findings)| findings.iter().map(move |finding| (age, finding)))
}

/// The name of a finding's rule: `ts2554`, `pyright/reportArgumentType`.
fn rule(finding: &Finding) -> String {
    let is_numbered = finding.code.chars().all(|character| character.is_ascii_digit());
    format!("{}{}{}", finding.source, if is_numbered { "" } else { "/" }, finding.code)
}

/// What helps to fix a finding, a line each: the declaration that changed, and the types at the place.
fn explanation(report: &Report, finding: &Finding) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(cause) = finding.cause.and_then(|index| report.causes.get(index)) {
        lines.push(cause.title.clone());
        lines.extend(cause.was.iter().map(|was| format!("was: {was}")));
        lines.extend(cause.now.iter().map(|now| format!("now: {now}")));
    }
    lines.extend(finding.types.iter().cloned());
    lines
}

/// A finding's whole text, for formats that have only one field for it.
fn full_message(report: &Report, age: Age, finding: &Finding) -> String {
    let mut lines = vec![finding.message.clone()];
    lines.extend(explanation(report, finding));
    lines.extend(age.caveat().map(str::to_owned));
    lines.join("\n")
}

fn describe_gap(gap: &Gap) -> String {
    let more = if gap.files > gap.paths.len() { ", ..." } else { "" };
    match gap.files {
        0 => format!("not checked: {}", gap.reason),
        1 => format!("1 file not checked ({}): {}", gap.paths.join(", "), gap.reason),
        files => format!("{files} files not checked ({}{more}): {}", gap.paths.join(", "), gap.reason),
    }
}

impl Age {
    fn caveat(self) -> Option<&'static str> {
        match self {
            Self::New => None,
            Self::Unattributed => Some("unattributed: it is not known whether this error is new"),
            Self::Old => Some("this error was there before the change"),
        }
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    // Anything longer could overflow the clock that it is added to.
    let longest = f64::from(u32::MAX);
    let seconds =
        text.parse().ok().filter(|seconds| *seconds >= 0.0).ok_or("expected a number of seconds")?;
    Ok(Duration::from_secs_f64(longest.min(seconds)))
}
