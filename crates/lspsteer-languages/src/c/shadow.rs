//! Gives clangd a compilation database that leads into its workspace, and makes it write nothing.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::Workspace;
use serde_json::Value;

/// `compile_commands.json` names files by absolute paths. `compile_flags.txt` counts from its own folder.
pub(super) fn database_for(workspace: &Workspace, database: &Utf8Path) -> std::io::Result<Utf8PathBuf> {
    let moved = database.strip_prefix(&workspace.live_root).ok().map(|below| workspace.root.join(below));
    let source = moved.filter(|moved| moved.is_file()).unwrap_or_else(|| database.to_owned());
    if source.extension() != Some("json") {
        return Ok(source);
    }
    // The check that follows says why it cannot be read.
    let Ok(text) = std::fs::read_to_string(&source) else { return Ok(source) };
    // clangd 22 writes the file that `-MJ` names. `-MT` takes a value in the same way, and does nothing.
    let harmless = text.replace(" -MJ", " -MT").replace("\"-MJ", "\"-MT");
    if !workspace.is_shadow() && harmless == text {
        return Ok(source);
    }
    let in_json = |path: String| Value::from(path).to_string().trim_matches('"').to_owned();
    let [live, shadow] = [&workspace.live_root, &workspace.root]
        .map(|root| lspsteer_os::spellings(root).into_iter().map(in_json));
    let copy = live.zip(shadow).fold(harmless, |text, (live, shadow)| {
        let mut parts = text.split(&live);
        let mut copy = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            copy.extend([if part.starts_with(['/', '"', ' ', '\\']) { &shadow } else { &live }, part]);
        }
        copy
    });
    let target = workspace.private.join("compile_commands.json");
    std::fs::write(&target, copy)?;
    Ok(target)
}
