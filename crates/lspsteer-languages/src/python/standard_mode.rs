//! Runs basedpyright with a pyright project's config as pyright would.
//!
//! basedpyright 1.40 ignores our settings once a project has a config, and then starts from far stricter
//! defaults. So it is given a config of ours that extends the project's.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::RelPath;
use lspsteer_os::{RealPath, from_top, top_of};
use serde_json::{Map, Value, json};

use super::plan::Setup;

/// Settings that count from their own config's folder, and so must be inherited, not copied.
const PATH_KEYS: [&str; 11] = [
    "extends",
    "include",
    "exclude",
    "ignore",
    "strict",
    "extraPaths",
    "stubPath",
    "typeshedPath",
    "venvPath",
    "executionEnvironments",
    "baselineFile",
];

/// Writes that config, unless the project's own sets the mode.
pub(super) fn write_config(
    setup: &Setup,
    folder: &RelPath,
    mode: &str,
    root: &Utf8Path,
    private: &Utf8Path,
) -> std::io::Result<Option<Utf8PathBuf>> {
    if setup.pyright_setting("typeCheckingMode").is_some() {
        return Ok(None);
    }
    // Lists of files take only relative paths.
    let (private, workspace) = (private.real()?, folder.to_absolute(root));
    if top_of(&private) != top_of(&workspace) {
        return Err(std::io::Error::other(
            "basedpyright takes no config from another drive; set `typeCheckingMode` in the project's",
        ));
    }
    let up = "../".repeat(private.ancestors().count() - 1);
    let relative = |below: &str| format!("{up}{}/{below}", &from_top(&workspace)[1..]);
    let sources = workspace.join("src");
    // Up to 1.1.413, any `exclude` keeps pyright from skipping environments by itself.
    let environments = setup
        .every_environment
        .iter()
        .filter_map(|path| Utf8Path::new(path.as_str()).strip_prefix(folder.as_str()).ok());
    let excluded = ["**/node_modules", "**/.*"].into_iter().chain(environments.map(Utf8Path::as_str));
    let defaults = [
        ("include", json!([relative(".")])),
        ("exclude", json!(Vec::from_iter(excluded.map(relative)))),
        ("stubPath", json!(workspace.join("typings"))),
        ("extraPaths", json!(Vec::from_iter((!sources.join("__init__.py").exists()).then_some(&sources)))),
        ("executionEnvironments", json!([{"root": workspace}])),
    ];
    let mut config = Map::from_iter([("typeCheckingMode".to_owned(), json!(mode))]);
    config.extend(
        setup.pyright.first().map(|(first, _)| ("extends".to_owned(), json!(first.to_absolute(root)))),
    );
    config.extend(
        defaults
            .into_iter()
            .filter(|(key, _)| setup.pyright_setting(key).is_none())
            .map(|(key, value)| (key.to_owned(), value)),
    );
    // Naming a mode resets the rules, so the project's are given again.
    let rules = setup.pyright.iter().rev().filter_map(|(_, values)| values.as_object()).flatten();
    config.extend(
        rules
            .filter(|(key, _)| !PATH_KEYS.contains(&key.as_str()))
            .map(|(key, value)| (key.clone(), value.clone())),
    );
    let path = private.join("pyrightconfig.json");
    std::fs::write(&path, Value::from(config).to_string())?;
    Ok(Some(path))
}
