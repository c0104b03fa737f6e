//! Dependencies that are not installed. What a checker says of their users is not what the project's check would.

use std::collections::BTreeSet;

use camino::Utf8Path;
use lspsteer_checker::{Need, Unit};
use lspsteer_core::{Diagnostic, Gap, GapKind, RelPath, Snapshot, quote};

use super::manifests::Manifests;
use super::standalone::{is_standalone, looks_outside};

/// Each lockfile, with the command that installs what it names.
const INSTALLERS: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm install"),
    ("yarn.lock", "yarn install"),
    ("bun.lock", "bun install"),
    ("bun.lockb", "bun install"),
    ("deno.lock", "deno install"),
    ("package-lock.json", "npm install"),
];
/// These are used with no import.
const CHECKERS: [&str; 4] = ["vue-tsc", "svelte-check", "@astrojs/check", "@angular/compiler-cli"];
/// Errors that no missing type can cause: the number of a call's arguments, and two declarations of one name.
const CERTAIN_CODES: [&str; 4] = ["2554", "2555", "2451", "2393"];

pub(super) fn needs(
    unit: &Unit,
    snapshots: [&Snapshot; 2],
    manifests: &Manifests,
    root: &Utf8Path,
) -> Vec<Need> {
    let is_related = |folder: &&RelPath| folder.is_in(&unit.folder) || unit.folder.is_in(folder);
    manifests
        .by_folder
        .keys()
        .filter(is_related)
        .filter_map(|folder| need(unit, snapshots, manifests, root, folder))
        .collect()
}

fn need(
    unit: &Unit,
    [old, snapshot]: [&Snapshot; 2],
    manifests: &Manifests,
    root: &Utf8Path,
    folder: &RelPath,
) -> Option<Need> {
    let place = folder.to_absolute(root);
    let missing = manifests.missing(root, folder);
    // Under Plug'n'Play, Yarn refuses to run anything while a package is missing.
    if missing.is_empty() || place.ancestors().any(|above| above.join(".pnp.cjs").exists()) {
        return None;
    }
    let files: BTreeSet<_> = unit.files.iter().filter(|file| file.is_in(folder)).cloned().collect();
    let is_used = |name: &&str| {
        let signs = ['"', '\'']
            .into_iter()
            .flat_map(|mark| [format!("{mark}{name}{mark}"), format!("{mark}{name}/")])
            .collect::<Vec<_>>();
        let names_it = |file: &RelPath| {
            snapshot.text(file).is_some_and(|text| signs.iter().any(|sign| text.contains(sign)))
        };
        name.starts_with("@types/") || CHECKERS.contains(name) || files.iter().any(names_it)
    };
    let example = missing.into_iter().find(is_used)?;
    let is_standalone = is_standalone(manifests, root, folder);
    let locked = folder.ancestors().filter(|above| !is_standalone || above == folder).find_map(|above| {
        let has =
            |(name, _): &&(&str, &str)| above.join(name).is_some_and(|lockfile| snapshot.contains(&lockfile));
        INSTALLERS.iter().find(has).map(|(_, command)| (above.clone(), *command))
    });
    let (home, command) = locked.unwrap_or((folder.clone(), "npm install"));
    let home = if home.is_root() { String::new() } else { format!(" in {}", quote(home.as_str(), 120)) };
    let has_nothing =
        !place.ancestors().any(|above| above.starts_with(root) && above.join("node_modules").exists());
    let reason = match has_nothing {
        true => "the packages that the project declares are not installed".to_owned(),
        false => {
            format!("packages that the project declares are not installed, such as `{}`", quote(example, 80))
        }
    };
    Some(Need {
        gap: Gap::new(GapKind::Uninstalled, reason, format!("run `{command}`{home}")),
        files,
        is_apart: is_standalone
            && snapshot.changes_since(old).iter().all(|change| !change.path.is_in(folder))
            && !looks_outside(snapshot, folder),
        is_certain,
    })
}

fn is_certain(diagnostic: &Diagnostic) -> bool {
    diagnostic.is_syntax || CERTAIN_CODES.contains(&diagnostic.code.as_str())
}
