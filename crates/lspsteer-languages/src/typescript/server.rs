//! The backend for both of TypeScript's servers: the compiler's own, and tsserver.

use std::sync::Arc;

use camino::Utf8PathBuf;
use lspsteer_checker::{Checker, async_trait};
use lspsteer_core::{Change, ChangeKind, Diagnostic, Gap, RelPath, View};
use lspsteer_lsp::Answers;
use serde_json::json;

use super::guests::Programs;
use super::plan::Setup;
use super::projects::Projects;
use super::tsserver::{self, pnp::Packed};
use crate::catalog::Profile;
use crate::discover::Values;
use crate::generic::Plain;
use crate::server::{Backend, Server, Start, Starter};

/// Without it, TypeScript 7 runs no content mapper.
pub(super) const RUN_MAPPERS: &str = "--runExternalCode";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flavor {
    /// From TypeScript 7, the compiler is also a language server.
    Native,
    Tsserver,
}

/// The TypeScript that a server is to use.
#[derive(Clone, Default)]
pub(super) struct Tools {
    /// The batch compiler.
    pub(super) compiler: Utf8PathBuf,
    /// What comes first in each run of it.
    pub(super) arguments: Vec<String>,
    pub(super) version: Option<String>,
    pub(super) plugin: Option<Plugin>,
    /// Set under Yarn Plug'n'Play, where `compiler` is Node.
    pub(super) packed: Option<Packed>,
}

/// A plugin of ours for tsserver, by which it reads one more kind of file.
#[derive(Clone, Copy)]
pub(super) struct Plugin {
    pub(super) name: &'static str,
    /// A CommonJS module.
    pub(super) script: &'static str,
    /// Without its dot.
    pub(super) extension: &'static str,
    /// Gets a private folder, and the command from which the server and its compiler both start.
    pub(super) prepare: fn(&std::path::Path, &mut lspsteer_os::Command) -> std::io::Result<()>,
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
    /// `None` for a server of the user's own, or a native one that they gave another signal.
    pub(super) fn of(profile: &Profile) -> Option<Self> {
        let native = profile.is_built_in("typescript").then_some(Self::Native);
        native.or((profile.name == "tsserver").then_some(Self::Tsserver))
    }
}

impl Tools {
    pub(super) fn has_virtual_workspace(&self) -> bool {
        self.packed.as_ref().is_some_and(|packed| packed.installed.has_virtual_workspace)
    }

    pub(super) fn is_at_least(&self, version: [u32; 3]) -> bool {
        let numbers = self.version.iter().flat_map(|version| version.split(['.', '-']));
        numbers.map_while(|number| number.parse::<u32>().ok()).ge(version)
    }
}

impl Starter for TypeScriptStarter {
    fn values(&self) -> Values {
        // No profile names these, but they are part of the server's identity.
        let plugin = self.tools.plugin.map(|plugin| plugin.script);
        vec![("compiler_arguments", json!(self.tools.arguments)), ("plugin", json!(plugin))]
    }

    fn start(&self, mut start: Start<'_>) -> std::io::Result<Box<dyn Checker>> {
        let Some(flavor) = Flavor::of(&start.program.profile) else {
            let mut server = start.spawn(Plain)?;
            server.session.tells_enclosing_function = false;
            return Ok(server);
        };
        if flavor == Flavor::Tsserver {
            tsserver::prepare(&mut start, &self.tools)?;
        } else if self.tools.arguments.iter().any(|argument| argument == RUN_MAPPERS) {
            start.additions.initialization_options.insert("runExternalCode".into(), true.into());
        }
        let mut server = start.spawn(TypeScriptServer {
            flavor,
            setup: self.setup.clone(),
            tools: self.tools.clone(),
            projects: Projects::default(),
            programs: Programs::default(),
        })?;
        server.session.tells_enclosing_function = false;
        Ok(server)
    }
}

#[async_trait]
impl Backend for Server<TypeScriptServer> {
    async fn answer(&mut self, sources: &[RelPath], configs: &[RelPath]) -> Result<Answers, Gap> {
        self.answer_typescript(sources, configs).await
    }

    fn can_follow(&self, Change { path, kind }: &Change) -> bool {
        let can_reload = *kind == ChangeKind::Modified
            && path.file_name() != "package.json"
            && !self.state.tools.has_virtual_workspace();
        can_reload || !self.is_unwatched_tsserver()
    }

    async fn before_sync(&self, view: &View) -> Result<(), Gap> {
        if self.state.flavor == Flavor::Tsserver
            && !Arc::ptr_eq(&view.disk, &self.session.documents.view.disk)
        {
            self.await_tsserver().await?;
        }
        Ok(())
    }

    /// With no config, nothing brings in the types of Node or of a test runner, and their names are no errors.
    fn refinement(&self) -> fn(&mut Vec<Diagnostic>) {
        match self.state.setup.has_config() {
            true => |_| {},
            false => |found| found.retain(|found| !found.message.contains("install type definitions for")),
        }
    }

    fn note(&mut self, changes: &[Change]) {
        self.state.projects.note(changes);
        self.state.programs.note(changes);
    }

    async fn catch_up(&mut self) -> Result<(), Gap> {
        if self.is_unwatched_tsserver() {
            self.reload_changed_files().await?;
        }
        if !self.state.setup.has_config() {
            self.hold_loose_files().await?;
        }
        Ok(())
    }
}
