//! Lists one folder, and sorts its entries by what a scan does with them.

use std::collections::BTreeSet;
use std::fs::FileType;

use camino::Utf8Path;
use lspsteer_core::RelPath;

use crate::packages::holds_packages;
use crate::reading::Interest;
use crate::root::{is_submodule, is_worktree};
use crate::rules::IgnoreRules;

/// An ignored folder with more entries than this is build output or data, not generated source.
const MOST_IGNORED_ENTRIES: usize = 5_000;

const CACHES: &[&str] =
    &["__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".gradle", ".jj", ".hg", ".svn"];

/// How a folder came to be scanned.
#[derive(Clone)]
pub(crate) struct Place {
    /// The rules from above the folder.
    pub(crate) rules: IgnoreRules,
    pub(crate) depth: Depth,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    Project,
    /// Git ignores the folder, so only generated sources are taken from it.
    Ignored,
    /// It is ignored and large, so its subfolders are left alone.
    Surface,
}

#[derive(Default)]
pub(crate) struct Listing {
    /// Each with whether git ignores it.
    pub(crate) files: Vec<(RelPath, bool)>,
    pub(crate) folders: Vec<(RelPath, Place)>,
    pub(crate) packages: Vec<RelPath>,
    /// Names that checkers would read, were they UTF-8.
    pub(crate) unnamed: Vec<RelPath>,
}

pub(crate) struct Lister<'a> {
    pub(crate) root: &'a Utf8Path,
    pub(crate) interest: &'a Interest,
    /// Files that git tracks although a rule ignores them, and the folders above them.
    pub(crate) tracked: &'a BTreeSet<RelPath>,
}

impl Lister<'_> {
    /// `known` gives the depth of a subfolder that was scanned before. `None` if `path` is no part of the project.
    pub(crate) fn list(
        &self,
        path: &RelPath,
        place: &Place,
        known: impl Fn(&RelPath) -> Option<Depth>,
    ) -> Option<Listing> {
        let folder = path.to_absolute(self.root);
        let entries = entries(&folder);
        let has = |wanted: &str| entries.iter().any(|(name, _)| name.as_deref() == Ok(wanted));
        let (depth, mut rules) = (place.depth, place.rules.clone());
        if !path.is_root() && has(".git") && is_worktree(&folder) {
            rules = is_submodule(&folder).then(|| IgnoreRules::above(&folder))?;
        }
        if has(".gitignore") && depth == Depth::Project {
            rules = rules.with_file(&folder, &folder.join(".gitignore"));
        }

        let mut listing = Listing::default();
        for (name, kind) in entries {
            let Some(child) = path
                .join(name.as_ref().unwrap_or_else(|lossy| lossy))
                .filter(|child| child.file_name() != ".git")
            else {
                continue;
            };
            let absolute = child.to_absolute(self.root);
            let is_ignored = depth != Depth::Project || rules.ignore(&absolute, kind.is_dir());
            if name.is_err() {
                listing.unnamed.extend((!is_ignored && (self.interest.reads)(&child)).then_some(child));
            } else if !kind.is_file() && holds_packages(&absolute) {
                listing.packages.push(child);
            } else if kind.is_dir() {
                let depth = match depth {
                    _ if is_ignored && self.tracked.contains(&child) => Depth::Surface,
                    Depth::Surface => continue,
                    _ if is_cache(child.file_name()) || absolute.join("CACHEDIR.TAG").exists() => continue,
                    Depth::Project if is_ignored => known(&child)
                        .filter(|depth| *depth != Depth::Project)
                        .unwrap_or_else(|| ignored_depth(&absolute)),
                    depth => depth,
                };
                listing.folders.push((child, Place { rules: rules.clone(), depth }));
            } else if !is_ignored || self.tracked.contains(&child) {
                listing.files.push((child, false));
            } else if (self.interest.reads_ignored)(&child) {
                listing.files.push((child, true));
            }
        }
        Some(listing)
    }
}

pub(crate) fn is_cache(folder_name: &str) -> bool {
    CACHES.contains(&folder_name)
}

/// Each name, or for one that is not UTF-8 a readable form of it as the error.
fn entries(folder: &Utf8Path) -> Vec<(Result<String, String>, FileType)> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let named = entries.filter_map(|entry| {
        let name = entry.file_name().into_string().map_err(|name| name.to_string_lossy().into_owned());
        Some((name, entry.file_type().ok()?))
    });
    named.collect()
}

fn ignored_depth(folder: &Utf8Path) -> Depth {
    let (mut waiting, mut count) = (vec![folder.to_owned()], 0);
    while let Some(folder) = waiting.pop() {
        for entry in folder.read_dir_utf8().into_iter().flatten().flatten() {
            count += 1;
            if count > MOST_IGNORED_ENTRIES {
                return Depth::Surface;
            }
            let is_skipped =
                || entry.file_name() == ".git" || is_cache(entry.file_name()) || holds_packages(entry.path());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) && !is_skipped() {
                waiting.push(entry.into_path());
            }
        }
    }
    Depth::Ignored
}
