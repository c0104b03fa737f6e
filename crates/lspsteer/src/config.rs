//! `lspsteer config` and `lspsteer trust`.

use lspsteer_config::{Origin, PROJECT_FILE, Value};
use lspsteer_core::quote;
use serde_json::json;

use crate::output::{self, DIM};
use crate::project::{Project, Root};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print the settings in force, and where each came from
    Config {
        #[command(flatten)]
        root: Root,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Let the project's lspsteer.toml, as it is now, choose programs, their options and their environment
    Trust {
        #[command(flatten)]
        root: Root,
        /// Take that trust back
        #[arg(long)]
        revoke: bool,
    },
}

pub(crate) fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Config { root, json: false } => output::print_styled(table(&values(&root.find()?)?)),
        Command::Config { root, json: true } => output::print_json(&object(values(&root.find()?)?)),
        Command::Trust { root, revoke: false } => trust(&root.find()?),
        Command::Trust { root, revoke: true } => revoke_trust(&root.find()?),
    }
}

/// This output is pasted into bug reports and read by agents, so variables' values are hidden.
fn values(project: &Project) -> anyhow::Result<Vec<Value>> {
    let loaded = project.valid_config()?;
    lspsteer_languages::Catalog::new(&loaded.settings)?;
    loaded.untrusted.iter().for_each(output::warn);
    let mut values = loaded.values();
    for value in values.iter_mut().filter(|value| value.key.contains(".environment.")) {
        value.value = "(hidden)".into();
    }
    Ok(values)
}

fn trust(project: &Project) -> anyhow::Result<()> {
    let values = lspsteer_config::trust(&project.root, &project.folders)?;
    let file = project.root.join(PROJECT_FILE);
    if values.is_empty() {
        return output::print(format!("Nothing in {file} needs trust."));
    }
    let lines: String = values.iter().map(|value| format!("  {}\n", assignment(value))).collect();
    output::print(format!("Trusted these settings of {file}\n{lines}If any of them changes, trust it again."))
}

fn revoke_trust(project: &Project) -> anyhow::Result<()> {
    let was_trusted = lspsteer_config::revoke_trust(&project.root, &project.folders)?;
    output::print(format!(
        "{} {} trusted.",
        project.root,
        if was_trusted { "is no longer" } else { "was not" }
    ))
}

fn object(values: Vec<Value>) -> serde_json::Value {
    let entry = |Value { key, value, origin }| (key, json!({"value": value, "from": origin.to_string()}));
    serde_json::Value::Object(values.into_iter().map(entry).collect())
}

/// Reads as TOML, with each origin as a comment.
fn table(values: &[Value]) -> String {
    let line = |value: &Value| match (&value.origin, &value.value) {
        (Origin::Default, serde_json::Value::Null) => {
            format!("{DIM}# {} follows the machine{DIM:#}\n", value.key)
        }
        (origin, _) => format!("{:<40} {DIM}# {origin}{DIM:#}\n", assignment(value)),
    };
    values.iter().map(line).collect()
}

/// Never cut short: the user must see all of what they trust.
fn assignment(value: &Value) -> String {
    quote(&format!("{} = {}", value.key, value.value), usize::MAX)
}
