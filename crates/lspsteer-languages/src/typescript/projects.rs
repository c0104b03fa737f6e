//! Which tsconfig a file belongs to, for both TypeScript backends.
//!
//! A server finds only the configs above a file, plus those that it happens to have loaded, and it drops a
//! project with no open file. So each project keeps one file open, its anchor, and all projects are
//! loaded before we believe that a file is in a far one, or in none.

use std::collections::{BTreeMap, BTreeSet};

use lspsteer_core::{Change, ChangeKind, Gap, GapKind, RelPath, quote};
use lspsteer_lsp::{Answer, Answers, BATCH, RequestError, all_missing, pipelined};
use serde_json::{Value, json};

use super::listing::{Faultless, Listing};
use super::server::{Flavor, Tools, TypeScriptServer};
use crate::plan::folder_of;
use crate::server::Server;

#[derive(Default)]
pub(super) struct Projects {
    /// For each config, a file of its program that is kept open.
    anchors: BTreeMap<RelPath, RelPath>,
    /// The configs that tsserver was told to keep loaded. They need no anchor.
    held: BTreeSet<RelPath>,
    /// With no config, the files that the server was told to take for a project.
    loose: BTreeSet<RelPath>,
    /// A change has come since the loaded projects were last brought up to date.
    is_dirty: bool,
    pub(super) listings: BTreeMap<RelPath, Listing>,
    pub(super) faultless: BTreeMap<RelPath, Faultless>,
    /// Listings made before the latest edit, whose imports may have changed since.
    pub(super) aged: BTreeSet<RelPath>,
}

#[derive(Clone, PartialEq)]
enum Owner {
    Config(RelPath),
    /// A config above the project's root.
    Foreign,
    None,
    Unknown(Gap),
}

impl Projects {
    pub(super) fn loaded(&self) -> BTreeSet<RelPath> {
        self.anchors.keys().chain(&self.held).cloned().collect()
    }

    pub(super) fn note(&mut self, changes: &[Change]) {
        if changes.is_empty() {
            return;
        }
        self.is_dirty = true;
        let moved: BTreeSet<_> = changes
            .iter()
            .filter(|change| change.kind != ChangeKind::Modified)
            .map(|change| &change.path)
            .collect();
        self.anchors.retain(|_, anchor| !moved.contains(&&*anchor));
        self.listings.retain(|config, listing| {
            let folder = folder_of(config);
            let is_touched = !moved.is_empty()
                && (!listing.errors.is_empty()
                    || moved.iter().any(|path| path.is_in(&folder))
                    || listing.files.iter().any(|file| moved.contains(file)));
            // A config that only refers to others has no files, whatever is in its folder.
            let is_solution = listing.files.is_empty() && listing.errors.is_empty();
            !listing.is_cut_short && (is_solution || !is_touched)
        });
        self.faultless
            .retain(|config, known| changes.iter().all(|change| known.outlasts(&folder_of(config), change)));
        self.aged = self.listings.keys().cloned().collect();
    }
}

impl Server<TypeScriptServer> {
    pub(super) async fn answer_typescript(
        &mut self,
        sources: &[RelPath],
        configs: &[RelPath],
    ) -> Result<Answers, Gap> {
        let mut answers = if self.state.setup.has_config() {
            self.answer_configured(sources).await?
        } else {
            self.answer_loose(sources).await?
        };
        if !configs.is_empty() {
            answers.extend(self.answer_tsconfigs(configs).await);
        }
        Ok(answers)
    }

    /// Makes one project of the sources of a unit that has no config, so that no answer depends on which are open.
    pub(super) async fn hold_loose_files(&mut self) -> Result<(), Gap> {
        let (layout, view) = (&self.layout, &self.session.documents.view);
        let is_own =
            |file: &&RelPath| layout.has_source(file) && layout.may_read(file) && view.text(file).is_some();
        let files: BTreeSet<_> =
            view.disk.files().keys().chain(view.overlays.keys()).filter(is_own).cloned().collect();
        if files == self.state.projects.loose {
            return Ok(());
        }
        let paths: Vec<_> = files.iter().map(|file| file.to_absolute(&self.session.root)).collect();
        let options = loose_options(&self.state.tools);
        if self.state.flavor == Flavor::Tsserver {
            let name = layout.folder.to_absolute(&self.session.root).join("lspsteer");
            self.hold_tsserver_files(&name, &paths, options).await?;
        } else if let Some(config) = layout.folder.join("tsconfig.json") {
            // TypeScript 7.1 has no setting for files with no config, but takes a config that is only open.
            let text = json!({"compilerOptions": options, "files": paths}).to_string();
            self.session.documents.invent(&config, "json", text);
        }
        self.state.projects.loose = files;
        Ok(())
    }

    async fn answer_loose(&mut self, sources: &[RelPath]) -> Result<Answers, Gap> {
        let mut answers = Answers::new();
        for batch in sources.chunks(BATCH) {
            self.session.documents.open_only(batch);
            answers.extend(self.check(batch).await?);
        }
        Ok(answers)
    }

    async fn answer_configured(&mut self, sources: &[RelPath]) -> Result<Answers, Gap> {
        if self.state.flavor == Flavor::Tsserver && self.state.projects.is_dirty {
            self.update_tsserver_projects(self.state.projects.loaded()).await?;
            self.state.projects.is_dirty = false;
        }
        let mut owners = self.find_owners(sources).await?;
        let is_near = |file: &RelPath, owner: &Owner| match owner {
            Owner::Config(config) => Some(folder_of(config)) == self.nearest_config_folder(file),
            Owner::Foreign | Owner::Unknown(_) => true,
            Owner::None => false,
        };
        let doubtful: Vec<_> = owners
            .iter()
            .filter(|(file, owner)| !is_near(file, owner))
            .map(|(file, _)| file.clone())
            .collect();
        let has_many = self.state.setup.projects.len() > 1 && !sources.is_empty();
        if has_many || !doubtful.is_empty() {
            let has_loaded = match self.load_through_api().await {
                Ok(Some(has_loaded)) => Ok(has_loaded),
                Ok(None) => self.anchor_all_projects(&doubtful).await,
                Err(RequestError::Closed(gap)) => return Err(gap),
                Err(error) => Err(self.session.gap(error)),
            };
            match has_loaded {
                Ok(false) => {}
                Ok(true) => owners.extend(self.ask_owners(&doubtful).await?),
                Err(gap) => return Ok(all_missing(sources, &gap)),
            }
        }
        let mut answers = Answers::new();
        let (mut members, mut configs) = (Vec::new(), BTreeMap::new());
        for (file, owner) in owners {
            match owner {
                Owner::Config(config) => {
                    members.push(file.clone());
                    configs.insert(file, config);
                }
                Owner::Foreign => members.push(file),
                Owner::None => drop(answers.insert(file.clone(), self.answer_ownerless(&file))),
                Owner::Unknown(gap) => drop(answers.insert(file, Answer::Missing(gap))),
            }
        }
        answers.extend(self.check(&members).await?);
        if has_many {
            self.check_as_guests(&configs, &mut answers).await?;
        }
        Ok(answers)
    }

    fn answer_ownerless(&self, file: &RelPath) -> Answer {
        let name = &self.profile.name;
        if !self.session.documents.view.disk.contains(file) {
            let reason = format!("{name} cannot tell which tsconfig would cover a file that is not on disk");
            return Answer::Missing(Gap::new(GapKind::Unprovable, reason, "write the file, then check"));
        }
        if self.state.programs.has_api() {
            return Answer::Outside;
        }
        let projects = &self.state.projects;
        let loaded = projects.loaded();
        let mut unloaded = projects.listings.iter().filter(|(config, _)| !loaded.contains(*config));
        unloaded.find(|(_, listing)| listing.files.contains(file)).map_or(Answer::Outside, |(config, _)| {
            let reason = format!(
                "{name} does not load {}, which covers only files outside its folder",
                quote(config.as_str(), 200)
            );
            Answer::Missing(Gap::new(
                GapKind::Setup,
                reason,
                "name it under `references` in a tsconfig.json above those files",
            ))
        })
    }

    /// Loads the nearest project of each file, asks for the owners, and anchors them.
    async fn find_owners(&mut self, sources: &[RelPath]) -> Result<BTreeMap<RelPath, Owner>, Gap> {
        let anchored: BTreeSet<_> = self.state.projects.anchors.keys().map(folder_of).collect();
        let mut openers = BTreeMap::new();
        for source in sources {
            let folder = self.nearest_config_folder(source);
            if folder.as_ref().map_or(anchored.is_empty(), |folder| !anchored.contains(folder)) {
                openers.entry(folder).or_insert_with(|| source.clone());
            }
        }
        self.session.documents.open_only(&openers.into_values().collect::<Vec<_>>());
        self.ask_owners(sources).await
    }

    async fn ask_owners(&mut self, files: &[RelPath]) -> Result<BTreeMap<RelPath, Owner>, Gap> {
        let owners = pipelined(files.iter().map(|file| self.ask_owner(file)).collect()).await?;
        for (file, owner) in files.iter().zip(&owners) {
            if let Owner::Config(config) = owner
                && !self.state.projects.anchors.contains_key(config)
                && self.session.documents.view.disk.contains(file)
                && file.is_in(&folder_of(config))
            {
                self.session.documents.keep(file);
                self.state.projects.anchors.insert(config.clone(), file.clone());
            }
        }
        Ok(files.iter().cloned().zip(owners).collect())
    }

    async fn ask_owner(&self, file: &RelPath) -> Result<Owner, Gap> {
        let config = match self.state.flavor {
            Flavor::Tsserver => self.tsserver_config(file).await,
            Flavor::Native => {
                let reply = self
                    .session
                    .request("custom/projectInfo", json!({"textDocument": {"uri": self.session.uri(file)}}))
                    .await;
                reply.and_then(|reply| {
                    Ok(reply["configFilePath"].as_str().ok_or(RequestError::Undecodable)?.to_owned())
                })
            }
        };
        match config {
            Ok(config) if config.is_empty() => Ok(Owner::None),
            Ok(config) => Ok(RelPath::below(&self.session.root, &lspsteer_os::on_disk(config.as_str()))
                .map_or(Owner::Foreign, Owner::Config)),
            Err(RequestError::Closed(gap)) => Err(gap),
            Err(error) => Ok(Owner::Unknown(self.session.gap(error))),
        }
    }

    /// Loads every project that can be held or anchored. Gives whether any was not loaded before.
    async fn anchor_all_projects(&mut self, doubtful: &[RelPath]) -> Result<bool, Gap> {
        let setup = self.state.setup.clone();
        let roots: BTreeSet<_> = setup.projects.keys().cloned().collect();
        let mut has_loaded = false;
        if self.state.flavor == Flavor::Tsserver && self.state.projects.held.is_empty() {
            // It takes only the usual names for configs.
            let usual = roots
                .iter()
                .filter(|root| self.layout.definition.language.configs.matches(root))
                .cloned()
                .collect();
            self.hold_tsserver_projects(&usual).await?;
            has_loaded = !usual.is_empty();
            self.state.projects.held = usual;
        }
        let projects = &mut self.state.projects;
        let loaded = projects.loaded();
        let unanchored: Vec<_> = roots.difference(&loaded).collect();
        for &root in unanchored.iter().filter(|root| projects.aged.contains(**root)) {
            if projects
                .listings
                .get(root)
                .is_some_and(|listing| doubtful.iter().any(|file| listing.files.contains(file)))
            {
                projects.listings.remove(root);
            }
        }
        self.list(&unanchored).await?;
        for root in unanchored {
            let Some(anchor) = self.likeliest_member(root) else { continue };
            self.session.documents.keep(&anchor);
            if self.ask_owner(&anchor).await? == Owner::Config(root.clone()) {
                self.state.projects.anchors.insert(root.clone(), anchor);
            }
            has_loaded = true;
        }
        Ok(has_loaded)
    }

    /// A file that the server should give to this config: in its folder, and in no other program beside it.
    fn likeliest_member(&self, root: &RelPath) -> Option<RelPath> {
        let listings = &self.state.projects.listings;
        let is_openable = |file: &&RelPath| {
            self.layout.is_source(file) && self.session.documents.view.disk.text(file).is_some()
        };
        let doubts = |file: &&RelPath| {
            let mut siblings =
                listings.iter().filter(|(other, _)| *other != root && folder_of(other) == folder_of(root));
            (
                self.nearest_config_folder(file) != Some(folder_of(root)),
                siblings.any(|(_, listing)| listing.files.contains(file)),
            )
        };
        listings.get(root)?.files.iter().rev().filter(is_openable).take(200).min_by_key(doubts).cloned()
    }

    async fn check(&self, files: &[RelPath]) -> Result<Answers, Gap> {
        Ok(pipelined(files.iter().map(|file| self.check_one(file)).collect()).await?.into_iter().collect())
    }

    async fn check_one(&self, file: &RelPath) -> Result<(RelPath, Answer), Gap> {
        let sent = match self.state.flavor {
            Flavor::Tsserver => self.tsserver_diagnostics(file).await,
            Flavor::Native => self.session.pull_items(file).await,
        };
        Ok((file.clone(), self.session.answer_of(sent.map(Answer::Sent))?))
    }

    fn nearest_config_folder(&self, file: &RelPath) -> Option<RelPath> {
        let has_config = |folder: &RelPath| {
            let mut configs =
                self.layout.definition.language.configs.0.iter().filter_map(|name| folder.join(name));
            configs.any(|config| self.session.documents.view.disk.contains(&config))
        };
        file.ancestors().skip(1).find(has_config)
    }
}

/// The most lenient options that still check JavaScript, whether it uses `import` or `require`.
fn loose_options(tools: &Tools) -> Value {
    let has_preserve = tools.version.is_none() || tools.is_at_least([5, 4, 0]);
    let (module, resolution) = if has_preserve { ("preserve", "bundler") } else { ("esnext", "node") };
    let mut options = json!({
        "allowImportingTsExtensions": true,
        "allowJs": true,
        "checkJs": true,
        "disableSizeLimit": true,
        "esModuleInterop": true,
        "jsx": "preserve",
        "module": module,
        "moduleResolution": resolution,
        "noEmit": true,
        "resolveJsonModule": true,
        "skipLibCheck": true,
        "strict": false,
        "target": "esnext",
    });
    // Earlier versions take in every installed package of types unasked.
    if tools.version.is_none() || tools.is_at_least([6, 0, 0]) {
        options["types"] = json!(["*"]);
    }
    options
}
