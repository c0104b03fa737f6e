//! The one checker that runs commands and parses their output. Every judge is a [`Batch`].

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{
    Capabilities, Checker, Earlier, Inputs, Launch, Program, Report, Unit, Workspace, async_trait,
};
use lspsteer_core::{
    ContentHash, Diagnostic, Gap, GapKind, Observation, Position, Range, RelPath, Snapshot, View, quote,
};
use lspsteer_lsp::without_root;
use lspsteer_os::{Command, Output, RealPath, on_disk};

const LAST_WORDS_BYTES: usize = 300;

/// What is particular to one batch command: how to run it, and how to read what it prints.
#[async_trait]
pub trait Batch: Send + Sync + 'static {
    /// Output that is not understood is a gap, never an empty report.
    async fn check(&self, run: &Run<'_>) -> Result<Report, Gap>;

    /// For a unit that is cut down to a few sources. `None` if the command cannot check those alone.
    async fn check_only(&self, _run: &Run<'_>) -> Option<Report> {
        None
    }

    fn uses_one_core(&self) -> bool {
        false
    }
}

/// One check of one unit.
pub struct Run<'a> {
    pub name: &'a str,
    pub unit: &'a Unit,
    pub workspace: &'a Workspace,
    /// What the workspace holds.
    pub snapshot: &'a Snapshot,
    pub earlier: Option<&'a Earlier>,
}

/// The diagnostics of a run, on their way to its report.
#[derive(Default)]
pub struct Diagnostics {
    pub files: BTreeMap<RelPath, BTreeSet<Diagnostic>>,
    pub project: BTreeSet<Diagnostic>,
}

/// How much a run says about a file of its unit.
pub enum Extent {
    Whole,
    /// There may be more errors than it printed.
    Partial(Gap),
    /// It is no part of the program.
    Outside,
}

#[derive(Clone)]
struct BatchProgram {
    name: String,
    unit: Unit,
    command: Command,
    batch: Arc<dyn Batch>,
}

struct BatchChecker {
    program: BatchProgram,
    workspace: Workspace,
    /// Why the latest run gave no report, for a bug report.
    failure: Option<Gap>,
    earlier: Option<Earlier>,
}

/// `command` is what `status` shows.
pub fn launch(name: &str, unit: &Unit, command: Command, identity: ContentHash, batch: impl Batch) -> Launch {
    launch_shared(name, unit, command, identity, Arc::new(batch))
}

pub(crate) fn launch_shared(
    name: &str,
    unit: &Unit,
    command: Command,
    identity: ContentHash,
    batch: Arc<dyn Batch>,
) -> Launch {
    let capabilities = Capabilities { uses_one_core: batch.uses_one_core(), ..Capabilities::BATCH };
    let program = BatchProgram { name: name.to_owned(), unit: unit.clone(), command: command.clone(), batch };
    Launch {
        name: name.to_owned(),
        command,
        interpreter: None,
        identity,
        memory_mb: None,
        capabilities,
        checker: name.to_owned(),
        remarks: Vec::new(),
        program: Arc::new(program),
    }
}

impl Run<'_> {
    /// Runs a command to its end, whatever its status.
    pub async fn output(&self, command: &Command) -> Result<Output, Gap> {
        lspsteer_os::output(command, |pid| (self.workspace.on_spawn)(pid)).await.map_err(|error| {
            let hint = format!("check that `{}` can run", quote(command.program.as_str(), 200));
            Gap::new(GapKind::Failed, format!("{} could not be run: {error}", self.name), hint)
        })
    }

    /// The gap for a command that crashed, stopped early or printed what cannot be read, with its last words.
    pub fn failure(&self, output: &Output) -> Gap {
        let deed = match output.status.code() {
            Some(0) => "printed what lspsteer cannot read".to_owned(),
            Some(code) => format!("exited with status {code}"),
            None => format!("was ended by {}", output.status.to_string().replace(':', "")),
        };
        let printed = [&output.stderr, &output.stdout].into_iter().find(|text| !text.trim().is_empty());
        let words = printed.map(|text| format!(": {}", last_words(&self.without_root(text))));
        let reason = format!("{} {deed}{}", self.name, words.unwrap_or_default());
        Gap::new(GapKind::Failed, reason, format!("run {} yourself to see why", self.name))
    }

    pub fn unwritable(&self, error: &std::io::Error) -> Gap {
        let reason = format!("the private folder of {} could not be written: {error}", self.name);
        Gap::new(GapKind::Failed, reason, "free some disk space, or run `lspsteer clean`")
    }

    /// The project's name for an absolute path that the command printed. `None` if it is outside the root.
    pub fn place(&self, path: &Utf8Path) -> Option<RelPath> {
        let Workspace { root, live_root, .. } = self.workspace;
        // A shadow's links lead to the project, and a tool may print where they lead.
        let below = |path: &Utf8Path| RelPath::below(root, path).or_else(|| RelPath::below(live_root, path));
        below(&on_disk(path)).or_else(|| below(&path.real().ok()?))
    }

    /// Makes a message read the same in the project and in a shadow.
    pub fn without_root(&self, message: &str) -> String {
        without_root(&without_root(message, &self.workspace.root), &self.workspace.live_root)
    }

    /// Files a diagnostic under its absolute path, or under the project if it has no place there.
    pub fn add(&self, diagnostics: &mut Diagnostics, path: Option<&Utf8Path>, mut diagnostic: Diagnostic) {
        diagnostic.message = self.without_root(&diagnostic.message);
        if let Some(file) = path.and_then(|path| self.place(path)) {
            diagnostics.files.entry(file).or_default().insert(diagnostic);
            return;
        }
        if let Some(path) = path {
            let real = path.real().unwrap_or_else(|_| path.to_owned());
            diagnostic.message = format!("{real}:{}: {}", diagnostic.range.start.line, diagnostic.message);
        }
        diagnostic.range = Range { start: Position::START, end: Position::START };
        diagnostics.project.insert(diagnostic);
    }

    /// The report of a checker that stops at an unusable config, or goes on with defaults whose errors are not
    /// the project's: one error there, and nothing on the sources.
    pub fn masked_by(&self, checker: &str, config: &RelPath, error: Diagnostic) -> Report {
        let reason = format!("an error in {} keeps {checker} from checking", quote(config.as_str(), 200));
        let gap = Gap::new(GapKind::Masked, reason, "correct that file");
        let masked = self.unit.files.iter().map(|file| (file.clone(), Observation::Missing(gap.clone())));
        let mut files: BTreeMap<_, _> = masked.collect();
        files.insert(config.clone(), Observation::Final([error].into()));
        Report { files, ..Report::default() }
    }

    /// An observation for each of the unit's files, and for any other file that has diagnostics.
    pub fn report(
        &self,
        diagnostics: Diagnostics,
        inputs: Option<Inputs>,
        extent: impl Fn(&RelPath) -> Extent,
    ) -> Report {
        let Diagnostics { files: mut found, project } = diagnostics;
        let mut files = BTreeMap::new();
        for file in self.unit.files.iter() {
            let own: Arc<[_]> = found.remove(file).into_iter().flatten().collect();
            let observation = match extent(file) {
                Extent::Partial(gap) => Observation::Partial(own, gap),
                Extent::Outside if own.is_empty() => Observation::Outside,
                Extent::Whole | Extent::Outside => Observation::Final(own),
            };
            files.insert(file.clone(), observation);
        }
        files.extend(
            found.into_iter().map(|(file, own)| (file, Observation::Final(own.into_iter().collect()))),
        );
        Report { files, project: project.into_iter().collect(), inputs, ..Report::default() }
    }
}

impl Program for BatchProgram {
    fn start(&self, workspace: &Workspace, _snapshot: &Arc<Snapshot>) -> Result<Box<dyn Checker>, Gap> {
        Ok(Box::new(BatchChecker {
            program: self.clone(),
            workspace: workspace.clone(),
            failure: None,
            earlier: None,
        }))
    }
}

impl BatchChecker {
    fn run<'a>(&'a self, unit: &'a Unit, view: &'a View) -> Run<'a> {
        let Self { program, workspace, earlier, .. } = self;
        Run { name: &program.name, unit, workspace, snapshot: &view.disk, earlier: earlier.as_ref() }
    }
}

#[async_trait]
impl Checker for BatchChecker {
    async fn observe(&mut self, view: &View, _files: &[RelPath]) -> Result<Report, Gap> {
        let report = self.program.batch.check(&self.run(&self.program.unit, view)).await;
        self.failure = report.as_ref().err().cloned();
        report
    }

    async fn observe_only(&mut self, view: &View, files: &[RelPath]) -> Option<Report> {
        let unit = Unit { files: files.into(), ..self.program.unit.clone() };
        self.program.batch.check_only(&self.run(&unit, view)).await
    }

    fn recall(&mut self, earlier: &Earlier) {
        self.earlier = Some(earlier.clone());
    }

    fn write_report(&self, folder: &Utf8Path) -> std::io::Result<()> {
        let BatchProgram { name, command, .. } = &self.program;
        let command = serde_json::json!({
            "checker": name,
            "program": command.program,
            "arguments": command.arguments,
            "folder": command.folder,
            "variables": command.environment.keys().collect::<Vec<_>>(),
            "end": self.failure.as_ref().map(|gap| &gap.reason),
        });
        lspsteer_config::write_private(&folder.join("command.json"), format!("{command:#}\n").as_bytes())
    }
}

/// Resolves `..` by spelling alone.
pub(crate) fn without_dots(path: &Utf8Path) -> Utf8PathBuf {
    let mut resolved = Utf8PathBuf::new();
    for name in path {
        if name == ".." {
            resolved.pop();
        } else {
            resolved.push(name);
        }
    }
    resolved
}

/// The line that names an error, since a stack trace often follows it; or else the last.
fn last_words(printed: &str) -> String {
    let mut lines = printed.lines().filter(|line| !line.trim().is_empty());
    let names_error =
        |line: &&str| ["error:", "panic:"].iter().any(|sign| line.to_lowercase().contains(sign));
    quote(
        lines.clone().rfind(names_error).or_else(|| lines.next_back()).unwrap_or_default(),
        LAST_WORDS_BYTES,
    )
}
