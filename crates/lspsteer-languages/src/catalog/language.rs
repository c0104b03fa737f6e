//! A language's entry in `servers.toml`: which files belong to it, and what else its checker reads.

use std::collections::BTreeMap;

use lspsteer_core::RelPath;
use serde::Deserialize;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Language {
    #[serde(skip)]
    pub(crate) name: String,
    /// The name for a reader.
    pub(crate) title: String,
    /// The checkers, best first.
    pub(crate) servers: Vec<String>,
    /// The servers that answer questions when the checker cannot.
    pub(crate) question_servers: Vec<String>,
    /// The server that the user chose.
    #[serde(skip)]
    pub(crate) choice: Option<String>,
    /// Each source extension, with its `languageId`.
    pub(crate) extensions: BTreeMap<String, String>,
    /// Files that make their folder a subproject.
    pub(crate) markers: Names,
    /// Configs in which the checker reports errors. A change restarts the server.
    pub(crate) configs: Names,
    /// Other files whose change restarts the server.
    pub(crate) settings: Names,
    pub(crate) lockfiles: Names,
    /// Files that declare dependencies.
    pub(crate) manifests: Names,
    /// The comments and attributes that silence its checkers and linters.
    pub(crate) silencers: Vec<String>,
    /// Data files that sources can import.
    pub(crate) inputs: Names,
    /// Files that are read even when git ignores them.
    pub(crate) generated: Names,
    /// A language whose files this one's can import.
    pub(crate) imports: Option<String>,
    /// The name of the folders that hold its installed packages.
    pub(crate) packages: Option<String>,
    pub(crate) probe: Option<Probe>,
}

/// A tiny project with one known error, to prove that a server works.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    /// Each file's path and text.
    pub files: BTreeMap<String, String>,
    pub error_path: String,
    pub error_line: u32,
}

/// Endings of paths: `*.json`, `go.mod` or `.cargo/config.toml`.
#[derive(Clone, Default, Deserialize)]
pub(crate) struct Names(pub(crate) Vec<String>);

impl Names {
    pub(crate) fn matches(&self, path: &RelPath) -> bool {
        self.folder_of(path).is_some()
    }

    /// The folder that a matching file speaks for: `a` for `a/go.mod` and for `a/.cargo/config.toml`.
    pub(crate) fn folder_of<'a>(&self, path: &'a RelPath) -> Option<&'a str> {
        let path = path.as_str();
        self.0.iter().find_map(|name| match name.strip_prefix('*') {
            Some(ending) => {
                path.ends_with(ending).then(|| path.rsplit_once('/').map_or("", |(folder, _)| folder))
            }
            None => match path.strip_suffix(name.as_str())? {
                "" => Some(""),
                folder => folder.strip_suffix('/'),
            },
        })
    }
}

impl Language {
    /// The checkers to look for: the user's choice, or else all, best first.
    pub(crate) fn candidates(&self) -> &[String] {
        if self.choice.is_some() { self.choice.as_slice() } else { &self.servers }
    }

    pub(crate) fn is_source(&self, path: &RelPath) -> bool {
        self.extensions.contains_key(path.extension())
    }

    pub(crate) fn checker_names(&self) -> Vec<String> {
        self.servers.iter().chain(&self.question_servers).cloned().collect()
    }

    /// Whether the file is a source, or a config or data file that a checker reads.
    pub(crate) fn reads(&self, path: &RelPath) -> bool {
        self.is_source(path)
            || (!self.servers.is_empty()
                && (self.inputs.matches(path) || self.folder_set_up_by(path).is_some()))
    }

    /// Whether a checker reads this file even when git ignores it. Never build output such as bundles.
    pub(crate) fn reads_ignored(&self, path: &RelPath) -> bool {
        !self.servers.is_empty() && (self.generated.matches(path) || self.lockfiles.matches(path))
    }

    /// The folder that a config, settings file or lockfile speaks for.
    pub(crate) fn folder_set_up_by<'a>(&self, path: &'a RelPath) -> Option<&'a str> {
        [&self.configs, &self.settings, &self.lockfiles].into_iter().find_map(|names| names.folder_of(path))
    }
}
