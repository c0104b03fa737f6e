//! Dart's analysis server, by its own protocol: a JSON object on each line. The reply to `analysis.getErrors` is final.
//!
//! It takes no file events, and its own watcher is late. So it is sent the text of every file that has ever changed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use globset::GlobSet;
use lspsteer_checker::{Capabilities, Checker, Launch, Program, Report, Workspace, async_trait};
use lspsteer_config::ColumnUnit;
use lspsteer_core::{
    ChangeKind, ContentHash, Gap, GapKind, Lines, Observation, RelPath, Snapshot, View, quote,
};
use lspsteer_lsp::without_root;
use lspsteer_os::{Child, Command, Pipes};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::finding::{Finding, Point, Strictness};
use super::options;
use crate::discover::{Found, Search};
use crate::generic::printed::in_characters;
use crate::plan::Layout;

const NAME: &str = "dart-analyzer";

#[derive(Clone)]
struct AnalyzerProgram {
    command: Command,
    layout: Arc<Layout>,
    strictness: Strictness,
}

struct Analyzer {
    program: AnalyzerProgram,
    root: Utf8PathBuf,
    /// What it was last shown.
    disk: Arc<Snapshot>,
    sent: BTreeMap<RelPath, Arc<str>>,
    requests: mpsc::UnboundedSender<Value>,
    replies: mpsc::UnboundedReceiver<Value>,
    count: u64,
    /// The request that has it load the project, until its reply. Before that, it knows no file.
    loading: Option<String>,
    excluded: GlobSet,
    _child: Child,
    _pumps: JoinSet<()>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    start_line: u32,
    start_column: u32,
    end_line: u32,
    end_column: u32,
}

pub(super) fn launch(search: &Search<'_>, found: &Found, strictness: Strictness) -> Result<Launch, Gap> {
    let (command, identity) = search.command_and_identity(found, &Vec::new())?;
    Ok(Launch {
        name: NAME.to_owned(),
        checker: found.profile.checker.clone().unwrap_or_default(),
        command: command.clone(),
        interpreter: None,
        identity: ContentHash::of(format!("{identity} {strictness:?}").as_bytes()),
        memory_mb: found.profile.memory_mb,
        capabilities: Capabilities {
            takes_unsaved_text: true,
            remembers_answers: true,
            ..Capabilities::default()
        },
        remarks: Vec::new(),
        program: Arc::new(AnalyzerProgram { command, layout: search.layout.clone(), strictness }),
    })
}

impl Program for AnalyzerProgram {
    fn start(&self, workspace: &Workspace, snapshot: &Arc<Snapshot>) -> Result<Box<dyn Checker>, Gap> {
        let mut command = self.command.clone();
        command.folder = self.layout.folder.to_absolute(&workspace.root);
        command
            .arguments
            .iter_mut()
            .for_each(|word| *word = word.replace("{private}", workspace.private.as_str()));
        let (child, pipes) =
            Child::spawn(&command).map_err(|error| failure(&format!("could not be run: {error}")))?;
        (workspace.on_spawn)(child.pid());
        let (pumps, requests, replies) = pump(pipes);
        let mut analyzer = Analyzer {
            program: self.clone(),
            root: workspace.root.clone(),
            disk: snapshot.clone(),
            sent: BTreeMap::new(),
            requests,
            replies,
            count: 0,
            loading: None,
            excluded: options::excluded(snapshot),
            _child: child,
            _pumps: pumps,
        };
        analyzer.loading = Some(
            analyzer.send("analysis.setAnalysisRoots", json!({"included": [command.folder], "excluded": []})),
        );
        Ok(Box::new(analyzer))
    }
}

#[async_trait]
impl Checker for Analyzer {
    async fn observe(&mut self, view: &View, files: &[RelPath]) -> Result<Report, Gap> {
        while self.loading.is_some() {
            self.next_reply().await.ok_or_else(|| failure("has exited"))?;
        }
        self.show(view);
        let (mut report, mut asked) = (Report::default(), BTreeMap::new());
        for file in files {
            if !self.program.layout.is_source(file) {
                report.files.insert(file.clone(), Observation::Final([].into()));
            } else if file.ancestors().any(|path| self.excluded.is_match(path.as_str())) {
                report.files.insert(file.clone(), Observation::Outside);
            } else {
                asked.insert(
                    self.send("analysis.getErrors", json!({"file": file.to_absolute(&self.root)})),
                    file,
                );
            }
        }
        while !asked.is_empty() {
            let mut reply = self.next_reply().await.ok_or_else(|| failure("has exited"))?;
            if let Some(file) = reply["id"].as_str().and_then(|id| asked.remove(id)) {
                report.files.insert(
                    file.clone(),
                    self.observation(view.text(file).map_or("", |text| text), &mut reply),
                );
            }
        }
        Ok(report)
    }

    fn needs_restart(&self, disk: &Snapshot) -> bool {
        let layout = &self.program.layout;
        let changes = disk.changes_since(&self.disk);
        changes.iter().any(|change| {
            layout.is_setup(&change.path)
                || (change.kind == ChangeKind::Deleted && layout.may_read(&change.path))
        })
    }

    async fn exited(&mut self) -> Gap {
        while self.next_reply().await.is_some() {}
        failure("has exited")
    }
}

impl Analyzer {
    async fn next_reply(&mut self) -> Option<Value> {
        let reply = self.replies.recv().await?;
        self.loading.take_if(|id| reply["id"] == *id);
        Some(reply)
    }

    /// Gives the request's id.
    fn send(&mut self, method: &str, params: Value) -> String {
        self.count += 1;
        // If it has exited, so have its replies.
        let _ = self.requests.send(json!({"id": self.count.to_string(), "method": method, "params": params}));
        self.count.to_string()
    }

    fn show(&mut self, view: &View) {
        let changed = view.disk.changes_since(&self.disk).into_iter().map(|change| change.path);
        let paths: BTreeSet<_> =
            changed.chain(view.overlays.keys().chain(self.sent.keys()).cloned()).collect();
        self.disk = view.disk.clone();
        let mut files = serde_json::Map::new();
        for path in paths.into_iter().filter(|path| self.program.layout.is_source(path)) {
            let change = match view.text(&path) {
                Some(text) if self.sent.get(&path) == Some(text) => continue,
                Some(text) => {
                    self.sent.insert(path.clone(), text.clone());
                    json!({"type": "add", "content": text})
                }
                None if self.sent.remove(&path).is_some() => json!({"type": "remove"}),
                None => continue,
            };
            files.insert(path.to_absolute(&self.root).into_string(), change);
        }
        if !files.is_empty() {
            self.send("analysis.updateContent", json!({"files": files}));
        }
    }

    fn observation(&self, text: &str, reply: &mut Value) -> Observation {
        let errors = reply.pointer_mut("/result/errors").map(Value::take).unwrap_or_default();
        let Ok(findings) = serde_json::from_value::<Vec<Finding<Location>>>(errors) else {
            let words = reply["error"]["message"].as_str().unwrap_or("its reply cannot be read");
            return Observation::Missing(failure(&format!("failed: {}", quote(words, 300))));
        };
        let (lines, root): (_, &Utf8Path) = (Lines::new(text), &self.root);
        let diagnostics = findings.into_iter().filter_map(|finding| {
            let Location { start_line, start_column, end_line, end_column } = finding.location;
            let range = [(start_line, start_column), (end_line, end_column)]
                .map(|(line, column)| Point { line, column });
            let mut diagnostic = finding.diagnostic(range, self.program.strictness)?;
            for position in [&mut diagnostic.range.start, &mut diagnostic.range.end] {
                *position = in_characters(&lines, *position, ColumnUnit::Utf16);
            }
            diagnostic.message = without_root(&diagnostic.message, root);
            Some(diagnostic)
        });
        Observation::Final(BTreeSet::from_iter(diagnostics).into_iter().collect())
    }
}

/// Tasks serve the pipes, so that a question can be withdrawn at any moment, and the server never waits for us.
fn pump(pipes: Pipes) -> (JoinSet<()>, mpsc::UnboundedSender<Value>, mpsc::UnboundedReceiver<Value>) {
    let Pipes { mut stdin, stdout, mut stderr } = pipes;
    let ((requests, mut unsent), (heard, replies)) =
        (mpsc::unbounded_channel::<Value>(), mpsc::unbounded_channel());
    let mut pumps = JoinSet::new();
    pumps.spawn(async move {
        while let Some(request) = unsent.recv().await
            && stdin.write_all(format!("{request}\n").as_bytes()).await.is_ok()
        {}
    });
    pumps.spawn(async move {
        let mut lines = BufReader::new(stdout).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            let reply =
                serde_json::from_str::<Value>(&line).ok().filter(|message| message.get("id").is_some());
            reply.into_iter().for_each(|reply| drop(heard.send(reply)));
        }
    });
    pumps.spawn(async move { drop(tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await) });
    (pumps, requests, replies)
}

fn failure(deed: &str) -> Gap {
    Gap::new(GapKind::Failed, format!("{NAME} {deed}"), "run `dart analyze` yourself to see why")
}
