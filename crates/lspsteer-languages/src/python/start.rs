//! Starts a Python server in the project or in a shadow.

use std::sync::Arc;

use camino::Utf8Path;
use lspsteer_checker::{Checker, Workspace};
use lspsteer_core::RelPath;
use serde_json::json;

use super::discover::Tools;
use super::keys::{ConfigFormat, Keys};
use super::plan::Setup;
use super::scope::{Scope, ScopeRules};
use super::server::PythonServer;
use super::stale_errors::Renewals;
use super::{shadow, standard_mode};
use crate::discover::Values;
use crate::server::{Start, Starter};

pub(super) struct PythonStarter {
    pub(super) setup: Arc<Setup>,
    pub(super) keys: Keys,
    pub(super) tools: Tools,
    /// Set where the server's own default is stricter than pyright's.
    pub(super) type_checking_mode: Option<&'static str>,
    pub(super) scope_rules: ScopeRules,
}

impl PythonStarter {
    pub(super) fn scope(&self, format: ConfigFormat, workspace: &RelPath) -> Scope {
        Scope::new(format, &self.setup, workspace, self.scope_rules)
    }

    /// `config_file` is a config of ours that stands in for the project's.
    fn values_with(&self, tools: &Tools, config_file: Option<&Utf8Path>) -> Values {
        vec![
            ("interpreter", json!(tools.interpreter)),
            ("virtual_environment", json!(tools.virtual_environment)),
            ("type_checking_mode", json!(self.type_checking_mode)),
            ("config_file", json!(config_file)),
        ]
    }
}

impl Starter for PythonStarter {
    fn values(&self) -> Values {
        self.values_with(&self.tools, None)
    }

    fn start(&self, mut start: Start<'_>) -> std::io::Result<Box<dyn Checker>> {
        let (Workspace { root, private, .. }, folder) = (start.workspace, &start.program.layout.workspace);
        let mut tools = self.tools.clone();
        if start.workspace.is_shadow() {
            shadow::redirect(start.workspace, &mut tools, &mut start.command);
            let chain = self.keys.reads.map(|format| self.setup.configs_in(format));
            shadow::redirect_configs(start.workspace, &chain.unwrap_or_default())?;
        }
        // With no config, the server takes the mode from its settings.
        let config_file = match self.type_checking_mode.filter(|_| !self.setup.pyright.is_empty()) {
            Some(mode) => standard_mode::write_config(&self.setup, folder, mode, root, private)?,
            None => None,
        };
        start.values = self.values_with(&tools, config_file.as_deref());
        let mut server = start.spawn(PythonServer {
            setup: self.setup.clone(),
            keys: self.keys.clone(),
            scope: self.keys.reads.map(|format| self.scope(format, folder)),
            renewals: Renewals::default(),
        })?;
        server.session.tells_enclosing_function = false;
        Ok(server)
    }
}
