//! Reads the lockfiles of uv, Poetry, PDM, Pipenv and pixi, and `pylock.toml`.

use lspsteer_core::{RelPath, without_bom};
use serde_json::Value;

use crate::lockfile::Pin;
use crate::plan::config;

/// Not groups, markers or extras that nobody asked for, which change as other packages come.
const KEYS: [&str; 10] = [
    "version",
    "source",
    "dependencies",
    "optional-dependencies",
    "git",
    "ref",
    "revision",
    "vcs",
    "archive",
    "url",
];

pub(super) fn read(path: &RelPath, text: &str) -> Vec<Pin> {
    match path.file_name() {
        "Pipfile.lock" => pipenv(&config::parse(path, text).unwrap_or_default()),
        "pixi.lock" => text.lines().filter_map(pixi).collect(),
        _ => listed(&toml::from_str(without_bom(text)).unwrap_or_default()),
    }
}

/// The spelling by which names of distributions are compared.
pub(super) fn normalized(name: &str) -> String {
    name.to_ascii_lowercase().replace(['-', '.'], "_")
}

fn listed(lockfile: &Value) -> Vec<Pin> {
    let entries = ["package", "packages"].iter().filter_map(|key| lockfile[key].as_array()).flatten();
    let pins = entries.filter_map(|entry| {
        // uv lists the project itself, whose dependencies are what changed.
        let is_own = ["virtual", "editable"].iter().any(|kind| entry["source"].get(kind).is_some());
        Some(Pin::of_members(entry["name"].as_str()?, "", entry, if is_own { &[] } else { &KEYS }))
    });
    pins.flatten().collect()
}

fn pipenv(lockfile: &Value) -> Vec<Pin> {
    let groups = lockfile.as_object().into_iter().flatten().filter(|(group, _)| *group != "_meta");
    let entries = groups.filter_map(|(_, entries)| entries.as_object()).flatten();
    entries.flat_map(|(name, entry)| Pin::of_members(name, "", entry, &KEYS)).collect()
}

/// `- conda: https://host/numpy-2.1.0-py312_0.conda`
fn pixi(line: &str) -> Option<Pin> {
    let address =
        ["- conda: ", "- pypi: ", "url: "].iter().find_map(|start| line.trim().strip_prefix(start))?;
    let parts = address.rsplit('/').next()?.split('-').enumerate();
    let name = parts
        .take_while(|(index, part)| *index == 0 || !part.starts_with(|first: char| first.is_ascii_digit()));
    Some(Pin { package: name.map(|(_, part)| part).collect::<Vec<_>>().join("-"), fact: address.to_owned() })
}
