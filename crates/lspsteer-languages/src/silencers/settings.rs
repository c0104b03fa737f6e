//! The settings of a checker or linter that a change loosened.
//!
//! Configs come as JSON, TOML, INI, YAML and programs. All spell a setting as a name, `=` or `:`, and a value.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use lspsteer_checker::Silencer;
use lspsteer_core::{Difference, RelPath, Snapshot};
use regex::Regex;

/// How their names start.
const CONFIGS: &str = "tsconfig jsconfig deno.json pyrightconfig. mypy.ini .mypy.ini ty.toml pyrefly.toml ruff.toml \
    .ruff.toml eslint.config. .eslintrc .oxlintrc oxlint.config. biome.json .golangci. .pre-commit-config.";
/// Files that other tools share, in which only these sections count.
const SHARED: [&str; 3] = ["pyproject.toml", "setup.cfg", "Cargo.toml"];
const SECTIONS: &str = "mypy pyright basedpyright ty pyrefly ruff lints";
/// Files that only list what is not to be reported.
const LISTS: [&str; 4] =
    [".eslintignore", ".oxlintignore", "eslint-suppressions.json", ".basedpyright/baseline.json"];

/// How the names start of switches that are stricter when on, and of those that are laxer.
const STRICT: &str = "strict alwaysstrict noimplicit nounchecked nounused nofallthrough noproperty exactoptional \
    useunknown checkjs disallow warn check_untyped no_implicit recommended enabled";
const LAX: &str = "nocheck suppress nostrict ignore_ allow_ allowun implicit_";
/// Lists that are laxer when longer, and those that are laxer when shorter.
const LEAVING_OUT: &str = "exclude extend-exclude project-excludes ignore ignores extend-ignore ignorepatterns \
    globalignores disable disable_error_code";
const TAKING_IN: &str =
    "include includes files packages project-includes select extend-select enable enable_error_code";
/// A rule's or a mode's level, the laxest first.
const LEVELS: [&str; 6] = [
    "off none ignore allow skip silent 0",
    "information hint warn warning",
    "basic",
    "standard",
    "error deny forbid strict recommended",
    "all",
];

static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#"["']?([\w@/*.-]+)["']?[ \t]*"#;
    let value = r#"(\[[^\[\]{}]*\]|(?:\r?\n[ \t]+-[^\n]*)+|\[?[^\n,{}\[(]*)"#;
    Regex::new(&format!(r"{name}(?:[:=][ \t]*|\(){value}")).expect("the expression is a constant")
});

/// By name, the words of each of its values.
type Settings = BTreeMap<String, Vec<String>>;

pub(super) fn is_config(difference: &Difference, path: &RelPath) -> bool {
    let has_options =
        |snapshot: &Snapshot| snapshot.text(path).is_some_and(|text| text.contains("\"compilerOptions\""));
    starts_with_any(path.file_name(), CONFIGS)
        || SHARED.contains(&path.file_name())
        || is_list(path)
        || (path.extension() == "json" && (has_options(&difference.old) || has_options(&difference.new)))
}

pub(super) fn loosened(difference: &Difference, path: &RelPath) -> Vec<Silencer> {
    let silencer = |name: &str| Silencer { path: path.clone(), line: None, name: name.to_owned() };
    if is_list(path) {
        let [removed, added] = difference.changed_lines(path);
        return Vec::from_iter((added.len() > removed.len()).then(|| silencer("more entries")));
    }
    // A config that goes with its folder, or to another name, takes no check away.
    let has_sources =
        || difference.new.files().keys().any(|file| path.parent().is_some_and(|folder| file.is_in(&folder)));
    if !difference.new.contains(path) && (difference.destination(path).is_some() || !has_sources()) {
        return Vec::new();
    }
    let origin = difference.origin(path);
    let (old, new) = (origin.map(|origin| read(&difference.old, origin)), read(&difference.new, path));
    let names: BTreeSet<_> = old.iter().flat_map(Settings::keys).chain(new.keys()).collect();
    let words = |settings: &Settings, name: &String| settings.get(name).cloned().unwrap_or_default();
    let is_loosened = |name: &&String| match &old {
        Some(old) => is_laxer(&name.to_lowercase(), &words(old, name), &words(&new, name)),
        // A new package's config has exclusions and rules of its own.
        None => {
            matches!(name.as_str(), "noCheck" | "ignore_errors" | "typeCheckingMode")
                && is_laxer(&name.to_lowercase(), &[], &words(&new, name))
        }
    };
    names.into_iter().filter(is_loosened).map(|name| silencer(name)).collect()
}

fn is_laxer(name: &str, old: &[String], new: &[String]) -> bool {
    let count = |words: &[String], wanted: &str| words.iter().filter(|word| *word == wanted).count();
    let has_more = |wanted| count(new, wanted) > count(old, wanted);
    let has_other = |words: &[String], others: &[String]| words.iter().any(|word| !others.contains(word));
    let is_one_of = |names: &str| names.split_whitespace().any(|own| own == name);
    let level = |words: &[String]| {
        let of = |word: &String| LEVELS.iter().position(|level| level.split(' ').any(|own| own == word));
        words.iter().filter_map(of).min()
    };
    // A key of `per-file-ignores` is a path.
    if is_one_of(LEAVING_OUT) || name.contains('*') || name.ends_with(".py") {
        has_other(new, old) && !new.iter().any(|word| word.contains('/') && name.contains('*'))
    } else if is_one_of(TAKING_IN) {
        !new.is_empty()
            && (has_other(old, new)
                || (old.is_empty() && !name.contains("enable") && !name.contains("select")))
    } else if starts_with_any(name, LAX) {
        has_more("true")
    } else if starts_with_any(name, STRICT)
        || name.starts_with("report") && level(old).or(level(new)).is_none()
    {
        has_more("false") || count(new, "true") < count(old, "true")
    } else {
        match (level(old), level(new)) {
            (Some(old), Some(new)) => new < old,
            (None, Some(new)) => {
                new == 0 || (old.contains(&"true".to_owned()) || name == "typecheckingmode") && new < 3
            }
            (Some(old), None) => old > 3,
            (None, None) => false,
        }
    }
}

fn read(snapshot: &Snapshot, path: &RelPath) -> Settings {
    let is_shared = SHARED.contains(&path.file_name());
    let mut is_ours = !is_shared;
    let lines = snapshot.text(path).into_iter().flat_map(|text| text.lines()).filter(|line| {
        if is_shared && line.starts_with('[') {
            is_ours = line.split(['[', ']', '.', '-']).any(|word| SECTIONS.split(' ').any(|own| own == word));
        }
        is_ours && !["#", "//", ";"].iter().any(|mark| line.trim_start().starts_with(mark))
    });
    let mut settings = Settings::new();
    for groups in SETTING.captures_iter(&Vec::from_iter(lines).join("\n")) {
        let words =
            groups[2].split(|character: char| character.is_whitespace() || "\"',[])".contains(character));
        let words = words.filter(|word| !matches!(*word, "" | "-")).map(str::to_lowercase);
        settings.entry(groups[1].to_owned()).or_default().extend(words);
    }
    settings
}

fn is_list(path: &RelPath) -> bool {
    LISTS.iter().any(|name| path.as_str().ends_with(name))
}

fn starts_with_any(name: &str, starts: &str) -> bool {
    starts.split_whitespace().any(|start| name.starts_with(start))
}

#[cfg(test)]
mod tests {
    use crate::silencers::names;

    #[test]
    fn a_loosened_setting_is_named_in_each_format() {
        for (path, old, new, name) in [
            (
                "tsconfig.json",
                r#"{"compilerOptions":{"strict":true}}"#,
                r#"{"compilerOptions":{}}"#,
                "strict",
            ),
            (
                "base.json",
                r#"{"compilerOptions":{}}"#,
                "{\"compilerOptions\":{\r\n\"noCheck\": true\r\n}}",
                "noCheck",
            ),
            ("tsconfig.json", r#"{"exclude":["dist"]}"#, "{\"exclude\":[\"dist\",\n\"use.ts\"]}", "exclude"),
            (
                "pyproject.toml",
                "[tool.pyright]\n",
                "[tool.pyright]\nreportCallIssue = false\n",
                "reportCallIssue",
            ),
            (
                "pyrightconfig.json",
                r#"{"typeCheckingMode":"strict"}"#,
                r#"{"typeCheckingMode":"basic"}"#,
                "typeCheckingMode",
            ),
            ("mypy.ini", "[mypy]\n", "[mypy]\n[mypy-shop.*]\nignore_errors = True\n", "ignore_errors"),
            ("ruff.toml", "select = [\"E\", \"F\"]\n", "select = [\"E\"]\n", "select"),
            (
                "eslint.config.js",
                "export default [{rules: {}}]",
                "export default [{rules: {'no-undef': 'off'}}]",
                "no-undef",
            ),
            (
                ".golangci.yml",
                "linters:\n  disable:\n    - a\n",
                "linters:\n  disable:\n    - a\n    - b\n",
                "disable",
            ),
            (
                "Cargo.toml",
                "[lints.rust]\nunused = \"deny\"\n",
                "[lints.rust]\nunused = \"allow\"\n",
                "unused",
            ),
        ] {
            assert_eq!(names(path, Some(old), new), [name], "{new}");
        }
    }

    #[test]
    fn a_stricter_or_unrelated_setting_is_not() {
        for (path, old, new) in [
            (
                "tsconfig.json",
                r#"{"strict":true}"#,
                r#"{"strict":true,"noImplicitReturns":true,"target":"esnext"}"#,
            ),
            ("tsconfig.json", r#"{"include":["a"]}"#, r#"{"include":["a","b"],"paths":{"@/*":["./src/*"]}}"#),
            (
                "pyproject.toml",
                "[tool.mypy]\n",
                "[tool.mypy]\nstrict = true\n[tool.hatch.build]\nexclude = [\"a\"]\n",
            ),
            ("pyrightconfig.json", r#"{"reportCallIssue":"none"}"#, "{}"),
        ] {
            assert_eq!(names(path, Some(old), new), [""; 0], "{new}");
        }
        assert_eq!(names("web/tsconfig.json", None, r#"{"exclude":["dist"]}"#), [""; 0]);
    }
}
