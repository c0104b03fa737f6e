//! Writes a folder with what it takes to reproduce a fault. It holds source code, and no variable's value.

use anyhow::Context as _;
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::write_private;
use lspsteer_core::Problem;

use super::client::Client;
use crate::state::{self, entries, file_name, seconds_since_epoch, unit_name};

const CONTENTS: &str = "\
This folder holds source code, and whatever the servers printed or were given as settings.
Files that git ignores are left out, with the messages about them and their values.

status.json      the daemon, and each server's resolved command and state
settings.json    the settings in force, without the values of variables
daemon.log       what the project's daemons have logged
latest-crash/    what was saved when a server last crashed, if one has
Any other folder is that of a running server:
  command.json   how it was started, with the names of its variables
  stderr.log     the end of what it printed
  traffic.jsonl  the handshake, where most servers give their version, then the latest messages
  documents/     the text that it has open
";

impl Client {
    /// Writes to `output`, or by default to the state folder. `status` and `log` are those of the program that runs
    /// the engine. Gives a message for the user.
    pub async fn write_bug_report(
        &self,
        output: Option<Utf8PathBuf>,
        status: Vec<u8>,
        log: String,
    ) -> anyhow::Result<String> {
        let (context, project) = (&self.context, &self.context.project);
        let is_free = |folder: &Utf8PathBuf| entries(folder).next().is_none();
        let parent = output.clone().unwrap_or_else(|| project.state.reports());
        let fresh = (1..).map(|number| parent.join(format!("report-{}-{number}", seconds_since_epoch())));
        let folder = output.into_iter().chain(fresh).find(is_free).context("no name is free")?;

        let settings = context.settings().clone().without_variable_values();
        let (version, system, processor) =
            (env!("CARGO_PKG_VERSION"), std::env::consts::OS, std::env::consts::ARCH);
        let files = [
            ("README.txt", format!("lspsteer {version} on {system} {processor}\n\n{CONTENTS}").into_bytes()),
            ("status.json", status),
            ("settings.json", serde_json::to_vec_pretty(&settings)?),
            ("daemon.log", log.into_bytes()),
        ];
        for (name, bytes) in files {
            write_private(&folder.join(name), &bytes).map_err(|error| {
                Problem::new(format!("cannot write a report to {folder}: {error}"))
                    .with_hint("name another folder: `lspsteer report --output DIR`")
            })?;
        }
        let workers = project.pool.workers();
        for (number, worker) in (1..).zip(workers.iter().filter(|worker| !worker.is_shadow())) {
            let name = format!("{number}-{}-{}", file_name(&worker.launch.name), unit_name(&worker.unit));
            worker.write_report(folder.join(name)).await;
        }
        let is_crash =
            |report: &Utf8PathBuf| report.file_name().is_some_and(|name| name.starts_with("crash-"));
        if let Some(latest) = entries(&project.state.reports()).filter(is_crash).max() {
            copy(&latest, &folder.join("latest-crash")).with_context(|| format!("cannot copy {latest}"))?;
        }
        state::trim_reports(&project.state);
        Ok(format!(
            "wrote a report to {folder}\nIt holds source code from this project: read it before you share it."
        ))
    }
}

fn copy(from: &Utf8Path, to: &Utf8Path) -> std::io::Result<()> {
    if !from.symlink_metadata()?.is_dir() {
        return write_private(to, &std::fs::read(from)?);
    }
    entries(from).try_for_each(|entry| copy(&entry, &to.join(entry.file_name().unwrap_or_default())))
}
