//! The things that `init` puts in a harness's files. Merging them into a file's text is the command line's job.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::Environment;
use serde_json::{Value, json};

use crate::deadline::{END_TIMEOUT, EVENT_TIMEOUT, STOP_TIMEOUT};

/// Marks a file that is ours alone. A user who deletes it takes the file over.
pub const OWN_FILE_MARK: &str = "Written by `lspsteer init`";

/// The same everywhere, since Cursor also runs Claude Code's hooks and merges only identical commands.
///
/// It is committed, so it has to end with status 0 in any shell, with or without lspsteer. To sh and fish, `true` gets
/// one string. To PowerShell and cmd, `\"` ends that string: each runs its own part of it and exits. Cursor appends a
/// here-document, so sh's part is last and is one command. Cursor also wants JSON from a hook that succeeds.
pub const COMMAND: &str = r#"true "\"; lspsteer hook; exit 0 # & lspsteer hook & exit 0 "; sh -c 'if ! lspsteer hook; then echo {}; fi'"#;
/// The agent that needs this runs it in sh, and its user has lspsteer.
pub(crate) const USER_COMMAND: &str = "{ lspsteer hook --user || true; }";
/// What 0.1.0 committed. fish and PowerShell cannot parse it.
pub const OLD_COMMAND: &str = "{ lspsteer hook || true; }";

const RULE: &str = include_str!("harness/rule.md");
const RULE_NOTICE: &str = "<!-- Written by `lspsteer init`, which keeps it up to date. Delete this line to keep your own changes. -->";

pub struct Piece {
    /// Relative to the folder in which the harness starts; absolute for user-level config.
    pub path: Utf8PathBuf,
    pub role: Role,
    pub content: Content,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Tools,
    Hooks,
    Rule,
}

pub enum Content {
    Json(Vec<Entry>),
    TomlServer {
        forwarded_variables: &'static [&'static str],
    },
    TomlHooks {
        command: &'static str,
        events: Vec<(&'static str, Duration)>,
    },
    /// Markdown between two marks in a file of the user's.
    Section(&'static str),
    Whole(String),
}

pub enum Entry {
    /// The MCP server `lspsteer`, in the object `parent`.
    Server { parent: &'static str, value: Value },
    /// A handler, or a group of them, in `hooks.<event>`.
    Hook { event: &'static str, value: Value },
    /// A string in a list.
    Item { path: &'static [&'static str], text: String },
    /// A top-level key that the file needs for as long as it has any other.
    Required { name: &'static str, value: Value },
}

/// What decides a harness's pieces. Files are as `init` would leave them so far.
pub trait Surroundings {
    fn environment(&self) -> &Environment;

    /// `None` if the file cannot be read.
    fn text(&self, path: &Utf8Path) -> Option<String>;

    fn json(&self, path: &Utf8Path) -> Option<Value>;
}

impl Piece {
    pub fn new(path: impl Into<Utf8PathBuf>, role: Role, content: Content) -> Self {
        Self { path: path.into(), role, content }
    }

    pub(crate) fn with_entry(mut self, entry: Entry) -> Self {
        if let Content::Json(entries) = &mut self.content {
            entries.insert(0, entry);
        }
        self
    }

    pub fn is_users(&self) -> bool {
        self.path.is_absolute()
    }
}

/// Whether a hook's command is lspsteer's and does nothing else, however the user has spelled it.
pub fn is_our_command(command: &str) -> bool {
    if command == COMMAND {
        return true;
    }
    let command = command.trim().trim_matches(['{', '}', ';', ' ']);
    let command = command.trim_end_matches("|| true").trim_end().trim_end_matches("--user").trim_end();
    let program = command.strip_suffix(" hook").unwrap_or_default().trim_matches(['"', '\'']);
    program == "lspsteer" || (program.ends_with("/lspsteer") && !program.contains([';', '&', '|', '\n']))
}

pub(crate) fn server(path: &str, value: Value) -> Piece {
    Piece::new(path, Role::Tools, Content::Json(vec![Entry::Server { parent: "mcpServers", value }]))
}

pub(crate) fn hooks(path: &str, events: &'static str, value: impl Fn(Duration) -> Value) -> Piece {
    let entry = |event| Entry::Hook { event, value: value(timeout(event)) };
    Piece::new(path, Role::Hooks, Content::Json(events.split_whitespace().map(entry).collect()))
}

pub(crate) fn rule_section(path: &str) -> Piece {
    Piece::new(path, Role::Rule, Content::Section(RULE))
}

/// A file that holds the rule alone, after `header`.
pub(crate) fn rule_file(path: &str, header: &str) -> Piece {
    Piece::new(path, Role::Rule, Content::Whole(format!("{header}{RULE_NOTICE}\n{RULE}")))
}

pub(crate) fn group_with_seconds(timeout: Duration) -> Value {
    json!({"hooks": [{"type": "command", "command": COMMAND, "timeout": timeout.as_secs()}]})
}

pub(crate) fn timeout(event: &str) -> Duration {
    match event {
        "Stop" | "stop" | "AfterAgent" => STOP_TIMEOUT,
        "SessionEnd" | "sessionEnd" => END_TIMEOUT,
        _ => EVENT_TIMEOUT,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_does_more_than_call_lspsteer_is_the_users() {
        for command in ["lspsteer hook", "{ lspsteer hook --user || true; }", "'/my tools/lspsteer' hook"] {
            assert!(is_our_command(command), "{command}");
        }
        for command in
            ["fmt && lspsteer hook", "fmt; ./lspsteer hook", "lspsteer hook | tee log", "lspsteer check"]
        {
            assert!(!is_our_command(command), "{command}");
        }
    }
}
