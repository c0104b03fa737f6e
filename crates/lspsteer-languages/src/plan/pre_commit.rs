//! The hooks of a pre-commit config, as commands with the files that they are given.

use fancy_regex::Regex;
use lspsteer_core::without_bom;
use serde::Deserialize;

pub(super) const CONFIG: &str = ".pre-commit-config.yaml";
/// How the ids of published hooks end, after the name of their program.
const ID_ENDINGS: [&str; 4] = ["-check", "-lint", "-ci", "-full"];

pub(super) struct Hook {
    pub(super) command: String,
    /// `None` if it is given no file names.
    pub(super) selection: Option<Selection>,
}

/// The patterns are Python's, which can look around.
#[derive(Clone, Debug)]
pub(super) struct Selection {
    required: Vec<Regex>,
    excluded: Vec<Regex>,
}

#[derive(Deserialize)]
struct Config {
    repos: Vec<Repository>,
    files: Option<String>,
    exclude: Option<String>,
}

#[derive(Deserialize)]
struct Repository {
    #[serde(default)]
    hooks: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    id: String,
    entry: Option<String>,
    args: Option<Vec<serde_json::Value>>,
    files: Option<String>,
    exclude: Option<String>,
    pass_filenames: Option<serde_json::Value>,
}

/// Empty for a config that pre-commit would refuse too.
pub(super) fn hooks(text: &str, programs: &[&str]) -> Vec<Hook> {
    let Some(config) = parse(text) else { return Vec::new() };
    let entries = config.repos.iter().flat_map(|repository| &repository.hooks);
    let hook = |entry: &Entry| {
        let mut command = entry.entry.as_deref().or_else(|| entry.program(programs))?.replace('\n', " ");
        for argument in entry.arguments() {
            command = format!("{command} {argument}");
        }
        let compile = |patterns: [&Option<String>; 2]| {
            patterns.into_iter().flatten().map(|pattern| Regex::new(pattern).ok()).collect::<Option<_>>()
        };
        let selection = Selection {
            required: compile([&config.files, &entry.files])?,
            excluded: compile([&config.exclude, &entry.exclude])?,
        };
        Some(Hook { command, selection: entry.is_given_files().then_some(selection) })
    };
    entries.filter_map(hook).collect()
}

fn parse(text: &str) -> Option<Config> {
    let mut value: serde_yaml_ng::Value = serde_yaml_ng::from_str(without_bom(text)).ok()?;
    value.apply_merge().ok()?;
    serde_yaml_ng::from_value(value).ok()
}

impl Entry {
    fn program<'a>(&self, programs: &[&'a str]) -> Option<&'a str> {
        let is_it = |program: &&str| {
            self.id.strip_prefix(program).is_some_and(|rest| rest.is_empty() || ID_ENDINGS.contains(&rest))
        };
        programs.iter().copied().find(is_it)
    }

    fn arguments(&self) -> Vec<String> {
        let word =
            |value: &serde_json::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match &self.args {
            Some(arguments) => arguments.iter().map(word).collect(),
            // The published hook's own, which `args` replaces.
            None if self.id == "mypy" && self.entry.is_none() => vec!["--ignore-missing-imports".to_owned()],
            None => Vec::new(),
        }
    }

    /// pre-commit reads YAML 1.1, in which `no` is false.
    fn is_given_files(&self) -> bool {
        self.pass_filenames.as_ref().is_none_or(|value| *value != false && value != "no")
    }
}

impl Selection {
    /// `path` starts from the config's folder. A pattern that takes too long to match leaves nothing out.
    pub(super) fn has(&self, path: &str) -> bool {
        self.required.iter().all(|pattern| pattern.is_match(path).unwrap_or(true))
            && !self.excluded.iter().any(|pattern| pattern.is_match(path).unwrap_or(false))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = r"
exclude: ^vendor/
repos:
- repo: https://example.com/hooks
  hooks:
  - id: ruff-check
    args: [--line-length, 100]
  - id: ruff-format
  - &types
    id: mypy
    files: |
      (?x)^(
        src/ |
        tests/(?!data/)
      )
  - <<: *types
    args: []
    pass_filenames: no
- repo: local
  hooks:
  - {id: types, entry: uv run mypy, args: [--strict], pass_filenames: false}
";

    #[test]
    fn a_hook_is_its_entry_or_its_id_with_its_arguments() {
        for text in [TEXT.to_owned(), format!("\u{feff}{}", TEXT.replace('\n', "\r\n"))] {
            let hooks = hooks(&text, &["ruff", "mypy"]);
            let found: Vec<_> = hooks.iter().map(|hook| (&*hook.command, hook.selection.is_some())).collect();
            let expected = [
                ("ruff --line-length 100", true),
                ("mypy --ignore-missing-imports", true),
                ("mypy", false),
                ("uv run mypy --strict", false),
            ];
            assert_eq!(found, expected);
        }
    }

    #[test]
    fn the_patterns_of_the_config_and_of_the_hook_both_count() {
        let hooks = hooks(TEXT, &["ruff", "mypy"]);
        let has = |index: usize| {
            let selection = hooks[index].selection.as_ref().unwrap();
            ["src/a.py", "tests/b.py", "tests/data/c.py", "vendor/d.py"].map(|path| selection.has(path))
        };
        assert_eq!(has(0), [true, true, true, false]);
        assert_eq!(has(1), [true, true, false, false]);
    }
}
