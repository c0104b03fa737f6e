//! A warm ESLint. Its typed rules do not see a file change on disk, so each changed file is linted before any other.

use std::collections::BTreeMap;
use std::sync::Arc;

use lspsteer_checker::{Capabilities, Checker, Launch, Program, Report, Unit, Workspace, async_trait};
use lspsteer_config::ColumnUnit;
use lspsteer_core::{
    ChangeKind, ContentHash, Gap, GapKind, Observation, RelPath, Severity, Snapshot, View, quote, without_bom,
};
use lspsteer_os::{Child, Command};
use serde::Deserialize;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::ChildStdout;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::LintedFolder;
use super::eslint::{Linted, may_configure};
use crate::discover::stamp;
use crate::generic::batch::Run;
use crate::generic::printed;
use crate::generic::tool::Tool;

const NAME: &str = "eslint server";

#[derive(Clone)]
struct EslintProgram {
    unit: Unit,
    /// Node, with our script.
    command: Command,
    /// The files that the project's own run is given.
    targets: Arc<[RelPath]>,
    fails_on_warnings: bool,
}

struct EslintServer {
    program: EslintProgram,
    workspace: Workspace,
    /// What the process has been shown.
    seen: Arc<Snapshot>,
    disk: Arc<Snapshot>,
    asked: u64,
    requests: mpsc::UnboundedSender<String>,
    replies: Lines<BufReader<ChildStdout>>,
    _child: Child,
    _pipes: JoinSet<()>,
}

#[derive(Deserialize)]
struct Reply {
    number: Option<u64>,
    /// `None` for a file that the config leaves out.
    result: Option<Linted>,
    failure: Option<String>,
}

/// `None` without Node, or for the older kind of config, whose choice of files only the command knows.
pub(super) fn launch(folder: &LintedFolder, unit: &Unit, tool: Tool) -> Option<Launch> {
    let package = tool.command.program.parent()?.parent()?.join("eslint/package.json");
    let node = lspsteer_os::find_program("node", tool.command.environment.get("PATH")?)
        .filter(|_| folder.config.file_name().starts_with("eslint.config"))?;
    let mut command = Command {
        program: node,
        arguments: vec!["-e".into(), include_str!("eslint_server.js").into(), package.to_string()],
        ..tool.command
    };
    command.arguments.extend(folder.named_file(&["-c", "--config"]));
    // In CI it would keep one program for good, and fail when a file is linted twice.
    command.environment.insert("TSESTREE_SINGLE_RUN".into(), "false".into());
    let parts = (NAME, stamp(&package), &command.arguments, &folder.targets, tool.fails_on_warnings);
    let targets = unit.files.iter().filter(|file| folder.is_target(file)).cloned().collect();
    Some(Launch {
        name: NAME.to_owned(),
        checker: "eslint".to_owned(),
        identity: ContentHash::of(format!("{parts:?}").as_bytes()),
        command: Command { arguments: vec![package.into_string()], ..command.clone() },
        interpreter: None,
        memory_mb: None,
        capabilities: Capabilities { takes_unsaved_text: true, ..Capabilities::default() },
        remarks: Vec::new(),
        program: Arc::new(EslintProgram {
            unit: unit.clone(),
            command,
            targets,
            fails_on_warnings: tool.fails_on_warnings,
        }),
    })
}

impl Program for EslintProgram {
    fn start(&self, workspace: &Workspace, snapshot: &Arc<Snapshot>) -> Result<Box<dyn Checker>, Gap> {
        let command =
            Command { folder: self.unit.folder.to_absolute(&workspace.root), ..self.command.clone() };
        let (child, mut pipes) =
            Child::spawn(&command).map_err(|error| failure(&format!("could not be started: {error}")))?;
        (workspace.on_spawn)(child.pid());
        // Writing has a task of its own, so that a dropped future leaves no half line.
        let (requests, mut waiting) = mpsc::unbounded_channel::<String>();
        let mut tasks = JoinSet::new();
        tasks.spawn(async move {
            while let Some(line) = waiting.recv().await
                && pipes.stdin.write_all(line.as_bytes()).await.is_ok()
            {}
        });
        tasks.spawn(async move { drop(tokio::io::copy(&mut pipes.stderr, &mut tokio::io::sink()).await) });
        Ok(Box::new(EslintServer {
            program: self.clone(),
            workspace: workspace.clone(),
            seen: snapshot.clone(),
            disk: snapshot.clone(),
            asked: 0,
            requests,
            replies: BufReader::new(pipes.stdout).lines(),
            _child: child,
            _pipes: tasks,
        }))
    }
}

#[async_trait]
impl Checker for EslintServer {
    async fn observe(&mut self, view: &View, files: &[RelPath]) -> Result<Report, Gap> {
        let (snapshot, unit) = (view.snapshot(), self.program.unit.clone());
        self.disk = view.disk.clone();
        for change in snapshot
            .changes_since(&self.seen)
            .into_iter()
            .filter(|change| unit.has(&change.path) && unit.is_source(&change.path))
        {
            // Once it is sent it counts as shown, even if nobody waits for the reply.
            self.seen = Arc::new(
                self.seen.with([(change.path.clone(), snapshot.files().get(&change.path).cloned())]),
            );
            self.lint(&snapshot, &change.path).await?;
        }
        let mut observations = BTreeMap::new();
        for file in files {
            let is_linted = unit.is_source(file) && self.program.targets.binary_search(file).is_ok();
            let result = if is_linted { self.lint(&snapshot, file).await? } else { None };
            observations.insert(file.clone(), self.observation(&snapshot, file, result));
        }
        Ok(Report { files: observations, ..Report::default() })
    }

    /// It takes in only new text for its own files.
    fn needs_restart(&self, disk: &Snapshot) -> bool {
        let unit = &self.program.unit;
        let mut changes = disk
            .changes_since(&self.disk)
            .into_iter()
            .filter(|change| unit.subproject.may_read(&change.path));
        let is_followed = |path: &RelPath| {
            unit.has(path)
                && unit.is_source(path)
                && !may_configure(path)
                && !path.file_name().contains(".d.")
        };
        changes.any(|change| change.kind != ChangeKind::Modified || !is_followed(&change.path))
            || disk.package_changes_since(&self.disk).next().is_some()
    }
}

impl EslintServer {
    async fn lint(&mut self, snapshot: &Snapshot, file: &RelPath) -> Result<Option<Linted>, Gap> {
        self.asked += 1;
        let text = snapshot.text(file).map_or("", |text| without_bom(text));
        let request =
            json!({"number": self.asked, "filePath": file.to_absolute(&self.workspace.root), "text": text});
        let _ = self.requests.send(format!("{request}\n"));
        loop {
            let line = self.replies.next_line().await.ok().flatten().ok_or_else(|| failure("exited"))?;
            match serde_json::from_str(&line) {
                Ok(Reply { failure: Some(words), .. }) => {
                    return Err(failure(&format!("failed: {}", quote(&words, 200))));
                }
                Ok(Reply { number, result, .. }) if number == Some(self.asked) => return Ok(result),
                // The reply to a request that was given up.
                Ok(_) => {}
                Err(_) => return Err(failure("sent an answer that lspsteer cannot read")),
            }
        }
    }

    fn observation(&self, snapshot: &Snapshot, file: &RelPath, result: Option<Linted>) -> Observation {
        if result.is_none() && self.program.unit.is_source(file) {
            return Observation::Outside;
        }
        let mut printed: Vec<_> = result.into_iter().flat_map(Linted::printed).collect();
        printed
            .iter_mut()
            .filter(|_| self.program.fails_on_warnings)
            .for_each(|printed| printed.diagnostic.severity = Severity::Error);
        let run =
            Run { name: NAME, unit: &self.program.unit, workspace: &self.workspace, snapshot, earlier: None };
        let mut diagnostics = printed::collect(&run, printed, ColumnUnit::Utf16);
        Observation::Final(diagnostics.files.remove(file).into_iter().flatten().collect())
    }
}

fn failure(deed: &str) -> Gap {
    Gap::new(GapKind::Failed, format!("{NAME} {deed}"), "run eslint yourself to see why")
}
