//! What `lspsteer status` shows, with or without a daemon.

use std::fmt::{self, Write};
use std::time::Duration;

use indicatif::HumanDuration;
use lspsteer_core::{counted, quote};
use lspsteer_ipc::status::{Server, Status};
use lspsteer_ipc::{Reply, Request};

use crate::ask::wrong_reply;
use crate::output::{BOLD, LONGEST_LINE, YELLOW};
use crate::project::Project;

pub(crate) fn fetch(project: &Project) -> anyhow::Result<Status> {
    match project.ask_running(Request::Status)? {
        Some(Reply::Status(status)) => Ok(status),
        Some(_) => Err(wrong_reply()),
        None => {
            let loaded = project.config();
            let problems = loaded.error.into_iter().chain(loaded.untrusted).map(|problem| problem.message);
            let (root, problems) = (project.root.to_string(), problems.collect());
            Ok(Status {
                root,
                daemon: None,
                servers: Vec::new(),
                open_turns: 0,
                audit_disagreements: 0,
                problems,
            })
        }
    }
}

pub(crate) fn describe(status: &Status) -> anyhow::Result<String> {
    let mut text = format!("{BOLD}project{BOLD:#}  {}\n", quote(&status.root, LONGEST_LINE));
    match &status.daemon {
        None => writeln!(text, "{BOLD}daemon{BOLD:#}   not running; the next check starts it")?,
        Some(daemon) => {
            let uptime = HumanDuration(Duration::from_secs(daemon.uptime_seconds));
            let (pid, version, memory) = (daemon.pid, &daemon.version, megabytes(daemon.rss_bytes));
            writeln!(text, "{BOLD}daemon{BOLD:#}   pid {pid}, version {version}, up {uptime}, {memory}")?;
            writeln!(text, "{BOLD}log{BOLD:#}      {}", daemon.log)?;
            writeln!(text, "{BOLD}turns{BOLD:#}    {} open", status.open_turns)?;
            if status.audit_disagreements > 0 {
                let count = counted(status.audit_disagreements as usize, "time");
                writeln!(text, "{BOLD}audit{BOLD:#}    the project's own check overruled a server {count}")?;
            }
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

fn describe_server(text: &mut String, server: &Server) -> fmt::Result {
    let folder = if server.folder.is_empty() { "." } else { &server.folder };
    let title = quote(&format!("{} in {folder}", server.language), LONGEST_LINE);
    let mut facts = vec![quote(&server.name, LONGEST_LINE), server.state.to_string()];
    facts.extend(server.pid.map(|pid| format!("pid {pid}, {}", megabytes(server.rss_bytes))));
    if server.restarts > 0 {
        facts.push(format!("restarts: {}", server.restarts));
    }
    writeln!(text, "\n{BOLD}{title}{BOLD:#}: {}", facts.join(", "))?;
    let command = Some(&server.command).filter(|command| !command.is_empty());
    let details =
        [("command", command), ("interpreter", server.interpreter.as_ref()), ("why", server.detail.as_ref())];
    for (label, detail) in details {
        let Some(detail) = detail else { continue };
        writeln!(text, "  {label:<12} {}", quote(detail, LONGEST_LINE))?;
    }
    Ok(())
}

fn megabytes(bytes: u64) -> String {
    format!("{} MB", bytes.div_ceil(1 << 20))
}
