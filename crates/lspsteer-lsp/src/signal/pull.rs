//! Signals that end with the reply to a request.

use lspsteer_core::{Gap, GapKind, RelPath};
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

    /// jdtls 1.57 shows other files an edited one only once it has checked that one, which it puts off.
    pub(super) async fn refresh_changed_files(&self) -> Result<(), Gap> {
        for change in
            self.memory.unsettled.iter().filter(|change| self.documents.open.contains_key(&change.path))
        {
            self.await_load().await?;
            self.answer_of(self.refresh(&change.path).await.map(Answer::Sent))?;
        }
        Ok(())
    }

    async fn refresh(&self, file: &RelPath) -> Result<Value, RequestError> {
        let arguments = json!([self.uri(file), "thisFile", false]);
        let command = json!({"command": "java.project.refreshDiagnostics", "arguments": arguments});
        self.request("workspace/executeCommand", command).await
    }

    /// jdtls pushes an open file's diagnostics before it replies to this command.
    pub(super) async fn answer_by_refresh(&mut self, files: &[RelPath]) -> Result<Answers, Gap> {
        self.documents.open_only(files);
        self.await_load().await?;
        if self.has_broken_build() {
            return Ok(files.iter().map(|file| (file.clone(), Answer::Missing(self.import_gap()))).collect());
        }
        let mut answers = Answers::new();
        for file in files {
            let before = self.connection.state().push_count;
            let reply = self.refresh(file).await;
            let answer = reply.map(|_| match self.push_after(file, before) {
                Some(sent) if is_off_classpath(&sent) => Answer::Missing(Gap::new(
                    GapKind::Setup,
                    format!("{} has these files on no project's classpath", self.profile.name),
                    "put them in a source folder of the build, and make sure that the build works offline",
                )),
                Some(sent) => Answer::Sent(sent),
                // A Maven module without its compiler plugin is imported, but not as a Java project.
                None if !self.unit.subproject.maven_modules.is_empty() => Answer::Missing(self.import_gap()),
                None => {
                    Answer::Missing(self.connection.failure("gave no diagnostics when it was asked for them"))
                }
            });
            answers.insert(file.clone(), self.answer_of(answer)?);
        }
        Ok(answers)
    }

    /// jdtls goes on without a library that it lacks, so it would blame right uses of it and miss wrong ones.
    /// It sends this status before it is ready, if a build file or a classpath has an error.
    fn has_broken_build(&self) -> bool {
        let subproject = &self.unit.subproject;
        let state = self.connection.state();
        let status = state.statuses.get("language/status/ProjectStatus");
        (subproject.gradle_build.is_some() || !subproject.maven_modules.is_empty())
            && status.is_some_and(|status| status["message"] == "WARNING")
    }

    fn import_gap(&self) -> Gap {
        let build = match self.unit.subproject.gradle_build {
            Some(_) => "gradle testClasses",
            None => "mvn test-compile",
        };
        Gap::new(
            GapKind::Setup,
            format!("{} could not import the build offline", self.profile.name),
            format!(
                "run `{build}` to fetch its libraries and plugins, then `lspsteer restart`; \
                 `lspsteer report` saves the server's errors"
            ),
        )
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

/// jdtls checks only the syntax of such a file, and says so in a warning.
fn is_off_classpath(sent: &Value) -> bool {
    let mut messages = sent.as_array().into_iter().flatten().filter_map(|item| item["message"].as_str());
    messages.any(|message| message.ends_with("only syntax errors are reported"))
}
