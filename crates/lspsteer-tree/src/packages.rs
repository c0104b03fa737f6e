//! Fingerprints a folder of installed packages. It is too large to scan, so only its upper levels
//! are watched: installing, removing and upgrading all show there.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::ContentHash;
use lspsteer_os::{FileStamp, link_stamp};

use crate::stamp::Seen;
use crate::tool_folders::{AllToolFolders, PackageLayout};

/// Levels below the packages themselves are watched while they add no more entries than this.
const DEEPER_ENTRIES: usize = 400;

pub(crate) struct Packages {
    /// `None` if nothing is installed.
    pub(crate) fingerprint: Option<ContentHash>,
    watched: Vec<(Utf8PathBuf, Seen)>,
}

impl Packages {
    pub(crate) fn read(folder: &Utf8Path, tools: &AllToolFolders) -> Self {
        let mut packages = Self { fingerprint: None, watched: Vec::new() };
        let mut description = String::new();
        let PackageLayout { mut lists, lists_below, config, manifest_name } =
            tools.installer_of(folder).map(|installer| installer.layout(folder)).unwrap_or_default();
        let children = |folder: &Utf8Path| children(folder, tools);
        lists.sort();
        packages.watch(folder);
        for list in lists_below.iter().chain(&lists) {
            packages.watch(list);
        }
        let mut level: Vec<_> =
            lists.iter().flat_map(|list| children(list)).filter(|child| !lists.contains(child)).collect();
        level.extend(config.filter(|config| config.exists()));

        let mut room = DEEPER_ENTRIES;
        while !level.is_empty() {
            let mut folders = Vec::new();
            for path in level {
                // A folder's time changes when a cache is written into it, so only its name counts.
                let stamp = packages.watch(&path);
                let digest = stamp.filter(|stamp| !stamp.is_folder).map(|stamp| stamp.content_digest);
                description
                    .push_str(&format!("{}\0{digest:?}\0", path.strip_prefix(folder).unwrap_or(&path)));
                folders.extend(stamp.is_some_and(|stamp| stamp.is_folder).then_some(path));
            }
            level = folders.iter().flat_map(|folder| children(folder)).take(room + 1).collect();
            if level.len() > room {
                for package in &folders {
                    let manifest =
                        manifest_name.map(|name| package.join(name)).filter(|manifest| manifest.exists());
                    let digest = manifest
                        .and_then(|manifest| packages.watch(&manifest))
                        .map(|stamp| stamp.content_digest);
                    description.push_str(&format!("{digest:?}\0"));
                }
                break;
            }
            room -= level.len();
        }
        packages.fingerprint = (!description.is_empty()).then(|| ContentHash::of(description.as_bytes()));
        packages
    }

    pub(crate) fn still_hold(&self) -> bool {
        self.watched.iter().all(|(path, seen)| seen.still_holds(link_stamp(path)))
    }

    fn watch(&mut self, path: &Utf8Path) -> Option<FileStamp> {
        let stamp = link_stamp(path);
        self.watched.push((path.to_owned(), Seen::new(stamp)));
        stamp
    }
}

/// In order, without the caches that tools keep among packages.
fn children(folder: &Utf8Path, tools: &AllToolFolders) -> Vec<Utf8PathBuf> {
    let entries = folder.read_dir_utf8().into_iter().flatten().flatten();
    let mut children: Vec<_> = entries
        .filter(|entry| !entry.file_name().starts_with('.') && !tools.is_cache(entry.file_name()))
        .map(|entry| entry.into_path())
        .collect();
    children.sort();
    children
}
