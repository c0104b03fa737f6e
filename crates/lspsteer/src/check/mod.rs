//! `lspsteer check` and `lspsteer baseline`. The daemon decides everything; this only asks and prints.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::time::Duration;

use camino::Utf8PathBuf;
use lspsteer_ipc::report::{Baseline, Coverage, Gap, Report, Verdict};
use lspsteer_ipc::{CheckRequest, ClientError, Reply, Request};

use crate::ask::wrong_reply;
use crate::output;
use crate::project::{self, Project};

mod github;
mod sarif;
mod terminal;
mod wording;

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
        project.valid_config()?;
        project.answer_in_process(request)
    } else {
        project.ask(request)
    };
    let report = report(reply)?;
    let format = if arguments.json { Format::Json } else { arguments.format };
    match format {
        Format::Text if io::stdout().is_terminal() => {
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
    match reply {
        Ok(Reply::Report(report)) => Ok(*report),
        Ok(_) => Err(wrong_reply()),
        Err(error) if matches!(error.downcast_ref(), Some(ClientError::Deadline)) => {
            Ok(nothing_checked(error.to_string()))
        }
        Err(error) => Err(error),
    }
}

fn nothing_checked(reason: String) -> Report {
    let hint = "run `lspsteer stop`, and check again".to_owned();
    let summary = "lspsteer: incomplete (no file checked)".to_owned();
    Report {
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
            checkers: Vec::new(),
            checked: 0,
            total: 0,
            gaps: vec![Gap { reason, files: 0, hint, paths: Vec::new() }],
        },
        causes: Vec::new(),
        remarks: Vec::new(),
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    // Anything longer could overflow the clock that it is added to.
    let longest = f64::from(u32::MAX);
    let seconds =
        text.parse().ok().filter(|seconds| *seconds >= 0.0).ok_or("expected a number of seconds")?;
    Ok(Duration::from_secs_f64(longest.min(seconds)))
}
