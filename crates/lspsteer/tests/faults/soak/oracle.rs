//! What the batch checkers say about each tree that the soak went through.
//!
//! Imports are relative, so each distinct state of a language can be a folder of one large project, and
//! one cold run of its checker judges them all.

use std::collections::{BTreeMap, BTreeSet};

use lspsteer_testkit::project::{Project, run};
use serde_json::Value;

use super::tree::{CONFIGS, LANGUAGES, Tree, identify};

/// A path, a line and a code.
pub(super) type Error = (String, usize, String);

pub(super) struct Oracle {
    /// By the files of one language.
    errors: BTreeMap<Tree, BTreeSet<Error>>,
}

/// The errors that are new in a tree.
#[derive(Debug, Default)]
pub(super) struct Expected {
    pub(super) certain: BTreeSet<Error>,
    /// Also those on a rewritten line that had the same kind of error before. They may count either way.
    pub(super) allowed: BTreeSet<Error>,
}

impl Oracle {
    pub(super) fn new<'a>(project: &Project, trees: impl Iterator<Item = &'a Tree>) -> Self {
        let states: Vec<_> = trees.flat_map(by_language).collect::<BTreeSet<_>>().into_iter().collect();
        let folder = project.scratch.join("oracle");
        for (name, text) in CONFIGS {
            project.write(folder.join(name), text);
        }
        for (number, state) in states.iter().enumerate() {
            for (path, text) in state {
                project.write(folder.join(format!("{number}/{path}")), text);
            }
        }
        let print = |program, arguments: &[&str]| {
            run(project.command(program).args(arguments).current_dir(&folder), "")
        };
        let typescript = print("tsc", &["--pretty", "false"]).stdout;
        let typescript = typescript.lines().filter(|line| !line.starts_with(' ')).map(|line| {
            let parts: Vec<_> = line.split(['(', ',', ':']).collect();
            (parts[0].to_owned(), parts[1].parse().unwrap(), parts[3].replace(" error TS", ""))
        });
        let python = print("pyright", &["--outputjson"]).json();
        let python = python["generalDiagnostics"].as_array().unwrap().iter();
        let python = python.filter(|found| found["severity"] == "error").map(|found| {
            let line = found["range"]["start"]["line"].as_u64().unwrap() as usize + 1;
            (text(&found["file"]).replace(&format!("{folder}/"), ""), line, text(&found["rule"]))
        });
        let mut errors = vec![BTreeSet::new(); states.len()];
        for (path, line, code) in typescript.chain(python) {
            let (number, path) = path.split_once('/').unwrap();
            errors[number.parse::<usize>().unwrap()].insert((path.to_owned(), line, code));
        }
        Self { errors: states.into_iter().zip(errors).collect() }
    }

    pub(super) fn states(&self) -> usize {
        self.errors.len()
    }

    pub(super) fn introduced(&self, baseline: &Tree, tree: &Tree) -> Expected {
        let described = |tree: &Tree| -> Vec<_> {
            let errors = by_language(tree).flat_map(|state| &self.errors[&state]);
            let describe = |error @ (path, line, code): &Error| {
                let source = tree[path].lines().nth(line - 1).map(str::to_owned);
                ((identify(tree, path, *line), code.clone()), (source, error.clone()))
            };
            errors.map(describe).collect()
        };
        let old: BTreeMap<_, _> = described(baseline).into_iter().collect();
        let mut expected = Expected::default();
        for (identity, (source, error)) in described(tree) {
            let old_source = old.get(&identity).map(|(source, _)| source);
            expected.certain.extend(old_source.is_none().then(|| error.clone()));
            expected.allowed.extend((old_source != Some(&source)).then_some(error));
        }
        expected
    }
}

/// The findings under `key` in a report.
pub(super) fn reported(report: &Value, key: &str) -> BTreeSet<Error> {
    let error = |found: &Value| {
        (text(&found["path"]), found["line"].as_u64().unwrap() as usize, text(&found["code"]))
    };
    report[key].as_array().unwrap().iter().map(error).collect()
}

fn by_language(tree: &Tree) -> impl Iterator<Item = Tree> {
    LANGUAGES.iter().map(|language| {
        let own = tree.iter().filter(|(path, _)| path.ends_with(language.extension));
        own.map(|(path, text)| (path.clone(), text.clone())).collect()
    })
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
