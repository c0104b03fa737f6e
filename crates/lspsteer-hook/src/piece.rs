//! The things that `init` puts in a harness's files. Merging them into a file's text is the command line's job.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use lspsteer_config::Environment;
use serde_json::{Value, json};

use crate::deadline::{END_TIMEOUT, EVENT_TIMEOUT, STOP_TIMEOUT};
use crate::program::Program;

/// Marks a file that is ours alone. A user who deletes it takes the file over.
pub const OWN_FILE_MARK: &str = "Written by `lspsteer init`";

pub(crate) const RULE: &str = include_str!("harness/rule.md");
const PINNED_RULE: &str = concat!(
    include_str!("harness/rule.md"),
    "- lspsteer is a dependency of this project. Run its commands as you run the others', such as with `npx` or `uv run`.\n"
);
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
        words: Vec<String>,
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

    fn program(&self) -> Program;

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

/// An entry of `mcpServers` that runs `words`, after `fields`.
pub(crate) fn server(path: &str, mut fields: Value, words: &[String]) -> Piece {
    (fields["command"], fields["args"]) = (json!(words[0]), json!(words[1..]));
    Piece::new(path, Role::Tools, Content::Json(vec![Entry::Server { parent: "mcpServers", value: fields }]))
}

pub(crate) fn hooks(path: &str, events: &'static str, value: impl Fn(Duration) -> Value) -> Piece {
    let entry = |event| Entry::Hook { event, value: value(timeout(event)) };
    Piece::new(path, Role::Hooks, Content::Json(events.split_whitespace().map(entry).collect()))
}

pub(crate) fn rule_section(path: &str, program: Program) -> Piece {
    Piece::new(path, Role::Rule, Content::Section(rule(program)))
}

/// A file that holds the rule alone, after `header`.
pub(crate) fn rule_file(path: &str, header: &str, program: Program) -> Piece {
    Piece::new(path, Role::Rule, Content::Whole(format!("{header}{RULE_NOTICE}\n{}", rule(program))))
}

fn rule(program: Program) -> &'static str {
    if program == Program::Pinned { PINNED_RULE } else { RULE }
}

/// The source of an extension, which names the program once, as `["lspsteer"]`.
pub(crate) fn adapter(path: &str, source: &str, program: Program) -> Piece {
    let source = source.replacen(r#"["lspsteer"]"#, &json!(program.words(".")).to_string(), 1);
    Piece::new(path, Role::Hooks, Content::Whole(source))
}

pub(crate) fn group_with_seconds(program: Program) -> impl Fn(Duration) -> Value {
    move |timeout| json!({"hooks": [{"type": "command", "command": program.hook_command(), "timeout": timeout.as_secs()}]})
}

pub(crate) fn timeout(event: &str) -> Duration {
    match event {
        "Stop" | "stop" | "AfterAgent" => STOP_TIMEOUT,
        "SessionEnd" | "sessionEnd" => END_TIMEOUT,
        _ => EVENT_TIMEOUT,
    }
}
