//! The toy's server, judge and linter.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use camino::Utf8PathBuf;
use lspsteer_core::{Gap, GapKind, Observation, RelPath, Snapshot, View};

use super::{Toy, language};
use crate::{Checker, Inputs, Program, Report, Unit, Workspace};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Server,
    Judge,
    Linter,
}

#[derive(Clone)]
pub(super) struct ToyProgram {
    pub(super) toy: Toy,
    pub(super) unit: Unit,
    pub(super) kind: Kind,
}

struct ToyChecker {
    program: ToyProgram,
    root: Utf8PathBuf,
    /// What the server has read of the files that no view gives it.
    unwatched: HashMap<String, Option<String>>,
}

/// Counts a checker as at work until it is dropped.
struct AtWork(Toy);

impl Kind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Server => "toy-server",
            Self::Judge => "toyc",
            Self::Linter => "toy-lint",
        }
    }
}

impl Program for ToyProgram {
    fn start(&self, workspace: &Workspace, _snapshot: &Arc<Snapshot>) -> Result<Box<dyn Checker>, Gap> {
        let place = if workspace.is_shadow() { " (shadow)" } else { "" };
        self.toy.controls().starts.push(format!("{} in {}{place}", self.kind.name(), self.unit.folder));
        Ok(Box::new(ToyChecker {
            program: self.clone(),
            root: workspace.root.clone(),
            unwatched: HashMap::new(),
        }))
    }
}

#[async_trait]
impl Checker for ToyChecker {
    async fn observe(&mut self, view: &View, files: &[RelPath]) -> Result<Report, Gap> {
        let (toy, kind) = (self.program.toy.clone(), self.program.kind);
        let _at_work = (kind != Kind::Server).then(|| AtWork::new(&toy));
        let time = match kind {
            Kind::Server => toy.controls().server_time,
            Kind::Judge => toy.controls().judge_time,
            Kind::Linter => std::time::Duration::ZERO,
        };
        if !time.is_zero() {
            tokio::time::sleep(time).await;
        }
        let has_crashed = match kind {
            Kind::Server => take(&mut toy.controls().server_crashes),
            Kind::Judge => take(&mut toy.controls().judge_crashes),
            Kind::Linter => false,
        };
        match kind {
            _ if has_crashed => {
                Err(Gap::new(GapKind::Failed, format!("{} crashed", kind.name()), "try again"))
            }
            Kind::Server => Ok(self.serve(view, files)),
            Kind::Judge | Kind::Linter => Ok(self.judge()),
        }
    }
}

impl ToyChecker {
    fn serve(&mut self, view: &View, files: &[RelPath]) -> Report {
        let mut controls = self.program.toy.controls();
        controls.server_answers += 1;
        let mut report = Report::default();
        for file in files.iter().skip(usize::from(take(&mut controls.server_skips))) {
            let read = |path: &str| match RelPath::new(path).filter(super::is_toy) {
                Some(path) => view.text(&path).map(ToString::to_string),
                None => {
                    let read = || std::fs::read_to_string(self.root.join(path)).ok();
                    self.unwatched.entry(path.to_owned()).or_insert_with(read).clone()
                }
            };
            let text = view.text(file).map_or("", |text| text);
            let mut errors = language::check(text, read);
            if controls.false_error_in.as_ref() == Some(file) && text.contains("odd") {
                errors.extend(language::check("use nowhere a b", |_| None));
            }
            report.files.insert(file.clone(), Observation::Final(errors.into()));
        }
        report
    }

    fn judge(&self) -> Report {
        let mut inputs = Inputs::default();
        let mut read = |path: &str| {
            inputs.files.insert(self.root.join(path));
            std::fs::read_to_string(self.root.join(path)).ok()
        };
        let (mut report, mut texts) = (Report::default(), Vec::new());
        for file in self.program.unit.files.iter() {
            let text = read(file.as_str()).unwrap_or_default();
            let is_linter = self.program.kind == Kind::Linter;
            let errors = if is_linter { language::lint(&text) } else { language::check(&text, &mut read) };
            report.files.insert(file.clone(), Observation::Final(errors.into()));
            texts.extend((!is_linter).then_some(text));
        }
        Report {
            project: language::check_project(texts.iter().map(String::as_str)),
            inputs: Some(inputs),
            ..report
        }
    }
}

impl AtWork {
    fn new(toy: &Toy) -> Self {
        let mut controls = toy.controls();
        controls.at_work += 1;
        controls.most_at_work = controls.most_at_work.max(controls.at_work);
        Self(toy.clone())
    }
}

impl Drop for AtWork {
    fn drop(&mut self) {
        self.0.controls().at_work -= 1;
    }
}

/// Uses one up, if there is one.
fn take(count: &mut u32) -> bool {
    std::mem::replace(count, count.saturating_sub(1)) > 0
}
