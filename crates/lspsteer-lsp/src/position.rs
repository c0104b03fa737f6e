//! Converts between our positions and a server's. Positions out of range are clamped.

use lspsteer_core::{Lines, Position, Range, Width};
use serde::Deserialize;

const UNICODE_LINE_ENDS: [char; 2] = ['\u{2028}', '\u{2029}'];

/// What a server's columns count. We offer only UTF-16, but some servers count otherwise all the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Columns {
    #[default]
    Utf16,
    Bytes,
    Characters,
}

impl Columns {
    pub(crate) fn to_lsp(self, lines: &Lines<'_>, position: Position) -> lsp_types::Position {
        let position = lines.position(lines.offset(position));
        let before = lines.line(position.line).chars().take(position.column as usize - 1);
        lsp_types::Position {
            line: position.line - 1,
            character: before.map(|character| self.width(character)).sum(),
        }
    }

    /// A column inside a character means that character.
    pub(crate) fn to_core(self, lines: &Lines<'_>, position: lsp_types::Position) -> Position {
        let width = match self {
            Self::Utf16 => Width::Utf16,
            Self::Bytes => Width::Bytes,
            Self::Characters => Width::Characters,
        };
        lines.position_after(position.line.saturating_add(1), position.character, width)
    }

    pub(crate) fn range_to_core(self, lines: &Lines<'_>, range: lsp_types::Range) -> Range {
        let start = self.to_core(lines, range.start);
        Range { start, end: self.to_core(lines, range.end).max(start) }
    }

    fn width(self, character: char) -> u32 {
        match self {
            Self::Utf16 => character.len_utf16() as u32,
            Self::Bytes => character.len_utf8() as u32,
            Self::Characters => 1,
        }
    }
}

/// Where each line starts, as a line and UTF-16 column of LSP, for a server that ends lines at U+2028 and U+2029 too.
pub fn unicode_line_starts(text: &str) -> Vec<(u64, u64)> {
    let mut starts = Vec::new();
    for (number, line) in (0..).zip(Lines::new(text).iter()) {
        let mut column = 0;
        for part in line.split(UNICODE_LINE_ENDS) {
            starts.push((number, column));
            column += part.encode_utf16().count() as u64 + 1;
        }
    }
    starts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_encoding_counts_its_own_units() {
        let lines = Lines::new("\u{feff}é🍜x\r\n");
        let x = Position { line: 1, column: 3 };
        for (columns, character) in [(Columns::Utf16, 3), (Columns::Bytes, 6), (Columns::Characters, 2)] {
            assert_eq!(columns.to_lsp(&lines, x), lsp_types::Position { line: 0, character });
            assert_eq!(columns.to_core(&lines, lsp_types::Position { line: 0, character }), x);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_position_lands_in_the_text_and_round_trips(
            text in "\u{feff}?[aé🍜\r\n ]{0,30}",
            line in prop_oneof![0u32..12, Just(u32::MAX)],
            character in prop_oneof![0u32..40, Just(u32::MAX)],
            columns in prop::sample::select(&[Columns::Utf16, Columns::Bytes, Columns::Characters][..]),
        ) {
            let lines = Lines::new(&text);
            let position = columns.to_core(&lines, lsp_types::Position { line, character });
            prop_assert_eq!(lines.position(lines.offset(position)), position);
            prop_assert_eq!(columns.to_core(&lines, columns.to_lsp(&lines, position)), position);
        }
    }
}
