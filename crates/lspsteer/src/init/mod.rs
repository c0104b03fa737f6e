//! `lspsteer init`: wires agent harnesses to lspsteer.
//!
//! `lspsteer-hook` says which pieces each harness needs, `merge` puts one into a file's text, and `plan`
//! holds the results until every file is known to be in order.

use std::io;

use anyhow::{Context, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::{Environment, wired};
use lspsteer_core::Problem;
use lspsteer_hook::Harness;
use lspsteer_hook::piece::Role;
use lspsteer_os::RealPath;

use self::merge::Direction;
use self::plan::Plan;
use self::site::Site;
use crate::output;
use crate::project::{self, Project};

mod advice;
mod json;
mod line_ends;
mod markdown;
mod merge;
mod plan;
mod site;
mod toml;

const EXAMPLES: &str = "\
Without a flag for an agent, it wires Claude Code, Cursor, and any other agent that the project already configures.

Examples:
  lspsteer init                     Wire this project
  lspsteer init --codex --gemini    Wire only these two
  lspsteer init --dry-run           Show the changes as a diff
  lspsteer init --remove            Take them out again";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Arguments {
    /// The folder in which you start your agent [default: the project's root]
    dir: Option<Utf8PathBuf>,
    /// Wire Claude Code
    #[arg(long)]
    claude: bool,
    /// Wire Cursor
    #[arg(long)]
    cursor: bool,
    /// Wire Claude Code and Cursor
    #[arg(long)]
    both: bool,
    /// Wire Codex CLI
    #[arg(long)]
    codex: bool,
    /// Wire Gemini CLI
    #[arg(long)]
    gemini: bool,
    /// Wire Kimi Code CLI; its hooks go in your user-level config
    #[arg(long)]
    kimi: bool,
    /// Wire Pi
    #[arg(long)]
    pi: bool,
    /// Wire OpenCode
    #[arg(long)]
    opencode: bool,
    /// Wire GitHub Copilot CLI and VS Code
    #[arg(long)]
    copilot: bool,
    /// Wire Qwen Code
    #[arg(long)]
    qwen: bool,
    /// Write only the MCP entry and the rule
    #[arg(long, conflicts_with = "remove")]
    no_hooks: bool,
    /// Print the changes as a diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove what `init` wrote, and nothing else
    #[arg(long)]
    remove: bool,
    /// Also edit config files that are links to somewhere outside the project
    #[arg(long)]
    follow_links: bool,
}

/// One harness that the project or the user has configured for lspsteer.
pub(crate) struct Wiring {
    pub(crate) harness: &'static str,
    /// What is wrong, with the command that fixes it as the hint.
    pub(crate) problem: Option<Problem>,
}

impl Arguments {
    fn names(&self, harness: Harness) -> bool {
        match harness {
            Harness::Claude => self.claude || self.both,
            Harness::Cursor => self.cursor || self.both,
            Harness::Codex => self.codex,
            Harness::Gemini => self.gemini,
            Harness::Kimi => self.kimi,
            Harness::Pi => self.pi,
            Harness::OpenCode => self.opencode,
            Harness::Copilot => self.copilot,
            Harness::Qwen => self.qwen,
        }
    }

    fn choose(&self, folder: &Utf8Path) -> Vec<Harness> {
        let names_none = !Harness::ALL.iter().any(|&harness| self.names(harness));
        let is_default = |harness: Harness| names_none && (self.remove || harness.is_default_in(folder));
        Harness::ALL.into_iter().filter(|&harness| self.names(harness) || is_default(harness)).collect()
    }
}

pub(crate) fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let project = Project::find(arguments.dir.as_deref())?;
    let folder = match &arguments.dir {
        Some(dir) => project::absolute(dir)?.real().with_context(|| format!("cannot open {dir}"))?,
        None => project.root.clone(),
    };
    ensure!(folder.is_dir(), "{folder} is not a folder");
    let harnesses = arguments.choose(&folder);
    let site = Site::new(&folder, &project.environment);
    let boundary = (!arguments.follow_links).then_some(project.root.as_path());
    let mut plan = Plan::new(&folder, boundary);
    if arguments.remove {
        plan_removal(arguments, &harnesses, &site, &project, &mut plan)?;
    } else {
        plan_addition(arguments, &harnesses, &site, &mut plan)?;
    }
    if arguments.dry_run {
        return output::print(plan.diff());
    }
    plan.write()?;
    output::print(plan.summary())?;
    if let Err(error) = update_wired_list(arguments, &site, &project) {
        let message =
            format!("cannot note in {} where user-level hooks may act: {error}", project.folders.data);
        output::warn(&Problem::new(message));
    }
    if !arguments.remove {
        advice::print(&harnesses, &site, &project)?;
    }
    Ok(())
}

/// For `doctor`. Changes nothing.
pub(crate) fn inspect(root: &Utf8Path, environment: &Environment) -> Vec<Wiring> {
    let site = Site::new(root, environment);
    let wiring = |harness: Harness| {
        let problem = advice::fault(harness, &site).or_else(|| advice::missing_program(&[harness], &site));
        Wiring { harness: harness.name(), problem }
    };
    Harness::ALL.into_iter().filter(|&harness| site.is_wired(harness)).map(wiring).collect()
}

fn plan_addition(
    arguments: &Arguments,
    harnesses: &[Harness],
    site: &Site,
    plan: &mut Plan,
) -> anyhow::Result<()> {
    for &harness in harnesses {
        for piece in site.pieces(harness, plan) {
            let is_declined = arguments.no_hooks && piece.role == Role::Hooks;
            let is_unasked = piece.is_users() && !arguments.names(harness);
            if !is_declined && !is_unasked {
                plan.apply(&piece, Direction::Add)?;
            }
        }
    }
    Ok(())
}

fn plan_removal(
    arguments: &Arguments,
    harnesses: &[Harness],
    site: &Site,
    project: &Project,
    plan: &mut Plan,
) -> anyhow::Result<()> {
    let staying =
        Harness::ALL.into_iter().filter(|harness| !harnesses.contains(harness) && site.is_wired(*harness));
    let still_needed: Vec<_> =
        staying.flat_map(|harness| site.pieces(harness, plan)).map(|piece| plan.target(&piece)).collect();
    let mut other_projects = wired::roots(&project.folders);
    other_projects.retain(|root| *root != project.root);
    for &harness in harnesses {
        let is_used_elsewhere =
            other_projects.iter().any(|folder| Site::new(folder, site.environment).is_wired(harness));
        for piece in site.pieces(harness, plan) {
            let is_shared = piece.role == Role::Rule && still_needed.contains(&plan.target(&piece));
            let stays = is_shared || (piece.is_users() && (is_used_elsewhere || !arguments.names(harness)));
            if !stays {
                plan.apply(&piece, Direction::Remove)?;
            }
        }
    }
    Ok(())
}

fn update_wired_list(arguments: &Arguments, site: &Site, project: &Project) -> io::Result<()> {
    if arguments.remove && !Harness::ALL.iter().any(|&harness| site.is_wired(harness)) {
        wired::remove(&project.root, &project.folders)?;
    }
    if !arguments.remove && !arguments.no_hooks {
        wired::add(&project.root, &project.folders)?;
    }
    Ok(())
}
