//! Patterns in the style of `.gitignore`: git's own rules, and the user's `exclude` setting.

use std::sync::Arc;

use camino::Utf8Path;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use lspsteer_core::{Problem, RelPath};

/// The ignore rules that hold in one folder: its own, then those of the folders above it.
#[derive(Clone, Default)]
pub(crate) struct IgnoreRules {
    layers: Option<Arc<(Gitignore, IgnoreRules)>>,
    ignores_case: bool,
}

impl IgnoreRules {
    pub(crate) fn new(ignores_case: bool) -> Self {
        Self { layers: None, ignores_case }
    }

    /// These rules, overridden by the `file` that applies from `folder` down. Git skips a bad line too.
    pub(crate) fn with_file(&self, folder: &Utf8Path, file: &Utf8Path) -> Self {
        let mut builder = GitignoreBuilder::new(folder);
        let _ = builder.case_insensitive(self.ignores_case);
        // `GitignoreBuilder::add` stops at a line that is not UTF-8, such as a comment in Latin-1.
        let bytes = if file.is_file() { std::fs::read(file).unwrap_or_default() } else { Vec::new() };
        for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
            let _ = builder.add_line(None, line);
        }
        match builder.build() {
            Ok(rules) if !rules.is_empty() => Self { layers: Some(Arc::new((rules, self.clone()))), ..*self },
            _ => self.clone(),
        }
    }

    pub(crate) fn ignore(&self, path: &Utf8Path, is_folder: bool) -> bool {
        let layers = std::iter::successors(self.layers.as_deref(), |(_, above)| above.layers.as_deref());
        layers
            .map(|(rules, _)| rules.matched(path, is_folder))
            .find(|found| !found.is_none())
            .is_some_and(|found| found.is_ignore())
    }
}

/// Matches paths below the root. A pattern that matches a folder matches everything in it.
#[derive(Clone)]
pub struct PathPatterns(Gitignore);

impl PathPatterns {
    pub fn new(patterns: &[String]) -> Result<Self, Problem> {
        let problem = |error: ignore::Error| Problem::new(format!("`exclude` has a bad pattern: {error}"));
        let mut builder = GitignoreBuilder::new("");
        for pattern in patterns {
            builder
                .add_line(
                    None,
                    pattern.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(pattern),
                )
                .map_err(problem)?;
        }
        builder.build().map(Self).map_err(problem)
    }

    pub fn matches(&self, path: &RelPath) -> bool {
        self.0.matched_path_or_any_parents(path.as_str(), false).is_ignore()
    }
}
