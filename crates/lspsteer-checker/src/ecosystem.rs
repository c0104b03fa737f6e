//! A language with its tools.

use std::sync::Arc;

use lspsteer_config::Settings;
use lspsteer_core::{Declaration, Difference, Position, Problem, RelPath, Snapshot};

use crate::{ToolFolders, Unit};

/// Makes the ecosystems that follow from a user's settings, and knows what holds of a language under any.
pub trait Ecosystems: Send + Sync {
    /// Fails for settings that name a language, checker or option that does not exist.
    fn configure(&self, settings: &Settings) -> Result<Vec<Arc<dyn Ecosystem>>, Problem>;

    /// How to know installed packages and caches. A scan stays out of them even if their language is turned off.
    fn tool_folders(&self) -> Vec<Box<dyn ToolFolders>> {
        Vec::new()
    }

    /// Whether the file declares dependencies.
    fn is_manifest(&self, _path: &RelPath) -> bool {
        false
    }

    /// Whether the file is most likely data. A large one is then kept only once a checker has read it.
    fn is_data(&self, _path: &RelPath) -> bool {
        false
    }

    /// Blocks. The declarations in a file for which `Ecosystem::declarations` has none, to tell what changed.
    fn outline(&self, _snapshot: &Snapshot, _path: &RelPath) -> Option<Arc<[Declaration]>> {
        None
    }

    /// Whether the language of `path` refuses `word` as the name of a member, or of anything else.
    fn is_reserved(&self, _path: &RelPath, _word: &str, _is_member: bool) -> bool {
        false
    }

    /// For a file that only some builds have, a text with the same positions that every build has.
    fn without_conditions(&self, _path: &RelPath, _text: &str) -> Option<String> {
        None
    }

    /// Blocks. Where other builds declare what is declared at this place.
    fn twins(&self, _snapshot: &Snapshot, _path: &RelPath, _position: Position) -> Vec<(RelPath, Position)> {
        Vec::new()
    }

    /// Code to add to the file that uses `member` of the type or module `owner`, in each way worth trying.
    /// The member is the last name in it. `is_in_scope` is false if `owner` starts with a module to import.
    fn uses_of_member(
        &self,
        _path: &RelPath,
        _owner: &[String],
        _member: &str,
        _is_in_scope: bool,
    ) -> Vec<String> {
        Vec::new()
    }

    /// What a change to these files does to keep a checker quiet.
    fn silencers(&self, _difference: &Difference, _paths: &[&RelPath]) -> Vec<Silencer> {
        Vec::new()
    }
}

/// A suppression comment, a cast that ends checking, or a setting that was loosened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Silencer {
    pub path: RelPath,
    /// `None` for a setting.
    pub line: Option<u32>,
    /// The comment's or the cast's mark, or the setting's name.
    pub name: String,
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
