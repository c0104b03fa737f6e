//! `lspsteer mcp`: chooses who serves, and whether with any tools.

use std::process::ExitCode;

use camino::Utf8PathBuf;
use lspsteer_config::Environment;

use crate::project;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A folder in the project [default: the working directory]
    #[arg(long, value_name = "DIR")]
    root: Option<Utf8PathBuf>,
    /// For a plugin: offer no tools unless you trust the project, and then let its own lspsteer serve
    #[arg(long)]
    plugin: bool,
    /// The agent starts a plugin's server only in a project that you trust
    #[arg(long, requires = "plugin")]
    trusted: bool,
}

pub(crate) fn serve(Arguments { root, plugin, trusted }: Arguments) -> anyhow::Result<ExitCode> {
    if plugin {
        let folder = project::absolute(root.as_deref().filter(|root| root.is_dir()).unwrap_or(".".into()))?;
        if !trusted && !lspsteer_hook::may_plugin_serve(&folder, &Environment::current()) {
            return lspsteer_mcp::serve_nothing().map(|()| ExitCode::SUCCESS);
        }
        if let Some(status) = lspsteer_hook::hand_over(&folder, &["mcp", "--root", folder.as_str()], None) {
            return Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
    }
    lspsteer_mcp::serve(root).map(|()| ExitCode::SUCCESS)
}
