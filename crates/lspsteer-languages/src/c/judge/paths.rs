//! Gives each path one spelling, the project's, and leads it into a shadow.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use lspsteer_checker::Workspace;
use lspsteer_os::{on_disk, real_path, spellings};

#[derive(Clone, Copy)]
pub(super) struct Roots<'a> {
    pub(super) live: &'a Utf8Path,
    /// The project or its shadow.
    pub(super) workspace: &'a Utf8Path,
}

impl<'a> Roots<'a> {
    pub(super) fn of(workspace: &'a Workspace) -> Self {
        Self { live: &workspace.live_root, workspace: &workspace.root }
    }

    /// `path` from `folder`, without `..`. What lies in the project or the shadow is spelled as in the project,
    /// whichever links lead there.
    pub(super) fn resolve(&self, folder: &Utf8Path, path: &Utf8Path) -> Utf8PathBuf {
        let mut resolved = Utf8PathBuf::new();
        for component in folder.join(path).components() {
            if component != Utf8Component::ParentDir {
                resolved.push(component);
                continue;
            }
            if resolved.is_symlink() {
                resolved = real_path(&resolved);
            }
            resolved.pop();
        }
        self.in_project(&on_disk(&resolved)).unwrap_or_else(|| {
            let real = real_path(&resolved);
            self.in_project(&real).unwrap_or(real)
        })
    }

    pub(super) fn in_workspace(&self, path: &Utf8Path) -> Utf8PathBuf {
        path.strip_prefix(self.live).map_or_else(|_| path.to_owned(), |below| self.workspace.join(below))
    }

    /// Leads every path that `text` spells from the project's root into the workspace.
    pub(super) fn redirect(&self, text: &str) -> String {
        let pairs = spellings(self.live).into_iter().zip(spellings(self.workspace));
        pairs.fold(text.to_owned(), |text, (live, workspace)| {
            let mut parts = text.split(&live);
            let mut result = parts.next().unwrap_or_default().to_owned();
            for part in parts {
                let is_root = part.is_empty() || part.starts_with(['/', '\\', '"', '=']);
                result.extend([if is_root { &workspace } else { &live }, part]);
            }
            result
        })
    }

    fn in_project(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        let below = path.strip_prefix(self.workspace).or_else(|_| path.strip_prefix(self.live)).ok()?;
        Some(self.live.components().chain(below.components()).collect())
    }
}

/// Compilers take any bytes.
pub(super) fn read_lossy(path: &Utf8Path) -> Option<String> {
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned())
}
