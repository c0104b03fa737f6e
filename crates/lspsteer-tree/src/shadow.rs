//! Writes a private copy of an earlier snapshot, for a checker to observe.
//!
//! The checker's inputs are real files. Everything else stands in for the live tree, except that
//! whatever leads from installed packages back into the live tree is led into the copy.

use std::collections::BTreeSet;
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Content, Entry, RelPath, Snapshot};
use lspsteer_os::{RealPath, is_open_to_everyone};

use crate::stand_in::{stand_in, stand_in_for_neighbour};
use crate::tool_folders::{AllToolFolders, Redirection, ToolFolders};

/// A project may reach this many folders above its root: `../../node_modules`, `../tsconfig.base.json`.
const LEVELS_ABOVE: usize = 4;
const MOST_NEIGHBOURS: usize = 1_000;

/// Replaces the content of `folder` with a shadow of `past`, and returns the shadow's root.
/// `live` is the snapshot of the project at `live_root`.
pub fn write_shadow(
    folder: &Utf8Path,
    live_root: &Utf8Path,
    live: &Snapshot,
    past: &Snapshot,
    tools: &AllToolFolders,
    is_input: impl Fn(&RelPath) -> bool,
) -> io::Result<Utf8PathBuf> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    let root = link_surroundings(folder, live_root)?;
    let shadow = Shadow { root, live_root, live, past, tools };
    let own_files = past.files().iter().filter(|(path, _)| past.original(path).is_none());
    let mut inputs: Vec<_> = own_files
        .filter(|(path, entry)| is_input(path) || matches!(entry.content, Content::Link(_)))
        .collect();
    // A link that has to be a copy needs its target.
    inputs.sort_by_key(|(_, entry)| matches!(entry.content, Content::Link(_)));
    let folders_of = |path: &RelPath| path.ancestors().skip(1);
    let mut folders: BTreeSet<RelPath> =
        inputs.iter().flat_map(|(path, _)| folders_of(path)).chain([RelPath::root()]).collect();
    // A folder cannot be a link if it has gained inputs since.
    let gained = live
        .files()
        .keys()
        .filter(|path| !past.contains(path) && is_input(path) && past.original(path).is_none())
        .flat_map(folders_of);
    let past_folders = all_folders(past);
    folders.extend(gained.filter(|folder| past_folders.contains(folder)));
    let new_folders = &all_folders(live) - &past_folders;

    for folder in &folders {
        fs::create_dir_all(folder.to_absolute(&shadow.root))?;
    }
    for (path, entry) in inputs {
        shadow.write_input(path, entry)?;
    }
    for folder in &folders {
        shadow.link_the_rest(folder, &new_folders)?;
    }
    Ok(shadow.root)
}

struct Shadow<'a> {
    root: Utf8PathBuf,
    live_root: &'a Utf8Path,
    live: &'a Snapshot,
    past: &'a Snapshot,
    tools: &'a AllToolFolders,
}

/// What stands in the shadow in place of one entry among the installed packages.
enum Replacement {
    Link(Utf8PathBuf),
    Text(String),
}

impl Shadow<'_> {
    fn write_input(&self, path: &RelPath, entry: &Entry) -> io::Result<()> {
        let copy = path.to_absolute(&self.root);
        match (entry.bytes(), &entry.content) {
            (Some(bytes), _) => fs::write(copy, bytes),
            (_, Content::Link(target)) => {
                let target = Utf8Path::new(&**target);
                stand_in(self.redirect(target).as_deref().unwrap_or(target), &copy)
            }
            _ => stand_in(&path.to_absolute(self.live_root), &copy),
        }
    }

    /// Links whatever else the live `folder` holds, unless it has come since.
    fn link_the_rest(&self, folder: &RelPath, new_folders: &BTreeSet<RelPath>) -> io::Result<()> {
        for original in folder.to_absolute(self.live_root).read_dir_utf8().into_iter().flatten().flatten() {
            let Some(path) = folder.join(original.file_name()).filter(|path| path.file_name() != ".git")
            else {
                continue;
            };
            let copy = path.to_absolute(&self.root);
            let is_new =
                (self.live.contains(&path) && !self.past.contains(&path)) || new_folders.contains(&path);
            if is_new || copy.symlink_metadata().is_ok() {
                continue;
            }
            if self.live.packages().contains_key(&path) {
                self.mirror_packages(original.path(), &copy)?;
            } else {
                stand_in(original.path(), &copy)?;
            }
        }
        Ok(())
    }

    /// The shadow's counterpart of an absolute path that leads to the project's own files.
    fn redirect(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        let real = path.is_absolute().then(|| path.real().unwrap_or_else(|_| path.to_owned()))?;
        let inside = RelPath::below(self.live_root, &real)?;
        let is_installed = inside.ancestors().any(|above| self.live.packages().contains_key(&above));
        (!is_installed).then(|| inside.to_absolute(&self.root))
    }

    fn mirror_packages(&self, original: &Utf8Path, copy: &Utf8Path) -> io::Result<()> {
        let Some(installer) = self.tools.installer_of(original) else { return stand_in(original, copy) };
        let entries = installer
            .layout(original)
            .lists
            .into_iter()
            .flat_map(|list| list.read_dir_utf8().into_iter().flatten().flatten());
        let replacements: Vec<_> = entries
            .filter_map(|entry| Some((entry.path().to_owned(), self.replacement(installer, entry.path())?)))
            .collect();
        mirror(original, copy, &replacements)
    }

    /// For a workspace's link to one of its packages, and for a file that names the project's folders.
    fn replacement(&self, installer: &dyn ToolFolders, path: &Utf8Path) -> Option<Replacement> {
        if let Ok(target) = path.read_link_utf8() {
            return self.redirect(&path.with_file_name("").join(target)).map(Replacement::Link);
        }
        let redirection = Redirection {
            live_root: self.live_root,
            shadow_root: &self.root,
            counterpart: &|path| self.redirect(path),
        };
        installer.redirect(path, &redirection).map(Replacement::Text)
    }
}

/// Links `copy` to `original`, opening up only the folders on the way to a replacement.
fn mirror(
    original: &Utf8Path,
    copy: &Utf8Path,
    replacements: &[(Utf8PathBuf, Replacement)],
) -> io::Result<()> {
    match replacements.iter().find(|(path, _)| path.starts_with(original)) {
        // A link to a neighbour, such as an environment's `lib64`, must lead to the copy of that neighbour.
        None => match original.read_link_utf8() {
            Ok(neighbour) if neighbour.file_name() == Some(neighbour.as_str()) && original.is_dir() => {
                stand_in(&neighbour, copy)
            }
            _ => stand_in(original, copy),
        },
        // A copy would miss the declarations that are built in the shadow later.
        Some((path, Replacement::Link(target))) if path == original => lspsteer_os::link(target, copy),
        Some((path, Replacement::Text(text))) if path == original => fs::write(copy, text),
        Some(_) => {
            fs::create_dir(copy)?;
            original
                .read_dir_utf8()?
                .flatten()
                .try_for_each(|entry| mirror(entry.path(), &copy.join(entry.file_name()), replacements))
        }
    }
}

/// Rebuilds the folders above the project inside `folder`, with links to the project's neighbours.
/// It stops below a folder that others can write to, such as `/tmp`.
fn link_surroundings(folder: &Utf8Path, live_root: &Utf8Path) -> io::Result<Utf8PathBuf> {
    let is_own = |above: &&Utf8Path| above.parent().is_some() && !is_open_to_everyone(above);
    let mut chain: Vec<&Utf8Path> = std::iter::once(live_root)
        .chain(live_root.ancestors().skip(1).take(LEVELS_ABOVE).take_while(is_own))
        .collect();
    let mut copy = folder.to_owned();
    while let Some(original) = chain.pop() {
        copy.push(original.file_name().unwrap_or("project"));
        fs::create_dir_all(&copy)?;
        let Some(next) = chain.last() else { break };
        let neighbours = original.read_dir_utf8().into_iter().flatten().flatten().take(MOST_NEIGHBOURS);
        for neighbour in neighbours.filter(|entry| {
            entry.path() != *next && entry.file_name() != ".git" && !folder.starts_with(entry.path())
        }) {
            stand_in_for_neighbour(neighbour.path(), &copy.join(neighbour.file_name()))?;
        }
    }
    Ok(copy)
}

fn all_folders(snapshot: &Snapshot) -> BTreeSet<RelPath> {
    let mut folders = BTreeSet::new();
    for path in snapshot.files().keys() {
        for folder in path.ancestors().skip(1) {
            if !folders.insert(folder) {
                break;
            }
        }
    }
    folders
}
