//! Measures lspsteer against the batch checkers. It shares no code with the product, and drives the
//! `lspsteer` binary as a user would.

#![expect(clippy::print_stdout, clippy::print_stderr, reason = "a benchmark reports to the terminal")]

mod accuracy;
mod agents;
mod checker;
mod corpus;
mod process;
mod project;
mod projects;
mod readme;
mod seeded;
mod speed;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser, Subcommand};

#[derive(Parser)]
#[command(name = "cargo xtask eval", about = "Measure lspsteer against the batch checkers")]
struct Cli {
    #[command(subcommand)]
    benchmark: Benchmark,
    #[command(flatten)]
    places: Places,
}

#[derive(Subcommand)]
enum Benchmark {
    /// Compare the stop gate with real projects' own type check and lint commands.
    Projects(projects::Options),
    /// Compare verdicts on seeded edits with the batch checker's.
    Accuracy(accuracy::Options),
    /// Time notes, proofs and hooks beside the bare server and the batch checker.
    Speed(speed::Options),
    /// Give a coding agent the same tasks with four kinds of feedback.
    Agents(agents::Options),
}

#[derive(Args)]
struct Places {
    /// The binary to measure.
    #[arg(long, global = true, env = "LSPSTEER_BIN", default_value = in_repository("target/release/lspsteer"))]
    lspsteer: PathBuf,
    /// The checkers and servers that `cargo xtask test` installs. Others are taken from PATH.
    #[arg(long, global = true, env = "LSPSTEER_TEST_TOOLS", default_value = in_repository("target/tools"))]
    tools: PathBuf,
    /// Where the corpora are. A missing one is fetched. They are only ever copied.
    #[arg(long, global = true, default_value = in_repository("target/eval/corpora"))]
    corpora: PathBuf,
    /// Where results, the checkers' answers and the installed projects are saved.
    #[arg(long, global = true, default_value = in_repository("target/eval"))]
    results: PathBuf,
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

/// Returns whether everything that was checked held.
fn run(Cli { benchmark, mut places }: Cli) -> Result<bool> {
    for path in [&mut places.lspsteer, &mut places.tools, &mut places.corpora, &mut places.results] {
        *path = std::path::absolute(&*path)?;
    }
    match benchmark {
        Benchmark::Projects(options) => projects::run(&places, &options),
        Benchmark::Accuracy(options) => accuracy::run(&places, &options),
        Benchmark::Speed(options) => speed::run(&places, &options),
        Benchmark::Agents(options) => agents::run(&places, &options),
    }
}

fn in_repository(path: &str) -> &'static str {
    format!("{}{path}", env!("CARGO_MANIFEST_DIR").trim_end_matches("eval")).leak()
}
