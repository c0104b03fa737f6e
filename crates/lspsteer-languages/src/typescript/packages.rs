//! The files that a change of installed packages cannot reach.

use camino::Utf8PathBuf;
use lspsteer_checker::Unaffected;
use lspsteer_core::{RelPath, Snapshot};

use super::installed::Installed;
use super::lockfiles;
use super::manifests::{Manifests, nested_strings, split_package};
use super::tsconfig::{InSnapshot, Tsconfig};
use crate::lockfile::{PackageChange, Pin};
use crate::syntax::Syntax;

/// Packages with more entries than this are not searched for globals, but taken to have some.
const MOST_ENTRIES: usize = 30_000;

/// `None` if any file may be reached. `lists` are the `node_modules`, or `None` under Plug'n'Play, where packages
/// stay in their archives.
pub(super) fn unaffected(
    syntax: &Syntax,
    is_lockfile: impl Fn(&RelPath) -> bool,
    lists: Option<&[Utf8PathBuf]>,
    [old, new]: [&Snapshot; 2],
) -> Option<Unaffected> {
    let manifests = [old, new].map(Manifests::read);
    let change = PackageChange::new(
        [old, new],
        is_lockfile,
        lockfiles::read,
        str::to_owned,
        manifests.each_ref().map(declared),
    );
    let is_changed = |specifier: &str| {
        let rest = specifier.rsplit("node_modules/").next().unwrap_or(specifier);
        change.packages.contains(split_package(rest).0)
    };
    let is_always_read = |name: &String| {
        name == "typescript" || ["@types/", "@typescript/"].iter().any(|scope| name.starts_with(scope))
    };
    let is_named_by = |config: &Tsconfig| {
        let options = ["types", "jsxImportSource", "paths"]
            .into_iter()
            .flat_map(|name| nested_strings(config.option(name)));
        let helpers = (*config.option("importHelpers") == true).then_some("tslib");
        options.chain(config.outside_bases.iter().map(String::as_str)).chain(helpers).any(is_changed)
    };
    let configs = InSnapshot { snapshot: old, manifests: &manifests[0] }.all_configs();
    if change.packages.iter().any(is_always_read) || configs.iter().any(is_named_by) {
        return None;
    }

    let may_differ = |import: &str| !change.is_only_gain || is_changed(import) || import.starts_with('#');
    let apart = syntax.apart_from_packages(&Installed::default(), old, may_differ)?;
    let sources = || old.files().keys().filter(|path| syntax.is_source(path));
    // What a removed or replaced version declared cannot be read any more, but such an import is there for it.
    let is_loaded_for_effect =
        sources().filter_map(|path| old.text(path)).any(|text| loaded_for_effect(text).any(is_changed));
    let is_in_program = sources().any(|path| !apart.contains(path));
    let has_globals = |list: &Utf8PathBuf| {
        let places = [list.clone(), list.join(".pnpm/node_modules"), list.join(".bun/node_modules")];
        any_declares_globals(
            places.iter().flat_map(|place| change.packages.iter().map(|name| place.join(name))).collect(),
        )
    };
    let has_globals =
        is_loaded_for_effect || is_in_program && lists.is_none_or(|lists| lists.iter().any(has_globals));
    (!has_globals).then_some(apart)
}

/// A lockfile that cannot be read still leaves these to tell what changed.
fn declared(manifests: &Manifests) -> Vec<Pin> {
    let installed =
        manifests.dependencies().filter(|dependency| manifests.folders_named(dependency.name).is_empty());
    let pins = installed.map(|dependency| Pin {
        package: dependency.name.to_owned(),
        fact: format!("{} in/{}", dependency.version, dependency.folder),
    });
    pins.collect()
}

/// The names in `import "name"` and `/// <reference types="name" />`.
fn loaded_for_effect(text: &str) -> impl Iterator<Item = &str> {
    let rests = ["import", "types=", "path="].into_iter().flat_map(|word| text.split(word).skip(1));
    rests.filter_map(|rest| rest.trim_start().strip_prefix(['"', '\''])?.split(['"', '\'']).next())
}

fn any_declares_globals(mut pending: Vec<Utf8PathBuf>) -> bool {
    let mut entries = 0;
    while let Some(folder) = pending.pop() {
        for entry in folder.read_dir_utf8().into_iter().flatten().flatten() {
            entries += 1;
            let is_typed = matches!(entry.path().extension(), Some("ts" | "mts" | "cts"));
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(entry.into_path());
            } else if is_typed
                && std::fs::read(entry.path())
                    .ok()
                    .is_none_or(|bytes| declares_globals(&String::from_utf8_lossy(&bytes)))
            {
                return true;
            }
        }
        if entries > MOST_ENTRIES {
            return true;
        }
    }
    false
}

/// By its text, since parsing whole packages would take too long. It may say so of too many.
fn declares_globals(text: &str) -> bool {
    let words: Vec<_> = text
        .split(|character: char| character.is_whitespace() || character == '{')
        .filter(|word| !word.is_empty())
        .collect();
    let is_module = text.lines().any(|line| line.starts_with("export") || line.starts_with("import"));
    !is_module && !words.is_empty()
        || loaded_for_effect(text).any(|name| !name.starts_with('.'))
        || words.windows(2).any(|pair| match pair {
            ["declare", "global" | "module"] | ["as", "namespace"] => true,
            ["<reference", attribute] => attribute.starts_with("lib"),
            _ => false,
        })
}

#[cfg(test)]
mod tests {
    use camino::Utf8Path;

    use super::*;
    use crate::syntax::testing::{listed, snapshots};
    use crate::typescript::syntax::TypeScript;

    const SOURCES: [(&str, &str); 4] = [
        ("alone.ts", "export {};"),
        ("one.ts", "import { a } from 'first';"),
        ("two.ts", "import { a } from '@s/second/sub';"),
        ("via.ts", "import { a } from './two';"),
    ];

    /// The files that are unaffected, with `second` as today's declarations of `@s/second`.
    fn apart(others: &[(&str, &str)], second: &str) -> String {
        let scratch = tempfile::tempdir().unwrap();
        let list = Utf8Path::from_path(scratch.path()).unwrap().to_owned();
        std::fs::create_dir_all(list.join("@s/second")).unwrap();
        std::fs::write(list.join("@s/second/index.d.ts"), second).unwrap();
        let manifest = ("package.json", r#"{"dependencies": {"first": "1"}}"#);
        let [old, new] = snapshots(&[&SOURCES[..], &[manifest], others].concat());
        let is_lockfile = |path: &RelPath| path.as_str().contains("lock");
        listed(unaffected(&Syntax::new(&TypeScript), is_lockfile, Some(&[list]), [&old, &new]))
    }

    /// In each, `SECOND` stands for an entry, in which `VERSION` stands for its version.
    const FORMATS: [(&str, &str, &str); 6] = [
        (
            "package-lock.json",
            r#"{"packages": {"": {"version": "«1¦2»"}, "node_modules/first": {"version": "1"«, "dev": true¦»}SECOND}}"#,
            r#", "node_modules/@s/second": {"version": "VERSION"}"#,
        ),
        (
            "bun.lock",
            r#"{"packages": {"first": ["first@1"], SECOND}}"#,
            r#""@s/second": ["@s/second@VERSION"],"#,
        ),
        (
            "pnpm-lock.yaml",
            "packages:\r\n\r\n  first@1: {}\r\nSECOND",
            "  '@s/second@VERSION':\r\n    resolution: {}\r\n",
        ),
        (
            "pnpm-lock.yaml",
            "packages:\n  /first@1:\n    dev: «true¦false»\nSECOND",
            "  /@s/second/VERSION:\n",
        ),
        (
            "yarn.lock",
            "# v1\nfirst@^1:\n  version \"1\"\nSECOND",
            "\"@s/second@*\":\n  version \"VERSION\"\n",
        ),
        (
            "yarn.lock",
            "\"app@workspace:.\":\n  a: «1¦2»\n\"first@npm:1\":\n  version: 1\nSECOND",
            "\"@s/second@npm:*, @s/second@npm:>0\":\n  version: VERSION\n",
        ),
    ];

    #[test]
    fn a_new_package_reaches_its_users_and_any_other_change_reaches_all_users_of_packages() {
        for (name, text, entry) in FORMATS {
            let with = |second: String| apart(&[(name, &text.replace("SECOND", &second))], "export {};");
            assert_eq!(with(format!("«¦{entry}»")), "alone.ts one.ts", "{text}");
            assert_eq!(with(format!("«{entry}¦»")), "alone.ts", "{text}");
            assert_eq!(with(entry.replace("VERSION", "«1¦2»")), "alone.ts", "{text}");
        }
        assert_eq!(apart(&[("bun.lockb", "«1¦2»")], ""), "alone.ts");
        let peer = "first@1:\n  peerDependencies:\n    late \"*\"\n«¦late@1:\n»";
        assert_eq!(apart(&[("yarn.lock", peer)], ""), "alone.ts");
    }

    #[test]
    fn a_package_that_may_bring_globals_reaches_every_file() {
        let lockfile = |name| format!("first@1:\n\"{name}@*\":\n  version \"«1¦2»\"\n");
        for name in ["@types/node", "typescript"] {
            assert_eq!(apart(&[("yarn.lock", &lockfile(name))], ""), "everything");
        }
        let upgrade = ("yarn.lock", &*lockfile("@s/second"));
        for declarations in ["export {};\ndeclare global{ var a: 1 }", "declare var a: 1;"] {
            assert_eq!(apart(&[upgrade], declarations), "everything");
        }
        let types = ("tsconfig.json", r#"{"compilerOptions": {"types": ["@s/second/globals"]}}"#);
        let global = ("globals.d.ts", "declare var a: import('@s/second').A;");
        for other in [types, global, ("setup.ts", "import '@s/second';")] {
            assert_eq!(apart(&[upgrade, other], ""), "everything");
        }
    }
}
