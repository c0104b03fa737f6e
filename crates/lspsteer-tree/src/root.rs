//! Finds the project that a path belongs to. Every hook call does this, so only `superproject` runs a program.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Problem, RelPath};
use lspsteer_os::{RealPath, real_path};

use crate::git::Git;

pub(crate) const PROJECT_MARKERS: &[&str] = &[
    "lspsteer.toml",
    "package.json",
    "tsconfig.json",
    "jsconfig.json",
    "pyproject.toml",
    "pyrightconfig.json",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "Cargo.toml",
    "go.work",
    "go.mod",
    "compile_commands.json",
    "compile_flags.txt",
    "CMakeLists.txt",
    "pom.xml",
    "settings.gradle",
    "settings.gradle.kts",
    "build.gradle",
    "build.gradle.kts",
    ".luarc.json",
    "Gemfile",
    "Akku.manifest",
];

/// The real path of the project that holds `path`, which is absolute and need not exist: its git
/// worktree, or else the nearest folder with a project marker, or else the folder itself.
///
/// A repository at `home` (dotfiles) does not make everything below it one project.
pub fn find_root(path: &Utf8Path, home: Option<&str>) -> Result<Utf8PathBuf, Problem> {
    let real = real_path(path);
    let home = home.map(|home| real_path(home.into()));
    let is_too_wide = |folder: &Utf8Path| {
        folder.parent().is_none() || home.as_ref().is_some_and(|home| home.starts_with(folder))
    };
    let folders = || real.ancestors().filter(|folder| folder.is_dir());
    let candidates = || folders().take_while(|folder| !is_too_wide(folder));
    candidates()
        .find(|folder| is_worktree(folder))
        .or_else(|| candidates().find(|folder| is_project(folder)))
        .or_else(|| candidates().next())
        .map(Utf8Path::to_owned)
        .ok_or_else(|| {
            let folder = folders().next().unwrap_or(path);
            Problem::new(format!(
                "{folder} is the home folder or above it, not a project; run lspsteer in a project's folder"
            ))
        })
}

/// Where the absolute `path` is below the real path `root`, however the root is spelled in it.
pub fn locate(root: &Utf8Path, path: &Utf8Path) -> Option<RelPath> {
    RelPath::below(root, &real_path(path)).or_else(|| RelPath::below(root, &lspsteer_os::on_disk(path)))
}

/// Whether `folder` is a git worktree or has a project marker.
pub fn is_project(folder: &Utf8Path) -> bool {
    is_worktree(folder) || PROJECT_MARKERS.iter().any(|name| folder.join(name).is_file())
}

/// The project that the worktree `root` is part of, as a submodule or as a nested repository that git does not ignore.
pub fn superproject(root: &Utf8Path) -> Option<Utf8PathBuf> {
    let above = || root.ancestors().skip(1);
    let Some(around) = above().find(|folder| is_worktree(folder)) else {
        return above().find(|folder| is_worktree(root) && is_project(folder)).map(Utf8Path::to_owned);
    };
    let is_ignored = || Git::at(around).is_none_or(|git| git.ignores(root));
    let is_part = is_submodule(root) || (is_worktree(root) && !is_second_checkout(root) && !is_ignored());
    is_part.then(|| around.to_owned())
}

/// Whether two roots are checkouts of the same git repository.
pub fn are_worktrees_of_one_repository(first: &Utf8Path, second: &Utf8Path) -> bool {
    first == second || repository(first).is_some_and(|folder| Some(folder) == repository(second))
}

/// Whether `root` is a repository's main worktree, and others are linked to it.
pub fn has_other_worktrees(root: &Utf8Path) -> bool {
    root.join(".git/worktrees").read_dir().is_ok_and(|mut entries| entries.next().is_some())
}

/// The repository that owns this worktree. Anyone can write a `.git` file that names another
/// repository, so a linked worktree counts only if that repository names it in return.
fn repository(root: &Utf8Path) -> Option<Utf8PathBuf> {
    let (git, common) = (git_folder(root)?.real().ok()?, common_git_folder(root)?);
    let own = root.real().ok()?.join(".git");
    let is_named_in_return = || {
        let named = fs::read_to_string(git.join("gitdir")).ok().map(|path| real_path(&git.join(path.trim())));
        git.starts_with(common.join("worktrees")) && named.as_ref() == Some(&own)
    };
    (common == own || is_named_in_return()).then_some(common)
}

pub fn is_worktree(folder: &Utf8Path) -> bool {
    git_folder(folder).is_some_and(|git| git.join("HEAD").exists())
}

/// Whether a worktree belongs to the same repository as one around it.
pub(crate) fn is_second_checkout(folder: &Utf8Path) -> bool {
    let own = common_git_folder(folder);
    folder.ancestors().skip(1).any(|above| own.is_some() && common_git_folder(above) == own)
}

/// Whether the repository around a worktree keeps its git folder, as it does for most submodules.
pub(crate) fn is_submodule(folder: &Utf8Path) -> bool {
    let is_kept_by_parent = |git: Utf8PathBuf| {
        git.components().any(|part| part.as_str() == "modules") && !git.join("commondir").exists()
    };
    folder.join(".git").is_file() && is_worktree(folder) && git_folder(folder).is_some_and(is_kept_by_parent)
}

/// The folder with this worktree's `HEAD`. `.git` is that folder, or a file that names it.
pub(crate) fn git_folder(root: &Utf8Path) -> Option<Utf8PathBuf> {
    let git = root.join(".git");
    if git.is_dir() {
        return Some(git);
    }
    Some(root.join(fs::read_to_string(git).ok()?.strip_prefix("gitdir:")?.trim()))
}

/// The folder with the objects and references that all worktrees share.
pub(crate) fn common_git_folder(root: &Utf8Path) -> Option<Utf8PathBuf> {
    let git = git_folder(root)?;
    let common = fs::read_to_string(git.join("commondir")).unwrap_or_default();
    git.join(common.trim()).real().ok()
}
