//! Decides when an unchanged stamp proves that a file has not been written.

use std::time::Duration;

use lspsteer_os::FileStamp;

/// Two writes can share a timestamp, on some file systems for this long.
const UNSETTLED: Duration = Duration::from_millis(2_100);

/// A stamp, and whether it was old enough when taken for a later write to alter it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seen {
    pub(crate) stamp: Option<FileStamp>,
    is_settled: bool,
}

impl Seen {
    /// Take it before reading the file, so that a write in between shows next time.
    pub(crate) fn new(stamp: Option<FileStamp>) -> Self {
        let is_old = |stamp: FileStamp| stamp.changed.elapsed().is_ok_and(|age| age > UNSETTLED);
        Self { stamp, is_settled: stamp.is_none_or(is_old) }
    }

    pub(crate) fn still_holds(&self, stamp: Option<FileStamp>) -> bool {
        self.is_settled && self.stamp == stamp
    }
}
