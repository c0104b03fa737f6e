//! Points a compilation database at a shadow, so that a baseline never sees the live tree.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::Workspace;
use serde_json::Value;

/// `compile_commands.json` names files by absolute paths. `compile_flags.txt` counts from its own folder.
pub(super) fn copy_database(workspace: &Workspace, database: &Utf8Path) -> std::io::Result<Utf8PathBuf> {
    let moved = database.strip_prefix(&workspace.live_root).ok().map(|below| workspace.root.join(below));
    let source = moved.filter(|moved| moved.is_file()).unwrap_or_else(|| database.to_owned());
    if source.extension() != Some("json") {
        return Ok(source);
    }
    let in_json = |path: &Utf8Path| Value::from(path.as_str()).to_string().trim_matches('"').to_owned();
    let (live, shadow) = (in_json(&workspace.live_root), in_json(&workspace.root));
    let text = std::fs::read_to_string(&source)?;
    let mut parts = text.split(&live);
    let mut copy = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        copy.extend([if part.starts_with(['/', '"', ' ', '\\']) { &shadow } else { &live }, part]);
    }
    let target = workspace.private.join("compile_commands.json");
    std::fs::write(&target, copy)?;
    Ok(target)
}
