//! Decides which daemons hear of an event, and what they hear. It talks to none of them.

use std::collections::BTreeMap;
use std::iter;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_ipc::hook::{EventKind, HookEvent, ToolCall};
use lspsteer_tree::{are_worktrees_of_one_repository, find_root, is_worktree, locate, superproject};

use crate::event::{Call, Event, Kind, Writes};
use crate::record::{PendingCall, Record, Turn};

/// The events for each root's daemon, in order.
pub(crate) type Messages = BTreeMap<Utf8PathBuf, Vec<HookEvent>>;

/// Brings `record` up to date with `event`. `fresh_id` names the turn, if the event begins one.
pub(crate) fn route(
    event: &Event,
    record: &mut Record,
    user_home: Option<&str>,
    fresh_id: String,
) -> Messages {
    let mut router = Router { event, record, user_home, messages: Messages::new() };
    match &event.kind {
        Kind::SessionStart => router.start_session(),
        Kind::Prompt { id, text } => router.prompt(id, text, fresh_id),
        Kind::BeforeTool(call) => router.open(call),
        Kind::AfterTool(call) => router.close(call),
        Kind::BatchEnd(calls) => router.end_batch(calls),
        Kind::SubagentStart | Kind::SubagentStop => router.count_subagent(),
        Kind::Stop { running_subagents } => router.stop(*running_subagents),
        Kind::Abort => router.tell_turn(&EventKind::Abort),
        Kind::SessionEnd => router.end_session(),
    }
    router.record.visited.extend(router.messages.keys().cloned());
    router.messages
}

struct Router<'a> {
    event: &'a Event,
    record: &'a mut Record,
    user_home: Option<&'a str>,
    messages: Messages,
}

/// Whether the daemon's text for the model is to be passed on, where the harness allows that.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Note {
    Wanted,
    Unwanted,
}

impl Router<'_> {
    fn start_session(&mut self) {
        self.record.turn.opening.get_or_insert(EventKind::SessionStart);
        for root in self.here() {
            self.send(&root, EventKind::SessionStart, Note::Unwanted);
        }
    }

    fn prompt(&mut self, id: &Option<String>, text: &str, fresh_id: String) {
        let turn = &self.record.turn;
        let is_our_block =
            turn.block_headline.as_deref().is_some_and(|line| text.trim_start().starts_with(line))
                || (turn.was_just_blocked && self.event.habits.prompts_after_block);
        if is_our_block || self.event.subagent.is_some() {
            return;
        }
        if id.is_none() || *id != turn.prompt_id {
            let opening = Some(EventKind::Prompt { id: fresh_id });
            self.record.turn = Turn { opening, prompt_id: id.clone(), ..Turn::default() };
        }
        for root in self.here() {
            self.join(&root);
        }
    }

    fn open(&mut self, call: &Call) {
        self.record.turn.was_just_blocked = false;
        if self.event.habits.drops_failed_edits {
            let is_edit = |pending: &PendingCall| pending.files.values().any(|files| !files.is_empty());
            for failed in self.take_calls(|pending| pending.id != call.id && is_edit(pending)) {
                self.send_call(&failed, EventKind::AfterTool, Note::Unwanted);
            }
        }
        self.take_calls(|pending| pending.id == call.id);
        let pending = self.place(call);
        for root in pending.files.keys() {
            self.join(root);
        }
        self.send_call(&pending, EventKind::BeforeTool, Note::Unwanted);
        self.record.turn.calls.push(pending);
    }

    fn close(&mut self, call: &Call) {
        // The roots are those that saw the call begin: a command may have moved the agent since.
        let pending =
            self.take_calls(|pending| pending.id == call.id).pop().unwrap_or_else(|| self.place(call));
        let waits = self.event.habits.ends_batches || self.record.ends_batches;
        self.send_call(&pending, EventKind::AfterTool, if waits { Note::Unwanted } else { Note::Wanted });
        if waits {
            self.record.turn.calls.push(PendingCall { is_open: false, ..pending });
        }
    }

    fn end_batch(&mut self, calls: &[Call]) {
        self.record.ends_batches |= self.event.reaches_model;
        let mut batch = self.take_calls(|_| true);
        for call in calls {
            if !batch.iter().any(|pending| pending.id == call.id) {
                batch.push(self.place(call));
            }
        }
        let mut notes: BTreeMap<Utf8PathBuf, ToolCall> = BTreeMap::new();
        for pending in batch {
            if pending.is_open {
                self.send_call(&pending, EventKind::AfterTool, Note::Unwanted);
            }
            for (root, files) in pending.files {
                let note = notes.entry(root).or_insert(ToolCall { id: String::new(), files: Vec::new() });
                note.id.clone_from(&pending.id);
                note.files.extend(files);
            }
        }
        // Closing a closed call again claims no change, and brings the note for all of them.
        if self.event.reaches_model {
            for (root, call) in notes {
                self.send(&root, EventKind::AfterTool(call), Note::Wanted);
            }
        }
    }

    fn count_subagent(&mut self) {
        let starts = self.event.kind == Kind::SubagentStart;
        if self.event.subagent.is_some() {
            return self.tell_turn(if starts { &EventKind::SubagentStart } else { &EventKind::SubagentStop });
        }
        let count = &mut self.record.turn.unnamed_subagents;
        *count = if starts { *count + 1 } else { count.saturating_sub(1) };
    }

    fn stop(&mut self, running_subagents: Option<usize>) {
        let unnamed = Some(self.record.turn.unnamed_subagents).filter(|&count| count > 0);
        self.tell_turn(&EventKind::Stop { running_subagents: running_subagents.or(unnamed) });
    }

    fn end_session(&mut self) {
        for root in self.or_here(self.record.visited.iter()) {
            self.send(&root, EventKind::SessionEnd, Note::Unwanted);
        }
    }

    fn tell_turn(&mut self, kind: &EventKind) {
        // A worktree is often removed once its work is merged.
        for root in self.or_here(self.record.turn.roots.keys().filter(|root| root.is_dir())) {
            self.send(&root, kind.clone(), Note::Wanted);
        }
    }

    /// Makes `root` part of the turn. Its baseline is the tree as it is now, before the first write.
    fn join(&mut self, root: &Utf8Path) {
        let turn = &mut self.record.turn;
        let has_opening = turn.roots.entry(root.to_owned()).or_default().has_opening;
        if !has_opening && let Some(opening) = turn.opening.clone() {
            self.send(root, opening, Note::Unwanted);
        }
    }

    fn place(&mut self, call: &Call) -> PendingCall {
        let mut files: BTreeMap<Utf8PathBuf, Vec<String>> = BTreeMap::new();
        match &call.writes {
            Writes::Files(paths) => {
                for path in paths {
                    let Some(root) = self.root_of(path) else { continue };
                    let Some(file) = locate(&root, path) else { continue };
                    files.entry(root).or_default().push(file.as_str().to_owned());
                }
            }
            Writes::Anywhere(folder) => {
                let edited =
                    self.record.turn.roots.iter().filter(|(root, visit)| visit.is_edited && root.is_dir());
                let roots = edited.map(|(root, _)| root.clone()).chain(self.roots_at(folder));
                files.extend(roots.map(|root| (root, Vec::new())));
            }
        }
        for (root, named) in &files {
            self.record.turn.roots.entry(root.clone()).or_default().is_edited |= !named.is_empty();
        }
        PendingCall { id: call.id.clone(), subagent: self.event.subagent.clone(), files, is_open: true }
    }

    /// Only the calls of the agent that sent the event: subagents run beside it.
    fn take_calls(&mut self, wanted: impl Fn(&PendingCall) -> bool) -> Vec<PendingCall> {
        let is_taken = |pending: &mut PendingCall| pending.subagent == self.event.subagent && wanted(pending);
        self.record.turn.calls.extract_if(.., is_taken).collect()
    }

    fn send_call(&mut self, call: &PendingCall, kind: fn(ToolCall) -> EventKind, note: Note) {
        for (root, files) in call.files.iter().filter(|(root, _)| root.is_dir()) {
            self.send(root, kind(ToolCall { id: call.id.clone(), files: files.clone() }), note);
        }
    }

    fn send(&mut self, root: &Utf8Path, kind: EventKind, note: Note) {
        let is_opening = matches!(kind, EventKind::Prompt { .. } | EventKind::SessionStart);
        self.messages.entry(root.to_owned()).or_default().push(HookEvent {
            session: self.event.session.clone(),
            subagent: if is_opening { None } else { self.event.subagent.clone() },
            may_be_unlinked_subagent: self.event.habits.unlinks_subagents,
            reaches_model: note == Note::Wanted && self.event.reaches_model,
            kind,
        });
    }

    fn or_here<'r>(&self, roots: impl Iterator<Item = &'r Utf8PathBuf>) -> Vec<Utf8PathBuf> {
        let roots: Vec<_> = roots.cloned().collect();
        if roots.is_empty() { self.here() } else { roots }
    }

    fn here(&self) -> Vec<Utf8PathBuf> {
        self.roots_at(&self.event.folder)
    }

    /// From a folder outside the session's projects, a command can still write into them.
    fn roots_at(&self, folder: &Utf8Path) -> Vec<Utf8PathBuf> {
        match self.root_of(folder) {
            Some(root) => vec![root],
            None => self.record.homes.iter().filter(|home| home.is_dir()).cloned().collect(),
        }
    }

    /// `None` outside the session's projects: starting a server there would run a stranger's code.
    fn root_of(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        let root = find_root(path, self.user_home).ok()?;
        let homes = &self.record.homes;
        let is_own =
            |root: &Utf8PathBuf| homes.iter().any(|home| are_worktrees_of_one_repository(home, root));
        // `superproject` may run git, which a call in the project itself must not wait for.
        let outer = |root: &Utf8PathBuf| if is_own(root) { None } else { superproject(root) };
        if let Some(own) = iter::successors(Some(root.clone()), outer).find(is_own) {
            return Some(own);
        }
        // Without git, each package of a project looks like a root.
        homes.iter().find(|home| !is_worktree(&root) && root.starts_with(home)).cloned()
    }
}
