//! The Python files that the batch checker reports on, by the `include`, `exclude` and `ignore` of its config.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use lspsteer_core::{RelPath, Snapshot};

use super::keys::ConfigFormat;
use super::plan::Setup;
use crate::plan::{Layout, config, folder_of};

const PYRIGHT_EXCLUDES: [&str; 4] = ["**/node_modules", "**/__pycache__", "**/.*", "**/__editable__.*"];
const TY_EXCLUDES: [&str; 10] = [
    "**/.direnv",
    "**/.eggs",
    "**/.nox",
    "**/.tox",
    "**/.venv",
    "**/__pypackages__",
    "**/_build",
    "**/dist",
    "**/node_modules",
    "**/venv",
];

pub(super) struct Scope {
    include: GlobSet,
    exclude: GlobSet,
    /// Files that are read, but whose diagnostics are dropped.
    ignore: GlobSet,
    reads_notebooks: bool,
    skips_what_git_ignores: bool,
}

/// How the checker in use departs from others that read the same format.
#[derive(Clone, Copy)]
pub(super) struct ScopeRules {
    pub(super) reads_notebooks: bool,
    /// Up to 1.1.413, pyright drops its default excludes if a config has its own.
    pub(super) drops_default_excludes: bool,
}

/// Counts from its folder, and covers what it names and everything below.
struct Pattern<'a> {
    folder: RelPath,
    text: &'a str,
}

impl Scope {
    pub(super) fn new(format: ConfigFormat, setup: &Setup, workspace: &RelPath, rules: ScopeRules) -> Self {
        let mut include = patterns(format, setup, "include");
        if include.is_empty() {
            include.push(Pattern { folder: workspace.clone(), text: "" });
        }
        let mut exclude = patterns(format, setup, "exclude");
        let is_replaced = rules.drops_default_excludes && !exclude.is_empty();
        let defaults = if is_replaced { Vec::new() } else { default_excludes(format, &exclude) };
        exclude.extend(defaults.into_iter().map(|text| Pattern { folder: workspace.clone(), text }));
        Self {
            include: globs(format, &include),
            exclude: globs(format, &exclude),
            ignore: globs(format, &patterns(format, setup, "ignore")),
            reads_notebooks: rules.reads_notebooks,
            skips_what_git_ignores: format == ConfigFormat::Ty
                && setup.ty.as_ref().is_none_or(|(_, values)| values["src"]["respect-ignore-files"] != false),
        }
    }

    pub(super) fn includes(&self, file: &RelPath) -> bool {
        (self.reads_notebooks || !is_notebook(file.as_str()))
            && self.include.is_match(file.as_str())
            && !self.exclude.is_match(file.as_str())
    }

    pub(super) fn reports(&self, file: &RelPath, snapshot: &Snapshot) -> bool {
        self.includes(file) && !self.ignore.is_match(file.as_str()) && !self.is_ignored_by_git(file, snapshot)
    }

    pub(super) fn is_ignored_by_git(&self, file: &RelPath, snapshot: &Snapshot) -> bool {
        self.skips_what_git_ignores && snapshot.is_generated(file)
    }

    /// Whether there are modules, and the config includes no source.
    pub(super) fn leaves_nothing(&self, layout: &Layout, snapshot: &Snapshot) -> bool {
        let sources = || snapshot.files().keys().filter(|file| layout.is_source(file));
        !sources().any(|file| self.includes(file))
            && sources().any(|file| file.is_in(&layout.workspace) && !is_notebook(file.as_str()))
    }
}

pub(super) fn is_notebook(path: &str) -> bool {
    path.ends_with(".ipynb")
}

fn patterns<'a>(format: ConfigFormat, setup: &'a Setup, key: &str) -> Vec<Pattern<'a>> {
    let setting = match format {
        ConfigFormat::Pyright => setup.pyright_setting(key),
        ConfigFormat::Ty => setup.ty.as_ref().map(|(path, values)| (folder_of(path), &values["src"][key])),
    };
    let Some((folder, list)) = setting else { return Vec::new() };
    config::strings(list).map(|text| Pattern { folder: folder.clone(), text }).collect()
}

/// Without those that the project takes back with `!`.
fn default_excludes(format: ConfigFormat, own: &[Pattern<'_>]) -> Vec<&'static str> {
    let defaults: &[&str] = match format {
        ConfigFormat::Pyright => &PYRIGHT_EXCLUDES,
        ConfigFormat::Ty => &TY_EXCLUDES,
    };
    let taken_back: Vec<_> = own
        .iter()
        .filter_map(|pattern| Some(pattern.text.strip_prefix('!')?.trim_end_matches('/')))
        .collect();
    defaults.iter().copied().filter(|text| !taken_back.iter().any(|back| text.ends_with(back))).collect()
}

fn globs(format: ConfigFormat, patterns: &[Pattern<'_>]) -> GlobSet {
    // What is syntax in a glob, but plain text in the checker's patterns.
    let plain = match format {
        ConfigFormat::Pyright => "[]{}",
        ConfigFormat::Ty => "{}",
    };
    let mut set = GlobSetBuilder::new();
    for Pattern { folder, text } in patterns {
        let text = escape(&text.replace('\\', "/"), plain);
        let folder = RelPath::new(&escape(folder.as_str(), "[]{}*?\\"));
        let Some(named) = folder.and_then(|folder| folder.join(&text)) else { continue };
        let below = if named.is_root() { "**".to_owned() } else { format!("{}/**", named.as_str()) };
        for text in [named.as_str(), &below] {
            if let Ok(glob) = GlobBuilder::new(text).literal_separator(true).build() {
                set.add(glob);
            }
        }
    }
    set.build().unwrap_or_default()
}

fn escape(text: &str, characters: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if characters.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
