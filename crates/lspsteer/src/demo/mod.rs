//! `lspsteer demo`: a wrong edit, its note and its fix, from a real server on a scratch project.

use std::fs;
use std::time::Instant;

use anyhow::{Context, bail};
use camino::Utf8PathBuf;
use lspsteer_core::Problem;
use lspsteer_ipc::report::Verdict;
use lspsteer_ipc::{CheckRequest, Request};
use lspsteer_os::RealPath;

use crate::output::{BOLD, DIM, GREEN, RED, print, print_styled};
use crate::project::Project;

const EDITED_FILE: &str = "greeting.ts";
const FILES: [(&str, &str); 4] = [
    ("tsconfig.json", include_str!("project/tsconfig.json")),
    ("users.ts", include_str!("project/users.ts")),
    ("legacy.ts", include_str!("project/legacy.ts")),
    (EDITED_FILE, include_str!("project/greeting.ts")),
];

const FIRST_BODY: &str = "  return \"Hello!\";\n";
const WRONG_BODY: &str = "  const user = findUser(id);\n  return `Hello, ${user.name}!`;\n";
const FIXED_BODY: &str = "  const user = await findUser(String(id));\n  return `Hello, ${user.name}!`;\n";

pub(crate) fn run() -> anyhow::Result<()> {
    let scratch = tempfile::Builder::new().prefix("lspsteer-demo-").tempdir();
    let scratch = scratch.context("cannot make a scratch folder")?;
    let project = Project::at(Utf8PathBuf::try_from(scratch.path().to_owned())?.real()?)?;
    for (name, text) in FILES {
        fs::write(project.root.join(name), text)?;
    }
    let result = perform(&project);
    // Under a sandbox there is no daemon to stop, and after an early failure no folder to remove.
    let _ = project.stop_daemons();
    for folder in [project.folders.project_state(&project.root), project.folders.project_data(&project.root)]
    {
        let _ = fs::remove_dir_all(folder);
    }
    result
}

fn perform(project: &Project) -> anyhow::Result<()> {
    crate::setup::install_missing(project)?;
    heading("1. A small TypeScript project, with one old error. The language server starts.")?;
    project.ask_text(Request::SaveBaseline)?;
    // Asking for the old errors makes the server load, although nothing has changed yet.
    let (_, cold) = check(project, CheckRequest { all: true, ..CheckRequest::default() }, Verdict::Clean)?;
    print_styled(format!("{DIM}cold check: {cold} ms{DIM:#}"))?;

    heading(&format!("\n2. An agent makes a wrong edit to {EDITED_FILE}."))?;
    edit(project, FIRST_BODY, WRONG_BODY)?;
    heading("\n3. This is the note that the agent reads.")?;
    show_check(project, Verdict::Errors)?;
    let (_, again) = check(project, CheckRequest::default(), Verdict::Errors)?;
    print_styled(format!("{DIM}warm recheck, with nothing changed: {again} ms{DIM:#}"))?;

    heading("\n4. The types in the note are enough to fix it.")?;
    edit(project, WRONG_BODY, FIXED_BODY)?;
    heading("\n5. The agent may stop.")?;
    show_check(project, Verdict::Clean)?;
    print("\nNext, in a project of your own: `lspsteer check`, then `lspsteer init`")
}

fn heading(text: &str) -> anyhow::Result<()> {
    print_styled(format!("{BOLD}{text}{BOLD:#}"))
}

fn edit(project: &Project, old: &str, new: &str) -> anyhow::Result<()> {
    let path = project.root.join(EDITED_FILE);
    fs::write(&path, fs::read_to_string(&path)?.replace(old, new))?;
    for (sign, style, text, other) in [('-', RED, old, new), ('+', GREEN, new, old)] {
        for line in text.lines().filter(|line| !other.contains(line)) {
            print_styled(format!("{style}{sign}{line}{style:#}"))?;
        }
    }
    Ok(())
}

fn show_check(project: &Project, expected: Verdict) -> anyhow::Result<()> {
    let (note, time) = check(project, CheckRequest::default(), expected)?;
    print(note)?;
    print_styled(format!("{DIM}warm check: {time} ms{DIM:#}"))
}

/// The note, and how many milliseconds it took.
fn check(project: &Project, request: CheckRequest, expected: Verdict) -> anyhow::Result<(String, u128)> {
    let start = Instant::now();
    let report = crate::check::report(project.ask(Request::Check(request)))?;
    if report.verdict != expected {
        print(report.note)?;
        let problem = Problem::new("the demo did not get the verdict that it should");
        bail!(problem.with_hint("`lspsteer config` shows whether a setting of yours is the cause"));
    }
    Ok((report.note, start.elapsed().as_millis()))
}
