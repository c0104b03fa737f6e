//! Clippy as a linter. A lint that is denied stops the crates that depend on its own, so warnings are denied here,
//! and not by clippy.

use std::collections::BTreeSet;

use lspsteer_checker::Report;
use lspsteer_core::{Diagnostic, Gap, GapKind, Observation, RelPath, Severity, Snapshot};

use super::builder::{Build, Builder};
use super::{inputs, masking};
use crate::plan::commands::invocations;
use crate::plan::{Layout, own_files};

const TARGETS: [&str; 6] =
    ["--all-targets", "--tests", "--examples", "--benches", "--all-features", "--no-default-features"];
const LEVELS: [&str; 6] = ["-A", "-W", "-D", "--allow", "--warn", "--deny"];

/// How the project runs clippy.
#[derive(Clone, Debug, Default)]
pub(super) struct Lints {
    targets: Vec<String>,
    levels: Vec<String>,
    denies_warnings: bool,
}

impl Lints {
    /// `None` if the workspace shows no sign of using clippy.
    pub(super) fn of(snapshot: &Snapshot, layout: &Layout) -> Option<Self> {
        let runs = invocations(snapshot, &layout.folder, "clippy");
        // `components: clippy` and the like are no runs.
        let run = runs
            .iter()
            .filter(|run| run.words.first().is_some_and(|word| word.starts_with('-')))
            .max_by_key(|run| run.words.len());
        let has_config = own_files(snapshot, &layout.folder)
            .any(|path| path.file_name().trim_start_matches('.') == "clippy.toml");
        let has_lints = layout
            .configs
            .iter()
            .filter_map(|manifest| snapshot.text(manifest))
            .any(|text| text.contains("lints.clippy"));
        let Some(run) = run else {
            return (has_config || has_lints).then(Self::default);
        };
        let mut lints = Self {
            targets: run.words.iter().filter(|word| TARGETS.contains(&word.as_str())).cloned().collect(),
            ..Self::default()
        };
        let words = run.words.iter().flat_map(|word| match word.split_at_checked(2) {
            Some((level, lint)) if LEVELS.contains(&level) && !lint.is_empty() => vec![level, lint],
            _ => vec![word.as_str()],
        });
        for pair in Vec::from_iter(words)
            .windows(2)
            .filter(|pair| LEVELS.contains(&pair[0]) && !pair[1].contains('$'))
        {
            match pair {
                ["-D" | "--deny", "warnings"] => lints.denies_warnings = true,
                _ => lints.levels.extend(pair.iter().map(|&word| word.to_owned())),
            }
        }
        Some(lints)
    }

    /// With `is_capped`, no lint is more than a warning.
    pub(super) fn options(&self, is_capped: bool) -> Vec<String> {
        let cap = is_capped.then(|| "--cap-lints=warn".to_owned());
        self.targets
            .iter()
            .cloned()
            .chain(["--".to_owned()])
            .chain(self.levels.iter().cloned())
            .chain(cap)
            .collect()
    }

    /// Where lints alone have kept `first` from some crate, a second run with all of them capped gets there.
    pub(super) async fn report(
        &self,
        first: Build,
        builder: &Builder<'_>,
        files: &[RelPath],
    ) -> Result<Report, Gap> {
        let errors = || {
            first.diagnostics.iter().map(|(_, found)| found).filter(|found| found.severity == Severity::Error)
        };
        let denied: BTreeSet<_> = errors().map(|error| error.code.clone()).collect();
        let mut build = first;
        if denied.iter().any(|code| masking::is_lint(code))
            && files.iter().any(|file| build.coverage.gap(file).is_some())
        {
            let capped = Builder { cargo: &builder.cargo.clippy(self.options(true)), ..*builder };
            build = capped.build(&[]).await?.unwrap_or(build);
        }
        // An error of the compiler hides the lints of its whole crate.
        let errors = build
            .diagnostics
            .iter()
            .filter(|(_, found)| found.severity == Severity::Error && !masking::is_lint(&found.code));
        let wrong: BTreeSet<_> = errors.map(|(file, _)| file).collect();
        let broken = build.compilations.iter().filter(|compilation| {
            compilation.has_failed && compilation.files.iter().any(|file| wrong.contains(file))
        });
        let unlinted: BTreeSet<_> = broken.flat_map(|compilation| &compilation.files).collect();
        // The compiler's own unit reports that error, so only a changed file has to be a gap.
        let hidden =
            Gap::new(GapKind::Unbuilt, "errors of the compiler keep clippy from checking", masking::HINT);
        let observe = |file: &RelPath| {
            let own = build
                .diagnostics
                .iter()
                .filter(|(path, found)| path == file && masking::is_lint(&found.code));
            let weigh = |(_, found): &(RelPath, Diagnostic)| match self.denies_warnings
                || denied.contains(&found.code)
            {
                true => Diagnostic { severity: Severity::Error, ..found.clone() },
                false => found.clone(),
            };
            let observation = match build.coverage.gap(file).or(unlinted.contains(file).then_some(&hidden)) {
                Some(gap) => Observation::Partial(own.map(weigh).collect(), gap.clone()),
                None => Observation::Final(own.map(weigh).collect()),
            };
            (file.clone(), observation)
        };
        let inputs = Some(inputs::of(std::iter::once(&build), builder));
        Ok(Report { files: files.iter().map(observe).collect(), inputs, ..Report::default() })
    }
}
