//! A server's entry in `servers.toml`. Code branches on these behaviours, never on a server's name.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::position::Columns;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Profile {
    #[serde(skip)]
    pub(crate) name: String,
    pub(crate) program: String,
    /// The program that the user named. No other is looked for.
    #[serde(skip)]
    pub(crate) path: Option<String>,
    pub(crate) args: Vec<String>,
    pub(crate) environment: BTreeMap<String, String>,
    /// The answers to `workspace/configuration`.
    pub(crate) settings: Map<String, Value>,
    /// The server reads its settings only from `workspace/didChangeConfiguration`.
    pub(crate) push_settings: bool,
    pub(crate) initialization_options: Map<String, Value>,
    /// Placeholders that the user can set.
    pub(crate) options: BTreeMap<String, ServerOption>,
    pub(crate) install: Option<Install>,

    /// The checkers whose config, in a project, asks for this server.
    pub(crate) configured_by: Vec<String>,
    /// Unless the project configures this very server, it is run in pyright's standard mode.
    pub(crate) is_stricter_than_pyright: bool,
    /// Used only if no other server of the language is installed anywhere.
    pub(crate) is_last_resort: bool,
    /// The program may be a link to rustup, which exists whether or not the component does.
    pub(crate) rustup_proxy: bool,
    /// Programs that the server runs from `PATH`.
    pub(crate) needs_programs: Vec<String>,
    /// A list of folders that must start with the server's folder, when it is run from our cache.
    pub(crate) cache_variable: Option<String>,
    /// Variables that change the server's answers.
    pub(crate) identity_variables: Vec<String>,
    /// Folders in `{private}` that are emptied before each start.
    pub(crate) scratch_folders: Vec<String>,

    pub(crate) signal: Signal,
    pub(crate) load: Option<Load>,
    /// The config format that says which files the batch checker reports on.
    pub(crate) reads: Option<ConfigFormat>,
    /// Events are ignored for files that the config does not include, though they can be imported.
    pub(crate) watches_only_included: bool,
    /// A file in a new folder is noticed only after an event for the folder.
    pub(crate) needs_folder_events: bool,
    /// An error that a change in another file has fixed can stay until its own file gets a new version.
    pub(crate) keeps_stale_errors: bool,
    /// Built-in functions whose signatures a note leaves out: every reader knows them, and asking is slow.
    pub(crate) slow_callees: Vec<String>,
    /// U+2028 and U+2029 end lines too, so the server applies a change to such a text in the wrong place.
    pub(crate) has_unicode_line_ends: bool,
    /// A pull on a file that is not open gives an empty list.
    pub(crate) pull_needs_open: bool,
    /// Importers see a changed file only after it has been pulled.
    pub(crate) pulls_changed_files_first: bool,
    /// File events are applied late, so a changed file is opened instead.
    pub(crate) opens_changed_files: bool,
    /// The server ignores the text of `didOpen` and `didChange`, and takes that of `didSave`.
    pub(crate) sends_text_by_save: bool,
    /// The events on source files that the server cannot follow.
    pub(crate) restarts_on: Vec<SourceEvent>,
    pub(crate) whole_project: bool,
    /// Overlays give the same answers as the same text on disk.
    pub(crate) overlays: bool,
    pub(crate) columns: Columns,
    /// Set if diagnostics count columns in another way than other messages do.
    pub(crate) diagnostic_columns: Option<Columns>,

    /// The name before each code. By default, the profile's.
    pub(crate) source: Option<String>,
    /// Codes of warnings that count as errors. In lists of codes, a final `*` matches any ending.
    pub(crate) error_codes: Vec<String>,
    pub(crate) syntax_codes: Vec<String>,
    pub(crate) syntax_sources: Vec<String>,
    /// How the messages of parse errors start, for those that have no code.
    pub(crate) syntax_messages: Vec<String>,
    /// Why the server cannot prove a file clean.
    pub(crate) unprovable: Option<String>,
    pub(crate) unprovable_hint: String,
    /// The name of a file in bug reports, in the form that scheme-langserver's replay scripts read.
    pub(crate) replay_log: Option<String>,

    pub(crate) memory_mb: Option<u64>,
    pub(crate) address_space_mb: Option<u64>,
    pub(crate) cpu_seconds: Option<u64>,
}

/// How to know that a server's answer is its last word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Signal {
    /// The reply to `textDocument/diagnostic`. A server without that request is treated as `None`.
    #[default]
    Pull,
    /// The push that carries the document's new version.
    VersionedPush,
    /// The last push before the reply to a pull.
    PullThenPush,
    /// No signal: findings are reported, and no file is ever clean.
    None,
    Typescript,
    Tsserver,
    Gopls,
    Clangd,
    Jdtls,
    CargoCheck,
}

/// What to wait for, where a server answers before it has loaded the project.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Load {
    /// `experimental/serverStatus` with `quiescent`.
    ServerStatus,
    /// `language/status` with `ServiceReady`.
    ServiceReady,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ConfigFormat {
    Pyright,
    Ty,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SourceEvent {
    Created,
    Deleted,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ServerOption {
    /// The value in force: the profile's, until the user's replaces it.
    #[serde(rename = "default")]
    pub(crate) value: String,
    /// Empty if any text will do.
    pub(crate) choices: Vec<String>,
    /// The value is a path that the server unlinks and creates anew.
    pub(crate) is_replaced: bool,
}

/// How to get a pinned version of a server.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(tag = "with", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Install {
    /// Packages as `name@version`.
    Npm {
        packages: Vec<String>,
        before_node_22: Option<Vec<String>>,
    },
    /// Packages as `name==version`.
    Pip {
        packages: Vec<String>,
    },
    /// Packages as `path@version`.
    Go {
        packages: Vec<String>,
    },
    /// Packages as `name:version`.
    Gem {
        packages: Vec<String>,
    },
    Rustup {
        components: Vec<String>,
    },
    /// A program attached to a release of a GitHub repository, given as `owner/name`.
    Release {
        repository: String,
        version: String,
        asset: String,
    },
    Manual {
        instructions: String,
    },
}

impl Profile {
    pub(crate) fn source(&self) -> &str {
        self.source.as_deref().unwrap_or(&self.name)
    }

    /// What to do when the server is missing.
    pub(crate) fn install_hint(&self) -> String {
        match &self.install {
            Some(Install::Manual { instructions }) => instructions.clone(),
            Some(_) => format!("install it with `lspsteer install {}`", self.name),
            None => format!("install it, or set `servers.{}.path` in lspsteer.toml", self.name),
        }
    }
}

/// Lays `over` on `base`: objects are merged key by key, and other values replace.
pub(crate) fn merge(base: &mut Map<String, Value>, over: Map<String, Value>) {
    for (key, value) in over {
        match (base.get_mut(&key), value) {
            (Some(Value::Object(base)), Value::Object(over)) => merge(base, over),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}
