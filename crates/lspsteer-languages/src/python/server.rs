//! Python servers check any file that is opened, and only log what is wrong with their config. So we work
//! out which files the batch checker reports on, and what it says of the config.

use std::sync::Arc;

use lspsteer_checker::async_trait;
use lspsteer_core::{Change, ChangeKind, Diagnostic, Gap, GapKind, Position, RelPath};
use lspsteer_lsp::{Answer, Answers, BATCH, Signal, all_missing, all_outside};

use super::config_errors::{LOG_OPENING, NO_SOURCES, position_in};
use super::keys::{ConfigFormat, Keys};
use super::plan::Setup;
use super::scope::{Scope, is_notebook};
use super::stale_errors::{Renewals, drop_reworded_copies};
use crate::server::{Backend, Server};

pub(super) struct PythonServer {
    pub(super) setup: Arc<Setup>,
    pub(super) keys: Keys,
    /// `None` for a server that reads no config.
    pub(super) scope: Option<Scope>,
    pub(super) renewals: Renewals,
}

#[async_trait]
impl Backend for Server<PythonServer> {
    async fn answer(&mut self, sources: &[RelPath], configs: &[RelPath]) -> Result<Answers, Gap> {
        let (notebooks, modules): (Vec<_>, Vec<_>) =
            sources.iter().cloned().partition(|source| is_notebook(source.as_str()));
        let mut answers = match self.state.keys.reads {
            Some(format) => self.answer_python(format, &modules, configs).await?,
            None => self.answer_with_silent_configs(&modules, configs).await?,
        };
        answers.extend(self.answer_notebooks(notebooks));
        Ok(answers)
    }

    fn can_follow(&self, change: &Change) -> bool {
        // Pyright 1.1.414 ignores events about a `py.typed` outside the included folders.
        change.path.file_name() != "py.typed"
            && (change.kind == ChangeKind::Modified || !self.is_unwatched_module(&change.path))
    }

    fn note(&mut self, changes: &[Change]) {
        if !changes.is_empty() {
            self.state.renewals.note_change();
        }
    }

    async fn catch_up(&mut self) -> Result<(), Gap> {
        for Change { path, .. } in &self.unsettled {
            if self.is_unwatched_module(path) {
                self.session.documents.open(path);
                self.session.documents.touch(path);
            }
        }
        Ok(())
    }

    fn refinement(&self) -> fn(&mut Vec<Diagnostic>) {
        match self.state.keys {
            Keys { keeps_stale_errors: true, .. } => drop_reworded_copies,
            Keys { appends_remarks: true, .. } => drop_remarks,
            _ => |_| {},
        }
    }
}

impl Server<PythonServer> {
    fn answer_notebooks(&self, notebooks: Vec<RelPath>) -> Answers {
        let (scope, disk) = (self.state.scope.as_ref(), &self.session.documents.view.disk);
        let (reported, unreported): (Vec<_>, Vec<_>) = notebooks
            .into_iter()
            .partition(|notebook| scope.is_some_and(|scope| scope.reports(notebook, disk)));
        let name = &self.profile.name;
        let reason = format!("notebooks are checked only by the batch command of {name}");
        let gap = Gap::new(GapKind::Unprovable, reason, format!("run {name} on them"));
        all_missing(&reported, &gap).into_iter().chain(all_outside(&unreported)).collect()
    }

    async fn answer_sources(&mut self, sources: &[RelPath]) -> Result<Answers, Gap> {
        let signal = self.signal();
        if signal != Signal::Pull || !self.state.keys.keeps_stale_errors {
            return self.session.answer_by(signal, sources).await;
        }
        let mut answers = Answers::new();
        for batch in sources.chunks(BATCH) {
            answers.extend(self.answer_by_fresh_pull(batch).await?);
        }
        Ok(answers)
    }

    async fn answer_python(
        &mut self,
        format: ConfigFormat,
        sources: &[RelPath],
        configs: &[RelPath],
    ) -> Result<Answers, Gap> {
        let chain = self.state.setup.configs_in(format);
        let (read, unread): (Vec<_>, Vec<_>) = configs.iter().cloned().partition(|path| chain.contains(path));
        let mut answers = all_outside(&unread);
        if let Some(masked) = self.answer_unparsed(chain.iter(), sources, &read) {
            answers.extend(masked);
            return Ok(answers);
        }
        let (scope, disk) = (self.state.scope.as_ref(), &self.session.documents.view.disk);
        let (reported, unreported): (Vec<_>, Vec<_>) =
            sources.iter().cloned().partition(|source| scope.is_none_or(|scope| scope.reports(source, disk)));
        answers.extend(all_outside(&unreported));
        answers.extend(self.answer_sources(&reported).await?);
        for config in &read {
            let answer = match format {
                ConfigFormat::Pyright if chain[0] == *config => self.logged_config_errors(config).await?,
                // The log does not say which config of a chain is at fault, so the first takes the blame.
                ConfigFormat::Pyright => Answer::Found(Vec::new()),
                // ty pushes these as it loads, so before it answers about any source.
                ConfigFormat::Ty => {
                    self.answer_sources(self.first_included().as_slice()).await?;
                    self.session.last_push(config)
                }
            };
            answers.insert(config.clone(), answer);
        }
        // ty goes on with its defaults, whose errors would not be the project's.
        if let Some(broken) = chain.first()
            && !self.logged_errors("Failed to load project").is_empty()
        {
            let message =
                format!("{} cannot load this config; its batch checker says why.", self.profile.name);
            let error = self.session.config_error(Position::START, "config", &message);
            answers.extend(self.masked_by(broken, error, sources, &read));
        }
        Ok(answers)
    }

    /// Whether the server can import the file, yet ignores events about it. Pyright 1.1.414 takes a change
    /// to such a file from `didChange`, and its creation or deletion from nothing but a restart.
    fn is_unwatched_module(&self, file: &RelPath) -> bool {
        self.state.keys.watches_only_included
            && !is_notebook(file.as_str())
            && self.state.scope.as_ref().is_some_and(|scope| !scope.includes(file))
            && !file.as_str().starts_with('.')
    }

    /// Any source that the config covers, to ask about when only the load matters.
    fn first_included(&self) -> Option<RelPath> {
        let (scope, disk) = (self.state.scope.as_ref()?, &self.session.documents.view.disk);
        let is_covered = |file: &&RelPath| {
            self.layout.is_source(file) && !is_notebook(file.as_str()) && scope.includes(file)
        };
        disk.files().keys().filter(is_covered).find(|file| disk.text(file).is_some()).cloned()
    }

    async fn logged_config_errors(&mut self, config: &RelPath) -> Result<Answer, Gap> {
        let text = self.session.documents.view.text(config).cloned().unwrap_or_default();
        let messages = match self.first_included() {
            None => {
                let (scope, disk) = (self.state.scope.as_ref(), &self.session.documents.view.disk);
                let is_empty = scope.is_some_and(|scope| scope.leaves_nothing(&self.layout, disk));
                Vec::from_iter(is_empty.then(|| NO_SOURCES.to_owned()))
            }
            Some(source) => {
                // Any request about a file waits until the config is loaded.
                self.session.documents.open_only(std::slice::from_ref(&source));
                let loaded = self.session.await_file(&source).await.map(|()| Answer::Found(Vec::new()));
                if let Answer::Missing(gap) = self.session.answer_of(loaded)? {
                    return Ok(Answer::Missing(gap));
                }
                self.logged_errors(LOG_OPENING)
            }
        };
        let error =
            |message: &String| self.session.config_error(position_in(&text, message), "config", message);
        Ok(Answer::Found(messages.iter().map(error).collect()))
    }

    fn logged_errors(&self, opening: &str) -> Vec<String> {
        let state = self.session.connection.state();
        state.errors.iter().filter(|message| message.starts_with(opening)).cloned().collect()
    }
}

fn drop_remarks(diagnostics: &mut Vec<Diagnostic>) {
    for Diagnostic { message, .. } in diagnostics {
        message.truncate(message.find("\n\n").unwrap_or(message.len()));
    }
}
