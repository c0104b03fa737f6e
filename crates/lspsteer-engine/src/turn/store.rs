//! Sessions on disk, so that a turn's baseline and its count of blocks survive a restart or an upgrade.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use camino::Utf8PathBuf;
use lspsteer_config::{Settings, short_hash, write_private};
use lspsteer_core::{ContentHash, Gate, History, Owner, Patch, RelPath, Snapshot, Step};
use lspsteer_tree::{StoredSnapshot, TextStore};
use serde::{Deserialize, Serialize};

use super::git::Trail;
use super::session::{Session, SessionRecord, Start, Turn, Work};
use crate::context::Context;
use crate::state::{self, StateFolder};

const FORMAT: u32 = 1;

pub(super) struct SessionStore {
    folder: Utf8PathBuf,
    texts: TextStore,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    session: SessionRecord,
    carried: BTreeMap<String, String>,
    number: u64,
    start: Start,
    prompt: Option<String>,
    is_open: bool,
    settings: Settings,
    is_config_usable: bool,
    #[serde(flatten)]
    trail: Trail,
    #[serde(default)]
    work: Work,
    /// The commit that `latest` is a difference from. Without one, `latest` lists every file.
    base: Option<String>,
    latest: StoredSnapshot,
    steps: Vec<(StoredOwner, StoredSnapshot)>,
    #[serde(default)]
    disputed: Vec<String>,
    /// Each patch of `trail.own`: its file before and after.
    #[serde(default)]
    own: Vec<[StoredSnapshot; 2]>,
    blocks: u32,
    has_changed_since_block: bool,
    told: BTreeMap<String, usize>,
    left: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Owner", rename_all = "snake_case")]
enum OwnerName {
    Session,
    Unknown,
    Other,
}

#[derive(Serialize, Deserialize)]
struct StoredOwner(#[serde(with = "OwnerName")] Owner);

impl SessionStore {
    pub(super) fn new(state: &StateFolder) -> Self {
        Self { folder: state.sessions(), texts: TextStore::new(state.texts(), write_private) }
    }

    pub(super) fn save(&mut self, context: &Context, session: &Session) -> anyhow::Result<()> {
        let (turn, history) = (&session.turn, &session.turn.history);
        let commit = |head: &String| {
            Some((
                head.clone(),
                context.with_commits(|commits| commits.snapshot(head, &history.latest)).ok()?,
            ))
        };
        let (base, committed_tree) = turn.trail.head.as_ref().and_then(commit).unzip();
        let latest = self.texts.save(&history.latest, &committed_tree.unwrap_or_default())?;
        let mut steps = Vec::new();
        for step in &history.steps {
            let before = step.before.iter().map(|(path, entry)| (path, entry.as_ref()));
            steps
                .push((StoredOwner(step.owner), self.texts.save_patch(before, step.stamps_before.as_ref())?));
        }
        let mut own = Vec::new();
        for Patch { path, before, after } in &turn.trail.own {
            let mut save =
                |entry: &Option<_>| self.texts.save_patch([(path, entry.as_ref())].into_iter(), None);
            own.push([save(before)?, save(after)?]);
        }
        let places = |places: &BTreeMap<ContentHash, RelPath>| {
            places.iter().map(|(key, path)| (key.to_string(), path.to_string())).collect()
        };
        let stored = Stored {
            session: session.record.clone(),
            carried: places(&session.carried),
            number: turn.number,
            start: turn.start,
            prompt: turn.prompt.clone(),
            is_open: turn.is_open,
            settings: turn.settings.clone(),
            is_config_usable: turn.is_config_usable,
            trail: turn.trail.clone(),
            work: turn.work.clone(),
            base,
            latest,
            steps,
            disputed: history.disputed.iter().map(ToString::to_string).collect(),
            own,
            blocks: turn.gate.blocks,
            has_changed_since_block: turn.gate.has_changed_since_block,
            told: turn.told.iter().map(|(key, count)| (key.to_string(), *count)).collect(),
            left: places(&turn.left),
        };
        state::save(&self.file(&session.record.id), FORMAT, &stored)
    }

    pub(super) fn load(
        &self,
        context: &Context,
        id: &str,
        live: &Snapshot,
    ) -> anyhow::Result<Option<Session>> {
        let Some(stored) = state::load::<Stored>(&self.file(id), FORMAT)? else { return Ok(None) };
        let base = stored
            .base
            .map(|commit| context.with_commits(|commits| commits.snapshot(&commit, live)))
            .transpose()?;
        let latest = Arc::new(self.texts.load(&stored.latest, &base.unwrap_or_default(), live)?);
        let mut steps = Vec::new();
        for (StoredOwner(owner), patch) in &stored.steps {
            let (before, stamps_before) = self.texts.load_patch(patch, live)?;
            steps.push(Step { owner: *owner, before, stamps_before });
        }
        let mut trail = stored.trail;
        for [before, after] in &stored.own {
            let sides =
                self.texts.load_patch(before, live)?.0.into_iter().zip(self.texts.load_patch(after, live)?.0);
            trail.own.extend(sides.map(|((path, before), (_, after))| Patch { path, before, after }));
        }
        let places = |places: BTreeMap<String, String>| {
            places.iter().filter_map(|(key, path)| ContentHash::parse(key).zip(RelPath::new(path))).collect()
        };
        let turn = Turn {
            number: stored.number,
            start: stored.start,
            prompt: stored.prompt,
            is_open: stored.is_open,
            settings: stored.settings,
            is_config_usable: stored.is_config_usable,
            history: History {
                latest,
                steps,
                disputed: stored.disputed.iter().filter_map(|key| ContentHash::parse(key)).collect(),
            },
            trail,
            work: stored.work,
            gate: Gate { blocks: stored.blocks, has_changed_since_block: stored.has_changed_since_block },
            told: stored
                .told
                .iter()
                .filter_map(|(key, count)| Some((ContentHash::parse(key)?, *count)))
                .collect(),
            left: places(stored.left),
            told_subagents: HashMap::new(),
            owners: HashMap::new(),
            traced: ContentHash::default(),
            is_asking: false,
        };
        Ok(Some(Session { turn, record: stored.session, carried: places(stored.carried) }))
    }

    /// The sessions whose turn was open, and that were active no longer ago than this.
    pub(super) fn open_within(&self, time: Duration) -> Vec<String> {
        #[derive(Deserialize)]
        struct Glance {
            session: SessionRecord,
            is_open: bool,
        }
        let recent =
            state::entries(&self.folder).filter(|file| state::age(file).is_some_and(|age| age < time));
        let glances = recent.filter_map(|file| state::load::<Glance>(&file, FORMAT).ok().flatten());
        glances.filter(|glance| glance.is_open).map(|glance| glance.session.id).collect()
    }

    fn file(&self, id: &str) -> Utf8PathBuf {
        self.folder.join(format!("{}.json", short_hash(id)))
    }
}
