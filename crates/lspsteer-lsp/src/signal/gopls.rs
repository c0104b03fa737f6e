//! gopls answers pulls for sources. For `go.mod` it only pushes, before it replies to a command.

use std::sync::LazyLock;

use lspsteer_core::{Gap, GapKind, RelPath};
use serde_json::{Value, json};

use super::go_scope::{imported_sources, is_matched};
use super::{Answer, Answers, all_missing, all_outside, pipelined, pull};
use crate::Server;
use crate::transport::RequestError;

const LOAD_FAILURE: &str = "Error loading workspace";

impl Server {
    pub(super) async fn answer_gopls(
        &mut self,
        sources: &[RelPath],
        configs: &[RelPath],
    ) -> Result<Answers, Gap> {
        match self.diagnose_workspace(sources).await {
            Err(RequestError::Closed(gap)) => return Err(gap),
            Err(error) => return Ok(all_missing(sources.iter().chain(configs), &self.gap(error))),
            Ok(()) => {}
        }
        let imported = LazyLock::new(|| imported_sources(&self.unit, &self.documents.view));
        let (covered, uncovered): (Vec<_>, Vec<_>) =
            sources.iter().partition(|file| is_matched(&self.unit, file) || imported.contains(*file));
        let mut answers = all_outside(uncovered);
        answers.extend(configs.iter().map(|config| (config.clone(), self.last_push(config))));
        if let Some(gap) = self.failed_go_load() {
            answers.extend(all_missing(covered, &gap));
        } else {
            let pulls = covered.into_iter().map(|source| self.answer_go_source(source)).collect();
            answers.extend(pipelined(pulls).await?);
        }
        Ok(answers)
    }

    /// The file that is named only chooses the workspace. With a `go.mod` instead, gopls 0.20 diagnoses nothing.
    async fn diagnose_workspace(&self, sources: &[RelPath]) -> Result<(), RequestError> {
        let file = self.unit.files.iter().chain(sources).find(|file| {
            self.unit.is_source(file)
                && self.documents.view.disk.contains(file)
                && is_matched(&self.unit, file)
        });
        let files = Vec::from_iter(file.map(|file| self.uri(file)));
        let command = json!({"command": "gopls.diagnose_files", "arguments": [{"Files": files}]});
        self.request("workspace/executeCommand", command).await.map(drop)
    }

    /// After a failed load, gopls gives empty lists all the same.
    fn failed_go_load(&self) -> Option<Gap> {
        let state = self.connection.state();
        let failure = state.progress.values().find(|progress| progress.title == LOAD_FAILURE)?;
        Some(self.load_gap(&failure.message))
    }

    async fn answer_go_source(&self, file: &RelPath) -> Result<(RelPath, Answer), Gap> {
        let answer = match self.pull(file).await {
            Err(RequestError::Refused { message, .. }) if message.contains("no package metadata") => {
                Ok(self.answer_unloaded(file))
            }
            // An empty list can come as null.
            reply => reply
                .and_then(pull::items)
                .map(|items| Answer::Sent(if items == Value::Null { json!([]) } else { items })),
        };
        Ok((file.clone(), self.answer_of(answer)?))
    }

    /// A file is in no package if a build constraint leaves it out, but also after a failed load.
    fn answer_unloaded(&self, file: &RelPath) -> Answer {
        let has_errors = |config| {
            self.push_after(config, 0).is_some_and(|sent| {
                sent.as_array().is_none_or(|items| items.iter().any(|item| item["severity"] == 1))
            })
        };
        if self.unit.subproject.configs.iter().any(has_errors) {
            let reason = format!(
                "an error in go.mod or go.work keeps {} from loading the packages",
                self.profile.name
            );
            return Answer::Missing(Gap::new(GapKind::Masked, reason, "correct that file"));
        }
        let text = self.documents.view.text(file).map_or("", |text| text);
        let has_platform_name = file.file_name().trim_end_matches("_test.go").contains('_');
        let is_constrained =
            ["//go:build", "// +build", "import \"C\""].iter().any(|sign| text.contains(sign));
        if text.contains("package ") && (has_platform_name || is_constrained) {
            return Answer::Outside;
        }
        let reason = format!("{} finds these files in no package", self.profile.name);
        let gap = Gap::new(GapKind::Setup, reason, "run `go vet ./...` to see why");
        Answer::Unconfirmed(self.push_after(file, 0).unwrap_or_else(|| json!([])), gap)
    }
}
