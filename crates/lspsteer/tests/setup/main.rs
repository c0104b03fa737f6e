//! `lspsteer doctor` and `lspsteer install`.
#![allow(clippy::unwrap_used)]

mod doctor;
mod install;
mod release;

use lspsteer_testkit::project::Project;

fn project() -> Project {
    Project::new(env!("CARGO_BIN_EXE_lspsteer"))
}

/// Puts a shell script on the project's PATH. It first adds its arguments to the file `calls` in HOME.
fn stand_in(project: &Project, name: &str, script: &str) {
    let path = project.scratch.join("bin").join(name);
    project.write(
        project.scratch.join("script"),
        format!("#!/bin/sh\nset -e\necho \"{name} $*\" >> \"$HOME/calls\"\n{script}\n"),
    );
    // A program that this process has written can be "busy" while another test's child starts.
    project.shell(&format!("cat ../script > '{path}'; /bin/chmod +x '{path}'"));
}

fn calls(project: &Project) -> Vec<String> {
    let calls = std::fs::read_to_string(project.home.join("calls")).unwrap_or_default();
    calls.lines().map(|call| call.replace(project.lspsteer_home.as_str(), "")).collect()
}

/// The names in the cache of servers, without their hashes.
fn cached(project: &Project) -> Vec<String> {
    let entries = project.lspsteer_home.join("servers").read_dir_utf8().into_iter().flatten();
    let name = |name: &str| name.split_inclusive('@').next().unwrap().to_owned();
    let mut names: Vec<_> = entries.map(|entry| name(entry.unwrap().file_name())).collect();
    names.sort();
    names
}
