//! The `lspsteer` command line.

use std::process::ExitCode;

use clap::Parser;

mod init;
mod lookup;
mod setup;
mod upkeep;

#[derive(Parser)]
enum Command {
    /// Wire your agents to lspsteer
    Init(init::Arguments),
    #[command(flatten)]
    Setup(setup::Command),
    #[command(flatten)]
    Lookup(lookup::Command),
    #[command(flatten)]
    Upkeep(upkeep::Command),
}

fn main() -> anyhow::Result<ExitCode> {
    match Command::parse() {
        Command::Init(arguments) => init::run(arguments),
        Command::Setup(command) => setup::run(command),
        Command::Lookup(command) => lookup::run(command),
        Command::Upkeep(command) => upkeep::run(command),
    }
}
