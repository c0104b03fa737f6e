//! The commands that run, show, restart and stop a project's daemon.

use std::fmt::Write;

use lspsteer_core::{Problem, quote};
use lspsteer_daemon::Served;
use lspsteer_ipc::start::{self, Outcome};
use lspsteer_ipc::status::{Server, Status};
use lspsteer_ipc::{Reply, Request};

use crate::output::{self, BOLD, LONGEST_LINE, YELLOW};
use crate::project::{self, Project, Root};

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
        Command::Status { root, json: true } => output::print_json(&status(&root.find()?)?),
        Command::Status { root, json: false } => output::print_styled(describe(&status(&root.find()?)?)?),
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

fn status(project: &Project) -> anyhow::Result<Status> {
    match project.ask_running(Request::Status)? {
        Some(Reply::Status(status)) => Ok(status),
        Some(_) => Err(project::wrong_reply()),
        None => {
            let loaded = lspsteer_config::load(&project.root, &project.folders, &project.environment);
            let problems = loaded.error.into_iter().chain(loaded.untrusted).map(|problem| problem.message);
            let (root, problems) = (project.root.to_string(), problems.collect());
            Ok(Status { root, daemon: None, servers: Vec::new(), open_turns: 0, problems })
        }
    }
}

fn restart(project: &Project, language: Option<String>) -> anyhow::Result<()> {
    let reply = project.ask_running(Request::Restart { language })?;
    let text = reply.map(project::text).transpose()?;
    output::print(text.as_deref().unwrap_or("No daemon is running. The next check starts fresh servers."))
}

fn serve_in_foreground(project: &Project) -> anyhow::Result<()> {
    let Project { root, folders, environment } = project;
    let log = folders.project_state(root).join("daemon.log");
    // The daemon serves whether or not anyone reads this.
    let on_ready = || drop(output::print(format!("Serving {root} until Ctrl-C. The log is {log}")));
    match lspsteer_daemon::serve(root, folders, environment, on_ready)? {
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
    let served = lspsteer_daemon::serve(&root, &folders, &environment, || start::announce(&Outcome::Ready))?;
    if served == Served::AnotherDaemonRuns {
        start::announce(&Outcome::AnotherDaemonRuns);
    }
    Ok(())
}

fn describe(status: &Status) -> anyhow::Result<String> {
    let mut text = format!("{BOLD}project{BOLD:#}  {}\n", quote(&status.root, LONGEST_LINE));
    match &status.daemon {
        None => writeln!(text, "{BOLD}daemon{BOLD:#}   not running; the next check starts it")?,
        Some(daemon) => {
            let uptime = indicatif::HumanDuration(std::time::Duration::from_secs(daemon.uptime_seconds));
            let (pid, version, memory) = (daemon.pid, &daemon.version, megabytes(daemon.rss_bytes));
            writeln!(text, "{BOLD}daemon{BOLD:#}   pid {pid}, version {version}, up {uptime}, {memory}")?;
            writeln!(text, "{BOLD}log{BOLD:#}      {}", daemon.log)?;
            writeln!(text, "{BOLD}turns{BOLD:#}    {} open", status.open_turns)?;
        }
    }
    for server in &status.servers {
        describe_server(&mut text, server)?;
    }
    for problem in &status.problems {
        writeln!(text, "\n{YELLOW}warning:{YELLOW:#} {}", quote(problem, LONGEST_LINE))?;
    }
    Ok(text)
}

fn describe_server(text: &mut String, server: &Server) -> std::fmt::Result {
    let folder = if server.folder.is_empty() { "." } else { &server.folder };
    let title = quote(&format!("{} in {folder}", server.language), LONGEST_LINE);
    let mut facts = vec![quote(&server.name, LONGEST_LINE), format!("{:?}", server.state).to_lowercase()];
    facts.extend(server.pid.map(|pid| format!("pid {pid}, {}", megabytes(server.rss_bytes))));
    facts.extend((server.restarts > 0).then(|| format!("restarts: {}", server.restarts)));
    writeln!(text, "\n{BOLD}{title}{BOLD:#}: {}", facts.join(", "))?;
    let command = Some(&server.command).filter(|command| !command.is_empty());
    let details =
        [("command", command), ("interpreter", server.interpreter.as_ref()), ("why", server.detail.as_ref())];
    for (label, detail) in details.into_iter().filter_map(|(label, detail)| Some((label, detail?))) {
        writeln!(text, "  {label:<12} {}", quote(detail, LONGEST_LINE))?;
    }
    Ok(())
}

fn megabytes(bytes: u64) -> String {
    format!("{} MB", bytes.div_ceil(1 << 20))
}
