//! A checker that was found, and the placeholders that turn its profile into a command.

use std::collections::BTreeMap;
use std::sync::Arc;

use camino::Utf8PathBuf;
use lspsteer_core::ContentHash;
use lspsteer_process::Command;
use serde_json::{Map, Value, json};

use crate::catalog::Profile;

/// A checker that was found, and how to run it. Cheap to clone.
#[derive(Clone)]
pub struct Launch {
    /// The profile's name.
    pub name: String,
    pub kind: CheckerKind,
    /// Before the root and the private folder are filled in.
    pub command: Command,
    pub interpreter: Option<String>,
    /// Differs whenever answers may: the program and its version, the interpreter, packages installed
    /// outside the project, arguments, settings. It ignores variables that do not affect answers.
    pub identity: ContentHash,
    pub memory_mb: Option<u64>,
    /// `observe` costs the same for one file as for all, so ask for all at once.
    pub checks_whole_project: bool,
    /// Overlays on existing sources give the same answers as that text on disk.
    pub supports_overlays: bool,
    /// Findings are reported, but never block a stop.
    pub is_advisory: bool,
    /// Sentences for the user, such as that there is no config and defaults are used.
    pub remarks: Vec<String>,
    pub(crate) profile: Arc<Profile>,
    /// The project that this was resolved for.
    pub(crate) root: Utf8PathBuf,
    pub(crate) tools: Arc<Tools>,
    pub(crate) message_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckerKind {
    LanguageServer,
    CargoCheck,
}

/// What discovery found besides the server's program.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tools {
    pub(crate) interpreter: Option<Utf8PathBuf>,
    pub(crate) virtual_environment: Option<Utf8PathBuf>,
    /// The folders of Python packages outside the project.
    pub(crate) site_packages: Vec<Utf8PathBuf>,
    /// Set where the server's own default is stricter than pyright's.
    pub(crate) type_checking_mode: Option<&'static str>,
    /// A config of ours that stands in for the project's. It is written when the server starts.
    pub(crate) config_file: Option<Utf8PathBuf>,
    pub(crate) gradle_home: Option<Utf8PathBuf>,
    /// The batch compiler of TypeScript.
    pub(crate) compiler: Option<Utf8PathBuf>,
    pub(crate) tsserver: Option<Utf8PathBuf>,
    /// The version of TypeScript that the server must load.
    pub(crate) typescript_version: Option<String>,
    /// `compile_commands.json` or `compile_flags.txt`.
    pub(crate) database: Option<Utf8PathBuf>,
    /// The folders that Java packages start from, counted from the root.
    pub(crate) source_roots: Vec<String>,
}

/// The value of each `{name}`. Braces around any other name are plain text.
pub(crate) struct Placeholders(BTreeMap<String, Value>);

impl Placeholders {
    pub(crate) fn new(profile: &Profile, tools: &Tools, private: &str) -> Self {
        let found = [
            ("private", json!(private)),
            ("interpreter", json!(tools.interpreter)),
            ("virtual_environment", json!(tools.virtual_environment)),
            ("type_checking_mode", json!(tools.type_checking_mode)),
            ("config_file", json!(tools.config_file)),
            ("gradle_home", json!(tools.gradle_home)),
            ("tsserver", json!(tools.tsserver)),
            ("database_folder", json!(tools.database.as_ref().and_then(|file| file.parent()))),
            ("source_roots", json!(tools.source_roots)),
        ];
        let mut placeholders =
            Self(found.into_iter().map(|(name, value)| (name.to_owned(), value)).collect());
        for (name, option) in &profile.options {
            placeholders.0.insert(name.clone(), placeholders.fill(&option.value).into());
        }
        placeholders
    }

    /// `None` if a placeholder in the text has no value.
    fn fill(&self, text: &str) -> Option<String> {
        let mut parts = text.split('{');
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            match part.split_once('}').and_then(|(name, rest)| Some((self.0.get(name)?, rest))) {
                Some((value, rest)) => filled.extend([value.as_str()?, rest]),
                None => filled.extend(["{", part]),
            }
        }
        Some(filled)
    }

    pub(crate) fn fill_object(&self, object: &Map<String, Value>) -> Value {
        object.iter().filter_map(|(key, value)| Some((key.clone(), self.fill_value(value)?))).collect()
    }

    fn fill_value(&self, value: &Value) -> Option<Value> {
        let list = |text: &str| {
            self.0.get(text.strip_prefix('{')?.strip_suffix('}')?).filter(|value| value.is_array())
        };
        match value {
            Value::String(text) => list(text).cloned().or_else(|| self.fill(text).map(Value::String)),
            Value::Array(items) => Some(items.iter().filter_map(|item| self.fill_value(item)).collect()),
            Value::Object(object) => Some(self.fill_object(object)),
            other => Some(other.clone()),
        }
    }

    /// Gives the command the profile's arguments and variables.
    pub(crate) fn apply(&self, profile: &Profile, command: &mut Command) {
        command.arguments = profile.args.iter().filter_map(|argument| self.fill(argument)).collect();
        let variables =
            profile.environment.iter().filter_map(|(name, value)| Some((name.clone(), self.fill(value)?)));
        command.environment.extend(variables);
    }
}
