//! The configs that a project's scripts name to tsc, such as a `tsconfig.test.json` that no other refers to.

use std::collections::BTreeSet;

use globset::GlobBuilder;
use lspsteer_core::{RelPath, Snapshot};

use crate::plan::{config, folder_of};

const COMPILERS: [&str; 4] = ["tsc", "tsgo", "tspc", "ttsc"];
/// By the start of their names, in lower case.
const TASK_FILES: [&str; 11] = [
    "makefile",
    "gnumakefile",
    "justfile",
    ".justfile",
    "taskfile.",
    "mise.toml",
    "moon.yml",
    "lefthook.",
    ".gitlab-ci.",
    "azure-pipelines.",
    "bitbucket-pipelines.",
];
const TASK_FOLDERS: [&str; 5] = [".github", ".circleci", ".buildkite", ".forgejo", ".gitea"];

/// Whether the file is one in which projects keep commands.
pub(super) fn holds_commands(path: &RelPath) -> bool {
    let name = path.file_name();
    let starts_with =
        |start: &&str| name.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
    match path.extension() {
        "json" => matches!(name, "package.json" | "project.json"),
        "sh" | "mk" => true,
        "yml" | "yaml" if path.as_str().split('/').any(|folder| TASK_FOLDERS.contains(&folder)) => true,
        _ => TASK_FILES.iter().any(starts_with) || path.as_str().starts_with(".husky/pre-"),
    }
}

/// `files` holds the scripts, and the configs that they may name.
pub(super) fn named_configs<'a>(snapshot: &Snapshot, files: &[&'a RelPath]) -> BTreeSet<&'a RelPath> {
    let files = || files.iter().copied().filter(|path| !snapshot.is_generated(path));
    let mut named = BTreeSet::new();
    for script in files().filter(|path| holds_commands(path)) {
        for argument in commands(snapshot, script).iter().flat_map(|text| config_arguments(text)) {
            let matching = |pattern: &str| {
                let glob = GlobBuilder::new(pattern)
                    .literal_separator(true)
                    .build()
                    .map(|glob| glob.compile_matcher());
                let configs = files().filter(|path| path.extension() == "json");
                Vec::from_iter(
                    configs.filter(|path| glob.as_ref().is_ok_and(|glob| glob.is_match(path.as_str()))),
                )
            };
            let beside = folder_of(script).join(argument);
            if let Some(config) = beside.as_ref().and_then(|beside| files().find(|path| *path == beside)) {
                named.insert(config);
                continue;
            }
            // It is a pattern, or the command runs elsewhere: after `cd`, or in each package of a workspace.
            let folder =
                if script.file_name() == "package.json" { folder_of(script) } else { RelPath::root() };
            let below =
                matching(&format!("**/{}", argument.trim_start_matches("./").trim_start_matches("../")));
            named.extend(below.into_iter().filter(|config| config.is_in(&folder)));
        }
    }
    named
}

fn commands(snapshot: &Snapshot, script: &RelPath) -> Vec<String> {
    let names_compiler = |text: &&std::sync::Arc<str>| {
        let text = text.to_ascii_lowercase();
        COMPILERS.iter().any(|name| text.contains(name))
    };
    let Some(text) = snapshot.text(script).filter(names_compiler) else { return Vec::new() };
    if script.extension() != "json" {
        return vec![text.replace("\\\r\n", " ").replace("\\\n", " ")];
    }
    let (mut commands, mut pending) = (Vec::new(), vec![config::read(snapshot, script)]);
    while let Some(value) = pending.pop() {
        match value {
            serde_json::Value::String(command) => commands.push(command),
            serde_json::Value::Array(values) => pending.extend(values),
            serde_json::Value::Object(values) => pending.extend(values.into_iter().map(|(_, value)| value)),
            _ => {}
        }
    }
    commands
}

/// The JSON files on the command lines of compilers.
fn config_arguments(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().map(|line| line.split_once('#').map_or(line, |(code, _)| code));
    lines.flat_map(|line| line.split(['&', '|', ';'])).flat_map(|command| {
        let words =
            command.split(|character: char| character.is_whitespace() || "\"'`=,()[]@".contains(character));
        let is_compiler = |word: &str| {
            let name = word.rsplit('/').next().unwrap_or(word);
            COMPILERS.iter().any(|compiler| compiler.eq_ignore_ascii_case(name))
        };
        words.skip_while(move |word| !is_compiler(word)).filter(|word| word.ends_with(".json"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_configs_that_a_compiler_is_given_are_named() {
        let workflow =
            "# tsc -p tsconfig.old.json\nrun: cd web && npx tsc --noEmit \\\r\n --project=./e2e.json\r\n";
        let scripts = r#"{"scripts": {"a": "eslint -p tsconfig.lint.json && tsc -b 'tsconfig.test.json'"}}"#;
        let snapshot = Snapshot::of_texts([
            (".github/workflows/ci.yml", workflow),
            ("Makefile", "check:\n\t@$(TSC) -b configs/*.json\n"),
            ("api/package.json", scripts),
            ("api/tsconfig.lint.json", "{}"),
            ("api/tsconfig.test.json", "{}"),
            ("configs/node.json", "{}"),
            ("tsconfig.old.json", "{}"),
            ("tsconfig.test.json", "{}"),
            ("web/e2e.json", "{}"),
        ]);
        let named = named_configs(&snapshot, &Vec::from_iter(snapshot.files().keys()));
        let named: Vec<_> = named.iter().map(|config| config.as_str()).collect();
        assert_eq!(named, ["api/tsconfig.test.json", "configs/node.json", "web/e2e.json"]);
    }
}
