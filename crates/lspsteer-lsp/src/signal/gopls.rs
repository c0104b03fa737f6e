//! gopls diagnoses the whole workspace on one command, and pushes before it replies.

use lspsteer_core::{Gap, RelPath};
use serde_json::json;

use super::{Answer, Answers, all_missing, pipelined};
use crate::Server;
use crate::transport::RequestError;

const LOAD_FAILURE: &str = "Error loading workspace";

impl Server {
    pub(super) async fn answer_gopls(
        &mut self,
        sources: &[RelPath],
        configs: &[RelPath],
    ) -> Result<Answers, Gap> {
        // The files only choose the workspace. A source for another platform would choose one of its own.
        let manifests: Vec<_> = self.unit.subproject.configs.iter().map(|config| self.uri(config)).collect();
        let command = json!({"command": "gopls.diagnose_files", "arguments": [{"Files": manifests}]});
        match self.request("workspace/executeCommand", command).await {
            Err(RequestError::Closed(gap)) => return Err(gap),
            Err(error) => return Ok(all_missing(sources.iter().chain(configs), &self.gap(error))),
            Ok(_) => {}
        }
        let mut answers: Answers =
            configs.iter().map(|config| (config.clone(), self.last_push(config))).collect();
        let failure =
            self.connection.state().progress.values().find(|(title, _)| title == LOAD_FAILURE).cloned();
        match failure {
            // It pushes empty lists all the same.
            Some((_, message)) => answers.extend(all_missing(sources, &self.load_gap(&message))),
            None => answers.extend(
                pipelined(sources.iter().map(|source| self.answer_go_source(source)).collect()).await?,
            ),
        }
        Ok(answers)
    }

    async fn answer_go_source(&self, file: &RelPath) -> Result<(RelPath, Answer), Gap> {
        let answer = match self.pull(file).await {
            Err(RequestError::Refused { message, .. }) if message.contains("no package metadata") => {
                Ok(Answer::Outside)
            }
            reply => reply.map(|_| self.last_push(file)),
        };
        Ok((file.clone(), self.answer_of(answer)?))
    }
}
