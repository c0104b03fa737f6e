//! Reads the lockfiles of npm, pnpm, yarn and bun. The project's own packages are left out.

use lspsteer_core::{RelPath, without_bom};
use serde_json::Value;

use super::manifests::split_package;
use crate::lockfile::{Pin, without_version};
use crate::plan::config;

/// Not `dev`, `optional` or `peer`, which say why a package is there, and change as others come.
const NPM_KEYS: [&str; 7] = [
    "version",
    "resolved",
    "integrity",
    "dependencies",
    "optionalDependencies",
    "peerDependencies",
    "requires",
];

pub(super) fn read(path: &RelPath, text: &str) -> Vec<Pin> {
    let json = || config::parse(path, text).unwrap_or_default();
    match path.file_name() {
        "package-lock.json" | "npm-shrinkwrap.json" => npm(&json()),
        "bun.lock" => bun(&json()),
        "pnpm-lock.yaml" => outline(text).iter().filter_map(|keys| pnpm(keys)).collect(),
        "yarn.lock" => outline(text).iter().flat_map(|keys| yarn(keys)).collect(),
        _ => Vec::new(),
    }
}

fn npm(lockfile: &Value) -> Vec<Pin> {
    let pins = |(place, entry): (&String, &Value)| {
        let name = place.rsplit_once("node_modules/").map(|(_, name)| name);
        // Version 1 has no `packages`, and its keys are names.
        let name = name.or(lockfile["packages"].is_null().then_some(place));
        name.map(|name| Pin::of_members(name, place, entry, &NPM_KEYS)).unwrap_or_default()
    };
    let entries = lockfile.get("packages").unwrap_or(&lockfile["dependencies"]);
    entries.as_object().into_iter().flatten().flat_map(pins).collect()
}

/// A key is the name, after those of the packages that it is nested in.
fn bun(lockfile: &Value) -> Vec<Pin> {
    let pin = |(place, entry): (&String, &Value)| {
        let parts = std::iter::successors(Some(split_package(place)), |(_, rest)| {
            Some(split_package(rest.strip_prefix('/')?))
        });
        Some(Pin { package: parts.last()?.0.to_owned(), fact: format!("{place} {entry}") })
    };
    lockfile["packages"].as_object().into_iter().flatten().filter_map(pin).collect()
}

fn pnpm(keys: &[&str]) -> Option<Pin> {
    let name = match keys {
        [.., "dev: true" | "dev: false" | "optional: true"] => return None,
        ["packages:" | "snapshots:", package, ..]
        | ["importers:", _, _, package, ..]
        | [
            "dependencies:" | "devDependencies:" | "optionalDependencies:" | "patchedDependencies:",
            package,
            ..,
        ] => package,
        _ => return None,
    };
    // Up to version 6 a key starts with `/`, and up to 5 another comes before the version.
    let name = name.trim_start_matches(['\'', '"', '/']).split([':', '\'', '"']).next()?;
    Some(Pin { package: split_package(without_version(name)).0.to_owned(), fact: keys[1..].join(" ") })
}

/// An entry's heading lists the ranges that it satisfies, and gains one when another package asks for it.
fn yarn(keys: &[&str]) -> Vec<Pin> {
    let Some((heading, rest)) = keys.split_first() else { return Vec::new() };
    let ranges = heading.trim_end_matches(':').split(", ").map(|range| range.trim_matches('"'));
    let ranges = ranges.filter(|range| range.contains('@') && !range.contains("@workspace:"));
    ranges
        .map(|range| Pin {
            package: without_version(range).to_owned(),
            fact: format!("{range} {}", rest.join(" ")),
        })
        .collect()
}

/// Each line of an indented text, after the lines that it is under. That is all the YAML that is needed to
/// compare two lockfiles, and yarn's first format is not YAML.
fn outline(text: &str) -> Vec<Vec<&str>> {
    let mut open: Vec<(usize, &str)> = Vec::new();
    let lines = without_bom(text).lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let keys = lines.map(|line| {
        let indent = line.len() - line.trim_start().len();
        open.retain(|(outer, _)| *outer < indent);
        open.push((indent, line.trim().trim_end_matches(" {}")));
        open.iter().map(|(_, line)| *line).collect()
    });
    keys.collect()
}
