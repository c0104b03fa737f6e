//! The tests for Windows: on Windows itself, and anywhere else under Wine.

mod wine;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use camino::Utf8Path;

use self::wine::Wine;
use crate::cross::{self, WINDOWS};
use crate::run::{Run, cargo, on_path, target_folder};
use crate::tools::{self, Set};

/// Most other tests write their projects and their faults in sh.
const TESTS: [&str; 6] = ["--package", "lspsteer-os", "--package", "lspsteer", "--test", "windows"];

pub(crate) fn lint() -> Result<()> {
    cross::cargo("clippy", WINDOWS)?.args(TESTS).args(["--lib", "--bins", "--", "--deny", "warnings"]).run()
}

/// `arguments` go to the test programs.
pub(crate) fn test(arguments: &[&str]) -> Result<()> {
    let tools = tools::install(Set::Windows)?.join("windows");
    let wine = (std::env::consts::OS != "windows").then(Wine::start).transpose()?;
    let npm = || wine.as_ref().map_or_else(|| on_path("npm"), |wine| Ok(wine.npm()));
    write_shims(&tools, npm)?;
    let mut command = match &wine {
        Some(wine) => wine.cargo_test()?,
        None => cargo(&["test", "--locked"]),
    };
    command.env("LSPSTEER_TEST_TOOLS", tools).env("LSPSTEER_TEST_DIST", target_folder().join("dist"));
    // Wine makes no links, starts no program on a share, and adds the parent's access list to a folder's own.
    let skipped = wine.iter().flat_map(|_| ["--skip", "beyond_wine"]);
    count(command.args(TESTS).args(["--no-fail-fast", "--"]).args(skipped).args(arguments))
}

/// npm writes `.cmd` files only when it runs on Windows.
fn write_shims(tools: &Utf8Path, npm: impl Fn() -> Result<Command>) -> Result<()> {
    for name in ["typescript-7", "typescript-6", "pyright"] {
        if !tools.join(name).join("node_modules/.bin").exists() {
            npm()?
                .args(["rebuild", "--ignore-scripts", "--offline"])
                .current_dir(tools.join(name))
                .status()?;
        }
    }
    Ok(())
}

#[allow(clippy::print_stdout)]
fn count(tests: &mut Command) -> Result<()> {
    let result = regex::Regex::new(r"^test result: \w+\. (\d+) passed; (\d+) failed")?;
    let mut child = tests.stdout(Stdio::piped()).spawn().context("cannot run cargo")?;
    let (mut passed, mut failed) = (0, 0);
    for line in BufReader::new(child.stdout.take().context("cargo has no output")?).lines() {
        let line = line?;
        println!("{line}");
        if let Some(numbers) = result.captures(&line) {
            passed += numbers[1].parse::<u32>()?;
            failed += numbers[2].parse::<u32>()?;
        }
    }
    let status = child.wait()?;
    println!("{passed} passed, {failed} failed");
    ensure!(status.success() && passed > 0, "the tests did not all build, run and pass");
    Ok(())
}
