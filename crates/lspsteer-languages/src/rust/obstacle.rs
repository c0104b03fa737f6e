//! Tells features that cannot be built, here or together, from features whose code has an error.

use std::collections::BTreeSet;

use cargo_metadata::CompilerMessage;
use lspsteer_core::{GapKind, quote};
use lspsteer_os::Output;

use super::builder::{Build, Builder};
use super::failure;
use super::masking::is_lint;
use super::messages::{code, is_error};
use super::paths::Paths;

/// An item, a field, an import or an `impl` that is there twice.
const DUPLICATES: [&str; 11] =
    ["E0062", "E0119", "E0124", "E0152", "E0201", "E0252", "E0254", "E0255", "E0259", "E0428", "E0592"];
/// `#![feature]` on a stable compiler, and one that this nightly does not have.
const UNSTABLE: [&str; 2] = ["E0554", "E0635"];
const LINES_OF_A_CONDITION: usize = 4;

/// What a build met that the default build did not.
pub(super) struct Obstacle {
    pub(super) kind: ObstacleKind,
    /// A clause for a reader.
    pub(super) reason: String,
    pub(super) hint: Option<String>,
    /// Words that may name the features or dependencies at fault. A wrong guess costs only more builds.
    pub(super) names: BTreeSet<String>,
}

/// An earlier one can cause the later ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ObstacleKind {
    /// Cargo or rustc was killed, or printed what cannot be read.
    Crash,
    /// A dependency is not downloaded or does not build, or a build script fails.
    Dependency,
    NeedsNightly,
    /// The code says so, with `compile_error!`.
    Refusal,
    /// Features that exclude each other without saying so, or a plain mistake.
    Duplicate,
    /// An ordinary error. It is reported, but can hide those behind other features.
    Error,
}

impl Obstacle {
    /// Cargo did not get to the end of a build.
    pub(super) fn of_output(output: &Output, paths: &Paths) -> Self {
        let gap = failure::gap(output, paths);
        let kind = if gap.kind == GapKind::Failed { ObstacleKind::Crash } else { ObstacleKind::Dependency };
        let hint = failure::needs_download(&output.stderr).then_some(gap.hint);
        let names =
            failure::errors(&output.stderr).filter_map(failure::package_name).map(String::from).collect();
        Self { kind, reason: gap.reason, hint, names }
    }

    pub(super) fn of_build(build: &Build, default: &Build, builder: &Builder<'_>) -> Option<Self> {
        if build.messages.is_success {
            return None;
        }
        let failed_before: BTreeSet<_> = failed_packages(default, builder).map(|(name, _)| name).collect();
        let mut failed =
            failed_packages(build, builder).filter(|(name, _)| !failed_before.contains(name)).peekable();
        if let Some(&(_, error)) = failed.peek() {
            let kind =
                if error.contains("(signal: ") { ObstacleKind::Crash } else { ObstacleKind::Dependency };
            let reason = quote(&builder.paths.without_root(error.lines().next().unwrap_or_default()), 200);
            let names = failed
                .flat_map(|(name, _)| [name, name.trim_end_matches("-sys")])
                .map(String::from)
                .collect();
            return Some(Self { kind, reason, hint: None, names });
        }
        if !build.messages.reports.iter().any(is_error) && default.messages.is_success {
            return Some(Self::of_output(&build.output, builder.paths));
        }

        let old: BTreeSet<_> = default.messages.reports.iter().map(identity).collect();
        let errors = build.messages.reports.iter().filter(|it| is_error(it) && !is_lint(code(it)));
        let errors: Vec<_> = errors.filter(|error| !old.contains(&identity(error))).collect();
        let kind = errors.iter().map(|error| kind_of(error)).min()?;
        let errors = errors.into_iter().filter(|error| kind_of(error) == kind);
        let reason = errors.clone().map(|error| &error.message.message).min()?;
        let names = errors.flat_map(|error| names_near(error, builder.paths)).collect();
        Some(Self { kind, reason: quote(&builder.paths.without_root(reason), 200), hint: None, names })
    }
}

/// The packages that failed for another reason than an error in the workspace's code, each with cargo's words.
fn failed_packages<'a>(build: &'a Build, builder: &Builder<'_>) -> impl Iterator<Item = (&'a str, &'a str)> {
    failure::errors(&build.output.stderr).filter_map(|error| {
        let name = failure::package_name(error)?;
        let is_member = builder.workspace.packages.iter().any(|package| package.name == name);
        (!is_member || !error.starts_with("could not compile") || error.contains("(signal: "))
            .then_some((name, error))
    })
}

fn identity(report: &CompilerMessage) -> (&str, Option<(&str, u32)>) {
    let primary = report.message.spans.iter().find(|span| span.is_primary);
    (code(report), primary.map(|span| (span.file_name.as_str(), span.byte_start)))
}

fn kind_of(error: &CompilerMessage) -> ObstacleKind {
    let mut lines = error.message.spans.iter().filter(|span| span.is_primary).flat_map(|span| &span.text);
    match code(error) {
        code if UNSTABLE.contains(&code) => ObstacleKind::NeedsNightly,
        code if DUPLICATES.contains(&code) => ObstacleKind::Duplicate,
        "" if lines.any(|line| line.text.contains("compile_error!")) => ObstacleKind::Refusal,
        _ => ObstacleKind::Error,
    }
}

/// The strings in the nearest condition above each place of the error, or else the names in its file's path.
fn names_near(error: &CompilerMessage, paths: &Paths) -> Vec<String> {
    let mut names = Vec::new();
    for span in &error.message.spans {
        let above: Vec<&str> = paths.text(span.file_name.as_ref()).lines().take(span.line_end).collect();
        let is_condition = |line: &&&str| line.contains("feature =") || line.contains("feature=");
        let condition = above.iter().rev().skip_while(|line| !is_condition(line));
        let lines: Vec<_> = condition.take(LINES_OF_A_CONDITION).take_while(is_condition).collect();
        if lines.is_empty() {
            names.extend(span.file_name.split(['/', '.']).map(String::from));
        }
        names.extend(lines.iter().flat_map(|line| line.split('"').skip(1).step_by(2)).map(String::from));
    }
    names
}
