//! Reads the records that harnesses keep of the folders that their user trusts.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::Environment;
use lspsteer_core::without_bom;
use lspsteer_os::real_path;
use lspsteer_tree::are_worktrees_of_one_repository;
use serde_json::Value;

/// The folder that `variable` names, or else `name` in the home folder.
pub(crate) fn config_folder(environment: &Environment, variable: &str, name: &str) -> Utf8PathBuf {
    let in_home = || Utf8Path::new(environment.home().unwrap_or("/")).join(name);
    environment.get(variable).map_or_else(in_home, Utf8PathBuf::from)
}

/// A file that is missing or damaged is null, and so trusts nothing.
pub(crate) fn read(path: &Utf8Path) -> Value {
    let text = fs::read_to_string(path).unwrap_or_default();
    let text = without_bom(&text);
    // Claude Code's can be megabytes long, and has no comments.
    serde_json::from_str(text)
        .or_else(|_| jsonc_parser::parse_to_serde_value(text, &Default::default()))
        .unwrap_or_default()
}

pub(crate) fn covers(trusted: &Utf8Path, folder: &Utf8Path) -> bool {
    trusted.is_absolute()
        && (real_path(folder).starts_with(real_path(trusted))
            || are_worktrees_of_one_repository(trusted, folder))
}

/// For Gemini and Qwen Code: whether the user's settings have it ask about folders, if they say. Damaged ones may
/// have said so.
pub(crate) fn asks(home: &Utf8Path) -> Option<bool> {
    let path = home.join("settings.json");
    let settings = read(&path);
    if settings.is_null() && path.metadata().is_ok_and(|about| about.len() > 0) {
        return Some(true);
    }
    settings["security"]["folderTrust"]["enabled"].as_bool()
}

/// For Gemini and Qwen Code: whether the closest of the user's rules trusts the folder.
pub(crate) fn is_listed(home: &Utf8Path, folder: &Utf8Path) -> bool {
    let rules = read(&home.join("trustedFolders.json"));
    let applies = |(path, level): &(&String, &Value)| {
        let path = Utf8Path::new(path);
        covers(path.parent().filter(|_| *level == "TRUST_PARENT").unwrap_or(path), folder)
    };
    let closest = rules.as_object().into_iter().flatten().filter(applies).max_by_key(|(path, _)| path.len());
    closest.is_some_and(|(_, level)| level == "TRUST_FOLDER" || level == "TRUST_PARENT")
}
