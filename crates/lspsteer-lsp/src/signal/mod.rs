//! Completion signals: how to get a server's last word on a file. None waits for quiet.

mod pull;
mod push;

use std::collections::BTreeMap;

use futures_util::{StreamExt, TryStreamExt, stream};
use lspsteer_core::{Diagnostic, Gap, GapKind, Observation, Position, RelPath};
use serde::Deserialize;
use serde_json::Value;

use crate::transport::RequestError;
use crate::{Session, diagnostic};

/// How many files are open and asked about at once. A dropped future wastes at most this much work.
pub const BATCH: usize = 16;

/// How to know that a server's answer is its last word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Signal {
    /// The reply to `textDocument/diagnostic`. A server without that request is treated as `None`.
    Pull,
    /// The push that carries the document's new version.
    VersionedPush,
    /// The last push before the reply to a pull.
    PullThenPush,
    /// No signal: findings are reported, and no file is ever clean.
    None,
}

/// What a signal found out about one file.
pub enum Answer {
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
pub type Answers = BTreeMap<RelPath, Answer>;

impl Session {
    pub async fn answer_by(&mut self, signal: Signal, sources: &[RelPath]) -> Result<Answers, Gap> {
        let mut answers = Answers::new();
        for batch in sources.chunks(BATCH) {
            answers.extend(match signal {
                Signal::Pull | Signal::PullThenPush => self.answer_by_pull(signal, batch).await?,
                Signal::VersionedPush => self.answer_by_version(batch).await?,
                Signal::None => self.answer_unconfirmed(batch).await?,
            });
        }
        Ok(answers)
    }

    /// An error in a config, which has a place but no extent.
    pub fn config_error(&self, start: Position, code: &str, message: &str) -> Diagnostic {
        diagnostic::config_error(&self.habits, &self.root, start, code, message)
    }

    /// `refine` has the last word on the diagnostics that the server sent.
    pub fn observation(
        &mut self,
        file: &RelPath,
        answer: Answer,
        refine: fn(&mut Vec<Diagnostic>),
    ) -> Observation {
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
        let Ok(mut diagnostics) = diagnostic::convert(&self.habits, &self.root, text, &items) else {
            return undecodable();
        };
        refine(&mut diagnostics);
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
        Some(Gap::new(GapKind::Unprovable, self.habits.unprovable.as_ref()?, &self.habits.unprovable_hint))
    }

    /// An error reply costs one file. Only the server's end costs them all.
    pub fn answer_of(&self, reply: Result<Answer, RequestError>) -> Result<Answer, Gap> {
        match reply {
            Err(RequestError::Closed(gap)) => Err(gap),
            reply => Ok(reply.unwrap_or_else(|error| Answer::Missing(self.gap(error)))),
        }
    }
}

/// Runs a batch of requests at a time, and gives their results in order.
pub async fn pipelined<T, E>(requests: Vec<impl Future<Output = Result<T, E>>>) -> Result<Vec<T>, E> {
    stream::iter(requests).buffered(BATCH).try_collect().await
}

pub fn all_missing<'a>(files: impl IntoIterator<Item = &'a RelPath>, gap: &Gap) -> Answers {
    files.into_iter().map(|file| (file.clone(), Answer::Missing(gap.clone()))).collect()
}

pub fn all_outside<'a>(files: impl IntoIterator<Item = &'a RelPath>) -> Answers {
    files.into_iter().map(|file| (file.clone(), Answer::Outside)).collect()
}
