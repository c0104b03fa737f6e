//! What a look-up needs of the engine.

use std::sync::Arc;

use camino::Utf8Path;
use lspsteer_checker::{Ecosystems, Navigator, Unit, async_trait};
use lspsteer_core::{Declaration, Diagnostic, Gap, RelPath, Snapshot, View};
use lspsteer_ipc::report::Report;
use tokio::time::Instant;

#[async_trait]
pub trait Codebase: Send + Sync {
    fn root(&self) -> &Utf8Path;

    fn ecosystems(&self) -> &dyn Ecosystems;

    /// The file for `lspsteer_tree::apply`.
    fn journal(&self) -> &Utf8Path;

    /// The tree now.
    async fn scan(&self) -> anyhow::Result<Arc<Snapshot>>;

    fn units(&self, snapshot: &Arc<Snapshot>) -> Arc<[Unit]>;

    /// Blocks. `None` if no ecosystem can parse the file.
    fn declarations(&self, snapshot: &Snapshot, path: &RelPath) -> Option<Arc<[Declaration]>>;

    /// The unit's navigator, seeing `view` with the files in `open` open. Each question ends by `deadline`, and is
    /// asked again if the server dies under it.
    fn navigator(&self, unit: &Unit, view: View, open: Vec<RelPath>, deadline: Instant)
    -> Box<dyn Navigator>;

    /// What the navigator itself finds wrong in a file. Quick fixes are asked for by these.
    async fn diagnostics(
        &self,
        unit: &Unit,
        view: View,
        path: &RelPath,
        deadline: Instant,
    ) -> Result<Vec<Diagnostic>, Gap>;

    /// What has broken since `before`, as far as can be told by `deadline`.
    async fn check_since(&self, before: Arc<Snapshot>, deadline: Instant) -> anyhow::Result<Report>;
}
