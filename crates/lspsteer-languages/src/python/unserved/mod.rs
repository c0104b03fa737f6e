//! The checkers that have only a batch command: mypy's daemon misses errors, and pyrefly's server races.

mod mypy;
mod mypy_cache;
mod pyrefly;
pub(super) mod targets;

use camino::Utf8PathBuf;
use lspsteer_checker::{Launch, Unit};
use lspsteer_config::ColumnUnit;
use lspsteer_core::{ContentHash, Gap, GapKind};
use lspsteer_os::Command;

use self::mypy::Mypy;
use self::pyrefly::Pyrefly;
use super::discover::{Discovery, Tools};
use super::shadow;
use crate::discover::stamp;
use crate::generic::batch::{self, Run};
use crate::generic::tool::Tool;

pub(super) fn launch(name: &'static str, unit: &Unit, discovery: &Discovery<'_>) -> Result<Launch, Gap> {
    let (setup, tools) = (discovery.setup, discovery.tools());
    let (arguments, read) = if name == "mypy" {
        (mypy::ARGUMENTS, mypy::read as _)
    } else {
        (pyrefly::ARGUMENTS, pyrefly::read as _)
    };
    let mut tool = Tool::find(&discovery.search, name, arguments, read).ok_or_else(|| {
        let declaring = setup.requirements.iter().find(|(_, requirements)| requirements.names(name));
        let hint = declaring.map_or_else(
            || format!("install {name} in the project's environment"),
            |(_, requirements)| format!("run `{}`", requirements.install),
        );
        Gap::new(
            if declaring.is_some() { GapKind::Uninstalled } else { GapKind::NotInstalled },
            format!("the project uses {name}, which is not installed"),
            hint,
        )
    })?;
    tool.config = setup.command_config();
    tool.columns = ColumnUnit::Characters;

    let variables =
        ["PYTHONPATH", "MYPYPATH", "DJANGO_SETTINGS_MODULE"].map(|name| tool.command.environment.get(name));
    let stamps: Vec<_> = [&tool.command.program]
        .into_iter()
        .chain(&tools.interpreter)
        .chain(&tools.site_packages)
        .map(|path| stamp(path))
        .collect();
    let identity = ContentHash::of(format!("{:?}", (name, stamps, variables, &setup.runs)).as_bytes());
    let (command, interpreter) =
        (tool.command.clone(), tools.interpreter.clone().map(Utf8PathBuf::into_string));
    let launch = match name {
        "mypy" => batch::launch(name, unit, command, identity, Mypy { tool, tools, setup: setup.clone() }),
        _ => batch::launch(name, unit, command, identity, Pyrefly { tool, tools }),
    };
    Ok(Launch { interpreter, ..launch })
}

/// The command and the environment, pointed at the run's workspace.
fn in_workspace(tool: &Tool, tools: &Tools, run: &Run<'_>) -> Result<(Command, Tools), Gap> {
    let (mut command, mut tools) = (tool.command_in(run, &[]), tools.clone());
    if run.workspace.is_shadow() {
        shadow::redirect(run.workspace, &mut tools, &mut command);
        shadow::redirect_configs(run.workspace, tool.config.as_slice())
            .map_err(|error| run.unwritable(&error))?;
    }
    Ok((command, tools))
}
