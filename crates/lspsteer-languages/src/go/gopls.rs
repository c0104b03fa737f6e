//! gopls answers pulls for sources. For `go.mod` it only pushes, before it replies to a command.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use camino::Utf8Path;
use lspsteer_checker::{Checker, async_trait};
use lspsteer_core::{Change, ChangeKind, Gap, GapKind, RelPath, Snapshot};
use lspsteer_lsp::{Answer, Answers, RequestError, all_missing, all_outside, pipelined};
use lspsteer_os::{Command, RealPath};
use serde_json::{Value, json};

use super::scope::{Scope, imported_sources, may_be_embedded};
use crate::plan::folder_of;
use crate::server::{Backend, Server, Start, Starter};

const LOAD_FAILURE: &str = "Error loading workspace";

#[derive(Clone)]
pub(super) struct Gopls {
    /// The unit's files when the server was found.
    files: Arc<[RelPath]>,
    go: Option<Command>,
    is_in_shadow: bool,
    /// gopls 0.20 breaks an import circle by forgetting one import, and goes on reporting it once the circle is gone.
    has_seen_circle: bool,
}

impl Gopls {
    pub(super) fn new(files: Arc<[RelPath]>, go: Option<Command>) -> Self {
        Self { files, go, is_in_shadow: false, has_seen_circle: false }
    }
}

impl Starter for Gopls {
    fn start(&self, start: Start<'_>) -> std::io::Result<Box<dyn Checker>> {
        let go = self.go.clone().map(|go| Command { folder: start.command.folder.clone(), ..go });
        let is_in_shadow = start.workspace.is_shadow();
        Ok(start.spawn(Self { go, is_in_shadow, ..self.clone() })?)
    }
}

#[async_trait]
impl Backend for Server<Gopls> {
    async fn answer(&mut self, sources: &[RelPath], configs: &[RelPath]) -> Result<Answers, Gap> {
        let layout = self.layout.clone();
        let scope = Scope::new(&layout, &self.session.documents.view.disk);
        match self.diagnose_workspace(&scope, sources).await {
            Err(RequestError::Closed(gap)) => return Err(gap),
            Err(error) => return Ok(all_missing(sources.iter().chain(configs), &self.session.gap(error))),
            Ok(()) => {}
        }
        let view = self.session.documents.view.clone();
        let imported = LazyLock::new(|| imported_sources(&scope, &view));
        let (covered, uncovered): (Vec<_>, Vec<_>) =
            sources.iter().partition(|file| scope.is_matched(file) || imported.contains(*file));
        let mut answers = all_outside(uncovered);
        answers.extend(configs.iter().map(|config| (config.clone(), self.session.last_push(config))));
        if let Some(gap) = self.failed_go_load() {
            answers.extend(all_missing(covered, &gap));
        } else {
            let pulls = covered.into_iter().map(|source| self.answer_go_source(source)).collect();
            answers.extend(pipelined(pulls).await?);
            let is_unloaded = |answer: &Answer| matches!(answer, Answer::Unconfirmed(..));
            let unloaded =
                answers.iter().filter(|(_, answer)| is_unloaded(answer)).map(|(file, _)| file.clone());
            let excluded = self.excluded_among(unloaded.collect()).await;
            answers.extend(all_outside(&excluded));
            self.withhold_false_errors(&mut answers);
        }
        Ok(answers)
    }

    fn can_follow(&self, _change: &Change) -> bool {
        !self.state.has_seen_circle
    }

    /// gopls 0.20 keeps what an embed pattern matched until the source that has it changes.
    fn is_misled_by(&self, change: &Change, disk: &Snapshot) -> bool {
        change.kind != ChangeKind::Modified && may_be_embedded(&change.path, disk)
    }
}

impl Server<Gopls> {
    /// The file that is named only chooses the workspace. With a `go.mod` instead, gopls 0.20 diagnoses nothing.
    async fn diagnose_workspace(&self, scope: &Scope<'_>, sources: &[RelPath]) -> Result<(), RequestError> {
        let file = self.state.files.iter().chain(sources).find(|file| {
            self.layout.is_source(file)
                && self.session.documents.view.disk.contains(file)
                && scope.is_matched(file)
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

    fn withhold_false_errors(&mut self, answers: &mut Answers) {
        let says = |answer: &Answer, words: &str| {
            let Answer::Sent(Value::Array(items)) = answer else { return false };
            items.iter().any(|item| item["message"].as_str().is_some_and(|message| message.contains(words)))
        };
        self.state.has_seen_circle |= answers.values().any(|answer| says(answer, "import cycle not allowed"));
        for answer in answers.values_mut() {
            let (reason, hint) = if self.state.has_seen_circle && says(answer, "missing metadata for import")
            {
                ("an import circle keeps gopls from loading these files", "take an import out of the circle")
            } else if self.state.is_in_shadow && says(answer, "cannot embed ") {
                ("gopls cannot embed the links in a copy of the baseline", "run `go vet ./...`")
            } else {
                continue;
            };
            *answer = Answer::Missing(Gap::new(GapKind::Masked, reason, hint));
        }
    }

    /// The files that go says a build constraint leaves out. It reads the disk, so it cannot speak for unsaved text.
    async fn excluded_among(&self, mut files: Vec<RelPath>) -> Vec<RelPath> {
        files.retain(|file| !self.session.documents.view.overlays.contains_key(file));
        let Some(mut go) = self.state.go.clone().filter(|_| !files.is_empty()) else { return Vec::new() };
        let from_unit = |path: &RelPath| format!("./{}", &path.as_str()[self.layout.folder.as_str().len()..]);
        let folders: HashSet<String> = files.iter().map(|file| from_unit(&folder_of(file))).collect();
        let format = "-f={{range .IgnoredGoFiles}}{{$.Dir}}/{{.}}\n{{end}}";
        go.arguments.splice(0..0, ["list", "-e", "-find", "-buildvcs=false", format].map(String::from));
        go.arguments.extend(folders);
        let Ok(output) = lspsteer_os::output(&go, |_| {}).await else { return Vec::new() };
        let real = |path: &Utf8Path| path.real().ok();
        let excluded: HashSet<_> = output.stdout.lines().filter_map(|line| real(line.as_ref())).collect();
        files.retain(|file| {
            real(&go.folder.join(from_unit(file))).is_some_and(|path| excluded.contains(&path))
        });
        files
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
        let reason = format!("{} finds these files in no package", self.profile.name);
        let gap = Gap::new(GapKind::Setup, reason, "run `go vet ./...` to see why");
        Answer::Unconfirmed(self.session.push_after(file, 0).unwrap_or_else(|| json!([])), gap)
    }
}
