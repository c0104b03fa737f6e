//! Tells from a file's metadata that it has not been written, without reading it.

use std::time::SystemTime;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileStamp {
    /// Of the size, the inode, and the times of the last write and the last change. One build always gives the same.
    pub digest: u64,
    /// Of the size and the time of the last write, which a hard link or a `chmod` leaves alone.
    pub content_digest: u64,
    /// Differs after the file is replaced.
    pub inode: u64,
    pub size: u64,
    pub is_folder: bool,
    /// It is a regular file, and no pipe or device.
    pub is_file: bool,
    /// The last change to the file or its metadata, which on Linux and macOS no program can set back.
    pub changed: SystemTime,
}
