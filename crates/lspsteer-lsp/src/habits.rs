//! How one server departs from others. The client branches on these, never on a server's name.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::Columns;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Habits {
    #[serde(skip)]
    pub name: String,
    /// The client capabilities outside the protocol that the server is told of.
    pub experimental_capabilities: Map<String, Value>,
    /// A file in a new folder is noticed only after an event for the folder.
    pub needs_folder_events: bool,
    /// A pull on a file that is not open gives an empty list.
    pub pull_needs_open: bool,
    /// Importers see a changed file only after it has been pulled.
    pub pulls_changed_files_first: bool,
    /// File events are applied late, so a changed file is opened instead.
    pub opens_changed_files: bool,
    /// The server ignores the text of `didOpen` and `didChange`, and takes that of `didSave`.
    pub sends_text_by_save: bool,
    /// For a client that takes related information, its messages are not those of its batch command.
    pub rewords_with_related_information: bool,
    pub columns: Columns,
    /// Set if diagnostics count columns in another way than other messages do.
    pub diagnostic_columns: Option<Columns>,
    /// Built-in functions whose signatures a note leaves out: every reader knows them, and asking is slow.
    pub slow_callees: Vec<String>,
    /// A quick fix that inserts one of these only silences the error, so a note never names it.
    pub suppression_marks: Vec<String>,

    /// The name before each code. By default, the server's.
    pub source: Option<String>,
    /// Codes of warnings that count as errors. In lists of codes, a final `*` matches any ending.
    pub error_codes: Vec<String>,
    pub syntax_codes: Vec<String>,
    pub syntax_sources: Vec<String>,
    /// How the messages of parse errors start, for those that have no code.
    pub syntax_messages: Vec<String>,
    /// Why the server cannot prove a file clean.
    pub unprovable: Option<String>,
    pub unprovable_hint: String,
}

impl Habits {
    /// Whether a warning with this code is an error.
    pub fn counts_as_error(&self, code: &str) -> bool {
        lists(&self.error_codes, code)
    }

    pub fn is_syntax(&self, code: &str, message: &str) -> bool {
        lists(&self.syntax_codes, code) || self.syntax_messages.iter().any(|start| message.starts_with(start))
    }

    pub(crate) fn source(&self) -> &str {
        self.source.as_deref().unwrap_or(&self.name)
    }
}

fn lists(patterns: &[String], code: &str) -> bool {
    patterns
        .iter()
        .any(|pattern| pattern.strip_suffix('*').map_or(pattern == code, |start| code.starts_with(start)))
}
