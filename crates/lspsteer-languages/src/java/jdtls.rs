//! jdtls has no pull, but a command that ends with a file's diagnostics pushed.

use std::sync::Arc;

use camino::Utf8PathBuf;
use lspsteer_checker::{Checker, Inputs, async_trait};
use lspsteer_core::{Gap, GapKind, RelPath};
use lspsteer_lsp::{Answer, Answers, BATCH, RequestError, State};
use serde_json::{Value, json};

use super::maven::NewFolders;
use super::plan::Setup;
use crate::discover::Values;
use crate::server::{Backend, Server, Start, Starter};

#[derive(Clone)]
pub(super) struct Jdtls {
    pub(super) setup: Arc<Setup>,
    pub(super) gradle_home: Option<Utf8PathBuf>,
}

impl Starter for Jdtls {
    fn values(&self) -> Values {
        let source_roots: Vec<_> = self.setup.source_roots.iter().map(ToString::to_string).collect();
        vec![("gradle_home", json!(self.gradle_home)), ("source_roots", json!(source_roots))]
    }

    fn start(&self, start: Start<'_>) -> std::io::Result<Box<dyn Checker>> {
        let new_folders = NewFolders::before_import(&start.workspace.root, &self.setup.maven_modules);
        let mut server = start.spawn(self.clone())?;
        server.session.load =
            Some(Box::new(move |state| import_outcome(state).inspect(|_| new_folders.remove())));
        Ok(server)
    }
}

#[async_trait]
impl Backend for Server<Jdtls> {
    async fn answer(&mut self, sources: &[RelPath], configs: &[RelPath]) -> Result<Answers, Gap> {
        if self.profile.signal.is_some() {
            return self.answer_with_silent_configs(sources, configs).await;
        }
        let mut answers = Answers::new();
        for batch in sources.chunks(BATCH) {
            answers.extend(self.answer_by_refresh(batch).await?);
        }
        Ok(answers)
    }

    fn inputs(&self) -> Option<Inputs> {
        self.watched_inputs()
    }

    /// jdtls 1.57 shows other files an edited one only once it has checked that one, which it puts off.
    async fn catch_up(&mut self) -> Result<(), Gap> {
        if self.profile.signal.is_some() {
            return Ok(());
        }
        for change in
            self.unsettled.iter().filter(|change| self.session.documents.open.contains_key(&change.path))
        {
            self.session.await_load().await?;
            self.session.answer_of(self.refresh(&change.path).await.map(Answer::Sent))?;
        }
        Ok(())
    }
}

impl Server<Jdtls> {
    async fn refresh(&self, file: &RelPath) -> Result<Value, RequestError> {
        let arguments = vec![self.session.uri(file).into(), "thisFile".into(), false.into()];
        self.session.execute_command("java.project.refreshDiagnostics", arguments).await
    }

    /// jdtls pushes an open file's diagnostics before it replies to this command.
    async fn answer_by_refresh(&mut self, files: &[RelPath]) -> Result<Answers, Gap> {
        self.session.documents.open_only(files);
        self.session.await_load().await?;
        if self.has_broken_build() {
            return Ok(files.iter().map(|file| (file.clone(), Answer::Missing(self.import_gap()))).collect());
        }
        let mut answers = Answers::new();
        for file in files {
            let before = self.session.connection.state().push_count;
            let reply = self.refresh(file).await;
            let answer = reply.map(|_| match self.session.push_after(file, before) {
                Some(sent) if is_off_classpath(&sent) => Answer::Missing(Gap::new(
                    GapKind::Setup,
                    format!("{} has these files on no project's classpath", self.profile.name),
                    "put them in a source folder of the build, and make sure that the build works offline",
                )),
                Some(sent) => Answer::Sent(sent),
                // A Maven module without its compiler plugin is imported, but not as a Java project.
                None if !self.state.setup.maven_modules.is_empty() => Answer::Missing(self.import_gap()),
                None => Answer::Missing(
                    self.session.connection.failure("gave no diagnostics when it was asked for them"),
                ),
            });
            answers.insert(file.clone(), self.session.answer_of(answer)?);
        }
        Ok(answers)
    }

    /// jdtls goes on without a library that it lacks, so it would blame right uses of it and miss wrong ones.
    /// It sends this status before it is ready, if a build file or a classpath has an error.
    fn has_broken_build(&self) -> bool {
        let setup = &self.state.setup;
        let state = self.session.connection.state();
        let status = state.statuses.get("language/status/ProjectStatus");
        (setup.gradle_build.is_some() || !setup.maven_modules.is_empty())
            && status.is_some_and(|status| status["message"] == "WARNING")
    }

    fn import_gap(&self) -> Gap {
        let build = match self.state.setup.gradle_build {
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

/// `None` while the import goes on.
fn import_outcome(state: &State) -> Option<Result<(), String>> {
    match state.statuses.get("language/status/Error") {
        Some(status) => Some(Err(status["message"].as_str().unwrap_or_default().to_owned())),
        None => state.statuses.contains_key("language/status/ServiceReady").then_some(Ok(())),
    }
}
