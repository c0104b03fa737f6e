//! What mypy is to check, and with which options. Its config need not say, so then the project's scripts do.

use std::collections::BTreeSet;

use lspsteer_core::{RelPath, Snapshot};

use crate::plan::commands::Invocation;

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
const VALUED: [&str; 9] = [
    "--config-file",
    "--follow-imports",
    "--exclude",
    "--enable-error-code",
    "--disable-error-code",
    "-p",
    "--package",
    "-m",
    "--module",
];

/// `folder` is where mypy runs, and `config` the text of its config.
pub(super) fn arguments(
    snapshot: &Snapshot,
    folder: &RelPath,
    config: &str,
    runs: &[Invocation],
) -> Vec<String> {
    let names_targets = |run: &&Invocation| {
        !run.paths(snapshot).is_empty() || VALUED[5..].iter().any(|option| run.has(option))
    };
    let has_own = has_setting(config, &["files", "packages", "modules"]);
    // With targets in the config, a script that has others is a second check.
    let run = runs.iter().find(|run| names_targets(run) != has_own);
    let mut arguments = Vec::new();
    if let Some(run) = run {
        arguments.extend(
            run.words.iter().filter(|word| RULES.iter().any(|start| word.starts_with(start))).cloned(),
        );
        for option in VALUED.iter().filter(|_| run.folder == *folder) {
            arguments.extend(
                run.values(option)
                    .filter(|value| !value.contains('$'))
                    .flat_map(|value| [*option, value])
                    .map(str::to_owned),
            );
        }
    }
    let paths = match run {
        _ if has_own => Vec::new(),
        Some(run) => run.paths(snapshot),
        None => usual_targets(snapshot, folder),
    };
    let names_modules = arguments.iter().any(|word| VALUED[5..].contains(&word.as_str()));
    let own = paths.iter().filter(|path| path.is_in(folder) && !names_modules);
    arguments.extend(
        own.map(|path| format!("./{}", path.as_str()[folder.as_str().len()..].trim_start_matches('/'))),
    );
    arguments
}

/// Whether a line of mypy's own section sets one of these keys, in INI or in TOML.
pub(super) fn has_setting(config: &str, keys: &[&str]) -> bool {
    let section =
        config.lines().skip_while(|line| !line.contains("[mypy]") && !line.contains("[tool.mypy]")).skip(1);
    let mut own = section.take_while(|line| !line.starts_with('['));
    own.any(|line| line.split_once(['=', ':']).is_some_and(|(key, _)| keys.contains(&key.trim())))
}

/// `src`, or else the packages and modules at the top. `mypy .` would stop at two tests of one name.
fn usual_targets(snapshot: &Snapshot, folder: &RelPath) -> Vec<RelPath> {
    let modules = || {
        snapshot
            .files()
            .keys()
            .filter(|path| path.extension() == "py" && path.is_in(folder) && !snapshot.is_generated(path))
    };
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
    use crate::plan::commands::invocations;

    fn chosen(config: &str, script: &str) -> String {
        let files =
            [("shop/__init__.py", ""), ("tests/__init__.py", ""), ("manage.py", ""), ("Makefile", script)];
        let (snapshot, root) = (Snapshot::of_texts(files), RelPath::root());
        arguments(&snapshot, &root, config, &invocations(&snapshot, &root, "mypy")).join(" ")
    }

    #[test]
    fn the_config_comes_before_the_scripts_and_those_before_a_guess() {
        assert_eq!(chosen("[mypy]\r\nfiles = shop\r\n", "mypy tests\nmypy --strict"), "--strict");
        assert_eq!(
            chosen("[mypy]\n[other]\nfiles = a\n", "mypy --install-types --strict shop tests"),
            "--strict ./shop ./tests"
        );
        assert_eq!(chosen("", "mypy -p shop"), "-p shop");
        assert_eq!(chosen("", ""), "./manage.py ./shop");
    }
}
