//! The backend for both of TypeScript's servers: the compiler's own, and tsserver behind typescript-language-server.

use std::sync::Arc;

use camino::Utf8PathBuf;
use lspsteer_checker::{Checker, async_trait};
use lspsteer_core::{Change, ChangeKind, Gap, RelPath, View};
use lspsteer_lsp::Answers;
use serde_json::json;

use super::guests::Programs;
use super::plan::Setup;
use super::projects::Projects;
use super::tsserver;
use crate::catalog::Profile;
use crate::discover::Values;
use crate::generic::Plain;
use crate::server::{Backend, Server, Start, Starter};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flavor {
    /// From TypeScript 7, the compiler is also a language server.
    Native,
    Tsserver,
}

/// The TypeScript that a server is to use.
#[derive(Clone)]
pub(super) struct Tools {
    /// The batch compiler.
    pub(super) compiler: Utf8PathBuf,
    pub(super) tsserver: Option<Utf8PathBuf>,
    pub(super) version: Option<String>,
}

pub(super) struct TypeScriptStarter {
    pub(super) setup: Arc<Setup>,
    pub(super) tools: Tools,
}

pub(super) struct TypeScriptServer {
    pub(super) flavor: Flavor,
    pub(super) setup: Arc<Setup>,
    pub(super) tools: Tools,
    pub(super) projects: Projects,
    pub(super) programs: Programs,
}

impl Flavor {
    /// `None` for a server of the user's own, or one that they gave another signal.
    pub(super) fn of(profile: &Profile) -> Option<Self> {
        let flavors = [("typescript", Self::Native), ("typescript-language-server", Self::Tsserver)];
        flavors.into_iter().find_map(|(name, flavor)| profile.is_built_in(name).then_some(flavor))
    }
}

impl Starter for TypeScriptStarter {
    fn values(&self) -> Values {
        vec![("tsserver", json!(self.tools.tsserver))]
    }

    fn start(&self, start: Start<'_>) -> std::io::Result<Box<dyn Checker>> {
        let Some(flavor) = Flavor::of(&start.program.profile) else {
            let mut server = start.spawn(Plain)?;
            server.session.tells_enclosing_function = false;
            return Ok(server);
        };
        let mut server = start.spawn(TypeScriptServer {
            flavor,
            setup: self.setup.clone(),
            tools: self.tools.clone(),
            projects: Projects::default(),
            programs: Programs::default(),
        })?;
        server.session.tells_enclosing_function = false;
        if flavor == Flavor::Tsserver {
            server.session.fix_source =
                Some(|session, file, diagnostic| Box::pin(tsserver::fixes(session, file, diagnostic)));
        }
        Ok(server)
    }
}

#[async_trait]
impl Backend for Server<TypeScriptServer> {
    async fn answer(&mut self, sources: &[RelPath], configs: &[RelPath]) -> Result<Answers, Gap> {
        self.answer_typescript(sources, configs).await
    }

    fn can_follow(&self, Change { path, kind }: &Change) -> bool {
        (*kind == ChangeKind::Modified && path.file_name() != "package.json") || !self.is_unwatched_tsserver()
    }

    async fn before_sync(&self, view: &View) -> Result<(), Gap> {
        if self.state.flavor == Flavor::Tsserver
            && !Arc::ptr_eq(&view.disk, &self.session.documents.view.disk)
        {
            self.await_tsserver().await?;
        }
        Ok(())
    }

    fn note(&mut self, changes: &[Change]) {
        self.state.projects.note(changes);
        self.state.programs.note(changes);
    }

    async fn catch_up(&mut self) -> Result<(), Gap> {
        if self.is_unwatched_tsserver() {
            self.reload_changed_files().await?;
        }
        Ok(())
    }
}
