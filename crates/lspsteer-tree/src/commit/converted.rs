//! The old content of files whose blob is not what a checkout writes.
//!
//! Content that cannot be had gets a hash of its own, and is never taken for today's.

use std::collections::{HashMap, HashSet};

use camino::Utf8Path;
use lspsteer_core::{Content, ContentHash, Entry, RelPath, Snapshot};
use lspsteer_os::file_stamp;

use super::shared;
use crate::git::{Blob, Conversion, Converter, Git, LargeFilePointer};
use crate::reading::{Interest, MOST_HASHED_BYTES, entry};

/// Whether the programs that a repository's config names as filters may be run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Filters {
    /// The user's own `git status` runs them too.
    Run,
    /// The repository only lies in the project, and may have come with its config.
    Skip,
}

pub(super) struct ConvertedFile<'a> {
    pub(super) blob: &'a Blob,
    /// Relative to the repository.
    pub(super) path: &'a str,
    pub(super) conversion: Conversion,
}

pub(super) struct Restorer<'a> {
    pub(super) root: &'a Utf8Path,
    pub(super) git: &'a Git,
    pub(super) interest: &'a Interest,
    pub(super) converter: Converter<'a>,
    pub(super) filters: Filters,
}

impl Restorer<'_> {
    /// For each file its entry, and the pointer to its content if this clone lacks that.
    pub(super) fn entries(
        &mut self,
        files: &[ConvertedFile<'_>],
        live: &Snapshot,
    ) -> anyhow::Result<Vec<(Entry, Option<LargeFilePointer>)>> {
        let mut pointers = self.pointers(files)?;
        let others: Vec<_> = files.iter().filter(|file| !pointers.contains_key(&file.blob.path)).collect();
        let unmodified = self.unmodified(&others, live);
        let restore = |file: &ConvertedFile<'_>| {
            let (path, pointer) = (&file.blob.path, pointers.remove(&file.blob.path));
            let on_disk = live.files().get(path);
            let restored = match &pointer {
                Some(pointer) => self.large_file(path, pointer, on_disk),
                None if unmodified.contains(path) => on_disk.map(shared),
                None => self.checked_out(file).map(|bytes| self.interest.entry_of_bytes(path, bytes)),
            };
            match restored {
                Some(entry) => (entry, None),
                None => (
                    entry(ContentHash::of(format!("\0lost {}", file.blob.id).as_bytes()), Content::Unread),
                    pointer,
                ),
            }
        };
        Ok(files.iter().map(restore).collect())
    }

    /// What a checkout would write.
    pub(super) fn bytes(&mut self, file: &ConvertedFile<'_>) -> Option<Vec<u8>> {
        match self.pointers(std::slice::from_ref(file)).ok()?.into_values().next() {
            Some(pointer) if pointer.size > MOST_HASHED_BYTES => None,
            Some(pointer) => pointer.content(self.git),
            None => self.checked_out(file),
        }
    }

    fn pointers(&self, files: &[ConvertedFile<'_>]) -> anyhow::Result<HashMap<RelPath, LargeFilePointer>> {
        let may_be_pointer = |file: &&ConvertedFile<'_>| {
            file.conversion != Conversion::None
                && file.blob.size.is_some_and(|size| size <= LargeFilePointer::MOST_BYTES)
        };
        let blobs: Vec<_> = files.iter().filter(may_be_pointer).map(|file| file.blob).collect();
        let mut pointers = HashMap::new();
        self.git.read(&blobs, |blob, bytes| {
            pointers.extend(LargeFilePointer::parse(&bytes).map(|pointer| (blob.path.clone(), pointer)));
        })?;
        Ok(pointers)
    }

    fn large_file(
        &self,
        path: &RelPath,
        pointer: &LargeFilePointer,
        on_disk: Option<&Entry>,
    ) -> Option<Entry> {
        if !self.interest.hashes(path, pointer.size) {
            return Some(self.interest.entry_of_size(path, pointer.size));
        }
        let kept = || on_disk?.bytes().map(<[u8]>::to_vec);
        let bytes = pointer.content(self.git).or_else(|| {
            let file = path.to_absolute(self.root);
            let is_like = file_stamp(&file).is_some_and(|stamp| stamp.is_file && stamp.size == pointer.size);
            kept()
                .or_else(|| std::fs::read(is_like.then_some(file)?).ok())
                .filter(|bytes| pointer.names(bytes))
        })?;
        Some(self.interest.entry_of_bytes(path, bytes))
    }

    /// The files that git would store as the same blob. A filter need not give back what it took.
    fn unmodified(&mut self, files: &[&ConvertedFile<'_>], live: &Snapshot) -> HashSet<RelPath> {
        let root = self.root;
        let is_as_scanned = |path: &RelPath| {
            let stamp = file_stamp(&path.to_absolute(root));
            let scanned = live.files().get(path).filter(|entry| entry.content != Content::Unreadable);
            scanned.zip(stamp).is_some_and(|(entry, stamp)| entry.stamp == stamp.digest)
        };
        let files: Vec<_> =
            files.iter().filter(|file| self.may_convert(file) && is_as_scanned(&file.blob.path)).collect();
        let ids = self.converter.ids_on_disk(&files.iter().map(|file| file.path).collect::<Vec<_>>());
        let same = files.into_iter().zip(ids).filter(|(file, id)| id.as_ref() == Some(&file.blob.id));
        same.map(|(file, _)| file.blob.path.clone()).filter(is_as_scanned).collect()
    }

    fn checked_out(&mut self, file: &ConvertedFile<'_>) -> Option<Vec<u8>> {
        file.blob.size.filter(|size| *size <= MOST_HASHED_BYTES)?;
        if self.may_convert(file) {
            return self.converter.checked_out(file.path, &file.blob.id);
        }
        let is_plain = matches!(file.conversion, Conversion::None | Conversion::LargeFile);
        let mut content = None;
        self.git.read(is_plain.then_some(file.blob).as_slice(), |_, bytes| content = Some(bytes)).ok()?;
        content
    }

    fn may_convert(&self, file: &ConvertedFile<'_>) -> bool {
        file.conversion == Conversion::BuiltIn
            || (file.conversion == Conversion::Filter && self.filters == Filters::Run)
    }
}
