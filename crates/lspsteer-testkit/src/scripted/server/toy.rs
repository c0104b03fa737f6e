//! The healthy part of the scripted server. tower-lsp-server speaks the protocol, so it checks our client.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lspsteer_testkit::scripted::Reporting;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{Client, LanguageServer};

/// The open documents over the files on disk.
#[derive(Clone, Default)]
pub(crate) struct Workspace(Arc<Mutex<Texts>>);

#[derive(Default)]
struct Texts {
    root: PathBuf,
    open: HashMap<PathBuf, String>,
}

pub(crate) struct Toy {
    pub(crate) client: Client,
    pub(crate) workspace: Workspace,
    pub(crate) reporting: Reporting,
}

impl Workspace {
    pub(crate) fn text(&self, uri: &Uri) -> String {
        self.read(&path_of(uri))
    }

    /// Called before a message is handed on, so that faults and handlers see changes in order.
    pub(crate) fn follow(&self, uri: &Uri, text: Option<&str>) {
        match text {
            Some(text) => self.texts().open.insert(path_of(uri), text.to_owned()),
            None => self.texts().open.remove(&path_of(uri)),
        };
    }

    fn diagnostics(&self, uri: &Uri) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for (number, line) in (0..).zip(self.text(uri).lines()) {
            let mut add = |at: usize, severity, code: &str| {
                let position =
                    |offset: usize| Position::new(number, line[..offset].encode_utf16().count() as u32);
                let (range, code) =
                    (Range::new(position(at), position(line.len())), NumberOrString::String(code.to_owned()));
                found.push(Diagnostic::new(
                    range,
                    Some(severity),
                    Some(code),
                    None,
                    line[at..].to_owned(),
                    None,
                    None,
                ));
            };
            if let Some(at) = line.find("ERROR") {
                add(at, DiagnosticSeverity::ERROR, "error");
            } else if let Some(at) = line.find("WARNING") {
                add(at, DiagnosticSeverity::WARNING, "warning");
            } else if let Some(name) = line.strip_prefix("need ") {
                let root = self.texts().root.clone();
                if !self.is_given(&root, &path_of(uri), &format!("give {name}")) {
                    add(0, DiagnosticSeverity::ERROR, "need");
                }
            }
        }
        found
    }

    fn is_given(&self, folder: &Path, asker: &Path, wanted: &str) -> bool {
        let mut paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        paths.any(|path| match path.extension() == asker.extension() {
            true => self.read(&path).lines().any(|line| line == wanted),
            false => self.is_given(&path, asker, wanted),
        })
    }

    fn read(&self, path: &Path) -> String {
        self.texts()
            .open
            .get(path)
            .cloned()
            .or_else(|| std::fs::read_to_string(path).ok())
            .unwrap_or_default()
    }

    fn texts(&self) -> MutexGuard<'_, Texts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Toy {
    async fn push(&self, uri: Uri, version: i32) {
        let (diagnostics, version) = match self.reporting {
            Reporting::Pull => return,
            Reporting::VersionedPush => (self.workspace.diagnostics(&uri), Some(version)),
            Reporting::StalePush => (Vec::new(), Some(version - 1)),
            Reporting::UnversionedPush => (self.workspace.diagnostics(&uri), None),
        };
        self.client.publish_diagnostics(uri, diagnostics, version).await;
    }
}

impl LanguageServer for Toy {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let folders = params.workspace_folders.unwrap_or_default();
        self.workspace.texts().root = folders.first().map(|folder| path_of(&folder.uri)).unwrap_or_default();
        let capabilities = ServerCapabilities {
            text_document_sync: Some(TextDocumentSyncKind::FULL.into()),
            diagnostic_provider: (self.reporting == Reporting::Pull)
                .then(|| DiagnosticServerCapabilities::Options(DiagnosticOptions::default())),
            ..ServerCapabilities::default()
        };
        Ok(InitializeResult { capabilities, ..InitializeResult::default() })
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.push(params.text_document.uri, params.text_document.version).await;
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.push(params.text_document.uri, params.text_document.version).await;
    }

    async fn diagnostic(&self, params: DocumentDiagnosticParams) -> Result<DocumentDiagnosticReportResult> {
        if self.reporting != Reporting::Pull {
            return Err(Error::method_not_found());
        }
        let mut report = RelatedFullDocumentDiagnosticReport::default();
        report.full_document_diagnostic_report.items = self.workspace.diagnostics(&params.text_document.uri);
        Ok(DocumentDiagnosticReport::Full(report).into())
    }
}

fn path_of(uri: &Uri) -> PathBuf {
    uri.to_file_path().unwrap_or_default().into_owned()
}
