//! Checks a TypeScript file in every project that includes it, as the compiler does, and not only its own.
//!
//! LSP cannot name a project. tsserver's requests can, and so can the API that TypeScript 7.1 serves beside LSP.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lspsteer_core::{Change, ChangeKind, Gap, GapKind, RelPath, quote};
use lspsteer_lsp::{Answer, Answers, RequestError, pipelined};
use serde_json::Value;

use super::api::Api;
use super::server::{Flavor, TypeScriptServer};
use crate::plan::config;
use crate::server::Server;

/// The options that say only what is written, and where.
const OUTPUT_OPTIONS: &str = "declarationDir declarationMap emitDeclarationOnly incremental inlineSourceMap \
                              inlineSources noEmit noEmitOnError outDir removeComments rootDir sourceMap \
                              stripInternal tsBuildInfoFile";

#[derive(Default)]
pub(super) struct Programs {
    /// The project's files in each config's program, as of the latest change.
    members: HashMap<RelPath, BTreeSet<RelPath>>,
    api: Option<Api>,
    /// The server is a TypeScript 7 without that API.
    lacks_api: bool,
}

impl Programs {
    pub(super) fn has_api(&self) -> bool {
        self.api.is_some()
    }

    pub(super) fn note(&mut self, changes: &[Change]) {
        let may_reach = |members: &BTreeSet<RelPath>, change: &Change| {
            change.kind != ChangeKind::Modified
                || change.path.file_name() == "package.json"
                || members.contains(&change.path)
        };
        self.members.retain(|_, members| !changes.iter().any(|change| may_reach(members, change)));
        if let Some(api) = &mut self.api {
            api.is_current &= changes.is_empty();
        }
    }
}

impl Server<TypeScriptServer> {
    /// Adds to each file's answer what projects other than its owner find in it.
    pub(super) async fn check_as_guests(
        &mut self,
        owners: &BTreeMap<RelPath, RelPath>,
        answers: &mut Answers,
    ) -> Result<(), Gap> {
        match self.found_by_hosts(owners).await {
            Err(RequestError::Closed(gap)) => return Err(gap),
            Err(error) => {
                let gap = self.session.gap(error);
                for answer in answers.values_mut() {
                    if let Answer::Sent(sent) = answer {
                        *answer = Answer::Unconfirmed(sent.take(), gap.clone());
                    }
                }
            }
            Ok(found) => {
                for (file, more) in found {
                    if let Some(Answer::Sent(Value::Array(items))) = answers.get_mut(&file) {
                        add_new(items, more);
                    }
                }
                self.doubt_unvisited(owners, answers);
            }
        }
        Ok(())
    }

    /// Marks the files that are also in a project which the server cannot be asked about, and which has other rules.
    fn doubt_unvisited(&self, owners: &BTreeMap<RelPath, RelPath>, answers: &mut Answers) {
        let (projects, visited) = (&self.state.setup.projects, self.visitable_configs());
        for (config, listing) in
            self.state.projects.listings.iter().filter(|(config, _)| !visited.contains(*config))
        {
            let reason =
                format!("{} cannot check files under {}", self.profile.name, quote(config.as_str(), 200));
            let gap =
                Gap::new(GapKind::Setup, reason, "name that config under `references` in a tsconfig.json");
            for (file, owner) in listing.files.iter().filter_map(|file| owners.get_key_value(file)) {
                if let (Some(host), Some(owner)) = (projects.get(config), projects.get(owner))
                    && may_find_more(&host.options, &owner.options)
                    && let Some(answer) = answers.get_mut(file)
                    && let Answer::Sent(sent) = answer
                {
                    *answer = Answer::Unconfirmed(sent.take(), gap.clone());
                }
            }
        }
    }

    fn visitable_configs(&self) -> BTreeSet<RelPath> {
        match self.state.flavor {
            Flavor::Tsserver => self.state.projects.loaded(),
            Flavor::Native => self.state.programs.api.iter().flat_map(|api| api.configs().cloned()).collect(),
        }
    }

    /// Each file with what one project other than its owner finds in it.
    async fn found_by_hosts(
        &mut self,
        owners: &BTreeMap<RelPath, RelPath>,
    ) -> Result<Vec<(RelPath, Vec<Value>)>, RequestError> {
        let visits = self.visits(owners).await?;
        pipelined(visits.iter().map(|(config, file)| self.check_in(config, file)).collect()).await
    }

    /// Each config, with each of these files that its program has and another config owns.
    async fn visits(
        &mut self,
        owners: &BTreeMap<RelPath, RelPath>,
    ) -> Result<Vec<(RelPath, RelPath)>, RequestError> {
        let configs = self.visitable_configs();
        let mut visits = Vec::new();
        for config in configs.iter().filter(|config| owners.values().any(|owner| owner != *config)) {
            if !self.state.programs.members.contains_key(config) {
                let members = self.members_of(config).await?;
                self.state.programs.members.insert(config.clone(), members);
            }
            let members = &self.state.programs.members[config];
            let guests = owners.iter().filter(|(file, owner)| *owner != config && members.contains(*file));
            visits.extend(guests.map(|(file, _)| (config.clone(), file.clone())));
        }
        Ok(visits)
    }

    async fn members_of(&self, config: &RelPath) -> Result<BTreeSet<RelPath>, RequestError> {
        let names = match &self.state.programs.api {
            Some(api) => api.file_names(config).await?,
            None => self.tsserver_files(config).await?,
        };
        let names = names.as_array().ok_or(RequestError::Undecodable)?.iter().filter_map(Value::as_str);
        let own = names.filter(|name| !name.contains("/node_modules/"));
        Ok(own.filter_map(|name| RelPath::below(&self.session.root, &lspsteer_os::on_disk(name))).collect())
    }

    async fn check_in(
        &self,
        config: &RelPath,
        file: &RelPath,
    ) -> Result<(RelPath, Vec<Value>), RequestError> {
        let items = match &self.state.programs.api {
            Some(api) => api.diagnostics(config, file).await?,
            None => self.tsserver_list("semanticDiagnosticsSync", file, Some(config)).await?,
        };
        Ok((file.clone(), items))
    }

    /// Loads every project through the API, as of the server's last reply. Gives whether that took any work,
    /// or `None` for a server without the API.
    pub(super) async fn load_through_api(&mut self) -> Result<Option<bool>, RequestError> {
        if self.state.flavor != Flavor::Native {
            return Ok(None);
        }
        let was_current = self.state.programs.api.as_ref().is_some_and(|api| api.is_current);
        if self.state.programs.api.is_none() && !self.state.programs.lacks_api {
            match Api::open(&self.session, self.state.setup.projects.keys()).await {
                Ok(api) => self.state.programs.api = Some(api),
                Err(RequestError::Refused { .. }) => self.state.programs.lacks_api = true,
                Err(error) => return Err(error),
            }
        }
        let Some(api) = &mut self.state.programs.api else { return Ok(None) };
        if !api.is_current {
            api.catch_up().await?;
        }
        self.session.connection.mark_heard();
        Ok(Some(!was_current))
    }
}

/// Whether a file can have errors under the `host`'s options that it lacks under its `owner`'s.
fn may_find_more(host: &Value, owner: &Value) -> bool {
    let mut names = [host, owner].into_iter().filter_map(Value::as_object).flat_map(|options| options.keys());
    names.any(|name| match name.as_str() {
        "types" => {
            config::strings(&owner[name]).any(|own| config::strings(&host[name]).all(|other| other != own))
        }
        _ => host[name] != owner[name] && !OUTPUT_OPTIONS.split(' ').any(|output| output == name),
    })
}

/// Adds what another project found, unless the list has it. The owner's hint can be another project's error.
fn add_new(items: &mut Vec<Value>, found: Vec<Value>) {
    let key = |item: &Value| {
        ["/range/start/line", "/range/start/character", "/code", "/severity"]
            .map(|field| item.pointer(field).and_then(Value::as_i64))
    };
    let known: BTreeSet<_> = items.iter().map(key).collect();
    items.extend(found.into_iter().filter(|item| !known.contains(&key(item))));
}
