//! Gives look-ups their way to the engine.

use std::sync::Arc;

use camino::Utf8Path;
use lspsteer_checker::{Ecosystems, Navigator, Unit, async_trait};
use lspsteer_core::{Declaration, Diagnostic, Gap, RelPath, Snapshot, View};
use lspsteer_engine::Client;
use lspsteer_ipc::report::Report;
use lspsteer_lookup::Codebase;
use tokio::time::Instant;

use crate::wire;

pub(crate) struct ClientCodebase(pub(crate) Client);

#[async_trait]
impl Codebase for ClientCodebase {
    fn root(&self) -> &Utf8Path {
        self.0.root()
    }

    fn ecosystems(&self) -> &dyn Ecosystems {
        self.0.ecosystems()
    }

    fn journal(&self) -> &Utf8Path {
        self.0.journal()
    }

    async fn scan(&self) -> anyhow::Result<Arc<Snapshot>> {
        self.0.scan().await
    }

    fn units(&self, snapshot: &Arc<Snapshot>) -> Arc<[Unit]> {
        self.0.units(snapshot)
    }

    fn declarations(&self, snapshot: &Snapshot, path: &RelPath) -> Option<Arc<[Declaration]>> {
        self.0.declarations(snapshot, path)
    }

    fn navigator(
        &self,
        unit: &Unit,
        view: View,
        open: Vec<RelPath>,
        deadline: Instant,
    ) -> Box<dyn Navigator> {
        self.0.navigator(unit, view, open, deadline)
    }

    async fn diagnostics(
        &self,
        unit: &Unit,
        view: View,
        path: &RelPath,
        deadline: Instant,
    ) -> Result<Vec<Diagnostic>, Gap> {
        self.0.diagnostics_of_navigator(unit, view, path, deadline).await
    }

    async fn check_since(&self, before: Arc<Snapshot>, deadline: Instant) -> anyhow::Result<Report> {
        Ok(wire::report(self.0.check_since(before, deadline).await?))
    }
}
