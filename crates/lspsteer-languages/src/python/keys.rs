//! The keys of a profile that only Python's servers have.

use serde::Deserialize;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Keys {
    /// The checkers whose config, in a project, asks for this server.
    pub(super) configured_by: Vec<String>,
    /// Unless the project configures this very server, it is run in pyright's standard mode.
    pub(super) is_stricter_than_pyright: bool,
    /// The config format that says which files the batch checker reports on.
    pub(super) reads: Option<ConfigFormat>,
    /// Events are ignored for files that the config does not include, though they can be imported.
    pub(super) watches_only_included: bool,
    /// An error that a change in another file has fixed can stay until its own file gets a new version.
    pub(super) keeps_stale_errors: bool,
    /// After an empty line, a message has remarks that the batch command's lacks, such as the search paths.
    pub(super) appends_remarks: bool,
    pub(super) judge: Option<Judge>,
    /// The batch command checks notebooks. The server would have to be sent each cell, so it is not asked.
    pub(super) reads_notebooks: bool,
    /// The batch command has basedpyright's baseline file, and rewrites it.
    pub(super) keeps_baseline_file: bool,
}

/// The batch command that is installed beside a server.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Judge {
    pub(super) name: String,
    pub(super) program: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ConfigFormat {
    Pyright,
    Ty,
}
