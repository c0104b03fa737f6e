//! Removes state on request. What the user saved, and installed servers, are in other folders.

use anyhow::Context;
use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::Folders;
use lspsteer_os::remove;

use super::files::{entries, size_of};
use super::lease::{discard, trash};

#[derive(Debug, Default)]
pub struct Cleaned {
    pub projects: usize,
    pub bytes: u64,
    /// The projects' state folders that were left, since a daemon or a check is using them.
    pub in_use: Vec<Utf8PathBuf>,
}

/// Removes the state of the project at `root`, unless it is in use.
pub fn clean(root: &Utf8Path, folders: &Folders) -> anyhow::Result<Cleaned> {
    clean_each(Some(folders.project_state(root)).filter(|project| project.exists()), folders)
}

/// Removes the state of every project that is not in use.
pub fn clean_all(folders: &Folders) -> anyhow::Result<Cleaned> {
    let cleaned = clean_each(entries(&folders.state.join("projects")), folders)?;
    if cleaned.in_use.is_empty() {
        // What projects share, such as the hooks' records of sessions.
        for shared in entries(&folders.state).filter(|entry| entry.file_name() != Some("projects")) {
            remove(&shared).with_context(|| format!("cannot remove {shared}"))?;
        }
    }
    Ok(cleaned)
}

fn clean_each(projects: impl IntoIterator<Item = Utf8PathBuf>, folders: &Folders) -> anyhow::Result<Cleaned> {
    let mut cleaned = Cleaned::default();
    for project in projects {
        let bytes = size_of(&project);
        if discard(&project, folders).with_context(|| format!("cannot remove {project}"))? {
            cleaned.projects += 1;
            cleaned.bytes += bytes;
        } else {
            cleaned.in_use.push(project);
        }
    }
    let trash = trash(folders);
    remove(&trash).with_context(|| format!("cannot remove {trash}"))?;
    Ok(cleaned)
}
