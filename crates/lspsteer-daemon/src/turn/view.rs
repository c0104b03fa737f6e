//! A turn at one moment, for a check that runs outside the sessions' lock.

use std::collections::{BTreeSet, HashMap};

use lspsteer_config::StopMode;
use lspsteer_core::note::name_places;
use lspsteer_core::{ContentHash, Finding, History, Origin, Owner, RelPath, View, counted};

use super::session::{Session, Start};
use super::sessions::Updated;
use crate::check::{Breadth, Check, Findings, Question};
use crate::context::Context;
use crate::lock;

const CARRIED_PLACES_BYTES: usize = 200;

pub(crate) struct TurnView {
    /// With the settings that the turn began with, so that an agent cannot turn off its own gate.
    pub(super) context: Context,
    session: String,
    /// Tells this turn from a later one of the same session.
    number: u64,
    start: Start,
    pub(crate) history: History,
    /// Files with errors that the session left, in this turn or earlier ones.
    pub(crate) open_files: BTreeSet<RelPath>,
    pub(super) carried: BTreeSet<ContentHash>,
    pub(super) owners: HashMap<ContentHash, Vec<Owner>>,
    took_in_commits: bool,
    /// Another edit of the same batch is still to come, or a subagent is still at work.
    pub(super) is_too_early: bool,
}

impl TurnView {
    pub(super) fn of(context: &Context, session: &Session) -> Self {
        let turn = &session.turn;
        Self {
            context: turn.context(context),
            session: session.record.id.clone(),
            number: turn.number,
            start: turn.start,
            history: turn.history.clone(),
            open_files: turn.left.values().chain(session.carried.values()).cloned().collect(),
            carried: session.carried.keys().copied().collect(),
            owners: turn.owners.clone(),
            took_in_commits: turn.took_in_commits,
            is_too_early: false,
        }
    }

    /// Sentences about the turn that belong under any note.
    pub(crate) fn remarks(&self, findings: &Findings) -> Vec<String> {
        let pulled = self.took_in_commits.then(|| {
            "Commits that git brought in during this turn count as part of the baseline.".to_owned()
        });
        pulled.into_iter().chain(self.carried_forward(findings)).collect()
    }

    pub(super) fn carried_forward(&self, findings: &Findings) -> Option<String> {
        let is_carried = |finding: &&Finding| {
            finding.origin == Origin::Existing
                && (finding.is_in_changed_file || self.open_files.contains(&finding.path))
                && finding.keys().any(|key| self.carried.contains(&key))
        };
        let carried: Vec<_> = findings.assessment.findings.iter().filter(is_carried).collect();
        (!carried.is_empty()).then(|| {
            format!(
                "Still there from an earlier turn: {} ({}).",
                counted(carried.len(), "error"),
                name_places(&carried, CARRIED_PLACES_BYTES)
            )
        })
    }

    pub(super) fn since(&self) -> Option<&'static str> {
        (self.start == Start::Head).then_some("since HEAD")
    }

    pub(super) fn question(&self) -> Question {
        Question {
            baseline: Some(self.history.baseline()),
            view: View::of(self.history.latest.clone()),
            breadth: Breadth::Change,
            first: self.open_files.clone(),
        }
    }

    /// Starts a check for a later event to find under way, unless no event will ask for one.
    pub(super) fn check_in_background(&self, breadth: Breadth) {
        let settings = self.context.settings();
        if settings.after_edit || settings.stop != StopMode::Off {
            Check::start_in_background(&self.context, Question { breadth, ..self.question() });
        }
    }

    /// Changes the session and stores it. `None` if a later turn has begun meanwhile.
    pub(super) async fn update<T: Send + 'static>(
        &self,
        change: impl FnOnce(&mut Session) -> T + Send + 'static,
    ) -> anyhow::Result<Option<Updated<T>>> {
        let (id, number) = (self.session.clone(), self.number);
        self.context
            .blocking(move |context| Ok(lock(&context.engine.sessions).update(context, &id, number, change)))
            .await
    }
}
