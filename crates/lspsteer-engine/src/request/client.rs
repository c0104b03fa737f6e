//! The engine as one client sees it: through that client's settings and environment.

use std::sync::Arc;

use camino::Utf8Path;
use lspsteer_checker::{Ecosystems, Navigator, Unit};
use lspsteer_config::Settings;
use lspsteer_core::{Declaration, Diagnostic, Gap, Problem, RelPath, Snapshot, View};
use tokio::time::Instant;

use crate::baseline;
use crate::check::Proofs;
use crate::context::Context;
use crate::navigator::UnitNavigator;
use crate::turn::{AgentEvent, AgentReply, Turns};

#[derive(Clone)]
pub struct Client {
    pub(super) context: Context,
    pub(super) proofs: Arc<Proofs>,
    pub(super) turns: Turns,
    pub(super) config_error: Option<Problem>,
    pub(super) untrusted: Option<Problem>,
}

impl Client {
    pub fn root(&self) -> &Utf8Path {
        self.context.root()
    }

    pub fn settings(&self) -> &Settings {
        self.context.settings()
    }

    pub fn ecosystems(&self) -> &dyn Ecosystems {
        &*self.context.project.configurations.ecosystems
    }

    /// The file for `lspsteer_tree::apply`. The next scan puts right an edit that was killed.
    pub fn journal(&self) -> &Utf8Path {
        &self.context.project.disk.journal
    }

    /// Why the settings in force are not all of the user's. Events and `status` work all the same.
    pub fn config_error(&self) -> Option<&Problem> {
        self.config_error.as_ref()
    }

    /// Records an event of an agent's session, and gives what the agent and its user are to be told.
    pub async fn answer_event(&self, event: AgentEvent) -> anyhow::Result<AgentReply> {
        self.turns.answer(&self.context, self.config_error.is_none(), self.config_problems(), event).await
    }

    /// Remembers the tree under a name, for `Since::Turn`.
    pub async fn mark(&self, name: String) -> anyhow::Result<()> {
        let turns = self.turns.clone();
        self.context.blocking(move |context| turns.mark(context, &name)).await
    }

    /// Saves the tree as the baseline of a project without a commit, and says what that means.
    pub async fn save_baseline(&self) -> anyhow::Result<String> {
        self.context.blocking(baseline::save).await
    }

    /// The tree now: it holds every write that finished before this call.
    pub async fn scan(&self) -> anyhow::Result<Arc<Snapshot>> {
        self.context.scan().await
    }

    pub fn units(&self, snapshot: &Arc<Snapshot>) -> Arc<[Unit]> {
        self.context.units(snapshot)
    }

    /// Blocks. `None` if no ecosystem can parse the file.
    pub fn declarations(&self, snapshot: &Snapshot, path: &RelPath) -> Option<Arc<[Declaration]>> {
        self.context.configuration.declarations(snapshot, path)
    }

    /// The unit's navigator, seeing `view` with the files in `open` open. Each question ends by `deadline`.
    pub fn navigator(
        &self,
        unit: &Unit,
        view: View,
        open: Vec<RelPath>,
        deadline: Instant,
    ) -> Box<dyn Navigator> {
        Box::new(UnitNavigator::new(&self.context, unit, view, open, deadline))
    }

    /// What the unit's navigator itself finds wrong in a file.
    pub async fn diagnostics_of_navigator(
        &self,
        unit: &Unit,
        view: View,
        path: &RelPath,
        deadline: Instant,
    ) -> Result<Vec<Diagnostic>, Gap> {
        let (navigator, file) =
            (UnitNavigator::new(&self.context, unit, view, Vec::new(), deadline), path.clone());
        let report = navigator.run(move |checker, view| {
            let files = [file.clone()];
            Box::pin(async move { checker.observe(view, &files).await })
        });
        Ok(report
            .await?
            .files
            .get(path)
            .map(|observation| observation.diagnostics().to_vec())
            .unwrap_or_default())
    }

    pub(super) fn config_problems(&self) -> Vec<String> {
        let sentence = |problem: &Problem| match &problem.hint {
            Some(hint) => format!("{}. Hint: {hint}", problem.message),
            None => format!("{}.", problem.message),
        };
        self.config_error.iter().chain(&self.untrusted).map(sentence).collect()
    }
}
