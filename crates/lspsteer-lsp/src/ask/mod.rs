//! Questions about code: the types at an error, and look-ups by position.
//!
//! Replies are read item by item, so that one odd item costs that item and not the answer. No
//! question runs a server's command, since a command may write files or start programs.

mod completions;
mod edits;
mod facts;
mod navigator;
mod places;
mod quick_fix;
mod symbols;
mod text;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use lsp_types::{Request, TextDocumentPositionParams};
use lspsteer_checker::{Action, AskError, Asked, Relation};
use lspsteer_core::lookup::{File, Location};
use lspsteer_core::{Gap, Lines, Position, RelPath, View, quote};
use serde_json::Value;

use crate::transport::RequestError;
use crate::{Session, uri};

/// Each method with the capability that announces it.
const FEATURES: &[(&str, &str)] = &[
    ("codeAction/resolve", "/codeActionProvider/resolveProvider"),
    ("completionItem/resolve", "/completionProvider/resolveProvider"),
    ("textDocument/codeAction", "/codeActionProvider"),
    ("textDocument/completion", "/completionProvider"),
    ("textDocument/definition", "/definitionProvider"),
    ("textDocument/documentSymbol", "/documentSymbolProvider"),
    ("textDocument/hover", "/hoverProvider"),
    ("textDocument/implementation", "/implementationProvider"),
    ("textDocument/prepareCallHierarchy", "/callHierarchyProvider"),
    ("textDocument/references", "/referencesProvider"),
    ("textDocument/rename", "/renameProvider"),
    ("textDocument/signatureHelp", "/signatureHelpProvider"),
    ("textDocument/typeDefinition", "/typeDefinitionProvider"),
    ("workspace/willRenameFiles", "/workspace/fileOperations/willRename"),
];

/// A loaded server whose view is in step. Its questions can be asked together.
pub struct Asker<'a> {
    session: &'a Session,
    view: &'a View,
    /// The files that answers named, by URI.
    files: Mutex<HashMap<String, (File, Arc<str>)>>,
}

impl Session {
    /// Waits until the server has loaded `view`, which it has been told of, with the files in `open` open.
    pub async fn asker<'a>(&'a mut self, view: &'a View, open: &[RelPath]) -> Result<Asker<'a>, Gap> {
        self.documents.open_only(open);
        self.await_load().await?;
        Ok(Asker { session: self, view, files: Mutex::default() })
    }
}

impl Asker<'_> {
    async fn request<R: Request>(&self, params: R::Params) -> Asked<Value> {
        let (name, method) = (&self.session.habits.name, R::METHOD.as_str());
        // Some servers never answer a method that they do not know.
        let feature = FEATURES.iter().find(|(gated, _)| *gated == method);
        if feature.is_some_and(|(_, pointer)| self.session.capability(pointer, method).is_none()) {
            return Err(AskError::Unsupported(name.clone()));
        }
        self.session.connection.call::<R>(params).await.map_err(|error| match error {
            error if error.is_method_not_found() => AskError::Unsupported(name.to_owned()),
            RequestError::Closed(gap) => AskError::Gap(gap),
            RequestError::Refused { message, .. } => {
                AskError::Refused(format!("{name} says: {}", quote(&message, 400)))
            }
            RequestError::Undecodable => {
                AskError::Refused(format!("{name} sent an answer that cannot be read"))
            }
        })
    }

    fn at(&self, path: &RelPath, position: Position) -> TextDocumentPositionParams {
        let position = self.session.to_lsp(&self.lines(path), position);
        TextDocumentPositionParams { text_document: self.session.documents.identifier(path), position }
    }

    fn text(&self, path: &RelPath) -> &str {
        self.view.text(path).map_or("", |text| text)
    }

    fn lines(&self, path: &RelPath) -> Lines<'_> {
        Lines::new(self.text(path))
    }

    fn location(&self, uri: &lsp_types::Uri, range: lsp_types::Range) -> Location {
        let uri = uri.as_ref();
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        let (file, text) = files.entry(uri.to_owned()).or_insert_with(|| self.read(uri)).clone();
        Location { range: self.session.to_core(&Lines::new(&text), range), file, text }
    }

    fn read(&self, uri: &str) -> (File, Arc<str>) {
        let Some(path) = uri::to_path(uri) else { return (File::External(quote(uri, 200)), "".into()) };
        let relative = RelPath::below(&self.session.root, &path);
        if let Some(relative) = &relative
            && let Some(text) = self.view.text(relative)
        {
            return (File::Project(relative.clone()), Arc::clone(text));
        }
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        (File::External(relative.map_or(path.into_string(), |relative| relative.to_string())), text.into())
    }
}

/// The name of a protocol's numbered kind, from a list that starts at 1.
fn kind_name(names: &'static str, kind: Option<impl Into<u32>>) -> &'static str {
    let index = kind.and_then(|kind| kind.into().checked_sub(1));
    index.and_then(|index| names.split(' ').nth(index as usize)).unwrap_or("")
}
