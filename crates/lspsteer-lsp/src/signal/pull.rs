//! Signals that end with the reply to `textDocument/diagnostic`.

use lspsteer_core::{Gap, RelPath};
use serde_json::{Value, json};

use super::{Answer, Answers, pipelined};
use crate::Server;
use crate::catalog::Signal;
use crate::transport::RequestError;

/// Each new version makes pyright drop every type that it has inferred. Past this many files since a
/// change, the rest get theirs together, so that a sweep pays for that once and not for each batch.
const MOST_RENEWED_SINGLY: usize = 32;

impl Server {
    pub(super) async fn answer_by_pull(&mut self, files: &[RelPath]) -> Result<Answers, Gap> {
        if self.memory.lacks_pull {
            return self.answer_unconfirmed(files).await;
        }
        if self.profile.pull_needs_open {
            self.documents.open_only(files);
        }
        self.await_load().await?;
        let replies = futures_util::future::join_all(files.iter().map(|file| self.pull(file))).await;
        if replies.iter().any(|reply| reply.as_ref().is_err_and(RequestError::is_method_not_found)) {
            self.memory.lacks_pull = true;
            return self.answer_unconfirmed(files).await;
        }
        let answer = |(file, reply): (&RelPath, Result<Value, RequestError>)| {
            let answer = match self.profile.signal {
                Signal::PullThenPush => reply.map(|_| self.last_push(file)),
                _ => reply.and_then(items).map(Answer::Sent),
            };
            Ok((file.clone(), self.answer_of(answer)?))
        };
        files.iter().zip(replies).map(answer).collect()
    }

    /// Pyright 1.1.414 collects errors in a file whenever it evaluates code there, as for a hover, and reports
    /// them after a change elsewhere has fixed them. A new version clears them, but costs a new check, so a
    /// file that had no errors gets one only if it now has some.
    pub(super) async fn answer_by_fresh_pull(&mut self, files: &[RelPath]) -> Result<Answers, Gap> {
        let suspects: Vec<_> =
            files.iter().filter(|file| !self.memory.spotless.contains(*file)).cloned().collect();
        let is_sweep = self.memory.renewed.as_ref().is_some_and(|renewed| {
            renewed.len() >= MOST_RENEWED_SINGLY && suspects.iter().any(|file| !renewed.contains(file))
        });
        self.clear_stale_errors(if is_sweep { self.every_suspect(suspects) } else { suspects });
        let mut answers = self.answer_by_pull(files).await?;
        let is_spotless =
            |answer: &Answer| matches!(answer, Answer::Sent(Value::Array(items)) if items.is_empty());
        let spotted = answers.iter().filter(|(_, answer)| !is_spotless(answer)).map(|(file, _)| file.clone());
        let doubtful = self.clear_stale_errors(spotted.collect());
        if !doubtful.is_empty() {
            answers.extend(self.answer_by_pull(&doubtful).await?);
        }
        self.memory.spotless.extend(files.iter().cloned());
        for (file, _) in answers.iter().filter(|(_, answer)| !is_spotless(answer)) {
            self.memory.spotless.remove(file);
        }
        Ok(answers)
    }

    /// `suspects`, and every other file that a sweep would go on to renew.
    fn every_suspect(&self, suspects: Vec<RelPath>) -> Vec<RelPath> {
        let is_suspect = |file: &&RelPath| {
            self.unit.is_source(file)
                && !self.memory.spotless.contains(*file)
                && self.memory.python_scope.as_ref().is_some_and(|scope| scope.reports(file))
        };
        self.documents.view.disk.files().keys().filter(is_suspect).cloned().chain(suspects).collect()
    }

    /// Gives a new version to those of the files that have had none since the latest change, and names them.
    fn clear_stale_errors(&mut self, mut files: Vec<RelPath>) -> Vec<RelPath> {
        files.retain(|file| self.memory.renewed.as_mut().is_some_and(|renewed| renewed.insert(file.clone())));
        for file in &files {
            self.documents.open(file);
            self.documents.touch(file);
        }
        files
    }

    pub(super) async fn pull(&self, file: &RelPath) -> Result<Value, RequestError> {
        self.request("textDocument/diagnostic", json!({"textDocument": {"uri": self.uri(file)}})).await
    }

    /// svelteserver 0.18.8 shows importers an edited component up to a second late, unless it is pulled.
    pub(super) async fn pull_changed_files(&self) -> Result<(), Gap> {
        let changed =
            self.memory.unsettled.iter().filter(|change| self.documents.open.contains_key(&change.path));
        let pulls: Vec<_> = changed
            .map(|change| async { self.answer_of(self.pull(&change.path).await.map(Answer::Sent)) })
            .collect();
        pipelined(pulls).await.map(drop)
    }
}

/// The list in a reply. We never name an earlier result, so `unchanged` tells us nothing.
pub(super) fn items(mut reply: Value) -> Result<Value, RequestError> {
    // scheme-langserver 2.1.8 replies with a bare list.
    if reply.is_array() {
        return Ok(reply);
    }
    reply.get_mut("items").map(Value::take).ok_or(RequestError::Undecodable)
}
