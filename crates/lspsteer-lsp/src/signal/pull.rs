//! Signals that end with the reply to `textDocument/diagnostic`.

use lsp_types::{DocumentDiagnosticParams, DocumentDiagnosticRequest};
use lspsteer_core::{Change, Gap, RelPath};
use serde_json::Value;

use super::{Answer, Answers, Signal, pipelined};
use crate::Session;
use crate::transport::RequestError;

impl Session {
    pub(super) async fn answer_by_pull(&mut self, signal: Signal, files: &[RelPath]) -> Result<Answers, Gap> {
        if self.lacks_pull {
            return self.answer_unconfirmed(files).await;
        }
        if self.habits.pull_needs_open {
            self.documents.open_only(files);
        }
        self.await_load().await?;
        let replies = futures_util::future::join_all(files.iter().map(|file| self.pull(file))).await;
        if replies.iter().any(|reply| reply.as_ref().is_err_and(RequestError::is_method_not_found)) {
            self.lacks_pull = true;
            return self.answer_unconfirmed(files).await;
        }
        let answer = |(file, reply): (&RelPath, Result<Value, RequestError>)| {
            let answer = match signal {
                Signal::PullThenPush => reply.map(|_| self.last_push(file)),
                _ => reply.and_then(items).map(Answer::Sent),
            };
            Ok((file.clone(), self.answer_of(answer)?))
        };
        files.iter().zip(replies).map(answer).collect()
    }

    /// The list in the reply to a pull.
    pub async fn pull_items(&self, file: &RelPath) -> Result<Value, RequestError> {
        self.pull(file).await.and_then(items)
    }

    async fn pull(&self, file: &RelPath) -> Result<Value, RequestError> {
        let params = DocumentDiagnosticParams {
            text_document: self.documents.identifier(file),
            identifier: None,
            previous_result_id: None,
            work_done_progress_params: Default::default(),
            partial_result_params: Default::default(),
        };
        self.connection.call::<DocumentDiagnosticRequest>(params).await
    }

    /// svelteserver 0.18.8 shows importers an edited component up to a second late, unless it is pulled.
    pub async fn pull_changed_files(&self, changes: &[Change]) -> Result<(), Gap> {
        let changed = changes.iter().filter(|change| self.documents.open.contains_key(&change.path));
        let pulls: Vec<_> = changed
            .map(|change| async { self.answer_of(self.pull(&change.path).await.map(Answer::Sent)) })
            .collect();
        pipelined(pulls).await.map(drop)
    }
}

/// The list in a reply. We never name an earlier result, so `unchanged` tells us nothing.
fn items(mut reply: Value) -> Result<Value, RequestError> {
    // scheme-langserver 2.1.8 replies with a bare list.
    if reply.is_array() {
        return Ok(reply);
    }
    reply.get_mut("items").map(Value::take).ok_or(RequestError::Undecodable)
}
