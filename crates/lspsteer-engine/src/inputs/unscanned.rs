//! Inputs that no scan lists: ignored by git, among installed packages, or outside the repository.
//! Only their hashes are kept, since they can be data or secrets.

use std::ops::Bound;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::Unit;
use lspsteer_core::{ContentHash, RelPath, Snapshot};
use lspsteer_os::{FileStamp, file_stamp};

use crate::state::entries;

/// Two writes can share a timestamp, on some file systems for this long.
const UNSETTLED: Duration = Duration::from_secs(2);
/// A larger file is known by its stamp.
const MOST_HASHED_BYTES: u64 = 32 << 20;
/// Each costs a `stat` at every scan.
const MOST_FOUND_IN_A_FOLDER: usize = 10_000;

/// A file, a folder's list of names, or the absence of either.
#[derive(Clone, Copy)]
pub(super) struct Unscanned {
    pub(super) hash: ContentHash,
    /// The stamp under which `hash` still holds. Zero if there is nothing, and `None` if it has to be read again.
    pub(super) stamp: Option<u64>,
}

impl Unscanned {
    pub(super) fn read(path: &Utf8Path, stamp: Option<&FileStamp>) -> Self {
        let Some(stamp) = stamp else { return Self { hash: ContentHash::default(), stamp: Some(0) } };
        let is_small_file =
            || path.metadata().is_ok_and(|about| about.is_file() && about.len() <= MOST_HASHED_BYTES);
        let content = if stamp.is_folder {
            let mut names: Vec<_> =
                entries(path).filter(|entry| !is_cache(entry)).map(Utf8PathBuf::into_string).collect();
            names.sort();
            Some(names.join("\0").into_bytes())
        } else {
            is_small_file().then(|| std::fs::read(path).ok()).flatten()
        };
        Self {
            hash: ContentHash::of(&content.unwrap_or_else(|| stamp.digest.to_le_bytes().into())),
            stamp: (stamp.changed + UNSETTLED < SystemTime::now()).then_some(stamp.digest),
        }
    }

    /// `None` if it is as it was.
    pub(super) fn read_again(&self, path: &Utf8Path) -> Option<Self> {
        let stamp = file_stamp(path);
        let digest = stamp.as_ref().map_or(0, |stamp| stamp.digest);
        (self.stamp != Some(digest)).then(|| Self::read(path, stamp.as_ref()))
    }
}

/// The folders below `top`, and the files there that the unit may read.
pub(super) fn search(top: &Utf8Path, unit: &Unit) -> Vec<Utf8PathBuf> {
    let may_read = |name: &str| {
        unit.folder.join(name).is_some_and(|path| unit.is_source(&path) || unit.subproject.may_read(&path))
    };
    let (mut found, mut waiting) = (Vec::new(), vec![top.to_owned()]);
    while let Some(folder) = waiting.pop().filter(|_| found.len() < MOST_FOUND_IN_A_FOLDER) {
        for entry in folder.read_dir_utf8().into_iter().flatten().flatten() {
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                found.extend(may_read(entry.file_name()).then(|| entry.into_path()));
            } else if !entry.file_name().starts_with('.') && !is_cache(entry.path()) {
                waiting.push(entry.into_path());
            }
        }
        found.push(folder);
    }
    found
}

/// Running a program writes such folders beside its sources, such as `__pycache__`.
fn is_cache(path: &Utf8Path) -> bool {
    path.file_name().is_some_and(|name| {
        (name.ends_with("cache__") || (name.starts_with('.') && name.ends_with("cache"))) && path.is_dir()
    })
}

/// Whether the snapshot has this file, or files in this folder.
pub(super) fn is_scanned(snapshot: &Snapshot, path: &RelPath) -> bool {
    let below = format!("{path}/");
    let mut from_there =
        snapshot.files().range::<str, _>((Bound::Included(below.as_str()), Bound::Unbounded));
    path.is_root() || snapshot.contains(path) || from_there.next().is_some_and(|(file, _)| file.is_in(path))
}
