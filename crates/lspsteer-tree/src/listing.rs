//! Lists one folder, and sorts its entries by what a scan does with them.

use std::fs::FileType;
use std::io::{self, ErrorKind};

use camino::Utf8Path;
use lspsteer_core::RelPath;

use crate::git::Git;
use crate::reading::Interest;
use crate::repositories::{Repositories, RepositoryRules};
use crate::root::{is_project, is_second_checkout, is_submodule, is_worktree};
use crate::tool_folders::AllToolFolders;

/// An ignored folder with more entries than this is build output or data, not generated source.
const MOST_IGNORED_ENTRIES: usize = 5_000;

/// How a folder came to be scanned.
#[derive(Clone, Default)]
pub(crate) struct Place {
    /// The rules from above the folder.
    pub(crate) rules: RepositoryRules,
    pub(crate) depth: Depth,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Depth {
    #[default]
    Project,
    /// Git ignores the folder, so only generated sources are taken from it.
    Ignored,
    /// It is ignored and large, so its subfolders are left alone.
    Surface,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum FolderKind {
    #[default]
    Plain,
    /// It cannot be listed. Its files are those that are known to lie anywhere below it.
    Unreadable,
    /// The project's own worktree, or a submodule whose git folder the repository around it keeps.
    Worktree,
    /// Any other worktree that is part of the project.
    Nested,
    /// It has a `.git`, but git goes on treating it as a plain folder because it tracks files there.
    TrackedFromOutside,
    AnotherProject,
}

impl FolderKind {
    pub(crate) fn depends_on_index(self) -> bool {
        matches!(self, Self::Unreadable | Self::Nested | Self::TrackedFromOutside)
    }
}

#[derive(Default)]
pub(crate) struct Listing {
    /// Each with whether git ignores it.
    pub(crate) files: Vec<(RelPath, bool)>,
    pub(crate) folders: Vec<(RelPath, Place)>,
    pub(crate) packages: Vec<RelPath>,
    /// Names that checkers would read, were they UTF-8.
    pub(crate) unnamed: Vec<RelPath>,
    pub(crate) kind: FolderKind,
}

pub(crate) struct Lister<'a> {
    pub(crate) root: &'a Utf8Path,
    pub(crate) interest: &'a Interest,
    pub(crate) repositories: &'a mut Repositories,
}

impl Lister<'_> {
    /// `known` gives the depth of a subfolder that was scanned before.
    pub(crate) fn list(
        &mut self,
        path: &RelPath,
        place: &Place,
        known: impl Fn(&RelPath) -> Option<Depth>,
    ) -> Listing {
        let folder = path.to_absolute(self.root);
        let entries = match entries(&folder) {
            Ok(entries) => entries,
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Vec::new()
            }
            Err(_) => {
                let files = self.tracked_below(path).into_iter().map(|path| (path, false)).collect();
                return Listing { files, kind: FolderKind::Unreadable, ..Listing::default() };
            }
        };
        let has = |wanted: &str| entries.iter().any(|(name, _)| name.as_deref() == Ok(wanted));
        let kind = if has(".git") && is_worktree(&folder) {
            self.worktree_kind(path, place)
        } else {
            FolderKind::Plain
        };
        let mut listing = Listing { kind, ..Listing::default() };
        let (depth, mut rules) = match kind {
            FolderKind::AnotherProject => return listing,
            FolderKind::Worktree | FolderKind::Nested => {
                (Depth::Project, self.repositories.rules_of(self.root, path).unwrap_or_default())
            }
            _ => (place.depth, place.rules.clone()),
        };
        if has(".gitignore") && depth == Depth::Project {
            rules.ignored = rules.ignored.with_file(&folder, &folder.join(".gitignore"));
        }

        let tools = &self.interest.tool_folders;
        for (name, kind) in entries {
            let Some(child) = path
                .join(name.as_ref().unwrap_or_else(|lossy| lossy))
                .filter(|child| child.file_name() != ".git")
            else {
                continue;
            };
            let absolute = child.to_absolute(self.root);
            let is_ignored = depth != Depth::Project || rules.ignored.ignore(&absolute, kind.is_dir());
            if name.is_err() {
                listing.unnamed.extend((!is_ignored && (self.interest.reads)(&child)).then_some(child));
            } else if !kind.is_file() && tools.installer_of(&absolute).is_some() {
                listing.packages.push(child);
            } else if kind.is_dir() {
                let depth = match depth {
                    _ if is_ignored && rules.tracked.contains(&child) => Depth::Surface,
                    Depth::Surface => continue,
                    _ if tools.is_cache(child.file_name()) || absolute.join("CACHEDIR.TAG").exists() => {
                        continue;
                    }
                    Depth::Project if is_ignored => known(&child)
                        .filter(|depth| *depth != Depth::Project)
                        .unwrap_or_else(|| ignored_depth(&absolute, tools)),
                    depth => depth,
                };
                listing.folders.push((child, Place { rules: rules.clone(), depth }));
            } else if !is_ignored || rules.tracked.contains(&child) {
                listing.files.push((child, false));
            } else if (self.interest.reads_ignored)(&child) {
                listing.files.push((child, true));
            }
        }
        listing
    }

    fn worktree_kind(&self, path: &RelPath, place: &Place) -> FolderKind {
        let folder = path.to_absolute(self.root);
        let is_ignored = place.depth != Depth::Project && !place.rules.tracked.contains(path);
        // A root that only holds clones is not one project.
        let is_one_project = || is_project(self.root);
        if path.is_root() || is_submodule(&folder) {
            FolderKind::Worktree
        } else if is_ignored || !is_one_project() || is_second_checkout(&folder) {
            FolderKind::AnotherProject
        } else if self.tracked_below(path).is_empty() {
            FolderKind::Nested
        } else {
            FolderKind::TrackedFromOutside
        }
    }

    /// What the repository around `path` tracks there.
    fn tracked_below(&self, path: &RelPath) -> Vec<RelPath> {
        let around =
            path.ancestors().skip(1).find_map(|above| Some((Git::at(&above.to_absolute(self.root))?, above)));
        around.map(|(git, folder)| git.tracked_below(&folder, path)).unwrap_or_default()
    }
}

/// Each name, or for one that is not UTF-8 a readable form of it as the error.
fn entries(folder: &Utf8Path) -> io::Result<Vec<(Result<String, String>, FileType)>> {
    let entries = folder.read_dir()?.flatten();
    let named = entries.filter_map(|entry| {
        let name = entry.file_name().into_string().map_err(|name| name.to_string_lossy().into_owned());
        Some((name, entry.file_type().ok()?))
    });
    Ok(named.collect())
}

fn ignored_depth(folder: &Utf8Path, tools: &AllToolFolders) -> Depth {
    let (mut waiting, mut count) = (vec![folder.to_owned()], 0);
    while let Some(folder) = waiting.pop() {
        for entry in folder.read_dir_utf8().into_iter().flatten().flatten() {
            count += 1;
            if count > MOST_IGNORED_ENTRIES {
                return Depth::Surface;
            }
            let is_skipped = || entry.file_name() == ".git" || tools.has(entry.path());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) && !is_skipped() {
                waiting.push(entry.into_path());
            }
        }
    }
    Depth::Ignored
}
