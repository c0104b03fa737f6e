//! A batch checker that is only data: a command, and how to read what it prints.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A `[checkers.NAME]` table. Every key of it needs trust.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CheckerSettings {
    /// The program and its arguments. No shell reads them.
    pub command: Vec<String>,
    pub extensions: Vec<String>,
    /// File names that mark a folder for the command to run in, and are its config.
    pub markers: Vec<String>,
    /// Whether files with no marker above them are left alone.
    pub needs_marker: bool,
    pub environment: BTreeMap<String, String>,
    pub format: OutputFormat,
    /// A regular expression for a finding, with named groups.
    pub pattern: Option<String>,
    pub columns: ColumnUnit,
    /// The exit statuses that mean "I checked everything, and found errors".
    pub error_statuses: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OutputFormat {
    Text,
    Sarif,
}

/// What a checker's columns count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColumnUnit {
    Characters,
    Bytes,
    Utf16,
}

impl Default for CheckerSettings {
    fn default() -> Self {
        Self {
            command: Vec::new(),
            extensions: Vec::new(),
            markers: Vec::new(),
            needs_marker: false,
            environment: BTreeMap::new(),
            format: OutputFormat::Text,
            pattern: None,
            columns: ColumnUnit::Characters,
            error_statuses: vec![1],
        }
    }
}
