//! What the hooks of one session remember between calls. It holds no source text and no prompt.
//!
//! A daemon sees one root, and keeps the turn there: its baseline, calls and subagents. This is only what no
//! daemon can know: where events go, how the talks went, and what the harness was last told.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::mem;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::Folders;
use lspsteer_core::ContentHash;
use lspsteer_ipc::hook::EventKind;
use serde::{Deserialize, Serialize};

const EXPIRY: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// More than can come between two hooks' copies of one event.
const EVENTS_KEPT: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    /// The roots in which the harness was started. Only they and their worktrees get a daemon.
    pub(crate) homes: Vec<Utf8PathBuf>,
    /// Every root whose daemon has heard of the session.
    pub(crate) visited: BTreeSet<Utf8PathBuf>,
    /// Those that missed their last deadline.
    pub(crate) slow: BTreeSet<Utf8PathBuf>,
    /// Whether the harness has sent a batch's end that can carry a note.
    pub(crate) ends_batches: bool,
    pub(crate) has_told_failure: bool,
    #[serde(alias = "turn")]
    pub(crate) routes: Routes,
    pub(crate) last_block: Option<Block>,
    /// The hashes of the latest payloads, each with the hooks that have brought it.
    pub(crate) events: VecDeque<(String, BTreeSet<String>)>,
}

/// Where events have gone since the last prompt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Routes {
    /// The prompt, or else the session's start: what a daemon must hear before the first write in its root.
    pub(crate) opening: Option<EventKind>,
    pub(crate) roots: BTreeMap<Utf8PathBuf, Visit>,
    /// Where each call's beginning was sent, by its id. Its end goes there too, though it may move the agent.
    pub(crate) recipients: BTreeMap<String, Vec<Utf8PathBuf>>,
    /// How many subagents run, where the harness gives them no ids. It tells whose a stop is, also to a
    /// daemon that was first reached after they started.
    pub(crate) unnamed_subagents: usize,
    /// A stop was judged and not blocked, and no call has begun since.
    pub(crate) is_let_go: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Visit {
    pub(crate) has_opening: bool,
    /// The agents that have made a call here since their last batch ended. `None` is the parent.
    pub(crate) callers: BTreeSet<Option<String>>,
    /// An editing tool wrote here, so shell commands may too, wherever they start.
    pub(crate) is_edited: bool,
    /// A tool ran while the daemon could not be told.
    pub(crate) has_unwatched_call: bool,
}

/// A blocked stop, whose reason some harnesses send back as a prompt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Block {
    /// The first line of the reason.
    pub(crate) headline: String,
    /// No call has begun since, and no stop was let go.
    pub(crate) is_latest_event: bool,
}

/// A session's record on disk. Parallel tools run their hooks at once, so each change takes a lock.
pub(crate) struct Store {
    path: Utf8PathBuf,
    /// `None` if the state folder cannot be written. The record then lasts for this call alone.
    file: Option<File>,
    record: Record,
}

impl Record {
    pub(crate) fn move_past_block(&mut self) {
        if let Some(block) = &mut self.last_block {
            block.is_latest_event = false;
        }
    }

    /// False for an event that another hook has brought: a plugin's beside the project's. The same payload from the same
    /// hook is a new event.
    pub(crate) fn claim_event(&mut self, payload: &str, hook: &str) -> bool {
        if let Some((_, hooks)) = self.events.iter_mut().rfind(|(known, _)| known == payload)
            && hooks.insert(hook.to_owned())
        {
            return false;
        }
        self.events.push_back((payload.to_owned(), [hook.to_owned()].into()));
        self.events.drain(..self.events.len().saturating_sub(EVENTS_KEPT));
        true
    }

    /// True once in a session: the caller is to tell the user.
    pub(crate) fn claim_first_failure(&mut self) -> bool {
        !mem::replace(&mut self.has_told_failure, true)
    }
}

impl Store {
    pub(crate) fn open(session: &str, folders: &Folders) -> Self {
        let folder = folders.sessions();
        let path = folder.join(format!("{}.json", ContentHash::of(session.as_bytes())));
        if !path.exists() && Folders::create_private(&folder).is_ok() {
            remove_expired(&folder);
        }
        let file = lspsteer_os::open_lock(&path);
        Self { path, file: file.ok(), record: Record::default() }
    }

    pub(crate) fn is_lasting(&self) -> bool {
        self.file.is_some()
    }

    pub(crate) fn update<T>(&mut self, change: impl FnOnce(&mut Record) -> T) -> T {
        if let Some(file) = &mut self.file {
            match lock_and_read(file) {
                Ok(record) => self.record = record,
                Err(_) => self.file = None,
            }
        }
        let result = change(&mut self.record);
        if let Some(file) = &self.file
            && write_and_unlock(file, &self.record).is_err()
        {
            self.file = None;
        }
        result
    }

    /// One that cannot be removed expires.
    pub(crate) fn remove(self) {
        let _ = fs::remove_file(self.path);
    }
}

/// A record that is new or damaged reads as an empty one.
fn lock_and_read(file: &mut File) -> io::Result<Record> {
    file.lock()?;
    file.rewind()?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(serde_json::from_slice(&bytes).unwrap_or_default())
}

fn write_and_unlock(mut file: &File, record: &Record) -> io::Result<()> {
    let bytes = serde_json::to_vec(record)?;
    file.rewind()?;
    file.write_all(&bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.unlock()
}

/// Harnesses often end a session without saying so.
fn remove_expired(folder: &Utf8Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let modified = entry.metadata().and_then(|metadata| metadata.modified());
        if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > EXPIRY)) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
