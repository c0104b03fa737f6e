//! Points an environment that was found for a project at a shadow of it, so that a baseline never sees the live tree.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::Workspace;
use lspsteer_os::Command;

use super::discover::Tools;

pub(super) fn redirect(workspace: &Workspace, tools: &mut Tools, command: &mut Command) {
    let moved = |path: &Utf8Path| Some(workspace.root.join(path.strip_prefix(&workspace.live_root).ok()?));
    for path in tools.interpreter.iter_mut().chain(&mut tools.virtual_environment) {
        if let Some(moved) = moved(path).filter(|moved| moved.exists()) {
            *path = moved;
        }
    }
    let variable = command.environment.get("PYTHONPATH").into_iter().flat_map(|list| list.split(':'));
    let variable = variable.map(|entry| moved(entry.into()).unwrap_or_else(|| entry.into()));
    let editable = tools.site_packages.iter().flat_map(|folder| editable_paths(folder));
    let entries: Vec<_> =
        variable.chain(editable.filter_map(|path| moved(&path))).map(Utf8PathBuf::into_string).collect();
    if !entries.is_empty() {
        command.environment.insert("PYTHONPATH".to_owned(), entries.join(":"));
    }
}

/// The folders that editable installs add to the search path.
fn editable_paths(site_packages: &Utf8Path) -> Vec<Utf8PathBuf> {
    let entries = site_packages.read_dir_utf8().into_iter().flatten().flatten();
    let links = entries.filter(|entry| matches!(entry.path().extension(), Some("pth" | "egg-link")));
    let texts: Vec<_> = links.filter_map(|entry| std::fs::read_to_string(entry.path()).ok()).collect();
    texts.iter().flat_map(|text| text.lines()).map(|line| Utf8PathBuf::from(line.trim())).collect()
}
