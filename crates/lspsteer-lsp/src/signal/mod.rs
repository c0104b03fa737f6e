//! Completion signals: how to get each kind of server's last word on a file. None waits for quiet.

mod clangd;
mod configs;
mod go_scope;
mod gopls;
mod guests;
mod jdtls;
mod pull;
mod push;
mod python;
mod python_scope;
mod tsc;
mod tsserver;
mod typescript;
mod typescript_api;

use std::collections::{BTreeMap, BTreeSet};

use futures_util::{StreamExt, TryStreamExt, stream};
use lspsteer_core::{Change, Diagnostic, Gap, GapKind, Observation, RelPath};
use serde_json::Value;

use crate::catalog::{Profile, Signal};
use crate::transport::RequestError;
use crate::{Server, Unit, diagnostic};

/// How many files are open and asked about at once. A dropped future wastes at most this much work.
const BATCH: usize = 16;

/// What a signal knows between calls. It changes only once the work that it records is done.
#[derive(Default)]
pub(crate) struct Memory {
    /// The changes that the server may not have taken in yet.
    unsettled: Vec<Change>,
    /// The server has no `textDocument/diagnostic`.
    lacks_pull: bool,
    /// The files that have had a new version since the latest change. `None` before any change.
    renewed: Option<BTreeSet<RelPath>>,
    /// The files whose last pull was empty.
    spotless: BTreeSet<RelPath>,
    typescript: typescript::Projects,
    programs: guests::Programs,
    python_scope: Option<python_scope::Scope>,
    /// The sources that the compilation database names.
    compiled: Option<BTreeSet<RelPath>>,
}

/// What a signal found out about one file.
enum Answer {
    /// The server's last word, as it was sent.
    Sent(Value),
    /// What the server sent, and why there may be more.
    Unconfirmed(Value, Gap),
    /// What we found ourselves, for a config.
    Found(Vec<Diagnostic>),
    /// The batch checker does not report on the file.
    Outside,
    Missing(Gap),
}

/// A signal answers for every file that it is asked about. One that it leaves out gets a gap.
type Answers = BTreeMap<RelPath, Answer>;

impl Memory {
    pub(crate) fn new(profile: &Profile, unit: &Unit) -> Self {
        let scope = |format| python_scope::Scope::new(format, &unit.subproject.python, unit.workspace());
        Self { python_scope: profile.reads.map(scope), ..Self::default() }
    }

    pub(crate) fn note(&mut self, changes: &[Change]) {
        self.unsettled.extend_from_slice(changes);
        if !changes.is_empty() {
            self.renewed = Some(BTreeSet::new());
        }
        self.typescript.note(changes);
        self.programs.note(changes);
    }
}

impl Server {
    /// Does what the server needs, beyond file events, to take in the latest changes.
    pub(crate) async fn catch_up(&mut self) -> Result<(), Gap> {
        if self.is_unwatched_tsserver() {
            self.reload_changed_files().await?;
        } else if self.profile.pulls_changed_files_first {
            self.pull_changed_files().await?;
        } else if self.profile.signal == Signal::Jdtls {
            self.refresh_changed_files().await?;
        }
        for Change { path, .. } in std::mem::take(&mut self.memory.unsettled) {
            if self.is_unwatched_module(&path) {
                self.documents.open(&path);
                self.documents.touch(&path);
            }
        }
        Ok(())
    }

    pub(crate) async fn observe_synced(
        &mut self,
        files: &[RelPath],
    ) -> Result<Vec<(RelPath, Observation)>, Gap> {
        let (sources, configs): (Vec<_>, Vec<_>) =
            files.iter().cloned().partition(|file| self.unit.is_source(file));
        let mut answers = match (self.profile.signal, self.profile.reads) {
            (Signal::Typescript | Signal::Tsserver, _) => self.answer_typescript(&sources, &configs).await?,
            (Signal::Gopls, _) => self.answer_gopls(&sources, &configs).await?,
            (Signal::Clangd, _) => self.answer_clangd(&sources, &configs).await?,
            (_, Some(format)) => self.answer_python(format, &sources, &configs).await?,
            (_, None) => self.answer_with_silent_configs(&sources, &configs).await?,
        };
        let mut observations = Vec::new();
        for file in files.iter().collect::<BTreeSet<_>>() {
            let answer = answers
                .remove(file)
                .unwrap_or_else(|| Answer::Missing(self.connection.failure("skipped the file")));
            observations.push((file.clone(), self.observation(file, answer)));
        }
        Ok(observations)
    }

    /// For the signals that need to know nothing about the project.
    async fn answer_sources(&mut self, sources: &[RelPath]) -> Result<Answers, Gap> {
        let mut answers = Answers::new();
        for batch in sources.chunks(BATCH) {
            answers.extend(match self.profile.signal {
                Signal::Pull if self.profile.keeps_stale_errors => self.answer_by_fresh_pull(batch).await?,
                Signal::Pull | Signal::PullThenPush => self.answer_by_pull(batch).await?,
                Signal::VersionedPush => self.answer_by_version(batch).await?,
                Signal::Jdtls => self.answer_by_refresh(batch).await?,
                _ => self.answer_unconfirmed(batch).await?,
            });
        }
        Ok(answers)
    }

    fn observation(&mut self, file: &RelPath, answer: Answer) -> Observation {
        let (sent, gap) = match answer {
            Answer::Sent(sent) => (sent, self.unprovable()),
            Answer::Unconfirmed(sent, gap) => (sent, Some(gap)),
            Answer::Found(mut diagnostics) => {
                diagnostics.sort();
                diagnostics.dedup();
                return Observation::Final(diagnostics.into());
            }
            Answer::Outside => return Observation::Outside,
            Answer::Missing(gap) => return Observation::Missing(gap),
        };
        let undecodable = || Observation::Missing(self.gap(RequestError::Undecodable));
        let (Value::Array(items), Some(text)) = (sent, self.documents.view.text(file)) else {
            return undecodable();
        };
        let Ok(diagnostics) = diagnostic::convert(&self.profile, &self.root, text, &items) else {
            return undecodable();
        };
        if items.is_empty() {
            self.raw_diagnostics.remove(file);
        } else {
            self.raw_diagnostics.insert(file.clone(), Value::Array(items).to_string().into());
        }
        match gap {
            None => Observation::Final(diagnostics.into()),
            Some(gap) => Observation::Partial(diagnostics.into(), gap),
        }
    }

    fn unprovable(&self) -> Option<Gap> {
        Some(Gap::new(GapKind::Unprovable, self.profile.unprovable.as_ref()?, &self.profile.unprovable_hint))
    }

    /// An error reply costs one file. Only the server's end costs them all.
    fn answer_of(&self, reply: Result<Answer, RequestError>) -> Result<Answer, Gap> {
        match reply {
            Err(RequestError::Closed(gap)) => Err(gap),
            reply => Ok(reply.unwrap_or_else(|error| Answer::Missing(self.gap(error)))),
        }
    }
}

/// Runs a batch of requests at a time, and gives their results in order.
async fn pipelined<T, E>(requests: Vec<impl Future<Output = Result<T, E>>>) -> Result<Vec<T>, E> {
    stream::iter(requests).buffered(BATCH).try_collect().await
}

fn all_missing<'a>(files: impl IntoIterator<Item = &'a RelPath>, gap: &Gap) -> Answers {
    files.into_iter().map(|file| (file.clone(), Answer::Missing(gap.clone()))).collect()
}

fn all_outside<'a>(files: impl IntoIterator<Item = &'a RelPath>) -> Answers {
    files.into_iter().map(|file| (file.clone(), Answer::Outside)).collect()
}
