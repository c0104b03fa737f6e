//! The open files. tsserver builds a program after each update, so changes wait here for the next request.

use std::collections::HashSet;

use camino::Utf8PathBuf;
use serde_json::{Value, json};

use super::places::path;

pub(super) struct Documents {
    root: Utf8PathBuf,
    /// As far as tsserver has been told.
    open: HashSet<Utf8PathBuf>,
    texts: Vec<(Utf8PathBuf, Value)>,
    closed: Vec<Utf8PathBuf>,
}

impl Documents {
    pub(super) fn new(root: Utf8PathBuf) -> Self {
        Self { root, open: HashSet::new(), texts: Vec::new(), closed: Vec::new() }
    }

    pub(super) fn set(&mut self, document: &Value, text: &Value) {
        let file = self.withdraw(document);
        self.texts.push((file, text.clone()));
    }

    pub(super) fn close(&mut self, document: &Value) {
        let file = self.withdraw(document);
        if self.open.contains(&file) {
            self.closed.push(file);
        }
    }

    /// The arguments of `updateOpen`, if anything has changed. Opening a file again replaces its text.
    pub(super) fn take_update(&mut self) -> Option<Value> {
        if self.texts.is_empty() && self.closed.is_empty() {
            return None;
        }
        let (texts, closed) = (std::mem::take(&mut self.texts), std::mem::take(&mut self.closed));
        self.open.retain(|file| !closed.contains(file));
        self.open.extend(texts.iter().map(|(file, _)| file.clone()));
        let opened = |(file, text)| json!({"file": file, "fileContent": text, "projectRootPath": self.root});
        Some(json!({"openFiles": Value::from_iter(texts.into_iter().map(opened)), "closedFiles": closed}))
    }

    /// Drops what is waiting for the document, and gives its path.
    fn withdraw(&mut self, document: &Value) -> Utf8PathBuf {
        let file = path(&document["uri"]);
        self.texts.retain(|(other, _)| *other != file);
        self.closed.retain(|other| *other != file);
        file
    }
}
