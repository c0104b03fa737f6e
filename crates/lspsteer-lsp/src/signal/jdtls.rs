//! jdtls has no pull, but a command that ends with a file's diagnostics pushed.

use lspsteer_core::{Gap, GapKind, RelPath};
use serde_json::{Value, json};

use super::{Answer, Answers};
use crate::Server;
use crate::transport::RequestError;

impl Server {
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

/// jdtls checks only the syntax of such a file, and says so in a warning.
fn is_off_classpath(sent: &Value) -> bool {
    let mut messages = sent.as_array().into_iter().flatten().filter_map(|item| item["message"].as_str());
    messages.any(|message| message.ends_with("only syntax errors are reported"))
}
