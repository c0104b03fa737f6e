//! One thing that `init` puts in one file, and how it is merged into that file's text or taken out.

use std::time::Duration;

use camino::Utf8PathBuf;
use lspsteer_core::{Lines, without_bom};

use super::json::{self, Entry};
use super::line_ends::with_line_ends_of;
use super::{markdown, toml};

/// Marks a file that is ours alone. A user who deletes it takes the file over.
const OWN_FILE_MARK: &str = "Written by `lspsteer init`";

pub(super) struct Piece {
    /// Relative to the folder in which the harness starts; absolute for user-level config.
    pub(super) path: Utf8PathBuf,
    pub(super) role: Role,
    content: Content,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Tools,
    Hooks,
    Rule,
}

pub(super) enum Content {
    Json(Vec<Entry>),
    TomlServer,
    TomlHooks {
        command: &'static str,
        events: Vec<(&'static str, Duration)>,
    },
    /// Markdown between two marks in a file of the user's.
    Section(&'static str),
    Whole(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Add,
    Remove,
}

/// Why a file's text cannot be merged with.
#[derive(Debug)]
pub(super) struct Flaw {
    pub(super) line: u32,
    pub(super) message: String,
}

impl Flaw {
    pub(super) fn at(text: &str, offset: usize, message: impl Into<String>) -> Self {
        Self { line: Lines::new(text).position(offset).line, message: message.into() }
    }
}

impl Piece {
    pub(super) fn new(path: impl Into<Utf8PathBuf>, role: Role, content: Content) -> Self {
        Self { path: path.into(), role, content }
    }

    pub(super) fn with_entry(mut self, entry: Entry) -> Self {
        if let Content::Json(entries) = &mut self.content {
            entries.insert(0, entry);
        }
        self
    }

    pub(super) fn is_users(&self) -> bool {
        self.path.is_absolute()
    }

    /// Whether any of it is in `text`, as far as can be told.
    pub(super) fn is_in(&self, text: &str) -> bool {
        match (&self.content, self.edit(text, Direction::Remove)) {
            (Content::Whole(_), _) | (_, Err(_)) => text.contains("lspsteer"),
            (_, Ok(without)) => without != text,
        }
    }

    /// The file's new text. Empty text stands for no file, both here and in the result.
    pub(super) fn edit(&self, file_text: &str, direction: Direction) -> Result<String, Flaw> {
        let text = without_bom(file_text);
        let bom = &file_text[..file_text.len() - text.len()];
        let edited = match &self.content {
            Content::Json(entries) => json::edit(text, entries, direction)?,
            Content::TomlServer => toml::edit_server(text, direction)?,
            Content::TomlHooks { command, events } => toml::edit_hooks(text, command, events, direction)?,
            Content::Section(section) => markdown::edit_section(text, section, direction)?,
            Content::Whole(_) if !text.trim().is_empty() && !text.contains(OWN_FILE_MARK) => text.to_owned(),
            Content::Whole(own) if direction == Direction::Add => with_line_ends_of(text, own),
            Content::Whole(_) => String::new(),
        };
        Ok(if edited.is_empty() && !text.is_empty() { edited } else { format!("{bom}{edited}") })
    }
}

/// Whether a hook's command is lspsteer's and does nothing else, however the user has spelled it.
pub(super) fn is_our_command(command: &str) -> bool {
    let command = command.trim().trim_matches(['{', '}', ';', ' ']);
    let command = command.trim_end_matches("|| true").trim_end().trim_end_matches("--user").trim_end();
    let program = command.strip_suffix(" hook").unwrap_or_default().trim_matches(['"', '\'']);
    program == "lspsteer" || (program.ends_with("/lspsteer") && !program.contains([';', '&', '|', '\n']))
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

    #[test]
    fn mixed_line_ends_in_toml_stay_as_they_are() {
        let piece = Piece::new("config.toml", Role::Tools, Content::TomlServer);
        let text = "a = 1\r\nb = '''\nx\r\n'''\nc = 3\r\n";
        let added = piece.edit(text, Direction::Add).unwrap();
        assert!(added.starts_with(text) && added.contains("[mcp_servers.lspsteer]\r\n"), "{added:?}");
        assert_eq!(piece.edit(&added, Direction::Remove).unwrap(), text);
    }

    #[test]
    fn removing_a_section_restores_the_text() {
        let piece = Piece::new("AGENTS.md", Role::Rule, Content::Section("rule\n"));
        for text in ["", "a", "a\n", "a\n\n\n", "\u{feff}a\r\nb\r\n", "a\r\nb\n", "a\nb\r\n", "a\rb\r"] {
            let added = piece.edit(text, Direction::Add).unwrap();
            assert!(added.starts_with(text) && added.contains("rule"));
            assert_eq!(piece.edit(&added, Direction::Add).unwrap(), added);
            assert_eq!(piece.edit(&added, Direction::Remove).unwrap(), text);
        }
    }
}
