//! The commands in a project's scripts, task files and CI, which say how it runs its checkers.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use lspsteer_core::{RelPath, Snapshot};
use regex::{Captures, Regex};
use serde_json::Value;

use super::pre_commit::{self, Selection};
use super::{below, config, files_in, folder_of, own_files};

/// By the start of their names, in lower case.
const TASK_FILES: [&str; 22] = [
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
    "jenkinsfile",
    "earthfile",
    ".travis.y",
    ".drone.y",
    ".woodpecker.y",
    ".cirrus.y",
    "appveyor.y",
    "cloudbuild.y",
    "buildspec.y",
    "tox.",
    "noxfile.",
];
const TASK_FOLDERS: [&str; 8] =
    [".github", ".gitlab", ".circleci", ".buildkite", ".forgejo", ".gitea", ".woodpecker", ".semaphore"];
/// The options whose value can name a file or folder that is not to be checked.
const PATH_OPTIONS: &str = "-c -o --cache-dir --cache-location --config --config-file --config-path --exclude \
                            --extend-exclude --ignore-path --ignore-pattern --output-file --rulesdir --tsconfig";

/// One run of a program.
#[derive(Clone, Debug)]
pub(crate) struct Invocation {
    /// Where it is taken to run.
    pub(crate) folder: RelPath,
    pub(crate) words: Vec<String>,
    /// The files that pre-commit adds to the words.
    selection: Option<Selection>,
}

/// Whether the file is one in which projects keep commands.
pub(crate) fn holds_commands(path: &RelPath) -> bool {
    let name = path.file_name();
    let starts_with =
        |start: &&str| name.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
    match path.extension() {
        "json" => matches!(name, "package.json" | "project.json"),
        "sh" | "mk" => true,
        "" if matches!(folder_of(path).file_name(), "scripts" | "script") => true,
        "yml" | "yaml" if path.as_str().split('/').any(|folder| TASK_FOLDERS.contains(&folder)) => true,
        _ => {
            matches!(name, "pyproject.toml" | pre_commit::CONFIG)
                || TASK_FILES.iter().any(starts_with)
                || path.as_str().starts_with(".husky/pre-")
        }
    }
}

/// Each run of one of `programs` in a script.
pub(crate) fn invocations_in(snapshot: &Snapshot, script: &RelPath, programs: &[&str]) -> Vec<Invocation> {
    let names_program = |text: &&Arc<str>| {
        let text = text.to_ascii_lowercase();
        programs.iter().any(|name| text.contains(name))
    };
    let Some(text) = snapshot.text(script).filter(names_program) else { return Vec::new() };
    let commands: Vec<_> = match script.extension() {
        "json" | "toml" => {
            commands_of(config::read(snapshot, script)).into_iter().map(|text| (text, None)).collect()
        }
        _ if script.file_name() == pre_commit::CONFIG => {
            pre_commit::hooks(text, programs).into_iter().map(|hook| (hook.command, hook.selection)).collect()
        }
        _ => vec![(with_values(&text.replace("\\\r\n", " ").replace("\\\n", " ")), None)],
    };
    let runs = commands.iter().flat_map(|(text, selection)| {
        let run = |words| Invocation { folder: working_folder(script), words, selection: selection.clone() };
        arguments(text, programs).map(run)
    });
    runs.collect()
}

/// The runs of `program` on `folder`, those of its own scripts first and hooks last. A script above it has to name it.
pub(crate) fn invocations(snapshot: &Snapshot, folder: &RelPath, program: &str) -> Vec<Invocation> {
    let scripts = snapshot.files().keys().filter(|path| holds_commands(path) && !snapshot.is_generated(path));
    let scripts = scripts.filter(|script| folder.is_in(&working_folder(script)));
    let mut found: Vec<_> = scripts.flat_map(|script| invocations_in(snapshot, script, &[program])).collect();
    found.retain(|run| {
        run.folder == *folder
            || run.paths(snapshot).iter().any(|path| path.is_in(folder))
            || own_files(snapshot, folder).any(|path| run.selects(path))
    });
    found.sort_by_key(|run| (run.is_given_files(), run.folder != *folder));
    found
}

impl Invocation {
    pub(crate) fn has(&self, option: &str) -> bool {
        self.words.iter().any(|word| word == option)
    }

    pub(crate) fn values<'a>(&'a self, option: &'a str) -> impl Iterator<Item = &'a str> {
        self.words.windows(2).filter(move |pair| pair[0] == option).map(|pair| pair[1].as_str())
    }

    /// Whether it is a hook that pre-commit gives file names to.
    pub(crate) fn is_given_files(&self) -> bool {
        self.selection.is_some()
    }

    /// Whether pre-commit would give it this file, if that is of its language.
    pub(crate) fn selects(&self, path: &RelPath) -> bool {
        let has =
            |selection: &Selection| path.is_in(&self.folder) && selection.has(below(&self.folder, path));
        self.selection.as_ref().is_some_and(has)
    }

    /// The files and folders that its words name. A pattern counts as the folder that it starts from.
    pub(crate) fn paths(&self, snapshot: &Snapshot) -> Vec<RelPath> {
        let operands = self
            .operands()
            .filter(|(before, _)| !PATH_OPTIONS.split_whitespace().any(|option| option == *before));
        operands.filter_map(|(_, word)| self.path_of(snapshot, word)).collect()
    }

    /// Whether a word of it stands for something that is not known.
    pub(crate) fn has_variable(&self) -> bool {
        self.words.iter().any(|word| word.contains(['$', '{']))
    }

    /// Whether it starts as a sentence would: "run mypy on tests".
    pub(crate) fn is_prose(&self, snapshot: &Snapshot) -> bool {
        self.words.first().is_some_and(|word| {
            word.chars().all(char::is_alphabetic) && self.path_of(snapshot, word).is_none()
        })
    }

    /// Each word that is no option or variable, after the word before it.
    fn operands(&self) -> impl Iterator<Item = (&str, &str)> {
        let words = || self.words.iter().map(String::as_str);
        std::iter::once("").chain(words()).zip(words()).filter(|(_, word)| !word.starts_with(['-', '$', '{']))
    }

    fn path_of(&self, snapshot: &Snapshot, word: &str) -> Option<RelPath> {
        let plain: Vec<_> = word.split('/').take_while(|name| !name.contains(['*', '{'])).collect();
        self.folder.join(&plain.join("/")).filter(|path| files_in(snapshot, path).next().is_some())
    }
}

/// A shell script or a Makefile, with each variable that it sets to plain words replaced by all that it is set to.
fn with_values(text: &str) -> String {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r#"(?m)^\s*(?:export +)?(\w+) *[:?+]?=(.*)$"#, r"\$[({]?(\w+)[)}]?"]
            .map(|pattern| Regex::new(pattern).expect("the expression is a constant"))
    });
    let [assignment, variable] = &*PATTERNS;
    let mut values: HashMap<_, Vec<_>> = HashMap::new();
    for (_, [name, value]) in assignment.captures_iter(text).map(|groups| groups.extract()) {
        values.entry(name).or_default().push(value.trim().trim_matches(['"', '\'']));
    }
    let is_plain = |character: char| character.is_alphanumeric() || "_./*- ".contains(character);
    values.retain(|_, all| all.iter().all(|value| value.chars().all(is_plain)));
    let value = |groups: &Captures<'_>| {
        values.get(&groups[1]).map_or_else(|| groups[0].to_owned(), |all| all.join(" "))
    };
    variable.replace_all(text, value).into_owned()
}

/// A workflow or a file in `scripts` runs in the folder above.
fn working_folder(script: &RelPath) -> RelPath {
    let is_aside = |folder: &RelPath| {
        folder.file_name().starts_with('.') || matches!(folder.file_name(), "scripts" | "bin")
    };
    let outermost = script.ancestors().skip(1).filter(is_aside).last();
    folder_of(outermost.as_ref().unwrap_or(script))
}

/// Every string, and every list of words as one, but for lists of packages.
fn commands_of(value: Value) -> Vec<String> {
    let (mut commands, mut pending) = (Vec::new(), vec![value]);
    while let Some(value) = pending.pop() {
        match value {
            Value::String(command) => commands.push(command),
            Value::Array(values)
                if values.iter().all(|value| value.as_str().is_some_and(|word| !word.contains(' '))) =>
            {
                commands.push(Vec::from_iter(values.iter().filter_map(Value::as_str)).join(" "));
            }
            Value::Array(values) => pending.extend(values),
            Value::Object(values) => {
                let lists_packages = |key: &str| key.to_lowercase().contains("dependenc") || key == "deps";
                pending.extend(
                    values.into_iter().filter(|(key, _)| !lists_packages(key)).map(|(_, value)| value),
                );
            }
            _ => {}
        }
    }
    commands
}

fn arguments<'a>(text: &'a str, programs: &'a [&str]) -> impl Iterator<Item = Vec<String>> + 'a {
    let lines = text.lines().map(|line| line.split_once('#').map_or(line, |(code, _)| code));
    lines.flat_map(|line| line.split(['&', '|', ';'])).filter_map(|command| {
        let words =
            command.split(|character: char| character.is_whitespace() || "\"'`=,()[]@".contains(character));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let is_program = |word: &&str| {
            let name = word.rsplit('/').next().unwrap_or(word);
            programs.iter().any(|program| program.eq_ignore_ascii_case(name))
        };
        let (before, after) = words.split_at(words.iter().position(is_program)? + 1);
        let is_run =
            !before.iter().any(|word| word.ends_with("install") || ["add", "deps", "name:"].contains(word));
        is_run.then(|| after.iter().map(|&word| word.to_owned()).collect())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(files: &[(&str, &str)], folder: &str) -> Vec<Vec<String>> {
        let sources = [("src/a.py", ""), ("tests/b.py", ""), ("api/app/c.py", ""), ("mypy.ini", "")];
        let snapshot = Snapshot::of_texts(files.iter().copied().chain(sources));
        let runs = invocations(&snapshot, &RelPath::new(folder).unwrap(), "mypy");
        runs.iter().map(|run| run.paths(&snapshot).iter().map(ToString::to_string).collect()).collect()
    }

    #[test]
    fn a_run_is_found_in_each_kind_of_script() {
        for script in [
            ("Makefile", "check:\r\n\tuv run mypy --config-file mypy.ini \\\r\n src # tests\r\n"),
            ("scripts/lint.sh", "pip install mypy tests && mypy --exclude tests src/**/*.py"),
            ("Makefile", "sources := src\r\ncheck:\r\n\tmypy $(sources)\r\n"),
            (
                "scripts/check",
                "PREFIX=''\n  export PREFIX=\"venv/bin/\"\nFILES=\"src\"\n${PREFIX}mypy $FILES $MORE",
            ),
            (".github/workflows/ci.yml", "- name: mypy tests\n  run: python -m mypy src"),
            (".pre-commit-config.yaml", "repos:\n- hooks: [{id: mypy, args: [src], pass_filenames: false}]"),
            ("Jenkinsfile", "steps {\n  sh 'pip install mypy tests'\n  sh 'mypy src'\n}"),
            (".travis.yml", "script:\n  - mypy src"),
            (".gitlab/ci/types.yml", "types:\n  script: [mypy src]"),
            ("noxfile.py", "session.install('mypy', 'tests')\nsession.run('mypy', 'src')"),
            (
                "pyproject.toml",
                "[dependency-groups]\nx = ['mypy', 'tests']\n[tool.tox]\ncommands = [['mypy', 'src']]",
            ),
        ] {
            assert_eq!(paths(&[script], ""), [["src"]], "{}", script.0);
        }
    }

    #[test]
    fn a_variable_that_is_partly_unknown_names_nothing() {
        assert_eq!(paths(&[("check.sh", "FILES=src\nFILES=\"$FILES $(ls)\"\nmypy $FILES")], ""), [[""; 0]]);
    }

    #[test]
    fn a_script_above_counts_only_if_it_names_the_folder() {
        assert_eq!(paths(&[("Makefile", "mypy src\nmypy api/app")], "api"), [["api/app"]]);
    }
}
