//! A scratch project, and the little of an engine that these tests need.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Checker, Ecosystem, Ecosystems, Host, Launch, Role, Unit, Workspace};
use lspsteer_config::{Environment, Folders};
use lspsteer_core::{ContentHash, Entry, Gap, Observation, RelPath, Snapshot, View};
use lspsteer_languages::Languages;
use lspsteer_os::RealPath;

pub(crate) const PATIENCE: Duration = Duration::from_secs(180);

pub(crate) struct Bench {
    pub(crate) ecosystems: Vec<Arc<dyn Ecosystem>>,
    /// Holds the project, and whatever a test needs outside it.
    pub(crate) scratch: Utf8PathBuf,
    pub(crate) root: Utf8PathBuf,
    pub(crate) environment: Environment,
    pub(crate) folders: Folders,
    pub(crate) disk: Arc<Snapshot>,
    last_pid: Arc<AtomicU32>,
    _scratch: tempfile::TempDir,
}

pub(crate) fn path(text: &str) -> RelPath {
    RelPath::new(text).expect("a path inside the project")
}

impl Bench {
    pub(crate) fn new(config: &str, files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().expect("a scratch folder");
        let scratch =
            Utf8Path::from_path(folder.path()).and_then(|path| path.real().ok()).expect("a UTF-8 folder");
        let variables =
            [("HOME", scratch.as_str()), ("LSPSTEER_HOME", scratch.join("home").as_str()), ("PATH", "")]
                .map(|(name, value)| (name.to_owned(), value.to_owned()));
        let environment = Environment(variables.into());
        let mut bench = Self {
            ecosystems: Languages::default()
                .configure(&toml::from_str(config).expect("valid settings"))
                .expect("known names"),
            root: scratch.join("the [project]"),
            scratch,
            folders: Folders::locate(&environment).expect("a home"),
            environment,
            disk: Arc::default(),
            last_pid: Arc::default(),
            _scratch: folder,
        };
        files.iter().for_each(|(name, text)| bench.write(name, text));
        bench
    }

    pub(crate) fn write(&mut self, name: &str, text: &str) {
        write_file(&self.root.join(name), text);
        self.disk = Arc::new(self.disk.with([(path(name), Some(Entry::of_text(text.into())))]));
    }

    pub(crate) fn delete(&mut self, name: &str) {
        std::fs::remove_file(self.root.join(name)).expect("the file exists");
        self.disk = Arc::new(self.disk.with([(path(name), None)]));
    }

    /// Records a folder of installed packages, as a scan would.
    pub(crate) fn install(&mut self, folder: &str, contents: &str) {
        let mut packages = self.disk.packages().clone();
        packages.insert(path(folder), ContentHash::of(contents.as_bytes()));
        self.disk = Arc::new(Snapshot::clone(&self.disk).with_packages(packages));
    }

    pub(crate) fn set(&mut self, name: &str, value: impl ToString) {
        self.environment.0.insert(name.to_owned(), value.to_string());
    }

    pub(crate) fn plan(&self) -> Vec<Unit> {
        self.ecosystems.iter().flat_map(|ecosystem| ecosystem.plan(&self.disk)).collect()
    }

    pub(crate) fn unit(&self) -> Unit {
        self.plan().into_iter().next().expect("a unit")
    }

    pub(crate) fn locate(&self, role: Role) -> Option<Result<Launch, Gap>> {
        self.unit()
            .locate(role, &Host { root: &self.root, environment: &self.environment, folders: &self.folders })
    }

    /// The server, or the judge if there is none.
    pub(crate) fn resolve(&self) -> Result<Launch, Gap> {
        self.locate(Role::Server).or_else(|| self.locate(Role::Judge)).expect("a server or a judge")
    }

    pub(crate) fn start(&self) -> Box<dyn Checker> {
        self.start_launch(&self.resolve().expect("a server"))
    }

    pub(crate) fn start_launch(&self, launch: &Launch) -> Box<dyn Checker> {
        let last_pid = self.last_pid.clone();
        let workspace = Workspace {
            root: self.root.clone(),
            live_root: self.root.clone(),
            private: self.scratch.join("private"),
            on_spawn: Arc::new(move |pid| last_pid.store(pid, Ordering::Relaxed)),
        };
        std::fs::create_dir_all(&workspace.private).expect("a writable folder");
        launch.program.start(&workspace, &self.disk).expect("it starts")
    }

    /// Of the server that was started last.
    pub(crate) fn pid(&self) -> u32 {
        self.last_pid.load(Ordering::Relaxed)
    }

    /// What the server says of every file, one line for each finding, gap or file left out.
    pub(crate) async fn observe(&self, server: &mut Box<dyn Checker>) -> Result<Vec<String>, Gap> {
        self.observe_with(server, &[]).await
    }

    pub(crate) async fn observe_with(
        &self,
        server: &mut Box<dyn Checker>,
        overlays: &[(&str, &str)],
    ) -> Result<Vec<String>, Gap> {
        if server.needs_restart(&self.disk) {
            std::mem::replace(server, self.start()).stop().await;
        }
        let overlays: BTreeMap<_, _> =
            overlays.iter().map(|(name, text)| (path(name), Arc::from(*text))).collect();
        let view = View { disk: self.disk.clone(), overlays };
        let mut lines = Vec::new();
        // One at a time and last first, since no answer may depend on what was asked before.
        for file in self.unit().files.iter().rev() {
            let observed = tokio::time::timeout(PATIENCE, server.observe(&view, std::slice::from_ref(file)))
                .await
                .expect("an answer")?;
            lines.splice(
                0..0,
                observed.files.iter().flat_map(|(file, observation)| describe(file, observation)),
            );
        }
        Ok(lines)
    }
}

pub(crate) fn write_file(file: &Utf8Path, text: &str) {
    std::fs::create_dir_all(file.parent().expect("a folder"))
        .and_then(|()| std::fs::write(file, text))
        .expect("a writable folder");
}

pub(crate) fn write_program(file: &Utf8Path, script: &str) {
    write_file(file, &format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(file, PermissionsExt::from_mode(0o755)).expect("our own file");
}

pub(crate) fn describe(file: &RelPath, observation: &Observation) -> Vec<String> {
    let findings = observation.diagnostics().iter().map(|found| {
        let kind = if found.is_syntax { "syntax" } else { found.severity.name() };
        format!("{file}:{}:{} {kind} {}", found.range.start.line, found.range.start.column, found.code)
            .trim_end()
            .to_owned()
    });
    let gap = observation.gap().map(|gap| format!("{file} {:?}", gap.kind));
    findings
        .chain(gap)
        .chain((*observation == Observation::Outside).then(|| format!("{file} outside")))
        .collect()
}
