//! `lspsteer init`: wires agent harnesses to lspsteer.

use std::process::ExitCode;

#[derive(clap::Args)]
pub(crate) struct Arguments {}

pub(crate) fn run(_arguments: Arguments) -> anyhow::Result<ExitCode> {
    todo!()
}

/// One harness that the project or the user has configured for lspsteer.
pub(crate) struct Wiring {
    pub(crate) harness: &'static str,
    /// What is wrong, with the command that fixes it as the hint.
    pub(crate) problem: Option<lspsteer_core::Problem>,
}

/// For `doctor`. Changes nothing.
pub(crate) fn inspect(_root: &camino::Utf8Path, _environment: &lspsteer_config::Environment) -> Vec<Wiring> {
    todo!()
}
