//! One agent session and its current turn.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use lspsteer_config::{PROJECT_FILE, Settings, short_hash};
use lspsteer_core::{ContentHash, Finding, Gate, History, Owner, RelPath, Snapshot, Window, owner_of};
use lspsteer_os::RealPath;
use serde::{Deserialize, Serialize};

use super::git::{Following, Moment, Trail};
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
    #[serde(default)]
    pub(super) takes_from_git: bool,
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
    pub(super) trail: Trail,
    pub(super) work: Work,
    pub(super) gate: Gate,
    /// How many findings with each key the model has been told about.
    pub(super) told: Told,
    pub(super) told_subagents: HashMap<String, Told>,
    /// The session's own errors at the last check.
    pub(super) left: BTreeMap<ContentHash, RelPath>,
    /// Whose each new error is, by key, once that has been traced.
    pub(super) owners: HashMap<ContentHash, Vec<Owner>>,
    /// The last tree of which `owners` is known to hold only errors that it has.
    pub(super) traced: ContentHash,
    /// The agent is about to ask for a check through MCP.
    pub(super) is_asking: bool,
}

pub(super) type Told = BTreeMap<ContentHash, usize>;

/// What a turn's calls have done, besides the changes themselves.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Work {
    /// No stop has been judged since the session last changed something.
    pub(super) is_owed_verdict: bool,
    /// A command was left running, so a change outside every call may still be the session's.
    pub(super) has_background_command: bool,
    /// By path, the agents that changed it. `None` is the parent.
    pub(super) writers: BTreeMap<String, BTreeSet<Option<String>>>,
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

impl Session {
    pub(super) fn new(id: &str, turn: Turn) -> Self {
        Self {
            turn,
            record: SessionRecord { id: id.to_owned(), ..SessionRecord::default() },
            carried: BTreeMap::new(),
        }
    }

    /// A turn that is owed a verdict goes on under the new prompt, with the blocks that it has used.
    pub(super) fn begin_turn(&mut self, turn: Turn) {
        self.record.subagents.clear();
        let earlier = &mut self.turn;
        if earlier.work.is_owed_verdict && earlier.start != Start::Head {
            (earlier.start, earlier.prompt, earlier.is_open) = (turn.start, turn.prompt, true);
            if !RelPath::new(PROJECT_FILE)
                .is_some_and(|config| earlier.history.is_changed_by_session(&config))
            {
                (earlier.settings, earlier.is_config_usable) = (turn.settings, turn.is_config_usable);
            }
            return;
        }
        let ended = std::mem::replace(&mut self.turn, turn);
        self.turn.number = ended.number + 1;
        self.carried.extend(ended.left);
        while self.carried.len() > MOST_REMEMBERED {
            self.carried.pop_first();
        }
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
        now: &Moment,
    ) -> Self {
        Self {
            number: 0,
            start,
            prompt: None,
            is_open: true,
            settings: context.settings().clone(),
            is_config_usable,
            history: History::new(baseline),
            trail: Trail::new(context, now),
            work: Work::default(),
            gate: Gate::default(),
            told: BTreeMap::new(),
            left: BTreeMap::new(),
            told_subagents: HashMap::new(),
            owners: HashMap::new(),
            traced: ContentHash::default(),
            is_asking: false,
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
        takes_from_git: bool,
    ) -> bool {
        let (before, last_owner) =
            (self.history.latest.clone(), self.history.steps.last().map(|step| step.owner));
        let has_changed = before.id() != now.snapshot.id() || self.trail.head != now.head;
        let is_at_work = windows.iter().any(|window| window.session == session && window.files.is_empty());
        let (trail, history, mixed) = (&mut self.trail, &mut self.history, &mut BTreeSet::new());
        let is_understood =
            Following { context, session, is_at_work, takes_from_git, now, trail, history, mixed }.follow();
        if !has_changed {
            self.history.latest = now.snapshot.clone();
            return false;
        }
        let rest = self.history.latest.clone();
        let named = || windows.iter().flat_map(|window| window.files);
        let name_of = |path: &RelPath| {
            // A link gives a file a second name.
            let real = |path: &RelPath| path.to_absolute(context.root()).real().ok();
            let is_it = |name: &&RelPath| {
                now.snapshot.hash(name) == now.snapshot.hash(path)
                    && real(name).is_some_and(|own| Some(own) == real(path))
            };
            let original = now.snapshot.original(path).unwrap_or_else(|| path.clone());
            named().find(|name| **name == original).or_else(|| named().find(is_it))
        };
        let owner = |path: Option<&RelPath>| {
            // A change of stamps belongs to the tool that named a file which no scan lists.
            let name = path.map_or_else(|| named().find(|path| !now.snapshot.contains(path)), name_of);
            let is_mixed = || !is_understood || path.is_some_and(|path| mixed.contains(path));
            match owner_of(name, session, windows) {
                Owner::Session if name.is_none() && is_mixed() => Owner::Unknown,
                _ if name.is_none()
                    && path.is_some_and(|path| self.trail.has_brought_own(&rest, &now.snapshot, path)) =>
                {
                    Owner::Session
                }
                Owner::Other if name.is_none() && self.work.has_background_command => Owner::Unknown,
                owner => owner,
            }
        };
        let units = [&self.history.latest, &now.snapshot].map(|snapshot| context.units(snapshot));
        let inputs: Vec<_> =
            units.iter().flat_map(|units| units.iter()).map(|unit| context.inputs(unit)).collect();
        let reads = |path: &RelPath| {
            path.as_str() == PROJECT_FILE || inputs.iter().any(|inputs| inputs.contains(path))
        };
        let changes = now.snapshot.changes_since(&rest);
        let owners = self.history.advance(now.snapshot.clone(), reads, owner);

        for path in
            changes.iter().map(|change| &change.path).filter(|path| self.history.is_changed_by_session(path))
        {
            let name = name_of(path);
            let may_write = |window: &&Window| {
                window.session == session
                    && name.map_or(window.files.is_empty(), |name| window.files.contains(name))
            };
            let writers = windows.iter().filter(may_write).map(|window| window.subagent.map(str::to_owned));
            self.work.writers.entry(path.to_string()).or_default().extend(writers);
        }
        // An error may have gone unseen, and come back from another's hand.
        if self.traced != before.id() && owners.iter().any(|owner| Some(*owner) != last_owner) {
            self.owners.clear();
        }
        self.gate.has_changed_since_block |= owners.contains(&Owner::Session);
        // The user may bring back the session's commits, which have had their verdict.
        let may_have_written =
            self.work.has_background_command || windows.iter().any(|window| window.session == session);
        self.work.is_owed_verdict |= may_have_written && owners.iter().any(|owner| *owner != Owner::Other);
        true
    }

    /// Ends the turn, with whatever verdict it got.
    pub(super) fn close(&mut self) {
        (self.is_open, self.work.is_owed_verdict) = (false, false);
    }

    /// Notes the session's own errors, as of a check that looked at every file that had one.
    pub(super) fn set_left<'a>(&mut self, own: impl Iterator<Item = &'a Finding>) {
        self.left = own.take(MOST_REMEMBERED).map(|finding| (finding.key(), finding.path.clone())).collect();
    }
}
