//! A language with its tools.

use std::sync::Arc;

use lspsteer_config::Settings;
use lspsteer_core::{Declaration, Problem, RelPath, Snapshot};

use crate::{ToolFolders, Unit};

/// Makes the ecosystems that follow from a user's settings.
pub trait Ecosystems: Send + Sync {
    /// Fails for settings that name a language, checker or option that does not exist.
    fn configure(&self, settings: &Settings) -> Result<Vec<Arc<dyn Ecosystem>>, Problem>;

    /// How to know installed packages and caches. A scan stays out of them even if their language is turned off.
    fn tool_folders(&self) -> Vec<Box<dyn ToolFolders>> {
        Vec::new()
    }
}

/// One language under one set of settings. No method touches the disk.
pub trait Ecosystem: Send + Sync {
    /// The name that settings and `lspsteer restart` know it by.
    fn language(&self) -> &str;

    /// The names of its checkers. Empty if it has none, so that its units are all gaps.
    fn checker_names(&self) -> Vec<String>;

    /// Splits a snapshot into units. A file can be in several, of this ecosystem and of others.
    fn plan(&self, snapshot: &Snapshot) -> Vec<Unit>;

    /// Whether `plan` could differ after this file's text changed. Creations and deletions always may.
    fn shapes_plan(&self, path: &RelPath) -> bool;

    /// Whether a scan is to keep this file's text: a source, or a config that `plan` reads.
    fn keeps_text(&self, path: &RelPath) -> bool;

    /// Whether a scan is to take the file in although git ignores it, as for generated sources.
    fn keeps_ignored(&self, _path: &RelPath) -> bool {
        false
    }

    /// The declarations in a file, outer ones first. `None` if this ecosystem cannot parse it.
    fn declarations(&self, _snapshot: &Snapshot, _path: &RelPath) -> Option<Arc<[Declaration]>> {
        None
    }
}
