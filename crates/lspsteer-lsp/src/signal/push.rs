//! Signals that end with a push, and servers that have no signal at all.

use std::time::Duration;

use lspsteer_core::{Gap, GapKind, RelPath};
use serde_json::{Value, json};

use super::{Answer, Answers};
use crate::Session;
use crate::transport::{RequestError, State};

/// How long a server without a signal is given to say anything. What it says never proves a file clean.
const PATIENCE: Duration = Duration::from_secs(10);

impl Session {
    /// Gives each file a new version, since a version names only that file's text, and waits for its push.
    pub(super) async fn answer_by_version(&mut self, files: &[RelPath]) -> Result<Answers, Gap> {
        self.renew(files);
        self.await_versions(files).await
    }

    /// Waits for the push that carries each open file's version.
    pub async fn await_versions(&self, files: &[RelPath]) -> Result<Answers, Gap> {
        let mut answers = Answers::new();
        for file in files {
            let (path, version) = (file.to_absolute(&self.root), self.version_of(file));
            let pushed = |state: &State| {
                let push = state
                    .pushes
                    .get(&path)
                    .filter(|push| push.version.is_some() && push.version == version)?;
                Some(push.diagnostics.clone())
            };
            answers.insert(file.clone(), Answer::Sent(self.connection.wait_for(pushed).await?));
            self.connection.mark_heard();
        }
        Ok(answers)
    }

    /// Takes the first push that follows a change, for what it is worth.
    pub(super) async fn answer_unconfirmed(&mut self, files: &[RelPath]) -> Result<Answers, Gap> {
        let before = self.connection.state().push_count;
        self.renew(files);
        let name = &self.habits.name;
        let gap = Gap::new(
            GapKind::Unprovable,
            format!("{name} does not say when its answer is final"),
            "confirm with the project's own checker or tests",
        );
        let mut deadline = tokio::time::Instant::now() + PATIENCE;
        let mut answers = Answers::new();
        for file in files {
            let (path, version) = (file.to_absolute(&self.root), self.version_of(file));
            let pushed = |state: &State| {
                let push = state.pushes.get(&path).filter(|push| push.number > before)?;
                (push.version.is_none() || push.version == version).then(|| push.diagnostics.clone())
            };
            let answer = match tokio::time::timeout_at(deadline, self.connection.wait_for(pushed)).await {
                Ok(sent) => {
                    deadline = tokio::time::Instant::now() + PATIENCE;
                    self.connection.mark_heard();
                    Answer::Unconfirmed(sent?, gap.clone())
                }
                Err(_) => Answer::Missing(gap.clone()),
            };
            answers.insert(file.clone(), answer);
        }
        Ok(answers)
    }

    /// For a server that has just shown that its pushes are over, and that pushes only what changed.
    pub fn last_push(&self, file: &RelPath) -> Answer {
        if self.connection.state().lost_a_push {
            return Answer::Missing(self.gap(RequestError::Undecodable));
        }
        Answer::Sent(self.push_after(file, 0).unwrap_or_else(|| json!([])))
    }

    pub fn push_after(&self, file: &RelPath, number: u64) -> Option<Value> {
        let state = self.connection.state();
        let push = state.pushes.get(&file.to_absolute(&self.root)).filter(|push| push.number > number)?;
        Some(push.diagnostics.clone())
    }

    /// Opens the files, and gives a new version to those that were open already.
    fn renew(&mut self, files: &[RelPath]) {
        for file in files {
            self.documents.touch(file);
        }
        self.documents.open_only(files);
    }

    fn version_of(&self, file: &RelPath) -> Option<i64> {
        self.documents.open.get(file).map(|document| document.version.into())
    }
}
