//! One repository's files at one commit, as a checkout of that commit would leave them here.
//!
//! A blob is read only once the disk differs from it. Whatever was concluded from a file on disk is decided
//! again when that file changes, so the result never depends on what the disk held earlier.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_core::{Content, ContentHash, Entry, RelPath, Snapshot};
use lspsteer_os::FileStamp;

use super::converted::{ConvertedFile, Filters, Restorer};
use crate::git::{Blob, Conversion, Converter, Git, LargeFilePointer};
use crate::reading::{Interest, entry, link_entry};

pub(super) struct Checkout {
    root: Utf8PathBuf,
    /// Where the repository lies in the project.
    folder: RelPath,
    git: Git,
    commit: String,
    filters: Filters,
    /// In path order.
    files: Vec<CommittedFile>,
    /// What a sparse checkout leaves out, with the stamp of the index that said so.
    left_out: Option<(Option<FileStamp>, BTreeSet<RelPath>)>,
}

struct CommittedFile {
    blob: Blob,
    /// `None` until the file is needed. A link's is its target.
    entry: Option<Entry>,
    /// `None` until the disk differs from the blob.
    conversion: Option<Conversion>,
    /// What the disk held when `entry` was decided: a file with this hash, or none.
    decided_for: Option<Option<ContentHash>>,
    /// The old content was not to be had, and this is where it would arrive.
    awaited: Option<LargeFilePointer>,
}

/// New entries, and `None` for files that a checkout would leave out.
pub(super) type Updates = BTreeMap<RelPath, Option<Entry>>;

impl Checkout {
    pub(super) fn new(
        root: &Utf8Path,
        folder: RelPath,
        git: Git,
        commit: String,
        filters: Filters,
        blobs: Vec<Blob>,
    ) -> Self {
        let undecided =
            |blob| CommittedFile { blob, entry: None, conversion: None, decided_for: None, awaited: None };
        let mut files: Vec<_> = blobs.into_iter().map(undecided).collect();
        files.sort_by(|first, second| first.blob.path.cmp(&second.blob.path));
        Self { root: root.to_owned(), folder, git, commit, filters, files, left_out: None }
    }

    /// Decides the files that are not as they were on disk at the last call.
    pub(super) fn follow(
        &mut self,
        interest: &Interest,
        live: &Snapshot,
        updates: &mut Updates,
    ) -> anyhow::Result<()> {
        let (mut kept, mut differing) = (Vec::new(), Vec::new());
        for (index, on_disk) in self.undecided(live) {
            if on_disk.is_none() && self.is_left_out(index, interest)? {
                updates.insert(self.files[index].blob.path.clone(), None);
                continue;
            }
            kept.push(index);
            let file = &mut self.files[index];
            let by_size = file.entry_of_size(interest).map(|entry| entry.hash);
            match on_disk
                .filter(|entry| [ContentHash::parse(&file.blob.id), by_size].contains(&Some(entry.hash)))
            {
                Some(same) => file.entry = Some(super::shared(same)),
                None => differing.push(index),
            }
        }
        self.find_conversions(&differing);
        let (plain, converted): (Vec<_>, Vec<_>) =
            differing.into_iter().partition(|&index| self.files[index].conversion == Some(Conversion::None));
        self.read_plain(interest, live, plain)?;
        self.read_converted(interest, live, &converted)?;
        let decided = kept.into_iter().map(|index| &self.files[index]);
        updates.extend(decided.map(|file| (file.blob.path.clone(), file.entry.clone())));
        Ok(())
    }

    /// What a checkout would write to `path`.
    pub(super) fn bytes(&mut self, interest: &Interest, path: &RelPath) -> Option<Vec<u8>> {
        let index = self.files.binary_search_by(|file| file.blob.path.cmp(path)).ok()?;
        self.find_conversions(&[index]);
        self.restorer(interest).bytes(&self.converted(index)?)
    }

    pub(super) fn has_files_in(&self, folder: &RelPath) -> bool {
        let prefix = format!("{folder}/");
        let first = self.files.partition_point(|file| file.blob.path.as_str() < prefix.as_str());
        self.files.get(first).is_some_and(|file| file.blob.path.is_in(folder))
    }

    /// Each with its entry on disk. They count as decided from here on.
    fn undecided<'a>(&mut self, live: &'a Snapshot) -> Vec<(usize, Option<&'a Entry>)> {
        let has_new_index = self.left_out.take_if(|(stamp, _)| *stamp != self.git.index_stamp()).is_some();
        let mut disk = live.files().range(self.folder.clone()..).peekable();
        let mut undecided = Vec::new();
        for (index, file) in self.files.iter_mut().enumerate() {
            while disk.next_if(|(path, _)| **path < file.blob.path).is_some() {}
            let on_disk = disk.next_if(|(path, _)| **path == file.blob.path).map(|(_, entry)| entry);
            let hash = Some(on_disk.map(|entry| entry.hash));
            let has_arrived = file.awaited.take_if(|pointer| pointer.object(&self.git).is_some()).is_some();
            if file.decided_for != hash || has_arrived || (has_new_index && on_disk.is_none()) {
                file.decided_for = hash;
                undecided.push((index, on_disk));
            }
        }
        undecided
    }

    /// Whether a file that the scan lacks would be missing after a checkout too.
    fn is_left_out(&mut self, index: usize, interest: &Interest) -> anyhow::Result<bool> {
        let path = &self.files[index].blob.path;
        let is_unscanned =
            |above: RelPath| !above.is_root() && interest.tool_folders.has(&above.to_absolute(&self.root));
        if self.left_out.is_none() {
            self.left_out = Some((self.git.index_stamp(), self.git.left_out(&self.folder)?));
        }
        Ok(self.left_out.as_ref().is_some_and(|(_, paths)| paths.contains(path))
            || path.ancestors().any(is_unscanned))
    }

    fn find_conversions(&mut self, indexes: &[usize]) {
        let unknown: Vec<_> =
            indexes.iter().copied().filter(|&index| self.files[index].conversion.is_none()).collect();
        let paths: Vec<_> = unknown.iter().map(|&index| self.path_in_repository(index)).collect();
        let conversions = Converter::new(&self.git, &self.commit).conversions(&paths);
        for (index, conversion) in unknown.into_iter().zip(conversions) {
            let file = &mut self.files[index];
            file.conversion = Some(if file.blob.is_link { Conversion::None } else { conversion });
        }
    }

    fn read_plain(
        &mut self,
        interest: &Interest,
        live: &Snapshot,
        mut indexes: Vec<usize>,
    ) -> anyhow::Result<()> {
        indexes.retain(|&index| {
            let file = &mut self.files[index];
            let is_needless =
                file.blob.size.is_none() && !file.blob.is_link && !interest.keeps_text(&file.blob.path);
            let by_id = || entry(ContentHash::parse(&file.blob.id).unwrap_or_default(), Content::Unread);
            file.entry = file
                .entry
                .take()
                .or_else(|| file.entry_of_size(interest))
                .or_else(|| is_needless.then(by_id));
            file.entry.is_none()
        });
        let blobs: Vec<_> = indexes.iter().map(|&index| &self.files[index].blob).collect();
        let mut entries = Vec::new();
        self.git.read(&blobs, |blob, bytes| {
            let read = match blob.is_link {
                true => link_entry(&String::from_utf8_lossy(&bytes)),
                false => interest.entry_of_bytes(&blob.path, bytes),
            };
            let same = live.files().get(&blob.path).filter(|on_disk| on_disk.hash == read.hash);
            entries.push(same.map_or(read, super::shared));
        })?;
        for (index, entry) in indexes.into_iter().zip(entries) {
            self.files[index].entry = Some(entry);
        }
        Ok(())
    }

    fn read_converted(
        &mut self,
        interest: &Interest,
        live: &Snapshot,
        indexes: &[usize],
    ) -> anyhow::Result<()> {
        let files: Vec<_> = indexes.iter().filter_map(|&index| self.converted(index)).collect();
        let restored = self.restorer(interest).entries(&files, live)?;
        for (&index, (entry, awaited)) in indexes.iter().zip(restored) {
            (self.files[index].entry, self.files[index].awaited) = (Some(entry), awaited);
        }
        Ok(())
    }

    fn restorer<'a>(&'a self, interest: &'a Interest) -> Restorer<'a> {
        let converter = Converter::new(&self.git, &self.commit);
        Restorer { root: &self.root, git: &self.git, interest, converter, filters: self.filters }
    }

    fn converted(&self, index: usize) -> Option<ConvertedFile<'_>> {
        let (file, path) = (&self.files[index], self.path_in_repository(index));
        Some(ConvertedFile { blob: &file.blob, path, conversion: file.conversion? })
    }

    fn path_in_repository(&self, index: usize) -> &str {
        self.files[index].blob.path.as_str()[self.folder.as_str().len()..].trim_start_matches('/')
    }
}

impl CommittedFile {
    /// `None` for a file that is known by more than its size.
    fn entry_of_size(&self, interest: &Interest) -> Option<Entry> {
        let Blob { path, size, is_link, .. } = &self.blob;
        size.filter(|size| !is_link && !interest.hashes(path, *size))
            .map(|size| interest.entry_of_size(path, size))
    }
}
