//! `cargo check` as a checker. It reads the disk, and its exit is the completion signal.

use camino::Utf8Path;
use lspsteer_core::{Gap, Observation, RelPath, Snapshot};
use lspsteer_process::Command;

/// One run over one Cargo workspace.
pub struct CargoCheck<'a> {
    /// The `cargo` program, any leading arguments, and its environment. Its `folder` is ignored.
    pub cargo: &'a Command,
    /// The project, or a shadow of it. It holds `snapshot`.
    pub root: &'a Utf8Path,
    pub snapshot: &'a Snapshot,
    /// The workspace's folder.
    pub folder: &'a RelPath,
    /// A private folder for this workspace and root, kept between runs: the target folder goes here.
    pub private: &'a Utf8Path,
    /// Every source and manifest of the workspace.
    pub files: &'a [RelPath],
}

impl CargoCheck<'_> {
    /// Gives an observation for each of `files`. Dropping the future ends cargo.
    pub async fn observe(
        &self,
        _on_spawn: impl FnMut(u32) + Send,
    ) -> Result<Vec<(RelPath, Observation)>, Gap> {
        todo!()
    }
}
