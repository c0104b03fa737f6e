//! The settings in force, after every layer is applied. Field names are the keys of `lspsteer.toml`.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::CheckerSettings;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub stop: StopMode,
    pub after_edit: bool,
    /// Whether warnings count as errors do.
    pub warnings: bool,
    /// Globs, in the style of `.gitignore`, for files whose diagnostics are outside the verdict.
    pub exclude: Vec<String>,
    pub linters: LinterMode,
    pub early_cutoff: bool,
    /// Whether a unit that has a server also asks its batch command.
    pub judges: bool,
    /// Whether proofs and baselines are worked on while nobody waits.
    pub background: bool,
    /// Whether notes carry signatures, members and quick fixes.
    pub note_types: bool,
    pub mcp_tools: ToolSet,
    pub auto_install: bool,
    /// More variables that servers may see. A final `*` matches any ending.
    pub pass_environment: Vec<String>,
    pub timeouts: Timeouts,
    pub limits: Limits,
    pub languages: BTreeMap<String, LanguageSettings>,
    pub servers: BTreeMap<String, ServerSettings>,
    pub checkers: BTreeMap<String, CheckerSettings>,
    pub generators: BTreeMap<String, GeneratorSettings>,
}

/// What the new errors of the project's own linters weigh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LinterMode {
    Block,
    Advice,
    Off,
}

/// A `[generators.NAME]` table. Every key of it needs trust.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GeneratorSettings {
    /// Globs, in the style of `.gitignore`.
    pub inputs: Vec<String>,
    /// Files and folders.
    pub outputs: Vec<String>,
    /// The program and its arguments. It runs in the root, and no shell reads them.
    pub command: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StopMode {
    Block,
    Report,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ToolSet {
    All,
    Steering,
}

/// Written in seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timeouts {
    #[serde(with = "seconds")]
    pub check: Duration,
    #[serde(with = "seconds")]
    pub after_edit: Duration,
    #[serde(with = "seconds")]
    pub stop: Duration,
    /// How long a server may take over its first answer.
    #[serde(with = "seconds")]
    pub load: Duration,
    /// How long a loaded server may leave every request unanswered before it is restarted.
    #[serde(with = "seconds")]
    pub hang: Duration,
    /// Zero means never.
    #[serde(with = "seconds")]
    pub server_idle: Duration,
    /// Zero means never.
    #[serde(with = "seconds")]
    pub daemon_idle: Duration,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub file_bytes: u64,
    pub files: usize,
    /// The largest message taken from a server.
    pub message_bytes: usize,
    /// For one server's process tree. `None` follows the machine's memory.
    pub server_memory_mb: Option<u64>,
    /// For the servers of all of this user's daemons. `None` follows the machine's memory.
    pub total_memory_mb: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LanguageSettings {
    /// `false` leaves the language's files outside the verdict.
    pub enabled: bool,
    /// The one server to use. There is no fallback to another.
    pub server: Option<String>,
}

/// Changes to a built-in profile or, with `extensions`, a server of the user's own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSettings {
    pub path: Option<String>,
    /// Replaces the profile's arguments.
    pub args: Option<Vec<String>>,
    pub environment: BTreeMap<String, String>,
    /// Merged over the profile's answers to `workspace/configuration`.
    pub settings: toml::Table,
    /// Merged over the profile's `initializationOptions`.
    pub initialization_options: toml::Table,
    /// Values for the options that the profile names, such as `top_environment`.
    pub options: toml::Table,
    /// Codes of warnings that count as errors; `*` stands for all.
    pub error_codes: Option<Vec<String>>,
    pub memory_mb: Option<u64>,
    pub address_space_mb: Option<u64>,
    pub cpu_seconds: Option<u64>,
    /// The language's name, and its `languageId`.
    pub language: Option<String>,
    pub extensions: Option<Vec<String>>,
    /// File names that mark a subproject's folder and are its config.
    pub markers: Option<Vec<String>>,
    /// The name of the completion signal.
    pub signal: Option<String>,
}

impl Settings {
    /// For a bug report: a variable's value may be a secret.
    #[must_use]
    pub fn without_variable_values(mut self) -> Self {
        let of_servers = self.servers.values_mut().map(|server| &mut server.environment);
        let of_checkers = self.checkers.values_mut().map(|checker| &mut checker.environment);
        for value in of_servers.chain(of_checkers).flat_map(BTreeMap::values_mut) {
            *value = "(left out)".into();
        }
        self
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            stop: StopMode::Block,
            after_edit: true,
            warnings: false,
            exclude: Vec::new(),
            linters: LinterMode::Block,
            early_cutoff: true,
            judges: true,
            background: true,
            note_types: true,
            mcp_tools: ToolSet::All,
            auto_install: false,
            pass_environment: Vec::new(),
            timeouts: Timeouts::default(),
            limits: Limits::default(),
            languages: BTreeMap::new(),
            servers: BTreeMap::new(),
            checkers: BTreeMap::new(),
            generators: BTreeMap::new(),
        }
    }
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            check: Duration::from_secs(600),
            after_edit: Duration::from_millis(1500),
            stop: Duration::from_secs(45),
            load: Duration::from_secs(600),
            hang: Duration::from_secs(120),
            server_idle: Duration::from_secs(30 * 60),
            daemon_idle: Duration::from_secs(60 * 60),
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_bytes: 8 << 20,
            files: 500_000,
            message_bytes: 256 << 20,
            server_memory_mb: None,
            total_memory_mb: None,
        }
    }
}

impl Default for LanguageSettings {
    fn default() -> Self {
        Self { enabled: true, server: None }
    }
}

mod seconds {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    /// Ten years: far enough, and safe to add to an `Instant`.
    const LONGEST: f64 = 315_360_000.0;

    pub(super) fn serialize<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(duration.as_secs_f64())
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
        let seconds = f64::deserialize(deserializer)?;
        if !(0.0..=LONGEST).contains(&seconds) {
            return Err(D::Error::custom(format!("expected a number of seconds from 0 to {LONGEST}")));
        }
        Ok(Duration::from_secs_f64(seconds))
    }
}
