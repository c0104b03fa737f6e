//! Questions whose answers are edits: renames, moves and code actions. Nothing here applies one.

use std::sync::Arc;

use lsp_types::{
    Code, CodeAction, CodeActionContext, CodeActionKind, CodeActionParams, CodeActionRequest,
    CodeActionResolveRequest, DiagnosticSeverity, DocumentChange, FileRename, RenameFilesParams,
    RenameParams, RenameRequest, Uri, WillRenameFilesRequest, WorkspaceEdit,
};
use lspsteer_core::lookup::edits::{Edit, TextEdit};
use lspsteer_core::{Diagnostic, Position, Range, RelPath, Severity, quote};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Action, AskError, Asked, Asker};
use crate::diagnostic::text_of;
use crate::reply::readable;
use crate::uri;

/// What the action would insert, as far as the server has said already.
pub(super) fn inserted_text(action: &Action) -> String {
    let Some(CodeAction { edit: Some(edit), .. }) = action.offer.downcast_ref() else { return String::new() };
    let by_document = edit.document_changes.iter().flatten().flat_map(|change| match change {
        DocumentChange::TextDocumentEdit(document) => document.edits.as_slice(),
        _ => &[],
    });
    let by_uri = edit.changes.iter().flatten().flat_map(|(_, edits)| edits);
    by_uri.chain(by_document.filter_map(plain)).map(|edit| edit.new_text.as_str()).collect()
}

/// `None` for a snippet, which only an editor can insert.
fn plain(edit: &lsp_types::Edit) -> Option<&lsp_types::TextEdit> {
    match edit {
        lsp_types::Edit::TextEdit(edit) => Some(edit),
        lsp_types::Edit::AnnotatedTextEdit(annotated) => Some(&annotated.text_edit),
        lsp_types::Edit::SnippetTextEdit(_) => None,
    }
}

impl Asker<'_> {
    pub(super) async fn rename(&self, path: &RelPath, position: Position, new_name: &str) -> Asked<Edit> {
        let params = RenameParams::new(new_name.to_owned(), Default::default(), self.at(path, position));
        self.extend(Edit::default(), self.whole(self.request::<RenameRequest>(params).await?)?)
    }

    /// What must change, in other files and in this one, when it moves. The move itself is not in the edit.
    pub(super) async fn before_move(&self, from: &RelPath, to: &RelPath) -> Asked<Edit> {
        let file =
            FileRename { old_uri: self.session.uri(from).into(), new_uri: self.session.uri(to).into() };
        let reply = self.request::<WillRenameFilesRequest>(RenameFilesParams { files: vec![file] }).await?;
        let known = Edit { moves: vec![(from.clone(), to.clone())], ..Edit::default() };
        let mut edit = self.extend(known, self.whole(reply)?)?;
        edit.moves.remove(0);
        Ok(edit)
    }

    /// The actions for a range that are edits. One that only an editor can run is left out.
    pub(super) async fn actions(&self, path: &RelPath, range: Range) -> Asked<Vec<Action>> {
        self.request_actions(path, range, CodeActionContext::default()).await
    }

    pub(super) async fn fixes(&self, path: &RelPath, diagnostic: &Diagnostic) -> Asked<Vec<Action>> {
        let Diagnostic { range, severity, source, code, message, .. } = diagnostic;
        let lines = self.lines(path);
        // What the server sent may carry its fixes. An error from another checker has to be spelled out.
        let sent = self.session.raw_diagnostics(path).into_iter().find(|sent| {
            self.session.to_core(&lines, sent.range) == *range
                && text_of(&sent.message).lines().next() == message.lines().next()
        });
        let spelled = || lsp_types::Diagnostic {
            range: self.lsp_range(path, *range),
            severity: Some(if *severity == Severity::Error {
                DiagnosticSeverity::Error
            } else {
                DiagnosticSeverity::Warning
            }),
            source: Some(source.clone()),
            code: Some(code.parse().map_or_else(|_| Code::String(code.clone()), Code::Int)),
            message: message.clone().into(),
            ..Default::default()
        };
        let context = CodeActionContext {
            diagnostics: vec![sent.unwrap_or_else(spelled)],
            only: Some(vec![CodeActionKind::QuickFix]),
            trigger_kind: None,
        };
        self.request_actions(path, *range, context).await
    }

    pub(super) async fn edit_of(&self, action: &Action) -> Asked<Edit> {
        let mut offer = action.offer.downcast_ref::<CodeAction>().ok_or_else(|| self.unreadable())?.clone();
        if offer.edit.is_none() {
            offer = self.whole(self.request::<CodeActionResolveRequest>(offer).await?)?;
        }
        self.extend(Edit::default(), offer.edit.unwrap_or_default())
    }

    async fn request_actions(
        &self,
        path: &RelPath,
        range: Range,
        context: CodeActionContext,
    ) -> Asked<Vec<Action>> {
        let (document, range) = (self.session.documents.identifier(path), self.lsp_range(path, range));
        let params = CodeActionParams::new(document, range, context, Default::default(), Default::default());
        let reply = self.request::<CodeActionRequest>(params).await?;
        let usable = readable(&reply).filter(|offer: &CodeAction| {
            offer.disabled.is_none() && (offer.edit.is_some() || offer.data.is_some())
        });
        let actions = usable.map(|offer| Action {
            title: quote(&offer.title, 200),
            kind: quote(&offer.kind.clone().map(String::from).unwrap_or_default(), 60),
            is_preferred: offer.is_preferred == Some(true),
            offer: Arc::new(offer),
        });
        Ok(actions.collect())
    }

    fn lsp_range(&self, path: &RelPath, range: Range) -> lsp_types::Range {
        let lines = self.lines(path);
        let [start, end] = [range.start, range.end].map(|position| self.session.to_lsp(&lines, position));
        lsp_types::Range { start, end }
    }

    /// Unlike other answers, an edit is refused whole if any part of it cannot be read.
    fn whole<Reply: DeserializeOwned + Default>(&self, reply: Value) -> Asked<Reply> {
        serde_json::from_value(reply).map(Option::unwrap_or_default).map_err(|_| self.unreadable())
    }

    fn unreadable(&self) -> AskError {
        AskError::Refused(format!("{} sent an edit that cannot be read", self.session.habits.name))
    }

    fn extend(&self, mut edit: Edit, sent: WorkspaceEdit) -> Asked<Edit> {
        let changes = sent.document_changes.unwrap_or_default();
        for change in &changes {
            match change {
                DocumentChange::CreateFile(file) => edit.created.extend([self.edited_path(&file.uri)?]),
                DocumentChange::DeleteFile(file) => {
                    edit.deleted.extend([edit.origin(&self.edited_path(&file.uri)?)])
                }
                DocumentChange::RenameFile(file) => {
                    edit.moves.push((self.edited_path(&file.old_uri)?, self.edited_path(&file.new_uri)?))
                }
                DocumentChange::TextDocumentEdit(document) => {
                    let texts: Option<Vec<_>> =
                        document.edits.iter().map(|edit| plain(edit).cloned()).collect();
                    let uri = &document.text_document.text_document_identifier.uri;
                    self.add_texts(&mut edit, uri, texts.ok_or_else(|| self.unreadable())?)?;
                }
            }
        }
        for (uri, texts) in sent.changes.filter(|_| changes.is_empty()).into_iter().flatten() {
            self.add_texts(&mut edit, &uri, texts)?;
        }
        Ok(edit)
    }

    fn add_texts(&self, edit: &mut Edit, uri: &Uri, texts: Vec<lsp_types::TextEdit>) -> Asked<()> {
        let path = edit.origin(&self.edited_path(uri)?);
        let lines = self.lines(&path);
        let texts = texts
            .into_iter()
            .map(|sent| TextEdit { range: self.session.to_core(&lines, sent.range), text: sent.new_text });
        edit.texts.entry(path).or_default().extend(texts);
        Ok(())
    }

    fn edited_path(&self, uri: &Uri) -> Asked<RelPath> {
        let uri = uri.as_ref();
        let path = uri::to_path(uri);
        let below = path.as_ref().and_then(|path| RelPath::below(&self.session.root, path));
        below.filter(|path| !path.is_root()).ok_or_else(|| {
            let name = quote(path.as_ref().map_or(uri, |path| path.as_str()), 300);
            AskError::Refused(format!("the edit would change {name}, which is outside the project"))
        })
    }
}
