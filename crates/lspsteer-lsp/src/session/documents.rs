//! Keeps a server's view equal to ours: open documents and file events. Nothing here waits, so a
//! dropped future never leaves the two apart.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use camino::Utf8PathBuf;
use lsp_types::{
    DidChangeTextDocumentNotification, DidChangeTextDocumentParams, DidChangeWatchedFilesNotification,
    DidChangeWatchedFilesParams, DidCloseTextDocumentNotification, DidCloseTextDocumentParams,
    DidOpenTextDocumentNotification, DidOpenTextDocumentParams, DidSaveTextDocumentNotification,
    DidSaveTextDocumentParams, FileChangeType, FileEvent, TextDocumentContentChangeWholeDocument,
    TextDocumentIdentifier, TextDocumentItem, VersionedTextDocumentIdentifier,
};
use lspsteer_core::{Change, ChangeKind, RelPath, Snapshot, View, without_bom};

use crate::Habits;
use crate::transport::Connection;
use crate::uri;

/// How many documents stay open only because they were asked about lately. Each costs the server memory.
const RECENT_DOCUMENTS: usize = 8;

/// Which files concern a server.
pub trait Sources: Send + Sync {
    /// Whether the server is told of changes to the file.
    fn may_read(&self, path: &RelPath) -> bool;

    /// `None` for a file that is never opened.
    fn language_id(&self, path: &RelPath) -> Option<&str>;
}

pub struct Documents {
    connection: Connection,
    habits: Arc<Habits>,
    sources: Arc<dyn Sources>,
    root: Utf8PathBuf,
    /// What the server has been told.
    pub view: View,
    pub open: BTreeMap<RelPath, Document>,
    invented: BTreeSet<RelPath>,
    /// One counter for versions and uses, so that no version is ever used twice.
    clock: i32,
}

pub struct Document {
    pub text: Arc<str>,
    pub version: i32,
    /// It stays open for as long as it exists.
    is_kept: bool,
    was_changed: bool,
    last_used: i32,
}

impl Documents {
    pub(super) fn new(
        connection: Connection,
        habits: Arc<Habits>,
        sources: Arc<dyn Sources>,
        root: Utf8PathBuf,
        view: View,
    ) -> Self {
        Self {
            connection,
            habits,
            sources,
            root,
            view,
            open: BTreeMap::new(),
            invented: BTreeSet::new(),
            clock: 0,
        }
    }

    /// Tells the server of `view`. Gives the inputs that were written on disk or differ in an overlay.
    pub(super) fn sync(&mut self, view: &View) -> Vec<Change> {
        let old = std::mem::replace(&mut self.view, view.clone());
        let mut changes = view.disk.writes_since(&old.disk);
        changes.retain(|change| self.sources.may_read(&change.path));

        let stale = self.open.iter().filter(|(path, document)| view.text(path) != Some(&document.text));
        for path in stale.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            match view.text(&path) {
                Some(text) => self.change(&path, text.clone()),
                None => self.close(&path),
            }
        }
        if self.habits.needs_folder_events {
            self.announce(&folder_changes(&changes, &old.disk, &view.disk));
        }
        // Where case is ignored, `Cart.ts` may have taken the place of `cart.ts`.
        changes.sort_by_key(|change| lspsteer_os::IGNORES_CASE && view.disk.contains(&change.path));
        self.announce(&changes);
        changes.sort_by(|first, second| first.path.cmp(&second.path));
        if self.habits.opens_changed_files {
            for Change { path, .. } in &changes {
                self.open_from(path, old.disk.text(path).or(view.disk.text(path)));
                self.keep(path);
            }
        }
        for path in view.overlays.keys() {
            self.open_from(path, view.disk.text(path));
        }

        let overlaid: BTreeSet<_> = view.overlays.keys().chain(old.overlays.keys()).collect();
        let overlaid = overlaid
            .into_iter()
            .filter(|path| self.sources.language_id(path).is_some() && old.text(path) != view.text(path));
        changes.extend(overlaid.map(|path| Change { path: path.clone(), kind: ChangeKind::Modified }));
        changes
    }

    /// Opens these files, and closes those that have not been needed lately.
    pub fn open_only(&mut self, paths: &[RelPath]) {
        for path in paths {
            self.open(path);
        }
        let is_needed = |path: &RelPath| paths.contains(path) || self.view.overlays.contains_key(path);
        let idle = self.open.iter().filter(|(path, document)| !document.is_kept && !is_needed(path));
        let mut idle: Vec<_> = idle.map(|(path, document)| (document.last_used, path.clone())).collect();
        idle.sort();
        for (_, path) in idle.iter().rev().skip(RECENT_DOCUMENTS) {
            self.close(path);
        }
    }

    /// Opens a source file that has text. Some servers take any open file for their own language.
    pub fn open(&mut self, path: &RelPath) {
        let text = self.view.text(path).cloned();
        self.open_from(path, text.as_ref());
    }

    pub fn keep(&mut self, path: &RelPath) {
        self.open(path);
        if let Some(document) = self.open.get_mut(path) {
            document.is_kept = true;
        }
    }

    /// Opens these files anew, each with its text in the one notification. Overlays go first, since the
    /// server may start on a file at once.
    pub fn reopen(&mut self, paths: &[RelPath]) {
        paths.iter().for_each(|path| self.close(path));
        for path in self.view.overlays.keys().cloned().collect::<Vec<_>>() {
            self.open(&path);
        }
        self.open_only(paths);
    }

    /// Gives an open document a new version with the same text.
    pub fn touch(&mut self, path: &RelPath) {
        if let Some(document) = self.open.get(path) {
            self.change(path, document.text.clone());
        }
    }

    /// Shows the server a file that is in no view, such as a config of ours. Each call replaces its text.
    pub fn invent(&mut self, path: &RelPath, language_id: &str, text: String) {
        self.clock += 1;
        let version = self.clock;
        if self.invented.insert(path.clone()) {
            let (uri, language_id) = (self.uri(path).into(), language_id.to_owned().into());
            let text_document = TextDocumentItem { uri, language_id, version, text };
            self.connection
                .notify::<DidOpenTextDocumentNotification>(DidOpenTextDocumentParams { text_document });
        } else {
            self.send_change(path, text);
        }
    }

    pub fn uri(&self, path: &RelPath) -> String {
        uri::from_path(&path.to_absolute(&self.root))
    }

    /// `None` for a file outside the root.
    pub(super) fn path_of(&self, uri: &str) -> Option<RelPath> {
        RelPath::below(&self.root, &uri::to_path(uri)?)
    }

    pub(crate) fn identifier(&self, path: &RelPath) -> TextDocumentIdentifier {
        TextDocumentIdentifier { uri: self.uri(path).into() }
    }

    /// Opens a file with the text that the server may have read, then changes it. Pyright 1.1.414 does not
    /// recheck importers when a file is opened with other text than it has read, but does after a change.
    fn open_from(&mut self, path: &RelPath, known: Option<&Arc<str>>) {
        self.clock += 1;
        if let Some(document) = self.open.get_mut(path) {
            document.last_used = self.clock;
            return;
        }
        let is_source = self.sources.language_id(path).is_some();
        let Some(text) = self.view.text(path).filter(|_| is_source).cloned() else { return };
        let known = known.cloned().unwrap_or_else(|| "".into());
        let version = self.clock;
        self.send_open(path, &known);
        let is_current = known == text;
        self.open.insert(
            path.clone(),
            Document { text: known, version, is_kept: false, was_changed: false, last_used: version },
        );
        if !is_current {
            self.change(path, text);
        }
    }

    fn change(&mut self, path: &RelPath, text: Arc<str>) {
        self.clock += 1;
        let sent = without_bom(&text).to_owned();
        if self.habits.sends_text_by_save {
            let params = DidSaveTextDocumentParams { text_document: self.identifier(path), text: Some(sent) };
            self.connection.notify::<DidSaveTextDocumentNotification>(params);
        } else {
            self.send_change(path, sent);
        }
        let Some(document) = self.open.get_mut(path) else { return };
        document.was_changed |= document.text != text;
        (document.text, document.version) = (text, self.clock);
    }

    fn close(&mut self, path: &RelPath) {
        let Some(document) = self.open.remove(path) else { return };
        let params = DidCloseTextDocumentParams { text_document: self.identifier(path) };
        self.connection.notify::<DidCloseTextDocumentNotification>(params);
        // Servers ignore events for open files, and not all of them read a file again when it is closed.
        if document.was_changed {
            let kind = if self.view.disk.contains(path) { ChangeKind::Modified } else { ChangeKind::Deleted };
            self.announce(&[Change { path: path.clone(), kind }]);
        }
    }

    fn announce(&self, changes: &[Change]) {
        let event = |change: &Change| {
            let kind = match change.kind {
                ChangeKind::Created => FileChangeType::Created,
                ChangeKind::Modified => FileChangeType::Changed,
                ChangeKind::Deleted => FileChangeType::Deleted,
            };
            FileEvent { uri: self.uri(&change.path).into(), kind }
        };
        if !changes.is_empty() {
            let params = DidChangeWatchedFilesParams { changes: changes.iter().map(event).collect() };
            self.connection.notify::<DidChangeWatchedFilesNotification>(params);
        }
    }

    fn send_change(&self, path: &RelPath, text: String) {
        self.connection.notify::<DidChangeTextDocumentNotification>(DidChangeTextDocumentParams {
            text_document: VersionedTextDocumentIdentifier {
                version: self.clock,
                text_document_identifier: self.identifier(path),
            },
            content_changes: vec![TextDocumentContentChangeWholeDocument { text }.into()],
        });
    }

    fn send_open(&self, path: &RelPath, text: &str) {
        let text_document = TextDocumentItem {
            uri: self.uri(path).into(),
            language_id: self.sources.language_id(path).unwrap_or_default().to_owned().into(),
            version: self.clock,
            text: without_bom(text).to_owned(),
        };
        self.connection
            .notify::<DidOpenTextDocumentNotification>(DidOpenTextDocumentParams { text_document });
    }
}

/// The folders that came or went with these files, outermost first.
fn folder_changes(changes: &[Change], old: &Snapshot, new: &Snapshot) -> Vec<Change> {
    let has_files = |snapshot: &Snapshot, folder: &RelPath| {
        let below = format!("{folder}/");
        let mut from_there =
            snapshot.files().range::<str, _>((Bound::Included(below.as_str()), Bound::Unbounded));
        from_there.next().is_some_and(|(path, _)| path.is_in(folder))
    };
    let folders: BTreeSet<_> = changes.iter().flat_map(|change| change.path.ancestors().skip(1)).collect();
    let change = |path: RelPath| match (has_files(old, &path), has_files(new, &path)) {
        (false, true) => Some(Change { path, kind: ChangeKind::Created }),
        (true, false) => Some(Change { path, kind: ChangeKind::Deleted }),
        _ => None,
    };
    folders.into_iter().filter_map(change).collect()
}
