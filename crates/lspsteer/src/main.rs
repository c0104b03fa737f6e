//! The `lspsteer` command line: reads the arguments, runs one command, and gives its exit status.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

mod ask;
mod check;
mod config;
mod daemon;
mod demo;
mod init;
mod lookup;
mod manual;
mod mcp;
mod output;
mod progress;
mod project;
mod setup;
mod status;
mod upkeep;

/// The exit status for a wrong request, and for a failure of lspsteer itself.
const USAGE_OR_INTERNAL_ERROR: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  lspsteer demo                 See it work on a small built-in project
  lspsteer init                 Wire this project's agents to lspsteer
  lspsteer check                What have I broken since the last commit?
  lspsteer check --base main    What does this branch break?
  lspsteer doctor               Does each language's server work?";

/// Tells a coding agent exactly what its change broke, from warm language servers
#[derive(Parser)]
#[command(name = "lspsteer", version, after_help = EXAMPLES)]
enum Command {
    /// Report the errors that a change introduced, anywhere in the project
    Check(check::Arguments),
    /// Wire your agents to lspsteer
    Init(init::Arguments),
    /// Show a wrong edit, its note and its fix, in a scratch project
    Demo,
    /// Save the files as they are now, for `check` to compare with where there is no commit
    Baseline(project::Root),
    #[command(flatten)]
    Setup(setup::Command),
    #[command(flatten)]
    Config(config::Command),
    #[command(flatten)]
    Lookup(lookup::Command),
    #[command(flatten)]
    Daemon(daemon::Command),
    #[command(flatten)]
    Upkeep(upkeep::Command),
    /// Serve the MCP tools on stdin and stdout; agents run this
    Mcp(mcp::Arguments),
    /// Answer one hook event from stdin; agents run this, and it always exits with status 0
    Hook {
        /// `--user` acts only in projects where `init` was run, and `--plugin` also in those that the agent trusts
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    #[command(flatten)]
    Manual(manual::Command),
}

fn main() -> ExitCode {
    lspsteer_os::turn_core_dumps_off();
    let words: Vec<OsString> = std::env::args_os().skip(1).collect();
    let command = match words.split_first() {
        // To a harness, the status of a usage error means "block", so clap must not judge a hook's words.
        Some((first, rest)) if first == "hook" && rest != ["--help"] && rest != ["-h"] => {
            lspsteer_hook::run(rest);
            return ExitCode::SUCCESS;
        }
        _ => Command::parse(),
    };
    // A panic has printed its own message by the time that it is caught.
    let result = std::panic::catch_unwind(|| run(command).inspect_err(output::print_error).ok());
    result.ok().flatten().unwrap_or(USAGE_OR_INTERNAL_ERROR.into())
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Check(arguments) => return check::run(arguments),
        Command::Setup(command) => return setup::run(command),
        Command::Lookup(command) => return lookup::run(command),
        Command::Mcp(arguments) => return mcp::serve(arguments),
        Command::Init(arguments) => init::run(&arguments)?,
        Command::Upkeep(command) => upkeep::run(command)?,
        Command::Demo => demo::run()?,
        Command::Baseline(root) => check::save_baseline(&root.find()?)?,
        Command::Config(command) => config::run(command)?,
        Command::Daemon(command) => daemon::run(command)?,
        Command::Manual(command) => manual::run(command)?,
        Command::Hook { arguments } => lspsteer_hook::run(&arguments),
    }
    Ok(ExitCode::SUCCESS)
}
