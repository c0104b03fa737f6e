//! Words a list of results within a byte budget. Source text is always indented or prefixed, so that it
//! cannot pass for lspsteer's own words.

use lspsteer_core::lookup::signatures::last_line;
use lspsteer_core::lookup::{File, Location};
use lspsteer_core::{Lines, Position, quote};

const LINE_BYTES: usize = 200;
const LEAD_CHARACTERS: u32 = 60;
const EXCERPT_LINES: u32 = 40;

/// One result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Row {
    pub(crate) place: Option<(File, Position)>,
    pub(crate) name: String,
    pub(crate) kind: String,
    pub(crate) text: String,
    /// Said once above a run of rows that share it.
    pub(crate) heading: String,
    /// The row as a reader sees it.
    pub(crate) shown: String,
}

pub(crate) struct Page {
    pub(crate) text: String,
    /// The rows that are on it.
    pub(crate) rows: std::ops::Range<usize>,
}

impl Row {
    /// A line of text with no place.
    pub(crate) fn plain(text: String) -> Self {
        Self { shown: indented(&text), text, ..Self::default() }
    }

    /// `text` under its file's name, after its line and column, and after `label` if there is one.
    pub(crate) fn in_file(file: &File, position: Position, label: &str, text: &str) -> Self {
        let text = quote(text, LINE_BYTES + LINE_BYTES / 2);
        let separator = if label.is_empty() { "" } else { ": " };
        let label = quote(label, LINE_BYTES);
        Self {
            place: Some((file.clone(), position)),
            heading: safe(&file.to_string()),
            shown: format!("  {}:{} {label}{separator}{text}", position.line, position.column),
            text,
            ..Self::default()
        }
    }

    /// One row for each place, with its source line. `label` says more about it.
    pub(crate) fn uses<'a>(places: impl IntoIterator<Item = (&'a Location, String)>) -> Vec<Self> {
        let mut split: Option<(&File, Lines<'_>)> = None;
        let rows = places.into_iter().map(|(location, label)| {
            split.take_if(|(file, _)| **file != location.file);
            let (_, lines) = split.get_or_insert_with(|| (&location.file, Lines::new(&location.text)));
            let start = location.range.start;
            let line = lines.excerpt(start, LEAD_CHARACTERS, LINE_BYTES);
            Self::in_file(&location.file, start, &label, &line)
        });
        rows.collect()
    }

    /// The declaration at `location`, with its source.
    pub(crate) fn definition(location: &Location) -> Self {
        let (lines, start) = (Lines::new(&location.text), location.range.start);
        let last = last_line(&lines, start.line);
        let numbers = start.line..=last.min(start.line + EXCERPT_LINES - 1);
        let source: Vec<_> = numbers.clone().map(|number| safe(lines.line(number))).collect();
        let mut shown = format!("{}:{}:{}", safe(&location.file.to_string()), start.line, start.column);
        shown.extend(numbers.clone().zip(&source).map(|(number, line)| format!("\n{number:>5} | {line}")));
        if last > *numbers.end() {
            shown += &format!("\n  (it goes on to line {last})");
        }
        Self {
            place: Some((location.file.clone(), start)),
            text: source.join("\n"),
            shown,
            ..Self::default()
        }
    }

    /// A hunk of a diff, under its file's header.
    pub(crate) fn hunk(file: File, header: &str, hunk: &str) -> Self {
        let clean = |text: &str| text.lines().map(safe).collect::<Vec<_>>().join("\n");
        let line = hunk.split(['+', ',', ' ']).skip_while(|part| !part.is_empty()).nth(1);
        let position = Position { line: line.and_then(|line| line.parse().ok()).unwrap_or(1), column: 1 };
        let (heading, shown) = (clean(header), clean(hunk));
        Self { place: Some((file, position)), text: hunk.to_owned(), heading, shown, ..Self::default() }
    }

    #[must_use]
    pub(crate) fn named(self, name: &str, kind: &str) -> Self {
        Self { name: name.to_owned(), kind: kind.to_owned(), ..self }
    }
}

/// As many rows from `offset` on as fit in `budget` bytes. The first is cut short if it must be.
pub(crate) fn page(rows: &[Row], offset: usize, budget: usize) -> Page {
    let first = offset.min(rows.len());
    let (mut text, mut heading, mut end) = (String::new(), "", first);
    for row in &rows[first..] {
        let parts = [if row.heading == heading { "" } else { &row.heading }, &row.shown];
        let addition: String =
            parts.iter().filter(|part| !part.is_empty()).map(|part| format!("{part}\n")).collect();
        if text.len() + addition.len() > budget {
            if end == first {
                text = format!(
                    "{}… (cut)\n",
                    &addition[..addition.floor_char_boundary(budget.saturating_sub(10))]
                );
                end += 1;
            }
            break;
        }
        text += &addition;
        (heading, end) = (&row.heading, end + 1);
    }
    Page { text, rows: first..end }
}

fn indented(text: &str) -> String {
    let lines = text.lines().map(|line| format!("  {}", safe(line)).trim_end().to_owned());
    lines.collect::<Vec<_>>().join("\n")
}

/// As `quote`, but spaces and tabs stay, so that a model can copy the line into an edit.
fn safe(line: &str) -> String {
    const LONGEST: usize = 1_000;
    let kept = &line[..line.floor_char_boundary(LONGEST)];
    let pieces = kept.split_inclusive([' ', '\t']).map(|piece| {
        let word = piece.trim_end_matches([' ', '\t']);
        quote(word, usize::MAX) + &piece[word.len()..]
    });
    pieces.chain((kept.len() < line.len()).then(|| "…".to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use lspsteer_core::{Range, RelPath};

    use super::*;

    fn location(path: &str, text: &str, line: u32, column: u32) -> Location {
        let start = Position { line, column };
        Location {
            file: File::Project(RelPath::new(path).unwrap()),
            range: Range { start, end: start },
            text: text.into(),
        }
    }

    #[test]
    fn pages_follow_each_other_and_repeat_the_file_name() {
        let locations =
            [("a", 1), ("a", 2), ("a", 3), ("b", 1)].map(|(path, line)| location(path, "x\n y\nz", line, 1));
        let rows = Row::uses(locations.iter().map(|location| (location, String::new())));
        let first = page(&rows, 0, 20);
        assert_eq!((first.text.as_str(), first.rows), ("a\n  1:1 x\n  2:1 y\n", 0..2));
        assert_eq!(page(&rows, 2, 20).text, "a\n  3:1 z\nb\n  1:1 x\n");
        assert_eq!(page(&rows, 9, 20).rows, 4..4);
    }

    #[test]
    fn a_row_that_is_over_the_budget_is_cut() {
        let cut = page(&[Row::plain("é".repeat(99))], 0, 21);
        assert_eq!((cut.text.as_str(), cut.rows), ("  éééé… (cut)\n", 0..1));
    }

    #[test]
    fn source_keeps_its_spacing_but_cannot_drive_a_terminal() {
        let row = Row::definition(&location("a", "f() {\r\n\ta  \u{1b}b\r\n}\r\ng()", 1, 1));
        assert_eq!(row.shown, "a:1:1\n    1 | f() {\n    2 | \ta  \u{fffd}b\n    3 | }");
    }
}
