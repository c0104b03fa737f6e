//! Runs each Markdown file in `fixtures/scenarios` against real servers. Its README has the format.
#![cfg(test)]

use camino::Utf8Path;
use libtest_mimic::{Arguments, Trial};
use lspsteer_testkit::tools::{Tool, reason_to_ignore};

mod run;
mod scenario;

use run::Mode;
use scenario::Scenario;

/// These also run on TypeScript 5.0, which cannot be told of created and deleted files.
const RESTARTING: [&str; 5] = [
    "ts-deleted-module",
    "ts-file-becomes-folder",
    "ts-moved-file-breaks-imports",
    "ts-new-module-and-importer",
    "ts-refactor-in-steps",
];

fn main() {
    let folder = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/scenarios");
    let mut paths: Vec<_> = folder.read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path()).collect();
    paths.retain(|path| path.file_name() != Some("README.md"));
    paths.sort();
    let mut trials = Vec::new();
    for path in paths {
        let scenario = Scenario::read(&path);
        for (index, (tools, mode)) in variants(&scenario).into_iter().enumerate() {
            let server = tools.first().map_or("Default".to_owned(), |tool| format!("{tool:?}"));
            let name = format!("{}::{server}::{mode:?}", scenario.name);
            let scenario = scenario.clone();
            let is_update = index == 0 && std::env::var_os("UPDATE_EXPECT").is_some();
            let is_ignored = reason_to_ignore(&tools).is_some();
            let play = move || run::run(&scenario, &tools, mode, is_update).map_err(Into::into);
            trials.push(Trial::test(name, play).with_ignored_flag(is_ignored));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// The servers and modes that a scenario runs with. The first is the one that updates it.
fn variants(scenario: &Scenario) -> Vec<(Vec<Tool>, Mode)> {
    let tools = match scenario.language() {
        _ if scenario.has_option("no-server") => vec![vec![]],
        _ if !scenario.tool_sets.is_empty() => scenario.tool_sets.clone(),
        "ts" => vec![vec![Tool::TypeScript7], vec![Tool::TypeScript6]],
        "py" => vec![vec![Tool::Pyright]],
        "go" => vec![vec![Tool::Go]],
        "c" | "cpp" => vec![vec![Tool::Clangd, Tool::Cc]],
        "rs" => vec![vec![]],
        other => panic!("{}: no server is known for the prefix {other}", scenario.name),
    };
    // The servers of Go, C and C++ never give a verdict alone, and Rust has none that could.
    let has_own_answer = matches!(scenario.language(), "ts" | "py")
        && !scenario.has_option("needs-judge")
        && !scenario.has_option("no-server");
    let warm = if has_own_answer { Mode::ServerAlone } else { Mode::Daemon };
    let mut variants = Vec::from_iter(has_own_answer.then(|| (tools[0].clone(), Mode::Daemon)));
    variants.extend(tools.iter().map(|set| (set.clone(), warm)));
    variants.push((tools[0].clone(), Mode::InProcess));
    if !scenario.has_option("no-turn") {
        variants.push((tools[0].clone(), Mode::Turn));
    }
    if RESTARTING.contains(&scenario.name.as_str()) {
        variants.push((vec![Tool::TypeScript50], Mode::ServerAlone));
    }
    variants
}
