//! One running language server. Deadlines, restarts and caching are the caller's.

mod capabilities;
mod documents;
mod load;
mod maven;
mod questions;
mod report;
mod shadow;
mod standard_mode;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::Folders;
use lspsteer_core::{Change, ChangeKind, Gap, GapKind, Observation, RelPath, Snapshot, View, quote};
use lspsteer_os::Command;

use self::documents::Documents;
use crate::catalog::{Profile, Signal, SourceEvent};
use crate::discover::{Placeholders, Tools};
use crate::signal::Memory;
use crate::transport::{Connection, Greeting, Process};
use crate::{Launch, Pulse, Unit};

/// Past this many changed files held open, a new process is cheaper.
const MOST_KEPT_OPEN: usize = 500;

/// A running language server. It has no deadlines of its own: every method is cancel-safe, and a
/// dropped future cancels its requests. After an `Err` the server is of no further use.
pub struct Server {
    pub(crate) profile: Arc<Profile>,
    /// As it was at the start: its `files` may be out of date.
    pub(crate) unit: Unit,
    pub(crate) root: Utf8PathBuf,
    pub(crate) command: Command,
    pub(crate) tools: Tools,
    pub(crate) connection: Connection,
    pub(crate) documents: Documents,
    pub(crate) memory: Memory,
    /// As JSON text, which takes far less memory than its values.
    pub(crate) raw_diagnostics: HashMap<RelPath, Box<str>>,
    process: Process,
    /// After `process`, so that it is dropped once nothing can make the folders again.
    new_folders: maven::NewFolders,
}

impl Server {
    /// Starts the process and returns at once; the first `observe` waits for the handshake and the load.
    ///
    /// `root` holds `snapshot`. It is the project that `launch` was resolved for, or a shadow of it.
    /// `private` is a folder of ours for the server's logs and caches, kept between runs.
    pub fn start(
        launch: &Launch,
        unit: &Unit,
        root: &Utf8Path,
        snapshot: &Arc<Snapshot>,
        private: &Utf8Path,
    ) -> Result<Self, Gap> {
        Self::spawn(launch, unit, root, snapshot, private).map_err(|error| {
            let reason = format!("{} could not be started: {error}", launch.name);
            let hint = format!("check that `{}` can run", quote(launch.command.program.as_str(), 200));
            Gap::new(GapKind::Failed, reason, hint)
        })
    }

    /// Whether going from the disk that the server last saw to `disk` takes a new process.
    pub fn needs_restart(&self, disk: &Snapshot) -> bool {
        let seen = &self.documents.view.disk;
        let mut changes = disk.changes_since(seen);
        changes.retain(|change| self.unit.is_input(&change.path));
        disk.package_changes_since(seen).any(|folder| self.unit.uses_packages(folder))
            || changes.iter().any(|change| self.unit.is_setup(&change.path) || !self.can_follow(change))
            || (self.profile.opens_changed_files
                && changes.len() + self.documents.open.len() > MOST_KEPT_OPEN)
    }

    /// Makes the server's view equal `view`, then gives an observation for each of `files`. Each has text.
    pub async fn observe(
        &mut self,
        view: &View,
        files: &[RelPath],
    ) -> Result<Vec<(RelPath, Observation)>, Gap> {
        let is_unserved = |path: &&RelPath| {
            self.unit.is_input(path) && !self.unit.is_source(path) && view.text(path) != view.disk.text(path)
        };
        if let Some(path) = view.overlays.keys().find(is_unserved) {
            let reason =
                format!("{} reads {} only from the disk", self.profile.name, quote(path.as_str(), 200));
            let gap = Gap::new(GapKind::Unprovable, reason, "write the file, then check");
            return Ok(files.iter().map(|file| (file.clone(), Observation::Missing(gap.clone()))).collect());
        }
        self.sync(view).await?;
        self.observe_synced(files).await
    }

    /// Ends when the server has exited by itself, with the reason.
    pub async fn exited(&mut self) -> Gap {
        self.connection.closed().await
    }

    pub fn pid(&self) -> u32 {
        self.process.pid
    }

    pub fn pulse(&self) -> Pulse {
        Pulse(self.connection.clone())
    }

    /// Asks the server to exit, then ends its process group. Takes 4 s at most.
    pub async fn stop(self) {
        self.process.stop().await;
    }

    fn spawn(
        launch: &Launch,
        unit: &Unit,
        root: &Utf8Path,
        snapshot: &Arc<Snapshot>,
        private: &Utf8Path,
    ) -> io::Result<Self> {
        let profile = launch.profile.clone();
        prepare_private_folder(private, &profile);
        let mut tools = Tools::clone(&launch.tools);
        let mut command = Command { folder: unit.workspace().to_absolute(root), ..launch.command.clone() };
        if root != launch.root {
            let redirect = shadow::Redirect { live: &launch.root, shadow: root };
            redirect.apply(&mut tools, &mut command, private)?;
        }
        if let Some(mode) = tools.type_checking_mode {
            tools.config_file = standard_mode::write_config(unit, mode, root, private)?;
        }
        let placeholders = Placeholders::new(&profile, &tools, private.as_str());
        placeholders.apply(&profile, &mut command);
        let options = placeholders.fill_object(&profile.initialization_options);
        let greeting = Greeting {
            initialize: capabilities::initialize_params(&command.folder, options),
            settings: placeholders.fill_object(&profile.settings),
            push_settings: profile.push_settings && !profile.settings.is_empty(),
        };
        let new_folders = maven::NewFolders::before_import(root, &unit.subproject.maven_modules);
        let (process, connection) = Process::start(&profile.name, &command, greeting, launch.message_bytes)?;
        let view = View::of(snapshot.clone());
        let documents =
            Documents::new(connection.clone(), profile.clone(), unit.clone(), root.to_owned(), view);
        Ok(Self {
            memory: Memory::new(&profile, unit),
            documents,
            profile,
            unit: unit.clone(),
            root: root.to_owned(),
            command,
            tools,
            connection,
            raw_diagnostics: HashMap::new(),
            process,
            new_folders,
        })
    }

    /// Whether the running server can take in this change to a source or data file.
    fn can_follow(&self, Change { path, kind }: &Change) -> bool {
        let event = match kind {
            ChangeKind::Created => SourceEvent::Created,
            ChangeKind::Deleted => SourceEvent::Deleted,
            ChangeKind::Modified => {
                return path.file_name() != "package.json" || !self.is_unwatched_tsserver();
            }
        };
        let is_embedded_data = self.unit.is_embedded(path) && !self.unit.is_source(path);
        !self.profile.restarts_on.contains(&event)
            && !self.is_unwatched_tsserver()
            && !self.is_unwatched_module(path)
            && !is_embedded_data
    }

    async fn sync(&mut self, view: &View) -> Result<(), Gap> {
        self.connection.wait_for(|state| state.capabilities.as_ref().map(drop)).await?;
        if self.profile.signal == Signal::Tsserver && !Arc::ptr_eq(&view.disk, &self.documents.view.disk) {
            self.await_tsserver().await?;
        }
        let changes = self.documents.sync(view);
        for change in changes.iter().filter(|change| change.kind == ChangeKind::Deleted) {
            self.raw_diagnostics.remove(&change.path);
        }
        self.memory.note(&changes);
        self.catch_up().await
    }
}

fn prepare_private_folder(private: &Utf8Path, profile: &Profile) {
    // Most servers never write there, so a full disk should not stop them.
    if let Err(error) = Folders::create_private(private) {
        tracing::warn!("cannot create {private}: {error}");
    }
    for name in &profile.scratch_folders {
        let _ = std::fs::remove_dir_all(private.join(name));
    }
}
