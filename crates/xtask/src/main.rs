//! `cargo xtask`: installs the pinned tools, and runs the tests, the evaluation and the release build.
#![allow(clippy::print_stderr)]

mod cross;
mod dist;
mod run;
mod tools;
mod windows;

use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};

use crate::run::{Run, cargo, release_program, target_folder, workspace_root};
use crate::tools::Set;

const USAGE: &str = "usage: cargo xtask COMMAND

  test [--all-servers] [ARGS]  install the pinned tools and run the tests; ARGS go to `cargo test`
  tools [--all-servers]        only install them
  lint                         run rustfmt, clippy, ruff, shellcheck and actionlint
  eval [ARGS]                  measure a release build; `cargo xtask eval --help` lists ARGS
  soak                         run the long soak: 2000 steps, or LSPSTEER_SOAK_STEPS
  windows [--lint | ARGS]      run the tests for Windows, under Wine unless this is Windows; or only its clippy
  macos                        build and link for macOS on arm64, from Linux
  dist [windows]               write this platform's archive, wheel, npm packages and installer to target/dist;
                               or from Linux, those for Windows
  try-dist [windows]           install each of those in a scratch project, and put it to work";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match dispatch(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("xtask: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(arguments: &[&str]) -> Result<()> {
    match arguments {
        ["test", "--all-servers", rest @ ..] => test(Set::All, rest),
        ["test", rest @ ..] => test(Set::Basic, rest),
        ["tools", "--all-servers"] => tools::install(Set::All).map(drop),
        ["tools"] => tools::install(Set::Basic).map(drop),
        ["lint"] => lint(),
        ["eval", rest @ ..] => eval(rest),
        ["soak"] => soak(),
        ["windows", "--lint"] => windows::lint(),
        ["windows", rest @ ..] => windows::test(rest),
        ["macos"] => cross::macos(),
        ["dist"] => dist::build(),
        ["dist", "windows"] => dist::build_for_windows(),
        ["try-dist", "windows"] => windows::test(&["--ignored"]),
        ["try-dist"] => dist::trial::try_packages(),
        _ => bail!(USAGE),
    }
}

fn test(set: Set, arguments: &[&str]) -> Result<()> {
    let tools = tools::install(set)?;
    let with_tools = |arguments: &[&str]| {
        let mut command = cargo(arguments);
        command.env("LSPSTEER_TEST_TOOLS", &tools);
        if set == Set::All {
            command.env("LSPSTEER_TEST_ALL_SERVERS", "1");
        }
        command
    };
    // Tests run other packages' programs, which `cargo test` does not build for them. With all
    // targets, features resolve as they do for the tests, so nothing is built twice.
    with_tools(&["build", "--locked", "--workspace", "--all-targets"]).run()?;
    with_tools(&["test", "--locked", "--workspace", "--no-fail-fast"]).args(arguments).run()?;
    Command::new(target_folder().join("debug/examples/harness"))
        .read()
        .map(drop)
        .context("the embedding example failed")
}

fn lint() -> Result<()> {
    cargo(&["fmt", "--all", "--check"]).run()?;
    cargo(&["clippy", "--locked", "--workspace", "--all-targets", "--", "--deny", "warnings"]).run()?;
    let tools = tools::install(Set::Linters)?;
    let linter = |name: &str| {
        let mut linter = Command::new(tools.join(name).join("bin").join(name));
        linter.current_dir(workspace_root());
        linter
    };
    linter("ruff").args(["check", "--no-cache"]).run()?;
    linter("shellcheck")
        .args([".ci/run", "crates/xtask/src/dist/install.sh", "plugins/claude/bin/lspsteer"])
        .run()?;
    linter("actionlint").run()
}

fn soak() -> Result<()> {
    let tools = tools::install(Set::Basic)?;
    cargo(&["test", "--locked", "--package", "lspsteer", "--test", "faults", "soak", "--", "--nocapture"])
        .env("LSPSTEER_SOAK_STEPS", std::env::var("LSPSTEER_SOAK_STEPS").as_deref().unwrap_or("2000"))
        .env("LSPSTEER_TEST_TOOLS", tools)
        .run()
}

fn eval(arguments: &[&str]) -> Result<()> {
    // The frameworks' templates need a later Node than the basic tools do.
    let tools = tools::install(if arguments.contains(&"projects") { Set::All } else { Set::Basic })?;
    cargo(&["run", "--locked", "--quiet", "--package", "lspsteer-eval", "--"])
        .args(arguments)
        .env("LSPSTEER_BIN", release_program()?)
        .env("LSPSTEER_TEST_TOOLS", tools)
        .run()
}
