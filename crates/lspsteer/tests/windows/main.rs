//! The program on Windows, with real checkers for Windows. `cargo xtask windows` runs these.
#![cfg(windows)]
#![allow(clippy::unwrap_used)]

mod check;
mod daemon;
mod held;
mod hooks;
mod packages;
mod python;

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_testkit::project::Project;

const TIDES: &str = "src/sea/Tides.ts";
const GOOD_TIDES: &str = "export function tideAt(hour: number): number {\r\n  return hour / 2;\r\n}\r\n";
/// Right in itself, and wrong for its caller.
const BAD_TIDES: &str =
    "export function tideAt(hour: number, port: string): number {\r\n  return hour / port.length;\r\n}\r\n";
const CALLER: &str = "src/chart.ts:2:21";

/// What xtask names in a variable. Under Wine, that is a path of Linux, which is on the working directory's drive.
fn given(variable: &str) -> Utf8PathBuf {
    camino::absolute_utf8(std::env::var(variable).expect("`cargo xtask windows` runs these tests")).unwrap()
}

fn packages(tool: &str) -> Utf8PathBuf {
    given("LSPSTEER_TEST_TOOLS").join(tool).join("node_modules")
}

/// A repository as Git for Windows makes it, in a folder whose name a shell would trip over.
fn project(tool: &str) -> Project {
    let mut project = Project::without_git(env!("CARGO_BIN_EXE_lspsteer"))
        .with_path(&packages(tool).join(".bin"))
        .with_variable("LSPSTEER_TIMEOUTS_AFTER_EDIT", "45");
    project.root = project.root.join("My Café & Co (x86)");
    project.write(".gitignore", "node_modules\n.venv\ndist\n");
    project.git(&["init", "-q", "-b", "main"]);
    for setting in ["core.autocrlf", "core.ignorecase"] {
        project.git(&["config", setting, "true"]);
    }
    project
}

/// Committed, with one old error.
fn harbour(tool: &str) -> Project {
    let project = project(tool);
    project
        .write(
            "tsconfig.json",
            r#"{"compilerOptions": {"strict": true, "noEmit": true}, "include": ["src"]}"#,
        )
        .write(TIDES, GOOD_TIDES)
        .write("src/chart.ts", "import { tideAt } from './sea/Tides';\r\nexport const noon = tideAt(12);\r\n")
        .write("src/old.ts", "import * as sea from './sea/Tides';\r\nexport const name: string = sea;\r\n")
        .commit();
    project
}

fn copy(from: &Utf8Path, to: &Utf8Path) {
    if from.is_file() {
        fs::create_dir_all(to.parent().unwrap()).and_then(|()| fs::copy(from, to)).unwrap();
        return;
    }
    for entry in from.read_dir_utf8().unwrap().map(Result::unwrap) {
        copy(entry.path(), &to.join(entry.file_name()));
    }
}
