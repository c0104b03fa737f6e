//! What is installed in an environment, and the files that a change of that cannot reach.

use std::collections::{BTreeSet, HashMap};

use camino::{Utf8DirEntry, Utf8PathBuf};
use lspsteer_checker::Unaffected;
use lspsteer_core::{RelPath, Snapshot};

use super::libraries::Known;
use super::lockfiles::{self, normalized};
use crate::lockfile::PackageChange;
use crate::syntax::Syntax;

/// These decide what is found in any file.
const CHECKERS: [&str; 5] = ["python", "pyright", "basedpyright", "ty", "mypy"];

/// Stands for the modules that a `.pth` file puts on the search path.
const ELSEWHERE: &str = "*";

/// `None` if any file may be reached.
pub(super) fn unaffected(
    syntax: &Syntax,
    is_lockfile: impl Fn(&RelPath) -> bool,
    site_packages: &[Utf8PathBuf],
    [old, new]: [&Snapshot; 2],
) -> Option<Unaffected> {
    let change = PackageChange::new([old, new], is_lockfile, lockfiles::read, normalized, Default::default());
    if CHECKERS.iter().any(|name| change.packages.contains(*name)) {
        return None;
    }
    let (installed, owners) = (installed_modules(site_packages), owners(site_packages));
    let is_changed =
        |module: &str| Some(owners.get(module)?.iter().any(|owner| change.packages.contains(owner)));
    let may_differ = |import: &str| {
        let module = import.split('.').next().unwrap_or(import);
        let name = normalized(module);
        // `types-requests` and `requests-stubs` describe `requests`.
        let is_part_of = |package: &String| format!("_{package}_").contains(&format!("_{name}_"));
        let may_be_installed =
            site_packages.is_empty() || installed.contains(module) || is_changed(ELSEWHERE) == Some(true);
        !change.is_only_gain
            || change.packages.iter().any(is_part_of)
            || is_changed(module)
                .unwrap_or_else(|| may_be_installed && !change.other_packages.contains(&name))
    };
    syntax.apart_from_packages(&Known::default(), old, may_differ)
}

/// The names that can be imported from these folders.
fn installed_modules(site_packages: &[Utf8PathBuf]) -> BTreeSet<String> {
    let entries = entries(site_packages).filter(|entry| !entry.file_name().ends_with("-info"));
    entries.map(|entry| module_name(entry.file_name()).to_owned()).collect()
}

/// For each top-level module, the distributions that put files there.
fn owners(site_packages: &[Utf8PathBuf]) -> HashMap<String, Vec<String>> {
    let mut owners: HashMap<_, Vec<_>> = HashMap::new();
    for entry in entries(site_packages).filter(|entry| entry.file_name().ends_with(".dist-info")) {
        let distribution = normalized(entry.file_name().split('-').next().unwrap_or_default());
        let record = std::fs::read_to_string(entry.path().join("RECORD")).unwrap_or_default();
        let names = record.lines().filter_map(|line| line.split(['/', ',']).next());
        for module in names.map(module_name).collect::<BTreeSet<_>>() {
            owners.entry(module.to_owned()).or_default().push(distribution.clone());
        }
    }
    owners
}

fn module_name(file_name: &str) -> &str {
    if file_name.ends_with(".pth") {
        ELSEWHERE
    } else {
        file_name.split(['.', '-']).next().unwrap_or(file_name)
    }
}

fn entries(folders: &[Utf8PathBuf]) -> impl Iterator<Item = Utf8DirEntry> {
    folders.iter().filter_map(|folder| folder.read_dir_utf8().ok()).flatten().flatten()
}

#[cfg(test)]
mod tests {
    use camino::Utf8Path;

    use super::*;
    use crate::python::syntax::Python;
    use crate::syntax::testing::{listed, snapshots};

    /// The files that are unaffected. The distributions `First` and `Sec.ond` have the modules `uno` and `dos`.
    fn apart(name: &str, lockfile: &str) -> String {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Utf8Path::from_path(scratch.path()).unwrap().to_owned();
        for (record, text) in
            [("First-1.dist-info", "uno/__init__.py,,"), ("sec_ond-1.dist-info", "dos.py,,")]
        {
            std::fs::create_dir(folder.join(record)).unwrap();
            std::fs::write(folder.join(record).join("RECORD"), text).unwrap();
        }
        let [old, new] = snapshots(&[
            ("alone.py", "import os"),
            ("one.py", "import uno.sub, alone"),
            ("two.py", "from dos import a"),
            ("via.py", "import two"),
            (name, lockfile),
        ]);
        listed(unaffected(&Syntax::new(&Python), |path| path.as_str() == name, &[folder], [&old, &new]))
    }

    #[test]
    fn a_new_package_reaches_its_users_and_any_other_change_reaches_all_users_of_packages() {
        let own = "[[package]]\nname = 'app'\nsource = { virtual = '.' }\ndependencies = [«¦{ name = 'sec-ond' }»]\n";
        let (first, second) =
            ("[[package]]\nname = 'first'\nSECOND", "[[package]]\nname = 'Sec.ond'\nversion = 'VERSION'\n");
        for (name, text, entry) in [
            ("uv.lock", &*format!("{own}{first}"), second),
            ("poetry.lock", first, second),
            (
                "Pipfile.lock",
                r#"{"_meta": {"hash": {"a": «1¦2»}}, "default": {"first": {}SECOND}}"#,
                r#", "sec-ond": {"version": "VERSION"}"#,
            ),
            ("pixi.lock", "- conda: a/first-1-0.conda\nSECOND", "- pypi: a/sec_ond-1VERSION-py3.whl\n"),
        ] {
            let with = |second: String| apart(name, &text.replace("SECOND", &second));
            assert_eq!(with(format!("«¦{entry}»")), "alone.py one.py", "{name}");
            assert_eq!(with(format!("«{entry}¦»")), "alone.py", "{name}");
            assert_eq!(with(entry.replace("VERSION", "«1¦2»")), "alone.py", "{name}");
        }
        let gaining =
            |name| apart("uv.lock", &first.replace("SECOND", &format!("«¦[[package]]\nname = '{name}'»")));
        assert_eq!(gaining("types-uno"), "alone.py two.py via.py");
        assert_eq!(gaining("pyright"), "everything");
        assert_eq!(apart("uv.lock", "«?¦!»"), "alone.py");
    }
}
