//! The commands that run, show, restart and stop a project's daemon.

use lspsteer_core::Problem;
use lspsteer_daemon::Served;
use lspsteer_ipc::Request;
use lspsteer_ipc::start::{self, Outcome};

use crate::project::{
    ecosystems, {Project, Root},
};
use crate::{ask, output, status};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show the project's daemon and servers, without starting any
    Status {
        #[command(flatten)]
        root: Root,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Restart the project's language servers
    Restart {
        /// Only this language's servers, such as `python`
        language: Option<String>,
    },
    /// Stop the project's daemon and its servers
    Stop(Root),
    /// Run the project's daemon in the foreground; other commands start it when they need it
    Daemon {
        #[command(flatten)]
        root: Root,
        #[arg(long, hide = true)]
        stage: Option<Stage>,
    },
}

/// The steps of a start in the background. See `lspsteer_ipc::start`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Stage {
    Detach,
    Serve,
}

pub(crate) fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Status { root, json: true } => output::print_json(&status::fetch(&root.find()?)?),
        Command::Status { root, json: false } => {
            output::print_styled(status::describe(&status::fetch(&root.find()?)?)?)
        }
        Command::Restart { language } => restart(&Project::find(None)?, language),
        Command::Stop(root) => output::print(match root.find()?.stop_daemons()? {
            0 => "No daemon is running.".to_owned(),
            1 => "Stopped the daemon.".to_owned(),
            count => format!("Stopped {count} daemons."),
        }),
        Command::Daemon { root, stage: None } => serve_in_foreground(&root.find()?),
        Command::Daemon { root, stage: Some(stage) } => {
            run_stage(stage, &root).inspect_err(|error| start::announce(&error.into()))
        }
    }
}

fn restart(project: &Project, language: Option<String>) -> anyhow::Result<()> {
    match project.ask_running(Request::Restart { language })? {
        Some(reply) => output::print(ask::text(reply)?),
        None => output::print("No daemon is running. The next check starts fresh servers."),
    }
}

fn serve_in_foreground(project: &Project) -> anyhow::Result<()> {
    let Project { root, folders, environment } = project;
    let log = lspsteer_engine::log_file(root, folders);
    // The daemon serves whether or not anyone reads this.
    let on_ready = || drop(output::print(format!("Serving {root} until Ctrl-C. The log is {log}")));
    match lspsteer_daemon::serve(root, folders, environment, ecosystems(), on_ready)? {
        Served::Stopped => Ok(()),
        Served::AnotherDaemonRuns => Err(Problem::new(format!("a daemon already serves {root}"))
            .with_hint("`lspsteer stop` ends it")
            .into()),
    }
}

fn run_stage(stage: Stage, root: &Root) -> anyhow::Result<()> {
    let Project { root, folders, environment } = root.find_exactly()?;
    if let Stage::Detach = stage {
        return start::detach(&root);
    }
    let served = lspsteer_daemon::serve(&root, &folders, &environment, ecosystems(), || {
        start::announce(&Outcome::Ready)
    })?;
    if served == Served::AnotherDaemonRuns {
        start::announce(&Outcome::AnotherDaemonRuns);
    }
    Ok(())
}
