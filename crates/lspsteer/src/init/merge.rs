//! Merges a piece into a file's text, or takes it out.

use lspsteer_core::{Lines, without_bom};
use lspsteer_hook::piece::{Content, OWN_FILE_MARK, Piece};

use super::line_ends::with_line_ends_of;
use super::{json, markdown, toml};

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

/// Whether any of the piece is in `text`, as far as can be told.
pub(super) fn is_in(piece: &Piece, text: &str) -> bool {
    match (&piece.content, edit(piece, text, Direction::Remove)) {
        (Content::Whole(_), _) | (_, Err(_)) => text.contains("lspsteer"),
        (_, Ok(without)) => without != text,
    }
}

/// The file's new text. Empty text stands for no file, both here and in the result.
pub(super) fn edit(piece: &Piece, file_text: &str, direction: Direction) -> Result<String, Flaw> {
    let text = without_bom(file_text);
    let bom = &file_text[..file_text.len() - text.len()];
    let edited = match &piece.content {
        Content::Json(entries) => json::edit(text, entries, direction)?,
        Content::TomlServer { words, forwarded_variables } => {
            toml::edit_server(text, words, forwarded_variables, direction)?
        }
        Content::TomlHooks { command, events } => toml::edit_hooks(text, command, events, direction)?,
        Content::Section(section) => markdown::edit_section(text, section, direction)?,
        Content::Whole(_) if !text.trim().is_empty() && !text.contains(OWN_FILE_MARK) => text.to_owned(),
        Content::Whole(own) if direction == Direction::Add => with_line_ends_of(text, own),
        Content::Whole(_) => String::new(),
    };
    Ok(if edited.is_empty() && !text.is_empty() { edited } else { format!("{bom}{edited}") })
}

#[cfg(test)]
mod tests {
    use lspsteer_hook::piece::Role;

    use super::*;

    #[test]
    fn mixed_line_ends_in_toml_stay_as_they_are() {
        let piece = Piece::new(
            "config.toml",
            Role::Tools,
            Content::TomlServer { words: vec!["lspsteer".into()], forwarded_variables: &["HOME"] },
        );
        let text = "a = 1\r\nb = '''\nx\r\n'''\nc = 3\r\n";
        let added = edit(&piece, text, Direction::Add).unwrap();
        assert!(added.starts_with(text) && added.contains("[mcp_servers.lspsteer]\r\n"), "{added:?}");
        assert_eq!(edit(&piece, &added, Direction::Remove).unwrap(), text);
    }

    #[test]
    fn removing_a_section_restores_the_text() {
        let piece = Piece::new("AGENTS.md", Role::Rule, Content::Section("rule\n"));
        for text in ["", "a", "a\n", "a\n\n\n", "\u{feff}a\r\nb\r\n", "a\r\nb\n", "a\nb\r\n", "a\rb\r"] {
            let added = edit(&piece, text, Direction::Add).unwrap();
            assert!(added.starts_with(text) && added.contains("rule"));
            assert_eq!(edit(&piece, &added, Direction::Add).unwrap(), added);
            assert_eq!(edit(&piece, &added, Direction::Remove).unwrap(), text);
        }
    }
}
