//! Points a project's environment and configs at a shadow of it, so that a baseline never sees the live tree.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::Workspace;
use lspsteer_core::RelPath;
use lspsteer_os::{Command, RealPath};
use serde_json::Value;

use super::discover::Tools;
use crate::generic::shadow_files;
use crate::plan::config;

pub(super) fn redirect(workspace: &Workspace, tools: &mut Tools, command: &mut Command) {
    let moved = |path: &Utf8Path| Some(workspace.root.join(path.strip_prefix(&workspace.live_root).ok()?));
    for path in tools.interpreter.iter_mut().chain(&mut tools.virtual_environment) {
        if let Some(moved) = moved(path).filter(|moved| moved.exists()) {
            *path = moved;
        }
    }
    let variable =
        command.environment.get("PYTHONPATH").into_iter().flat_map(|list| lspsteer_os::split_path_list(list));
    let variable = variable.map(|entry| moved(&entry).unwrap_or(entry));
    let editable = tools.site_packages.iter().flat_map(|folder| editable_paths(folder));
    let entries: Vec<_> = variable.chain(editable.filter_map(|path| moved(&path))).collect();
    if !entries.is_empty() {
        command.environment.insert("PYTHONPATH".to_owned(), lspsteer_os::join_path_list(entries));
    }
}

/// Rewrites the shadow's copies of the configs that name a part of the project by its absolute path. No option of
/// pyright's server overrides a config's paths.
pub(super) fn redirect_configs(workspace: &Workspace, chain: &[RelPath]) -> std::io::Result<()> {
    let mut waiting = chain.to_vec();
    while let Some(file) = waiting.pop() {
        let text = std::fs::read_to_string(file.to_absolute(&workspace.root)).unwrap_or_default();
        let Ok(mut values) = config::parse(&file, &text) else { continue };
        let before = values.clone();
        redirect_paths(&mut values, workspace);
        if values == before {
            continue;
        }
        let text = match file.extension() {
            "toml" => toml::to_string(&values).map_err(std::io::Error::other)?,
            _ => format!("{values:#}"),
        };
        shadow_files::replace(&file, &text, workspace)?;
        waiting
            .extend(values["extends"].as_str().and_then(|base| RelPath::below(&workspace.root, base.into())));
    }
    Ok(())
}

fn redirect_paths(value: &mut Value, workspace: &Workspace) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| redirect_paths(item, workspace)),
        Value::Object(fields) => fields.values_mut().for_each(|field| redirect_paths(field, workspace)),
        Value::String(text)
            if Utf8Path::new(text).is_absolute() && !Utf8Path::new(text).starts_with(&workspace.root) =>
        {
            let below = |path: &Utf8Path| RelPath::below(&workspace.live_root, path);
            let path = Utf8Path::new(text);
            if let Some(inside) = below(path).or_else(|| below(&path.real().ok()?)) {
                *text = inside.to_absolute(&workspace.root).into_string();
            }
        }
        _ => {}
    }
}

/// The folders that editable installs add to the search path.
pub(super) fn editable_paths(site_packages: &Utf8Path) -> Vec<Utf8PathBuf> {
    let entries = site_packages.read_dir_utf8().into_iter().flatten().flatten();
    let links = entries.filter(|entry| matches!(entry.path().extension(), Some("pth" | "egg-link")));
    let texts: Vec<_> =
        links.filter_map(|entry| lspsteer_os::local_text(std::fs::read(entry.path()).ok()?)).collect();
    texts.iter().flat_map(|text| text.lines()).map(|line| Utf8PathBuf::from(line.trim())).collect()
}
