//! A language server as a checker: one LSP session, and a backend for what is particular to the server.

mod configs;
mod start;
mod watched;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::RangeInclusive;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Checker, Inputs, LastHeard, Navigator, Report, async_trait};
use lspsteer_core::{
    Change, ChangeKind, Diagnostic, Gap, GapKind, Observation, RelPath, Snapshot, TypeFact, View, quote,
};
use lspsteer_lsp::{Answer, Answers, Session};
use tokio::time::Instant;

pub(crate) use start::{ServerProgram, Start, Starter};

use crate::catalog::{Profile, SourceEvent};
use crate::plan::Layout;

/// Past this many changed files held open, a new process is cheaper.
const MOST_KEPT_OPEN: usize = 500;

pub(crate) struct Server<State> {
    pub(crate) session: Session,
    pub(crate) profile: Arc<Profile>,
    pub(crate) layout: Arc<Layout>,
    interpreter: Option<String>,
    private: Utf8PathBuf,
    /// The changes that the server may not have taken in yet.
    pub(crate) unsettled: Vec<Change>,
    /// What the backend knows between calls. It changes only once the work that it records is done.
    pub(crate) state: State,
}

/// What is particular to one kind of server. Each implements it for `Server<ItsState>`.
#[async_trait]
pub(crate) trait Backend: Send + Sync {
    /// The server's last word on each file. One that is left out gets a gap.
    async fn answer(&mut self, sources: &[RelPath], configs: &[RelPath]) -> Result<Answers, Gap>;

    /// Whether the running server can take in this change to a source or data file.
    fn can_follow(&self, _change: &Change) -> bool {
        true
    }

    /// Whether this change to a file that the server is not told of, now on `disk`, makes its answers wrong.
    fn is_misled_by(&self, _change: &Change, _disk: &Snapshot) -> bool {
        false
    }

    /// Waits until the server can be told of `view`.
    async fn before_sync(&self, _view: &View) -> Result<(), Gap> {
        Ok(())
    }

    /// The server has just been told of these changes.
    fn note(&mut self, _changes: &[Change]) {}

    /// Does what the server needs, beyond file events, to take in the unsettled changes.
    async fn catch_up(&mut self) -> Result<(), Gap> {
        Ok(())
    }

    /// What mends a file's diagnostics, as the server sent them.
    fn refinement(&self) -> fn(&mut Vec<Diagnostic>) {
        |_| {}
    }

    /// `None` where a judge says what the unit reads.
    fn inputs(&self) -> Option<Inputs> {
        None
    }

    fn add_to_report(&self, _folder: &Utf8Path) -> io::Result<()> {
        Ok(())
    }
}

impl<State> Server<State>
where
    Self: Backend,
{
    async fn sync(&mut self, view: &View) -> Result<(), Gap> {
        self.session.await_handshake().await?;
        self.before_sync(view).await?;
        let changes = self.session.sync(view);
        self.note(&changes);
        self.unsettled.extend(changes);
        if self.session.habits.pulls_changed_files_first {
            self.session.pull_changed_files(&self.unsettled).await?;
        }
        self.catch_up().await?;
        self.unsettled.clear();
        Ok(())
    }

    fn restarts_for(&self, change: &Change) -> bool {
        let event = match change.kind {
            ChangeKind::Created => Some(SourceEvent::Created),
            ChangeKind::Deleted => Some(SourceEvent::Deleted),
            ChangeKind::Modified => None,
        };
        self.layout.is_setup(&change.path)
            || event.is_some_and(|event| self.profile.restarts_on.contains(&event))
            || !self.can_follow(change)
    }

    /// Set if the view has unsaved text for a file that the server would not be shown.
    fn unserved_overlay(&self, view: &View) -> Option<Gap> {
        let path = view.overlays.keys().find(|path| {
            self.layout.may_read(path)
                && !self.layout.is_source(path)
                && view.text(path) != view.disk.text(path)
        })?;
        let reason = format!("{} reads {} only from the disk", self.profile.name, quote(path.as_str(), 200));
        Some(Gap::new(GapKind::Unprovable, reason, "write the file, then check"))
    }
}

#[async_trait]
impl<State: Send + Sync> Checker for Server<State>
where
    Self: Backend,
{
    async fn observe(&mut self, view: &View, files: &[RelPath]) -> Result<Report, Gap> {
        if let Some(gap) = self.unserved_overlay(view) {
            let files = files.iter().map(|file| (file.clone(), Observation::Missing(gap.clone()))).collect();
            return Ok(Report { files, ..Report::default() });
        }
        self.sync(view).await?;
        let (sources, configs): (Vec<_>, Vec<_>) =
            files.iter().cloned().partition(|file| self.layout.is_source(file));
        let mut answers = self.answer(&sources, &configs).await?;
        let refine = self.refinement();
        let mut observations = BTreeMap::new();
        for file in files.iter().collect::<BTreeSet<_>>() {
            let skipped = || Answer::Missing(self.session.connection.failure("skipped the file"));
            let answer = answers.remove(file).unwrap_or_else(skipped);
            observations.insert(file.clone(), self.session.observation(file, answer, refine));
        }
        Ok(Report { files: observations, inputs: self.inputs(), ..Report::default() })
    }

    fn needs_restart(&self, disk: &Snapshot) -> bool {
        let documents = &self.session.documents;
        let (changes, untold): (Vec<_>, Vec<_>) = disk
            .changes_since(&documents.view.disk)
            .into_iter()
            .partition(|change| self.layout.may_read(&change.path));
        let watched = self.inputs().unwrap_or_default().files;
        let is_watched = |path: &RelPath| watched.contains(&path.to_absolute(&self.session.root));
        // The server gets no event for a file that only it knows of.
        untold.iter().any(|change| is_watched(&change.path) || self.is_misled_by(change, disk))
            || disk
                .package_changes_since(&documents.view.disk)
                .any(|folder| self.layout.uses_packages(folder))
            || changes.iter().any(|change| self.restarts_for(change))
            || (self.session.habits.opens_changed_files
                && changes.len() + documents.open.len() > MOST_KEPT_OPEN)
    }

    async fn exited(&mut self) -> Gap {
        self.session.connection.closed().await
    }

    fn last_heard(&self) -> Option<LastHeard> {
        let connection = self.session.connection.clone();
        Some(Arc::new(move || connection.last_heard()))
    }

    fn write_report(&self, folder: &Utf8Path) -> io::Result<()> {
        self.session.write_report(folder, self.interpreter.as_deref())?;
        self.add_to_report(folder)
    }

    async fn stop(self: Box<Self>) {
        self.session.stop().await;
    }

    async fn navigator<'a>(
        &'a mut self,
        view: &'a View,
        open: &[RelPath],
    ) -> Result<Box<dyn Navigator + 'a>, Gap> {
        self.sync(view).await?;
        Ok(Box::new(self.session.asker(view, open).await?))
    }

    async fn types_at(
        &mut self,
        view: &View,
        path: &RelPath,
        diagnostic: &Diagnostic,
        deadline: Instant,
    ) -> Result<Vec<TypeFact>, Gap> {
        self.sync(view).await?;
        self.session.types_at(view, path, diagnostic, deadline).await
    }

    async fn types_in_scope(
        &mut self,
        view: &View,
        path: &RelPath,
        lines: RangeInclusive<u32>,
        deadline: Instant,
    ) -> Result<Vec<TypeFact>, Gap> {
        self.sync(view).await?;
        self.session.types_in_scope(view, path, lines, deadline).await
    }
}
