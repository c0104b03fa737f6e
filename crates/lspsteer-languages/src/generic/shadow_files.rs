//! Adjusts a shadow's own copies of files, where they would lead a checker back to the project.
//!
//! These are the only writes to a shadow by a checker's side. They never pass through one of its links.

use std::io::{self, Write};

use camino::Utf8PathBuf;
use lspsteer_checker::Workspace;
use lspsteer_core::RelPath;
use lspsteer_os::{RealPath, spellings};

/// The text, with each path into the project leading into the workspace.
pub(crate) fn redirect(text: &str, workspace: &Workspace) -> String {
    let pairs = spellings(&workspace.live_root).into_iter().zip(spellings(&workspace.root));
    pairs.fold(text.to_owned(), |text, (live, shadow)| redirect_spelling(&text, &live, &shadow))
}

fn redirect_spelling(text: &str, live: &str, shadow: &str) -> String {
    let is_in_a_name = |character: char| character.is_alphanumeric() || "-_.".contains(character);
    let mut parts = text.split(live);
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        // A path can follow a short option at once, as in `-I/project`.
        let is_after_option = result.len() == 2 && result.starts_with('-');
        let is_whole =
            (is_after_option || !result.ends_with(is_in_a_name)) && !part.starts_with(is_in_a_name);
        result.extend([if is_whole { shadow } else { live }, part]);
    }
    result
}

/// Replaces the copy in one step, since another checker may be reading it.
pub(crate) fn replace(file: &RelPath, text: &str, workspace: &Workspace) -> io::Result<()> {
    let copy = own_copy(file, workspace).ok_or_else(|| io::Error::other(format!("{file} is a link")))?;
    if std::fs::read(&copy)? == text.as_bytes() {
        return Ok(());
    }
    let mut fresh = tempfile::NamedTempFile::new_in(copy.with_file_name(""))?;
    fresh.write_all(text.as_bytes())?;
    lspsteer_os::persist(fresh, &copy)
}

/// A shadow's copies do not keep their modes.
pub(crate) fn make_runnable(file: &RelPath, workspace: &Workspace) {
    if let Some(copy) = own_copy(file, workspace) {
        // If this fails, running the copy says why.
        let _ = lspsteer_os::make_executable(&copy);
    }
}

fn own_copy(file: &RelPath, workspace: &Workspace) -> Option<Utf8PathBuf> {
    let copy = file.to_absolute(&workspace.root.real().ok()?);
    (workspace.is_shadow() && copy.real().ok()? == copy && copy.is_file()).then_some(copy)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn workspace(root: Utf8PathBuf, live_root: Utf8PathBuf) -> Workspace {
        Workspace { root, live_root, private: Utf8PathBuf::new(), on_spawn: Arc::new(drop) }
    }

    #[test]
    fn only_whole_paths_are_redirected() {
        let workspace = workspace("/shadow".into(), "/app".into());
        assert_eq!(
            redirect("-I/app/a:/app:/app.old:/lib/app", &workspace),
            "-I/shadow/a:/shadow:/app.old:/lib/app"
        );
    }

    #[test]
    fn nothing_is_written_through_a_link() {
        let folder = tempfile::tempdir().unwrap();
        let top = Utf8PathBuf::try_from(folder.path().to_owned()).unwrap();
        let workspace = workspace(top.join("shadow"), top.join("live"));
        for root in [&workspace.root, &workspace.live_root] {
            std::fs::create_dir(root).unwrap();
            std::fs::write(root.join("own"), "old").unwrap();
        }
        lspsteer_os::link(&workspace.live_root, &workspace.root.join("folder")).unwrap();
        lspsteer_os::link(&workspace.live_root.join("own"), &workspace.root.join("file")).unwrap();
        let is_written = |path| replace(&RelPath::new(path).unwrap(), "new", &workspace).is_ok();
        assert_eq!(["own", "file", "folder/own"].map(is_written), [true, false, false]);
        assert_eq!(std::fs::read_to_string(workspace.live_root.join("own")).unwrap(), "old");
    }
}
