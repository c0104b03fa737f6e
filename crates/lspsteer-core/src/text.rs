//! Positions in source text. Columns count characters; a checker's own are converted where they arrive.

use std::sync::OnceLock;

/// A place in a file. Both numbers start at 1, and a leading BOM is not counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

impl Position {
    pub const START: Self = Self { line: 1, column: 1 };
}

/// From `start` up to, and not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

impl Range {
    pub fn contains(&self, position: Position) -> bool {
        self.start <= position && position < self.end
    }
}

/// A text split at LF, CRLF and CR. Positions beyond a line or beyond the text are clamped.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
    /// For each character beyond ASCII: its end, and by then how many more bytes there are than characters, and than
    /// UTF-16 units. With these, a column in a long line costs no walk along it.
    wide: OnceLock<Vec<[usize; 3]>>,
}

/// What a checker's columns count.
#[derive(Clone, Copy)]
pub enum Width {
    Characters,
    Utf16,
    Bytes,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let mut starts = vec![text.len() - without_bom(text).len()];
        starts.extend(
            memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'))
                .map(|at| at + 1),
        );
        Self { text, starts, wide: OnceLock::new() }
    }

    /// The number of lines, with the empty one that follows a final line end.
    pub fn count(&self) -> u32 {
        self.starts.len() as u32
    }

    /// One line without its line end; empty if there is no such line.
    pub fn line(&self, line: u32) -> &'a str {
        let index = (line as usize).wrapping_sub(1);
        let Some(&start) = self.starts.get(index) else { return "" };
        let end = self.starts.get(index + 1).copied().unwrap_or(self.text.len());
        self.text[start..end].trim_end_matches(['\n', '\r'])
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a str> {
        (1..=self.count()).map(|line| self.line(line))
    }

    /// The byte offset of `position` in the text as it was given, BOM included.
    pub fn offset(&self, position: Position) -> usize {
        self.offset_after(position.line.max(1), position.column.saturating_sub(1), Width::Characters)
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset).max(1);
        let start = self.starts[line - 1];
        let end = self.text.ceil_char_boundary(offset.clamp(start, start + self.line(line as u32).len()));
        let column = self.measure(end, Width::Characters) - self.measure(start, Width::Characters) + 1;
        Position { line: line as u32, column: column as u32 }
    }

    /// The position that follows so many units of a line. One inside a character means that character.
    pub fn position_after(&self, line: u32, units: u32, width: Width) -> Position {
        self.position(self.offset_after(line, units, width))
    }

    /// Quotes the line or, of one over `limit` bytes, the part that starts `lead` characters before the position.
    pub fn excerpt(&self, position: Position, lead: u32, limit: usize) -> String {
        let line = self.line(position.line);
        let first = self.offset(Position { column: 1, ..position });
        let start =
            self.offset(Position { column: position.column.saturating_sub(lead) + 1, ..position }) - first;
        let start = if start < line.len() { start } else { 0 };
        let head = |text: &str| quote(&text[..text.floor_char_boundary(limit * 4)], limit);
        if line.trim().len() <= limit || line[..start].trim().is_empty() {
            return head(line.trim_start());
        }
        format!("…{}", head(&line[start..]))
    }

    fn offset_after(&self, line: u32, units: u32, width: Width) -> usize {
        let Some(&start) = self.starts.get((line as usize).wrapping_sub(1)) else { return self.text.len() };
        let (mut low, mut high) = (start, start + self.line(line).len());
        let wanted = self.measure(start, width) + units as usize;
        while low < high {
            let middle = self.text.ceil_char_boundary((low + high).div_ceil(2));
            if self.measure(middle, width) <= wanted {
                low = middle;
            } else {
                high = self.text.floor_char_boundary(middle - 1);
            }
        }
        low
    }

    /// The length of the text before `offset`.
    fn measure(&self, offset: usize, width: Width) -> usize {
        let wide = self.wide.get_or_init(|| {
            let characters = self.text.char_indices().filter(|(_, character)| !character.is_ascii());
            let add = |[_, characters, units]: [usize; 3], (at, character): (usize, char)| {
                let bytes = character.len_utf8();
                [at + bytes, characters + bytes - 1, units + bytes - character.len_utf16()]
            };
            let sums = characters.scan([0; 3], |sums, next| {
                *sums = add(*sums, next);
                Some(*sums)
            });
            if self.text.is_ascii() { Vec::new() } else { sums.collect() }
        });
        let [_, characters, units] =
            *wide[..wide.partition_point(|[end, ..]| *end <= offset)].last().unwrap_or(&[0; 3]);
        match width {
            Width::Characters => offset - characters,
            Width::Utf16 => offset - units,
            Width::Bytes => offset,
        }
    }

    pub fn slice(&self, range: Range) -> &'a str {
        let start = self.offset(range.start);
        &self.text[start..self.offset(range.end).max(start)]
    }
}

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

pub fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Makes other people's text safe to show: one line of at most `limit` bytes, with nothing in it
/// that drives a terminal, reorders what a reader sees, or is invisible.
pub fn quote(text: &str, limit: usize) -> String {
    let mut quoted = String::new();
    for (index, word) in text.split_whitespace().enumerate() {
        let space = (index > 0).then_some(' ');
        for character in space.into_iter().chain(word.chars()) {
            quoted.push(if is_unsafe(character) { '\u{fffd}' } else { character });
            if quoted.len() > limit {
                quoted.truncate(quoted.floor_char_boundary(limit.saturating_sub('…'.len_utf8())));
                quoted.push('…');
                return quoted;
            }
        }
    }
    quoted
}

fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn every_line_end_and_a_bom_give_the_same_lines() {
        for text in ["a\né\n", "a\r\né\r\n", "a\ré\r", "\u{feff}a\r\né\n"] {
            assert_eq!(Lines::new(text).iter().collect::<Vec<_>>(), ["a", "é", ""]);
        }
    }

    #[test]
    fn quoted_text_is_one_safe_bounded_line() {
        assert_eq!(quote("a\n  \u{a0}b\u{1b}[2J\u{202e}", 99), "a b\u{fffd}[2J\u{fffd}");
        assert_eq!(quote("ééééé", 8), "éé…");
    }

    #[test]
    fn a_long_line_is_cut_around_the_column() {
        let line = format!("{}wrong{}", "a,".repeat(500), ",b".repeat(500));
        let cut = Lines::new(&line).excerpt(Position { line: 1, column: 1001 }, 50, 160);
        assert!(cut.contains("a,wrong,b") && cut.len() < 170, "{cut}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_position_clamps_to_one_that_round_trips(text in "\u{feff}?[aé🍜\r\n ]{0,30}", line in 0u32..12, column in 0u32..12) {
            let lines = Lines::new(&text);
            let offset = lines.offset(Position { line, column });
            prop_assert!(text.is_char_boundary(offset));
            prop_assert_eq!(lines.offset(lines.position(offset)), offset);
        }
    }
}
