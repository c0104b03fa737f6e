//! A scratch repository with an engine on it.

use std::fs;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::fake::Toy;
use lspsteer_config::{Environment, Folders, Settings};
use lspsteer_core::Verdict;
use lspsteer_engine::{
    AgentEvent, AgentReply, CheckRequest, Client, Engine, EventKind, Options, Report, ToolCall,
};
use lspsteer_os::RealPath;

/// More than the engine takes for a tiny unit, whose every check is the judge's.
pub(crate) const FILES_IN_A_UNIT: usize = 16;

pub(crate) struct Bench {
    pub(crate) root: Utf8PathBuf,
    pub(crate) toy: Toy,
    environment: Environment,
    engine: Engine,
    events: std::cell::Cell<u32>,
    _scratch: tempfile::TempDir,
}

impl Bench {
    /// The units `a` and `b`, of files that declare `x` as an `int`. `made/` is ignored. Nothing is committed.
    pub(crate) fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let top = Utf8Path::from_path(scratch.path()).unwrap().real().unwrap();
        let root = top.join("project");
        fs::create_dir(&root).unwrap();
        let variables =
            [("LSPSTEER_HOME", top.join("home").as_str()), ("LSPSTEER_TIMEOUTS_AFTER_EDIT", "60")]
                .map(|(name, value)| (name.to_owned(), value.to_owned()));
        let (environment, toy) = (Environment(variables.into()), Toy::default());
        let engine = open(&root, &environment, &toy);
        let bench = Self { root, toy, environment, engine, events: 0.into(), _scratch: scratch };
        bench.git(&["init", "-q", "-b", "main"]);
        bench.write(".gitignore", "made/\n");
        for unit in ["a", "b"] {
            (0..FILES_IN_A_UNIT)
                .for_each(|n| bench.write(&format!("{unit}/{n}.toy"), &format!("def x int {unit}{n}\n")));
        }
        bench
    }

    pub(crate) fn set(&mut self, variable: &str, value: &str) {
        self.environment.0.insert(variable.to_owned(), value.to_owned());
    }

    pub(crate) fn write(&self, path: &str, text: &str) {
        let file = self.root.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    pub(crate) fn git(&self, arguments: &[&str]) {
        let output = Command::new("git")
            .current_dir(&self.root)
            .env_clear()
            .envs(std::env::var("PATH").map(|path| ("PATH", path)))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .args([
                "-c",
                "user.name=test",
                "-c",
                "user.email=test@example.invalid",
                "-c",
                "maintenance.auto=false",
            ])
            .args(arguments)
            .output()
            .unwrap();
        assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    }

    pub(crate) fn commit(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "change"]);
    }

    /// Commits, and leaves a new engine with loaded servers and recorded baselines, and no starts on record.
    pub(crate) async fn commit_and_warm(&mut self) {
        self.commit();
        self.restart().await;
        // A judge's first run is thrown away if an ignored input has only just been written. With `all`, it runs again.
        let all = CheckRequest { all: true, ..CheckRequest::default() };
        assert_eq!(self.client().check(all, &|_| {}).await.unwrap().verdict, Verdict::Clean);
        self.toy.controls().starts.clear();
    }

    /// A new engine, with what the last one stored.
    pub(crate) async fn restart(&mut self) {
        self.engine.shut_down().await;
        self.engine = open(&self.root, &self.environment, &self.toy);
    }

    pub(crate) fn client(&self) -> Client {
        let config = lspsteer_config::load(&self.root, self.engine.folders(), &self.environment);
        self.engine.client(config, self.environment.clone()).unwrap()
    }

    pub(crate) async fn check(&self) -> Report {
        self.client().check(CheckRequest::default(), &|_| {}).await.unwrap()
    }

    /// The verdict, then the place of each new error.
    pub(crate) async fn result(&self) -> String {
        let report = self.check().await;
        let places =
            report.introduced.iter().map(|new| format!(" {}:{}", new.path, new.diagnostic.range.start.line));
        format!("{:?}{}", report.verdict, places.collect::<String>())
    }

    pub(crate) async fn prompt(&self) {
        self.send(EventKind::Prompt { id: self.next_id() }).await;
    }

    /// A shell command of the agent. Gives the note after it.
    pub(crate) async fn tool(&self, work: impl FnOnce()) -> String {
        let call = ToolCall {
            id: self.next_id(),
            files: Vec::new(),
            outlives_its_end: false,
            takes_from_git: false,
        };
        self.send(EventKind::BeforeTool(call.clone())).await;
        work();
        self.send(EventKind::AfterTool(call)).await.model.unwrap_or_default()
    }

    pub(crate) async fn stop(&self) -> AgentReply {
        self.send(EventKind::Stop { running_subagents: None }).await
    }

    async fn send(&self, kind: EventKind) -> AgentReply {
        self.send_as("session", None, kind).await
    }

    pub(crate) async fn send_as(&self, session: &str, subagent: Option<&str>, kind: EventKind) -> AgentReply {
        let reaches_model = matches!(kind, EventKind::AfterTool(_) | EventKind::Stop { .. });
        let (session, subagent) = (session.to_owned(), subagent.map(str::to_owned));
        let event = AgentEvent { session, subagent, may_be_unlinked_subagent: false, reaches_model, kind };
        self.client().answer_event(event).await.unwrap()
    }

    pub(crate) fn next_id(&self) -> String {
        self.events.replace(self.events.get() + 1).to_string()
    }
}

/// For work in the background, which ends with no reply.
pub(crate) async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let found = async {
        loop {
            match probe().await {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    };
    tokio::time::timeout(Duration::from_secs(60), found)
        .await
        .unwrap_or_else(|_| panic!("never happened: {what}"))
}

fn open(root: &Utf8Path, environment: &Environment, toy: &Toy) -> Engine {
    let (folders, ecosystems) = (Folders::locate(environment).unwrap(), Arc::new(toy.clone()));
    Engine::open(
        root,
        Options { folders, ecosystems, installer: None, settings: Settings::default(), is_long_lived: true },
    )
}
