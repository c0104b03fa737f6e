//! One agent session and its current turn.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use lspsteer_config::{Settings, short_hash};
use lspsteer_core::{
    ContentHash, Finding, Gate, History, Incoming, Owner, RelPath, Snapshot, Window, owner_of,
};
use lspsteer_tree::Git;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::state::seconds_since_epoch;

/// A call whose end was never reported stops owning changes after this many seconds.
const CALL_LIFETIME: u64 = 15 * 60;
const ENDED_CALLS_KEPT: usize = 64;
/// Findings that a session remembers, of each kind.
const MOST_REMEMBERED: usize = 2_000;

pub(super) struct Session {
    pub(super) turn: Turn,
    pub(super) record: SessionRecord,
    /// Errors that earlier turns left.
    pub(super) carried: BTreeMap<ContentHash, RelPath>,
}

/// The part of a session that is stored as it is.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct SessionRecord {
    pub(super) id: String,
    pub(super) last_active: u64,
    pub(super) calls: Vec<Call>,
    pub(super) ended_calls: VecDeque<String>,
    pub(super) subagents: BTreeSet<String>,
    /// Sentences that are said once a session.
    pub(super) said: BTreeSet<String>,
    /// The notes of audits that found what a stop had missed, until a hook can tell them.
    pub(super) audits: Vec<String>,
}

/// A tool call that has begun and may write.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Call {
    pub(super) id: String,
    pub(super) subagent: Option<String>,
    pub(super) files: Vec<String>,
    pub(super) began: u64,
}

pub(super) struct Turn {
    pub(super) number: u64,
    pub(super) start: Start,
    pub(super) prompt: Option<String>,
    pub(super) is_open: bool,
    pub(super) settings: Settings,
    pub(super) is_config_usable: bool,
    pub(super) history: History,
    /// The commit that was checked out at `history.latest`.
    pub(super) head: Option<String>,
    /// Versions of files that the session committed. `None` is a deletion.
    pub(super) committed: BTreeSet<(RelPath, Option<ContentHash>)>,
    pub(super) took_in_commits: bool,
    pub(super) gate: Gate,
    /// How many findings with each key the model has been told about.
    pub(super) told: BTreeMap<ContentHash, usize>,
    /// The session's own errors at the last check.
    pub(super) left: BTreeMap<ContentHash, RelPath>,
    /// Whose each new error is, by key, once that has been traced.
    pub(super) owners: HashMap<ContentHash, Vec<Owner>>,
}

/// What a turn's baseline is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Start {
    Prompt,
    Session,
    /// Neither event came, so nothing tells the agent's changes from earlier ones. It never blocks.
    Head,
}

/// The tree and the commit at one moment.
pub(super) struct Moment {
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) head: Option<String>,
}

impl Moment {
    /// Blocks. If git fails, turns do without it.
    pub(super) fn now(context: &Context) -> anyhow::Result<Self> {
        let snapshot = context.scan_here()?;
        Ok(Self { snapshot, head: context.with_commits(|commits| commits.head()).ok().flatten() })
    }
}

impl Session {
    pub(super) fn new(id: &str, turn: Turn) -> Self {
        Self {
            turn,
            record: SessionRecord { id: id.to_owned(), ..SessionRecord::default() },
            carried: BTreeMap::new(),
        }
    }

    pub(super) fn begin_turn(&mut self, turn: Turn) {
        let ended = std::mem::replace(&mut self.turn, turn);
        self.turn.number = ended.number + 1;
        self.carried.extend(ended.left);
        while self.carried.len() > MOST_REMEMBERED {
            self.carried.pop_first();
        }
        self.record.subagents.clear();
    }

    pub(super) fn open_calls(&self) -> impl Iterator<Item = &Call> {
        let now = seconds_since_epoch();
        self.record.calls.iter().filter(move |call| now < call.began + CALL_LIFETIME)
    }

    pub(super) fn end_calls(&mut self, has_ended: impl Fn(&Call) -> bool) {
        let (record, now) = (&mut self.record, seconds_since_epoch());
        record.ended_calls.extend(
            record
                .calls
                .extract_if(.., |call| has_ended(call) || now >= call.began + CALL_LIFETIME)
                .map(|call| call.id),
        );
        record.ended_calls.drain(..record.ended_calls.len().saturating_sub(ENDED_CALLS_KEPT));
    }

    /// Those of `sentences` that this session has not heard. They count as said from now on.
    pub(super) fn not_yet_said(&mut self, sentences: impl IntoIterator<Item = String>) -> Vec<String> {
        sentences.into_iter().filter(|sentence| self.says_first_time(sentence)).collect()
    }

    pub(super) fn says_first_time(&mut self, subject: &str) -> bool {
        if self.record.said.len() > MOST_REMEMBERED {
            self.record.said.clear();
        }
        self.record.said.insert(short_hash(subject))
    }
}

impl Turn {
    pub(super) fn new(
        start: Start,
        context: &Context,
        is_config_usable: bool,
        baseline: Arc<Snapshot>,
        head: Option<String>,
    ) -> Self {
        Self {
            number: 0,
            start,
            prompt: None,
            is_open: true,
            settings: context.settings().clone(),
            is_config_usable,
            history: History::new(baseline),
            head,
            committed: BTreeSet::new(),
            took_in_commits: false,
            gate: Gate::default(),
            told: BTreeMap::new(),
            left: BTreeMap::new(),
            owners: HashMap::new(),
        }
    }

    /// The request's context, with the settings that the turn began with.
    pub(super) fn context(&self, request: &Context) -> Context {
        Context::new(&request.project, &self.settings, request.environment.clone())
            .unwrap_or_else(|_| request.clone())
    }

    /// Blocks. Records what has changed since the last event, and whose change it is. Tells whether anything had.
    pub(super) fn advance(
        &mut self,
        context: &Context,
        session: &str,
        now: &Moment,
        windows: &[Window],
    ) -> bool {
        if self.history.latest.id() == now.snapshot.id() && self.head == now.head {
            self.history.latest = now.snapshot.clone();
            return false;
        }
        let is_mixed = self.follow_git(context, now);
        self.follow_inner_repositories(context, &now.snapshot);
        // A change of stamps belongs to the tool that named a file which no scan lists.
        let unscanned =
            windows.iter().flat_map(|window| window.files).find(|path| !now.snapshot.contains(path));
        let owner = |path: Option<&RelPath>| {
            let path = path.or(unscanned);
            let original = path.and_then(|path| now.snapshot.original(path));
            let path = original.as_ref().or(path);
            let is_named = windows.iter().any(|window| path.is_some_and(|path| window.files.contains(path)));
            match owner_of(path, session, windows) {
                Owner::Session if is_mixed && !is_named => Owner::Unknown,
                owner => owner,
            }
        };
        let units = [&self.history.latest, &now.snapshot].map(|snapshot| context.units(snapshot));
        let inputs: Vec<_> =
            units.iter().flat_map(|units| units.iter()).map(|unit| context.inputs(unit)).collect();
        let reads = |path: &RelPath| inputs.iter().any(|inputs| inputs.contains(path));
        let owners = self.history.advance(now.snapshot.clone(), reads, owner);
        self.gate.has_changed_since_block |= owners.contains(&Owner::Session);
        true
    }

    /// Notes the session's own errors, as of a check that looked at every file that had one.
    pub(super) fn set_left<'a>(&mut self, own: impl Iterator<Item = &'a Finding>) {
        self.left = own.take(MOST_REMEMBERED).map(|finding| (finding.key(), finding.path.clone())).collect();
    }

    /// Tells whether git may have mixed changes into the files that cannot be told from the session's.
    fn follow_git(&mut self, context: &Context, now: &Moment) -> bool {
        let old_head = std::mem::replace(&mut self.head, now.head.clone());
        let Some(git) = Git::at(context.root()) else { return false };
        let conflicts = self.history.conflicted.len();
        let is_understood = match old_head {
            Some(old) if Some(&old) != now.head.as_ref() => {
                self.follow_head(context, &git, &old, &now.snapshot).is_some()
            }
            _ => true,
        };
        !is_understood || self.history.conflicted.len() > conflicts || git.is_merging()
    }

    /// Takes into the baseline what a clone, a pull or a submodule's update brought.
    fn follow_inner_repositories(&mut self, context: &Context, now: &Snapshot) {
        let mut changes = now.changes_since(&self.history.latest);
        changes
            .retain(|change| !self.history.steps.iter().any(|step| step.before.contains_key(&change.path)));
        let fetched = context.with_commits(|commits| commits.fetched_by_inner_repositories(&changes, now));
        if !fetched.is_empty() {
            let entries = fetched.into_iter().map(|(path, entry)| (path, Some(entry)));
            self.history.latest = Arc::new(self.history.latest.with(entries));
            self.took_in_commits = true;
        }
    }

    /// Takes the commits that came in into the baseline. `None` if git cannot tell what happened.
    fn follow_head(&mut self, context: &Context, git: &Git, old: &str, now: &Snapshot) -> Option<()> {
        for step in git.steps_since(old)? {
            let tree = |commit: &str| context.with_commits(|commits| commits.snapshot(commit, now)).ok();
            let incoming = Incoming { from: tree(&step.from)?, to: tree(&step.to)? };
            if step.is_commit {
                let baseline = self.history.baseline();
                let versions = incoming
                    .to
                    .changes_since(&incoming.from)
                    .into_iter()
                    .map(|change| (change.path.clone(), incoming.to.hash(&change.path)));
                self.committed.extend(versions.filter(|(path, hash)| baseline.hash(path) != *hash));
            } else {
                let is_own = |path: &RelPath, hash| self.committed.contains(&(path.clone(), hash));
                self.took_in_commits |= self.history.take_in(now, &incoming, is_own) > 0;
            }
        }
        Some(())
    }
}
