//! Writes a folder with what it takes to reproduce a fault. It holds source code, and no variable's value.

use anyhow::Context as _;
use camino::Utf8PathBuf;
use lspsteer_config::write_private;

use super::ConfigProblems;
use super::status::status;
use crate::context::Context;
use crate::state::{file_name, seconds_since_epoch, unit_name};

pub(super) async fn write(
    context: &Context,
    config: &ConfigProblems,
    output: Option<Utf8PathBuf>,
) -> anyhow::Result<String> {
    let engine = &context.engine;
    let is_free =
        |folder: &Utf8PathBuf| folder.read_dir().map_or(true, |mut entries| entries.next().is_none());
    let parent = output.clone().unwrap_or_else(|| engine.state.reports());
    let fresh = (1..).map(|number| parent.join(format!("report-{}-{number}", seconds_since_epoch())));
    let folder = output.into_iter().chain(fresh).find(is_free).context("no name is free")?;

    let mut settings = context.settings().clone();
    settings
        .servers
        .values_mut()
        .flat_map(|server| server.environment.values_mut())
        .for_each(|value| *value = "(left out)".into());
    let about = format!(
        "lspsteer {} on {} {}\n\nThis folder holds source code.\n",
        env!("CARGO_PKG_VERSION"),
        std::env::consts::OS,
        std::env::consts::ARCH
    );
    let files = [
        ("README.txt", about.into_bytes()),
        ("status.json", serde_json::to_vec_pretty(&status(context, config).await)?),
        ("settings.json", serde_json::to_vec_pretty(&settings)?),
        ("daemon.log", std::fs::read(engine.state.log()).unwrap_or_default()),
    ];
    for (name, bytes) in files {
        write_private(&folder.join(name), &bytes)
            .with_context(|| format!("cannot write a report to {folder}"))?;
    }
    for worker in engine.pool.workers().iter().filter(|worker| !worker.is_shadow) {
        worker
            .write_report(folder.join(format!(
                "{}-{}",
                file_name(&worker.launch.name),
                unit_name(&worker.unit)
            )))
            .await;
    }
    let crashes = engine
        .state
        .reports()
        .read_dir_utf8()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_name().starts_with("crash-"));
    let crash = crashes
        .map(|entry| entry.into_path())
        .max()
        .map(|latest| format!("\nThe report from the latest server crash is in {latest}"));
    Ok(format!(
        "wrote a report to {folder}\nIt holds source code from this project: read it before you share it.{}",
        crash.unwrap_or_default()
    ))
}
