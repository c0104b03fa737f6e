//! `lspsteer doctor` and `lspsteer install`.

mod cache;
mod doctor;
mod install;
mod installers;
mod parts;
mod probe;
mod release;
mod survey;

use std::process::ExitCode;

pub(crate) use install::{install_missing, offer_install};

use self::install::Version;
use crate::project::Root;

const DOCTOR_EXAMPLES: &str = "\
Examples:
  lspsteer doctor           Exits with status 1 if anything needs fixing
  lspsteer doctor ../api    The same for another project";

const INSTALL_EXAMPLES: &str = "\
Examples:
  lspsteer install                  Install what this project lacks
  lspsteer install pyright gopls    Install these, whatever the project has
  lspsteer install --latest ty      Take its newest release, if that works";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Prove that each language's server finds a known error, and check the agents' wiring
    #[command(after_help = DOCTOR_EXAMPLES)]
    Doctor(Root),
    /// Install language servers into lspsteer's own cache
    #[command(after_help = INSTALL_EXAMPLES)]
    Install {
        /// The servers to install [default: those that this project lacks]
        #[arg(value_name = "SERVER")]
        servers: Vec<String>,
        /// Take the newest release, and keep the old one unless the new finds a known error. With no SERVER, also
        /// renew those that are installed
        #[arg(long)]
        latest: bool,
    },
}

pub(crate) fn run(command: Command) -> anyhow::Result<ExitCode> {
    let is_well = match command {
        Command::Doctor(root) => doctor::run(&root.find()?)?,
        Command::Install { servers, latest: false } => install::run(&servers, Version::Pinned)?,
        Command::Install { servers, latest: true } => install::run(&servers, Version::Latest)?,
    };
    Ok(if is_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
