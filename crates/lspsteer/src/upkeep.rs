//! `lspsteer report`, `logs` and `clean`. They are wanted when things are wrong, so none of them starts
//! a daemon or needs a valid config.

use std::time::{Duration, Instant};

use camino::Utf8PathBuf;
use indicatif::HumanBytes;
use lspsteer_config::{Environment, Folders};
use lspsteer_core::{Problem, counted};
use lspsteer_engine::Cleaned;
use lspsteer_ipc::{ClientError, Request};

use crate::project::{self, Project, Root};
use crate::{ask, output};

/// After this, a bug report is written without the daemon.
const LONGEST_REPORT: Duration = Duration::from_secs(20);

const CLEAN_NOTES: &str = "\
Trust records, the baseline that `lspsteer baseline` saved and installed servers are kept.";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Write a folder for a bug report; it holds source code
    Report {
        #[command(flatten)]
        root: Root,
        /// The folder to write, or to write in if it is not empty [default: in lspsteer's private state]
        #[arg(long, short, value_name = "DIR")]
        output: Option<Utf8PathBuf>,
    },
    /// Print the log of the project's daemon
    Logs {
        #[command(flatten)]
        root: Root,
        /// Print only the last N lines
        #[arg(long, short = 'n', value_name = "N")]
        lines: Option<usize>,
    },
    /// Stop the project's daemon, and remove its logs, reports, turns, caches and build folders
    #[command(after_help = CLEAN_NOTES)]
    Clean {
        #[command(flatten)]
        root: Root,
        /// Also those of every other project whose daemon is not running
        #[arg(long)]
        all: bool,
    },
}

pub(crate) fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Report { root, output } => report(&root.find()?, output),
        Command::Logs { root, lines } => logs(&root.find()?, lines.unwrap_or(usize::MAX)),
        Command::Clean { root, all: false } => clean(&root.find()?),
        Command::Clean { root, all: true } => clean_all(&root),
    }
}

fn report(project: &Project, folder: Option<Utf8PathBuf>) -> anyhow::Result<()> {
    let request = Request::BugReport { output: folder.as_deref().map(project::absolute).transpose()? };
    let reply = match project.client().ask_running(request.clone(), Instant::now() + LONGEST_REPORT) {
        Ok(reply) => reply.succeeded()?,
        Err(ClientError::NotRunning) => project.answer_in_process(request)?,
        Err(error) => {
            output::warn(&Problem::new(format!("the running servers are left out: {error:#}")));
            project.answer_in_process(request)?
        }
    };
    output::print(ask::text(reply)?)
}

fn logs(project: &Project, most_lines: usize) -> anyhow::Result<()> {
    let log = lspsteer_daemon::read_log(&project.root, &project.folders)?;
    if log.is_empty() {
        return output::print("No daemon has logged anything for this project.");
    }
    let lines: Vec<_> = log.lines().collect();
    output::print(lines[lines.len().saturating_sub(most_lines)..].join("\n"))
}

fn clean(project: &Project) -> anyhow::Result<()> {
    stop(project);
    tell(&lspsteer_engine::clean(&project.root, &project.folders)?)
}

fn clean_all(root: &Root) -> anyhow::Result<()> {
    // It is often run from the home folder, which is no project.
    if let Ok(project) = root.find() {
        stop(&project);
    }
    tell(&lspsteer_engine::clean_all(&Folders::locate(&Environment::current())?)?)
}

/// A daemon that cannot be reached keeps its state, so this need not succeed.
fn stop(project: &Project) {
    if let Err(error) = project.stop_daemons() {
        output::warn(&Problem::new(format!("{error:#}")));
    }
}

fn tell(cleaned: &Cleaned) -> anyhow::Result<()> {
    let mut text = match cleaned.projects {
        0 => "Removed nothing.".to_owned(),
        count => {
            format!("Removed the state of {}: {}.", counted(count, "project"), HumanBytes(cleaned.bytes))
        }
    };
    for folder in &cleaned.in_use {
        text += &format!("\nIn use by a daemon or a check, and left alone: {folder}");
    }
    output::print(text)
}
