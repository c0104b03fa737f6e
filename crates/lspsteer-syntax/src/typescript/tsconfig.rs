//! The one reader of `tsconfig.json` and `jsconfig.json`: what a config extends, refers to and sets. It reads
//! a snapshot, so of a base in an installed package it knows only the name.

use std::collections::BTreeMap;

use lspsteer_core::{RelPath, Snapshot, without_bom};
use serde_json::Value;

use super::manifests::{Manifests, match_star, nested_strings, split_package};

pub(crate) struct Tsconfig {
    /// The config, then all that it extends, the strongest first. A file that is missing or does not parse is null.
    pub(crate) chain: Vec<(RelPath, Value)>,
    /// The bases that lie outside the snapshot, as `extends` names them.
    pub(crate) outside_bases: Vec<String>,
}

impl Tsconfig {
    pub(crate) fn read(snapshot: &Snapshot, manifests: &Manifests, path: &RelPath) -> Self {
        let mut config = Self { chain: Vec::new(), outside_bases: Vec::new() };
        // The last of several bases is the strongest, and is the first to come off the stack.
        let mut pending = vec![path.clone()];
        while let Some(path) = pending.pop() {
            if config.chain.iter().any(|(seen, _)| *seen == path) {
                continue;
            }
            let value = read(snapshot, &path);
            for base in strings(&value["extends"]) {
                let found = find_base(snapshot, manifests, &path, base);
                config.outside_bases.extend(found.is_empty().then(|| base.to_owned()));
                pending.extend(found);
            }
            config.chain.push((path, value));
        }
        config
    }

    /// Each of `roots`, and each config that they refer to, directly or not.
    pub(crate) fn read_with_references(
        snapshot: &Snapshot,
        manifests: &Manifests,
        roots: impl IntoIterator<Item = RelPath>,
    ) -> BTreeMap<RelPath, Self> {
        let (mut configs, mut pending) = (BTreeMap::new(), Vec::from_iter(roots));
        while let Some(path) = pending.pop() {
            configs.entry(path).or_insert_with_key(|path| {
                let config = Self::read(snapshot, manifests, path);
                pending.extend(config.references());
                config
            });
        }
        configs
    }

    /// Every config that the project may use, whatever builds it.
    pub(crate) fn read_all(snapshot: &Snapshot, manifests: &Manifests) -> BTreeMap<RelPath, Self> {
        let is_config = |path: &&RelPath| {
            path.extension() == "json"
                && ["tsconfig", "jsconfig"].iter().any(|word| path.file_name().contains(word))
        };
        Self::read_with_references(snapshot, manifests, snapshot.files().keys().filter(is_config).cloned())
    }

    /// The configs of the projects that it refers to. They are not inherited.
    pub(crate) fn references(&self) -> impl Iterator<Item = RelPath> {
        self.chain.iter().take(1).flat_map(|(path, value)| {
            value["references"].as_array().into_iter().flatten().filter_map(|reference| {
                let target = path.parent()?.join(&reference["path"].as_str()?.replace('\\', "/"))?;
                if target.extension() == "json" { Some(target) } else { target.join("tsconfig.json") }
            })
        })
    }

    /// A member of `compilerOptions`, its own or inherited. Null if it is not set.
    pub(crate) fn option(&self, name: &str) -> &Value {
        self.chain.iter().find_map(|(_, value)| value["compilerOptions"].get(name)).unwrap_or(&Value::Null)
    }
}

/// The files of the project that an `extends` entry of `config` can mean.
fn find_base(snapshot: &Snapshot, manifests: &Manifests, config: &RelPath, base: &str) -> Vec<RelPath> {
    let base = base.replace('\\', "/");
    let with_extension = |path: RelPath| {
        if path.extension() == "json" || snapshot.contains(&path) {
            Some(path)
        } else {
            RelPath::new(&format!("{path}.json"))
        }
    };
    if base.starts_with(['.', '/']) {
        let path = config.parent().and_then(|folder| folder.join(&base)).and_then(with_extension);
        return path
            .into_iter()
            .filter(|path| !path.as_str().split('/').any(|name| name == "node_modules"))
            .collect();
    }
    let (package, rest) = split_package(&base);
    let subpath = format!(".{rest}");
    let in_package = |folder: &RelPath| {
        let manifest = manifests.by_folder.get(folder).unwrap_or(&Value::Null);
        let mut targets = exported(&manifest["exports"], &subpath);
        targets.extend(manifest["tsconfig"].as_str().filter(|_| rest.is_empty()).map(str::to_owned));
        targets.extend([subpath.clone(), format!("{subpath}/tsconfig.json")]);
        let mut paths = targets.iter().filter_map(|target| with_extension(folder.join(target)?));
        let is_config = |path: &RelPath| {
            path.extension().starts_with("json") && path.is_in(folder) && snapshot.contains(path)
        };
        let fallback = if rest.is_empty() { folder.join("tsconfig.json") } else { folder.join(&subpath) };
        paths.find(is_config).or_else(|| with_extension(fallback?))
    };
    manifests.folders_named(package).iter().filter_map(in_package).collect()
}

/// The paths that a package's `exports` give for a subpath, under any conditions.
fn exported(exports: &Value, subpath: &str) -> Vec<String> {
    let subpaths = exports.as_object().filter(|members| members.keys().any(|key| key.starts_with('.')));
    let entries =
        subpaths.map_or(vec![(".", exports)], |map| map.iter().map(|(key, value)| (&**key, value)).collect());
    let matches =
        entries.into_iter().filter_map(|(pattern, targets)| Some((match_star(pattern, subpath)?, targets)));
    matches
        .flat_map(|(star, targets)| {
            nested_strings(targets).into_iter().map(move |target| target.replace('*', star))
        })
        .collect()
}

pub(crate) fn read(snapshot: &Snapshot, path: &RelPath) -> Value {
    let parse = |text: &str| {
        jsonc_parser::cst::CstRootNode::parse(without_bom(text), &Default::default()).ok()?.to_serde_value()
    };
    snapshot.text(path).and_then(|text| parse(text)).unwrap_or_default()
}

/// A string, or the strings in a list.
pub(crate) fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}
