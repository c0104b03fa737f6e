//! Patterns in the style of `.gitignore`: git's own rules, and the user's `exclude` setting.

use std::sync::Arc;

use camino::Utf8Path;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use lspsteer_core::{Problem, RelPath};

use crate::root::common_git_folder;

/// The ignore rules that hold in one folder: its own, then those of the folders above it.
#[derive(Clone, Default)]
pub(crate) struct IgnoreRules(Option<Arc<(Gitignore, IgnoreRules)>>);

impl IgnoreRules {
    /// The user's global rules and the repository's `info/exclude`.
    pub(crate) fn above(root: &Utf8Path) -> Self {
        let Some(git) = common_git_folder(root) else { return Self::default() };
        let global = Self::default().under(GitignoreBuilder::new(root).build_global().0);
        global.with_file(root, &git.join("info/exclude"))
    }

    /// These rules, overridden by the `file` that applies from `folder` down. Git skips a bad line too.
    pub(crate) fn with_file(&self, folder: &Utf8Path, file: &Utf8Path) -> Self {
        let mut builder = GitignoreBuilder::new(folder);
        builder.add(file);
        self.under(builder.build().unwrap_or_else(|_| Gitignore::empty()))
    }

    pub(crate) fn ignore(&self, path: &Utf8Path, is_folder: bool) -> bool {
        let layers = std::iter::successors(self.0.as_deref(), |(_, above)| above.0.as_deref());
        layers
            .map(|(rules, _)| rules.matched(path, is_folder))
            .find(|found| !found.is_none())
            .is_some_and(|found| found.is_ignore())
    }

    fn under(&self, rules: Gitignore) -> Self {
        if rules.is_empty() { self.clone() } else { Self(Some(Arc::new((rules, self.clone())))) }
    }
}

/// Matches paths below the root. A pattern that matches a folder matches everything in it.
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
