//! A check that the embedding program supplies.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_checker::{Report, async_trait};
use lspsteer_core::{Diagnostic, Gap, GapKind, Position, Range, Severity, quote};
use lspsteer_languages::OwnChecker;
use lspsteer_languages::generic::batch::{Batch, Diagnostics, Extent, Run};

/// Finds all the errors in a tree. lspsteer runs it on the project and on a private copy of the baseline, and works out
/// which are new and whose they are. It runs beside the language's own checker, if there is one.
#[async_trait]
pub trait Checker: Send + Sync + 'static {
    /// The name that notes give it.
    fn name(&self) -> &str;

    /// Answers are saved on disk, and reused while this stays the same. Change it whenever the answers may.
    fn version(&self) -> &str;

    /// The extensions of the files that it checks, without dots.
    fn extensions(&self) -> &[&str];

    /// Checks `files`, which are relative to `root`. It may read anything below `root`, and must write nothing there.
    ///
    /// An error makes the verdict [`Verdict::Incomplete`](crate::Verdict::Incomplete). The future is dropped if the
    /// tree changes meanwhile.
    async fn check(&self, root: &Utf8Path, files: &[&Utf8Path]) -> anyhow::Result<Vec<Complaint>>;
}

/// An error that a [`Checker`] has found.
#[derive(Clone, Debug)]
pub struct Complaint {
    /// Relative to the root that was checked.
    pub path: Utf8PathBuf,
    /// From 1.
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
    /// The kind of error, such as a rule's name.
    pub code: String,
    /// What is wrong. An old error is known by it, so it should not hold a line's number.
    pub message: String,
}

struct Adapter(Arc<dyn Checker>);

pub(crate) fn adapt(checker: Arc<dyn Checker>) -> OwnChecker {
    OwnChecker {
        name: checker.name().to_owned(),
        version: checker.version().to_owned(),
        extensions: checker.extensions().iter().map(ToString::to_string).collect(),
        batch: Arc::new(Adapter(checker)),
    }
}

#[async_trait]
impl Batch for Adapter {
    async fn check(&self, run: &Run<'_>) -> Result<Report, Gap> {
        let (name, root) = (run.name, &run.workspace.root);
        let files: Vec<_> = run.unit.files.iter().map(|file| Utf8Path::new(file.as_str())).collect();
        let complaints = self.0.check(root, &files).await.map_err(|error| {
            let reason = format!("{name} failed: {}", quote(&run.without_root(&format!("{error:#}")), 300));
            Gap::new(GapKind::Failed, reason, "check again")
        })?;
        let mut diagnostics = Diagnostics::default();
        for Complaint { path, line, column, code, message } in complaints {
            let start = Position { line: line.max(1), column: column.max(1) };
            let (range, source) = (Range { start, end: start }, name.to_owned());
            let diagnostic =
                Diagnostic { range, severity: Severity::Error, source, code, message, is_syntax: false };
            run.add(&mut diagnostics, Some(&root.join(path)), diagnostic);
        }
        Ok(run.report(diagnostics, None, |_| Extent::Whole))
    }
}
