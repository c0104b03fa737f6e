//! Decides how much of a file to keep, and makes its entry, from the disk or from a git blob.

use std::io::ErrorKind;
use std::sync::Arc;

use camino::Utf8Path;
use lspsteer_core::{Content, ContentHash, Entry, RelPath, Snapshot};
use lspsteer_os::FileStamp;

use crate::encoding::{decode, is_binary};
use crate::root::PROJECT_MARKERS;
use crate::tool_folders::AllToolFolders;

/// Files that no checker reads as text, and that can be huge. They are known by their size alone.
const ASSETS: &[&str] = &[
    "7z",
    "a",
    "avi",
    "avif",
    "bin",
    "bmp",
    "bz2",
    "ckpt",
    "db",
    "dll",
    "dylib",
    "eot",
    "exe",
    "flac",
    "gif",
    "gz",
    "h5",
    "ico",
    "jpeg",
    "jpg",
    "mkv",
    "mov",
    "mp3",
    "mp4",
    "npy",
    "npz",
    "o",
    "ogg",
    "onnx",
    "otf",
    "parquet",
    "pdf",
    "png",
    "psd",
    "pt",
    "pyc",
    "safetensors",
    "so",
    "sqlite",
    "tar",
    "tgz",
    "tif",
    "tiff",
    "ttf",
    "wasm",
    "wav",
    "webm",
    "webp",
    "whl",
    "woff",
    "woff2",
    "xz",
    "zip",
    "zst",
];

/// A source over the size limit is still hashed up to this size, to tell whether it changed.
pub(crate) const MOST_HASHED_BYTES: u64 = 256 << 20;

/// Smaller data may be a config by another name, which a plan has to read.
const LARGE_DATA_BYTES: usize = 16 << 10;

/// Which files the checkers read, and the limits of a scan.
#[derive(Clone)]
pub struct Interest {
    pub reads: Arc<dyn Fn(&RelPath) -> bool + Send + Sync>,
    /// Like `reads`, for files that git ignores.
    pub reads_ignored: Arc<dyn Fn(&RelPath) -> bool + Send + Sync>,
    /// Of these, a large one is kept only if `Scanner::keep_data` asks for it.
    pub is_data: Arc<dyn Fn(&RelPath) -> bool + Send + Sync>,
    pub tool_folders: AllToolFolders,
    pub file_bytes: u64,
    pub files: usize,
}

impl Interest {
    pub(crate) fn keeps_text(&self, path: &RelPath) -> bool {
        (self.reads)(path) || (self.reads_ignored)(path)
    }

    /// `entry` without its text, if that is large data.
    pub(crate) fn without_data(&self, path: &RelPath, entry: &Entry) -> Option<Entry> {
        (entry.bytes()?.len() > LARGE_DATA_BYTES && (self.is_data)(path)).then(|| Entry {
            content: Content::Unread,
            encoded: None,
            ..entry.clone()
        })
    }

    /// Whether a file of this size is worth reading at all.
    pub(crate) fn hashes(&self, path: &RelPath, size: u64) -> bool {
        if (self.reads)(path) {
            return size <= MOST_HASHED_BYTES.max(self.file_bytes);
        }
        size <= self.file_bytes && !ASSETS.contains(&path.extension())
    }

    /// `snapshot` with the second paths that its links to folders give. A linked folder is no second project.
    pub(crate) fn with_linked_files(&self, snapshot: &Arc<Snapshot>) -> Arc<Snapshot> {
        let linked =
            snapshot.linked_files(|path| (self.reads)(path) && !PROJECT_MARKERS.contains(&path.file_name()));
        if linked.is_empty() {
            return snapshot.clone();
        }
        Arc::new(snapshot.with(linked.into_iter().take(self.files).map(|(path, entry)| (path, Some(entry)))))
    }

    pub(crate) fn entry_of_size(&self, path: &RelPath, size: u64) -> Entry {
        let content = if (self.reads)(path) { Content::TooLarge } else { Content::Unread };
        entry(ContentHash::of(format!("\0size {size}").as_bytes()), content)
    }

    pub(crate) fn entry_of_bytes(&self, path: &RelPath, bytes: Vec<u8>) -> Entry {
        let size = bytes.len() as u64;
        if !self.hashes(path, size) {
            return self.entry_of_size(path, size);
        }
        let hash = ContentHash::of(&bytes);
        if !self.keeps_text(path) {
            return entry(hash, Content::Unread);
        } else if size > self.file_bytes {
            return entry(hash, Content::TooLarge);
        }
        match kept_entry(hash, bytes) {
            Entry { content: Content::Text(text), encoded: Some(_), .. } if is_binary(&text) => {
                entry(hash, Content::NotUtf8)
            }
            kept => kept,
        }
    }

    /// The entry of the file at `path`, whose stamp follows links. `None` if it is gone or is no file.
    pub(crate) fn read(&self, root: &Utf8Path, path: &RelPath, stamp: Option<FileStamp>) -> Option<Entry> {
        let file = path.to_absolute(root);
        let stamp = stamp.filter(|stamp| stamp.is_file);
        // A checker follows a link to a source file, so that counts as the file.
        if !(stamp.is_some() && self.keeps_text(path)) {
            match file.read_link_utf8() {
                Ok(target) => return Some(link_entry(&lspsteer_os::with_slashes(target.as_str()))),
                Err(error) if error.kind() == ErrorKind::PermissionDenied => return Some(unknown_entry()),
                Err(_) => {}
            }
        }
        let stamp = stamp?;
        let found = if self.hashes(path, stamp.size) {
            match std::fs::read(&file) {
                Ok(bytes) => self.entry_of_bytes(path, bytes),
                Err(error) if error.kind() == ErrorKind::NotFound => return None,
                Err(_) => entry(
                    ContentHash::of(format!("\0unreadable {}", stamp.digest).as_bytes()),
                    Content::Unreadable,
                ),
            }
        } else {
            self.entry_of_size(path, stamp.size)
        };
        Some(Entry { stamp: stamp.digest, ..found })
    }
}

/// An entry that holds `bytes`, whatever they are.
pub(crate) fn kept_entry(hash: ContentHash, bytes: Vec<u8>) -> Entry {
    match String::from_utf8(bytes) {
        Ok(text) => entry(hash, Content::Text(text.into())),
        Err(error) => {
            let text = Content::Text(decode(error.as_bytes()).into());
            Entry { encoded: Some(error.into_bytes().into()), ..entry(hash, text) }
        }
    }
}

/// For a file of which not even a stamp can be had.
pub(crate) fn unknown_entry() -> Entry {
    entry(ContentHash::default(), Content::Unreadable)
}

pub(crate) fn link_entry(target: &str) -> Entry {
    entry(ContentHash::of(target.as_bytes()), Content::Link(target.into()))
}

pub(crate) fn entry(hash: ContentHash, content: Content) -> Entry {
    Entry { hash, content, encoded: None, is_generated: false, stamp: 0 }
}
