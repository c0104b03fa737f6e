//! What a checker is to check, and mypy's options. A config need not say, so then the project's scripts do.

use std::collections::BTreeSet;

use lspsteer_core::{RelPath, Snapshot};

use crate::plan::commands::{Invocation, invocations};
use crate::plan::{as_argument, own_files};

/// How the options that only choose rules start. Others may write files or install packages.
const RULES: [&str; 10] = [
    "--strict",
    "--disallow-",
    "--allow-",
    "--warn-",
    "--no-warn-",
    "--no-strict",
    "--no-implicit-",
    "--check-untyped",
    "--ignore-missing-imports",
    "--explicit-package-bases",
];
const VALUED: [&str; 5] =
    ["--config-file", "--follow-imports", "--exclude", "--enable-error-code", "--disable-error-code"];
/// The options that name a target by its module.
const NAMING: [&str; 4] = ["-p", "--package", "-m", "--module"];

/// The keys by which the configs of pyright, ty and pyrefly name what is checked.
const INCLUDING: [&str; 4] = ["include", "src.include", "project-includes", "project_includes"];

/// One run of mypy.
#[derive(Default, PartialEq)]
pub(super) struct Check {
    pub(super) arguments: Vec<String>,
    /// The files and folders that the arguments name. Empty if they are left to the config.
    pub(super) targets: Vec<RelPath>,
}

/// The project's runs of mypy, the main one first. `folder` is where it runs, and `config` the text of its config.
pub(super) fn checks(snapshot: &Snapshot, folder: &RelPath, config: &str, runs: &[Invocation]) -> Vec<Check> {
    let runs = runs.iter().filter(|run| !run.is_prose(snapshot));
    let (mut named, bare): (Vec<_>, Vec<_>) =
        runs.map(|run| of_script(snapshot, folder, run)).partition(|check| !check.targets.is_empty());
    let bare = bare.into_iter().next().unwrap_or_default();
    if has_targets(config) {
        named.insert(0, bare);
    } else if named.is_empty() {
        // The second is for when mypy cannot read the whole folder, as with two tests of one name.
        let mut whole = Check { arguments: bare.arguments.clone(), ..Check::default() };
        whole.arguments.extend(ignored_folders(snapshot, folder));
        named = vec![
            whole.with(folder, vec![folder.clone()]),
            bare.with(folder, usual_targets(snapshot, folder)),
        ];
    }
    named
}

/// If nothing says what mypy checks: the files and folders that it is sure to be meant for.
pub(crate) fn guess(
    snapshot: &Snapshot,
    folder: &RelPath,
    config: &str,
    runs: &[Invocation],
) -> Option<Vec<RelPath>> {
    let names_targets =
        |run: &Invocation| !run.is_prose(snapshot) && !of_script(snapshot, folder, run).targets.is_empty();
    (!has_targets(config) && !runs.iter().any(names_targets)).then(|| usual_targets(snapshot, folder))
}

/// For a checker other than mypy: what its runs are given, unless one of them, or a config, may mean more.
pub(crate) fn named(
    snapshot: &Snapshot,
    configs: &BTreeSet<RelPath>,
    runs: &[Invocation],
) -> Option<Vec<RelPath>> {
    let lines = configs.iter().filter_map(|config| snapshot.text(config)).flat_map(|text| text.lines());
    let mut keys =
        lines.flat_map(|line| line.split(['{', ','])).filter_map(|part| Some(part.split_once(['=', ':'])?.0));
    if keys.any(|key| INCLUDING.contains(&key.trim().trim_matches('"'))) {
        return None;
    }
    let mut targets = Vec::new();
    for run in runs.iter().filter(|run| !run.has("--verifytypes") && !run.has("--version")) {
        let mut own = run.paths(snapshot);
        own.retain(|path| modules_in(snapshot, path).next().is_some());
        own.extend(modules_in(snapshot, &run.folder).filter(|path| run.selects(path)).cloned());
        if own.is_empty() || run.has_variable() || run.has("-p") || run.has("--project") {
            return None;
        }
        targets.extend(own);
    }
    (!targets.is_empty()).then_some(targets)
}

/// Whether a script above `folder` may run the checker there without naming it, or an action of GitHub's runs it.
pub(crate) fn may_run_unseen(snapshot: &Snapshot, folder: &RelPath, program: &str) -> bool {
    let action = format!("{program}-action");
    folder.ancestors().any(|above| {
        let is_bare = |run: &Invocation| !run.is_given_files() && run.paths(snapshot).is_empty();
        !invocations(snapshot, &above, &action).is_empty()
            || above != *folder && invocations(snapshot, &above, program).iter().any(is_bare)
    })
}

fn has_targets(config: &str) -> bool {
    has_setting(config, &["files", "packages", "modules"])
}

fn of_script(snapshot: &Snapshot, folder: &RelPath, run: &Invocation) -> Check {
    let is_rule = |word: &&String| RULES.iter().any(|start| word.starts_with(start));
    let mut check =
        Check { arguments: run.words.iter().filter(is_rule).cloned().collect(), targets: Vec::new() };
    for option in VALUED.into_iter().chain(NAMING).filter(|_| run.folder == *folder) {
        for value in run.values(option).filter(|value| !value.contains('$')) {
            check.arguments.extend([option, value].map(str::to_owned));
            if NAMING.contains(&option) {
                let path = value.replace('.', "/");
                let places = ["", "src/"].map(|base| [format!("{base}{path}"), format!("{base}{path}.py")]);
                check.targets.extend(places.iter().flatten().filter_map(|place| folder.join(place)));
            }
        }
    }
    if !check.targets.is_empty() {
        return check;
    }
    let mut paths = run.paths(snapshot);
    // mypy refuses a module that is named beside its stub.
    let has_stub =
        |path: &RelPath| RelPath::new(&format!("{path}i")).is_some_and(|stub| snapshot.contains(&stub));
    paths.extend(modules_in(snapshot, folder).filter(|path| run.selects(path) && !has_stub(path)).cloned());
    check.with(folder, paths)
}

impl Check {
    fn with(mut self, folder: &RelPath, mut targets: Vec<RelPath>) -> Self {
        targets.retain(|path| path.is_in(folder));
        self.arguments.extend(targets.iter().filter_map(|path| as_argument(folder, path)));
        Self { targets, ..self }
    }
}

pub(super) fn modules_in<'a>(snapshot: &'a Snapshot, path: &'a RelPath) -> impl Iterator<Item = &'a RelPath> {
    own_files(snapshot, path).filter(|file| matches!(file.extension(), "py" | "pyi"))
}

/// The options that keep mypy out of folders at the top which git ignores, such as a build's copy of the package.
fn ignored_folders(snapshot: &Snapshot, folder: &RelPath) -> Vec<String> {
    let own: BTreeSet<_> = modules_in(snapshot, folder)
        .filter_map(|file| file.ancestors().find(|top| top.parent().as_ref() == Some(folder)))
        .collect();
    let names: Vec<_> = own.iter().map(|top| regex::escape(top.file_name())).collect();
    vec!["--exclude".to_owned(), format!("^(?!({})/)[^/]+/", names.join("|"))]
}

/// Whether a line of mypy's own section sets one of these keys, in INI or in TOML.
pub(super) fn has_setting(config: &str, keys: &[&str]) -> bool {
    let section =
        config.lines().skip_while(|line| !line.contains("[mypy]") && !line.contains("[tool.mypy]")).skip(1);
    let mut own = section.take_while(|line| !line.starts_with('['));
    own.any(|line| line.split_once(['=', ':']).is_some_and(|(key, _)| keys.contains(&key.trim())))
}

/// `src`, or else the packages and modules at the top.
fn usual_targets(snapshot: &Snapshot, folder: &RelPath) -> Vec<RelPath> {
    let modules = || modules_in(snapshot, folder).filter(|path| path.extension() == "py");
    if let Some(sources) = folder.join("src").filter(|sources| modules().any(|path| path.is_in(sources))) {
        return vec![sources];
    }
    let tops = modules().filter_map(|path| {
        if path.file_name() == "__init__.py" { path.parent() } else { Some(path.clone()) }
    });
    let is_the_product = |top: &RelPath| {
        !matches!(top.file_name(), "tests" | "test" | "docs" | "setup.py" | "conftest.py" | "noxfile.py")
    };
    let tops: BTreeSet<_> =
        tops.filter(|top| top.parent().as_ref() == Some(folder) && is_the_product(top)).collect();
    if tops.is_empty() { vec![folder.clone()] } else { tops.into_iter().collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(config: &str, script: (&str, &str)) -> Vec<String> {
        let files = [("shop/__init__.py", ""), ("tests/__init__.py", ""), ("manage.py", ""), script];
        let (snapshot, root) = (Snapshot::of_texts(files), RelPath::root());
        let checks = checks(&snapshot, &root, config, &invocations(&snapshot, &root, "mypy"));
        checks.iter().map(|check| check.arguments.join(" ")).collect()
    }

    #[test]
    fn each_run_that_names_targets_is_a_check_after_that_of_the_config() {
        let chosen = |config, script| chosen(config, ("Makefile", script));
        assert_eq!(
            chosen("[mypy]\r\nfiles = shop\r\n", "mypy tests\nmypy --strict"),
            ["--strict", "./tests"]
        );
        assert_eq!(
            chosen("[mypy]\n[other]\nfiles = a\n", "mypy --install-types --strict shop tests"),
            ["--strict ./shop ./tests"]
        );
        assert_eq!(
            chosen("", "echo run mypy on tests\nmypy -p shop\nmypy manage.py"),
            ["-p shop", "./manage.py"]
        );
    }

    #[test]
    fn a_hook_checks_the_files_that_it_is_given() {
        let hook = "repos:\n- hooks:\n  - {id: mypy, exclude: ^manage, args: [--strict]}";
        assert_eq!(
            chosen("", (".pre-commit-config.yaml", hook)),
            ["--strict ./shop/__init__.py ./tests/__init__.py"]
        );
    }

    #[test]
    fn with_no_targets_the_whole_folder_is_tried_before_the_usual_ones() {
        assert_eq!(
            chosen("", ("Makefile", "mypy --strict $(FILES)")),
            [r"--strict --exclude ^(?!(manage\.py|shop|tests)/)[^/]+/ ./", "--strict ./manage.py ./shop"]
        );
    }
}
