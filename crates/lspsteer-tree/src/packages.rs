//! Fingerprints a folder of installed packages. It is too large to scan, so only its upper levels
//! are watched: installing, removing and upgrading all show there.

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::ContentHash;
use lspsteer_os::{FileStamp, file_stamp, link_stamp};

use crate::stamp::Seen;

/// Levels below the packages themselves are watched while they add no more entries than this.
const DEEPER_ENTRIES: usize = 400;

pub(crate) struct Packages {
    /// `None` if nothing is installed.
    pub(crate) fingerprint: Option<ContentHash>,
    watched: Vec<(Utf8PathBuf, Seen)>,
}

/// Whether `folder`, which may be a link, is `node_modules` or a Python environment.
pub(crate) fn holds_packages(folder: &Utf8Path) -> bool {
    folder.file_name() == Some("node_modules")
        || folder.join("pyvenv.cfg").is_file()
        || folder.join("conda-meta").is_dir()
}

/// The folders whose entries are packages.
pub(crate) fn package_lists(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    if folder.file_name() == Some("node_modules") {
        let scopes = children(folder)
            .into_iter()
            .filter(|child| child.file_name().is_some_and(|name| name.starts_with('@')));
        return std::iter::once(folder.to_owned()).chain(scopes).collect();
    }
    let versions = children(&folder.join("lib")).into_iter();
    versions.map(|version| version.join("site-packages")).filter(|list| list.is_dir()).collect()
}

impl Packages {
    pub(crate) fn read(folder: &Utf8Path) -> Self {
        let mut packages = Self { fingerprint: None, watched: Vec::new() };
        let mut description = String::new();
        packages.watch(folder);
        packages.watch(&folder.join("lib"));
        let lists = package_lists(folder);
        for list in &lists {
            packages.watch(list);
        }
        let mut level: Vec<_> =
            lists.iter().flat_map(|list| children(list)).filter(|child| !lists.contains(child)).collect();
        level.extend(Some(folder.join("pyvenv.cfg")).filter(|config| config.exists()));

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
                // An upgrade keeps a package's name, and rewrites its manifest.
                for manifest in folders.iter().map(|folder| folder.join("package.json")) {
                    let digest = file_stamp(&manifest)
                        .and_then(|_| packages.watch(&manifest))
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
fn children(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let entries = folder.read_dir_utf8().into_iter().flatten().flatten();
    let mut children: Vec<_> = entries
        .filter(|entry| !entry.file_name().starts_with('.') && entry.file_name() != "__pycache__")
        .map(|entry| entry.into_path())
        .collect();
    children.sort();
    children
}
