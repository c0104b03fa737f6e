//! gopls answers pulls for sources. For `go.mod` it only pushes, before it replies to a command.

use std::sync::{Arc, LazyLock};

use lspsteer_checker::{Checker, async_trait};
use lspsteer_core::{Gap, GapKind, RelPath};
use lspsteer_lsp::{Answer, Answers, RequestError, all_missing, all_outside, pipelined};
use serde_json::{Value, json};

use super::scope::{imported_sources, is_matched};
use crate::server::{Backend, Server, Start, Starter};

const LOAD_FAILURE: &str = "Error loading workspace";

#[derive(Clone)]
pub(super) struct Gopls {
    /// The unit's files when the server was found.
    pub(super) files: Arc<[RelPath]>,
}

impl Starter for Gopls {
    fn start(&self, start: Start<'_>) -> std::io::Result<Box<dyn Checker>> {
        Ok(start.spawn(self.clone())?)
    }
}

#[async_trait]
impl Backend for Server<Gopls> {
    async fn answer(&mut self, sources: &[RelPath], configs: &[RelPath]) -> Result<Answers, Gap> {
        match self.diagnose_workspace(sources).await {
            Err(RequestError::Closed(gap)) => return Err(gap),
            Err(error) => return Ok(all_missing(sources.iter().chain(configs), &self.session.gap(error))),
            Ok(()) => {}
        }
        let imported = LazyLock::new(|| imported_sources(&self.layout, &self.session.documents.view));
        let (covered, uncovered): (Vec<_>, Vec<_>) =
            sources.iter().partition(|file| is_matched(&self.layout, file) || imported.contains(*file));
        let mut answers = all_outside(uncovered);
        answers.extend(configs.iter().map(|config| (config.clone(), self.session.last_push(config))));
        if let Some(gap) = self.failed_go_load() {
            answers.extend(all_missing(covered, &gap));
        } else {
            let pulls = covered.into_iter().map(|source| self.answer_go_source(source)).collect();
            answers.extend(pipelined(pulls).await?);
        }
        Ok(answers)
    }
}

impl Server<Gopls> {
    /// The file that is named only chooses the workspace. With a `go.mod` instead, gopls 0.20 diagnoses nothing.
    async fn diagnose_workspace(&self, sources: &[RelPath]) -> Result<(), RequestError> {
        let file = self.state.files.iter().chain(sources).find(|file| {
            self.layout.is_source(file)
                && self.session.documents.view.disk.contains(file)
                && is_matched(&self.layout, file)
        });
        let files = Vec::from_iter(file.map(|file| self.session.uri(file)));
        self.session.execute_command("gopls.diagnose_files", vec![json!({"Files": files})]).await.map(drop)
    }

    /// After a failed load, gopls gives empty lists all the same.
    fn failed_go_load(&self) -> Option<Gap> {
        let state = self.session.connection.state();
        let failure = state.progress.values().find(|progress| progress.title == LOAD_FAILURE)?;
        Some(self.session.load_gap(&failure.message))
    }

    async fn answer_go_source(&self, file: &RelPath) -> Result<(RelPath, Answer), Gap> {
        let answer = match self.session.pull_items(file).await {
            Err(RequestError::Refused { message, .. }) if message.contains("no package metadata") => {
                Ok(self.answer_unloaded(file))
            }
            // An empty list can come as null.
            reply => reply.map(|items| Answer::Sent(if items == Value::Null { json!([]) } else { items })),
        };
        Ok((file.clone(), self.session.answer_of(answer)?))
    }

    /// A file is in no package if a build constraint leaves it out, but also after a failed load.
    fn answer_unloaded(&self, file: &RelPath) -> Answer {
        let has_errors = |config| {
            self.session.push_after(config, 0).is_some_and(|sent| {
                sent.as_array().is_none_or(|items| items.iter().any(|item| item["severity"] == 1))
            })
        };
        if self.layout.configs.iter().any(has_errors) {
            let reason = format!(
                "an error in go.mod or go.work keeps {} from loading the packages",
                self.profile.name
            );
            return Answer::Missing(Gap::new(GapKind::Masked, reason, "correct that file"));
        }
        let text = self.session.documents.view.text(file).map_or("", |text| text);
        let has_platform_name = file.file_name().trim_end_matches("_test.go").contains('_');
        let is_constrained =
            ["//go:build", "// +build", "import \"C\""].iter().any(|sign| text.contains(sign));
        if text.contains("package ") && (has_platform_name || is_constrained) {
            return Answer::Outside;
        }
        let reason = format!("{} finds these files in no package", self.profile.name);
        let gap = Gap::new(GapKind::Setup, reason, "run `go vet ./...` to see why");
        Answer::Unconfirmed(self.session.push_after(file, 0).unwrap_or_else(|| json!([])), gap)
    }
}
