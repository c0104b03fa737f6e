//! Decides which daemons hear of an event, and what they hear. It talks to none of them, and
//! leaves what an event does to a turn to them.

use std::collections::BTreeMap;
use std::iter;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_ipc::hook::{EventKind, HookEvent, ToolCall};
use lspsteer_tree::{are_worktrees_of_one_repository, find_root, is_worktree, locate, superproject};

use crate::event::{Call, Event, Kind, Writes};
use crate::record::{Block, Record, Routes, Visit};

/// The events for each root's daemon, in order.
pub(crate) type Messages = BTreeMap<Utf8PathBuf, Vec<HookEvent>>;

/// Brings `record` up to date with `event`. `fresh_id` is for a prompt that has no id.
pub(crate) fn route(
    event: &Event,
    record: &mut Record,
    user_home: Option<&str>,
    fresh_id: String,
) -> Messages {
    let mut router = Router { event, record, user_home, messages: Messages::new() };
    match &event.kind {
        Kind::SessionStart => router.start_session(),
        Kind::Prompt { id, text } => router.prompt(id.clone().unwrap_or(fresh_id), text),
        Kind::BeforeTool(Call { writes: Writes::Nothing, .. }) => router.announce_question(),
        Kind::BeforeTool(call) => router.begin_call(call),
        Kind::AfterTool(call) => router.end_call(call),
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

impl Call {
    fn in_files(&self, files: Vec<String>) -> ToolCall {
        ToolCall {
            id: self.id.clone(),
            files,
            outlives_its_end: self.outlives_its_end,
            takes_from_git: self.takes_from_git,
        }
    }
}

impl Router<'_> {
    fn start_session(&mut self) {
        self.record.routes.opening.get_or_insert(EventKind::SessionStart);
        for root in self.here() {
            self.send(&root, EventKind::SessionStart, Note::Unwanted);
        }
    }

    fn prompt(&mut self, id: String, text: &str) {
        let is_echo = |block: &Block| {
            text.trim_start().starts_with(&block.headline)
                || (block.is_latest_event && self.event.habits.prompts_after_block)
        };
        if self.record.last_block.as_ref().is_some_and(is_echo) || self.event.subagent.is_some() {
            return;
        }
        let opening = Some(EventKind::Prompt { id });
        if self.record.routes.opening != opening {
            // A root whose work no stop has let go of is still owed a verdict.
            let is_owed = !self.record.routes.is_let_go;
            let owed = self
                .record
                .routes
                .roots
                .keys()
                .filter(|_| is_owed)
                .map(|root| (root.clone(), Visit::default()));
            self.record.routes = Routes { opening, roots: owed.collect(), ..Routes::default() };
            self.record.last_block = None;
        }
        // Whether a prompt that comes again begins a turn is for each daemon to say.
        self.record.routes.roots.values_mut().for_each(|visit| visit.has_opening = false);
        for root in self.here() {
            self.join(&root);
        }
    }

    /// The MCP server asks the daemon of the root in which the harness was started.
    fn announce_question(&mut self) {
        for root in self.record.homes.clone().iter().filter(|home| home.is_dir()) {
            self.send(root, EventKind::Asks, Note::Unwanted);
        }
    }

    fn begin_call(&mut self, call: &Call) {
        self.record.move_past_block();
        self.record.routes.is_let_go = false;
        let placed = self.place(call);
        for root in placed.keys() {
            self.join(root);
        }
        if self.event.habits.drops_failed_edits {
            for root in self.edited_roots() {
                self.send(&root, EventKind::EditsEnd, Note::Unwanted);
            }
        }
        self.record.routes.recipients.insert(call.id.clone(), placed.keys().cloned().collect());
        for (root, call) in placed {
            self.note_call(&root, &call);
            self.send(&root, EventKind::BeforeTool(call), Note::Unwanted);
        }
    }

    fn end_call(&mut self, call: &Call) {
        let mut placed = self.place(call);
        let recipients = self.record.routes.recipients.remove(&call.id);
        let roots = recipients.unwrap_or_else(|| placed.keys().cloned().collect());
        let waits = self.event.habits.ends_batches || self.record.ends_batches;
        for root in roots.iter().filter(|root| root.is_dir()) {
            let call = placed.remove(root).unwrap_or_else(|| call.in_files(Vec::new()));
            self.note_call(root, &call);
            self.send(root, EventKind::AfterTool(call), if waits { Note::Unwanted } else { Note::Wanted });
        }
    }

    fn end_batch(&mut self, calls: &[Call]) {
        self.record.ends_batches |= self.event.reaches_model;
        let mut unreported: BTreeMap<Utf8PathBuf, Vec<ToolCall>> = BTreeMap::new();
        for (root, visit) in &mut self.record.routes.roots {
            if visit.callers.remove(&self.event.subagent) {
                unreported.insert(root.clone(), Vec::new());
            }
        }
        // No daemon has heard of the batch, so the harness may have no hooks for single calls.
        if unreported.is_empty() {
            for call in calls {
                for (root, call) in self.place(call) {
                    self.visit(&root).is_edited |= !call.files.is_empty();
                    unreported.entry(root).or_default().push(call);
                }
            }
        }
        for (root, unreported) in unreported.into_iter().filter(|(root, _)| root.is_dir()) {
            self.send(&root, EventKind::BatchEnd { unreported }, Note::Wanted);
        }
    }

    fn count_subagent(&mut self) {
        let starts = self.event.kind == Kind::SubagentStart;
        if self.event.subagent.is_some() {
            return self.tell_turn(if starts { &EventKind::SubagentStart } else { &EventKind::SubagentStop });
        }
        let count = &mut self.record.routes.unnamed_subagents;
        *count = if starts { *count + 1 } else { count.saturating_sub(1) };
    }

    fn stop(&mut self, running_subagents: Option<usize>) {
        let unnamed = Some(self.record.routes.unnamed_subagents).filter(|&count| count > 0);
        self.tell_turn(&EventKind::Stop { running_subagents: running_subagents.or(unnamed) });
    }

    fn end_session(&mut self) {
        for root in self.or_here(self.record.visited.iter()) {
            self.send(&root, EventKind::SessionEnd, Note::Unwanted);
        }
    }

    fn tell_turn(&mut self, kind: &EventKind) {
        // A worktree is often removed once its work is merged.
        for root in self.or_here(self.record.routes.roots.keys().filter(|root| root.is_dir())) {
            self.send(&root, kind.clone(), Note::Wanted);
        }
    }

    /// Makes `root` part of the turn. Its baseline is the tree as it is now, before the first write.
    fn join(&mut self, root: &Utf8Path) {
        if !self.visit(root).has_opening
            && let Some(opening) = self.record.routes.opening.clone()
        {
            // A prompt can carry what an audit found after the last stop.
            let is_prompt = matches!(self.event.kind, Kind::Prompt { .. });
            self.send(root, opening, if is_prompt { Note::Wanted } else { Note::Unwanted });
        }
    }

    fn note_call(&mut self, root: &Utf8Path, call: &ToolCall) {
        let caller = self.event.subagent.clone();
        let visit = self.visit(root);
        visit.is_edited |= !call.files.is_empty();
        visit.callers.insert(caller);
    }

    fn visit(&mut self, root: &Utf8Path) -> &mut Visit {
        self.record.routes.roots.entry(root.to_owned()).or_default()
    }

    /// The call as each root that it may write in sees it.
    fn place(&self, call: &Call) -> BTreeMap<Utf8PathBuf, ToolCall> {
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
                let roots = self.edited_roots().into_iter().chain(self.roots_at(folder));
                files.extend(roots.map(|root| (root, Vec::new())));
            }
            Writes::Nothing => {}
        }
        files.into_iter().map(|(root, files)| (root, call.in_files(files))).collect()
    }

    fn edited_roots(&self) -> Vec<Utf8PathBuf> {
        let edited = self.record.routes.roots.iter().filter(|(root, visit)| visit.is_edited && root.is_dir());
        edited.map(|(root, _)| root.clone()).collect()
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
