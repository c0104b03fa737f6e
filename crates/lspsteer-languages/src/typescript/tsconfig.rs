//! The one reader of `tsconfig.json` and `jsconfig.json`: what a config extends, refers to and sets.

use std::collections::BTreeMap;

use lspsteer_core::{RelPath, Snapshot};
use serde_json::{Map, Value};

use super::manifests::{Manifests, match_star, nested_strings, split_package};
use crate::plan::config::{self, strings};

pub(super) struct Tsconfig<Path = RelPath> {
    /// The config, then all that it extends, the strongest first. One that is missing or does not parse is null.
    pub(super) chain: Vec<(Path, Value)>,
    /// The bases that are out of sight, as `extends` names them.
    pub(super) outside_bases: Vec<String>,
}

/// Where configs are read: a snapshot, or the disk.
pub(super) trait ConfigFiles {
    type Path: PartialEq;

    fn is_file(&self, path: &Self::Path) -> bool;

    /// Null for a file that is missing or does not parse.
    fn read(&self, path: &Self::Path) -> Value;

    /// `None` for a place that is out of sight.
    fn join(&self, folder: &Self::Path, rest: &str) -> Option<Self::Path>;

    /// The folders that a package's name can mean in `config`.
    fn packages(&self, config: &Self::Path, name: &str) -> Vec<Self::Path>;
}

/// It has the project's own packages, and no installed ones.
pub(super) struct InSnapshot<'a> {
    pub(super) snapshot: &'a Snapshot,
    pub(super) manifests: &'a Manifests,
}

impl<Path: PartialEq> Tsconfig<Path> {
    pub(super) fn read(files: &impl ConfigFiles<Path = Path>, path: Path) -> Self {
        let mut config = Self { chain: Vec::new(), outside_bases: Vec::new() };
        // The last of several bases is the strongest, and is the first to come off the stack.
        let mut pending = vec![path];
        while let Some(path) = pending.pop() {
            if config.chain.iter().any(|(seen, _)| *seen == path) {
                continue;
            }
            let value = files.read(&path);
            for base in strings(&value["extends"]) {
                let found = find_base(files, &path, &base.replace('\\', "/"));
                config.outside_bases.extend(found.is_empty().then(|| base.to_owned()));
                pending.extend(found);
            }
            config.chain.push((path, value));
        }
        config
    }

    /// A member of `compilerOptions`, its own or inherited. Null if it is not set.
    pub(super) fn option(&self, name: &str) -> &Value {
        self.chain.iter().find_map(|(_, value)| value["compilerOptions"].get(name)).unwrap_or(&Value::Null)
    }

    /// All of `compilerOptions`. Paths are as written.
    pub(super) fn options(&self) -> Value {
        let layers = self.chain.iter().rev().filter_map(|(_, value)| value["compilerOptions"].as_object());
        layers.flat_map(Map::clone).collect::<Map<_, _>>().into()
    }

    /// Whether it has no files of its own, and only refers to others.
    pub(super) fn is_solution(&self) -> bool {
        let is_empty = |key| Some(self.chain.iter().find_map(|(_, value)| value[key].as_array())?.is_empty());
        match ["files", "include"].map(is_empty) {
            [Some(true), Some(true)] => true,
            // A base that is out of sight may have the other list.
            [Some(true), None] | [None, Some(true)] => self.outside_bases.is_empty(),
            _ => false,
        }
    }
}

impl Tsconfig {
    /// The configs of the projects that it refers to. They are not inherited.
    pub(super) fn references(&self) -> impl Iterator<Item = RelPath> {
        self.chain.iter().take(1).flat_map(|(path, value)| {
            value["references"].as_array().into_iter().flatten().filter_map(|reference| {
                let target = path.parent()?.join(&reference["path"].as_str()?.replace('\\', "/"))?;
                if target.extension() == "json" { Some(target) } else { target.join("tsconfig.json") }
            })
        })
    }
}

impl InSnapshot<'_> {
    /// Each of `roots`, and each config that they refer to, directly or not. Some may not exist.
    pub(super) fn with_references(&self, mut roots: Vec<RelPath>) -> BTreeMap<RelPath, Tsconfig> {
        let mut configs = BTreeMap::new();
        while let Some(path) = roots.pop() {
            configs.entry(path).or_insert_with_key(|path| {
                let config = Tsconfig::read(self, path.clone());
                roots.extend(config.references());
                config
            });
        }
        configs
    }

    /// Every config that the project may use, whatever builds it.
    pub(super) fn all_configs(&self) -> Vec<Tsconfig> {
        let is_config = |path: &&RelPath| {
            let is_named_so = ["tsconfig", "jsconfig"].iter().any(|word| path.file_name().contains(word));
            path.extension() == "json" && (is_named_so || self.has_options(path))
        };
        let configs = self.with_references(self.snapshot.files().keys().filter(is_config).cloned().collect());
        configs.into_iter().filter(|(path, _)| self.is_file(path)).map(|(_, config)| config).collect()
    }

    /// A script can give `tsc` a config of any name.
    fn has_options(&self, path: &RelPath) -> bool {
        self.snapshot.text(path).is_some_and(|text| text.contains("\"compilerOptions\""))
            && self.read(path)["compilerOptions"].is_object()
    }
}

impl ConfigFiles for InSnapshot<'_> {
    type Path = RelPath;

    fn is_file(&self, path: &RelPath) -> bool {
        self.snapshot.contains(path)
    }

    fn read(&self, path: &RelPath) -> Value {
        config::read(self.snapshot, path)
    }

    fn join(&self, folder: &RelPath, rest: &str) -> Option<RelPath> {
        folder.join(rest).filter(|path| path.as_str().split('/').all(|name| name != "node_modules"))
    }

    fn packages(&self, _config: &RelPath, name: &str) -> Vec<RelPath> {
        self.manifests.folders_named(name).to_vec()
    }
}

/// The files that an `extends` entry of `config` can mean. Where none exists, the one that is missing.
fn find_base<Files: ConfigFiles>(files: &Files, config: &Files::Path, base: &str) -> Vec<Files::Path> {
    let with_extension = |name: &str| format!("{}.json", name.strip_suffix(".json").unwrap_or(name));
    let first_of = |folder: &Files::Path, names: &[String]| {
        let spellings = names.iter().flat_map(|name| [name.clone(), with_extension(name)]);
        let found = spellings.filter_map(|name| files.join(folder, &name)).find(|path| files.is_file(path));
        found.or_else(|| files.join(folder, &with_extension(names.first()?)))
    };
    if base.starts_with(['.', '/']) {
        let folder = files.join(config, "..");
        return Vec::from_iter(folder.and_then(|folder| first_of(&folder, &[base.to_owned()])));
    }
    let (package, rest) = split_package(base);
    let in_package = |folder: &Files::Path| {
        let manifest = files.read(&files.join(folder, "package.json")?);
        let mut names = exported(&manifest["exports"], &format!(".{rest}"));
        names.retain(|name| name.ends_with(".json"));
        names.extend(if rest.is_empty() {
            manifest["tsconfig"].as_str().map(Into::into)
        } else {
            Some(format!(".{rest}"))
        });
        names.push(format!(".{rest}/tsconfig.json"));
        first_of(folder, &names)
    };
    files.packages(config, package).iter().filter_map(in_package).collect()
}

/// The paths that a package's `exports` give for a subpath, under any conditions.
fn exported(exports: &Value, subpath: &str) -> Vec<String> {
    let entries = match exports.as_object().filter(|members| members.keys().any(|key| key.starts_with('.'))) {
        Some(subpaths) => subpaths.iter().map(|(pattern, targets)| (pattern.as_str(), targets)).collect(),
        None => vec![(".", exports)],
    };
    let mut paths = Vec::new();
    for (pattern, targets) in entries {
        if let Some(star) = match_star(pattern, subpath) {
            paths.extend(nested_strings(targets).iter().map(|target| target.replace('*', star)));
        }
    }
    paths
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_later_base_wins_and_bases_are_found_in_packages() {
        let snapshot = Snapshot::of_texts([
            (
                "tsconfig.json",
                r#"{"extends": ["./first", "shared/x/last", "installed"], "compilerOptions": {"a": 0}}"#,
            ),
            ("first.json", r#"{"extends": "shared", "compilerOptions": {"a": 1, "b": 1, "c": 1}}"#),
            (
                "shared/package.json",
                r#"{"name": "shared", "tsconfig": "own.json", "exports": {"./x/*": {"default": "./*.json"}}}"#,
            ),
            ("shared/last.json", r#"{"compilerOptions": {"b": 2}, "references": [{"path": "x"}]}"#),
            ("shared/own.json", r#"{"extends": "../first", "compilerOptions": {"c": 3, "d": 3}}"#),
        ]);
        let files = InSnapshot { snapshot: &snapshot, manifests: &Manifests::read(&snapshot) };
        let config = Tsconfig::read(&files, RelPath::new("tsconfig.json").unwrap());
        assert_eq!(config.options(), json!({"a": 0, "b": 2, "c": 1, "d": 3}));
        assert_eq!((config.references().count(), config.outside_bases.len()), (0, 1));
    }
}
