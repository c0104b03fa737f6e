//! A server's entry in `servers.toml`. Shared code branches on these keys, never on a server's name.

use std::collections::BTreeMap;

use lspsteer_lsp::{Habits, Signal};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Profile {
    #[serde(skip)]
    pub(crate) name: String,
    pub(crate) program: String,
    /// The batch check that it stands for, if that has another name.
    pub(crate) checker: Option<String>,
    /// The program that the user named. No other is looked for.
    #[serde(skip)]
    pub(crate) path: Option<String>,
    /// The user's settings can make it answer otherwise than its batch command does.
    #[serde(skip)]
    pub(crate) is_retuned: bool,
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

    /// Used only if no other server of the language is installed anywhere.
    pub(crate) is_last_resort: bool,
    /// Programs that the server runs from `PATH`.
    pub(crate) needs_programs: Vec<String>,
    /// A list of folders that must start with the server's folder, when it is run from our cache.
    pub(crate) cache_variable: Option<String>,
    /// Variables that change the server's answers.
    pub(crate) identity_variables: Vec<String>,
    /// Folders in `{private}` that are emptied before each start.
    pub(crate) scratch_folders: Vec<String>,

    /// `None` if the server's ecosystem has its own way to get its last word.
    pub(crate) signal: Option<Signal>,
    /// The events on source files that the server cannot follow.
    pub(crate) restarts_on: Vec<SourceEvent>,
    pub(crate) whole_project: bool,
    /// Overlays give the same answers as the same text on disk.
    pub(crate) overlays: bool,

    pub(crate) memory_mb: Option<u64>,
    pub(crate) address_space_mb: Option<u64>,
    pub(crate) cpu_seconds: Option<u64>,

    #[serde(flatten)]
    pub(crate) habits: Habits,
    /// The keys that only the server's ecosystem knows.
    #[serde(flatten)]
    pub(crate) own: Map<String, Value>,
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
    pub(crate) fn own_keys<Keys: DeserializeOwned>(&self) -> Keys {
        serde_json::from_value(self.own.clone().into())
            .expect("servers.toml is checked by this crate's tests")
    }

    /// Whether this is the built-in server of that name, with the signal that its ecosystem gives it.
    pub(crate) fn is_built_in(&self, name: &str) -> bool {
        self.name == name && self.signal.is_none()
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
